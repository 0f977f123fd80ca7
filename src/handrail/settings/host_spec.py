"""What the rest of Handrail knows of a host. Each host's `spec.py` fills one in, and it is handed down as data."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, Literal

Part = Literal["events", "install", "repair", "program", "rows", "tools", "commands", "status"]

_imported = cache(import_module)  # each event asks many times


@dataclass(frozen=True, slots=True, kw_only=True)
class HostSpec:
    """Paths are relative to the host's home, unless they start with `~/` or are absolute.

    In a path, `*` stands for any part of one name and `**` for any folders. A folder counts with all that it holds.
    """

    name: str
    title: str
    package: str  # the host's folder
    parts: tuple[Part, ...]  # the modules that it has; docs/architecture.md says what each offers

    preset: Literal["balanced", "strict"] = "balanced"

    home: str  # where its settings are, unless `home_variable` moves them
    home_variable: str
    home_below_variable: str = ""  # the variable names the folder above the home, which has this name
    owns_home_setting: bool = False  # `--home` and the setting `home` move its home

    guard_files: tuple[str, ...] = ()  # they decide whether the guard runs, or run commands past it
    project_guard_files: tuple[str, ...] = ()  # the same, from the top of any project
    startup_files: tuple[str, ...] = ()  # it does not start if one of them is broken
    credentials: tuple[str, ...] = ()
    never_copied: tuple[str, ...] = ()  # protected files that may hold a key
    own_files: tuple[str, ...] = ()  # the model's plans and memory, which it changes freely
    busy_files: tuple[str, ...] = ()  # it rewrites them as it runs, so the home folder's history leaves them out
    off_switches: str = ""  # a pattern for the words in a project's settings that can turn the guard off
    plugin_folders: tuple[str, ...] = ()  # it runs the packages that are installed directly under these
    confirms_home: bool = False  # deleting in its home needs approval, even if that lies in the workspace
    packages: str = ""  # a pattern for the packages without which it, or its guard, would not start

    # These are compared around each call, and handed to its part `repair` if they differ. Only `*` is a wildcard here.
    hook_files: tuple[str, ...] = ()  # Handrail is installed in them, so they are put back if deleted or broken
    switch_files: tuple[str, ...] = ()  # others that can turn the guard off
    project_switch_files: tuple[str, ...] = ()  # the same, in the project or a folder above it

    lends_hooks: bool = False  # other hosts run the hooks in its settings too, and heed its project's switch files
    borrows_hooks: bool = False  # it is one of those

    hook_variables: tuple[str, ...] = ()  # its hooks have these in their environment, and its shell does not
    program: str = ""
    valued_options: str = ""  # of its program: those that take a value
    options_without_hooks: str = ""  # a pattern for the start of `option=value`
    variables_without_hooks: tuple[str, ...] = ()  # setting one does what those options do

    commands: tuple[str, ...] = ()  # of Handrail's CLI, in its part `commands`
    alias: str = ""  # the plugin that Handrail stands in for: its refusals and its command go by this name too
    startup_advice: str = ""  # for the model, when a start-up file is at stake

    def part(self, name: Part) -> Any:
        """Return one of the host's modules, or None if it has no such part. Only the spec is loaded for every call."""
        return _imported(f"{self.package}.{name}") if name in self.parts else None
