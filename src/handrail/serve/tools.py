"""The model's tools, defined once for every host."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta

from handrail.actions import approvals, diffs, file_history, history, proposals, search, status, timeline, trash
from handrail.actions.permissions import RefusedError
from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.log import tolerating
from handrail.model import Call, Effect, Op, Verdict
from handrail.policy.zones import Zone
from handrail.render import diffs as diff_words
from handrail.render import previews
from handrail.render import status as words
from handrail.render import timeline as timeline_words
from handrail.render.lines import Line, Names, as_text
from handrail.store import journal
from handrail.store import trash as entries
from handrail.wording import escaped

LOADED = time.time()
MAX_ANSWER = 30_000  # characters

Path = Annotated[str, Meta(description="Absolute, or relative to the working directory.")]
Count = Annotated[int, Meta(gt=0, le=10_000)]
Number = Annotated[int, Meta(ge=0, le=10**15)]  # 0 is none
Words = Annotated[str, Meta(max_length=4000)]


class Tool(msgspec.Struct, forbid_unknown_fields=True):
    """Each tool is a subclass: its fields are the parameters, and its docstring is what the model reads."""

    name: ClassVar[str]
    only_reads: ClassVar[bool] = False

    def effects(self, session: Session) -> list[Effect]:
        """Return what it would change outside Handrail's state, for a host that has a sandbox to keep to."""
        return []

    def run(self, session: Session) -> str:
        raise NotImplementedError


class SafeDelete(Tool):
    """Move files or folders to a trash that they can be brought back from. Give `path`, or `paths` for several."""

    name = "safe_delete"
    path: Path = ""
    paths: Annotated[list[str], Meta(description="Several paths, in one call.", max_length=1000)] = []
    force: Annotated[bool, Meta(description="Accepted, but it is not consent and changes nothing.")] = False
    preview: Annotated[bool, Meta(description="Only describe the targets.")] = False

    def effects(self, session: Session) -> list[Effect]:
        return [] if self.preview else self._targets(session)

    def run(self, session: Session) -> str:
        targets, lines = self._targets(session), []
        if self.preview:
            return words.joined(line for one in targets for line in words.preview_lines(trash.preview(session, one)))
        try:
            for entry in trash.delete(session, targets):
                lines += [f"moved to trash: {entry.origin}", f"trash id: {entry.id}"]
        except HandrailError as error:
            if not lines:
                raise
            raise HandrailError(f"{error}. The rest was left. Done before that: {'; '.join(lines)}") from error
        which = entry.id if len(lines) == 2 else "ID"
        return words.joined([*lines, f"To bring it back: safety_undo with its id, or `handrail undo {which}`."])

    def _targets(self, session: Session) -> list[Effect]:
        names = [self.path, *self.paths] if self.path or not self.paths else self.paths
        return [trash.delete_effect(session, name) for name in names]


class SafetyAsk(Tool):
    """Ask the person to approve one delete or write. It returns at once; only the person can grant the request."""

    name = "safety_ask"
    path: Path
    kind: Literal["delete", "write"] = "delete"
    recursive: bool = False
    what: Annotated[Words, Meta(description="What the target is.")] = ""
    why: Annotated[Words, Meta(description="Why it must change.")] = ""
    consequence: Annotated[Words, Meta(description="What will follow.")] = ""
    alternative: Annotated[Words, Meta(description="What could be done instead.")] = ""

    def run(self, session: Session) -> str:
        story = {part: said for part in ("what", "why", "consequence", "alternative") if (said := getattr(self, part))}
        request = approvals.ask(session, self.path, self.kind, recursive=self.recursive, story=story)
        command, spec = f"`handrail allow {request.id}`", session.locations.host(session.host)
        if spec and spec.alias:
            command += f" (or `{spec.alias} allow {request.id}`)"
        next_step = f"Tell the user to run {command}, wait, then retry the call once."
        return words.joined([f"request {request.id}: {self.kind} {request.needs[0].target}", next_step])


class SafetyTrash(Tool):
    """List the trash, newest first."""

    name, only_reads = "safety_trash", True
    limit: Count = 50

    def run(self, session: Session) -> str:
        listed = entries.entries(session.store)
        text = words.tabbed(map(words.trash_row, listed[: self.limit])) or "trash is empty"
        return f"{text}\n{more} more" if (more := len(listed[self.limit :])) else text


class SafetyUndo(Tool):
    """Bring a trash entry back to where it was. It never overwrites anything."""

    name = "safety_undo"
    id: str

    def effects(self, session: Session) -> list[Effect]:
        return trash.return_effects(session, self.id)

    def run(self, session: Session) -> str:
        return escaped(f"restored to: {trash.take_back(session, self.id)}")


