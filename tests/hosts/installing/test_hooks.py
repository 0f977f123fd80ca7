"""The handlers that the hosts are given, run as a host would run them."""

import json
import subprocess
import sys

import pytest

from handrail.hosts.installing import commands, entries
from handrail.hosts.registry import SPECS
from handrail.settings import locate
from tests.support.programs import require

PARTS = {spec.name: spec.part("install") for spec in SPECS}
HOOKS = {name: part.HOOKS for name, part in PARTS.items() if hasattr(part, "HOOKS")}
PROBE = '{"hook_event_name": "HandrailProbe"}'
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
slow = pytest.mark.slow


def handlers(box, host, on_windows, **more):
    locations = locate(box.env | {"COMSPEC": "cmd.exe"}, hosts=SPECS, **more)
    text = HOOKS[host].added("", locations, on_windows=on_windows)
    return entries.handlers_in(json.loads(text), flat=HOOKS[host].flat)


def run(box, handler, payload="{}"):
    argv = command = entries.command_of(handler)
    if isinstance(command, str):
        is_powershell = command.startswith("& ")
        argv = [require("pwsh"), "-NoProfile", "-Command", command] if is_powershell else [require("sh"), "-c", command]
    env = {name: value for name, value in box.env.items() if name != "HANDRAIL_STATE"}
    env |= {"HANDRAIL_RESIDENT": "0", "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    return subprocess.run(argv, input=payload, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("host", "on_windows"),
    [pytest.param("gemini", False, marks=posix_only), pytest.param("gemini", True, marks=slow), ("claude-code", True)],
)
def test_a_handler_survives_spaces_quotes_and_chinese(box, host, on_windows):
    state = str(box.path("我的 $state & it's ‘here’"))
    done = run(box, handlers(box, host, on_windows, state=state)[HOOKS[host].before], PROBE)
    assert (done.returncode, json.loads(done.stdout)) == (0, {"state": state})


@pytest.mark.parametrize(("owner", "name"), [(sys, "executable"), (commands, "CLIENT")], ids=["python", "client"])
@pytest.mark.parametrize(
    ("host", "on_windows"),
    [*(pytest.param(host, False, marks=posix_only) for host in HOOKS), pytest.param("gemini", True, marks=slow)],
)
def test_once_the_package_is_gone_only_a_call_is_refused_and_with_the_way_out(
    box, monkeypatch, host, on_windows, owner, name
):
    monkeypatch.setattr(owner, name, str(box.path("gone/handrail/hosts/client.py")))
    hooks, found = HOOKS[host], handlers(box, host, on_windows)
    call, other = run(box, found[hooks.before]), run(box, found[hooks.others[0]])
    said = json.loads(call.stdout)["permissionDecisionReason"] if hooks.denial else call.stderr
    assert call.returncode == (0 if hooks.denial else 2)
    assert f"handrail install {host}" in said and hooks.file(box.locations) in said
    assert (other.returncode, other.stdout) == (0, "")


@slow
def test_where_a_call_starts_no_shell_the_way_out_comes_with_the_persons_message(box, monkeypatch):
    monkeypatch.setattr(commands, "CLIENT", str(box.path("gone/handrail/hosts/client.py")))
    found = handlers(box, "claude-code", True)
    assert "shell" not in found["PreToolUse"] and run(box, found["PreToolUse"]).returncode == 2
    message = run(box, found["UserPromptSubmit"])
    assert message.returncode == 1 and "handrail install claude-code" in message.stderr


@posix_only
@pytest.mark.parametrize(("state", "is_powershell"), [("state", False), ("my state", True)])
def test_qwen_is_given_a_line_for_cmd_that_bash_reads_too_unless_it_needs_quotes(
    box, monkeypatch, state, is_powershell
):
    monkeypatch.setattr(sys, "executable", "/gone/python")
    monkeypatch.setattr(commands, "CLIENT", "/gone/handrail/hosts/client.py")
    handler = handlers(box, "qwen", True, state=f"/{state}")["PreToolUse"]
    assert ("shell" in handler) == is_powershell
    if not is_powershell:
        done = run(box, handler)
        assert done.returncode == 2 and ".qwen/settings.json" in done.stderr


@posix_only
@slow
def test_a_client_that_is_stuck_dies_before_a_host_would_give_up_and_run_the_call(box):
    """Its input never ends, and its clock runs fast enough for the hosts' wait to be a second."""
    hurry = f"_signal.alarm = lambda seconds: _signal.setitimer(0, seconds / {commands.SECONDS})"
    start = f"import _signal, runpy, sys; {hurry}; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    python, *_, client = (argv := commands.hook_argv("qwen", str(box.state), pre=True))[:4]
    line = commands.hook_command([python, "-c", start, client, *argv[4:]], "bash", 2)
    with subprocess.Popen(["sh", "-c", line], stdin=subprocess.PIPE, env=box.env) as hook:
        assert hook.wait(30) == 2
