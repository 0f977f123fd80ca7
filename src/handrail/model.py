"""The records that pass between the layers: a call, its effects and the verdict."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

SERVER = "handrail"  # the name that our MCP server is registered under

Language = Literal["bash", "pwsh", "cmd", "python", "javascript"]


@dataclass(frozen=True, slots=True)
class Agent:
    """Who is acting. A conversation is one host session together with its sub-agents."""

    host: str
    conversation: str
    subagent: str = ""
    pid: int | None = None  # the host's process, so that the CLI can tell when the agent is running it


@dataclass(frozen=True, slots=True)
class Edit:
    """A structured write of `text`: the whole file, or a part of it."""

    path: str
    text: str
    whole: bool = True
    replaces_all: str | None = None  # `text` is written once for each occurrence of this
    other_readings: tuple[str, ...] = ()  # paths that the host may write instead of `path`


@dataclass(frozen=True, slots=True)
class Remove:
    """A structured delete of a file or a folder."""

    path: str


@dataclass(frozen=True, slots=True)
class Patch:
    """Text in the `apply_patch` format."""

    text: str


@dataclass(frozen=True, slots=True)
class Run:
    """A shell command or a piece of code."""

    text: str
    language: Language = "bash"
    shell_id: str | None = None  # names a shell that keeps its directory from call to call
    background: bool = False  # it goes on writing after its result
    unseen_input: bool = False  # the agent can type into it later, past the guard
    zsh: bool = False  # the host gives "bash" text to zsh


@dataclass(frozen=True, slots=True)
class Read:
    """A tool that changes no file."""


@dataclass(frozen=True, slots=True)
class Reconfigure:
    """A tool that changes the host's own plugins, and so could switch the guard off."""

    summary: str


@dataclass(frozen=True, slots=True)
class Opaque:
    """A tool that Handrail does not know. Any of its string arguments may name a file."""

    arguments: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class OwnTool:
    """One of Handrail's own tools, which applies the rules itself. Only a host's adapter can know that it is one."""


Action = Edit | Remove | Patch | Run | Read | Reconfigure | Opaque


@dataclass(frozen=True, slots=True)
class Call:
    """One tool call, before it runs. `cwd` is the directory that the tool will really use."""

    agent: Agent
    id: str
    tool: str
    cwd: str
    action: Action | OwnTool
    host_asks: bool = False  # on "ask" the host prompts the person, and may run the call with no further event
    added_folders: tuple[str, ...] = ()  # what the host was told to work in, beside the workspace


class Op(StrEnum):
    CREATE = "create"
    MODIFY = "modify"
    OVERWRITE = "overwrite"
    DELETE = "delete"
    MOVE = "move"
    CHMOD = "chmod"
    DISCARD = "discard"


@dataclass(frozen=True, slots=True)
class Effect:
    """One change to one real, absolute path."""

    op: Op
    path: str
    written: str | None = None  # the path as the call spells it, where links make that differ
    to: str | None = None  # set on the source of a move; its destination is an effect of its own
    tree: bool = False  # everything under `path` is touched too
    bound: bool = False  # the targets cannot be listed, but lie under `path`
    fresh: bool = False  # it touches only what this same call created
    by_git: bool = False
    script: str | None = None  # the script that does it, if that was on disk before the call
    folder: bool = False  # it makes, changes or removes the folder itself
    by_wildcard: bool = False  # the call does not name it: a wildcard found it

    @property
    def removes(self) -> bool:
        return self.op is Op.DELETE or self.to is not None


@dataclass(frozen=True, slots=True)
class DroppedRef:
    """A stash entry or a branch that the call drops."""

    repository: str  # the top of the work tree
    name: str  # "refs/stash" or "refs/heads/..."
    commit: str
    subject: str
    lost: bool  # nothing else holds its content
    made: tuple[float, ...] = ()  # when each commit that is lost with a branch was authored, if all are this user's


class Rule(StrEnum):
    """The ids that refusals carry. Programs match on them, so they never change."""

    PROTECTED = "protected"
    CONFIRM = "confirm"
    TREE = "recursive-delete"
    DISCARD = "git-discard"
    UNSAVED = "cannot-save"
    BUDGET = "budget"
    FAILED = "guard-failed"
    PERSONAL = "personal-command"  # a Handrail command that is meant for the person
    UNBOUNDED = "unbounded-delete"
    UNPARSED = "unparsed-command"  # and it names a destructive program
    UNSEEN = "unseen-target"  # it destroys something on a drive or device that cannot be examined
    UNGUARDED = "unguarded"  # it changes the host's plugins, or opens a way to act past the guard
    FINAL = "final"  # it destroys something that is not a file, and so cannot be saved
    LIMIT = "limit"


@dataclass(frozen=True, slots=True)
class Risk:
    """Something that a call does which cannot be told as a change to a path."""

    rule: Rule
    detail: str
    script: str | None = None


@dataclass(frozen=True, slots=True)
class Effects:
    """All that a call is foreseen to do."""

    items: tuple[Effect, ...] = ()
    risks: tuple[Risk, ...] = ()
    dropped: tuple[DroppedRef, ...] = ()
    gaps: tuple[str, ...] = ()  # why there may be more
    named: tuple[str, ...] = ()  # existing files named in the arguments of what could not be followed
    cwd: str | None = None  # where a shell ends up, if that is known
    visited: tuple[str, ...] = ()  # the folders that what could not be followed names or runs in
    only_reads: bool = False  # it runs nothing but listed readers with listed options, so nothing need be saved

    @property
    def complete(self) -> bool:
        return not self.gaps


@dataclass(frozen=True, slots=True)
class Permission:
    """One thing that a person must approve. For the kind "call", `target` is the call's own text.

    For "budget" it is the conversation, whose budget is lifted for the turn that uses the permission.
    """

    kind: Literal["write", "delete", "call", "budget"]
    target: str
    recursive: bool = False
    final: bool = False  # it cannot be saved first

    @property
    def label(self) -> str:
        return self.kind + ("/recursive" if self.recursive else "") + ("/final" if self.final else "")


@dataclass(frozen=True, slots=True)
class Violation:
    """Something that a call does which a rule objects to."""

    rule: Rule
    permission: Permission  # what would have to be approved
    reason: str
    approvable: bool = True
    lasting: bool = False  # a yes to it may be remembered for the conversation
    effect: Effect | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Cost:
    """What a call takes from a budget, or what is taken so far. `files` maps each file's identity to its path."""

    files: Mapping[str, str] = field(default_factory=dict)
    mutations: int = 0
    bytes: int = 0


Decision = Literal["allow", "ask", "deny"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """The guard's answer. Only "allow" lets the call run; "ask" waits for a person."""

    decision: Decision = "allow"
    rule: str | None = None
    message: str = ""  # for the model
    question: str = ""  # for the person, on "ask"
    request: str | None = None  # the id of the approval request, on "ask"
    effects: Effects = field(default_factory=Effects)
    violations: tuple[Violation, ...] = ()  # the one that `rule` names comes first
    next_step: str = ""  # the part of `message` that tells the model what to do

    @property
    def allowed(self) -> bool:
        return self.decision == "allow"


Environment = Mapping[str, str]
