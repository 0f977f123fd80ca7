import os
import sys

import pytest

from handrail.hosts.dsh.calls import DshTool, PersistentShell, translate
from handrail.model import Edit, Opaque, Read, Reconfigure, Remove, Run

EDITOR = "str_replace_editor"
TERMINAL = "pwsh" if sys.platform == "win32" else "bash"


@pytest.mark.parametrize(
    ("name", "arguments", "action"),
    [
        ("write", {"file_path": "a", "content": "文"}, Edit("a", "文")),
        ("write", {"path": "a", "content": ""}, Edit("a", "")),
        ("edit", {"file_path": "a", "old_string": "o", "new_string": "n"}, Edit("a", "n", whole=False)),
        (
            "edit",
            {"file_path": "a", "old_string": "o", "new_string": "n", "replace_all": True},
            Edit("a", "n", whole=False, replaces_all="o"),
        ),
        (EDITOR, {"command": "create", "path": "/a", "file_text": "t"}, Edit("/a", "t")),
        (EDITOR, {"command": "insert", "path": "/a", "new_str": "n"}, Edit("/a", "n", whole=False)),
        (EDITOR, {"command": "str_replace", "path": "/a", "old_str": "o"}, Edit("/a", "", whole=False)),
        (EDITOR, {"command": "str_replace", "path": "/a", "new_str": None}, Edit("/a", "", whole=False)),
        (EDITOR, {"command": "view", "path": "/a"}, Read()),
        (EDITOR, {"command": "delete", "path": "/a"}, Remove("/a")),
        ("bash", {"command": "ls"}, Run("ls")),
        ("bash", {"command": "make", "run_in_background": True}, Run("make", background=True)),
        ("pwsh", {"command": "dir"}, Run("dir", "pwsh")),
        ("run_code", {"code": "1"}, Run("1", "javascript")),
        ("workflow", {"script": "1"}, Run("1", "javascript")),
        ("terminal_send", {"text": "a\rb"}, Run("a\nb", TERMINAL, background=True)),
        ("plugin_manager", {"action": "list_plugins"}, Read()),
        ("plugin_manager", {"action": "set_plugin"}, Reconfigure('plugin_manager {"action": "set_plugin"}')),
        ("cordis_run", {"pluginId": "x"}, Reconfigure('cordis_run {"pluginId": "x"}')),
        ("grep", {"pattern": "rm -rf"}, Read()),
        ("subagent", {"prompt": "go"}, Read()),
        ("mcp__files__move", {"from": "a", "more": [{"to": "b"}, 1]}, Opaque(("a", "b"))),
    ],
)
def test_each_tool_becomes_what_it_does(name, arguments, action):
    assert translate(DshTool(name, arguments), "/work") == (action, "/work")


@pytest.mark.parametrize("name", ["write", "edit", EDITOR, "bash", "run_code", "terminal_send"])
@pytest.mark.parametrize(
    "arguments",
    [
        None,
        "text",
        [1],
        {},
        {"file_path": 5, "path": {}, "content": "x", "command": ["create"]},
        {"file_path": " ", "path": "\0", "content": "x", "new_string": "x", "workdir": 7},
        {"file_path": "a", "content": 5, "new_string": None, "code": 1, "text": 1},
    ],
)
def test_a_malformed_call_is_neither_an_edit_nor_a_command(name, arguments):
    action, cwd = translate(DshTool(name, arguments), "/work")
    assert isinstance(action, Opaque)
    assert cwd == "/work"


def test_run_code_is_read_in_its_runtimes_language():
    assert translate(DshTool("run_code", {"code": "1"}, language="python"), "/work")[0] == Run("1", "python")


def test_a_lasting_shell_starts_where_it_was_opened_whatever_the_call_says():
    tool = DshTool("bash", {"command": "ls", "workdir": "elsewhere"}, PersistentShell("one", "/start"))
    assert translate(tool, "/work") == (Run("ls", shell_id="one"), "/start")


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
@pytest.mark.parametrize(("name", "folder"), [("bash", "~/real"), ("pwsh", ".")])
def test_workdir_goes_through_links_as_the_tool_takes_it(box, name, folder):
    os.symlink(box.write("~/real/inner/file").parent, box.path("link"))
    assert translate(DshTool(name, {"command": "", "workdir": "link/.."}), str(box.project))[1] == str(box.path(folder))
