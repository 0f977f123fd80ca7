"""What a host's hook runs: `python -I -S client.py HOST EVENT --state DIR`.

A script is compiled anew for every run, so the work is in `serve/exchange.py`, whose bytecode is kept.
"""

import sys

if __name__ == "__main__":
    try:
        sys.path.append(__file__[: -len("hosts/client.py")] + "serve")  # importing the package would take far longer
        __import__("exchange").main(__file__)
    except BaseException as error:
        print(f"[handrail] could not check this call: {error}. Ask the user to run `handrail doctor`.", file=sys.stderr)
        sys.exit(0 if sys.argv[2:3] == ["event"] else 2)  # 2 blocks, which after a call or a prompt would do harm
