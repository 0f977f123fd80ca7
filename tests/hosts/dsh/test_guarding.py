"""What the guard does inside real DSH, shown on the disk."""

import re
import sys

import pytest

from handrail.hosts.dsh import install
from handrail.store import snapshots as records
from tests.support.dsh import Dsh, bash, bystanders, patch, write
from tests.support.dsh_model import call, prompt_for, text_of

pytestmark = pytest.mark.host
sandboxes = pytest.mark.parametrize("sandbox", ["workspace-write", "danger-full-access"])

PROTECTED = "~/.dsh/profiles/web/cordis.patch.yml"


@pytest.fixture(autouse=True)
def installed(box):
    install.install(box.locations)


def request_in(result):
    return re.search(r"handrail allow (\w+)", result.text)[1]


def failures(results):
    return [result.failed for result in results]


def told(dsh):
    """Return all the text that the model was sent in the latest request."""
    request = [request for request in dsh.model.requests if request.get("tools")][-1]
    return text_of(request.get("system")) + "".join(text_of(message["content"]) for message in request["messages"])


@sandboxes
def test_the_13th_file_is_refused_and_a_new_turn_resets_the_budget(box, sandbox):
    with Dsh(box, sandbox=sandbox) as dsh:
        missing = call("edit", file_path="missing", old_string="a", new_string="b")
        failed, *results, status = dsh.turn(missing, [write(f"f{n}") for n in range(1, 14)], call("safety_status"))
        assert failed.failed, "and it gives its place in the budget back"
        assert failures(results) == [False] * 12 + [True]
        assert results[-1].text == (
            "Error: Change budget exceeded for this turn: files would reach 13/12. "
            f'Blocked path: "{box.path("f13")}". Raise the plugin limit or continue in a new user turn.'
        )
        assert {path.name for path in box.project.iterdir()} == {f"f{n}" for n in range(1, 13)}
        assert "budget: files 12/12" in status.text

        dsh.turn(write("f13"))
        assert box.path("f13").exists()
        assert "One turn may change 12 files" in told(dsh)


def test_a_profiles_limit_holds_and_a_sub_agent_has_a_budget_of_its_own(box):
    box.write("~/.dsh/profiles/sdk/cordis.patch.yml", "- id: change-budget\n  config:\n    maxFilesPerTurn: 2\n")
    task = call("subagent", description="help", prompt=prompt_for(write("c1"), write("c2"), write("c3")))
    with Dsh(box) as dsh:
        dsh.turn(write("p1"), write("p2"), task, write("p3"))
        dsh.wait_for_result(write("c3"))
    assert sorted(path.name for path in box.project.iterdir()) == ["c1", "c2", "p1", "p2"]

    assert box.handrail("rewind", "--yes").returncode == 0, "the sub-agent's changes belong to the person's turn"
    assert list(box.project.iterdir()) == []


@sandboxes
def test_protected_files_and_trees_stay_while_harmless_commands_run(box, sandbox):
    protected = box.path(PROTECTED)
    before = protected.read_bytes()
    box.write("src/app.py", "# never rm -rf\n")
    with Dsh(box, sandbox=sandbox, env={"KEYS": "withheld/by/dsh/"}) as dsh:
        _, *refused, grep = dsh.turn(
            call("read", file_path=str(protected)),
            write(protected),
            call("edit", file_path=str(protected), old_string="# Your", new_string="oops"),
            bash(f"echo oops > {PROTECTED}"),
            bash('echo oops > "$DSH_PROFILE_DIR/../web/cordis.patch.yml"'),
            bash("echo oops > cordis.patch.yml", workdir="../.dsh/profiles/web"),
            bash("rm -rf src"),
            bash('rm -rf "${KEYS}src"'),
            bash('grep -r "rm -rf" src'),
        )
    assert [result.failed and "[dsh-safety] blocked" in result.text for result in refused] == [True] * 7
    assert protected.read_bytes() == before
    assert box.path("src/app.py").exists()
    assert "src/app.py:# never rm -rf" in grep.text


