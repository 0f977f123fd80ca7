"""The guard: every host's events come in here.

Each event imports what handles it. That is slow to load, and a command that only looks needs none of it.
"""

from __future__ import annotations

import copy
import functools
import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from handrail.errors import ConfigError, HandrailError
from handrail.git import process
from handrail.guard.context import Context
from handrail.history import turns
from handrail.history.recovery import recover
from handrail.history.turns import CurrentTurn
from handrail.history.workspace import find_workspace
from handrail.log import log, log_to, tolerating, unexpected
from handrail.model import Agent, Call, Environment, OwnTool, Read, Verdict
from handrail.policy import refusals
from handrail.settings import HostSpec, Locations, Settings, locate
from handrail.settings.sources import Resolved, SettingsSource
from handrail.settings.values import Layer
from handrail.store import approvals, charges, journal
from handrail.store.database import Store, unusable

if TYPE_CHECKING:
    from handrail.guard.notices import Notice

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(slots=True)
class _Opened:
    """What is opened on first use, and shared by the guards that `with_env` makes."""

    source: SettingsSource
    store: Store | None = None


def _event(method: Callable[Concatenate[Guard, P], T]) -> Callable[Concatenate[Guard, P], T]:
    """A long-lived process serves many environments, and git must run in the one that the event came from."""

    @functools.wraps(method)
    def run(guard: Guard, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with process.environment(guard._located.env):
            return method(guard, *args, **kwargs)

    return run


class Guard:
    """Judges an agent's tool calls, saves for them, and records what they did. Use each from one thread at a time."""

    def __init__(
        self,
        hosts: Sequence[HostSpec],
        *,
        state: str | None = None,
        config: str | None = None,
        env: Environment | None = None,
        given_home: str | None = None,
        host_layers: Iterable[Layer] | None = None,
        flags: Layer | None = None,
    ) -> None:
        """A running host may give its own `host_layers` of settings; otherwise they are read from its files."""
        self._located = locate(env, state=state, config=config, hosts=hosts, given_home=given_home)
        self._opened = _Opened(SettingsSource(self._located.config, host_layers, flags))
        log_to(self._located.state)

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
        if env == self._located.env:
            return self
        other, here = copy.copy(self), self._located
        other._located = locate(env, state=here.state, config=here.config, hosts=here.hosts, given_home=here.given_home)
        return other

    @property
    def locations(self) -> Locations:
        with suppress(ConfigError):  # whoever asks for the settings is told
            if not self._located.given_home and (home := self._opened.source.home()):
                return replace(self._located, given_home=home)
        return self._located

    @property
    def store(self) -> Store:
        if self._opened.store and self._opened.store.is_replaced():
            self.close()
        if self._opened.store is None:
            with ExitStack() as unless_sound:
                recover(store := unless_sound.enter_context(Store(self._located.state)))
                unless_sound.pop_all()
            self._opened.store = store
        return self._opened.store

    def settings_for(self, host: str = "", workspace: str | None = None) -> Settings:
        return self._opened.source.settings(self.locations, host, workspace)

    def resolved_settings(self, host: str, workspace: str) -> Resolved:
        return self._opened.source.resolved(self.locations, host, workspace)

    def context_for(self, host: str = "", workspace: str | None = None) -> Context:
        return Context(self.locations, self.settings_for(host, workspace), self.store)

    settings = property(settings_for, doc="The settings of no particular host or workspace.")
    context = property(context_for)

    def current(self, agent: Agent, cwd: str) -> CurrentTurn:
        """Return the agent's turn. A new conversation begins, with the workspace that `cwd` lies in."""
        return turns.join(self.store, agent, lambda: find_workspace(cwd, self._located.home))

    @_event
    def begin_conversation(self, agent: Agent, cwd: str) -> CurrentTurn:
        from handrail.guard import saving
        from handrail.history.points import Cause

        if not (current := turns.find(self.store, agent)):
            current = self.current(agent, cwd)
            saving.at_moment(self._context(current), current, Cause.START)
        return current

    @_event
    def begin_turn(self, agent: Agent, cwd: str, prompt: str = "", *, human: bool = True) -> str | None:
        """Start a turn, with a fresh budget. Return a note for the model, if there is one."""
        from handrail.guard import completion, saving
        from handrail.history import retention
        from handrail.history.points import Cause

        store, current = self.store, self.current(agent, cwd)
        if not human or agent.subagent:
            # Under "strict", as in the plugin that it stands in for, a round that the host opens has its own budget.
            if self._context(current).settings.preset == "strict":
                charges.refill(store, current.turn, agent.subagent)
            return None
        turns.begin(store, current, prompt)
        context = self._context(current)
        completion.finish_earlier_turns(context, current)
        retention.prune_if_due(store, context.settings)
        saving.at_moment(context, current, Cause.MESSAGE)
        return turns.take_note(store, current.conversation)

    @_event
    def before_call(self, call: Call) -> Verdict:
        """Judge a call and, if it may run, save what it would change. This never raises."""
        from handrail.guard import admission

        try:
            if isinstance(call.action, Read):
                with tolerating(Exception, doing="noting a reading call"):
                    turns.mark_seen(self.store, call.agent.host)
                return Verdict()
            current = self.current(call.agent, call.cwd)
            return admission.admit(self._context(current), current, call)
        except Exception as error:
            failure = self.failure(call.tool, error)
            # An own tool meets the same trouble when it runs, unless it only reads, and then it can tell of it.
            return Verdict() if isinstance(call.action, OwnTool) else failure

    @_event
    def after_call(
        self, agent: Agent, call_id: str, *, ok: bool | None = None, reported: bool = True, seconds: float | None = None
    ) -> None:
        """Record what a call changed. Unless it is `ok` or changed something, its budget is given back.

        `reported` is false if the host only says that the call is over, which it also says of one that never ran.
        `seconds` is how long the host says that it ran, without the time for which a prompt waited.
        """
        from handrail.guard import completion

        if current := turns.find(self.store, agent):
            completion.finish_call(self._context(current), current, call_id, ok, reported=reported, seconds=seconds)

    def prompted(self, agent: Agent) -> None:
        """The host is asking the person about the agent's latest call. What they save meanwhile stays theirs."""
        from handrail.guard import completion

        if current := turns.find(self.store, agent):
            completion.note_prompt(self._context(current), current, agent.subagent)

    def is_open(self, agent: Agent, call_id: str) -> bool:
        current = turns.find(self.store, agent)
        calls = turns.unfinished(self.store, current.conversation) if current else []
        return any(call.host_id == call_id and call.is_open for call in calls)

    @_event
    def finish_turn(self, agent: Agent) -> Notice | None:
        """Close what is left open. Return a notice for the person, if there is anything to tell."""
        from handrail.guard import completion, notices, saving
        from handrail.history.points import Cause

        if not (current := turns.find(self.store, agent)):
            return None
        context = self._context(current)
        completion.finish_left_open(context, current, agent.subagent)
        if agent.subagent:
            return None
        saving.at_moment(context, current, Cause.TURN_END)
        return notices.notice(context, current)

    def check_write(self, agent: Agent, call_id: str, path: str) -> str | None:
        """Refuse a write to a protected path that its call was not admitted for. This never raises."""
        from handrail.guard import admission

        try:
            current = self.current(agent, folder := os.path.dirname(path))
            call = Call(agent, call_id, "fs", folder, OwnTool())
            return admission.check_write(self._context(current), current, call, path).message or None
        except Exception as error:
            return self.failure("fs", error).message

    def grant(self, request: str, *, by: str) -> approvals.Approval:
        """Give a person's consent to a request. Never call this on a model's word."""
        return approvals.grant(self.store, request, self.settings_for().approval_ttl_ms, by=by)

    def failure(self, tool: str, error: Exception) -> Verdict:
        """Return the refusal for a call that could not be judged."""
        cause = self.cause(error)
        with tolerating(Exception, doing="journalling a failure"):  # the refusal stands all the same
            journal.add(self.store, "guard-error", tool=tool, reason=cause)
        return refusals.failure(cause)

    def cause(self, error: Exception) -> str:
        """Log an error, and put it in words for the person."""
        if isinstance(error, sqlite3.Error):
            error = unusable(self._located.state, error)
        if not isinstance(error, HandrailError | OSError):
            return unexpected(error)
        log.warning("%s", error)
        return str(error)

    def _context(self, current: CurrentTurn) -> Context:
        return self.context_for(current.host, current.workspace)
