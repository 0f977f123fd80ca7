"""The words of a refusal. The model gets the rule, the real path, what is at stake and one next step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from handrail.model import Rule, Verdict, Violation
from handrail.policy import protected
from handrail.settings import HostSpec
from handrail.wording import escaped

VIOLATIONS_SHOWN = 5

_STAKES = {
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
    Rule.FINAL: "Handrail cannot keep a copy of what is not a file, so this would be final.",
    Rule.BUDGET: "This turn has changed more than the person may expect, so they must agree to more.",
    Rule.LIMIT: "What it would change cannot be worked out.",
}
_ALTERNATIVES = {
    Rule.UNBOUNDED: "list the paths first, then delete them by name. Otherwise",
    Rule.UNPARSED: "correct the syntax, or split the command into simpler ones. Otherwise",
}


def of_budget(verdict: Verdict, *, fits_a_turn: bool) -> Verdict:
    """Word a denial for a spent budget. The words are the replaced plugin's, wherever their advice is true."""
    first = verdict.violations[0]
    said = escaped(f'Change budget exceeded for this turn: {first.reason}. Blocked path: "{first.permission.target}".')
    if fits_a_turn:
        step = "Raise the plugin limit or continue in a new user turn."
        return replace(verdict, message=f"{said} {step}", next_step=step)
    step = "split it into smaller calls, or ask the user to run `handrail budget --extend`, once for each budget more."
    message = f"{said} This one call is more than a whole turn's budget.\nNext: {step}"
    return replace(verdict, message=message, next_step=step)


def worded(verdict: Verdict, host: HostSpec | None, target: str, *, attempts: int = 1) -> Verdict:
    """Give a verdict the model's words. `target` says what is at the first violation's path."""
    first, request = verdict.violations[0], verdict.request
    step = _next_step(first, host, request)
    # Users of the plugin that Handrail stands in for, and their tooling, know these lines by its name.
    lines = [f"[{host.alias if host and host.alias else 'handrail'}] blocked {_headline(first)}"]
    if target:
        lines.append(f"Target: {target}")
    lines += _others(verdict.violations)
    advice = host.startup_advice if host and protected.needed_to_start(host) in first.reason else ""
    lines.append(f"At stake: {_STAKES[first.rule]} {advice}".rstrip())
    if first.rule in (Rule.CONFIRM, Rule.PROTECTED) and first.permission.kind == "delete":
        lines.append("safe_delete with preview: true shows what is there, and moves it to a trash once approved.")
    lines.append(f"Next: {step}")
    if attempts > 1:
        lines.append(
            f"STOP: this is attempt {attempts} at the same change. "
            "Do not try another tool, path or encoding. Ask the user what to do."
        )
    return replace(verdict, message="\n".join(map(escaped, lines)), next_step=step)


def failure(cause: str) -> Verdict:
    step = "Changes are refused until the person fixes this; `handrail doctor` shows how. Reading still works."
    message = escaped(f"[handrail] blocked this call ({Rule.FAILED}): {cause.rstrip('.')}. {step}")
    return Verdict("deny", Rule.FAILED, message, next_step=step)


def _headline(found: Violation) -> str:
    wanted = found.permission
    if wanted.kind in ("call", "budget"):
        return f"{'delete' if found.rule in (Rule.UNBOUNDED, Rule.DISCARD) else 'call'} ({found.rule}): {found.reason}"
    kind = f"{wanted.kind} (recursive)" if wanted.recursive else wanted.kind
    return f"{kind} of {wanted.target} ({found.rule}): {found.reason}"


def _others(violations: Sequence[Violation]) -> list[str]:
    lines = [f"Also: {_headline(found)}" for found in violations[1:VIOLATIONS_SHOWN]]
    return [*lines, f"And {more} more"] if (more := len(violations[VIOLATIONS_SHOWN:])) else lines


def _next_step(first: Violation, host: HostSpec | None, request: str | None) -> str:
    if first.approvable:
        ask = f"tell the user what and why, and wait. They approve request {request} with `handrail allow {request}`"
        step = f"{ask}; then repeat the same call." if request else "the person must approve it."
        return f"{_ALTERNATIVES[first.rule]} {step}" if first.rule in _ALTERNATIVES else step
    if first.rule is Rule.TREE:
        fallback = "" if host and host.alias else " (or run `handrail delete PATH`)"
        return (
            f"this recursive delete cannot be approved. Use the safe_delete tool{fallback}, which moves the folder "
            "to a trash and needs no approval in the workspace; preview: true shows what it holds."
        )
    if first.rule is Rule.PERSONAL:
        return "ask the user to run it in a terminal of their own."
    return "split the work into smaller calls."
