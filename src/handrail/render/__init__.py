"""Records as text or JSON."""
