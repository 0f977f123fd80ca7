import pytest
from msgspec.structs import replace

from handrail import Guard
from handrail.errors import ConfigError
from handrail.settings.sources import resolve
from handrail.settings.values import Layer
from tests.support.dsh_homes import PATCH, SHIPPED, build, manifest

WEB = {"profiles/web/package.json": manifest(bundles=SHIPPED[:1])}

STRICT = resolve([Layer("a test", {"preset": "strict"})]).settings


def settings_of(box, changes):
    build(box.dsh_home, changes)
    return Guard().settings_for("dsh")


def row(config, id="dsh-safety"):
    return f"- id: {id}\n  config: {{{config}}}\n"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        (
            {PATCH: row("keepTrash: 3") + row("maxFilesPerTurn: 2", "change-budget")},
            {"keep_trash": 3, "max_files_per_turn": 2},
        ),
        ({PATCH: row("allowRecursiveDeletes: true")}, {"mode": "cooperative"}),
        # The home's patch comes last, and replaces the whole config.
        ({PATCH: row("keepTrash: 3"), "cordis.patch.yml": row("audit: false")}, {"audit": False}),
        ({PATCH: row("keepTrash: !!js 1 + 2, audit: false")}, {"audit": False}),
        ({PATCH: row("keepTrash: 3") + "  name: '@suagr_xl/dsh-safety'\n"}, {"keep_trash": 3}),
        ({PATCH: "- id: dsh-safety\n  disabled: true\n"}, {"block_writes": False, "block_shell_destructive": False}),
        ({PATCH: "- id: [\n", "cordis.patch.yml": row("keepTrash: 3")}, {"keep_trash": 3}),
    ],
)
def test_the_rows_are_read_as_the_plugin_gets_them(box, changes, expected):
    assert settings_of(box, changes) == replace(STRICT, **expected)


def test_where_profiles_differ_lists_add_up_and_the_more_cautious_value_wins(box):
    one = row("mode: undoable, keepTrash: 3, maxFilesPerTurn: 30, blockWrites: false, blockWriteRoots: [~/a]")
    other = row("mode: cooperative, keepTrash: 9, maxFilesPerTurn: 20, blockWrites: true, blockWriteRoots: [~/b]")
    assert settings_of(box, WEB | {PATCH: one, "profiles/web/cordis.patch.yml": other}) == replace(
        STRICT, mode="cooperative", keep_trash=9, max_files_per_turn=20, block_write_roots=("~/a", "~/b")
    )


def test_a_bad_value_is_an_error_that_names_its_place(box):
    with pytest.raises(ConfigError, match=r"cordis.patch.yml:1, row dsh-safety: invalid blockWriteRoots"):
        settings_of(box, {PATCH: row("blockWriteRoots: /mnt/data")})


def test_the_cli_keeps_to_the_roots_and_limits_of_the_rows_where_dsh_was_last_used(box, cli, actor):
    actor.other(host="dsh").turn()
    box.configure("keepSnapshots = 5")
    build(box.dsh_home, {PATCH: row("blockWriteRoots: [~/project/vault], keepSnapshots: 2")})
    assert cli("delete", box.write("vault/a")).returncode == 1
    assert str(box.path("vault")) in cli("policy").stdout
    for _ in range(3):
        cli("snapshot")
    assert len(cli("snapshots", "--json").data) == 2
