"""From a call and a read-only view of the disk to what the call would change."""