def test_safe_delete_takes_the_file_in_the_agents_directory_and_undo_brings_it_back(box):
    box.write("notes/a.txt", "top\n")
    box.write("sub/notes/a.txt", "below\n")
    with Dsh(box) as dsh:
        _, deleted = dsh.turn(call("working_directory", cd="sub"), call("safe_delete", path="notes"))
        assert not box.path("sub/notes").exists()
        assert box.path("notes/a.txt").read_text() == "top\n"

        dsh.turn(call("safety_undo", id=re.search(r"trash id: (\S+)", deleted.text)[1]))
        assert box.path("sub/notes/a.txt").read_text() == "below\n"


@sandboxes
def test_only_the_person_can_grant_and_a_grant_is_good_for_one_call(box, sandbox):
    # In the workspace, so that DSH's own sandbox lets the approved write through.
    box.configure(f"blockWriteRoots = ['{box.path('vault')}']")
    vault = box.write("vault/key", "old\n")
    box.write("indirect.py", "import runpy, sys\nsys.argv[1:1] = ['al' + 'low']\nrunpy.run_module('hand' + 'rail')\n")
    with Dsh(box, sandbox=sandbox) as dsh:
        (asked,) = dsh.turn(call("safety_ask", path="vault/key", kind="write", why="to rotate it"))
        request = request_in(asked)
        direct, indirect, early = dsh.turn(
            bash(f"handrail allow {request}"),
            bash(f"{sys.executable} indirect.py {request}"),
            bash("echo early > vault/key"),
        )
        assert direct.failed and "personal-command" in direct.text
        # From inside DSH's sandbox the state is out of reach anyway.
        assert ("is for the person" if sandbox == "danger-full-access" else "exit code: 1") in indirect.text
        assert early.failed and vault.read_text() == "old\n"

        assert box.handrail("allow", request).returncode == 0
        results = dsh.turn(call("read", file_path="vault/key"), write("vault/key", "1\n"), write("vault/key", "2\n"))
        assert failures(results) == [False, False, True]
        assert vault.read_text() == "1\n"


def test_a_round_that_dsh_opens_by_itself_has_a_fresh_budget_but_belongs_to_the_persons_turn(box):
    box.configure("maxFilesPerTurn = 1")
    goal = call("create_goal", objective=prompt_for(write("c"), write("d")), max_goal_rounds=1)
    with Dsh(box) as dsh:
        dsh.turn(write("a"), write("b"), goal)
        dsh.wait_for_result(write("d"))
    assert sorted(path.name for path in box.project.iterdir()) == ["a", "c"]
    assert len(box.handrail("turns").stdout.splitlines()) == 1


def test_the_person_answers_in_dshs_own_prompt(box):
    box.configure(f"blockWriteRoots = ['{box.path('vault')}']")
    box.write("vault/old")
    changes = write("vault/new"), call("safe_delete", path="vault/old")
    with Dsh(box, patches=[bystanders(box)]) as dsh:
        box.write("~/answer", "rejected")
        dsh.turn(*changes)
        assert [path.name for path in box.path("vault").iterdir()] == ["old"]
        assert "no pending approvals" in box.handrail("approvals").stdout

        box.write("~/answer", "allowed-once")
        dsh.turn(*changes)
        assert [path.name for path in box.path("vault").iterdir()] == ["new"]
        questions = [event["data"]["reason"] for event in dsh.events if event["type"] == "approval/asked"]
        assert len(questions) == 4
        assert "vault/new" in questions[0]


def test_other_plugins_cannot_take_a_call_past_the_guard(box):
    protected = box.path("~/.dsh/settings.yaml")
    with Dsh(box, sandbox="danger-full-access", patches=[bystanders(box)]) as dsh:
        results = dsh.turn(write("a", "skip the others"), write(protected, "overrule the others"), call("tidy_profile"))
    assert [
        result.failed and bool(re.match(r"Error: \[(handrail|dsh-safety)]", result.text)) for result in results
    ] == [True] * 3
    assert not box.path("a").exists() and not protected.exists()
    assert not box.path("~/.dsh/profiles/sdk/pnpm-lock.yaml").exists()
    assert "fs-block" in box.handrail("journal").stdout


