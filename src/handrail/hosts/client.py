"""What a host's hook runs: `python -I -S client.py HOST EVENT --state DIR`.

It is compiled and run for every tool call, so it stays short, and imports nothing written in Python
unless the daemon is out of reach. `serve/daemon.py` describes the exchange.
"""

import _socket
import marshal
import sys
import time

if sys.platform == "win32":
    import nt as system
else:
    import posix as system

DEADLINE = time.monotonic() + 55  # the hosts give a hook 60 seconds, and let the call run if it takes longer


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
        return marshal.loads(b"".join(iter(lambda: line.recv(65536), b"")))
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


def answer(host: str, event: str, state: str) -> bytes:
    state, stay = variable("HANDRAIL_STATE") or state, variable("HANDRAIL_RESIDENT") != "0"
    try:
        cwd = system.getcwd()
    except OSError:  # the agent has deleted it
        system.chdir(cwd := "/")
    payload = sys.stdin.buffer.read()
    identity = sys.executable, __file__, mounts()
    request = marshal.dumps((identity, host, event, payload, system.environ, cwd, system.getppid(), state))
    line = connect(state, cwd) if stay else None
    output = ask(line, request) if line else None
    if isinstance(output, bytes):
        return output

    from runpy import run_path

    decide = run_path(__file__[: -len("hosts/client.py")] + "serve/spawn.py")["decide"]
    return bytes(decide(request, stay=stay, again=output is False, seconds=DEADLINE - time.monotonic()))


def main() -> int:
    try:
        host, event, _flag, state = sys.argv[1:]
        sys.stdout.buffer.write(answer(host, event, state))
        sys.stdout.flush()
    except BaseException as error:
        print(f"[handrail] could not check this call: {error}. Ask the user to run `handrail doctor`.", file=sys.stderr)
        return 0 if sys.argv[2:3] == ["event"] else 2  # 2 blocks, which after a call or a prompt would do harm
    return 0


if __name__ == "__main__":
    system._exit(main())  # a proper shutdown would take a tenth of the time
