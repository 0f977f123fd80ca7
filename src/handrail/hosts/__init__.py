"""The agent hosts: translation to and from the guard, and installation."""
