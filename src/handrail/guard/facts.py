"""Gathering the facts about a call, for the rules to judge. Nothing here writes."""

from __future__ import annotations

import hashlib
import os
import re
import stat
import time
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from functools import cache, cached_property

from handrail.effects.foresee import foresee
from handrail.git import generated
from handrail.guard import costs
from handrail.guard.places import Places
from handrail.history import provenance
from handrail.history.turns import CurrentTurn
from handrail.model import (
    Action,
    Call,
    Cost,
    DroppedRef,
    Edit,
    Effect,
    Effects,
    Op,
    OwnTool,
    Patch,
    Reconfigure,
    Remove,
    Run,
)
from handrail.paths import lineage
from handrail.secrets import redacted
from handrail.store import targets
from handrail.store.database import Store
from handrail.store.versions import Unsaved
from handrail.system import files
from handrail.wording import counted, size

NAMES_SHOWN = 20
MAX_SUMMARY = 2000


class CallFacts:
    """The `Facts` of the rules. With no `past`, the call is the first of a new conversation."""

    def __init__(
        self, call: Call, places: Places, past: tuple[Store, CurrentTurn] | None, effects: Effects | None = None
    ) -> None:
        """Handrail's own tools know their `effects`; any other call's are foreseen."""
        self.call, self.places, self._past = call, places, past
        self.effects = effects or Effects() if isinstance(call.action, OwnTool) else self._foreseen(call.action)
        self.place_of = cache(places.of_effect)
        self.runs = isinstance(call.action, Run)

    @cached_property
    def summary(self) -> str:
        """The call's command or path, as it may be kept."""
        call = self.call
        if isinstance(call.action, Run):
            return redacted(call.action.text[: 2 * MAX_SUMMARY])[:MAX_SUMMARY]
        return f"{call.tool} {call.action.path}" if isinstance(call.action, Edit | Remove) else call.tool

    @cached_property
    def identity(self) -> str:
        call = self.call
        if isinstance(call.action, Run):
            text, shown = call.action.text, redacted(call.action.text)
            # What is hidden must still tell two commands apart.
            mark = "" if shown == text else " #" + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]
            return f"{shown}{mark} (in {call.cwd})"
        return call.action.summary if isinstance(call.action, Reconfigure) else f"{call.tool}: {call.action}"

    @cached_property
    def project_scripts(self) -> Set[str]:
        started = self._past[1].started if self._past else time.time()
        scripts = {effect.script for effect in self.effects.items} | {risk.script for risk in self.effects.risks}
        return {script for script in scripts if script and provenance.predates(script, started)}

    @cached_property
    def own_work(self) -> Set[Effect]:
        """The deletes and discards that take away only what this conversation made."""
        if not self._past:
            return set()
        removals = [
            effect for effect in self.effects.items if (effect.removes or effect.op is Op.DISCARD) and not effect.fresh
        ]
        return provenance.own_work(*self._past, removals)

    @cached_property
    def expendable(self) -> Set[Effect]:
        discards = [effect for effect in self.effects.items if effect.op is Op.DISCARD and not effect.bound]
        built = generated.among(effect.path for effect in discards)
        return {*self.own_work, *(effect for effect in discards if effect.path in built)}

    @cached_property
    def unsavable(self) -> Mapping[Effect, str]:
        if isinstance(self.call.action, OwnTool) or not self.effects.items:
            return {}  # the trash needs no copy
        return self._by_effect(targets.unsavable(self.places.locations.state, self.effects, self.places.settings))

    def learn_unsaved(self, unsaved: Iterable[Unsaved]) -> bool:
        """Add what turned out not to be savable, and tell whether any of it is news."""
        known = self.unsavable
        self.unsavable = self._by_effect(unsaved) | dict(known)
        return len(self.unsavable) > len(known)

    @cached_property
    def cost(self) -> Cost:
        return costs.cost_of(self.call, self.effects, self.places, lambda effect: effect in self.own_work)

    @cached_property
    def own_refs(self) -> Set[DroppedRef]:
        return {ref for ref in self.effects.dropped if ref.made and self._during_own_calls(ref.made)}

    def is_someone_elses_in_shared_folder(self, effect: Effect) -> bool:
        shared = map(os.path.realpath, self.places.locations.temporary)
        return os.path.dirname(effect.path) in shared and effect not in self.own_work

    def may_switch_off(self, effect: Effect) -> bool:
        """Only a structured edit shows what it writes. A part of a file can also flip a switch that is there."""
        if not isinstance(action := self.call.action, Edit | Patch):
            return True
        text = action.text
        if os.path.isfile(effect.path) and not (isinstance(action, Edit) and action.whole):
            text += files.peek(effect.path, download=True).decode(errors="replace")
        return any(spec.off_switches and re.search(spec.off_switches, text) for spec in self.places.locations.hosts)

    def has_changed_any(self, paths: Iterable[str]) -> bool:
        return bool(
            self._past and any(map(provenance.Past(self._past[0], self._past[1].conversation).has_changed, paths))
        )

    def _during_own_calls(self, times: Iterable[float]) -> bool:
        """The disk's clock lags by a tick."""
        past = self._past and provenance.Past(self._past[0], self._past[1].conversation)
        return bool(past and all(past.was_in_a_call(moment, slack=0.05) for moment in times))

    def _foreseen(self, action: Action) -> Effects:
        locations = self.places.locations
        if locations.host(self.call.agent.host):  # some hosts set one another's variables too
            hooks_own = {name for spec in locations.hosts for name in spec.hook_variables}
            locations = replace(
                locations, env={name: text for name, text in locations.env.items() if name not in hooks_own}
            )
        return foresee(action, self.call.cwd, locations)

    def _by_effect(self, unsaved: Iterable[Unsaved]) -> dict[Effect, str]:
        """Put each path that cannot be saved down to the effect that reaches it."""
        by_path = {effect.path: effect for effect in sorted(self.effects.items, key=lambda effect: effect.removes)}
        reasons = {}
        for one in unsaved:
            reaching = (by_path[path] for path in lineage(one.path) if path in by_path)
            effect = next(reaching, Effect(Op.OVERWRITE, one.path))
            if effect.path not in by_path and one.path == self.places.workspace:
                effect = replace(effect, op=Op.MODIFY, bound=True)
                reasons[effect] = f"a program may change files of which there is no copy ({one.reason})"
            else:
                reasons[effect] = f"{'it' if one.path == effect.path else one.path} cannot be saved: {one.reason}"
        return reasons


def describe(path: str) -> str:
    """Say what is at a path: a file's size, or a folder's first entries."""
    try:
        info = os.lstat(path)
        if stat.S_ISLNK(info.st_mode):
            return f"a link to {os.readlink(path)}"
        if not stat.S_ISDIR(info.st_mode):
            return f"a file of {info.st_size} bytes" + (f" ({size(info.st_size)})" if info.st_size >= 1024 else "")
        names = sorted(os.listdir(path))
    except FileNotFoundError:
        return "nothing is there yet"
    except OSError as error:
        return f"it cannot be examined ({error.strerror})"
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    shown = f": {', '.join(names[:NAMES_SHOWN])}{more}" if names else ""
    return f"a folder of {counted(len(names), 'entry', 'entries')}{shown}"
