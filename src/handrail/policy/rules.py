"""The rules: from a call's effects, and the facts about them, to what stands in its way."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from handrail.model import DroppedRef, Effect, Effects, Op, Permission, Risk, Rule
from handrail.policy.zones import Place, Zone, Zones
from handrail.settings import Settings


@dataclass(frozen=True, slots=True)
class Violation:
    rule: Rule
    need: Permission  # what the call does that the rule objects to
    reason: str
    approvable: bool = True


@dataclass(frozen=True, slots=True)
class Facts:
    """What the rules need to know beyond the effects. The functions are called only when a rule turns on them."""

    zones: Zones
    identity: str  # the call as a person would approve it, when it has no path to name
    runs: bool  # it is a shell command or code
    is_project_script: Callable[[str], bool]
    is_expendable: Callable[[Effect], bool]  # generated, or the conversation's own work


def judge(effects: Effects, facts: Facts, settings: Settings) -> list[Violation]:
    violations = [found for risk in effects.risks for found in _risk(risk, facts, settings)]
    for effect in effects.items:
        if not effect.fresh:
            violations += _effect(effect, facts, settings)
    if settings.block_shell_destructive:
        violations += [_dropped(ref) for ref in effects.dropped if ref.lost]
    return list(dict.fromkeys(violations))


def unsaved(effect: Effect, reason: str) -> Violation:
    need = permission_for(effect)
    return Violation(Rule.UNSAVED, Permission(need.kind, need.target, need.recursive, final=True), reason)


def permission_for(effect: Effect) -> Permission:
    takes_away = effect.removes or effect.op is Op.DISCARD
    return Permission("delete" if takes_away else "write", effect.path, effect.tree or effect.bound)


def zone_violation(need: Permission, place: Place) -> Violation | None:
    """Apply the zones alone, as Handrail's own tools do."""
    reason = place.reason if place.path == need.target else f"it holds {place.path}, and {place.reason}"
    if place.zone is Zone.PROTECTED:
        return Violation(Rule.PROTECTED, need, reason)
    return Violation(Rule.CONFIRM, need, reason) if place.zone is Zone.CONFIRM and need.kind == "delete" else None


def _risk(risk: Risk, facts: Facts, settings: Settings) -> Iterator[Violation]:
    about_deleting = risk.rule in (Rule.UNBOUNDED, Rule.UNPARSED, Rule.UNSEEN)
    if about_deleting and not settings.block_shell_destructive:
        return
    # What cannot be followed in the project's own script is merely incomplete.
    unfollowed = risk.rule in (Rule.UNBOUNDED, Rule.UNPARSED, Rule.LIMIT)
    if unfollowed and risk.script and facts.is_project_script(risk.script):
        return
    need = Permission("call", facts.identity, final=risk.rule is Rule.UNSEEN)
    yield Violation(risk.rule, need, risk.detail, approvable=risk.rule not in (Rule.PERSONAL, Rule.LIMIT))


def _dropped(ref: DroppedRef) -> Violation:
    need = Permission("call", f"drop {ref.name} at {ref.commit} in {ref.repository}")
    return Violation(Rule.DISCARD, need, f"it drops {ref.name} ({ref.subject}), and nothing else holds that work")


def _effect(effect: Effect, facts: Facts, settings: Settings) -> Iterator[Violation]:
    need = permission_for(effect)
    enforced = settings.block_writes if need.kind == "write" else settings.block_shell_destructive or not facts.runs
    if not enforced:
        return
    place = facts.zones.of_effect(effect)
    # What git removes is judged by what would be lost, and so only by the discard rule.
    by_git = effect.by_git or effect.op is Op.DISCARD
    empty_folder = effect.op is Op.DELETE and effect.folder and not (effect.tree or effect.bound)
    if (found := zone_violation(need, place)) and not ((by_git or empty_folder) and found.rule is Rule.CONFIRM):
        yield found
    if effect.op is Op.DISCARD and not facts.is_expendable(effect):
        yield Violation(Rule.DISCARD, need, "git holds no copy of what is there now")
    if effect.op is Op.DELETE and effect.tree and facts.runs and not by_git:
        yield from _tree(effect, need, place.zone <= Zone.FREE, facts, settings)


def _tree(effect: Effect, need: Permission, free: bool, facts: Facts, settings: Settings) -> Iterator[Violation]:
    if settings.mode == "undoable" or (free and effect.script and facts.is_project_script(effect.script)):
        return
    approvable = free and settings.mode == "cooperative"
    yield Violation(Rule.TREE, need, "it is a folder that holds more than this call made", approvable)
