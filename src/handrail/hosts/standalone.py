"""Answering one hook event in a process of its own."""

from __future__ import annotations

import marshal
import sys

from handrail.guard import Guard
from handrail.hosts.hook import answer


def main() -> None:
    host, payload, env, pid, state = marshal.load(sys.stdin.buffer)
    with Guard(state=state, env=env) as guard:
        sys.stdout.buffer.write(answer(host, payload, guard, pid).encode())
