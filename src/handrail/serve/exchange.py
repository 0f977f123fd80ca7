"""The hook client's side of the exchange that `daemon.py` describes.

It runs for every tool call, outside the package, and imports nothing written in Python unless the daemon is away.
"""

import _socket
import marshal
import sys
import time

if sys.platform == "win32":
    import nt as system
else:
    import posix as system

DEADLINE = time.monotonic() + 50  # the hosts give a hook 60 seconds, and let the call run if it takes longer


def connect(state: str, cwd: str) -> _socket.socket | None:
    try:
        system.chdir(state + "/resident")  # so that the socket's path is short, however long the state's is
        try:
            with open("address", "rb") as file:
                _pid, family, address, knock, greeting = marshal.loads(file.read())
            line = _socket.socket(family)
            line.settimeout(2)
            line.connect(address)
        finally:
            system.chdir(cwd)
        line.sendall(knock)
        return line if line.recv(len(greeting)) == greeting else None
    except (OSError, EOFError, ValueError, TypeError):
        return None


def ask(line: _socket.socket, request: bytes) -> object:
    """Return the output, None if the daemon declines, or False if it dies."""
    line.settimeout(DEADLINE - time.monotonic())
    try:
        line.sendall(request)
        line.shutdown(_socket.SHUT_WR)
        return marshal.loads(b"".join(iter(lambda: line.recv(8192), b"")))
    except (ConnectionError, EOFError):
        return False


def mounts() -> str:
    """Name this process's view of the disk, which in a container differs even if the state folder is shared."""
    try:
        return system.readlink("/proc/self/ns/mnt")
    except OSError:
        return ""


def variable(name: str) -> str:
    if sys.platform == "win32":
        return system.environ.get(name, "")
    return system.environ.get(name.encode(), b"").decode(sys.getfilesystemencoding(), "surrogateescape")


def answer(client: str, host: str, event: str, state: str) -> bytes:
    state, stay = variable("HANDRAIL_STATE") or state, variable("HANDRAIL_RESIDENT") != "0"
    try:
        cwd = system.getcwd()
    except OSError:  # the agent has deleted it
        system.chdir(cwd := "/")
    payload = sys.stdin.buffer.read()
    identity = sys.executable, client, mounts()
    request = marshal.dumps((identity, host, event, payload, system.environ, cwd, system.getppid(), state))
    line = connect(state, cwd) if stay else None
    output = ask(line, request) if line else None
    if isinstance(output, bytes):
        return output
    decide = __import__("spawn").decide  # from this folder
    return bytes(decide(request, stay=stay, again=output is False, seconds=DEADLINE - time.monotonic()))


def main(client: str) -> None:
    if sys.platform != "win32":
        # If it is stuck where no deadline is kept, it dies in time for its command line to refuse the call.
        __import__("_signal").alarm(53)
    host, event, _flag, state = sys.argv[1:]
    sys.stdout.buffer.write(answer(client, host, event, state))
    sys.stdout.flush()
    system._exit(0)  # a proper shutdown would take a tenth of the time
