"""The question that a person is asked: what is at stake, in their terms, with nothing in it for the model."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from handrail.model import Op, Rule, Violation
from handrail.policy import zones
from handrail.wording import counted, escaped, short_path

NAMED = 3
CLAUSES = 4
_WHERE = {zones.IN_HOME: ", outside the workspace", zones.ELSEWHERE: ", outside the workspace"}


@dataclass(frozen=True, slots=True)
class Stakes:
    """What has been found out about the paths that a question names."""

    workspace: str
    home: str
    uncommitted_lines: Mapping[str, int] = field(default_factory=dict)
    partly_the_agents: bool = False  # the conversation has changed some of the discarded files too

    def short(self, path: str) -> str:
        return short_path(path, self.workspace, home=self.home)

    def shortened(self, text: str) -> str:
        """Shorten the paths in a reason."""
        return text.replace(f" {os.path.join(self.workspace, '')}", " ").replace(f" {self.home}{os.sep}", f" ~{os.sep}")


def question(violations: Sequence[Violation], stakes: Stakes) -> str:
    """Return one line. It is empty if nothing stands in the way."""
    groups: dict[tuple[Rule, str, str], list[Violation]] = defaultdict(list)
    for found in violations:
        groups[found.rule, _verb(found), found.reason].append(found)
    sentences = [_sentence(group, stakes) for group in groups.values()]
    if more := len(sentences[CLAUSES:]):
        sentences[CLAUSES:] = [f"There {'is' if more == 1 else 'are'} {counted(more, 'more reason')} to ask."]
    return escaped(" ".join([*sentences, _outlook(violations)]).strip()) if violations else ""


def _sentence(group: Sequence[Violation], stakes: Stakes) -> str:
    first, paths = group[0], [found.permission.target for found in group]
    if first.rule is Rule.BUDGET:
        return f"The change budget is spent: {first.reason}. Yes lifts it until your next message."
    if first.permission.kind == "call":
        reason = first.reason.rstrip(".")
        if reason.startswith("it "):
            return f"It {reason[3:]}."
        return f"It could switch the guard off: {reason}." if first.rule is Rule.UNGUARDED else f"It {reason}."
    names = _listed([stakes.short(found.permission.target) + _folder_mark(found) for found in group])
    if first.rule is Rule.DISCARD:
        lines = sum(stakes.uncommitted_lines.get(path, 0) for path in paths)
        lost = counted(lines, "uncommitted line") if lines else "uncommitted work"
        if stakes.partly_the_agents:
            return f"It discards {lost} in {names}, not all of it the agent's own."
        return f"It discards {lost} that you {'wrote' if lines else 'have'} in {names}."
    if first.reason.startswith("a program "):
        return f"A{first.reason[1:]}."
    return f"It {_verb(first)} {names}{_WHERE.get(first.reason) or f': {stakes.shortened(first.reason)}'}."


def _verb(found: Violation) -> str:
    if not (effect := found.effect):
        return ""
    if effect.op is Op.DISCARD:
        return "discards"
    if effect.to:
        return "moves away"
    verb = {Op.DELETE: "deletes", Op.CREATE: "creates", Op.OVERWRITE: "replaces"}.get(effect.op, "changes")
    return f"{verb} files under" if effect.bound else verb


def _folder_mark(found: Violation) -> str:
    return "/" if found.permission.recursive else ""


def _listed(names: Sequence[str]) -> str:
    if len(names) > NAMED + 1:
        return f"{', '.join(names[:NAMED])} and {len(names) - NAMED} more"
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _outlook(violations: Sequence[Violation]) -> str:
    rules = {found.rule for found in violations}
    if any(found.permission.final for found in violations):
        return "FINAL: Handrail cannot save this first, so it cannot be taken back."
    if rules & {Rule.UNBOUNDED, Rule.UNPARSED, Rule.UNGUARDED}:
        return "Only what Handrail already keeps a history of could be taken back."
    return "" if rules == {Rule.BUDGET} else "It is saved first, so `handrail rewind` can take it back."
