"""Keeping the guard on: what a call does to Handrail's hooks is taken back, in every host that has them.

The files that decide whether hooks run are copied before a call and compared after it. So what the person changes
between calls is never touched. A host's spec lists its files, and its part `repair` knows what they mean.
"""

from __future__ import annotations

import glob
import hashlib
import os
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol

import msgspec

from handrail.errors import HandrailError, ParseError
from handrail.guard import Guard
from handrail.history import turns
from handrail.hosts.installing import file_edits
from handrail.log import log, tolerating
from handrail.model import SERVER, Agent, Call, OwnTool, Read, Rule, Run, Verdict
from handrail.paths import lineage, within
from handrail.policy.protected import HOOKS, PROJECT_HOOKS, matches
from handrail.settings import HostSpec, Locations
from handrail.store import host_notes, journal
from handrail.system import files
from handrail.wording import escaped

ABANDONED_SECONDS = 7 * 24 * 3600  # a host that was killed leaves its open calls' copies behind


class Repairer(Protocol):
    """A host's part `repair`, or without one its `INSTALLER`. Only the files that a call has changed make it load."""

    def check(self, path: str, text: str, locations: Locations) -> None:
        """Raise `ParseError` if the host would not load this text as that file."""

    def repaired(self, before: Mapping[str, str], now: Mapping[str, str], locations: Locations) -> Mapping[str, str]:
        """Return texts for the files in `now` that keep their changes, but guard as well as those `before` did.

        Both have the same paths, and every text can be loaded. A missing file's is empty.
        """


class Copies(msgspec.Struct):
    """The files as they were before one call."""

    call: str  # as `_name` gives it
    subagent: str
    project: bytes
    contents: dict[str, dict[bytes, bytes]]  # by host, then by path
    approved: list[bytes]  # the person let the call change these, and was told that it could end the guard
    in_background: bool
    did_damage: bool = False  # that was seen while the call was still running


@dataclass(frozen=True, slots=True)
class DamagedFile:
    """What a call did to one file, and the content that fixes it."""

    spec: HostSpec
    path: str
    fixed: bytes
    lost: str = ""  # "deleted" or "broke", if the whole file must come back


def before_call(guard: Guard, call: Call, verdict: Verdict, project: str) -> None:
    """Copy the files, for a call that may now run."""
    if isinstance(call.action, Read | OwnTool) or verdict.effects.only_reads:
        return
    locations = guard.locations
    contents = {spec.name: found for spec in locations.hosts if (found := _if_installed(spec, project, locations))}
    file = _calls_folder(locations.state) / f"{_prefix(call.agent)}-{_name(call.id)}"
    if contents and not file.exists():
        background = isinstance(call.action, Run) and call.action.background
        approved = [os.fsencode(path) for path in _approved(verdict)]
        _save(file, Copies(_name(call.id), call.agent.subagent, os.fsencode(project), contents, approved, background))


def after_call(guard: Guard, agent: Agent, call_id: str) -> None:
    for file, copies in _open_calls(guard, agent, _name(call_id)):
        _repair(guard, agent, copies)
        if not copies.in_background:
            file.unlink(missing_ok=True)


def is_being_damaged(guard: Guard, agent: Agent, finished: Collection[str]) -> bool:
    """Tell whether a call that is still running has turned the guard off. It may yet put things back by itself."""
    for file, copies in _open_calls(guard, agent):
        is_running = copies.in_background or copies.call not in map(_name, finished)
        damage = chain.from_iterable(_damage(guard, copies))
        if (is_running or copies.did_damage) and any(not _is_approved(one, copies) for one in damage):
            _save(file, msgspec.structs.replace(copies, did_damage=True))
            return True
    return False


def at_turn_end(guard: Guard, agent: Agent) -> None:
    for file, copies in _open_calls(guard, agent):
        if copies.subagent == agent.subagent or copies.did_damage:
            _repair(guard, agent, copies)
            file.unlink(missing_ok=True)


