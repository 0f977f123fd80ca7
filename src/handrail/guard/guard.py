"""The one door that every host's calls pass through."""

from __future__ import annotations

import copy
import os
import sqlite3
import traceback
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from handrail.actions import reports
from handrail.errors import ConfigError, HandrailError
from handrail.guard import notices, settling
from handrail.guard.admission import admit, check_write
from handrail.guard.context import Context
from handrail.history import checkpoint, retention, turns
from handrail.history.recovery import recover
from handrail.history.turns import CurrentTurn
from handrail.history.workspace import find_workspace, has_checkpoint
from handrail.model import Agent, Call, Environment, Read, Rule, Verdict
from handrail.policy import refusals
from handrail.settings import Locations, locate
from handrail.settings.sources import Layer, Settings, load_settings
from handrail.store import approvals, charges, journal
from handrail.store.database import Store, unusable

# Handrail's own tools apply the rules themselves.
READING_TOOLS = frozenset({"safety_status", "safety_trash", "safety_journal", "safety_check"})
OWN_TOOLS = READING_TOOLS | {"safe_delete", "safety_ask", "safety_undo", "safety_snapshot", "safety_restore"}


@dataclass(slots=True)
class _Opened:
    """What is loaded on first use, and shared by the guards that `with_env` makes."""

    store: Store | None = None
    settings: Settings | None = None
    config_stamp: object = None


