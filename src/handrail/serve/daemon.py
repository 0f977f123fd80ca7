"""The process that answers hook clients, so that a tool call does not wait for Python to import Handrail.

A client that reaches none starts one, which decides that call and then stays, unless another holds the lock.
If it dies or gets stuck, each client that was waiting has its call decided again, in a process of its own.

`<state>/resident/address` says where it listens, with two secrets. The client sends the first and must hear the second
before it sends its request: so each side knows that the other can read the state folder, and a process that is stuck
is never handed a call that the client then decides as well. The reply is the hook's output, or None to decline.
"""

from __future__ import annotations

import faulthandler
import hmac
import marshal
import os
import secrets
import select
import socket
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, chdir, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from handrail.guard import Guard
from handrail.log import log, tolerating
from handrail.model import Call, Verdict
from handrail.serve.pool import PATIENCE, Server, meets_newer_store, release
from handrail.serve.watchdog import watchdog
from handrail.settings import HostSpec, locate
from handrail.system.files import replace_file
from handrail.system.locks import BusyError, lock
from handrail.system.stamps import stamp_at

FOLDER = "resident"  # in the state folder, where the clients of every version look
IDLE_SECONDS = 15 * 60
YIELD_SECONDS = 30  # when it has been idle for this long, it makes way for a client that it cannot serve
KNOCK_SECONDS = 5
STOP_SECONDS = 10
ADDRESS_SECONDS = 30  # while nobody calls, between looks at whether anybody still could
SOURCES_SECONDS = 1  # while calls come, between looks at the whole program
# A process reads these once, to find its config folder.
FIXED_AT_START = ("HOME", "XDG_CONFIG_HOME", "USERPROFILE", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
PACKAGE = Path(__file__).parents[1]

# Takes the host, the payload, a guard, the hook's parent process, and whether a call waits for the answer.
Answer = Callable[[str, bytes, Guard, int, bool], str]


@dataclass(frozen=True, slots=True)
class Event:
    """One run of the hook client."""

    host: str
    pre: bool  # a tool call waits for the answer
    payload: bytes
    env: dict[str, str]
    pid: int
    state: str
    client: tuple[object, ...]  # two clients for which this is equal would decide alike

    @classmethod
    def of(cls, request: bytes) -> Event:
        identity, host, event, payload, raw, cwd, pid, state = marshal.loads(request)
        env = _environment(tuple(raw.items())) | {"PWD": cwd}
        return cls(host, event == "pre", payload, env, pid, state, (*identity, *map(env.get, FIXED_AT_START)))

    def answered(self, answer: Answer, guard: Guard) -> bytes:
        return answer(self.host, self.payload, guard, self.pid, self.pre).encode()


class SecondAttempt(Guard):
    """Decides a call that a daemon was deciding when it died, and may have reserved for."""

    def before_call(self, call: Call) -> Verdict:
        release(self, call.agent, call.id)
        return super().before_call(call)


class FileStamps:
    """Tells whether any of these files has changed."""

    def __init__(self, files: Iterable[str]) -> None:
        self._first = {file: stamp_at(file) for file in files}

    def changed(self) -> bool:
        return any(stamp_at(file) != first for file, first in self._first.items())


def main(hosts: Sequence[HostSpec], answer: Answer) -> None:
    request, stay, again = marshal.load(sys.stdin.buffer)
    event = Event.of(request)
    reply, sys.stdout = sys.stdout.buffer, sys.stderr
    server = Server(hosts, locate(event.env, state=event.state).state)
    # `held` is released last, so that whoever gets the lock knows that this process has left the store alone.
    with ExitStack() as held, ExitStack() as serving:
        if stay:
            serving.enter_context(server)
        with watchdog(PATIENCE), (SecondAttempt if again else Guard)(hosts, state=event.state, env=event.env) as guard:
            if again:
                log.warning("the daemon died during a call. %s", _last_words(server.state))
            output = event.answered(answer, guard)
            stay = stay and not meets_newer_store(guard)
        daemon = None
        with tolerating(OSError, sqlite3.Error, doing="starting the daemon"), suppress(BusyError):  # one is running
            daemon = Daemon(event, server, answer, held) if stay else None
        marshal.dump(output, reply)
        reply.flush()
        if daemon:
            daemon.serve()


def stop(state: str) -> bool:
    """Have the daemon, if there is one, finish its calls and exit. Return whether it has gone."""
    if not (folder := Path(state, FOLDER)).is_dir():
        return True
    with suppress(OSError, EOFError, ValueError, TypeError):  # none is listening
        _pid, family, address, *_secrets = marshal.loads((folder / "address").read_bytes())
        (folder / "address").unlink()
        with chdir(folder), socket.socket(family) as line:
            line.settimeout(KNOCK_SECONDS)
            line.connect(address)  # which wakes it
    with (
        tolerating(BusyError, sqlite3.Error, doing="waiting for the daemon to exit"),
        lock(folder, "daemon", wait=STOP_SECONDS),
    ):
        return True
    return False


class Daemon:
    def __init__(self, first: Event, server: Server, answer: Answer, held: ExitStack) -> None:
        """Take the lock and listen. `held` releases both."""
        self._server, self._decide, self._client = server, answer, first.client
        self._served = self._looked = time.monotonic()
        self._folder = Path(server.state, FOLDER)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        held.enter_context(lock(self._folder, "daemon", wait=0))
        self._listener, address = _listen(self._folder)
        held.enter_context(self._listener)
        self._knock, self._greeting = secrets.token_bytes(16), secrets.token_bytes(16)
        self._address = self._folder / "address"
        self._published = marshal.dumps((os.getpid(), int(self._listener.family), address, self._knock, self._greeting))
        replace_file(str(self._address), self._published, mode=0o600)
        held.callback(self._unpublish)
        # An upgrade replaces every file, so each call looks at two. The rest are for edits in a checkout.
        self._installation = FileStamps([__file__, sys.executable])
        self._sources = FileStamps(map(str, PACKAGE.glob("**/*.py")))
        # Closing one end wakes the thread that waits for connections.
        self._bell, self._bell_push = map(held.enter_context, socket.socketpair())

    def serve(self) -> None:
        _let_go_of_the_client(self._folder / "stderr")
        self._server.serve(self._connections(), self._answer)

    def _connections(self) -> Iterator[socket.socket]:
        with self._listener:
            while (left := self._served + IDLE_SECONDS - time.monotonic()) > 0:
                ready = select.select([self._listener, self._bell], [], [], min(left, ADDRESS_SECONDS))[0]
                if self._listener in ready:
                    yield self._listener.accept()[0]
                elif ready or not self._is_published():
                    break
            self._unpublish()

    def _answer(self, line: socket.socket) -> None:
        try:
            self._exchange(line)
        finally:
            if not self._is_published():  # looked at only now, when it keeps no call waiting
                self._bell_push.close()

    def _exchange(self, line: socket.socket) -> None:
        with line, tolerating(OSError, EOFError, doing="answering a hook that no longer waits"):
            line.settimeout(KNOCK_SECONDS)
            if not hmac.compare_digest(line.recv(len(self._knock)), self._knock):
                return
            line.sendall(self._greeting)
            event = Event.of(b"".join(iter(lambda: line.recv(1 << 16), b"")))
            if self._installation.changed():
                self._make_way("Handrail has been upgraded or removed")
            elif event.client == self._client:
                self._serve(event, line)
                return
            elif time.monotonic() - self._served > YIELD_SECONDS:
                self._make_way("a hook of another installation or home is calling")
            line.sendall(marshal.dumps(None))

    def _serve(self, event: Event, line: socket.socket) -> None:
        self._served = time.monotonic()
        with watchdog(PATIENCE), self._server.guard(event.env) as guard:
            line.sendall(marshal.dumps(event.answered(self._decide, guard)))
            line.close()  # the host need not wait for the rest
            if meets_newer_store(guard):
                self._make_way("a newer Handrail has upgraded the store")
        if time.monotonic() - self._looked > SOURCES_SECONDS:
            self._looked = time.monotonic()
            if self._sources.changed():
                self._make_way("its source has been edited")

    def _make_way(self, reason: str) -> None:
        log.info("the daemon makes way, because %s", reason)
        self._unpublish()

    def _is_published(self) -> bool:
        try:
            return self._address.read_bytes() == self._published
        except OSError:
            return False

    def _unpublish(self) -> None:
        if self._is_published():
            self._address.unlink(missing_ok=True)


@lru_cache(maxsize=8)
def _environment(raw: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """A host gives each of its hooks the same one."""
    spelt = str.upper if sys.platform == "win32" else os.fsdecode
    return {spelt(name): os.fsdecode(value) for name, value in raw}


def _listen(folder: Path) -> tuple[socket.socket, str | tuple[str, int]]:
    if sys.platform == "win32":
        listener = socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN)
        return listener, listener.getsockname()
    os.chdir(folder)  # a socket's path may be only about 100 bytes long
    Path("socket").unlink(missing_ok=True)
    return socket.create_server("socket", family=socket.AF_UNIX, backlog=socket.SOMAXCONN), "socket"


def _let_go_of_the_client(stderr: Path) -> None:
    os.chdir(Path(sys.executable).anchor)
    with open(os.devnull, "r+b") as nowhere:
        for descriptor in (0, 1, 2):
            os.dup2(nowhere.fileno(), descriptor)
    with tolerating(OSError, doing="opening a file for the daemon's errors"), open(stderr, "wb") as file:
        os.dup2(file.fileno(), 2)
    faulthandler.enable(2)


def _last_words(state: str) -> str:
    """Return what the daemon printed: where it was, if it got stuck or crashed."""
    try:
        return Path(state, FOLDER, "stderr").read_text(errors="replace")[:8000]
    except OSError:
        return ""
