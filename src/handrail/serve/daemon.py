"""The process that answers hook clients, so that a tool call does not wait for Python to import Handrail.

A client that reaches none starts one, which decides that call and then stays, unless another holds the lock.

`<state>/resident/address` says where it listens, with two secrets. The client sends the first and must hear the second
before it sends its request: so each side knows that the other can read the state folder, and a process that is stuck
is never handed a call that the client then decides as well. The reply is the hook's output, or None to decline.
"""

from __future__ import annotations

import hmac
import marshal
import os
import secrets
import socket
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from handrail.guard import Guard
from handrail.model import Call, Verdict
from handrail.serve.pool import Server
from handrail.settings import HostSpec, locate
from handrail.system.files import replace_file

IDLE_SECONDS = 15 * 60
YIELD_SECONDS = 30  # when it has been idle for this long, it makes way for a client that it cannot serve
KNOCK_SECONDS = 5
LOOK_SECONDS = 1  # between looks at the address and the whole program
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
        spelt = str.upper if sys.platform == "win32" else os.fsdecode
        env = {spelt(name): os.fsdecode(value) for name, value in raw.items()} | {"PWD": cwd}
        return cls(host, event == "pre", payload, env, pid, state, (*identity, *map(env.get, FIXED_AT_START)))

    def answered(self, answer: Answer, guard: Guard) -> bytes:
        return answer(self.host, self.payload, guard, self.pid, self.pre).encode()


class SecondAttempt(Guard):
    """Decides a call that a daemon was deciding when it died, and may have reserved for."""

    def before_call(self, call: Call) -> Verdict:
        with suppress(Exception):  # whatever stops this stops the call too, with its cause
            self.after_call(call.agent, call.id, ok=False, reported=False)
        return super().before_call(call)


class Watch:
    """Tells whether any of these files has changed."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files = list(files)
        self._first = self._stamps()

    def changed(self) -> bool:
        return self._stamps() != self._first

    def _stamps(self) -> object:
        try:
            return [(info.st_ino, info.st_size, info.st_mtime_ns) for info in map(os.stat, self._files)]
        except OSError:
            return None


def main(hosts: Sequence[HostSpec], answer: Answer) -> None:
    request, stay, again = marshal.load(sys.stdin.buffer)
    event = Event.of(request)
    reply, sys.stdout = sys.stdout.buffer, sys.stderr
    with (SecondAttempt if again else Guard)(hosts, state=event.state, env=event.env) as guard:
        output = event.answered(answer, guard)
    with ExitStack() as held:
        daemon = None
        with suppress(OSError):  # another is running, or the state folder cannot hold one
            daemon = Daemon(event, held, hosts, answer) if stay else None
        marshal.dump(output, reply)
        reply.flush()
        if daemon:
            _let_go_of_the_client()
            daemon.serve()


def stop(state: str) -> None:
    """Have the daemon, if there is one, finish its calls and exit."""
    Path(state, "resident", "address").unlink(missing_ok=True)


class Daemon:
    def __init__(self, first: Event, held: ExitStack, hosts: Sequence[HostSpec], answer: Answer) -> None:
        """Take the lock and listen, or raise OSError. `held` releases both."""
        self._server = Server(hosts, locate(first.env, state=first.state).state)
        self._decide = answer
        self._client, self._held, self._served = first.client, held, time.monotonic()
        folder = Path(self._server.state, "resident")
        folder.mkdir(mode=0o700, exist_ok=True)
        _lock(held.enter_context(open(folder / "lock", "ab")).fileno())  # noqa: SIM115
        self._listener, address = _listen(folder)
        held.enter_context(self._listener)
        self._knock, self._greeting = secrets.token_bytes(16), secrets.token_bytes(16)
        self._address = folder / "address"
        self._published = marshal.dumps((os.getpid(), int(self._listener.family), address, self._knock, self._greeting))
        replace_file(str(self._address), self._published, mode=0o600)
        held.callback(self._unpublish)
        # An upgrade replaces every file, so each call looks at two. The rest are for edits in a checkout.
        self._installation = Watch([__file__, sys.executable])
        self._sources = Watch(map(str, PACKAGE.glob("**/*.py")))

    def serve(self) -> None:
        self._server.serve(self._connections(), self._answer)

    def _connections(self) -> Iterator[socket.socket]:
        self._listener.settimeout(LOOK_SECONDS)
        looked = time.monotonic()
        # Leaving releases the lock, so that a successor can start while the last calls are finished.
        with self._held:
            while time.monotonic() - self._served < IDLE_SECONDS:
                if time.monotonic() - looked >= LOOK_SECONDS:
                    if self._server.hung or self._sources.changed() or not self._is_published():
                        return
                    looked = time.monotonic()
                with suppress(TimeoutError):
                    yield self._listener.accept()[0]

    def _answer(self, line: socket.socket) -> None:
        with line, suppress(OSError, EOFError):  # the client has gone
            line.settimeout(KNOCK_SECONDS)
            if not hmac.compare_digest(line.recv(len(self._knock)), self._knock):
                return
            line.sendall(self._greeting)
            event = Event.of(b"".join(iter(lambda: line.recv(1 << 16), b"")))
            output = None
            if self._installation.changed():
                self._unpublish()
            elif event.client == self._client:
                self._served = time.monotonic()
                with self._server.guard(event.env) as guard:
                    output = event.answered(self._decide, guard)
            elif time.monotonic() - self._served > YIELD_SECONDS:
                self._unpublish()
            line.sendall(marshal.dumps(output))

    def _is_published(self) -> bool:
        try:
            return self._address.read_bytes() == self._published
        except OSError:
            return False

    def _unpublish(self) -> None:
        if self._is_published():
            stop(self._server.state)


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _listen(folder: Path) -> tuple[socket.socket, str | tuple[str, int]]:
    if sys.platform == "win32":
        listener = socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN)
        return listener, listener.getsockname()
    os.chdir(folder)  # a socket's path may be only about 100 bytes long
    Path("socket").unlink(missing_ok=True)
    return socket.create_server("socket", family=socket.AF_UNIX, backlog=socket.SOMAXCONN), "socket"


def _let_go_of_the_client() -> None:
    os.chdir(Path(sys.executable).anchor)
    with open(os.devnull, "r+b") as nowhere:
        for descriptor in (0, 1, 2):
            os.dup2(nowhere.fileno(), descriptor)
