import json
import os
import sys
from importlib import resources
from pathlib import Path

import pytest

from handrail.errors import HandrailError
from handrail.hosts.dsh import install
from handrail.hosts.dsh.config import check
from handrail.hosts.installing import file_edits
from handrail.store import snapshots as records
from tests.support.dsh import Dsh, boot, patch, run_dsh, write
from tests.support.dsh_model import call
from tests.support.programs import require

TWO_FILES = "- id: change-budget\n  config:\n    maxFilesPerTurn: 2\n"
SDK = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-sdk-app"]
COPY = "~/.dsh/profiles/node_modules/dsh-handrail"


def profile(box, name, bundles=SDK, patch="[]\n", **more):
    manifest = {"name": name, **more, "dsh": {"profile": {"bundles": bundles}}}
    box.write(f"~/.dsh/profiles/{name}/package.json", json.dumps(manifest, indent="\t"))
    box.write(f"~/.dsh/profiles/{name}/cordis.patch.yml", patch)


def javascript_plugin(box, name, row):
    folder = f"~/.dsh/profiles/sdk/node_modules/{name}"
    manifest = {"name": name, "type": "module", "main": "index.js", "dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}
    box.write(f"{folder}/package.json", json.dumps(manifest))
    box.write(f"{folder}/cordis.patch.yml", f"- insert: [{{id: {row}, name: '{name}'}}]\n")
    box.write(
        f"{folder}/index.js",
        "export const inject = ['tools']\nexport const apply = (ctx) => void ctx.tools.guard(() => 'old')\n",
    )
    return name


def tree(box):
    return {path: path.is_file() and path.read_bytes() for path in [*box.home.glob(".dsh"), *box.dsh_home.rglob("*")]}


def files_written(box, *args, **options):
    with Dsh(box, *args, **options) as dsh:
        dsh.turn([write(name) for name in "abc"])
    return sorted(path.name for path in box.project.iterdir())


@pytest.mark.parametrize("used", [False, True], ids=["never booted", "in use"])
def test_install_is_idempotent_and_uninstall_leaves_the_home_as_it_was(box, used):
    if used:
        plugin = javascript_plugin(box, "@suagr_xl/dsh-safety", "dsh-safety")
        profile(box, "sdk", [SDK[0], plugin, SDK[1]], dependencies={plugin: "0.2.1"})
        profile(box, "mine", patch=TWO_FILES)
        box.write("~/.dsh/cordis.patch.yml", "\ufeff# mine\r\n- id: tools\r\n  config: {mode: !!js 'x'}\r\n")
    before = tree(box)

    assert install.install(box.locations)[0].startswith("Installed")
    installed = tree(box)
    assert check.check(str(box.dsh_home)).passed
    assert install.install(box.locations)[0].startswith("Already installed")
    assert tree(box) == installed

    assert install.uninstall(box.locations)[0].startswith("Removed")
    assert tree(box) == before
    assert install.uninstall(box.locations)[0].startswith("Not installed")


def test_what_is_edited_is_backed_up(box):
    profile(box, "mine")
    before = box.path("~/.dsh/profiles/mine/package.json").read_bytes()
    install.install(box.locations)
    assert before in [path.read_bytes() for path in box.state.glob("backups/*/original")]


def test_uninstall_keeps_what_the_person_has_changed_since(box):
    install.install(box.locations)
    box.write("~/.dsh/profiles/web/cordis.patch.yml", TWO_FILES)
    with box.path("~/.dsh/cordis.patch.yml").open("a") as file:
        file.write("- id: tools\n")
    install.uninstall(box.locations)
    assert box.path("~/.dsh/cordis.patch.yml").read_text() == "- id: tools\n"
    assert os.listdir(box.path("~/.dsh/profiles")) == ["web"]
    assert "handrail" not in box.path("~/.dsh/profiles/web/package.json").read_text()


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("profiles/web/package.json", "{"),
        ("profiles/web/package.json", "\ufeff{}"),
        ("profiles/web/package.json", '{"dsh": {"profile": {"bundles": "one"}}}'),
        ("cordis.patch.yml", "- id: [\n"),
        ("cordis.patch.yml", "id: tools\n"),
        ("cordis.patch.yml", "# 配置\n[]\n".encode("gbk")),
    ],
)
def test_a_file_that_cannot_be_edited_is_named_and_nothing_changes(box, file, content):
    profile(box, "mine")
    box.write(f"~/.dsh/{file}", content)
    before = tree(box)
    with pytest.raises(HandrailError, match=Path(file).name):
        install.install(box.locations)
    assert tree(box) == before


