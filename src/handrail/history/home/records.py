"""What is known of a home folder's root between its points."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from handrail.history import roots
from handrail.history.home.selection import Rules
from handrail.history.roots import Root
from handrail.settings import Settings
from handrail.store import blobs
from handrail.store.database import Store, from_json, to_json
from handrail.store.scope import Allowance

DEFAULT_BYTES = 2 * 1024**3


class Home(msgspec.Struct, kw_only=True):
    """It holds all that a point needs, so that any process can take one."""

    rules: Rules
    settings: Settings
    covered: list[str] = []  # the roots of the conversation that asked last
    asked: float = 0  # for a point
    looked: float = 0  # when the last point that looked everywhere began
    entries: int | None = None  # how many that one met
    files: int = 0  # no more than so many are saved, of no more than this size
    size: int = 0
    chosen: float = 0  # when they were last chosen from among all
    is_introduced: bool = False  # the person has been told what is kept


def get(store: Store, root: Root) -> Home:
    return from_json(store.value("SELECT state FROM homes WHERE root = ?", root.id), Home)


def find(store: Store, folder: str) -> Root | None:
    return root if (root := roots.at(store, folder)) and root.home else None


def every(store: Store) -> list[Root]:
    found = (roots.get(store, id) for (id,) in store.rows("SELECT root FROM homes"))
    return [root for root in found if root and os.path.isdir(root.path)]


def register(store: Store, rules: Rules, settings: Settings) -> Root:
    """Return the home folder's root, which is made if it has none, and have its points follow these rules."""
    with store.transaction(durable=False):
        root = roots.of_home(store, rules.home)
        new = to_json(Home(rules=rules, settings=settings))
        store.run("INSERT OR IGNORE INTO homes (root, state) VALUES (?, ?)", root.id, new)
        with changing(store, root) as home:
            if (home.rules, _limits(home.settings)) != (rules, _limits(settings)):
                home.chosen = 0
            home.rules, home.settings = rules, settings
    return root


@contextmanager
def changing(store: Store, root: Root) -> Iterator[Home]:
    with store.transaction(durable=False):
        before = store.value("SELECT state FROM homes WHERE root = ?", root.id)
        yield (home := from_json(before, Home))
        if (after := to_json(home)) != before:
            store.run("UPDATE homes SET state = ? WHERE root = ?", after, root.id)


def allowance(store: Store, settings: Settings, used: int = 0) -> Allowance:
    """What is `used` counts as free, or saving would shrink the allowance."""
    cap = blobs.cap(settings)
    size = min(settings.max_home_bytes, cap // 2) if settings.max_home_bytes else min(DEFAULT_BYTES, cap // 5)
    return Allowance(settings.max_home_files, min(size, (shutil.disk_usage(store.root).free + used) // 10))


def _limits(settings: Settings) -> object:
    return settings.max_home_bytes, settings.max_home_files, settings.max_store_bytes, settings.max_file_bytes
