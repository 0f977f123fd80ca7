"""The model's tools and its guidance, defined once for DSH and MCP."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from handrail.actions import file_requests, reports
from handrail.actions.file_requests import FileRequest
from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.guard.callers import calling_call
from handrail.guard.guard import READING_TOOLS
from handrail.history import turns
from handrail.history.workspace import find_workspace
from handrail.hosts.dsh.config import check, snapshots
from handrail.model import Agent, Effect, Op
from handrail.policy import refusals
from handrail.policy.rules import permission_for
from handrail.policy.zones import Zone
from handrail.settings import Settings
from handrail.store import approvals, journal, trash
from handrail.wording import escaped

_LOADED = time.time()

Path = Annotated[str, Meta(description="Absolute, or relative to the working directory.")]
Count = Annotated[int, Meta(gt=0, le=10_000)]
Words = Annotated[str, Meta(max_length=4000)]


@dataclass(frozen=True, slots=True)
class Caller:
    """Who calls a tool. Without `agent`, it is whoever has a call open in a host that this process descends from."""

    guard: Guard
    cwd: str
    agent: Agent | None = None
    sandbox: str | None = None


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    """Each tool is a subclass: its fields are the parameters, and its docstring is what the model reads."""

    def run(self, errand: FileRequest) -> str:
        raise NotImplementedError


class SafeDelete(Arguments):
    """Move a file or a folder to a trash that it can be brought back from. Use this for every folder delete."""

    path: Path
    force: Annotated[bool, Meta(description="Accepted, but it is not consent and changes nothing.")] = False
    preview: Annotated[bool, Meta(description="Only describe the target.")] = False

    def run(self, errand: FileRequest) -> str:
        effect = file_requests.delete_effect(errand, self.path)
        if self.preview:
            return _text(*file_requests.preview(errand, effect))
        entry = file_requests.delete(errand, effect)
        undo = f"To bring it back: safety_undo with this id, or `handrail undo {entry.id}`."
        return _text(f"moved to trash: {effect.path}", f"trash id: {entry.id}", undo)


class SafetyAsk(Arguments):
    """Ask the person to approve one delete or write. It returns at once; only the person can grant the request."""

    path: Path
    kind: Literal["delete", "write"] = "delete"
    recursive: bool = False
    what: Annotated[Words, Meta(description="What the target is.")] = ""
    why: Annotated[Words, Meta(description="Why it must change.")] = ""
    consequence: Annotated[Words, Meta(description="What will follow.")] = ""
    alternative: Annotated[Words, Meta(description="What could be done instead.")] = ""

    def run(self, errand: FileRequest) -> str:
        effect = file_requests.effect_on(errand, self.path, Op.DELETE if self.kind == "delete" else Op.OVERWRITE)
        if self.recursive and self.kind == "delete" and not os.path.lexists(effect.path):
            effect = replace(effect, tree=True)
        found = file_requests.zone_violation_of(errand, effect)
        story = {
            part: words for part in ("what", "why", "consequence", "alternative") if (words := getattr(self, part))
        }
        assessment = refusals.assessment([found]) if found else ""
        id = approvals.request(errand.context.store, [permission_for(effect)], assessment, by="agent", story=story).id
        return _text(
            f"request {id}: {self.kind} {effect.path}",
            f"Tell the user to run `handrail allow {id}` (or `dsh-safety allow {id}`), wait, then retry the call once.",
        )


class SafetyTrash(Arguments):
    """List the trash, newest first."""

    limit: Count = 50

    def run(self, errand: FileRequest) -> str:
        store = errand.context.store
        listed = trash.entries(store, self.limit)
        more = trash.count(store) - len(listed)
        return (reports.tabbed(map(reports.trash_row, listed)) or "trash is empty") + f"\n{more} more" * (more > 0)


class SafetyUndo(Arguments):
    """Bring a trash entry back to where it was. It never overwrites anything."""

    id: str

    def run(self, errand: FileRequest) -> str:
        return _text(f"restored to: {file_requests.undo(errand, self.id)}")


class SafetyJournal(Arguments):
    """Show the latest refusals, approvals, deletes and restores."""

    n: Count = 20

    def run(self, errand: FileRequest) -> str:
        return (
            reports.tabbed(map(reports.journal_row, journal.tail(errand.context.store, self.n))) or "journal is empty"
        )


class SafetySnapshot(Arguments):
    """Save DSH's configuration files. Do this before editing any of them."""

    label: Annotated[str, Meta(max_length=200)] = "manual"

    def run(self, errand: FileRequest) -> str:
        context = errand.context
        taken = snapshots.take(context.store, context.locations.dsh_home, context.settings, self.label or "manual")
        return snapshots.describe(taken)


class SafetyRestore(Arguments):
    """Put DSH's configuration files back as a snapshot has them. The person must approve."""

    id: str
    confirm: bool

    def run(self, errand: FileRequest) -> str:
        if not self.confirm:
            raise HandrailError("confirm must be true")
        store, home = errand.context.store, errand.context.locations.dsh_home
        paths = snapshots.targets(store, home, self.id)
        # Every file is asked for, also the plugin manifests that an edit could change freely.
        guarded = msgspec.structs.replace(errand.context.settings, block_write_roots=tuple(paths))
        effects = [Effect(Op.OVERWRITE, os.path.realpath(path), path) for path in paths]
        with file_requests.permission(replace(errand, context=replace(errand.context, settings=guarded)), effects):
            return snapshots.restore(store, home, errand.context.settings, self.id).summary


