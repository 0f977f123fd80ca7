"""Who asks for an action, and from where: one run of the CLI, one slash command, or one call of a model's tool."""

from __future__ import annotations

import os
import sqlite3
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from handrail.errors import ConfigError, HandrailError, StateError
from handrail.guard import Guard
from handrail.guard.callers import calling_call
from handrail.guard.context import Context
from handrail.guard.places import Places
from handrail.history import turns
from handrail.history.turns import CurrentTurn
from handrail.history.workspace import find_workspace
from handrail.log import log
from handrail.model import Agent
from handrail.settings import Locations, Settings
from handrail.store import database
from handrail.store.database import Store


@dataclass(frozen=True, slots=True)
class Caller:
    """The agent that asks."""

    current: CurrentTurn | None  # None if its host has not told the guard of this call
    subagent: str = ""
    cwd: str | None = None  # where its shell stands


class Session:
    """Each part is opened on first use, so that an action works while what it does not need is broken."""

    def __init__(
        self,
        guard: Guard,
        folder: str | None = None,
        *,
        tool: str = "cli",
        host: str | None = None,
        conversation: Agent | None = None,
        from_model: bool = False,
        as_json: bool = False,
    ) -> None:
        """A host that knows whose `conversation` this is says so. Otherwise the process tree tells."""
        self.guard, self.tool, self.json = guard, tool, as_json
        self._folder, self._host, self._conversation, self._from_model = folder, host, conversation, from_model

    @cached_property
    def locations(self) -> Locations:
        return self.guard.locations

    @property
    def store(self) -> Store:
        return self.guard.store

    @property
    def existing_store(self) -> Store | None:
        """Looking must not create the state folder."""
        state = Path(self.locations.state)
        return self.store if (state / database.NAME).exists() or database.has_content(state) else None

    @cached_property
    def caller(self) -> Caller | None:
        """The agent that asks, or None if the person does."""
        if agent := self._conversation:
            return Caller(self.guard.current(agent, self._here), agent.subagent) if self._from_model else None
        if (store := self.existing_store) and (call := calling_call(store, self.tool)):
            return Caller(turns.at(store, call.turn), call.subagent, call.cwd if self._from_model else None)
        return Caller(None) if self._from_model else None

    @property
    def folder(self) -> str:
        """Where relative paths start. An MCP server stays where it was started, while the agent's shell moves."""
        return (self.caller and self.caller.cwd) or self._here

    @cached_property
    def workspace(self) -> str:
        """An agent is judged by its conversation's workspace, wherever it has gone since."""
        if self._conversation:
            return self.guard.current(self._conversation, self._here).workspace
        current = caller.current if (caller := self._caller_if_known()) else None
        return current.workspace if current else find_workspace(self._here, self.locations.home)

    @property
    def turn(self) -> CurrentTurn | None:
        """The turn that is meant: the conversation's own, or else the latest in the workspace."""
        if self._conversation:
            return self.guard.current(self._conversation, self._here)
        if self.caller and self.caller.current:
            return turns.at(self.store, self.caller.current.turn)
        return turns.latest(store, self.workspace, self._host) if (store := self.existing_store) else None

    @cached_property
    def host(self) -> str:
        """The host whose settings apply: the one that was named, or else the one last used in the workspace."""
        try:
            return self._host or (turn.host if (turn := self.turn) else "")
        except (StateError, sqlite3.Error) as error:
            log.warning("the host that was last used is not known: %s", error)
            return ""

    @cached_property
    def settings(self) -> Settings:
        return self.guard.settings_for(self.host, self.workspace)

    @cached_property
    def context(self) -> Context:
        return Context(self.locations, self.settings, self.store)

    @cached_property
    def recovery_context(self) -> Context:
        """Getting work back never needs valid settings. Do not prune by these: they may be the defaults."""
        try:
            return self.context
        except ConfigError as error:
            log.warning("going on with the default settings: %s", error)
            return Context(self.locations, Settings(), self.store)

    @cached_property
    def places(self) -> Places:
        return Places(self.locations, self.settings, self.workspace)

    def person_only(self, action: str) -> None:
        """Refuse `action` if an agent asks for it."""
        if caller := self._caller_if_known():
            starter = caller.current.host if caller.current else "an agent"
            raise HandrailError(
                f"`{action}` is for the person, and this process was started by {starter} during a tool call. "
                "Run it in a terminal of your own."
            )

    def _caller_if_known(self) -> Caller | None:
        try:
            return self.caller
        except (StateError, sqlite3.Error) as error:
            # The guard refuses the agent's commands then, and the person must be able to fix it.
            log.warning("who runs this command is not known: %s", error)
            return Caller(None) if self._from_model else None

    @cached_property
    def _here(self) -> str:
        """The shell still knows where it stood, if a turn has deleted or moved that folder."""
        said = os.environ.get("PWD", "")
        if self._folder:
            return self._folder
        if os.path.isabs(said) and not os.path.lexists(said):
            return os.path.realpath(said)
        try:
            return os.getcwd()
        except FileNotFoundError:
            if os.path.isabs(said):
                return os.path.realpath(said)
            raise HandrailError("the current folder has been deleted; go to the one above it") from None
