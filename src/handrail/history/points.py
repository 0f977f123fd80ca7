"""Saving what a call puts at stake before it runs, and finding what it changed afterwards."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from handrail import wording
from handrail.history import attribution, changes, checkpoint, refs, retention, watches
from handrail.history.watches import Watch
from handrail.model import Effects
from handrail.paths import lineage
from handrail.settings import Settings
from handrail.store import blobs, scanner, targets, trees
from handrail.store.blobs import Writer
from handrail.store.database import Store
from handrail.store.generated import Generated
from handrail.store.scanner import Scan
from handrail.store.targets import Target, unsavable
from handrail.store.trees import Difference, Tree
from handrail.store.versions import Kind, Unsaved

__all__ = ["Plan", "Saved", "Unsaved", "forget", "save", "settle", "unsavable"]

MAX_SKIPS = 200  # recorded for one call

_NOTHING = Scan(None, [], [])


@dataclass(frozen=True, slots=True)
class Plan:
    workspace: str
    effects: Effects
    extras: tuple[str, ...] = ()  # files to save in case the call changes them
    checkpoint: bool = False


@dataclass(frozen=True, slots=True)
class Saved:
    unsaved: tuple[Unsaved, ...]  # the foreseen targets that could not be saved


def save(store: Store, call: int, plan: Plan, settings: Settings) -> Saved:
    """Save durably, within `saveSeconds`, and start watching the call."""
    with blobs.writing(store, settings) as writer:
        saved, began = _save(writer, call, plan), writer.began
    if saved.unsaved and writer.was_full and not writer.out_of_time and retention.collect_if_idle(store):
        with blobs.writing(store, settings) as writer:
            writer.began = began
            saved = _save(writer, call, plan)
    return saved


def settle(store: Store, call: int, settings: Settings, *, late: bool, final: bool) -> bool:
    """Record what has changed since the call was last looked at, and return whether anything has."""
    with blobs.writing(store, settings) as writer:
        if not (watch := watches.read(store, call)):
            return False
        mark, seen = changes.mark(store), time.time()
        before = Tree(store, watch.saved)
        unwatched = {path for path, entry in before.roots.items() if entry.version.kind is Kind.OMITTED}
        wanted = [target._replace(required=False) for target in watch.targets if target.path not in unwatched]
        listed = scanner.scan(writer, wanted, before, keep=watch.kept)
        whole = checkpoint.update(writer, watch.workspace, watch.kept) if watch.workspace else _NOTHING
        writer.flush()
        # Where both show a path, the target was saved more surely.
        compared = [
            *trees.differences(store, watch.checkpoint, whole.tree),
            *trees.differences(store, watch.saved, listed.tree),
        ]
        found = {one.path: one for one in compared if isinstance(one, Difference)}
        heads = refs.heads(watch.heads)
        moves, drops = refs.moved(call, watch.heads, heads), list(refs.gone(call, watch.dropped))
        by_git = {path for move in moves for path in refs.explained(store, move, found)}
        with store.transaction(durable=False):
            if store.value("SELECT since FROM watches WHERE call = ?", call) != watch.since:
                return False  # another process has just settled it
            changed = not late and attribution.vouch(store, call)
            if found:
                changed |= attribution.record(store, watch, sorted(found.values()), by_git, seen, late=late)
            for ref in (*drops, *moves):
                store.run("INSERT OR IGNORE INTO ref_changes VALUES (?, ?, ?, ?, ?, ?)", *ref)
            _note_skips(store, call, [one for one in compared if isinstance(one, Unsaved)])
            if final:
                watches.drop(store, call)
            else:
                gone = {(ref.name, ref.old) for ref in drops}
                dropped = [ref for ref in watch.dropped if (ref.name, ref.commit) not in gone]
                watch = replace(watch, mark=mark, since=seen, heads=heads, dropped=dropped, targets=wanted)
                kept = listed.kept + whole.kept
                watches.write(store, replace(watch, checkpoint=whole.tree, saved=listed.tree, kept=kept))
    return changed or bool(drops)


def forget(store: Store, call: int) -> None:
    """Stop watching a call that will not run."""
    with store.transaction(durable=False):
        watches.drop(store, call)


def _save(writer: Writer, call: int, plan: Plan) -> Saved:
    store, effects = writer.store, plan.effects
    mark, since = changes.mark(store), time.time()
    workspace = plan.workspace if plan.checkpoint else None
    wanted = targets.of_effects(effects, workspace)
    taken = {target.path for target in wanted}
    wanted += [Target(path) for path in plan.extras if path not in taken]
    listed = scanner.scan(writer, wanted, checkpoint.latest(store, plan.workspace))
    whole = checkpoint.update(writer, workspace) if workspace else _NOTHING
    holed = {above for gap in listed.gaps for above in lineage(gap.path)}
    gits = [os.path.dirname(effect.path) for effect in effects.items if effect.by_git]
    watch = Watch(
        call=call,
        mark=mark,
        since=since,
        checkpoint=whole.tree,
        saved=listed.tree,
        workspace=workspace,
        targets=wanted,
        kept=listed.kept + whole.kept,
        moved_to=[effect.to for effect in effects.items if effect.to and effect.path in holed],
        heads=refs.heads({plan.workspace, *gits, *(ref.repository for ref in effects.dropped)}),
        dropped=list(effects.dropped),
    )
    unsaved = _refusing(listed.gaps, wanted)
    with store.transaction():
        writer.flush()
        watches.write(store, watch)
        store.run("DELETE FROM skips WHERE call = ?", call)
        _note_skips(store, call, listed.gaps + whole.gaps)
    return Saved(unsaved)


def _refusing(gaps: Iterable[Unsaved], wanted: Iterable[Target]) -> tuple[Unsaved, ...]:
    """Return the first gap in each required target, leaving out what is generated."""
    required, generated = {target.path: target for target in wanted if target.required}, Generated()
    first: dict[str, Unsaved] = {}
    for gap in gaps:
        reaching = (
            path for path in lineage(gap.path) if path in required and (path == gap.path or required[path].reach)
        )
        if (path := next(reaching, None)) and path not in first and not generated.covers(gap.path):
            first[path] = gap
    return tuple(first.values())


def _note_skips(store: Store, call: int, skips: Sequence[Unsaved]) -> None:
    noted = list(skips[:MAX_SKIPS])
    if rest := skips[MAX_SKIPS:]:
        reason = f"{wording.counted(len(rest), 'more path')} went unsaved, the first because {rest[0].reason}"
        noted.append(Unsaved(os.path.dirname(rest[0].path), reason))
    for path, reason in noted:
        store.run("INSERT OR IGNORE INTO skips VALUES (?, ?, ?)", call, path, reason)
