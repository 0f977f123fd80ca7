import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.page import HookedAgent, read_page

posix = pytest.mark.skipif(sys.platform == "win32", reason="it is stopped with a signal")


@contextmanager
def running(box, *args, stop=signal.SIGINT, **env):
    argv = [sys.executable, "-m", "handrail", *args]
    with subprocess.Popen(
        argv, env=box.env | env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)
        assert (process.wait(60), process.stderr.read()) == (0, "")


@pytest.fixture
def two_turns(actor):
    for prompt, name in (("Early work", "a.txt"), ("Late work", "b.txt")):
        actor.turn(prompt)
        actor.write(name)
        actor.guard.end_turn(actor.agent)


@posix
@pytest.mark.parametrize(
    ("what", "title"), [((), "Turn 2"), (("1",), "Turn 1"), (("a.txt",), "a.txt"), ((".",), "Turn 2")]
)
def test_it_prints_the_address_of_what_was_named_and_stops_on_ctrl_c(box, two_turns, what, title):
    with running(box, "open", *what, "--no-browser") as process:
        assert f"<title>{title} ·" in read_page(process.stdout.readline())


@posix
def test_the_browser_gets_an_address_of_its_own(box, two_turns):
    browser = box.write("~/browser", '#!/bin/sh\necho "$1"\n')
    browser.chmod(0o755)
    with running(box, "open", "--json", BROWSER=str(browser)) as process:
        printed = ""
        while not (line := process.stdout.readline()).startswith("http"):
            assert line
            printed += line
        assert json.loads(printed)["address"] != line.strip()
        assert "Late work" in read_page(line)


@pytest.mark.parametrize(("what", "error"), [("9", "there is no turn 9"), ("no.txt", "there is no saved version")])
def test_what_is_not_in_the_history_is_an_error(box, two_turns, what, error):
    done = box.handrail("open", what, "--no-browser")
    assert (done.returncode, done.stdout, error in done.stderr) == (1, "", True)


def test_a_port_that_is_taken_is_an_error(box):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = box.handrail("open", "--no-browser", "--port", port := taken.getsockname()[1])
    assert (done.returncode, f"port {port} cannot be used" in done.stderr) == (1, True)


@pytest.mark.parametrize("words", ["open", "demo --open"])
def test_an_agent_may_not_start_it_openly_or_from_a_program(box, actor, words):
    assert actor.shell(f"handrail {words} --no-browser").decision == "deny"
    runs = []
    HookedAgent(box, actor.guard).run(
        "./some-program", lambda: runs.append(box.handrail(*words.split(), "--no-browser"))
    )
    (done,) = runs
    assert (done.returncode, done.stdout, f"`handrail {words}` is for the person" in done.stderr) == (1, "", True)


@posix
def test_the_demo_shows_a_history_of_every_kind_and_leaves_nothing_behind(box):
    box.configure("mode = 'broken")
    with running(box, "demo", "--open", "--no-browser", stop=signal.SIGTERM) as process:
        page = read_page(process.stdout.readline())
    assert set(re.findall(r'class="entry ([^"]*)"', page)) >= {"turn lost", "turn", "edits", "rewind", "refusal"}
    assert "the-only-copy" not in page
    assert (box.state.exists(), list(box.tmp.iterdir())) == (False, [])
