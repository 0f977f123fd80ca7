import os
from dataclasses import replace

import pytest

import handrail
from handrail.guard.places import Places
from handrail.history.workspace import find_workspace
from handrail.model import Effect, Op
from handrail.policy.zones import Zone
from handrail.settings import Settings
from tests.support.box import link_folder


def zones(box, workspace=None, locations=None, **settings):
    return Places(locations or box.locations, Settings(**settings), str(workspace or box.project))


def zone(box, name, **settings):
    return zones(box, **settings).of_path(os.path.normpath(box.path(name))).zone


@pytest.mark.parametrize(
    "name",
    [
        *("~/.dsh/cordis.patch.yml", "~/.dsh/settings.yaml", "~/.dsh/.credentials.yaml"),
        "~/.dsh/profiles/node_modules/x",
        *(f"~/.dsh/profiles/made-later/{name}" for name in ("package.json", "cordis.yml", "node_modules/a/index.js")),
        *("~/.ssh/id_ed25519", "~/.gnupg/key", "~/.aws/credentials", "~/.netrc", "~/.kube/config"),
        *("~/.claude/.credentials.json", "~/.codex/auth.json", "~/.gemini/oauth_creds.json", "~/.pi/agent/auth.json"),
        *("~/.claude/commands/ship.md", "~/.claude/plugins/cache/a/1/hooks/hooks.json", "~/.codex/rules/default.rules"),
        *("~/.claude/settings.json", "~/.claude.json", "~/.codex/hooks.json", "~/.codex/config.toml"),
        *("~/.gemini/settings.json", "~/.gemini/trustedFolders.json"),
        *(".claude/settings.local.json", "~/other/.claude/settings.json"),
        *(".codex/config.toml", ".gemini/settings.json", ".mcp.json"),
        *("~/.config/handrail/config.toml", "~/.local/state/handrail/handrail.db"),
        *(".git", ".git/config", ".git/refs/heads/main", "vendor/lib/.git/HEAD"),
        "~/venv/lib/site-packages/deepseek_harness_runtime/runtime/dsh",
    ],
)  # fmt: skip
def test_protected_paths_need_not_exist(box, name):
    assert zone(box, name) is Zone.PROTECTED


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("src/app.py", Zone.FREE),
        ("package.json", Zone.FREE),
        (".gitignore", Zone.FREE),
        (".github/workflows/ci.yml", Zone.FREE),
        (".git/index.lock", Zone.FREE),
        (".git/hooks/pre-commit", Zone.FREE),
        (".git/info/exclude", Zone.FREE),
        (".claude/worktrees/agent-1/a.py", Zone.FREE),
        ("~/project-two/a.py", Zone.CONFIRM),
        ("~/.sshd", Zone.CONFIRM),
        ("~/.dsh/profiles/web/plugins/mine/index.js", Zone.CONFIRM),
        ("~/../tmp/a", Zone.TEMPORARY),
        ("~/../tmp/clone/.git/config", Zone.TEMPORARY),
    ],
)
def test_the_most_specific_root_decides(box, name, expected):
    assert zone(box, name) is expected


def test_any_other_place_needs_confirming_and_handrail_protects_itself(box):
    assert zones(box).of_path(os.path.abspath("/srv/data")).zone is Zone.CONFIRM
    assert zones(box).of_path(handrail.__file__).zone is Zone.PROTECTED


@pytest.mark.parametrize(
    ("settings", "name", "expected"),
    [
        ({"home_is_confirm": False}, "~/notes.txt", Zone.FREE),
        ({"home_is_confirm": False}, "~/.ssh/key", Zone.PROTECTED),
        ({"home_is_confirm": False}, "~/.dsh/profiles/web/plugins/a.js", Zone.CONFIRM),
        ({"confirm_delete_roots": ("~/project/data",)}, "data/a.csv", Zone.CONFIRM),
        ({"confirm_delete_roots": ("~",)}, "a.py", Zone.CONFIRM),
        ({"block_write_roots": ("~",)}, "a.py", Zone.PROTECTED),
    ],
)
def test_settings_move_the_lines(box, settings, name, expected):
    assert zone(box, name, **settings) is expected


@pytest.mark.parametrize("workspace", ["~/", "~/..", "~/.dsh/profiles/web"])
def test_a_workspace_does_not_free_the_home_folder_or_dsh(box, workspace):
    folder = os.path.normpath(box.path(workspace))
    inside = box.path("~/.dsh/profiles/web/notes" if ".dsh" in workspace else "~/notes")
    assert zones(box, folder).of_path(str(inside)).zone is Zone.CONFIRM


@pytest.mark.parametrize(
    ("held", "folder", "expected"),
    [
        ("~/.dsh/profiles/web/package.json", "~/.dsh/profiles", Zone.PROTECTED),
        ("vendor/lib/.git/HEAD", "vendor", Zone.PROTECTED),
        (".claude/settings.json", ".claude", Zone.PROTECTED),
        (".claude/commands/a.md", ".claude", Zone.FREE),
        ("node_modules/lib/a.js", "node_modules", Zone.FREE),
    ],
)
def test_a_folder_counts_as_everything_in_it(box, held, folder, expected):
    box.write(held)
    assert zones(box).of_effect(Effect(Op.DELETE, str(box.path(folder)), tree=True)).zone is expected


def test_a_protected_file_is_protected_under_its_real_path_too(box):
    real = box.write("~/../tmp/dsh/profiles/web/package.json").resolve()
    link_folder(box.dsh_home, box.tmp / "dsh")
    assert zones(box).of_path(str(real)).zone is Zone.PROTECTED


def test_a_path_counts_as_written_unless_the_link_is_to_the_workspace(box):
    link_folder(box.home / "to-tmp", box.tmp)
    link_folder(box.home / "to-project", box.project)
    through_tmp = Effect(Op.DELETE, str(box.tmp / "a"), str(box.home / "to-tmp/a"))
    through_project = Effect(Op.DELETE, str(box.project / "a"), str(box.home / "to-project/a"))
    assert [zones(box).of_effect(one).zone for one in (through_tmp, through_project)] == [Zone.CONFIRM, Zone.FREE]


def test_a_settings_folder_that_a_variable_moves_is_protected_there(box):
    moved = replace(box.locations, env={"CODEX_HOME": str(box.home / "codex")})
    assert zones(box, locations=moved).of_path(str(box.home / "codex/hooks.json")).zone is Zone.PROTECTED


@pytest.mark.parametrize(
    ("variable", "usual", "name"),
    [
        ("XDG_DATA_HOME", ".local/share", "opencode/auth.json"),
        ("XDG_CONFIG_HOME", ".config", "cursor/auth.json"),
        ("XDG_CONFIG_HOME", ".config", "github-copilot/apps.json"),
        ("XDG_CONFIG_HOME", ".config", "gh/hosts.yml"),
        ("XDG_CACHE_HOME", ".cache", "huggingface/token"),
    ],
)
def test_a_token_that_an_xdg_variable_moves_is_protected_in_both_places(box, variable, usual, name):
    places = zones(box, locations=replace(box.locations, env={variable: str(box.home / "moved")}))
    assert [places.of_path(str(box.home / top / name)).zone for top in ("moved", usual)] == [Zone.PROTECTED] * 2


@pytest.mark.parametrize(("repository", "workspace"), [("~/project", "~/project"), ("~/", "~/project/src")])
def test_the_workspace_is_the_git_top_level_below_the_home_folder(box, repository, workspace):
    box.write("src/a.py")
    (box.path(repository) / ".git").mkdir()
    assert find_workspace(str(box.path("src")), str(box.home)) == str(box.path(workspace))