@pytest.mark.parametrize("victim", ["index.js", "pnpm-workspace.yaml", os.path.join(".dsh", "cordis.patch.yml")])
def test_a_write_that_fails_rolls_everything_back(box, monkeypatch, victim):
    profile(box, "mine")
    before, replace_file = tree(box), file_edits.replace_file

    def failing(path, *args, **options):
        if path.endswith(victim):
            raise OSError(28, "No space left on device")
        replace_file(path, *args, **options)

    monkeypatch.setattr(file_edits, "replace_file", failing)
    with pytest.raises(HandrailError, match="No space left"):
        install.install(box.locations)
    assert tree(box) == before


@pytest.mark.parametrize(
    ("file", "content", "problem"),
    [
        ("readme", "", None),
        (f"{COPY}/calls.js", "", "from another version"),
        (f"{COPY}/launch.json", '{"python": "/gone/python", "packages": "/", "state": "/"}', "does not answer"),
        ("~/.dsh/profiles/mine/cordis.patch.yml", "- id: [", "handrail check"),
        ("~/.dsh/profiles/mine/cordis.patch.yml", "- {id: dsh-safety, disabled: true}", "is disabled"),
        ("~/.dsh/profiles/mine/cordis.patch.yml", "- {id: dsh-safety, config: {mode: lax}}", "invalid mode"),
        ("~/.dsh/profiles/mine/cordis.patch.yml", "- insert: [{id: dsh-safety, name: old}]", "still mounts old"),
    ],
)
def test_examine_says_why_a_profile_is_not_guarded(box, file, content, problem):
    profile(box, "mine")
    assert "not installed" in dict(install.examine(box.locations))["mine"]
    install.install(box.locations)
    box.write(file, content)
    ((name, found),) = install.examine(box.locations)
    assert name == "mine"
    assert found is None if problem is None else problem in found


@pytest.mark.host
def test_a_home_that_never_booted_is_guarded_and_its_first_start_is_marked_good(box, store):
    install.install(box.locations)
    protected = box.path("~/.dsh/settings.yaml")
    done = boot(box, "headless", write(protected), write("a"), env={"DSH_PERMISSION_MODE": "danger-full-access"})
    (said,) = done.stderr.splitlines()
    assert (done.returncode, said.startswith("Handrail: A history of your home folder")) == (0, True)
    assert box.path("a").exists() and not protected.exists()
    assert [snapshot.good for snapshot in records.listed(store, str(box.dsh_home))] == [True]

    dumped = run_dsh(box, "--profile", "web", "--dump-config")
    assert "id: dsh-safety" in dumped.stdout and "id: change-budget" in dumped.stdout
    assert dumped.stderr == ""

    install.uninstall(box.locations)
    done = boot(box, "headless", call("safety_status"))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.results[0].failed


@pytest.mark.host
@pytest.mark.parametrize("overlay", [False, True], ids=["in its patch", "in a --patch file"])
def test_a_profile_made_later_is_guarded_and_its_overrides_hold(box, overlay):
    install.install(box.locations)
    profile(box, "later", patch="[]" if overlay else TWO_FILES)
    patches = [patch(box, {"id": "change-budget", "config": {"maxFilesPerTurn": 2}})] if overlay else []
    assert files_written(box, "later", patches=patches) == ["a", "b"]


@pytest.mark.host
def test_the_javascript_plugins_make_way_and_their_overrides_hold(box):
    plugins = [
        javascript_plugin(box, "@suagr_xl/dsh-safety", "dsh-safety"),
        javascript_plugin(box, "@raphelutumn/dsh-change-budget", "change-budget"),
    ]
    named = f"{TWO_FILES}  name: '{plugins[1]}'\n"
    profile(box, "sdk", SDK + plugins, named, dependencies=dict.fromkeys(plugins, "*"))
    assert "takes the place of" in install.install(box.locations)[1]
    assert files_written(box) == ["a", "b"]


@pytest.mark.host
def test_dsh_plugin_add_on_the_bundles_folder_is_enough(box):
    folders = [os.path.dirname(require("pnpm")), os.path.dirname(sys.executable), box.env["PATH"]]
    env = {"PATH": os.pathsep.join(folders), "npm_config_offline": "true", "npm_config_update_notifier": "false"}
    bundle = resources.files("handrail.hosts.dsh") / "bundle"
    added = run_dsh(box, "plugin", "--profile", "sdk", "add", bundle, env=env)
    assert added.returncode == 0, added.stdout + added.stderr
    box.write("~/.dsh/profiles/sdk/cordis.patch.yml", TWO_FILES)
    assert files_written(box, env=env) == ["a", "b"]
    assert install.examine(box.locations) == [("sdk", None)]
