import itertools
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from handrail.history import attribution, calls, results, timeline
from handrail.history.points import Cause
from handrail.system import processes
from tests.support.programs import require
from tests.support.watching import Conversation

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


@pytest.fixture
def one(box, store):
    box.write("a", "0")
    return Conversation(box, store)


@pytest.fixture
def other(box, store):
    return Conversation(box, store, "other")


@pytest.fixture
def repo(box, one):
    """On `main`, where `a` is "0". On `side` it is "1", and there is `d/b`."""
    require("git")
    box.git("init", "-qb", "main")
    box.git("add", ".")
    box.git("commit", "-qm", "First")
    box.git("switch", "-qc", "side")
    box.write("a", "1")
    box.write("d/b", "b")
    box.git("add", ".")
    box.git("commit", "-qm", "Second")
    box.git("switch", "-q", "main")


@contextmanager
def job(command="sleep 60 & echo $!"):
    """Leave a process running, as a command does. It prints the id, by which it is ended."""
    with subprocess.Popen([require("sh"), "-c", command], stdout=subprocess.PIPE) as shell:
        process = processes.identify(int(shell.stdout.readline()))
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(process.pid).kill()
        while processes.is_alive(process):
            time.sleep(0.005)


def wait(store, seconds):
    store.run("UPDATE points SET at = at - ?", seconds)
    store.run("UPDATE calls SET opened = opened - ?1, closed = closed - ?1", seconds)


def test_what_was_foreseen_is_told_from_what_was_observed(box, one):
    one.run(lambda: (box.write("a", "1"), box.write("b", "b")), one.effect("modify", "a"))
    assert one.rows() == [("a", b"0", b"1"), ("b", None, b"b", "observed")]


def test_changes_between_calls_are_the_persons_and_are_kept_as_theirs(box, one):
    one.run(lambda: box.write("a", "1"))
    box.write("a", "mine")
    one.run(lambda: box.write("a", "2"))
    assert one.authors("a") == [("agent", b"1"), ("person", b"mine"), ("agent", b"2")]


@pytest.mark.parametrize(("reported", "doubt"), [(True, []), (False, ["late"])])
def test_what_is_seen_while_a_call_runs_is_certain_once_its_result_comes(box, one, reported, doubt):
    call = one.open()
    box.write("a", "1")
    one.point()
    assert one.rows() == [("a", b"0", b"1", "observed", "late")]
    assert (one.finish(call, reported=reported), one.rows()) == (True, [("a", b"0", b"1", "observed", *doubt)])


ORDERS = [order for order in sorted(set(itertools.permutations("xxxyyy"))) if order[0] == "x"]


@pytest.mark.parametrize("name", ["a", "~/outside"])
@pytest.mark.parametrize("order", ["".join(order) for order in ORDERS[::2]] + ["xxyyzzzyx", "xyzxyzzxy"])
def test_however_calls_overlap_their_rows_lead_from_the_first_content_to_the_last(box, one, order, name):
    """Each letter's three turns are to open, to write and to finish."""
    path, opened = box.write(name, "0"), {}
    for place, letter in enumerate(order):
        step = order[:place].count(letter)
        if step == 0:
            opened[letter] = one.open(extras=[path])
        elif step == 1:
            path.write_text(letter)
        else:
            one.finish(opened[letter])
    olds, news, flags = zip(*[(old, new, flags) for _, old, new, *flags in one.rows()], strict=True)
    assert ((*olds, path.read_bytes()), set(map(tuple, flags))) == ((b"0", *news), {("observed",)})


def test_an_edit_that_never_ran_takes_no_credit_for_the_persons_or_a_later_one(box, one):
    refused = one.open(one.effect("modify", "a"))
    box.write("b", "mine")
    one.run(lambda: box.write("a", "1"), one.effect("modify", "a"))
    assert (one.finish(refused, reported=False), one.rows()) == (False, [("a", b"0", b"1")])


def test_what_either_of_two_conversations_may_have_done_is_contested_in_both(box, one, other):
    mine, theirs = one.open(), other.open()
    box.write("a", "1")
    one.finish(mine)
    other.finish(theirs)
    assert one.rows() == other.rows() == [("a", b"0", b"1", "observed", "contested")]


