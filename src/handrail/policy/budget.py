"""The arithmetic of the change budget."""

from __future__ import annotations

from dataclasses import dataclass

from handrail.model import Cost
from handrail.settings import Settings
from handrail.wording import escaped


@dataclass(frozen=True, slots=True)
class Amounts:
    files: int
    mutations: int
    bytes: int


def limits(settings: Settings, extensions: int = 0) -> Amounts:
    """Each extension adds one more whole budget to the turn."""
    each = (settings.max_files_per_turn, settings.max_mutations_per_turn, settings.max_payload_bytes_per_turn)
    return Amounts(*(limit * (1 + extensions) for limit in each))


def used(spent: Cost) -> Amounts:
    return Amounts(len(spent.files), spent.mutations, spent.bytes)


def overrun(spent: Cost, cost: Cost, limit: Amounts) -> tuple[str, str] | None:
    """Return the blocked path and the refusal, if the call would pass a limit. Reaching one exactly is allowed."""
    new = [path for file, path in cost.files.items() if file not in spent.files]
    totals = (
        ("files", len(spent.files), len(new), limit.files),
        ("mutations", spent.mutations, cost.mutations, limit.mutations),
        ("payload bytes", spent.bytes, cost.bytes, limit.bytes),
    )
    violations = [
        f"{name} would reach {had + more}/{most}" for name, had, more, most in totals if more and had + more > most
    ]
    if not violations:
        return None
    path = next(iter(new[max(limit.files - len(spent.files), 0) :] or cost.files.values()))
    return path, (
        f'Change budget exceeded for this turn: {", ".join(violations)}. Blocked path: "{escaped(path)}". '
        "Raise the plugin limit or continue in a new user turn."
    )


def describe(spent: Amounts, limit: Amounts) -> str:
    parts = (
        ("files", spent.files, limit.files),
        ("mutations", spent.mutations, limit.mutations),
        ("payload bytes", spent.bytes, limit.bytes),
    )
    return ", ".join(f"{name} {had}/{most} ({max(most - had, 0)} left)" for name, had, most in parts)
