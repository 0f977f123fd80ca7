"""A rewind, an undo or a redo in words: for the person before and after it, and for a program."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from handrail.history.attribution import Attribution, Author
from handrail.history.file_versions import FileVersion
from handrail.history.git_rewinds import GitStep
from handrail.history.git_views import Part
from handrail.history.plans import SHORTFALLS, ChangedBy, RestorePlan, Skipped, SkipReason
from handrail.history.timeline import Turn
from handrail.paths import within
from handrail.render.lines import DOUBTS, OBSERVED, Line, Names, Style, heading, moves, section
from handrail.store.disk import Step
from handrail.store.versions import is_folder, same_content
from handrail.wording import counted, escaped, moment, size

ROWS = 40  # in one section of a preview

_STYLES: dict[str, Style] = {"restore": "added", "remove": "removed"}
_REASONS: dict[SkipReason | Attribution, str] = {
    SkipReason.CHANGED: "changed since",
    SkipReason.BETWEEN: "the earlier changes, since someone else changed it between two calls",
    SkipReason.UNSAVED: "no copy was saved",
    SkipReason.DAMAGED: "the saved copy is damaged; see `handrail verify`",
    SkipReason.UNSOUND: "the saved database fails SQLite's own check; --force brings it back as it was",
    SkipReason.UNREADABLE: "what is there now cannot be saved first",
    SkipReason.NO_ROOM: "the disk is too full to save it first; delete or move it yourself, and rewind again",
    SkipReason.IN_USE: "the database is open; close it, and try again",
    SkipReason.NOT_EMPTY: "the folder holds other things",
    SkipReason.BLOCKED: "a link or a file now stands where its folder was",
    SkipReason.ONLY_COPY: "it was moved here, and is not going back",
    SkipReason.TAKEN: "its place is taken",
    SkipReason.FAILED: "it could not be done",
} | DOUBTS


def preview(plan: RestorePlan, folder: str, limit: int | None = ROWS, program: str = "handrail") -> Iterator[Line]:
    names = Names(plan.workspace, folder)
    yield from _heading(plan, names)
    observed = [step for step in plan.steps if step.path in plan.files.observed]
    foreseen = [step for step in plan.steps if step.path not in plan.files.observed]
    title = "To do" if not plan.turns else "To do again" if plan.redoes else "To take back"
    yield from _steps(title, plan, foreseen, _other_rows(plan, names), names, limit)
    yield from _steps(OBSERVED, plan, observed, [], names, limit)
    yield from _left_alone(plan.left, names, limit)
    partly = [Line(names(path, True)) for path in plan.partly_saved]
    yield from section("Only partly saved, so nothing in it is removed; build or install it again", partly, limit)
    unsaved = [Line(f"{names(path)}: {escaped(reason)}") for path, reason in plan.unsaved]
    yield from section("Not saved at the time, so a change there cannot be taken back", unsaved, limit)
    stays = [Line(names.in_words(sentence)) for sentence in plan.stays]
    yield from section("Left to git (see `git reflog`)", stays, limit) if stays else moves(plan.moved, names)
    yield from section("Passed over, since it is back already", _turn_rows(plan.already_back), limit)
    quiet = _turn_rows(plan.passed_over)
    yield from section("Passed over, though it ran programs: no change to take back was seen", quiet, limit)
    yield from _hints(plan, names, program)


def outcome(done: RestorePlan, folder: str, program: str = "handrail") -> Iterator[Line]:
    """Say how it went, to someone who has seen the preview."""
    names = Names(done.workspace, folder)
    yield from _left_alone([one for one in done.left if one.why is SkipReason.FAILED], names, None)
    yield Line()
    if not done:
        why = "all of it is left alone" if done.left or done.partly_saved else "nothing of it is left to take back"
        earlier = f" To take back the turn before it: {program} rewind {done.earlier}" if done.earlier else ""
        yield Line(f"Nothing was changed: {why}.{earlier}")
        return
    short = sum(one.why in SHORTFALLS for one in done.left)
    others = {
        "left alone": len(done.left) - short + len(done.files.copies),
        "not brought back": short,
        "to build again": len(done.partly_saved),
        "not saved": len(done.unsaved),
    }
    parts = [counted(done.count, "change"), *(f"{count} {words}" for words, count in others.items() if count)]
    what = _subject(done, names)
    verb = "Redid" if done.redoes else "Rewound" if done.turns else "Restored"
    said = f"Only part of {what} is back" if done.falls_short else f"{verb} {what}"
    if done.redoes and not done.turns:
        yield Line(f"Took back the undo of {what}: {', '.join(parts)}.", "heading")
    else:
        back = _command(done, names) if done.redoes else "redo"
        yield Line(f"{said}: {', '.join(parts)}. To take that back: {program} {back}", "heading")


def fields(plan: RestorePlan, *, done: bool) -> dict[str, object]:
    state = {"rewound": plan.whole and not plan.redoes} if done else {}
    turns = [asdict(turn) | state for turn in plan.turns]
    return {
        "turn": turns[0] if turns else None,
        "turns": turns,
        "path": plan.subject or None,
        "version": plan.version and plan.version.number,
        "done": done,
        "complete": plan.is_complete,
        "fingerprint": plan.fingerprint,
        "steps": [_step_fields(plan, step) for step in plan.steps],
        "trash": [asdict(entry) for entry in plan.trashed],
        "refs": [_git_fields(step) for step in plan.git if step.part in (Part.REF, Part.STASH)],
        "git": list(map(_git_fields, plan.git)),
        "stays": list(plan.stays),
        "left": [_left_fields(one) for one in plan.left],
        "rebuild": list(plan.partly_saved),
        "skipped": [{"path": path, "reason": reason} for path, reason in plan.unsaved],
        "passed_over": [turn.id for turn in plan.passed_over],
        "moved": [
            {"repository": ref.repository, "name": ref.name, "old": ref.old, "new": ref.new} for ref in plan.moved
        ],
    }


def verb(plan: RestorePlan, step: Step) -> str:
    if step.new is None or step.old is None:
        return "restore" if step.new else "remove"
    if same_content(step.old, step.new) and step.old.mode != step.new.mode:
        return "chmod"
    return "merge" if step.path in plan.files.merged else "revert"


def who(by: ChangedBy) -> str:
    author = {Author.AGENT: f"turn {by.turn}", Author.PERSON: "you", Author.REWIND: "a rewind"}[by.author]
    return f"by {author}, {moment(by.at)}" if by.at else f"by {author}"


def _subject(plan: RestorePlan, names: Names) -> str:
    if not plan.turns:
        return names(plan.subject)
    first, last = plan.turns[0].id, plan.turns[-1].id
    if plan.request.step:
        return f"step {plan.request.step} of turn {first}"
    return f"turn {first}" if first == last else f"turns {first} to {last}"


def _arguments(plan: RestorePlan) -> str:
    """Spell the turns of a plan as a command line would."""
    turn, step = plan.turns[0].id, plan.request.step
    return f"--to {turn}" if plan.request.onward else f"{turn} --step {step}" if step else str(turn)


def _command(plan: RestorePlan, names: Names) -> str:
    """Spell the whole request."""
    request = plan.request
    flags = {"--all": request.everyones, "--force": request.force, "--beside": request.beside}
    paths = (f"--path {shlex.quote(names(path))}" for path in request.paths)
    return " ".join(("rewind", _arguments(plan), *paths, *(flag for flag, is_set in flags.items() if is_set)))


def _heading(plan: RestorePlan, names: Names) -> Iterator[Line]:
    what = _subject(plan, names)
    if not plan.turns:
        version = f" to version {plan.version.number}" if plan.version else ""
        yield Line(f"Take back the undo of {what}" if plan.redoes else f"Restore {what}{version}", "heading")
        if plan.version:
            yield Line(_origin(plan.version), "quiet")
        elif plan.undoes:
            yield Line(f"to how it was before its latest change, {who(plan.undoes)}", "quiet")
        return
    title = f"{'Redo' if plan.redoes else 'Rewind'} {what}"
    if plan.request.everyones:
        title += ", and your own changes since"
    if len(plan.turns) == 1:
        yield from heading(title, plan.turns[0])
        return
    yield Line(title, "heading")
    yield Line(escaped(f"in {plan.workspace}"), "quiet")
    yield from section("Turns", _turn_rows(plan.turns))


def _origin(chosen: FileVersion) -> str:
    made = chosen.made_by
    source = f"made {who(ChangedBy(made.author, made.turn, made.at))}" if made else "as Handrail first found it"
    return f"{size(chosen.version.size)}, {source}"


def _turn_rows(turns: Sequence[Turn]) -> list[Line]:
    return [Line(escaped(f"turn {turn.id}: {turn.prompt}" if turn.prompt else f"turn {turn.id}")) for turn in turns]


def _steps(
    title: str, plan: RestorePlan, steps: Sequence[Step], others: list[Line], names: Names, limit: int | None
) -> Iterator[Line]:
    """What is not a plain return to an earlier version comes first, so that a long list cannot hide it."""
    files = plan.files
    if limit is not None and len(steps) + len(others) > limit:
        marked = {*files.merged, *files.forced, *files.copies}
        rows = others + [_row(plan, step, names) for step in sorted(steps, key=lambda s: s.path not in marked)[:limit]]
    else:
        rows = [_row(plan, step, names) for step in steps] + others
    return section(title, rows, limit, total=len(steps) + len(others))


def _row(plan: RestorePlan, step: Step, names: Names) -> Line:
    files, action = plan.files, verb(plan, step)
    text = f"{action:<8}{names(step.path, is_folder(step.new or step.old))}"
    if action == "merge":
        text += "  (later edits stay)"
    elif step.path in files.copies:
        text += f"  (beside {names(files.copies[step.path])}, which is left alone)"
    elif step.path in files.forced:
        text += f"  (also takes back what was changed since, {who(files.forced[step.path])})"
    return Line(text, _STYLES.get(action, "changed"))


def _other_rows(plan: RestorePlan, names: Names) -> list[Line]:
    trashed = [names(entry.origin or "", entry.is_folder) for entry in plan.trashed]
    if plan.redoes:
        rows = [Line(f"trash   {name}", "removed") for name in trashed]
    else:
        rows = [Line(f"restore {name} (from the trash)", "added") for name in trashed]
    for step in plan.git:
        action = "remove" if step.removes else "restore"
        rows.append(Line(f"{action:<8}{names.in_words(step.label)}", _STYLES[action]))
    return rows


def _left_alone(left: Sequence[Skipped], names: Names, limit: int | None) -> Iterator[Line]:
    groups: dict[SkipReason | Attribution, list[Skipped]] = defaultdict(list)
    for one in left:
        groups[one.why].append(one)
    for why, group in groups.items():
        rows = [Line(_left_row(one, names)) for one in group[:limit]]
        yield from section(f"Left alone ({_REASONS[why]})", rows, limit, total=len(group))


def _left_row(left: Skipped, names: Names) -> str:
    what, why, detail, by, in_git = left
    if in_git:
        return names.in_words(f"{what}  ({detail})")
    if why is SkipReason.TAKEN:
        detail = f"to have it beside that: handrail undo {detail}"
    elif why is SkipReason.ONLY_COPY:
        detail = f"from {names(detail)}"
    elif why is SkipReason.IN_USE:
        detail = f"in {detail}"
    remark = "; ".join(filter(None, (by and who(by), detail)))
    return f"{names(what)}  ({escaped(remark)})" if remark else names(what)


def _hints(plan: RestorePlan, names: Names, program: str) -> Iterator[Line]:
    if plan.redoes or not plan.turns:
        return
    command = f"  {program} rewind {_arguments(plan)}"
    uncertain = [one for one in plan.left if isinstance(one.why, Attribution) and one.why is not Attribution.GIT]
    if doubted := [plan.workspace if one.in_git else one.what for one in uncertain]:
        near = os.path.commonpath(doubted) if all(within(path, names.workspace) for path in doubted) else doubted[0]
        yield from (Line(), Line("If that was the agent, name the file or its folder:"))
        yield Line(f"{command} --path {shlex.quote(names(near))}", verbatim=True)
    conflicts = (one for one in plan.left if one.why in (SkipReason.CHANGED, SkipReason.BETWEEN))
    if path := next((one.what for one in conflicts if not one.in_git), None):
        command += f" --path {shlex.quote(names(path))}"
        yield from (Line(), Line("To take a file back with all its later changes, which are saved first:"))
        yield Line(f"{command} --force", verbatim=True)
        yield from (Line("To get its old version as a copy beside it:"), Line(f"{command} --beside", verbatim=True))


def _step_fields(plan: RestorePlan, step: Step) -> dict[str, object]:
    files = plan.files
    told: dict[str, object] = {"path": step.path, "action": verb(plan, step), "observed": step.path in files.observed}
    return told | {"forced": step.path in files.forced, "beside": files.copies.get(step.path)}


def _git_fields(step: GitStep) -> dict[str, object]:
    name = step.names[0] if step.part is Part.REF else None
    told = {"part": step.part.name.lower(), "repository": step.repository, "name": name, "label": step.label}
    return {**told, "action": "remove" if step.removes else "restore"}


def _left_fields(left: Skipped) -> dict[str, object]:
    if left.in_git:
        return {"ref": {"label": left.what}, "why": left.why, "detail": left.detail}
    return {"path": left.what, "why": left.why, "detail": left.detail, "by": left.by and left.by._asdict()}
