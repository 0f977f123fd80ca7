"""Putting the guard into the hosts that have hooks, taking it out again, and finding out whether it is on."""