@pytest.mark.parametrize("first", ["mine", "theirs"])
@pytest.mark.parametrize(("workspace", "name"), [(".", "a"), ("sub", "sub/a"), ("~/elsewhere", "a")])
def test_another_conversations_edit_stays_its_own(box, store, one, first, workspace, name):
    box.write(f"{workspace}/a", "0")
    other = Conversation(box, store, "other", workspace)
    opened = {"mine": (one, one.open()), "theirs": (other, other.open(other.effect("modify", name)))}
    box.write(name, "1")
    for key in sorted(opened, key=lambda key: key != first):
        opened[key][0].finish(opened[key][1])
    assert (one.rows(), other.rows(), one.authors(name)) == ([], [(name, b"0", b"1")], [("agent", b"1")])


def test_two_conversations_that_foresee_one_path_contest_it(box, one, other):
    other.open(other.effect("modify", "a"))
    one.run(lambda: box.write("a", "1"), one.effect("modify", "a"))
    assert one.rows() == [("a", b"0", b"1", "contested")]


@pytest.mark.parametrize("rival", ["finished", "elsewhere", "on another file", "dead", "abandoned"])
def test_a_call_that_cannot_have_made_a_change_does_not_contest_it(box, store, one, rival, monkeypatch):
    box.write("~/elsewhere/a")
    other = Conversation(box, store, "other", "~/elsewhere" if rival == "elsewhere" else ".")
    effects = [other.effect("create", "b")] if rival == "on another file" else []
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as host:
        cwd = "~/elsewhere" if rival == "elsewhere" else "."
        call = other.open(*effects, cwd=cwd, host=host.pid if rival == "dead" else None)
        host.communicate(b"\n")
    if rival == "finished":
        other.finish(call)
    elif rival == "abandoned":
        monkeypatch.setattr(attribution, "ABANDONED_SECONDS", 0)
    one.run(lambda: box.write("a", "1"))
    assert one.rows() == [("a", b"0", b"1", "observed")]


@pytest.mark.parametrize("sign", ["names it", "runs in its folder", "runs in its work tree", "foresees it"])
def test_of_eight_agents_at_once_each_keeps_the_deletion_that_only_it_can_have_made(box, store, sign):
    agents = {f"part{number}": Conversation(box, store, str(number)) for number in range(8)}
    opened = {}
    for folder in agents:
        box.write(f"{folder}/f", folder)
        if sign == "runs in its work tree":
            box.write(f"{folder}/.git", "gitdir: elsewhere")
    bystander = Conversation(box, store, "bystander")
    if sign != "runs in its folder":
        bystander.open()
    for folder, agent in agents.items():
        effects = [agent.effect("delete", f"{folder}/f")] if sign == "foresees it" else []
        extras = [box.path(f"{folder}/f")] if sign == "names it" else []
        opened[folder] = agent.open(*effects, extras=extras, cwd=folder if sign.startswith("runs") else ".")
    for folder in agents:
        box.path(f"{folder}/f").unlink()
    for folder, agent in agents.items():
        agent.finish(opened[folder])
    flags = [] if sign == "foresees it" else ["observed"]
    assert [agent.rows() for agent in agents.values()] == [[(f"{f}/f", f.encode(), None, *flags)] for f in agents]
    assert bystander.rows() == []


@posix
@pytest.mark.parametrize(
    "command",
    [
        "sleep 60 & echo $!",
        "nohup sleep 60 >/dev/null 2>&1 & echo $!",
        "setsid sh -c 'cd /; echo $$; PWD=$OLDPWD exec sleep 60' &",
    ],
)
def test_while_a_job_lives_changes_are_uncertain_and_belong_to_the_turn_that_started_it(box, one, command):
    require("setsid")
    call, first = one.open(runs=True), one.current.turn
    with job(command):
        one.finish(call)
        one.next_turn()
        one.point(Cause.MESSAGE)
        box.write("a", "1")
        one.run(lambda: box.write("b", "b"), one.effect("create", "b"))
        box.write("a", "2")
    one.point()
    box.write("a", "mine")
    one.point()
    assert one.rows(first) == [("a", b"0", b"1", "observed", "job"), ("a", b"1", b"2", "observed", "job")]
    assert (one.rows(), one.authors("a")[-1]) == ([("b", None, b"b")], ("person", b"mine"))


@posix
def test_a_later_turns_program_and_an_earlier_turns_job_share_a_change(box, one):
    call, first = one.open(runs=True), one.current.turn
    with job():
        one.finish(call)
        one.run(lambda: box.write("a", "1"))
        one.next_turn()
        one.run(lambda: box.write("a", "2"))
    shared = ("a", b"1", b"2", "observed", "job")
    assert (one.rows(first), one.rows()) == ([("a", b"0", b"1", "observed"), shared], [shared])


