"""Text to tree, with no I/O."""
