"""A person's machine in a temporary folder: a home, a project in it, and an environment that knows nothing else."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from handrail.hosts.registry import SPECS
from handrail.settings import locate
from tests.support.programs import require

# Windows programs do not start without these.
INHERITED = ("PATH", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "WINDIR")


@dataclass(frozen=True)
class Box:
    root: Path
    always: list = field(default_factory=list, compare=False)  # lines that every configuration starts with

    home = property(lambda self: self.root / "home")
    project = property(lambda self: self.home / "project")
    dsh_home = property(lambda self: self.home / ".dsh")
    state = property(lambda self: self.home / ".local" / "state" / "handrail")
    tmp = property(lambda self: self.root / "tmp")
    locations = property(lambda self: locate(self.env, hosts=SPECS))

    @property
    def env(self):
        folders = {
            **dict.fromkeys(("HOME", "USERPROFILE"), self.home),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self.tmp),
            **dict.fromkeys(("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), self.home / ".config"),
            "XDG_STATE_HOME": self.state.parent,
            "HANDRAIL_STATE": self.state,
            "DSH_HOME": self.dsh_home,
        }
        author = {f"GIT_{role}_NAME": "Dev" for role in ("AUTHOR", "COMMITTER")}
        author |= {f"GIT_{role}_EMAIL": "dev@example.com" for role in ("AUTHOR", "COMMITTER")}
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        fixed = {"LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1", "HANDRAIL_RESIDENT": "0"}
        return inherited | fixed | author | {name: str(folder) for name, folder in folders.items()}

    def path(self, name):
        """Return the path of a name in the project, or in the home if it starts with `~/`."""
        return self.home / name[2:] if name.startswith("~/") else self.project / name

    def write(self, name, content="x\n"):
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def configure(self, toml):
        self.write("~/.config/handrail/config.toml", "".join(self.always) + toml if self.always else toml)

    def git(self, *args):
        done = subprocess.run([require("git"), *args], cwd=self.project, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def handrail(self, *args, stdin="", cwd=None):
        """Run the CLI in a process of its own."""
        argv = [sys.executable, "-m", "handrail", *map(str, args)]
        env = self.env | {"PYTHONUTF8": "1"}
        return subprocess.run(
            argv, input=stdin, cwd=cwd or self.project, env=env, capture_output=True, encoding="utf-8"
        )


def link_folder(link, target):
    """Make a link to a folder, or skip the test where this account may make none."""
    try:
        link.symlink_to(target, target_is_directory=True)
    except OSError as error:
        pytest.skip(f"links cannot be made here: {error}")
    if not link.is_symlink():
        pytest.skip("links cannot be made here")
