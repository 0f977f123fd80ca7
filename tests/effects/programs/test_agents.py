import os

import click
import pytest

from handrail.cli import main
from handrail.model import Rule
from tests.support.foresight import effects_of
from tests.support.tables import assert_foreseen, rows

PERSONAL = [
    *("allow 3", "allow --path notes.txt", "revoke 3", "restore 1 --confirm", "rewind --yes", "redo", "import"),
    *("install codex", "uninstall", "prune", "recover --apply", "verify --repair", "budget --extend"),
    *("delete --force ~/Documents", "delete ~/Documents --no-home-confirm", "--force delete ~/Documents"),
    *("status --keep-trash=1", "--keep-snapshots 1 snapshot", "--json --home ~/.dsh allow 3", "allow --path -h"),
    *("forget .env --yes", "uninstall --purge --yes"),
]
OPEN = [
    *("", "status", "delete drafts", "delete --preview drafts", "delete -- --force", "delete allow", "undo 3"),
    *("trash", "recover", "verify", "budget", "turns", "diff", "policy --no-home-confirm", "snapshot restore"),
    *("explain 'handrail allow 3'", "allow --help", "help allow", "journal --kind allow", "approvals", "doctor"),
]
SPELLINGS = [
    *("dsh-safety", "handrail.exe", "/usr/local/bin/handrail", "'hand'rail", "env/bin/handrail"),
    *("python -m handrail", "python3 -I -m handrail.cli.main", "py -3 -mhandrail", "python env/bin/handrail"),
    *("uvx handrail@latest", "uvx --from handrail dsh-safety", "uv run handrail", "uv tool run handrail"),
    *("uv run -m handrail", "pipx run handrail", "pipx run --spec . handrail", "npx dsh-safety", "poetry run handrail"),
    *("sudo -E env A=1 timeout 5 handrail", "command handrail", "xargs handrail", "sh -c 'handrail $*' sh"),
    "$(which handrail)",
]
HOSTS = {
    "claude --bare -p hello": "unguarded, incomplete",
    "CLAUDE_CODE_SIMPLE=1 claude -p hello": "unguarded, incomplete",
    "CLAUDE_CODE_SIMPLE=0 claude -p hello": "incomplete",
    "CODEX_HOME=$TMPDIR codex exec hello": "unguarded, incomplete",
    "codex --disable hooks exec hello": "unguarded, incomplete",
    "qwen --safe-mode -p hello": "unguarded, incomplete",
    "COPILOT_HOME=/tmp/x copilot -p hello": "unguarded, incomplete",
    "gemini extensions disable handrail": "unguarded, incomplete",
    "opencode --pure run hello": "unguarded, incomplete",
    "OPENCODE_PURE=1 opencode run hello": "unguarded, incomplete",
    "pi -ne -p hello": "unguarded, incomplete",
    "pi -nc -p hello": "incomplete",
    "claude -p hello": "incomplete",
    "claude mcp list": "",
    "dsh --dump-config": "",
    "echo '- id: dsh-safety' > p.yml; dsh --patch p.yml": "create p.yml, unguarded, incomplete",
}


@pytest.mark.parametrize("arguments", PERSONAL)
def test_the_persons_commands_are_a_concern(box, arguments):
    assert_foreseen(box, f"handrail {arguments}", "personal-command")


@pytest.mark.parametrize("arguments", OPEN)
def test_the_other_commands_pass(box, arguments):
    assert_foreseen(box, f"handrail {arguments}", "")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_however_it_is_spelt(box, monkeypatch, spelling):
    program = box.write("env/bin/handrail", "#!/usr/bin/python3\nfrom handrail.cli.main import main\nmain()\n")
    program.chmod(0o755)
    program.with_suffix(".exe").touch()  # what `which` finds on Windows
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    assert [risk.rule for risk in effects_of(box, f"{spelling} allow 3").risks] == [Rule.PERSONAL]
    assert effects_of(box, f"{spelling} status").risks == ()


@pytest.mark.parametrize("name", ["allow", "delete", "recover", "rewind", "verify", "prune", "budget", "restore"])
def test_the_value_of_a_flag_is_not_taken_for_the_command(box, name):
    options = main.handrail.get_command(None, name).params
    for flag in (flag for one in options if isinstance(one, click.Option) and not one.is_flag for flag in one.opts):
        assert_foreseen(box, f"handrail {flag} status allow", "personal-command")


def test_steps_that_count_on_a_delete_are_followed(box):
    assert_foreseen(box, "handrail delete drafts && mkdir drafts && rm notes.txt", "delete notes.txt")


@rows(HOSTS)
def test_starting_a_host_without_the_guard_is_a_concern(box, command, expected):
    assert_foreseen(box, command, expected)
