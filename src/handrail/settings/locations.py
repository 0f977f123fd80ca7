"""Where things are on this machine, for one person and one environment."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass

import platformdirs

from handrail.model import Environment


@dataclass(frozen=True, slots=True)
class Locations:
    """Absolute paths, with links left as they were written."""

    home: str
    dsh_home: str
    state: str
    config: str
    temporary: tuple[str, ...]  # the first is where `mktemp` puts things
    env: Environment

    def expand(self, path: str) -> str:
        """Return a path from the settings as an absolute one."""
        return _expand(path, self.home)


def locate(
    env: Environment | None = None, *, state: str | None = None, config: str | None = None, dsh_home: str | None = None
) -> Locations:
    """Find the folders. The platform's default state and config folders are always this process's."""
    env = dict(os.environ if env is None else env)
    home = env.get("USERPROFILE" if sys.platform == "win32" else "HOME") or os.path.expanduser("~")
    folders = platformdirs.PlatformDirs("handrail", appauthor=False)
    temporary = [env[name] for name in ("TMPDIR", "TEMP", "TMP") if os.path.isabs(env.get(name, ""))]
    if sys.platform != "win32":
        temporary += ["/tmp", "/var/tmp", "/dev/shm"]
    return Locations(
        home=os.path.abspath(home),
        dsh_home=_expand(dsh_home or env.get("DSH_HOME") or "~/.dsh", home),
        state=_expand(state or env.get("HANDRAIL_STATE") or folders.user_state_dir, home),
        config=_expand(config or os.path.join(folders.user_config_dir, "config.toml"), home),
        temporary=tuple(dict.fromkeys(map(os.path.abspath, temporary or [_expand("~/AppData/Local/Temp", home)]))),
        env=env,
    )


def _expand(path: str, home: str) -> str:
    return os.path.abspath(home + path[1:] if path == "~" or path.startswith(("~/", "~" + os.sep)) else path)
