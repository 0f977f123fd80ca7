"""The hook client and the daemon, as real processes."""

import json
import marshal
import os
import shutil
import socket
import stat
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from handrail import Guard
from handrail.hosts import client, hook
from handrail.serve import daemon
from handrail.store import journal
from handrail.store.database import FORMAT
from tests.support.programs import require
from tests.support.serving import copy_package, eventually, get_stuck_on, kill_in_its_next_call

pytestmark = pytest.mark.slow
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets, modes and signals")


class Hooks:
    """Runs the client as Claude Code would."""

    def __init__(self, box):
        self.box, self.state, self.client, self.ids = box, box.state, client.__file__, iter(range(10**9))

    def run(self, payload, event="pre", cwd=None, flags=(), **env):
        argv = [sys.executable, "-I", "-S", *flags, self.client, "claude-code", event, "--state", str(self.state)]
        env = self.box.env | {"HANDRAIL_STATE": "", "HANDRAIL_RESIDENT": "1"} | env
        text = json.dumps({"session_id": "s", "permission_mode": "default"} | payload)
        return subprocess.run(argv, input=text, cwd=cwd, env=env, capture_output=True, text=True, timeout=120)

    def decide(self, tool, arguments, call=None, agent="", **options):
        payload = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments, "agent_id": agent}
        done = self.run(payload | {"tool_use_id": call or f"call-{next(self.ids)}"}, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {"permissionDecision": "allow"}

    def bash(self, command, **options):
        return self.decide("Bash", {"command": command}, **options)["permissionDecision"]

    def write(self, name, **options):
        return self.decide("Write", {"file_path": str(self.box.path(name)), "content": "x"}, **options)[
            "permissionDecision"
        ]

    def use_copy(self):
        """Run a copy of the package from now on, and return the folder that it is in."""
        packages = copy_package(self.box)
        self.client = str(packages / "handrail" / "hosts" / "client.py")
        return packages

    def address(self):
        return marshal.loads((self.state / "resident" / "address").read_bytes())

    def daemon(self):
        return psutil.Process(self.address()[0])

    def processes(self):
        """Return the live processes that this box's clients have started."""
        found = {}
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                ours = hook.__name__ in " ".join(process.cmdline())
                if ours and process.environ().get("TMPDIR") == str(self.box.tmp):
                    found[process] = process.ppid()
        return [process for process in found if process.pid not in found.values()]  # not Windows' launchers

    def imports(self, **options):
        """Return the modules that the client imports for one call."""
        done = self.run({"hook_event_name": "Stop"}, "event", flags=("-X", "importtime"), **options)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.fixture
def hooks(box, strict):
    hooks = Hooks(box)
    yield hooks
    for process in hooks.processes():
        with suppress(psutil.Error):
            process.kill()


def answer_with(package, text):
    with (package / "hosts" / "hook.py").open("a") as file:
        file.write(f"\ndef answer(*_, **__):\n    return {text!r}\n")


def test_the_first_call_leaves_a_daemon_that_the_next_reaches_with_builtins_alone(hooks):
    assert "subprocess" in hooks.imports()
    assert not hooks.imports() & {"os", "json", "socket", "handrail", "subprocess"}
    assert hooks.processes() == [hooks.daemon()]


def test_the_verdict_is_the_same_with_and_without_it(box, hooks):
    box.write("src/app.py")
    box.write("~/.ssh/config")
    commands = ["git status", "rm -rf src", "echo x > ~/.ssh/config"]
    alone = [hooks.bash(command, HANDRAIL_RESIDENT="0") for command in commands]
    assert hooks.processes() == []
    hooks.bash("true")
    assert [hooks.bash(command) for command in commands] == alone == ["allow", "deny", "ask"]


def test_each_call_brings_its_own_directory_and_environment_and_the_settings_are_read_again(box, hooks):
    box.write("sub/tree/file")
    assert hooks.bash('rm -r "$WHAT"', WHAT="tree") == "allow"
    first = hooks.daemon()
    assert hooks.bash('rm -r "$WHAT"', WHAT="tree", cwd=box.path("sub")) == "deny"
    assert hooks.bash('rm -r "$WHAT"', WHAT="nothing", cwd=box.path("sub")) == "allow"
    box.configure("mode = 'undoable'")
    assert hooks.bash("rm -r sub") == "allow"
    assert hooks.daemon() == first


def test_git_runs_in_each_calls_environment_and_not_in_the_daemons_first(box, hooks):
    require("git")
    box.write("src/app.py")
    settings = box.write("~/other.gitconfig", "[alias]\nwipe = !rm -r src\n")
    assert hooks.bash("git wipe") == "allow"
    first = hooks.daemon()
    assert hooks.bash("git wipe", GIT_CONFIG_GLOBAL=str(settings)) == "deny"
    assert hooks.daemon() == first


def test_a_client_with_another_config_folder_is_not_served(box, hooks):
    box.write("src/app.py")
    box.write("~/other/handrail/config.toml", "mode = 'undoable'")
    other = dict.fromkeys(("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(box.path("~/other")))
    assert hooks.bash("rm -r src", **other) == "allow"
    assert hooks.bash("rm -r src") == "deny"


def test_it_serves_only_its_own_program_and_makes_way_for_an_upgrade_or_an_edit(box, hooks):
    hooks.bash("true")
    first = hooks.daemon()
    packages = hooks.use_copy()
    assert "subprocess" in hooks.imports()
    assert daemon.stop(str(hooks.state))
    eventually(lambda: hooks.processes() == [])

    hooks.bash("true")
    assert hooks.daemon() != first
    shutil.copytree(packages / "handrail", packages / "next", copy_function=shutil.copy)
    answer_with(packages / "next", "upgraded")
    (packages / "handrail").rename(packages / "previous")
    (packages / "next").rename(packages / "handrail")
    assert hooks.run({}).stdout == "upgraded"

    eventually(lambda: hooks.run({}) and "subprocess" not in hooks.imports())
    answer_with(packages / "handrail", "edited")
    eventually(lambda: hooks.run({}).stdout == "edited")


def test_of_many_that_start_at_once_exactly_one_stays(hooks):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(hooks.bash, ["true"] * 6)) == {"allow"}
    eventually(lambda: hooks.processes() == [hooks.daemon()])


@posix
def test_it_is_private_detached_and_works_under_a_long_path(box, hooks):
    hooks.state = box.home / ("long-" * 30) / "state"
    hooks.bash("true")
    assert "subprocess" not in hooks.imports()
    assert stat.S_IMODE((hooks.state / "resident").stat().st_mode) == 0o700
    assert os.getsid(hooks.daemon().pid) != os.getsid(0)
    assert hooks.daemon().cwd() == "/"


def test_it_says_nothing_to_one_who_lacks_the_secret(hooks, monkeypatch):
    hooks.bash("true")
    _, family, address, knock, _ = hooks.address()
    monkeypatch.chdir(hooks.state / "resident")
    with socket.socket(family) as line:
        line.connect(address)
        line.sendall(bytes(len(knock)))
        assert line.recv(1) == b""


def start_with(box, setting):
    """Start a daemon for some other client, with one of its constants changed."""
    box.state.mkdir(parents=True)
    request = ((), "claude-code", "event", b"{}", box.env, str(box.project), 1, str(box.state))
    code = f"import {daemon.__name__} as daemon; daemon.{setting}; import {hook.__name__} as hook; hook.main()"
    process = subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with process.stdin, process.stdout:
        marshal.dump((marshal.dumps(request), True, False), process.stdin)
        process.stdin.flush()
        marshal.load(process.stdout)
    return process


def test_it_exits_when_idle(box, hooks):
    assert start_with(box, "IDLE_SECONDS = 0.1").wait(60) == 0
    assert (box.state / "resident" / "daemon.lock").exists()
    assert not (box.state / "resident" / "address").exists()


@posix
@pytest.mark.parametrize("replaced", [False, True])
def test_it_exits_when_its_state_folder_goes(box, hooks, replaced):
    first = start_with(box, "ADDRESS_SECONDS = 0.1")
    shutil.rmtree(hooks.state)
    if replaced:
        assert hooks.bash("true") == "allow"
    assert first.wait(60) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="counts the wake-ups of each thread")
def test_while_idle_it_does_not_wake(hooks):
    def wake_ups():
        return sum(psutil.Process(thread.id).num_ctx_switches().voluntary for thread in hooks.daemon().threads())

    def sleeps_through(seconds):
        before = wake_ups()
        time.sleep(seconds)
        return wake_ups() == before

    hooks.bash("true")
    hooks.bash("./build")
    eventually(lambda: sleeps_through(2.5))


def test_from_its_first_event_it_saves_what_the_person_writes_between_calls(box, hooks, store):
    box.git("init")
    hooks.run({"hook_event_name": "SessionStart", "cwd": str(box.project)}, "event")
    box.write("notes.txt")
    eventually(lambda: store.value("SELECT count(*) FROM changes WHERE path = 'notes.txt'"))


def test_it_says_so_and_makes_way_when_a_newer_handrail_has_upgraded_the_store(box, hooks, store):
    hooks.bash("true")
    store.db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    for _ in ("by the daemon", "by a fresh process, which does not stay"):
        assert "newer Handrail" in hooks.decide("Bash", {"command": "touch a"})["permissionDecisionReason"]
        eventually(lambda: hooks.processes() == [])
    assert "makes way, because a newer Handrail" in (box.state / "handrail.log").read_text()


def test_a_call_that_gets_it_stuck_is_refused_with_the_cause_and_the_others_are_served(box, hooks):
    get_stuck_on(hooks.use_copy(), box.path("stuck"), box.path("waiting"))
    box.write("~/.ssh/config")
    hooks.bash("true")
    first = hooks.daemon()
    with ThreadPoolExecutor() as pool:
        bystander = pool.submit(hooks.write, "waiting", agent="another")
        eventually(box.path("waiting").exists)
        call = {"tool_name": "Write", "tool_input": {"file_path": str(box.path("stuck")), "content": ""}}
        stuck = pool.submit(hooks.run, {"hook_event_name": "PreToolUse", **call})
        eventually(box.path("stuck").exists)
        assert [hooks.bash("echo x > ~/.ssh/config"), bystander.result()] == ["ask", "allow"]
    assert stuck.result().returncode == 2
    assert "got stuck (in guard" in stuck.result().stderr
    assert "in _stick" in (box.state / "handrail.log").read_text()
    assert hooks.bash("true") == "allow"
    assert first not in hooks.processes()
    eventually(lambda: hooks.bash("true") and hooks.processes() == [hooks.daemon()])


def test_once_idle_it_makes_way_for_a_client_that_it_cannot_serve(box, hooks):
    other = start_with(box, "YIELD_SECONDS = 0")
    assert hooks.bash("true") == "allow"
    assert other.wait(60) == 0


@posix
@pytest.mark.parametrize("fate", ["kill", "suspend"])
def test_one_that_is_dead_or_stuck_is_passed_over(box, hooks, fate):
    box.write("src/app.py")
    hooks.bash("true")
    getattr(hooks.daemon(), fate)()
    assert hooks.bash("rm -r src") == "deny"


def test_a_call_that_it_reserved_for_before_dying_is_charged_once(box, hooks):
    box.configure("maxMutationsPerTurn = 2")

    def reserve_and_die(listener):
        with listener.accept()[0] as line, line.makefile("rb") as request:
            line.sendall(line.recv(1))
            event = daemon.Event.of(request.read())
            with Guard(state=event.state, env=event.env) as guard:
                return event.answered(hook.answer, guard)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        address = (0, int(listener.family), listener.getsockname(), b"k", b"k")
        box.write("~/.local/state/handrail/resident/address", marshal.dumps(address))
        died = pool.submit(reserve_and_die, listener)
        assert hooks.write("a") == "allow"
        assert died.result(60) == b""
    assert [hooks.write("b"), hooks.write("c")] == ["allow", "deny"]


@posix
@pytest.mark.parametrize(("command", "verdict"), [("echo x > a", "allow"), ("echo x > ~/.ssh/config", "ask")])
def test_a_call_that_it_is_killed_in_the_middle_of_is_decided_all_the_same(box, hooks, store, command, verdict):
    box.write("~/.ssh/config")
    hooks.bash("true")
    kill_in_its_next_call(killed := hooks.daemon(), store)
    assert hooks.bash(command, call="cut-off") == verdict
    assert killed not in hooks.processes()
    assert len(store.rows("SELECT * FROM calls WHERE host_id = 'cut-off' AND writes")) == 1


@pytest.mark.parametrize(("event", "status"), [("pre", 2), ("event", 0)])
def test_a_broken_install_blocks_a_call_but_no_other_event(box, hooks, event, status):
    hooks.use_copy()
    box.write("~/packages/handrail/__init__.py", "raise ImportError('half upgraded')")
    done = hooks.run({}, event)
    assert (done.returncode, done.stdout) == (status, "")
    assert "half upgraded" in done.stderr


@pytest.mark.parametrize("killing", [False, True], ids=["undisturbed", "the daemon is killed"])
def test_16_agents_at_once_lose_no_record_and_pass_no_limit(box, hooks, store, killing):
    """HANDRAIL_TEST_SECONDS makes it go on, turn after turn."""
    box.configure("budgetScope = 'request'\nmaxFilesPerTurn = 20")
    deadline, turns = time.monotonic() + float(os.environ.get("HANDRAIL_TEST_SECONDS", 0)), 0
    first_written = threading.Lock()

    def work(agent):
        for name in (f"{turns}-{agent}-{step}" for step in range(3)):
            if hooks.write(name, call=name, agent=f"agent-{agent}") == "allow":
                box.write(name)
                hooks.run(
                    {"hook_event_name": "PostToolUse", "tool_use_id": name, "agent_id": f"agent-{agent}"}, "event"
                )
                if killing and first_written.acquire(blocking=False):
                    hooks.daemon().kill()

    while not turns or time.monotonic() < deadline:
        turns, first_written = turns + 1, threading.Lock()
        hooks.run({"hook_event_name": "UserPromptSubmit", "prompt": f"turn {turns}"}, "event")
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(work, range(16)))
        assert len(list(box.project.glob(f"{turns}-*"))) == 20

    assert {row["path"] for row in store.rows("SELECT path FROM changes")} == set(os.listdir(box.project))
    refusals = journal.count(store, "guard-block", 0)
    assert refusals >= 28 * turns if killing else refusals == 28 * turns
    assert journal.count(store, "guard-error", 0) == 0
