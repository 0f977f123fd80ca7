"""The hooks that one host is given: their handlers on each platform, and whether those that it has will do."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from handrail.hosts.events import NATIVE_SHELL, Payload
from handrail.hosts.installing import commands, entries
from handrail.hosts.installing.formats import JSON, Format
from handrail.settings import HostSpec, Locations


@dataclass(frozen=True, slots=True, kw_only=True)
class Windows:
    """How a host can start a hook there. PowerShell takes many times as long to start as the hook does."""

    program_key: str = ""  # it starts the program that this key names itself, with the handler's "args"
    per_call: tuple[str, ...] = ()  # the events that are started so; a line for the others can say what went wrong
    has_cmd: bool = False  # it gives a line to cmd or Git Bash, but cannot pass quotes to cmd
    powershell_fields: Payload = field(default_factory=dict)  # without which it may give a line to another shell


@dataclass(frozen=True, slots=True, kw_only=True)
class Hooks:
    """They go in the first of the spec's `hook_files`."""

    spec: HostSpec
    before: str  # the event that can refuse a call
    others: tuple[str, ...]
    optional: tuple[str, ...] = ()  # every call is judged and saved for without them
    language: Format = JSON
    flat: bool = False  # a handler stands in its event's list, with no group around it
    version: int | None = None  # the number that its file must give its format
    fields: Payload = field(default_factory=dict)  # of every handler
    fields_for: Mapping[str, Payload] = field(default_factory=dict)  # of one event's
    denial: Callable[[str], Payload] | None = None  # for a host that drops what a failing hook says
    is_trusted_by_hash: bool = False
    windows: Windows = field(default_factory=Windows)

    def file(self, locations: Locations) -> str:
        return locations.paths_of(self.spec, self.spec.hook_files)[0]

    def added(self, text: str, locations: Locations, *, on_windows: bool = NATIVE_SHELL == "pwsh") -> str:
        """Return the file's text with our handlers, as they should be."""
        installed = entries.handlers_in(self.language.load(text), flat=self.flat)
        events = (self.before, *self.others, *self.optional)
        handlers = {event: self._handler(event, locations, on_windows) for event in events}
        if self.is_trusted_by_hash:  # better words are not worth a hook that is skipped until it is trusted again
            argv = commands.hook_argv(self.spec.name, locations.state, pre=True)
            terse = {**handlers[self.before], "command": commands.hook_command(argv, NATIVE_SHELL, 2)}
            if installed.get(self.before) == terse:
                handlers[self.before] = terse
        return entries.with_hooks(self.numbered(text), handlers, flat=self.flat)

    def numbered(self, text: str) -> str:
        is_lacking = self.version and "version" not in self.language.load(text)
        return self.language.put(text, ["version"], self.version) if is_lacking else text

    def installed(self, locations: Locations) -> entries.Handlers:
        return entries.handlers_in(self.language.read(self.file(locations)), flat=self.flat)

    def problem(self, locations: Locations, *, live: bool = True) -> str | None:
        """Return why the installed hooks do not guard the host, with the fix."""
        found, check = self.installed(locations), commands.probe if live else commands.glance_at
        if missing := [event for event in (self.before, *self.others) if event not in found]:
            problem = f"no hook sees every {', '.join(missing)} event" if found else "the guard is not installed"
        elif found[self.before].get("async"):
            problem = "the hook runs in the background, where it cannot refuse"
        elif not (problem := check(entries.command_of(found[self.before]), locations) or ""):
            return None
        return f"{problem}. Run `handrail install {self.spec.name}`."

    def _handler(self, event: str, locations: Locations, on_windows: bool) -> Payload:
        usual = {"type": "command", **self._start(event, locations, on_windows), "timeout": commands.SECONDS}
        return {**usual, **self.fields, **self.fields_for.get(event, {})}

    def _start(self, event: str, locations: Locations, on_windows: bool) -> Payload:
        """Exit status 2 blocks a call, and on another event would block a message or force a turn."""
        pre, windows, file = event == self.before, self.windows, self.file(locations)
        argv = commands.hook_argv(self.spec.name, locations.state, pre=pre)
        said = commands.way_out(self.spec.name, f"delete each entry that names handrail from {file}")
        status, out = 2 if pre else 0, json.dumps(self.denial(said)) if pre and self.denial else ""
        if not on_windows:
            return {"command": commands.hook_command(argv, "bash", status, said, out)}
        if event in windows.per_call:
            return {windows.program_key: argv[0], "args": argv[1:]}
        is_cmd = locations.env.get("COMSPEC", "").lower().endswith("cmd.exe")
        if windows.has_cmd and is_cmd and commands.needs_no_quotes([*argv, file]):
            return {"command": commands.hook_command(argv, "cmd", status, said)}
        if windows.per_call and not pre:
            status = 1  # a warning for the person
        return {"command": commands.hook_command(argv, "pwsh", status, said, out), **windows.powershell_fields}
