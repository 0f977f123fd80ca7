import json

import pytest

from tests.support.tables import assert_foreseen, rows

PROFILE = "modify ~/.dsh/profiles/web/package.json, modify ~/.dsh/profiles/web/node_modules/?, incomplete"
GONE = "delete drafts/, incomplete"
PROFILES = {
    "cd ~/.dsh/profiles/web && npm install left-pad": PROFILE,
    "cd ~/.dsh/profiles/web && yarn": PROFILE,
    "npm --prefix ~/.dsh/profiles/web uninstall plugin": PROFILE,
    "pnpm add left-pad --dir=$DSH_HOME/profiles/web": PROFILE,
    "pnpm -C ~/.dsh/profiles/web ls": "",
    "npm --prefix ~/.dsh/profiles/web install --dry-run": "incomplete",
    "cd ~/.dsh/profiles/web && npm install -g typescript": "incomplete",
    "npm install left-pad": "incomplete",
    "dsh plugin --profile web add left-pad": PROFILE,
    "dsh plugin --profile web list": "",
}
RUNNING = {
    "npm run clean": GONE,
    "pnpm clean": GONE,
    "yarn run wipe drafts": GONE,
    "npm run wipe -- drafts": GONE,
    "cd src && npm run build": GONE,
    "npm run again": "incomplete",
    "npm run missing": "incomplete",
    "npx -y rimraf@5 drafts": GONE,
    "pnpm dlx shx rm -rf drafts": GONE,
    "npm exec -- rimraf drafts": GONE,
    "uv run --with rich rm -r drafts": GONE,
    "poetry run rm -r drafts": GONE,
    "conda run -n base rm -r drafts": GONE,
    "mise exec node@22 -- rm -r drafts": GONE,
    "pip list": "",
    "npm view rimraf version": "",
}
REMOVING_THE_GUARD = {
    "pip uninstall -y handrail": "unguarded, incomplete",
    "python -m pip uninstall handrail": "unguarded, incomplete",
    "uv tool uninstall handrail": "unguarded, incomplete",
    "pipx uninstall-all": "unguarded, incomplete",
    "npm rm -g @deepseek-ai/dsh": "unguarded, incomplete",
    "pip uninstall -y requests": "incomplete",
}
SCAFFOLDING = {
    "npm create vite@latest drafts -- --template react --overwrite": "delete drafts/plan.md, incomplete",
    "yes | npx create-vite ~/Documents": "delete ~/Documents/thesis.tex, delete ~/Documents/photos/, incomplete",
    "npm create vite@latest drafts": "incomplete",
    "npm create vite@latest app -- --overwrite": "incomplete",
    "npx degit user/template ../other-project --force": "overwrite ~/other-project/?, incomplete",
    "rails new drafts -f": "overwrite drafts/?, incomplete",
    "uv venv --clear drafts": "delete drafts/plan.md, incomplete",
    "virtualenv --clear env": "incomplete",
}


@pytest.fixture(autouse=True)
def manifests(box, files):
    scripts = {"clean": "rimraf drafts", "wipe": "rm -rf", "prebuild": "npm run clean", "build": "tsc"}
    box.write("package.json", json.dumps({"scripts": scripts | {"again": "npm run again"}}))
    box.write("env/pyvenv.cfg")


@rows(PROFILES)
def test_installing_changes_a_dsh_profile_only_when_aimed_at_it(box, command, expected):
    assert_foreseen(box, command, expected)


@rows(RUNNING)
def test_scripts_and_fetched_programs_are_followed(box, command, expected):
    assert_foreseen(box, command, expected)


@rows(REMOVING_THE_GUARD)
def test_uninstalling_the_guard_or_its_host_is_a_concern(box, command, expected):
    assert_foreseen(box, command, expected)


@rows(SCAFFOLDING)
def test_a_scaffolder_destroys_only_when_told_to(box, command, expected):
    assert_foreseen(box, command, expected)
