"""Turns, points, whose change is whose, rewinding and pruning."""
