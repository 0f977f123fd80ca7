"""What a host's hook runs: `python -I -S client.py HOST EVENT --state DIR`.

It is compiled and run for every tool call, so it imports only what is built into the interpreter.
"""

import marshal
import sys

SECONDS = 55  # the hosts give a hook 60, and let the call run if it takes longer
START = "import site, sys; site.addsitedir(sys.argv[1]); from handrail.hosts.standalone import main; main()"


def decide_alone(request: bytes) -> bytes:
    """Decide in a child process, so that a hang or a crash there still ends in a refusal."""
    import os
    import subprocess

    packages = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    argv = [sys.executable, "-I", "-c", START, packages]
    try:
        done = subprocess.run(argv, input=request, capture_output=True, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"no verdict within {SECONDS} seconds") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(said or f"its process ended with status {done.returncode}")
    return done.stdout


def answer(host: str, state: str) -> bytes:
    import os

    env = dict(os.environ, PWD=os.getcwd())
    request = (host, sys.stdin.buffer.read(), env, os.getppid(), env.get("HANDRAIL_STATE") or state)
    return decide_alone(marshal.dumps(request))


def main() -> int:
    try:
        host, _event, _flag, state = sys.argv[1:]
        sys.stdout.buffer.write(answer(host, state))
        sys.stdout.flush()
    except BaseException as error:
        print(f"[handrail] could not check this call: {error}. Ask the user to run `handrail doctor`.", file=sys.stderr)
        return 0 if sys.argv[2:3] == ["event"] else 2  # 2 blocks, which after a call or a prompt would do harm
    return 0


if __name__ == "__main__":
    sys.exit(main())
