"""The rules: from a call's effects, and the facts about them, to what stands in its way."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from handrail.config import Settings
from handrail.model import Concern, DroppedRef, Effect, Effects, Need, Op, Worry
from handrail.policy.zones import Place, Zone, Zones


class Rule(StrEnum):
    """The ids that refusals carry, beside those of `Worry`. Programs match on them, so they never change."""

    PROTECTED = "protected"
    CONFIRM = "confirm"
    TREE = "recursive-delete"
    DISCARD = "git-discard"
    UNSAVED = "cannot-save"
    BUDGET = "budget"
    FAILED = "guard-failed"


@dataclass(frozen=True, slots=True)
class Finding:
    rule: Rule | Worry
    need: Need  # what the call does that the rule objects to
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


def judge(effects: Effects, facts: Facts, settings: Settings) -> list[Finding]:
    findings = [found for concern in effects.concerns for found in _concern(concern, facts, settings)]
    for effect in effects.items:
        if not effect.fresh:
            findings += _effect(effect, facts, settings)
    if settings.block_shell_destructive:
        findings += [_dropped(ref) for ref in effects.dropped if ref.lost]
    return list(dict.fromkeys(findings))


def unsaved(effect: Effect, reason: str) -> Finding:
    need = need_of(effect)
    return Finding(Rule.UNSAVED, Need(need.kind, need.target, need.recursive, final=True), reason)


def need_of(effect: Effect) -> Need:
    takes_away = effect.removes or effect.op is Op.DISCARD
    return Need("delete" if takes_away else "write", effect.path, effect.tree or effect.bound)


def zone_finding(need: Need, place: Place) -> Finding | None:
    """Apply the zones alone, as Handrail's own tools do."""
    reason = place.reason if place.path == need.target else f"it holds {place.path}, and {place.reason}"
    if place.zone is Zone.PROTECTED:
        return Finding(Rule.PROTECTED, need, reason)
    return Finding(Rule.CONFIRM, need, reason) if place.zone is Zone.CONFIRM and need.kind == "delete" else None


def _concern(concern: Concern, facts: Facts, settings: Settings) -> Iterator[Finding]:
    about_deleting = concern.worry in (Worry.UNBOUNDED, Worry.UNPARSED, Worry.UNSEEN)
    if about_deleting and not settings.block_shell_destructive:
        return
    # What cannot be followed in the project's own script is merely incomplete.
    unfollowed = concern.worry in (Worry.UNBOUNDED, Worry.UNPARSED, Worry.LIMIT)
    if unfollowed and concern.script and facts.is_project_script(concern.script):
        return
    need = Need("call", facts.identity, final=concern.worry is Worry.UNSEEN)
    yield Finding(concern.worry, need, concern.detail, approvable=concern.worry not in (Worry.PERSONAL, Worry.LIMIT))


def _dropped(ref: DroppedRef) -> Finding:
    need = Need("call", f"drop {ref.name} at {ref.commit} in {ref.repository}")
    return Finding(Rule.DISCARD, need, f"it drops {ref.name} ({ref.subject}), and nothing else holds that work")


def _effect(effect: Effect, facts: Facts, settings: Settings) -> Iterator[Finding]:
    need = need_of(effect)
    enforced = settings.block_writes if need.kind == "write" else settings.block_shell_destructive or not facts.runs
    if not enforced:
        return
    place = facts.zones.of_effect(effect)
    # What git removes is judged by what would be lost, and so only by the discard rule.
    by_git = effect.by_git or effect.op is Op.DISCARD
    empty_folder = effect.op is Op.DELETE and effect.folder and not (effect.tree or effect.bound)
    if (found := zone_finding(need, place)) and not ((by_git or empty_folder) and found.rule is Rule.CONFIRM):
        yield found
    if effect.op is Op.DISCARD and not facts.is_expendable(effect):
        yield Finding(Rule.DISCARD, need, "git holds no copy of what is there now")
    if effect.op is Op.DELETE and effect.tree and facts.runs and not by_git:
        yield from _tree(effect, need, place.zone <= Zone.FREE, facts, settings)


def _tree(effect: Effect, need: Need, free: bool, facts: Facts, settings: Settings) -> Iterator[Finding]:
    if settings.mode == "undoable" or (free and effect.script and facts.is_project_script(effect.script)):
        return
    approvable = free and settings.mode == "cooperative"
    yield Finding(Rule.TREE, need, "it is a folder that holds more than this call made", approvable)