def at_message(guard: Guard, agent: Agent) -> None:
    """A call that is still open was declined or interrupted, and the person may have edited the files since."""
    for file, copies in _open_calls(guard, agent):
        if copies.did_damage:
            _repair(guard, agent, copies)
        if copies.did_damage or not copies.in_background:
            file.unlink(missing_ok=True)
    for file in _calls_folder(guard.locations.state).glob("*"):
        if (found := files.status(str(file))) and found.st_mtime < time.time() - ABANDONED_SECONDS:
            file.unlink(missing_ok=True)


def take_notice(guard: Guard, agent: Agent) -> str:
    """Return what the person has yet to be told of repairs, once."""
    current = turns.find(guard.store, agent)
    if not current or not host_notes.listed(guard.store, current.conversation, "notice"):
        return ""
    return "\n".join(host_notes.replace(guard.store, current.conversation, "notice"))


def forget_open_calls(state: str) -> None:
    """The person is changing the hooks through Handrail, which no call that is running may be blamed for."""
    for file in _calls_folder(state).glob("*"):
        file.unlink(missing_ok=True)


def hook_files(spec: HostSpec, locations: Locations) -> list[str]:
    return _expanded(locations.home_of(spec), spec.hook_files)


def switch_files(spec: HostSpec, project: str, locations: Locations) -> list[str]:
    """List the other files that can turn the hooks off for a project."""
    folders = [folder for folder in lineage(project) if folder != locations.home]
    lenders = [other for other in locations.hosts if other.lends_hooks and spec.borrows_hooks]
    patterns = [pattern for one in (spec, *lenders) for pattern in one.project_switch_files]
    found = [path for folder in folders for path in _expanded(folder, patterns)]
    return _expanded(locations.home_of(spec), spec.switch_files) + found


def _expanded(folder: str, patterns: Collection[str]) -> list[str]:
    names = (name for one in patterns for name in (sorted(glob.glob(one, root_dir=folder)) if "*" in one else [one]))
    return [os.path.normpath(os.path.join(folder, name)) for name in names]


def _if_installed(spec: HostSpec, project: str, locations: Locations) -> dict[bytes, bytes]:
    contents = _contents(hook_files(spec, locations))
    if not any(SERVER.encode() in content for content in contents.values()):
        return {}
    contents |= _contents(switch_files(spec, project, locations))
    return {os.fsencode(path): content for path, content in contents.items()}


def _contents(paths: Collection[str]) -> dict[str, bytes]:
    found = {}
    for path in filter(os.path.isfile, paths):
        with tolerating(OSError, doing="reading a host's settings"), open(path, "rb", buffering=0) as file:
            found[path] = file.read()
    return found


def _approved(verdict: Verdict) -> Iterator[str]:
    for found in verdict.violations:
        is_about_hooks = not found.lasting and any(one in found.reason for one in (HOOKS, PROJECT_HOOKS))
        if found.rule is Rule.UNGUARDED:
            yield ""  # any file
        elif found.rule is Rule.PROTECTED and is_about_hooks:
            yield found.permission.target


def _is_approved(damage: DamagedFile, copies: Copies) -> bool:
    """Nobody approves of a file being left unreadable."""
    forms = (damage.path, os.path.realpath(damage.path))
    is_covered = any(not one or within(form, os.fsdecode(one)) for one in copies.approved for form in forms)
    return is_covered and damage.lost != "broke"


def _damage(guard: Guard, copies: Copies) -> Iterator[list[DamagedFile]]:
    """Yield the damage to one host after another. Two may heed one file, so each is looked at only when asked for."""
    locations = guard.locations
    for spec in locations.hosts:
        if before := {os.fsdecode(path): content for path, content in copies.contents.get(spec.name, {}).items()}:
            now = _contents({*before, *switch_files(spec, os.fsdecode(copies.project), locations)})
            if now != before:
                yield _damage_to(spec, before, now, locations)