class Guard:
    """Judges, saves for and settles an agent's tool calls. Use each from one thread at a time."""

    def __init__(
        self,
        *,
        state: str | None = None,
        config: str | None = None,
        dsh_home: str | None = None,
        env: Environment | None = None,
        layers: Iterable[Layer] = (),
    ) -> None:
        self._located = locate(env, state=state, config=config, dsh_home=dsh_home)
        self._dsh_home, self._layers = dsh_home, tuple(layers)
        self._opened = _Opened()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._opened.store:
            self._opened.store.close()
            self._opened.store = None

    def with_env(self, env: Environment) -> Self:
        """Return a guard on the same state that judges calls made in another environment."""
        other = copy.copy(self)
        other._located = locate(env, state=self._located.state, config=self._located.config, dsh_home=self._dsh_home)
        return other

    @property
    def locations(self) -> Locations:
        with suppress(ConfigError):  # whoever asks for the settings is told
            if home := self.settings.home:
                return replace(self._located, dsh_home=self._located.expand(home))
        return self._located

    @property
    def settings(self) -> Settings:
        opened, stamp = self._opened, _stamp(self._located.config)
        if opened.settings is None or stamp != opened.config_stamp:
            opened.settings, opened.config_stamp = load_settings(self._located.config, self._layers), stamp
        return opened.settings

    @property
    def store(self) -> Store:
        if self._opened.store and self._opened.store.is_replaced():
            self.close()
        if self._opened.store is None:
            self._opened.store = Store(self._located.state)
            recover(self._opened.store)
        return self._opened.store

    @property
    def context(self) -> Context:
        return Context(self.locations, self.settings, self.store)

    def current(self, agent: Agent, cwd: str) -> CurrentTurn:
        return turns.join(self.store, agent, lambda: find_workspace(cwd, self._located.home))

    def workspace(self, agent: Agent, cwd: str) -> str:
        return self.current(agent, cwd).workspace

    def begin_conversation(self, agent: Agent, cwd: str) -> None:
        """Fix a new conversation's workspace, and take the first checkpoint so that no call need wait for it."""
        if turns.find(self.store, agent):
            return
        workspace = self.workspace(agent, cwd)
        if has_checkpoint(workspace, self._located.home):
            checkpoint.refresh(self.store, workspace, self.settings)

    def begin_turn(self, agent: Agent, cwd: str, prompt: str = "", *, human: bool = True) -> str | None:
        """Start a turn, with a fresh budget. Return a note for the model, if there is one."""
        store, current = self.store, self.current(agent, cwd)
        if not human or agent.subagent:
            charges.refill(store, current.turn, agent.subagent)
            return None
        turns.begin(store, current, prompt)
        settling.settle_earlier_turns(store, self.settings, current)
        retention.prune_if_due(store, self.settings)
        return turns.take_note(store, current.conversation)

    def before_call(self, call: Call) -> Verdict:
        """Judge a call and, if it may run, save what it would change. This never raises."""
        try:
            if isinstance(call.action, Read):
                turns.mark_seen(self.store, call.agent.host)
                return Verdict()
            current = self.current(call.agent, call.cwd)
            if call.tool in OWN_TOOLS:
                return self._note_own_tool(current, call)
            return admit(self.context, current, call)
        except Exception as error:
            harmless = isinstance(call.action, Read) or call.tool in READING_TOOLS
            return Verdict() if harmless else Verdict("deny", Rule.FAILED, self._failure(call.tool, error))

    def after_call(self, agent: Agent, call_id: str, *, ok: bool | None = None) -> None:
        """Record what a call changed. Unless it is `ok` or changed something, its budget is given back."""
        if current := turns.find(self.store, agent):
            settling.settle_reported(self.store, self.settings, current, call_id, ok)

    def is_open(self, agent: Agent, call_id: str) -> bool:
        current = turns.find(self.store, agent)
        calls = turns.unsettled(self.store, current.conversation) if current else []
        return any(call.host_id == call_id and call.closed is None for call in calls)

    def end_turn(self, agent: Agent) -> str | None:
        """Settle what is left open. Return a notice for the person, if there is anything to tell."""
        if not (current := turns.find(self.store, agent)):
            return None
        settling.settle_left_open(self.store, self.settings, current.conversation, agent.subagent)
        return None if agent.subagent else notices.notice(self.context, current)

    def check_write(self, agent: Agent, call_id: str, path: str) -> str | None:
        """Refuse a write to a protected path that its call was not admitted for. This never raises."""
        try:
            return check_write(self.context, self.current(agent, os.path.dirname(path)), call_id, path)
        except Exception as error:
            return self._failure("fs", error)

    def grant(self, request: str, *, by: str) -> approvals.Approval:
        """Give a person's consent to a request. Never call this on a model's word."""
        return approvals.grant(self.store, request, self.settings.approval_ttl_ms, by=by)

    def revoke(self, request: str, *, by: str) -> approvals.Approval:
        return approvals.revoke(self.store, request, by=by)

    def pending(self) -> str:
        return reports.approvals_text(approvals.live(self.store))

    def budget(self, agent: Agent) -> str:
        return reports.budget_text(self.context, turns.find(self.store, agent))

    def extend_budget(self, agent: Agent) -> str:
        reports.extend_budget(self.store, turns.find(self.store, agent))
        return self.budget(agent)

    def status(self, agent: Agent, cwd: str) -> str:
        current = self.current(agent, cwd)
        return "\n".join(reports.status(self.context, current.workspace, current).lines())

    def last_seen(self, host: str) -> float | None:
        return turns.last_seen(self.store, host)

    def _note_own_tool(self, current: CurrentTurn, call: Call) -> Verdict:
        """Open the call, so that an MCP server can tell whose it is."""
        with self.store.transaction(durable=False):
            turns.mark_seen(self.store, call.agent.host)
            turns.open_call(
                self.store, current.turn, call.agent, call.id, call.tool, host_pid=call.agent.pid, writes=False
            )
        return Verdict()

    def _failure(self, tool: str, error: Exception) -> str:
        if isinstance(error, sqlite3.Error):
            error = unusable(self._located.state, error)
        cause = str(error) if isinstance(error, HandrailError) else f"Handrail failed with {error!r}"
        with suppress(Exception):  # the refusal must stand even if it cannot be written down
            journal.add(self.store, "guard-error", tool=tool, reason=cause, trace=traceback.format_exc(-6))
        return refusals.failure(cause)


def _stamp(path: str) -> object:
    try:
        info = os.stat(path)
    except OSError as error:
        return error.errno
    return info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns
