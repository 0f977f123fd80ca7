"""Files, locks, walking, stamps, processes and the watcher: all that differs by platform."""
