"""What "generated" means, everywhere in Handrail.

A folder is generated if it has one of the names below and git tracks nothing in it. A name that people also give to
folders of their own counts only if git ignores the folder, or if a tool has left its marker there.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache

from handrail.git import process, repository
from handrail.paths import lineage, within
from handrail.system.stamps import stamp_at


class Generated(StrEnum):
    CACHE = "cache"  # never saved
    OUTPUT = "output"
    DEPENDENCIES = "dependencies"


_CACHES = "__pycache__ .mypy_cache .parcel-cache .pytest_cache .ruff_cache"
_OUTPUT = ".cache .dart_tool .gradle .hypothesis .next .nuxt .svelte-kit .turbo build coverage dist htmlcov obj target"
_DEPENDENCIES = ".eggs .nox .tox .venv bower_components node_modules venv"

# A name alone says that a folder may be generated: enough to search it last, never to give up what is in it.
NAMES = {
    **dict.fromkeys(_CACHES.split(), Generated.CACHE),
    **dict.fromkeys(_OUTPUT.split(), Generated.OUTPUT),
    **dict.fromkeys(_DEPENDENCIES.split(), Generated.DEPENDENCIES),
}
_AMBIGUOUS = frozenset({".cache", "build", "coverage", "dist", "obj", "target", "venv"})
_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")
_NAMED = re.compile("|".join(f"/{re.escape(name)}(?=/)" for name in NAMES))


def kind_of(folder: str) -> Generated | None:
    """Return what made a folder, which need not exist, or None if it is not itself a generated one."""
    above, name = os.path.split(folder)
    if name not in NAMES:
        return None
    is_sure = name not in _AMBIGUOUS or any(os.path.lexists(os.path.join(folder, marker)) for marker in _MARKERS)
    if not (top := repository.top_of(above)):
        return NAMES[name] if is_sure else None
    git_dir = repository.git_dir_of(top)
    if folder in _tracked(top, stamp_at(os.path.join(git_dir, "index"))):
        return None
    return NAMES[name] if is_sure or _is_ignored(top, folder, _rule_stamps(folder, top, git_dir)) else None


def folder_of(path: str) -> str | None:
    """Return the outermost generated folder that a path is, or lies in, within its own repository."""
    named = [above for above in lineage(path) if os.path.basename(above) in NAMES]
    if named and named[0] == path and os.path.lexists(path) and not os.path.isdir(path):
        del named[0]
    top = repository.top_of(path) if named else None
    return next((one for one in reversed(named) if not (top and within(top, one)) and kind_of(one)), None)


def among(paths: Iterable[str]) -> set[str]:
    """Return those of many paths that are, or lie in, a generated folder."""
    answers: dict[str, bool] = {}
    found = set()
    for path in paths:
        asked = path if os.path.basename(path) in NAMES else os.path.dirname(path)
        if asked not in answers:
            answers[asked] = folder_of(asked) is not None
        if answers[asked]:
            found.add(path)
    return found


@lru_cache(maxsize=64)
def _tracked(top: str, _index_stamp: str) -> frozenset[str]:
    """Return the folders with a generated name in which git tracks a file."""
    listed = "/" + (process.ask(top, "ls-files", "-z", "--cached") or "").replace("\0", "\0/")
    names = {listed[listed.rfind("\0", 0, found.start()) + 1 : found.end()] for found in _NAMED.finditer(listed)}
    return frozenset(os.path.join(top, *name.split("/")) for name in names)


@lru_cache(maxsize=1024)
def _is_ignored(top: str, folder: str, _rule_stamps: tuple[str, ...]) -> bool:
    # Asking about any file in it covers `build/`, `build/*`, and a `*` in the folder's own .gitignore.
    name = repository.name_in(top, folder)
    return bool(process.ask(top, "check-ignore", "-z", "--no-index", "--stdin", stdin=f"./{name}/any-file\0"))


def _rule_stamps(folder: str, top: str, git_dir: str) -> tuple[str, ...]:
    rules = [os.path.join(above, ".gitignore") for above in lineage(folder) if within(above, top)]
    rules.append(os.path.join(repository.common_dir_of(git_dir), "info", "exclude"))
    return tuple(map(stamp_at, rules))
