"""DSH's own configuration: its layers, the check, snapshots and recovery."""