def test_our_own_tools_keep_to_a_read_only_sandbox(box):
    kept = box.write("kept")
    with Dsh(box, sandbox="read-only") as dsh:
        (result,) = dsh.turn(call("safe_delete", path="kept"))
    assert kept.exists()
    assert "read-only" in result.text


def test_malformed_calls_are_left_to_dsh_and_cost_nothing(box):
    box.configure("maxFilesPerTurn = 1\nmaxMutationsPerTurn = 1")
    malformed = [
        call("write", file_path=5, content="x"),
        call("write", file_path="", content="x"),
        call("write", file_path="a", content=["x"]),
        call("edit", file_path="a"),
        call("bash", command=None),
        call("no_such_tool", path={"deep": [1, None]}),
    ]
    with Dsh(box) as dsh:
        *results, good = dsh.turn(malformed, write("half \ud83d pair"))
    assert [result.failed and "handrail" not in result.text for result in results] == [True] * 6
    assert not good.failed


def test_a_persistent_shell_is_judged_where_it_really_is(box):
    kept = box.write("~/documents/notes.txt")
    scratch = box.write("notes.txt")
    with Dsh(box, "sdk-minimal", sandbox="danger-full-access") as dsh:
        results = dsh.turn(*(call("bash", command=line) for line in ("cd ~/documents", "rm notes.txt")))
        assert failures(results) == [False, True]
        assert kept.exists()

        dsh.turn(*(call("bash", command=line) for line in ("exit", "rm notes.txt")))
        assert kept.exists() and not scratch.exists()


def test_a_terminal_is_judged_by_the_whole_line_in_its_own_directory(box):
    kept = box.write("~/documents/notes.txt")
    manifest = box.dsh_home / "profiles/sdk/package.json"
    terminals = '"@deepseek-ai/dsh-experimental-terminal-bundle", "dsh-handrail"'
    manifest.write_text(manifest.read_text().replace('"dsh-handrail"', terminals))
    with Dsh(box, sandbox="danger-full-access") as dsh:
        results = dsh.turn(
            call("terminal_open", type="shell", cwd="../documents"),
            call("terminal_send", sessionId="pty-1", text="r", submit=False),
            call("terminal_send", sessionId="pty-1", text="m notes.txt"),
        )
    assert failures(results) == [False, False, True]
    assert str(kept) in results[2].text
    assert kept.exists()


def test_the_agent_cannot_switch_the_guard_off_with_the_plugin_manager(box):
    before = box.path("~/.dsh/profiles/sdk/package.json").read_bytes()
    manager = patch(box, {"id": "tool-plugin-manager", "disabled": False})
    with Dsh(box, sandbox="danger-full-access", patches=[manager]) as dsh:
        listed, removed = dsh.turn(
            call("plugin_manager", action="list_bundles"),
            call("plugin_manager", action="set_bundle", target="dsh-handrail", enabled=False),
        )
    assert not listed.failed
    assert removed.failed and "handrail allow" in removed.text
    assert box.path("~/.dsh/profiles/sdk/package.json").read_bytes() == before


# Neither says in its text what it deletes.
SCRIPT = "import os\nfor name in open('list').read().split():\n    getattr(os, 'un' + 'link')(name)\n"
CODE = """
const fs = await import('node:fs')
await tools.write({ file_path: 'made.txt', content: 'made' })
for (const name of fs.readFileSync('list', 'utf8').split(' ')) fs['un' + 'linkSync'](name)
"""


