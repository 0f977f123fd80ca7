"""Given the facts, decides. Nothing here writes."""