class SafetyCheck(Arguments):
    """Check whether DSH would start with its configuration as it is now. Do this before any restart."""

    def run(self, errand: FileRequest) -> str:
        report = check.check(errand.context.locations.dsh_home)
        journal.add(errand.context.store, "check", reason="PASS" if report.passed else "FAIL", tool=errand.tool)
        return report.text()


class SafetyStatus(Arguments):
    """Show what is left of this turn's change budget, the mode, the zones, the approvals and the trash."""

    def run(self, errand: FileRequest) -> str:
        store, roots = errand.context.store, errand.zones.roots
        status = reports.status(errand.context, errand.workspace, errand.current, errand.subagent)
        denials, used = (journal.count(store, kind, _LOADED) for kind in ("guard-block", "approval-consume"))
        checks = [entry.reason for entry in journal.tail(store, 1, "check") if entry.at >= _LOADED]
        return _text(
            "guard: on",
            *status.lines(),
            f"since load: {denials} denials, {used} grants used, last check {checks[0] if checks else 'none'}",
            *(
                f"{zone.label} roots: {', '.join(root.path for root in roots if root.zone is zone)}"
                for zone in (Zone.PROTECTED, Zone.CONFIRM)
            ),
        )


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool


_TOOLS: dict[str, type[Arguments]] = {
    "safe_delete": SafeDelete,
    "safety_ask": SafetyAsk,
    "safety_trash": SafetyTrash,
    "safety_undo": SafetyUndo,
    "safety_journal": SafetyJournal,
    "safety_snapshot": SafetySnapshot,
    "safety_restore": SafetyRestore,
    "safety_check": SafetyCheck,
    "safety_status": SafetyStatus,
}


def _declared(name: str, arguments: type[Arguments]) -> Tool:
    schema = msgspec.json.schema(arguments)["$defs"][arguments.__name__]
    for parameter in schema["properties"].values():
        parameter.setdefault("type", "string")  # msgspec leaves it out of an enum, and some models require it
    del schema["title"]
    return Tool(name, schema.pop("description"), schema, name in READING_TOOLS)


TOOLS = tuple(_declared(name, arguments) for name, arguments in _TOOLS.items())


def run_tool(name: str, arguments: object, caller: Caller) -> dict[str, Any]:
    """Run one tool. Every failure comes back as `ok: false`, with the request that would mend it if there is one."""
    try:
        if name not in _TOOLS:
            raise HandrailError(f"there is no tool {name!r}")
        parsed = msgspec.convert({} if arguments is None else arguments, _TOOLS[name])
        return {"ok": True, "text": parsed.run(_errand(name, caller))}
    except file_requests.Refused as refused:
        verdict = refused.verdict
        return {"ok": False, "error": verdict.message, "request": verdict.request, "question": verdict.question}
    except msgspec.ValidationError as error:
        return {"ok": False, "error": escaped(f"invalid arguments for {name}: {error}")}
    except Exception as error:
        return {"ok": False, "error": escaped(str(error) or repr(error))}


def guidance(settings: Settings) -> str:
    """Return the section of the system prompt that tells the model how things stand."""
    folders = {
        "strict": "Remove folders only with safe_delete. A recursive delete from a shell or code is always refused.",
        "cooperative": "Remove folders with safe_delete. A recursive delete from a shell or code needs approval.",
        "undoable": "Prefer safe_delete for folders. A recursive delete in the workspace is saved first, and allowed.",
    }
    return "\n".join([
        "Handrail guards the user's files. These rules are enforced on every tool call.",
        f"- One turn may change {settings.max_files_per_turn} files, in {settings.max_mutations_per_turn} edits and "
        f"{settings.max_payload_bytes_per_turn} bytes of new text. safety_status shows what is left. When it is "
        "used up, stop and tell the user what remains to be done.",
        "- Protected, so that writing or deleting needs the user's approval: DSH's profile and patch files, "
        "credentials, the agents' hook settings, Handrail itself, and .git except through git.",
        "- Deleting or moving anything outside the workspace and temporary folders needs the user's approval, "
        "and so does discarding uncommitted work that is not your own.",
        f"- {folders[settings.mode]}",
        "- Before an important change, preview it, explain the target, the reason, the consequence and the "
        "alternative, and wait for consent.",
        "- When a call is refused, try no other tool, path or encoding. Pass on the request id from the refusal, or "
        "get one with safety_ask, and wait. You cannot grant approval yourself.",
        "- Run safety_snapshot before editing DSH's configuration and safety_check before a restart. To recover, "
        "use safety_status, safety_trash, safety_undo and safety_restore.",
    ])  # fmt: skip


def _errand(name: str, caller: Caller) -> FileRequest:
    context = caller.guard.context
    if caller.agent:
        current, subagent = caller.guard.current(caller.agent, caller.cwd), caller.agent.subagent
    elif call := calling_call(context.store, name):
        current, subagent = turns.at(context.store, call.turn), call.subagent
    else:
        return FileRequest(context, name, caller.cwd, find_workspace(caller.cwd, context.locations.home), "agent")
    return FileRequest(context, name, caller.cwd, current.workspace, "agent", current, subagent, caller.sandbox)


def _text(*lines: str) -> str:
    return "\n".join(map(escaped, lines))