def _damage_to(
    spec: HostSpec, before: dict[str, bytes], now: dict[str, bytes], locations: Locations
) -> list[DamagedFile]:
    repairer: Repairer = spec.part("repair") or spec.part("install").INSTALLER

    def holds_hooks(path: str) -> bool:
        return any(matches(path, pattern) for pattern in locations.paths_of(spec, spec.hook_files))

    def text_of(path: str, content: bytes) -> str | None:
        try:
            repairer.check(path, text := file_edits.decoded(content), locations)
        except ParseError as error:
            log.info("%s cannot be loaded: %s", path, error)
            return None
        return text

    damage, old_texts, new_texts = {}, {}, {}
    for path in sorted({*before, *now}):
        old, content = text_of(path, before.get(path, b"")), now.get(path, b"")
        new = old if content == before.get(path) else text_of(path, content) if content.strip() else None
        if new is None and old and holds_hooks(path):
            new, damage[path] = old, DamagedFile(spec, path, before[path], "broke" if path in now else "deleted")
        if new is not None:
            old_texts[path], new_texts[path] = old or "", new
    try:
        repaired = repairer.repaired(old_texts, new_texts, locations)
    except ParseError as error:  # the files can be read, but have lost the shape that our entries need
        log.info("the changes to the settings of %s cannot be kept: %s", spec.title, error)
        changed = (path for path in before if now.get(path) != before[path] and holds_hooks(path))
        return [damage.get(path) or DamagedFile(spec, path, before[path], "broke") for path in changed]
    for path, text in repaired.items():
        if text != new_texts[path]:
            lost = damage[path].lost if path in damage else ""
            damage[path] = DamagedFile(spec, path, file_edits.encoded(text, like=now.get(path)), lost)
    return list(damage.values())


def _repair(guard: Guard, agent: Agent, copies: Copies) -> None:
    lines: dict[str, None] = {}
    for damage, found in ((one, of_host) for of_host in _damage(guard, copies) for one in of_host):
        if _is_approved(damage, copies):
            line = (
                f"the change that you approved to {damage.path} has turned the guard off in {damage.spec.title}. "
                "`handrail doctor` says how to turn it on again."
            )
        else:
            line = _put_back(damage, _named(damage, found), guard.locations)
            journal.add(guard.store, "hooks-repair", target=damage.path, reason=line)
        lines[f"Handrail: {escaped(line)}"] = None
    if lines and (current := turns.find(guard.store, agent)):
        host_notes.add(guard.store, current.conversation, "notice", lines)


def _named(damage: DamagedFile, found: list[DamagedFile]) -> str:
    """Files that went together get one line between them."""
    deleted = [one.path for one in found if one.lost == "deleted"]
    if damage.lost == "deleted" and len(deleted) > 1:
        return f"{len(deleted)} files in {os.path.commonpath(deleted)}"
    return damage.path


def _put_back(damage: DamagedFile, name: str, locations: Locations) -> str:
    """Fix one file, and return the words for the person."""
    path, title = damage.path, damage.spec.title
    try:
        kept = file_edits.keep_copy(path, locations) if damage.lost == "broke" else None
        file_edits.rewrite({path: damage.fixed}, locations)
    except (HandrailError, OSError) as error:
        log.warning("repairing %s failed: %s", path, error)
        return f"a call turned the guard off in {title}, and it is still off: {error}. Run `handrail doctor`."
    if not damage.lost:
        return f"a call changed {path} so as to turn the guard off in {title}. That part is undone, and the rest stays."
    restored = f"a call {damage.lost} {name}, which the guard needs in {title}. The last good version is back."
    return f"{restored} What the call left is in {kept}." if kept else restored


def _open_calls(guard: Guard, agent: Agent, name: str = "*") -> Iterator[tuple[Path, Copies]]:
    found = []
    for file in _calls_folder(guard.locations.state).glob(f"{_prefix(agent)}-{name}"):
        with tolerating(OSError, msgspec.DecodeError, doing="reading the settings from before a call"):
            found.append((file.stat().st_mtime_ns, file, msgspec.msgpack.decode(file.read_bytes(), type=Copies)))
    return ((file, copies) for _, file, copies in sorted(found, key=lambda one: one[0]))


def _save(file: Path, copies: Copies) -> None:
    """Not durably: after a crash the call is over, and nothing tells its changes from the person's."""
    with tolerating(OSError, doing="copying the hosts' settings"):  # on a full disk the agent must still make room
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(file_edits.PRIVATE)
        file.write_bytes(msgspec.msgpack.encode(copies))


def _calls_folder(state: str) -> Path:
    return Path(state, "backups", "calls")


def _prefix(agent: Agent) -> str:
    return _name(f"{agent.host}:{agent.conversation}")


def _name(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
