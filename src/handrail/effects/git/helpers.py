"""The programs that git itself may start: hooks, and whatever a setting or an inherited variable names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from handrail.effects.git.invocation import GitRun
from handrail.effects.options import Options
from handrail.git.repository import without_userinfo


class Helper(NamedTuple):
    subcommands: str  # a pattern, like the next two
    settings: str
    variables: str = ""


_SHOWS_CHANGES = "annotate|blame|diff.*|log|range-diff|reflog|show|stash|whatchanged"
_EDITOR = Helper("commit|tag", r"core\.editor", "GIT_EDITOR|VISUAL|EDITOR")
_HELPERS = (
    Helper(".*", r"core\.(fsmonitor|pager)|pager\..*", "GIT_PAGER|PAGER|GIT_EXEC_PATH"),
    Helper(
        "add|apply|archive|blame|checkout.*|commit|diff.*|hash-object|ls-files|mv|read-tree|reset|restore|rm|stage"
        "|stash|status|switch|update-index|worktree",
        r"filter\..*\.(clean|smudge|process)",
    ),
    Helper(_SHOWS_CHANGES, r"diff\.external|diff\..*\.(command|textconv)", "GIT_EXTERNAL_DIFF"),
    Helper("checkout|merge-tree|restore|stash|switch", r"merge\..*\.driver"),
    Helper(
        "commit|log|show|tag|verify-.*", r"gpg\.(.*\.)?program|gpg\.ssh\.defaultkeycommand|trailer\..*\.(cmd|command)"
    ),
    Helper(
        "fetch|ls-remote|push|remote",
        r"core\.(askpass|gitproxy|sshcommand)|credential\.(.*\.)?helper|remote\..*\.(receivepack|uploadpack|vcs)",
        "GIT_ASKPASS|GIT_PROXY_COMMAND|GIT_SSH|GIT_SSH_COMMAND",
    ),
    Helper("archive", r"tar\..*\.command"),
)
# Values that name no program, or a well-known one that changes none of the person's files.
_HARMLESS = re.compile(
    r"|:|true|false|yes|no|on|off|0|1|cache|store|osxkeychain|wincred|libsecret|manager(-core)?"
    r"|(/usr/bin/)?(cat|less|more|delta|bat|gpg2?|ssh|git-lfs (clean|smudge|filter-process))( -[\w=%-]+| %f)*"
)
_HOOKS = {
    **dict.fromkeys(("checkout", "restore", "switch", "worktree"), "post-checkout"),
    "commit": "pre-commit commit-msg prepare-commit-msg post-commit post-rewrite pre-auto-gc",
    "fetch": "pre-auto-gc",
    "gc": "pre-auto-gc",
    "push": "pre-push",
}
_SKIPPED_BY_NO_VERIFY = {"pre-commit", "commit-msg", "pre-push"}
_GIVES_MESSAGE = ("-m", "-F", "-C", "--message", "--file", "--reuse-message", "--fixup", "--no-edit")
# Any program among these is judged like one in a file of settings.
_HARMLESS_OVERRIDE = re.compile(r"(advice|alias|color|diff|log|pager|user)\..*|core\.(pager|editor)")


def note(call: GitRun, options: Options, *, reads: bool) -> None:
    """Make the result incomplete if this run of git may start a program that is not followed."""
    for key in call.overrides:
        if not _HARMLESS_OVERRIDE.fullmatch(key) and call.overrides[key] not in ("true", "false"):
            call.doubt(f"the setting {without_userinfo(key)} may change what git does", call.overrides[key])
    for name, value in _named(call, options):
        if not _HARMLESS.fullmatch(value):
            call.doubt(f"the program that {name} names may change files", value)
    if call.in_repository:
        for hook in _hooks(call, options, reads=reads):
            call.sim.gap(f"the repository's {hook} hook may change files")


def _named(call: GitRun, options: Options) -> Iterator[tuple[str, str]]:
    name = call.name
    writes_message = name == "commit" or options.has("-a", "--annotate")
    opens_editor = options.has("-e", "--edit") or (writes_message and not options.has(*_GIVES_MESSAGE))
    used = [one for one in (*_HELPERS, *([_EDITOR] if opens_editor else [])) if re.fullmatch(one.subcommands, name)]
    settings = re.compile("|".join(one.settings for one in used))
    variables = [variable for one in used for variable in one.variables.split("|") if variable in call.command.env]
    yield from ((variable, call.command.env[variable]) for variable in variables)
    yield from ((without_userinfo(key), value) for key, value in call.settings.items() if settings.fullmatch(key))


def _hooks(call: GitRun, options: Options, *, reads: bool) -> list[str]:
    name = call.name
    events = {"post-index-change"}
    if not reads:
        events |= {"reference-transaction", *_HOOKS.get(name, "").split()}
    if options.has("--no-verify") or (name == "commit" and options.has("-n")):
        events -= _SKIPPED_BY_NO_VERIFY
    folder = call.expand(call.settings.get("core.hookspath") or call.in_git_dir("hooks"))
    found = [event for event in sorted(events) if call.sim.disk.find(folder, event)]
    # A hook that is given as a setting may have several events, of which only the last is known here.
    configured = (match[1] for key in call.settings if (match := re.fullmatch(r"hook\.(.*)\.command", key)))
    return found + [hook for hook in configured if not reads or call.settings.get(f"hook.{hook}.event") in events]
