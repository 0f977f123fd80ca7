"""Handrail: a guard between a coding agent and a person's files."""
