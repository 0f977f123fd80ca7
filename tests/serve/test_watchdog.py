import subprocess
import sys

import pytest

START = "import re, time; from handrail.serve import watchdog as w; w.STALL_SECONDS, w.BEAT_SECONDS = 1, 0.05\n"
SLOW_MATCH = "re.match('(a+)+$', 'a' * 64 + 'b')"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("work", "is_ended"),
    [
        (f"with w.watchdog(): {SLOW_MATCH}", True),
        ("with w.watchdog(0.1):\n while True: pass", True),
        ("with w.watchdog(): time.sleep(1.5)", False),
        ("with w.watchdog(0.1): pass\ntime.sleep(1.5)", False),
    ],
    ids=["a stall", "work past its time", "long work", "after the work"],
)
def test_it_ends_a_process_that_is_stuck_and_no_other(work, is_ended):
    done = subprocess.run([sys.executable, "-c", START + work], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.startswith("Timeout (")) == (int(is_ended), is_ended)
