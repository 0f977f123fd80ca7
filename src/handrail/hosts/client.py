"""What a host's hook runs: `python -I -S client.py HOST EVENT --state DIR`.

A script is compiled anew for every run, so the work is in `serve/exchange.py`, whose bytecode is kept.
"""

import sys


def main() -> int:
    try:
        host, event, _flag, state = sys.argv[1:]
        sys.path.append(__file__[: -len("hosts/client.py")] + "serve")  # importing the package would take far longer
        sys.stdout.buffer.write(__import__("exchange").answer(__file__, host, event, state))
        sys.stdout.flush()
    except BaseException as error:
        print(f"[handrail] could not check this call: {error}. Ask the user to run `handrail doctor`.", file=sys.stderr)
        return 0 if sys.argv[2:3] == ["event"] else 2  # 2 blocks, which after a call or a prompt would do harm
    return 0


if __name__ == "__main__":
    if sys.platform != "win32":
        # If it is stuck where no deadline is kept, it dies in time for its command line to refuse the call.
        __import__("_signal").alarm(53)
    # A proper shutdown would take a tenth of the time.
    __import__("nt" if sys.platform == "win32" else "posix")._exit(main())
