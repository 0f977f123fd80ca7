"""Where things are on this machine, for one person and one environment."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import platformdirs

from handrail.model import Environment
from handrail.settings.host_spec import HostSpec

XDG_FOLDERS = {"XDG_CONFIG_HOME": "~/.config/", "XDG_DATA_HOME": "~/.local/share/", "XDG_CACHE_HOME": "~/.cache/"}


@dataclass(frozen=True, slots=True)
class Locations:
    """Absolute paths, with links left as they were written."""

    home: str
    state: str
    config: str
    temporary: tuple[str, ...]  # the first is where `mktemp` puts things
    env: Environment
    hosts: Sequence[HostSpec] = ()
    given_home: str | None = None  # from `--home` or the setting `home`

    def expand(self, path: str) -> str:
        """Return a path from the settings as an absolute one."""
        return _expand(path, self.home)

    def host(self, name: str) -> HostSpec | None:
        return next((spec for spec in self.hosts if spec.name == name), None)

    def home_of(self, spec: HostSpec) -> str:
        """Return the folder that holds a host's settings."""
        if spec.owns_home_setting and self.given_home:
            return self.expand(self.given_home)
        moved = self.env.get(spec.home_variable)
        return self.expand(os.path.join(moved, spec.home_below_variable) if moved else spec.home)

    def program_of(self, spec: HostSpec) -> str | None:
        return shutil.which(spec.program, path=self.env.get("PATH", ""))

    def paths_of(self, spec: HostSpec, paths: Iterable[str]) -> list[str]:
        """Return some of a spec's paths as absolute ones."""
        home = self.home_of(spec)
        return self.with_moved([path if path.startswith("~/") else os.path.join(home, path) for path in paths])

    def with_moved(self, paths: Sequence[str]) -> list[str]:
        """Return the paths as absolute ones, then where the XDG variables move them. Not every program heeds those."""
        moved = [
            os.path.join(folder, path.removeprefix(usual))
            for name, usual in XDG_FOLDERS.items()
            if os.path.isabs(folder := self.env.get(name, ""))
            for path in paths
            if path.startswith(usual)
        ]
        return list(dict.fromkeys(map(self.expand, [*paths, *moved])))

    @property
    def plugin_folders(self) -> list[str]:
        return [folder for spec in self.hosts for folder in self.paths_of(spec, spec.plugin_folders)]

    @property
    def own_names(self) -> list[str]:
        """The names of Handrail's command."""
        return ["handrail", *(spec.alias for spec in self.hosts if spec.alias)]


def locate(
    env: Environment | None = None,
    *,
    state: str | None = None,
    config: str | None = None,
    hosts: Sequence[HostSpec] = (),
    given_home: str | None = None,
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
        state=_expand(state or env.get("HANDRAIL_STATE") or folders.user_state_dir, home),
        config=_expand(config or os.path.join(folders.user_config_dir, "config.toml"), home),
        temporary=tuple(dict.fromkeys(map(os.path.abspath, temporary or [_expand("~/AppData/Local/Temp", home)]))),
        env=env,
        hosts=hosts,
        given_home=given_home and _expand(given_home, home),
    )


def _expand(path: str, home: str) -> str:
    return os.path.abspath(home + path[1:] if path == "~" or path.startswith(("~/", "~" + os.sep)) else path)
