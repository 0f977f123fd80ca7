"""Asking `codex app-server` which hooks Codex would run here."""

from __future__ import annotations

import json
import os
import subprocess
import threading
from contextlib import suppress
from typing import Any

import psutil

from handrail.errors import HandrailError
from handrail.hosts.events import Payload
from handrail.model import Environment

SECONDS = 30


def listed_hooks(program: str, env: Environment) -> list[Payload]:
    """Return each hook with its `key`, `command`, `currentHash` and `trustStatus`."""
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    try:
        with subprocess.Popen([program, "app-server"], env=dict(env), encoding="utf-8", **pipes) as server:
            deadline = threading.Timer(SECONDS, _end, [server.pid])
            deadline.start()
            try:
                _request(server, "initialize", {"clientInfo": {"name": "handrail", "version": "1"}})
                return list(_request(server, "hooks/list", {"cwds": [os.getcwd()]})["data"][0]["hooks"])
            finally:
                server.communicate()  # it ends when its input does
                deadline.cancel()
    except (OSError, ValueError, LookupError) as error:
        raise HandrailError(
            f"`codex app-server` did not say whether the hooks are trusted ({error}). Look at /hooks in Codex."
        ) from error


def _request(server: subprocess.Popen[str], method: str, params: Payload) -> Any:
    assert server.stdin and server.stdout
    print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
    for message in map(json.loads, server.stdout):
        if message.get("id") == method and "result" in message:
            return message["result"]
        if message.get("id") == method:
            raise ValueError(message.get("error"))
    raise ValueError("no answer")


def _end(pid: int) -> None:
    """End the server. From npm, `codex` is a launcher whose child holds the pipes."""
    with suppress(psutil.Error):
        launcher = psutil.Process(pid)
        for process in (*launcher.children(recursive=True), launcher):
            process.kill()
