"""One run of the CLI. Parts open on first use, so a command works while what it does not need is broken."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import Any

import msgspec

from handrail.actions.file_requests import FileRequest
from handrail.errors import ConfigError, HandrailError, StateError
from handrail.guard import Guard
from handrail.guard.callers import calling_agent
from handrail.guard.context import Context
from handrail.history.recovery import recover
from handrail.history.turns import CurrentTurn
from handrail.history.workspace import find_workspace
from handrail.hosts.dsh.config.rows import settings_layers
from handrail.policy.zones import Zones
from handrail.settings import Locations, locate
from handrail.settings.sources import Layer, Settings, load_settings
from handrail.store.database import Store


class Session:
    def __init__(self, home: str | None, state: str | None, flags: Mapping[str, Any], as_json: bool) -> None:
        self.json = as_json
        self._home, self._state, self._flags = home, state, flags

    def close(self) -> None:
        for opened in ("store", "guard"):
            if opened in vars(self):
                vars(self)[opened].close()

    @cached_property
    def locations(self) -> Locations:
        found = locate(state=self._state, dsh_home=self._home)
        try:
            configured = None if self._home else load_settings(found.config).home
        except ConfigError:
            configured = None  # whoever asks for the settings is told
        return replace(found, dsh_home=found.expand(configured)) if configured else found

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.locations.config, self._layers)

    @cached_property
    def store(self) -> Store:
        with ExitStack() as unless_sound:
            recover(store := unless_sound.enter_context(Store(self.locations.state)))
            unless_sound.pop_all()
        return store

    @cached_property
    def guard(self) -> Guard:
        return Guard(state=self.locations.state, layers=self._layers)

    @cached_property
    def context(self) -> Context:
        return Context(self.locations, self.settings, self.store)

    @cached_property
    def workspace(self) -> str:
        return find_workspace(os.getcwd(), self.locations.home)

    @cached_property
    def _layers(self) -> list[Layer]:
        home = self.locations.dsh_home
        return [*settings_layers(home), Layer("the command line", {**self._flags, "home": home})]

    def zones(
        self, write_root: Sequence[str] = (), confirm_root: Sequence[str] = (), no_home_confirm: bool = False
    ) -> Zones:
        settings = msgspec.structs.replace(
            self.settings,
            block_write_roots=(*self.settings.block_write_roots, *write_root),
            confirm_delete_roots=(*self.settings.confirm_delete_roots, *confirm_root),
            home_is_confirm=self.settings.home_is_confirm and not no_home_confirm,
        )
        return Zones(self.locations, settings, self.workspace)

    def errand(self, tool: str, **zone_flags: Any) -> FileRequest:
        """An agent's errand is judged by its conversation's workspace, wherever it has gone since."""
        context = Context(self.locations, self.zones(**zone_flags).settings, self.store)
        if current := self.agent():
            return FileRequest(context, tool, os.getcwd(), current.workspace, "agent", current)
        return FileRequest(context, tool, os.getcwd(), self.workspace, "user")

    def agent(self) -> CurrentTurn | None:
        """Return where the agent stands, if it is an agent's call that runs this command."""
        return calling_agent(self.store)

    def person_only(self, action: str) -> None:
        """Refuse `action` if an agent is running it."""
        try:
            agent = self.agent()
        except StateError:
            return  # the guard refuses the agent's commands then, and the person must be able to mend it
        if agent:
            raise HandrailError(
                f"`{action}` is for the person, and this process was started by {agent.host} during a tool call. "
                "Run it in a terminal of your own."
            )
