"""The rules: from the facts about a call to what stands in its way."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from typing import Protocol

from handrail.model import Cost, DroppedRef, Effect, Effects, Op, Permission, Risk, Rule, Violation
from handrail.policy.zones import Place, Zone
from handrail.settings import Settings


class Facts(Protocol):
    """What the rules need to know. Each is gathered once, and only if a rule turns on it."""

    @property
    def effects(self) -> Effects: ...

    @property
    def identity(self) -> str:
        """The call as a person would approve it, when it has no path to name."""

    @property
    def runs(self) -> bool:
        """It is a shell command or code."""

    @property
    def project_scripts(self) -> Set[str]:
        """The scripts that it runs which were on disk before the conversation."""

    @property
    def expendable(self) -> Set[Effect]:
        """Its effects that take away only what is generated, or the conversation's own work."""

    @property
    def unsavable(self) -> Mapping[Effect, str]:
        """Its effects whose targets cannot be saved first, with the reasons."""

    @property
    def cost(self) -> Cost: ...

    def place_of(self, effect: Effect) -> Place: ...


def judge(facts: Facts, settings: Settings) -> list[Violation]:
    effects = facts.effects
    violations = [found for risk in effects.risks for found in _risk(risk, facts, settings)]
    for effect in effects.items:
        if not effect.fresh:
            violations += _effect(effect, facts, settings)
    if settings.block_shell_destructive:
        violations += [_dropped(ref) for ref in effects.dropped if ref.lost]
    return list(dict.fromkeys(violations))


def unsaved(effect: Effect, reason: str) -> Violation:
    wanted = permission_for(effect)
    return Violation(Rule.UNSAVED, Permission(wanted.kind, wanted.target, wanted.recursive, final=True), reason)


def permission_for(effect: Effect) -> Permission:
    takes_away = effect.removes or effect.op is Op.DISCARD
    return Permission("delete" if takes_away else "write", effect.path, effect.tree or effect.bound)


def _risk(risk: Risk, facts: Facts, settings: Settings) -> Iterator[Violation]:
    about_deleting = risk.rule in (Rule.UNBOUNDED, Rule.UNPARSED, Rule.UNSEEN, Rule.FINAL)
    if about_deleting and not settings.block_shell_destructive:
        return
    # What cannot be followed in the project's own script is merely incomplete.
    if risk.rule in (Rule.UNBOUNDED, Rule.UNPARSED, Rule.LIMIT) and risk.script in facts.project_scripts:
        return
    permission = Permission("call", facts.identity, final=risk.rule in (Rule.UNSEEN, Rule.FINAL))
    yield Violation(risk.rule, permission, risk.detail, approvable=risk.rule not in (Rule.PERSONAL, Rule.LIMIT))


def _dropped(ref: DroppedRef) -> Violation:
    permission = Permission("call", f"drop {ref.name} at {ref.commit} in {ref.repository}")
    return Violation(Rule.DISCARD, permission, f"it drops {ref.name} ({ref.subject}), and nothing else holds that work")


def _effect(effect: Effect, facts: Facts, settings: Settings) -> Iterator[Violation]:
    permission = permission_for(effect)
    is_write = permission.kind == "write"
    if not (settings.block_writes if is_write else settings.block_shell_destructive or not facts.runs):
        return
    place = facts.place_of(effect)
    reason = place.reason if place.path == effect.path else f"it holds {place.path}, and {place.reason}"
    # What git removes is judged by what would be lost, and so only by the discard rule.
    by_git = effect.by_git or effect.op is Op.DISCARD
    empty_folder = effect.op is Op.DELETE and effect.folder and not (effect.tree or effect.bound)
    if place.zone is Zone.PROTECTED:
        yield Violation(Rule.PROTECTED, permission, reason)
    elif place.zone is Zone.CONFIRM and not (is_write or by_git or empty_folder):
        yield Violation(Rule.CONFIRM, permission, reason)
    if effect.op is Op.DISCARD and effect not in facts.expendable:
        yield Violation(Rule.DISCARD, permission, "git holds no copy of what is there now")
    if effect.op is Op.DELETE and effect.tree and facts.runs and not by_git:
        yield from _tree(effect, permission, place.zone <= Zone.FREE, facts, settings)


def _tree(effect: Effect, permission: Permission, free: bool, facts: Facts, settings: Settings) -> Iterator[Violation]:
    if settings.mode == "undoable" or (free and effect.script in facts.project_scripts):
        return
    approvable = free and settings.mode == "cooperative"
    yield Violation(Rule.TREE, permission, "it is a folder that holds more than this call made", approvable)
