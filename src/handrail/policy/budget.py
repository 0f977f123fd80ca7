"""The arithmetic of the change budget."""

from __future__ import annotations

from dataclasses import dataclass

from handrail.model import Cost, Permission, Rule, Violation
from handrail.settings import Settings


@dataclass(frozen=True, slots=True)
class Amounts:
    files: int
    mutations: int
    bytes: int


@dataclass(frozen=True, slots=True)
class Balance:
    """What a turn has spent, and may spend."""

    spent: Cost
    limit: Amounts
    conversation: str = ""
    lifted: bool = False  # the person has said yes to going over

    @property
    def used(self) -> Amounts:
        return Amounts(len(self.spent.files), self.spent.mutations, self.spent.bytes)


def limits(settings: Settings, extensions: int = 0) -> Amounts:
    """Each extension adds one more whole budget to the turn."""
    each = (settings.max_files_per_turn, settings.max_mutations_per_turn, settings.max_payload_bytes_per_turn)
    return Amounts(*(limit * (1 + extensions) for limit in each))


def overrun(balance: Balance, cost: Cost, settings: Settings) -> Violation | None:
    """Return the violation, if the call would pass a limit. Reaching one exactly is allowed."""
    used, limit = balance.used, balance.limit
    new = [path for file, path in cost.files.items() if file not in balance.spent.files]
    totals = (
        ("files", used.files, len(new), limit.files),
        ("mutations", used.mutations, cost.mutations, limit.mutations),
        ("payload bytes", used.bytes, cost.bytes, limit.bytes),
    )
    passed = [
        f"{name} would reach {had + more}/{most}" for name, had, more, most in totals if more and had + more > most
    ]
    if balance.lifted or not (passed and cost.files):
        return None
    if settings.preset == "balanced":
        return Violation(Rule.BUDGET, Permission("budget", balance.conversation), ", ".join(passed))
    path = next(iter(new[max(limit.files - used.files, 0) :] or cost.files.values()))
    return Violation(Rule.BUDGET, Permission("write", path), ", ".join(passed), approvable=False)


def fits_a_turn(cost: Cost, settings: Settings) -> bool:
    limit = limits(settings)
    return len(cost.files) <= limit.files and cost.bytes <= limit.bytes
