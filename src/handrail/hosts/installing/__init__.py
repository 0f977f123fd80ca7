"""Editing a host's settings files, which the hosts' installers share."""
