"""Asking the installed `dsh`: each profile is started on a copy, without credentials, and stopped once it is up."""

from __future__ import annotations

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from handrail.errors import HandrailError
from handrail.hosts.dsh.config import shipped
from handrail.hosts.dsh.config.composition import compose
from handrail.hosts.dsh.config.files import CREDENTIALS, PATCH, profile_folder
from handrail.hosts.dsh.config.findings import Fault, Grade, Position
from handrail.hosts.dsh.config.profiles import Profile, load_profile
from handrail.paths import within
from handrail.system.files import is_link, make_link

SECONDS = 90
PROBE = Path(__file__).with_name("probe.mjs")

_INHERITED = ("PATH", "LANG", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "WINDIR", "DSH_HANDRAIL_PYTHON")
_OWN_FOLDERS = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "DEEPSEEK_BASE_URL")
_SKIPPED = re.compile(r'^dsh: (?:skipping profile bundle|disabling profile plugin(?: row)?) "?([^\s"]+?)"?: (.*)', re.M)
_INACTIVE = re.compile(r"^(\S+) \((\S+)\): (.*)", re.M)
_FAILURE = re.compile(r"^(?:dsh: |\w*Error\b).*(?:\n+(?:Failed plugins|Plugins waiting).*(?:\n  .*){1,3})?", re.M)


def boot_findings(dsh_home: str, names: list[str], env: Mapping[str, str]) -> Iterator[Fault]:
    if not (program := shutil.which("dsh", path=env.get("PATH"))):
        raise HandrailError("`dsh` is not on PATH, so it cannot be asked; run the check without --boot")
    for name in names:
        profile = load_profile(dsh_home, name)
        with tempfile.TemporaryDirectory(prefix="handrail-boot-", ignore_cleanup_errors=True) as folder:
            scratch = os.path.realpath(folder)
            started, said = _start(program, dsh_home, profile, scratch, env)
            yield from _read(profile, started, said.replace(os.path.join(scratch, "dsh"), dsh_home))


def _start(program: str, dsh_home: str, profile: Profile, scratch: str, env: Mapping[str, str]) -> tuple[bool, str]:
    home, marker, overlay = (os.path.join(scratch, name) for name in ("dsh", "started", "probe.yml"))
    name = os.path.basename(profile.folder)
    for part in (name, "node_modules"):
        if os.path.isdir(source := profile_folder(dsh_home, part)):
            _copy(os.path.realpath(source), profile_folder(home, part))
    probe = {"id": "handrail-probe", "name": PROBE.as_uri(), "config": {"file": marker}}
    # Without its runner, `headless` starts and sends nothing to a model.
    Path(overlay).write_text(json.dumps([{"id": "headless-runner", "disabled": True}, {"insert": [probe]}]), "utf-8")
    # The home's patch is read where it is, so that paths relative to it hold.
    patches = [file for file in (os.path.join(dsh_home, PATCH), overlay) if os.path.exists(file)]
    argv = [program, "--profile", name, *(word for file in patches for word in ("--patch", file))]
    if shipped.SCOPE + "dsh-web-app" in profile.bundles:
        argv += ["--no-open", "--host", "127.0.0.1", "--port", "0"]
    elif shipped.SCOPE + "dsh-headless" in profile.bundles:
        argv.append("nothing")

    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))  # never listens, so whatever honours a proxy is refused at once
        own = {key: value for key, value in env.items() if key.upper() in _INHERITED}
        own |= dict.fromkeys(_OWN_FOLDERS, scratch)
        own |= dict.fromkeys(_PROXIES, f"http://127.0.0.1:{dead_end.getsockname()[1]}")
        own |= {"DSH_HOME": home, "HANDRAIL_STATE": os.path.join(scratch, "state")}
        own |= {"DSH_TELEMETRY_DISABLED": "1", "NODE_USE_ENV_PROXY": "1"}
        said = _run(argv, scratch, own)
    return os.path.exists(marker), said


def _run(argv: list[str], folder: str, env: dict[str, str]) -> str:
    log = Path(folder, "stderr")
    # Its input stays open, since the profiles that speak on stdio stop when it ends.
    with (
        log.open("wb") as stderr,
        psutil.Popen(argv, cwd=folder, env=env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=stderr) as dsh,
    ):
        try:
            dsh.wait(SECONDS)
        except psutil.TimeoutExpired:
            return f"dsh: it had not started after {SECONDS} seconds"
        finally:
            with suppress(psutil.Error):
                for process in [*dsh.children(recursive=True), dsh]:
                    process.kill()
    return log.read_bytes().decode(errors="replace").replace("\r\n", "\n")


def _copy(top: str, copy: str) -> None:
    """Copy a folder without credentials. A link that leads out of it goes on leading there."""
    folders, links = [(top, copy)], []
    for source, destination in folders:
        os.makedirs(destination)
        for entry in os.scandir(source):
            real, path = os.path.realpath(entry), os.path.join(destination, entry.name)
            if {entry.name, os.path.basename(real)} & {*CREDENTIALS, ".npmrc", ".git"}:
                continue
            if entry.is_file():
                shutil.copy(real, path)
            elif entry.is_dir() and is_link(entry.stat(follow_symlinks=False)):
                inside = os.path.normpath(os.path.join(copy, os.path.relpath(real, top))) if within(real, top) else None
                links.append((path, inside or real))
            elif entry.is_dir():
                folders.append((entry.path, path))
    for path, target in links:
        make_link(path, target)


def _read(profile: Profile, started: bool, said: str) -> Iterator[Fault]:
    if not started:
        failures = (found[0] for found in _FAILURE.finditer(said) if not _SKIPPED.match(found[0]))
        cause = " ".join(next(failures, said[-300:]).split()) or "it exited without a word"
        fix = "fix what it names, or run `handrail recover`"
        yield Fault(Grade.FATAL, "boot", Position(profile.folder), f"DSH says: {cause}", fix)
        return
    rows = compose(profile.layers).by_id
    inactive = _INACTIVE.findall(said.partition("did not activate")[2])
    for name, why in [*_SKIPPED.findall(said), *((row_id, why) for row_id, _, why in inactive)]:
        row = None if name in profile.bundles else rows.get(name)
        place = row.source("config") if row and os.path.isabs(row.source("config").file) else Position(profile.folder)
        cause = f"{name} is not loaded in the profile {profile.name}. DSH says: {why}"
        # The PyPI build of `web` lacks packages that two of its own rows import.
        if row and row.bundle in shipped.BUNDLES and why.startswith("failed to import"):
            yield Fault(Grade.HARMLESS, "boot", place, cause, "none here: it is missing from this build of DSH")
        else:
            yield Fault(Grade.DEGRADED, "boot", place, cause, "correct its config, or update or drop the plugin")
