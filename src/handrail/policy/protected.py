"""What is protected by default: whatever keeps a host starting, the guard guarding, and secrets and history safe."""

from __future__ import annotations

import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from handrail.paths import fold
from handrail.settings import HostSpec, Locations
from handrail.settings.files import PROJECT_FILE

CREDENTIALS = "it holds credentials"
HOOKS = "it can switch the guard off"
PROJECT_HOOKS = "it holds an agent's settings for this project"
ITSELF = "it is part of Handrail"
HISTORY = "it is a git repository's own data: history, stashes and settings"
CONFIGURED = "the person listed it in blockWriteRoots"

# The known stores of keys and tokens, in the home folder.
_CREDENTIALS = (
    ".ssh", ".gnupg", ".aws", ".azure", ".netrc", "_netrc", ".git-credentials", ".config/git/credentials",
    ".kube/config", ".docker/config.json", ".config/gh/hosts.yml", ".config/glab-cli/config.yml", ".config/gcloud",
    ".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".pgpass", ".my.cnf",
    ".vault-token", ".terraform.d/credentials.tfrc.json", ".password-store", ".local/share/keyrings",
    ".config/rclone/rclone.conf", ".config/sops/age", ".cache/huggingface/token", "Library/Keychains",
    ".authinfo", ".boto", ".s3cfg", ".oci", ".databrickscfg", ".kaggle/kaggle.json", ".config/hub", ".config/doctl",
    ".config/containers/auth.json", ".local/share/kwalletd",
    "AppData/Roaming/gcloud", "AppData/Roaming/gnupg", "AppData/Roaming/GitHub CLI/hosts.yml",
    "AppData/Roaming/Microsoft/Credentials", "AppData/Roaming/Microsoft/Protect",
)  # fmt: skip
_GIT_DATA = re.compile(
    r"/\.git(/(HEAD|config|config\.worktree|index|packed-refs|shallow"
    r"|(refs|reftable|logs|objects|modules|worktrees|lfs|annex)(/.*)?))?(?<!\.lock)$",
    re.IGNORECASE,
)


class Protected(NamedTuple):
    path: str  # it may hold the wildcards of `HostSpec`
    reason: str


def protected_paths(locations: Locations, workspace: str) -> list[Protected]:
    """List the protected paths. They need not exist yet."""
    groups = [
        *((needed_to_start(spec), locations.paths_of(spec, spec.startup_files)) for spec in locations.hosts),
        (CREDENTIALS, credentials(locations)),
        (PROJECT_HOOKS, [os.path.join(workspace, *name.split("/")) for name in _project_files(locations)]),
        (HOOKS, [path for spec in locations.hosts for path in _at_both_homes(locations, spec, spec.guard_files)]),
        (ITSELF, [locations.state, locations.config, os.path.join(workspace, PROJECT_FILE), *_own_program(locations)]),
    ]
    return [Protected(path, reason) for reason, paths in groups for path in paths]


def needed_to_start(spec: HostSpec) -> str:
    return f"{spec.title} needs it in order to start"


def credentials(locations: Locations) -> list[str]:
    stores = locations.with_moved([f"~/{name}" for name in _CREDENTIALS])
    return stores + [path for spec in locations.hosts for path in _at_both_homes(locations, spec, spec.credentials)]


def never_copied(locations: Locations) -> list[str]:
    """List what is saved only for a change that is foreseen and approved."""
    mixed = [path for spec in locations.hosts for path in _at_both_homes(locations, spec, spec.never_copied)]
    return credentials(locations) + mixed


def is_git_data(path: str) -> bool:
    return bool(_GIT_DATA.search(_slashed(path)))


def project_of(path: str, locations: Locations) -> str | None:
    """If a path has the name of a host's settings for a project, return that project's folder."""
    spelt = _slashed(path)
    for name in _project_files(locations) if "/." in spelt else ():
        if found := matcher(f"/**/{name}").search(spelt):
            return os.sep.join(path.split(os.sep)[: spelt[: found.start()].count("/") + 1]) or os.sep
    return None


def _project_files(locations: Locations) -> list[str]:
    return [name for spec in locations.hosts for name in spec.project_guard_files]


def matches(path: str, pattern: str) -> bool:
    """Tell whether a path is, or lies under, one that a pattern describes."""
    return bool(matcher(pattern).search(_slashed(path)))


@lru_cache(maxsize=512)
def matcher(pattern: str) -> re.Pattern[str]:
    spelt = _slashed(os.path.splitdrive(pattern)[1] if "/**/" in _slashed(pattern)[:6] else pattern)
    start = "" if spelt.startswith("/**/") else "^"
    parts = (re.escape(part).replace(r"\*", "[^/]*") for part in spelt.removeprefix("/**").split("/**/"))
    return re.compile(start + "(?:/.*)?/".join(parts) + "(?:/|$)")


def _slashed(path: str) -> str:
    return fold(path).replace(os.sep, "/")


def _at_both_homes(locations: Locations, spec: HostSpec, paths: tuple[str, ...]) -> Iterator[str]:
    """A host that is started without the variable that moves its home uses the usual one."""
    usual = (path if path.startswith(("~/", "/")) else f"{spec.home}/{path}" for path in paths)
    yield from dict.fromkeys([*locations.paths_of(spec, paths), *map(locations.expand, usual)])


def _own_program(locations: Locations) -> list[str]:
    suffix = ".exe" if sys.platform == "win32" else ""
    commands = [os.path.join(sysconfig.get_path("scripts"), name + suffix) for name in locations.own_names]
    package = os.path.dirname(os.path.dirname(__file__))
    return [package, sys.executable, os.path.join(sys.prefix, "pyvenv.cfg"), *commands]
