"""The manual's examples are run or parsed by the product itself, and its tables are complete."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import msgspec
import pytest

from handrail import Guard
from handrail.cli.main import MODULES, handrail
from handrail.hosts.dsh.sidecar import TOOLS
from handrail.model import Rule
from handrail.settings.values import Settings

ROOT = Path(__file__).parents[1]
PAGES = {page.relative_to(ROOT).as_posix(): page.read_text("utf-8") for page in ROOT.glob("README*.md")}
PAGES |= {f"docs/{page.name}": page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md")}
every_page = pytest.mark.parametrize("page", sorted(PAGES))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)


def everywhere(language):
    return [pytest.param(block, id=page) for page in sorted(PAGES) for block in blocks(page, language)]


def command(name):
    return handrail.get_command(click.Context(handrail), name)


@pytest.mark.parametrize("block", everywhere("sh"))
def test_each_example_is_a_command_line_that_parses(block):
    for words in (shlex.split(line, comments=True) for line in block.splitlines() if line.startswith("handrail ")):
        assert words == ["handrail"] or command(words[1]).make_context(words[1], words[2:])


@every_page
def test_each_command_that_is_mentioned_has_the_flags_it_is_given(page):
    for name, rest in re.findall(r"`handrail ([a-z]+)([^`]*)`", PAGES[page]):
        assert name in MODULES
        flags = {flag for param in command(name).params for flag in param.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags | {"--help"}, name


@every_page
def test_each_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("block", everywhere("toml"))
def test_each_settings_file_loads(box, block):
    box.configure(block)
    assert Guard().settings_for("", str(box.project)) != Settings()


def test_the_rows_for_dsh_load(box):
    box.write("~/.dsh/cordis.patch.yml", blocks("docs/dsh.md", "yaml")[0])
    assert Guard().settings_for("dsh").max_files_per_turn == 2


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readme_shows_what_the_demo_prints(box, page):
    assert blocks(page, "text")[0] == box.handrail("demo").stdout


def test_the_python_example_writes_one_file_and_is_refused_another(box):
    (example,) = blocks("docs/python.md", "python")
    done = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True)
    assert done.stdout.startswith("written\n[handrail] blocked write of "), done.stderr
    assert [path.name for path in box.project.iterdir()] == ["notes.txt"]
    assert box.handrail("rewind", "--yes").returncode == 0
    assert list(box.project.iterdir()) == []


def test_the_batch_example_is_answered_as_shown(box):
    box.write("drafts/plan.md")
    question, shown = map(json.loads, blocks("docs/commands.md", "json"))
    shown["effects"][0]["path"] = str(box.path("drafts"))
    answer = json.loads(box.handrail("explain", "--batch", stdin=json.dumps(question | {"cwd": "."})).stdout)
    assert answer.pop("message").startswith(shown.pop("message").removesuffix("..."))
    assert answer == shown


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `(\w+)` \| `?(.*?)`? \|", PAGES["docs/settings.md"], re.MULTILINE))
    for name, default in msgspec.to_builtins(Settings()).items():
        assert listed[name] == ("unset" if default is None else json.dumps(default))


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("docs/rules.md", [f"`{rule}`" for rule in Rule]),
        ("docs/commands.md", [f"`handrail {name}" for name in MODULES]),
        ("docs/hosts.md", [f"`{name}`" for name in TOOLS]),
        ("README.md", [f"]({page})" for page in PAGES if page.startswith("docs/")]),
        ("README.zh.md", [f"]({page})" for page in PAGES if page.startswith("docs/")]),
    ],
)
def test_a_list_leaves_nothing_out(page, names):
    assert [name for name in names if name not in PAGES[page]] == []