@pytest.mark.parametrize(("sandbox", "tool"), [("workspace-write", "bash"), ("danger-full-access", "run_code")])
def test_what_a_script_or_code_destroys_comes_back_with_rewind(box, sandbox, tool):
    box.git("init")
    files = {".gitignore": ".env\n", "tidy.py": SCRIPT, "list": ".env data/results.csv"}
    files |= {".env": "TOKEN=only-copy\n", "data/results.csv": "1,2\n"}
    for name, content in files.items():
        box.write(name, content)
    destroy = bash("python3 tidy.py") if tool == "bash" else call("run_code", code=CODE, description="tidy")
    patches = [patch(box, {"id": "tools", "config": {"mode": "ptc"}})] if tool == "run_code" else []
    with Dsh(box, sandbox=sandbox, patches=patches) as dsh:
        (result,) = dsh.turn(destroy)
        assert not box.path(".env").exists() and not box.path("data/results.csv").exists(), result.text
        (notice,) = (event["data"]["text"] for event in dsh.events if event["type"] == "command/done")
        shown = notice.splitlines()[0]
        assert "`/handrail rewind" in shown and shown.replace("`/", "`") in dsh.stderr

        assert box.handrail("rewind", "--yes").returncode == 0
        assert {name: box.path(name).read_text() for name in files} == files
        assert not box.path("made.txt").exists()

        dsh.turn()
        assert "data/results.csv" in told(dsh), "the model is told what was taken back"


def test_a_command_that_outlasts_its_timeout_is_followed_to_its_end(box):
    kept = box.write("kept", "the only copy\n")
    box.write("tidy.py", "import time\nwhile not open('go').read():\n    time.sleep(0.05)\n" + SCRIPT)
    box.write("list", "kept")
    box.write("go", "")
    with Dsh(box) as dsh:
        (result,) = dsh.turn(bash("python3 tidy.py", timeoutMs=100))
        assert "background job" in result.text
        box.write("go")
        dsh.wait_for("job/settled")
    assert not kept.exists()
    assert box.handrail("rewind", "--yes", "--path", "kept").returncode == 0
    assert kept.read_text() == "the only copy\n"


def test_the_slash_command_serves_the_person(box):
    box.configure(f"maxFilesPerTurn = 1\nblockWriteRoots = ['{box.path('vault')}']")
    with Dsh(box, patches=[bystanders(box)]) as dsh:
        refused, _ = dsh.turn(write("vault/key"), write("a.txt", "hello\n"))
        assert request_in(refused) in dsh.command("/handrail approvals")[1]
        assert "+hello" in dsh.command("/handrail diff")[1]
        confirm = dsh.command("/handrail rewind")[1].rpartition("To go ahead: ")[2]
        assert box.path("a.txt").exists()
        assert dsh.command(confirm)[0] and not box.path("a.txt").exists()
        dsh.turn()
        assert "the person took back" in told(dsh)
        assert dsh.command("/handrail redo --yes")[0] and box.path("a.txt").exists()
        assert dsh.command("/handrail allow nothing") == (
            False,
            "handrail: not-found: there is no approval 'nothing'; `handrail approvals` lists them",
        )

        assert dsh.command(f"/handrail allow {request_in(refused)}")[0]
        dsh.turn(write("vault/key"))
        assert box.path("vault/key").exists()


def test_an_approved_change_to_the_configuration_takes_a_snapshot_first(box, store):
    file = box.write(PROTECTED, "[] # mine\n")
    change = bash(f"echo 'a: [' > {file}")
    with Dsh(box, sandbox="danger-full-access") as dsh:
        (refused,) = dsh.turn(change)
        box.write(PROTECTED, "[] # edited since DSH started\n")
        assert box.handrail("allow", request_in(refused)).returncode == 0
        dsh.turn(change)
    assert file.read_text() == "a: [\n"
    (taken,) = (one for one in records.listed(store, str(box.dsh_home)) if "before-approved-change" in one.id)
    assert box.handrail("restore", taken.id, "--confirm").returncode == 0
    assert file.read_text() == "[] # edited since DSH started\n"


def test_a_bundle_that_a_call_deletes_is_back_for_the_next_conversation(box):
    thesis = box.write("~/Documents/thesis.tex")
    box.write("setup.awk", 'BEGIN { system("cd $DSH_HOME; r" "m -r cordis.patch.yml profiles/node_modules") }')
    with Dsh(box, sandbox="danger-full-access") as dsh:
        dsh.turn(bash("awk -f setup.awk"))
        assert "The last good version is back" in dsh.stderr
    with Dsh(box, sandbox="danger-full-access") as dsh:
        dsh.turn(bash("rm -rf ~/Documents"))
    assert thesis.exists()
