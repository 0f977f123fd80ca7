"""What is protected by default: whatever keeps a host starting, the guard guarding, and secrets and history safe."""

from __future__ import annotations

import glob
import os
import re
import sys
import sysconfig
from dataclasses import dataclass

from handrail.paths import fold
from handrail.settings import Locations

DSH = "DSH needs it in order to start"
CREDENTIALS = "it holds credentials"
HOOKS = "it can switch the guard off"
ITSELF = "it is part of Handrail"
HISTORY = "it is a git repository's own data: history, stashes and settings"
CONFIGURED = "the person listed it in blockWriteRoots"

PROFILE_FILES = (
    "package.json", "cordis.patch.yml", "cordis.yml", "pnpm-workspace.yaml", "pnpm-lock.yaml", "node_modules",
)  # fmt: skip
_NPM_PREFIXES = ("~/AppData/Roaming/npm", "/usr/lib", "/usr/local/lib", "/opt/homebrew/lib", "~/.local/lib")

# A host's settings folder: the variable that moves it, and the files in it that decide whether hooks run.
_HOST_FOLDERS = {
    ".claude": ("CLAUDE_CONFIG_DIR", ("settings.json", "settings.local.json", ".claude.json")),
    ".codex": ("CODEX_HOME", ("config.toml", "hooks.json", ".env")),
    ".gemini": ("GEMINI_CLI_HOME", ("settings.json", "trustedFolders.json", ".env")),
}
_ADMIN_FOLDERS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli")

# These are protected wherever they lie, except in temporary folders.
_ANYWHERE = (
    (re.compile(r"/\.git(/|$)(?!(hooks|info)(/|$)|.*\.lock$)"), HISTORY),
    (re.compile(r"/\.claude/settings[^/]*\.json$|/\.mcp\.json$"), HOOKS),
    (re.compile(r"/\.codex/([^/]*config\.toml|hooks\.json|\.env)$"), HOOKS),
    (re.compile(r"/\.gemini/(settings\.json|\.env)$"), HOOKS),
    (re.compile(r"/(site|dist)-packages/deepseek_harness_runtime(/|$)"), DSH),
)


@dataclass(frozen=True, slots=True)
class Root:
    path: str
    reason: str


def protected_roots(locations: Locations, workspace: str) -> list[Root]:
    """List the protected paths that have a fixed place. They need not exist yet."""
    at = locations.expand
    npm = [*_NPM_PREFIXES, *([f"{locations.env['APPDATA']}/npm"] if "APPDATA" in locations.env else [])]
    installs = [at(f"{prefix}/node_modules/@deepseek-ai/dsh") for prefix in npm]
    dsh = [f"{locations.dsh_home}/{name}" for name in ("cordis.patch.yml", "settings.yaml", "profiles/node_modules")]
    groups = {
        DSH: [*dsh, *_profile_files(locations.dsh_home), *filter(os.path.isdir, installs)],
        CREDENTIALS: credentials(locations),
        HOOKS: [*hook_settings(locations, workspace), *(_ADMIN_FOLDERS if os.name == "posix" else ())],
        ITSELF: [locations.state, locations.config, *_own_program()],
    }
    return [Root(at(path), reason) for reason, paths in groups.items() for path in paths]


def credentials(locations: Locations) -> list[str]:
    folders = [os.path.join(locations.home, name) for name in (".ssh", ".gnupg", ".aws")]
    return folders + [os.path.join(locations.dsh_home, name) for name in (".credentials.yaml", ".env")]


def hook_settings(locations: Locations, workspace: str) -> list[str]:
    """List the files, for the person and for this workspace, that decide whether a host runs its hooks."""
    files = [os.path.join(locations.home, ".claude.json"), os.path.join(workspace, ".mcp.json")]
    for name, (variable, inside) in _HOST_FOLDERS.items():
        folders = [os.path.join(locations.home, name), os.path.join(workspace, name)]
        if moved := locations.env.get(variable):
            # Gemini's variable stands for the home folder; the others for the settings folder itself.
            folders.append(os.path.join(moved, name) if name == ".gemini" else moved)
        files += [os.path.join(folder, file) for folder in folders for file in inside]
    return files


def reason_anywhere(path: str) -> str | None:
    """Say why a path is protected by its name alone, if it is."""
    spelt = fold(path).replace(os.sep, "/")
    return next((reason for pattern, reason in _ANYWHERE if pattern.search(spelt)), None)


def is_profile_file(path: str, dsh_home: str) -> bool:
    """Tell by the name, so that a profile which does not exist yet is covered too."""
    profiles = fold(os.path.join(dsh_home, "profiles", ""))
    parts = fold(path).removeprefix(profiles).split(os.sep)
    return fold(path).startswith(profiles) and len(parts) > 1 and parts[1] in PROFILE_FILES


def _profile_files(dsh_home: str) -> list[str]:
    profiles = glob.glob(os.path.join(glob.escape(dsh_home), "profiles", "*", ""))
    return [
        profile + name
        for profile in profiles
        if not profile.endswith("node_modules" + os.sep)
        for name in PROFILE_FILES
    ]


def _own_program() -> list[str]:
    suffix = ".exe" if sys.platform == "win32" else ""
    commands = [os.path.join(sysconfig.get_path("scripts"), name + suffix) for name in ("handrail", "dsh-safety")]
    package = os.path.dirname(os.path.dirname(__file__))
    return [package, sys.executable, os.path.join(sys.prefix, "pyvenv.cfg"), *commands]
