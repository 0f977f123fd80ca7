"""The guard: gathers the facts, has the policy decide, and has the store keep what must be kept."""

from handrail.guard.guard import Guard

__all__ = ["Guard"]
