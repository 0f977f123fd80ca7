"""DSH's own configuration: its layers, the check, snapshots, recovery and import."""
