"""The words of a refusal: the rule, the real path, what is at stake and one next step."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence

from handrail.model import Rule
from handrail.policy import protected
from handrail.policy.rules import Violation
from handrail.wording import counted, escaped, size

NAMES_SHOWN = 20
VIOLATIONS_SHOWN = 5

_STAKES: dict[Rule, str] = {
    Rule.PROTECTED: "A mistake here can lock the person out, so they must agree first.",
    Rule.CONFIRM: "It may be the only copy, so the person must agree first.",
    Rule.TREE: "Tree deletes are the riskiest: one wrong path loses everything under it.",
    Rule.DISCARD: "This is work that was never committed, and it may not be yours.",
    Rule.UNSAVED: "Handrail cannot keep a copy, so this change would be final.",
    Rule.PERSONAL: "Only the person may give consent or take changes back.",
    Rule.UNBOUNDED: "The target cannot be verified: an empty or wrong value could delete anything.",
    Rule.UNPARSED: "The target cannot be verified.",
    Rule.UNSEEN: "The target cannot be examined or saved, so this change would be final.",
    Rule.UNGUARDED: "Later changes could be made with no check and no copy.",
    Rule.LIMIT: "What it would change cannot be worked out.",
}
_ALTERNATIVES: dict[Rule, str] = {
    Rule.UNBOUNDED: "list the paths first, then delete them by name. Otherwise",
    Rule.UNPARSED: "correct the syntax, or split the command into simpler ones. Otherwise",
}


def leading(violations: Sequence[Violation]) -> Violation:
    """Return the finding that the verdict is named after: the gravest."""
    order = [Rule.PERSONAL, Rule.LIMIT, Rule.PROTECTED, Rule.TREE]
    return min(violations, key=lambda found: (found.approvable, (*order, found.rule).index(found.rule)))


def refusal(violations: Sequence[Violation], *, host: str, request: str | None = None, attempts: int = 1) -> str:
    first = leading(violations)
    # DSH's users and their tooling know these lines by the plugin's row name.
    lines = [f"[{'dsh-safety' if host == 'dsh' else 'handrail'}] blocked {_headline(first)}"]
    if first.need.kind != "call":
        lines.append(f"Target: {describe(first.need.target)}")
    lines += _others(violations, first)
    snapshot = " DSH may not start afterwards: take a snapshot with safety_snapshot." * (protected.DSH in first.reason)
    lines.append(f"At stake: {_STAKES[first.rule]}{snapshot}")
    if first.rule in (Rule.CONFIRM, Rule.PROTECTED) and first.need.kind == "delete":
        lines.append("safe_delete with preview: true shows what is there, and moves it to a trash once approved.")
    lines.append(f"Next: {_next_step(first, host, request)}")
    if attempts > 1:
        lines.append(
            f"STOP: this is attempt {attempts} at the same change. "
            "Do not try another tool, path or encoding. Ask the user what to do."
        )
    return "\n".join(map(escaped, lines))


def assessment(violations: Sequence[Violation]) -> str:
    """Return Handrail's own account, on one line, for the person who is asked."""
    first = leading(violations)
    final = any(found.need.final for found in violations)
    ending = "FINAL: it cannot be saved first, and cannot be taken back." if final else _promise(first)
    return " ".join([f"{_headline(first)}.", *(f"{line}." for line in _others(violations, first)), ending]).strip()


def failure(cause: str) -> str:
    return escaped(
        f"[handrail] blocked this call ({Rule.FAILED}): {cause.rstrip('.')}. "
        "Changes are refused until the person mends this; `handrail doctor` shows how. Reading still works."
    )


def describe(path: str) -> str:
    """Say what is at a path: a file's size, or a folder's first entries."""
    try:
        info = os.lstat(path)
        if stat.S_ISLNK(info.st_mode):
            return f"a link to {os.readlink(path)}"
        if not stat.S_ISDIR(info.st_mode):
            return f"a file of {info.st_size} bytes" + f" ({size(info.st_size)})" * (info.st_size >= 1024)
        names = sorted(os.listdir(path))
    except FileNotFoundError:
        return "nothing is there yet"
    except OSError as error:
        return f"it cannot be examined ({error.strerror})"
    more = f" and {len(names) - NAMES_SHOWN} more" * (len(names) > NAMES_SHOWN)
    shown = f": {', '.join(names[:NAMES_SHOWN])}{more}" * bool(names)
    return f"a folder of {counted(len(names), 'entry', 'entries')}{shown}"


def _headline(found: Violation) -> str:
    need = found.need
    if need.kind == "call":
        return f"{'delete' if found.rule in (Rule.UNBOUNDED, Rule.DISCARD) else 'call'} ({found.rule}): {found.reason}"
    return f"{need.kind}{' (recursive)' * need.recursive} of {need.target} ({found.rule}): {found.reason}"


def _others(violations: Sequence[Violation], first: Violation) -> list[str]:
    others = [found for found in violations if found is not first]
    lines = [f"Also: {_headline(found)}" for found in others[: VIOLATIONS_SHOWN - 1]]
    return lines + [f"And {len(others) - len(lines)} more"] * (len(others) > len(lines))


def _promise(first: Violation) -> str:
    if first.need.kind == "call" and first.rule is not Rule.DISCARD:
        return "Only what lies in the workspace is saved first."
    return "It is saved first, and can be taken back."


def _next_step(first: Violation, host: str, request: str | None) -> str:
    if first.approvable:
        ask = f"tell the user what and why, and wait. They approve request {request} with `handrail allow {request}`"
        step = f"{ask}; then repeat the same call." if request else "the person must approve it."
        return f"{_ALTERNATIVES[first.rule]} {step}" if first.rule in _ALTERNATIVES else step
    if first.rule is Rule.TREE:
        fallback = "" if host == "dsh" else " (or run `handrail delete PATH`)"
        return (
            f"this recursive delete cannot be approved. Use the safe_delete tool{fallback}, which moves the folder "
            "to a trash and needs no approval in the workspace; preview: true shows what it holds."
        )
    if first.rule is Rule.PERSONAL:
        return "ask the user to run it in a terminal of their own."
    return "split the work into smaller calls."
