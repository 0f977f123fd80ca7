"""The loop that the hooks' daemon and a plugin's sidecar share: each request has a thread and a guard."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from queue import Queue
from typing import Self, TypeVar

from handrail.errors import HandrailError
from handrail.git import process
from handrail.guard import Guard
from handrail.history.recorder import Recorder
from handrail.log import tolerating, unexpected
from handrail.model import Agent, Environment
from handrail.settings import HostSpec
from handrail.settings.values import Layer
from handrail.store.database import NewerStoreError

Request = TypeVar("Request")

PATIENCE = 60  # seconds; by then whoever asked has given up


class Server:
    """Serves one state folder. Guards are kept between requests, with their connections and settings."""

    def __init__(self, hosts: Sequence[HostSpec], state: str) -> None:
        self.state, self._hosts = state, hosts
        self._lock, self._recorder = threading.Lock(), Recorder()
        self._idle: list[tuple[Sequence[Layer], Guard]] = []
        self._waiting: Queue[Callable[[], None]] = Queue()
        self._spare = threading.Semaphore(0)  # counts the threads that have no request

    def __enter__(self) -> Self:
        """From now on, the roots that the guards use are watched, and saved in the background."""
        self._recorder.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._recorder.stop()
        for _layers, guard in self._idle:
            guard.close()

    def serve(self, requests: Iterable[Request], answer: Callable[[Request], None]) -> None:
        """Answer each request as it comes, so that a slow one holds up no other. Return when all are done or hung."""
        for request in requests:
            self._waiting.put(partial(answer, request))
            if not self._spare.acquire(blocking=False):
                # As a daemon, a thread that hangs cannot keep the process alive.
                threading.Thread(target=self._work, daemon=True).start()
        with self._waiting.all_tasks_done:
            self._waiting.all_tasks_done.wait_for(lambda: not self._waiting.unfinished_tasks, PATIENCE)

    @contextmanager
    def guard(self, env: Environment, layers: Sequence[Layer] = ()) -> Iterator[Guard]:
        """Lend a guard that no other thread is using."""
        with self._lock:
            made_with, guard = self._idle.pop() if self._idle else (None, None)
        # By repr, because True == 1 and only one of them is a valid setting.
        if guard is None or repr(made_with) != repr(layers):
            if guard:
                guard.close()
            guard = Guard(self._hosts, state=self.state, env=env, host_layers=layers)
        guard = guard.with_env(env)
        try:
            with process.environment(env):
                yield guard
        finally:
            self._idle.append((layers, guard))

    def _work(self) -> None:
        """A thread stays for the next request, which it answers sooner than a new one would."""
        while True:
            try:
                self._waiting.get()()
            except Exception as error:
                unexpected(error)
            self._spare.release()
            self._waiting.task_done()


def release(guard: Guard, agent: Agent, call_id: str) -> None:
    """Give back what a process that died may have reserved for a call, before that call is decided again."""
    with tolerating(Exception, doing="releasing a call that was cut off"):  # the same trouble then refuses the call
        guard.after_call(agent, call_id, ok=False, reported=False)


def meets_newer_store(guard: Guard) -> bool:
    """Tell whether this process is too old to go on. A fresh one may be the Handrail that upgraded the store."""
    try:
        guard.store.check_format()
    except (HandrailError, OSError, sqlite3.Error) as error:  # each event reports its own trouble with the store
        return isinstance(error, NewerStoreError)
    return False
