"""A host is one folder. `lint-imports` checks the layers."""

import io
import re
import tokenize
from pathlib import Path

import pytest

import handrail
from handrail.hosts.registry import HOSTS, SPECS

PACKAGE = Path(handrail.__file__).parent
# These names are ordinary words too: in code a variable or a class, and in prose with an article before them.
ORDINARY = ("cursor", "pi")
IN_PROSE = re.compile(r"\b(a|the|its) cursor\b")


def lines_naming(spec, source):
    words = {spec.name, spec.title, spec.program, spec.package.rpartition(".")[2], spec.home_variable}
    own = [word for word in words if word and not word.startswith("XDG_")]
    name = re.compile(rf"(?<![a-z0-9])({'|'.join(map(re.escape, own))})(?![a-z])", re.IGNORECASE)
    tokens = tokenize.generate_tokens(io.StringIO(source).readline) if name.search(source) else ()
    return [
        token.line.strip()
        for token in tokens
        if name.search(IN_PROSE.sub("", token.string))
        and not (token.type == tokenize.NAME and token.string.lower() in ORDINARY and ".hosts" not in token.line)
    ]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
def test_no_module_outside_a_hosts_folder_and_the_registry_names_that_host(spec):
    folder = PACKAGE.joinpath(*spec.package.split(".")[1:])
    others = [
        file for file in PACKAGE.rglob("*.py") if folder not in file.parents and file != PACKAGE / "hosts/registry.py"
    ]
    assert {file: lines for file in others if (lines := lines_naming(spec, file.read_text("utf-8")))} == {}


@pytest.mark.parametrize(
    ("line", "is_named"),
    [
        ('if host == "cursor":', True),
        ('if "cursor_version" in payload:', True),
        ("# Cursor sends this twice", True),
        ('home = "~/.cursor"', True),
        ('env["CURSOR_PROJECT_DIR"]', True),
        ("from handrail.hosts.cursor.spec import SPEC", True),
        ("from handrail.hosts import cursor", True),
        ("cursor: sqlite3.Cursor = db.cursor()", False),
        ("cursor.execute(query)  # the cursor of the next page", False),
    ],
)
def test_an_ordinary_word_is_told_from_a_hosts_name(line, is_named):
    assert bool(lines_naming(HOSTS["cursor"].spec, line)) == is_named
