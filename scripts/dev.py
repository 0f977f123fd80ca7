"""Set up .venv in a clone, then run the demo, the tests or the benchmark in it.

python3 scripts/dev.py demo
python3 scripts/dev.py test [PYTEST ARGUMENTS]     every test
python3 scripts/dev.py quick [PYTEST ARGUMENTS]    those that are not slow
python3 scripts/dev.py benchmark [--help]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {
    "demo": (".", ["handrail", "demo"]),
    "test": (".[test]", ["pytest", "--numprocesses", "auto", "--dist", "worksteal"]),
    "quick": (".[test]", ["pytest", "--numprocesses", "auto", "--dist", "worksteal", "-m", "not slow"]),
    "benchmark": (".[test]", ["benchmarks"]),
}


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, module = TASKS[sys.argv[1]]
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", requirement]
    return subprocess.call(install, cwd=ROOT) or subprocess.call([PYTHON, "-m", *module, *sys.argv[2:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
