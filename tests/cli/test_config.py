import json

import pytest

from handrail import Guard
from handrail.cli.main import run

CONFIG = "~/.config/handrail/config.toml"


@pytest.fixture
def shown(capsys):
    def shown():
        capsys.readouterr()
        assert run(["config", "--json"]) == 0
        return {one["name"]: one for one in json.loads(capsys.readouterr().out)}

    return shown


def test_each_value_is_shown_with_its_source(box, shown):
    box.configure('preset = "strict"\nmaxFilesPerTurn = 30\n[workspaces."~/project"]\nmode = "cooperative"\n')
    box.write(".handrail.toml", "maxMutationsPerTurn = 5\n")
    names = ("audit", "maxPayloadBytesPerTurn", "maxFilesPerTurn", "mode", "maxMutationsPerTurn")
    assert [shown()[name]["source"] for name in names] == [
        "the default",
        "the strict preset",
        str(box.path(CONFIG)),
        f'{box.path(CONFIG)}, [workspaces."~/project"]',
        str(box.path(".handrail.toml")),
    ]


@pytest.mark.parametrize(
    ("line", "name", "value", "ignored"),
    [
        ("maxFilesPerTurn = 5", "maxFilesPerTurn", 5, False),
        ("maxFilesPerTurn = 500", "maxFilesPerTurn", 50, True),
        ('preset = "strict"', "maxFilesPerTurn", 12, False),
        ('mode = "cooperative"', "mode", "cooperative", False),
        ("blockWrites = false", "blockWrites", True, True),
        ("keepDays = 1", "keepDays", None, True),
        ("maxFileBytes = 1", "maxFileBytes", 2 * 1024**3, True),
        ('home = "elsewhere"', "home", None, True),
        ('blockWriteRoots = ["~/b"]', "blockWriteRoots", ["~/a", "~/b"], False),
    ],
)
def test_a_projects_own_file_may_only_tighten(box, shown, line, name, value, ignored):
    box.configure('blockWriteRoots = ["~/a"]')
    box.write(".handrail.toml", line)
    assert (shown()[name]["value"], shown()[name]["ignored"]) == (value, ignored)


@pytest.mark.parametrize("file", [CONFIG, ".handrail.toml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_both_files_read_the_same_however_an_editor_saves_them(box, shown, file, encoding, newline):
    box.write(file, newline.join(["# 注释", "maxFilesPerTurn = 7", 'blockWriteRoots = ["~/税"]']).encode(encoding))
    assert (shown()["maxFilesPerTurn"]["value"], shown()["blockWriteRoots"]["value"]) == (7, ["~/税"])


def test_set_keeps_the_rest_of_the_file_and_here_is_for_one_workspace(box, capsys):
    box.configure("# mine\naudit = false  # noisy\n")
    for args in (["--here", "maxFilesPerTurn", "9"], ["mode", "strict"], ["--here", "blockWriteRoots", "~/taxes"]):
        assert run(["config", "set", *args]) == 0
    assert box.path(CONFIG).read_text().startswith("# mine\naudit = false  # noisy\n")
    here, elsewhere = (Guard().settings_for("", str(folder)) for folder in (box.project, box.tmp))
    assert (here.max_files_per_turn, here.mode, here.block_write_roots) == (9, "strict", ("~/taxes",))
    assert (elsewhere.max_files_per_turn, elsewhere.mode, elsewhere.block_write_roots) == (50, "strict", ())
    run(["config", "unset", "mode"])
    capsys.readouterr()
    run(["config", "get", "mode"])
    assert capsys.readouterr().out == "undoable\n"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["set", "mode", "lax"], "expected one of"),
        (["set", "maxFilesPerTrun", "3"], "did you mean maxFilesPerTurn"),
        (["set", "--here", "keepDays", "3"], "the same for every workspace"),
        (["set", "mode"], "config set"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(box, capsys, args, cause):
    assert run(["config", *args]) == 1
    assert (cause in capsys.readouterr().err, box.path(CONFIG).exists()) == (True, False)


def test_set_fixes_the_invalid_value_that_stops_every_call(box):
    box.configure('mode = "lax"')
    assert run(["config", "set", "mode", "strict"]) == 0


@pytest.mark.parametrize(
    ("words", "rule"),
    [("", None), ("get mode", None), ("set mode strict", "personal-command"), ("edit", "personal-command")],
)
def test_only_the_person_changes_settings(actor, words, rule):
    assert actor.shell(f"handrail config {words}").rule == rule
