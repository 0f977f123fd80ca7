"""What a call takes from the change budget."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from handrail.errors import HandrailError
from handrail.git import ignores
from handrail.guard.places import Places
from handrail.model import Call, Cost, Edit, Effect, Effects, Op, Patch, Run
from handrail.paths import fold, real_parent
from handrail.policy.zones import HOSTS_OWN, Zone
from handrail.syntax import patch
from handrail.system import files


def cost_of(call: Call, effects: Effects, places: Places, is_own_work: Callable[[Effect], bool]) -> Cost:
    action = call.action
    if isinstance(action, Edit):
        path = os.path.normpath(os.path.join(call.cwd, action.path))
        if places.of_path(path).reason == HOSTS_OWN:
            return Cost()
        return Cost(_files([path]), 1, _size(action.text) * _repeats(path, action.replaces_all))
    if isinstance(action, Patch):
        return _patch_cost(action.text, call.cwd, places)
    if isinstance(action, Run) and places.settings.count_shell:
        return Cost(_files(_shell_targets(effects, places, is_own_work)))
    return Cost()


def _patch_cost(text: str, cwd: str, places: Places) -> Cost:
    try:
        parts = patch.parse(text)
    except HandrailError:
        return Cost()  # the host refuses it too
    added = [(os.path.normpath(os.path.join(cwd, part.moved_to or part.path)), part.added) for part in parts]
    added = [(path, text) for path, text in added if places.of_path(path).reason != HOSTS_OWN]
    return Cost(_files(path for path, _ in added), int(bool(added)), sum(_size(text) for _, text in added))


def _shell_targets(effects: Effects, places: Places, is_own_work: Callable[[Effect], bool]) -> list[str]:
    """A tree counts as one file, and so does a rename."""
    gone_again = {effect.path for effect in effects.items if effect.fresh and effect.removes}
    paths = [
        effect.path
        for effect in effects.items
        if not (effect.by_git or effect.bound or effect.op is Op.DISCARD or effect.path in gone_again)
        and not (effect.folder and not effect.tree)
        and effect.to is None
        and places.of_path(effect.path).zone is not Zone.TEMPORARY
        and not (effect.op is Op.DELETE and is_own_work(effect))
    ]
    ignored = ignores.ignored(paths) if paths else set()
    return [path for path in paths if path not in ignored]


def _files(paths: Iterable[str]) -> dict[str, str]:
    return {_identity(path): path for path in paths}


def _identity(path: str) -> str:
    """Links to one file are one file. An inode names it only if it must, since editors replace inodes."""
    try:
        info = os.stat(path)
        hard_linked = info.st_nlink > 1 and not os.path.isdir(path)
        return f"{info.st_dev}:{info.st_ino}" if hard_linked else fold(os.path.realpath(path))
    except OSError:
        return fold(real_parent(path))
    except ValueError:
        return path


def _repeats(path: str, old: str | None) -> int:
    if not old or not os.path.isfile(path):
        return 1
    return max(files.peek(path, download=True).count(old.encode(errors="surrogatepass")), 1)


def _size(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))