@posix
def test_a_daemon_that_was_started_elsewhere_is_no_job(box, one):
    call = one.open(runs=True)
    with job(f"cd {box.tmp}; sleep 60 & echo $!"):
        one.finish(call)
        box.write("a", "mine")
        one.point()
    assert one.authors("a") == [("person", b"mine")]


def test_a_job_whose_process_cannot_be_seen_lasts_until_the_next_message(box, one):
    one.run(lambda: None, background=True)
    for text, cause in (("1", Cause.TURN_END), ("2", Cause.MESSAGE), ("mine", Cause.SAVE)):
        box.write("a", text)
        one.point(cause)
    assert one.authors("a") == [("agent", b"1"), ("agent", b"2"), ("person", b"mine")]


@pytest.mark.parametrize(
    ("how", "stood", "author"),
    [
        ("prompted", 3, "person"),
        ("prompted", 1, "agent"),
        ("timed", 3, "person"),
        ("timed", 1, "agent"),
        ("", 3, "agent"),
    ],
)
def test_what_stood_for_two_seconds_while_the_hosts_prompt_waited_is_the_persons(box, store, one, how, stood, author):
    call = one.open(one.effect("overwrite", "a"), prompted=how == "prompted")
    box.write("a", "an hour of writing")
    box.write("b", "more of it")
    one.point()
    wait(store, stood)
    box.write("a", "1")
    one.finish(call, seconds=0.01 if how == "timed" else None)
    assert one.authors("a") == [(author, b"an hour of writing"), ("agent", b"1")]
    assert one.authors("b") == [(author, b"more of it")]


@posix
def test_the_early_changes_of_a_prompted_command_that_was_seen_to_run_are_its_own(box, store, one):
    call = one.open(prompted=True, runs=True, host=os.getpid())
    with subprocess.Popen([require("cat")], stdin=subprocess.PIPE):
        box.write("a", "1")
        one.point()
        time.sleep(0.05)
        box.write("b", "b")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(results, "STOOD_SECONDS", 0.04)
        one.finish(call)
    assert one.rows() == [("a", b"0", b"1", "observed"), ("b", None, b"b", "observed")]


@pytest.mark.parametrize(("seconds", "author"), [(1, "agent"), (results.HOOK_SECONDS + 1, "person")])
def test_a_call_lasts_until_the_host_says_that_its_hooks_have_run(box, store, one, seconds, author):
    call = one.open(one.effect("modify", "a"))
    box.write("a", "1")
    one.finish(call)
    wait(store, seconds)
    box.write("a", "formatted")
    calls.after_hooks(store, one.settings, one.site, call)
    box.write("a", "mine")
    one.point()
    assert one.authors("a") == [("agent", b"1"), (author, b"formatted"), ("person", b"mine")]


@posix
def test_where_the_host_does_not_say_an_edit_lasts_while_a_hook_beside_ours_runs(box, one):
    call = one.open(one.effect("modify", "a"), host=os.getpid())
    box.write("a", "1")
    with subprocess.Popen([require("cat")], stdin=subprocess.PIPE):
        one.finish(call)
        box.write("a", "formatted")
        box.write("b", "mine")
    one.point()
    box.write("a", "mine")
    one.point()
    assert one.rows() == [("a", b"0", b"1"), ("a", b"1", b"formatted")]


def doubts(one):
    made = timeline.turn_changes(one.store, timeline.turn(one.store, one.current.turn))
    return {one.name(change.path): change.doubt for change in made.spans}


def test_what_came_with_a_move_of_head_is_gits_and_the_rest_is_not(box, one, repo):
    one.run(lambda: (box.git("switch", "-q", "side"), box.write("c", "c")))
    assert doubts(one) == {"a": "git", "d": "git", "d/b": "git", "c": None}


@pytest.mark.parametrize("foreseen", [True, False])
def test_discarded_work_is_never_left_to_git(box, one, repo, foreseen):
    box.write("a", "work")
    effects = [one.effect("discard", "a", by_git=True)] if foreseen else []
    one.run(lambda: box.git("reset", "-q", "--hard", "side"), *effects)
    assert doubts(one)["a"] is None


def test_what_the_person_does_in_git_between_calls_is_not_the_turns(box, one, repo):
    one.run(lambda: None)
    box.git("branch", "-qD", "side")
    one.run(lambda: None)
    assert timeline.unforeseen_git(one.store, one.current.turn) == []
    one.run(lambda: box.git("branch", "new"))
    assert [span.certain for span in timeline.unforeseen_git(one.store, one.current.turn)] == [True]
