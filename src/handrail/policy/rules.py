"""The rules: from the facts about a call to what stands in its way."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from typing import Protocol

from handrail.model import Cost, DroppedRef, Effect, Effects, Op, Permission, Risk, Rule, Violation
from handrail.policy import protected
from handrail.policy.zones import Place, Zone
from handrail.settings import Settings

_SHARED = "a wildcard finds it in a shared temporary folder, and this conversation did not make it"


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
    def own_work(self) -> Set[Effect]:
        """Its removals that take away only what the conversation made."""

    @property
    def own_refs(self) -> Set[DroppedRef]:
        """The branches that it drops whose commits were all made in the conversation."""

    @property
    def unsavable(self) -> Mapping[Effect, str]:
        """Its effects whose targets cannot be saved first, with the reasons."""

    @property
    def cost(self) -> Cost: ...

    def place_of(self, effect: Effect) -> Place: ...

    def is_someone_elses_in_shared_folder(self, effect: Effect) -> bool:
        """Its target lies right in a folder such as `/tmp`, and did not appear during one of the agent's calls."""

    def may_switch_off(self, effect: Effect) -> bool:
        """A change to a project's settings may turn the guard off."""


def judge(facts: Facts, settings: Settings) -> list[Violation]:
    effects = facts.effects
    violations = [found for risk in effects.risks for found in _risk(risk, facts, settings)]
    for effect in effects.items:
        if not effect.fresh:
            violations += _effect(effect, facts, settings)
    if settings.block_shell_destructive:
        violations += [_dropped(ref) for ref in effects.dropped if ref.lost and ref not in facts.own_refs]
    return list(dict.fromkeys(violations))


def unsaved(effect: Effect, reason: str) -> Violation:
    wanted = permission_for(effect)
    return Violation(
        Rule.UNSAVED, Permission(wanted.kind, wanted.target, wanted.recursive, final=True), reason, effect=effect
    )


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
    approvable, lasting = risk.rule not in (Rule.PERSONAL, Rule.LIMIT), risk.rule in (Rule.UNBOUNDED, Rule.UNPARSED)
    yield Violation(risk.rule, permission, risk.detail, approvable, lasting)


def _dropped(ref: DroppedRef) -> Violation:
    permission = Permission("call", f"drop {ref.name} at {ref.commit} in {ref.repository}")
    what = "the stash" if ref.name == "refs/stash" else f"the branch {ref.name.removeprefix('refs/heads/')}"
    what = what if ref.name.startswith(("refs/stash", "refs/heads/")) else ref.name
    return Violation(Rule.DISCARD, permission, f"it drops {what} ({ref.subject}), and nothing else holds that work")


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
        lasting = _may_last(effect, place, facts)
        if place.reason == protected.PROJECT_HOOKS and not lasting:
            reason += ", and this change can switch the guard off"
        yield Violation(Rule.PROTECTED, permission, reason, lasting=lasting, effect=effect)
    elif not (is_write or by_git or empty_folder):
        if place.zone is Zone.CONFIRM and effect not in facts.own_work:
            yield Violation(Rule.CONFIRM, permission, reason, lasting=True, effect=effect)
        elif effect.by_wildcard and place.zone is Zone.TEMPORARY and facts.is_someone_elses_in_shared_folder(effect):
            yield Violation(Rule.CONFIRM, permission, _SHARED, lasting=True, effect=effect)
    if effect.op is Op.DISCARD and effect not in facts.expendable:
        yield Violation(Rule.DISCARD, permission, "git holds no copy of what is there now", lasting=True, effect=effect)
    if effect.op is Op.DELETE and effect.tree and facts.runs and not by_git:
        yield from _tree(effect, permission, place.zone <= Zone.FREE, facts, settings)


def _may_last(effect: Effect, place: Place, facts: Facts) -> bool:
    """A yes is never remembered for credentials, or for what keeps a host starting and the guard on."""
    if place.reason == protected.PROJECT_HOOKS:
        return not (effect.tree or effect.bound or facts.may_switch_off(effect))
    return place.reason in (protected.HISTORY, protected.CONFIGURED)


def _tree(effect: Effect, permission: Permission, free: bool, facts: Facts, settings: Settings) -> Iterator[Violation]:
    if settings.mode == "undoable" or (free and effect.script in facts.project_scripts):
        return
    approvable = free and settings.mode == "cooperative"
    yield Violation(
        Rule.TREE, permission, "it is a folder that holds more than this call made", approvable, True, effect
    )