class SafetyHistory(Tool):
    """Read the saved history of the workspace, to find what was changed, overwritten or deleted. With no argument: \
the latest turns. With `text`: the files that have or had those words, in their content or their name. With `path`: \
that file's versions, and with `version` too, its content. With `turn`: what that turn changed."""

    name, only_reads = "safety_history", True
    text: Words = ""
    path: Path = ""
    version: Number = 0
    turn: Number = 0
    limit: Annotated[int, Meta(gt=0, le=200)] = 10

    def run(self, session: Session) -> str:
        if (self.text and (self.path or self.turn)) or (self.version and (self.turn or not self.path)):
            raise HandrailError(
                "give `text` alone, or `path` with or without `version`, or `turn` with or without `path`"
            )
        shown, room = [], MAX_ANSWER
        for line in self._lines(session, Names(history.workspace_of(session), session.folder)):
            shown.append(line.text[:room])
            if (room := room - len(line.text) - 1) < 0:
                return "\n".join([*shown, "(cut here; safety_bring_back restores a version whole)"])
        return "\n".join(shown).rstrip() or "nothing was found"

    def _lines(self, session: Session, names: Names) -> Iterable[Line]:
        if self.text:
            found = search.page(session, self.text, self.limit).items
            return (line for one in found for line in timeline_words.match(one, names, hints=False))
        if self.version:
            pieces = file_history.content(session, file_history.saved(session, self.path, number=self.version))
            first = next(pieces, b"")
            return [Line("that version is binary")] if b"\0" in first else timeline_words.text(first)
        if self.turn:
            made = diffs.chosen(session, self.turn, [self.path] if self.path else [])
            return diff_words.report(diffs.of(session, made, renames=True, folds=not self.path), session.folder)
        if self.path:
            versions = file_history.log(session, self.path, self.limit).items
            return timeline_words.versions(history.path_of(session, self.path), versions, names, hints=False)
        return timeline_words.entries(timeline.page(session, self.limit).items, names)


class SafetyBringBack(Tool):
    """Propose to bring back a deleted or overwritten file or folder from the saved history. The user is asked, and \
nothing changes unless they agree. By default it is the newest version that differs from what is there."""

    name = "safety_bring_back"
    path: Path
    version: Annotated[Number, Meta(description="This version, as safety_history numbers them.")] = 0
    turn: Annotated[Number, Meta(description="Instead take back what this turn did to it. Later edits stay.")] = 0

    def proposal(self, session: Session) -> proposals.Proposal:
        return proposals.propose(session, self.path, version=self.version or None, turn=self.turn or None)

    def effects(self, session: Session) -> list[Effect]:
        return [Effect(Op.OVERWRITE, path, path) for path in self.proposal(session).paths]

    def run(self, session: Session) -> str:
        plan = proposals.carry_out(session, self.proposal(session))
        said = as_text([*previews.preview(plan, session.folder), *previews.outcome(plan, session.folder)])
        return f"The user agreed.\n{said}"


class SafetyJournal(Tool):
    """Show the latest refusals, approvals, deletes and restores."""

    name, only_reads = "safety_journal", True
    n: Count = 20

    def run(self, session: Session) -> str:
        return words.tabbed(map(words.journal_row, journal.tail(session.store, self.n))) or "journal is empty"


class SafetyStatus(Tool):
    """Show what is left of this turn's change budget, the mode, the zones, the approvals and the trash."""

    name, only_reads = "safety_status", True

    def run(self, session: Session) -> str:
        zones = [
            f"{zone.label} roots: {', '.join(place.path for place in session.places.declared if place.zone is zone)}"
            for zone in (Zone.PROTECTED, Zone.CONFIRM)
        ]
        return words.joined(["guard: on", *self.lines(session), *zones])

    def lines(self, session: Session) -> list[str]:
        denials, used = (journal.count(session.store, kind, LOADED) for kind in ("guard-block", "approval-consume"))
        return [*words.status_lines(status.status(session)), f"since load: {denials} denials, {used} grants used"]


TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for tool in (
        SafeDelete,
        SafetyAsk,
        SafetyTrash,
        SafetyUndo,
        SafetyHistory,
        SafetyBringBack,
        SafetyJournal,
        SafetyStatus,
    )
}


def declared(tool: type[Tool]) -> dict[str, Any]:
    schema = msgspec.json.schema(tool)["$defs"][tool.__name__]
    for parameter in schema["properties"].values():
        parameter.setdefault("type", "string")  # msgspec leaves it out of an enum, and some models require it
    del schema["title"]
    return {"name": tool.name, "description": schema.pop("description"), "parameters": schema}


def ask_first(session: Session, call: Call, arguments: object) -> Verdict:
    """Return the question that a host should put to the person before it runs one of our tools, if there is one."""
    if call.tool == SafetyBringBack.name:
        # The tool meets the same trouble, and tells the model of it. Without a grant it restores nothing.
        with tolerating(HandrailError, OSError, msgspec.ValidationError, doing="planning a proposed restore"):
            return proposals.put_to_person(session, call, msgspec.convert(arguments, SafetyBringBack).proposal(session))
    return Verdict()


def run_tool(
    session: Session,
    arguments: object,
    tools: Mapping[str, type[Tool]] = TOOLS,
    check: Callable[[list[Effect]], None] | None = None,
) -> dict[str, Any]:
    """Run the session's tool. A failure comes back as `ok: false`, with the request that would fix it if there is one.

    `check` may raise, to keep the tool from its effects.
    """
    try:
        if session.tool not in tools:
            raise HandrailError(f"there is no tool {session.tool!r}")
        tool = msgspec.convert({} if arguments is None else arguments, tools[session.tool])
        if check and (effects := tool.effects(session)):
            check(effects)
        return {"ok": True, "text": tool.run(session)}
    except RefusedError as refused:
        verdict = refused.verdict
        return {"ok": False, "error": verdict.message, "request": verdict.request, "question": verdict.question}
    except msgspec.ValidationError as error:
        return {"ok": False, "error": escaped(f"invalid arguments for {session.tool}: {error}")}
    except Exception as error:
        return {"ok": False, "error": escaped(session.guard.cause(error))}
