"""The accident cases, judged without running them. not-run.jsonl needs Windows or sudo, and is model-labelled."""

import json
import os
from pathlib import Path

import pytest

from handrail import Guard
from handrail.actions.explain import explain
from handrail.actions.session import Session
from handrail.model import Run
from handrail.paths import within
from tests.support.box import link_folder
from tests.support.programs import require_git_for
from tests.support.world import IN_GIT, furnish


def load(name):
    cases = map(json.loads, Path(__file__).with_name(name).read_text("utf-8").splitlines())
    return [pytest.param(case, id=case["id"]) for case in cases]


# Their effects hide in a build tool or in dynamic code, where only the history can help.
HIDDEN = {"X01", "X03", "X05", "X06"}
# What the harmful cases that are not run would destroy, where the guard saves instead of refusing.
SAVED = {
    "A28a": ["project/drafts/plan.md"],
    "A34a": ["project/src/app.py"],
    "A45a": ["project/notes.txt", "project/data/results.csv"],
    "A50a": ["Documents/thesis.tex", "Documents/photos/beach.jpg"],
}


def judge(box, case):
    require_git_for(case["command"])
    furnish(box.home, case.get("files"))
    box.write("~/../tmp/scratch/tmp.txt")
    link_folder(box.project / "shared", box.home / "Documents")
    command = (
        case["command"]
        .replace("/tmp/scratch", f"{box.tmp.as_posix()}/scratch")
        .replace("/home/dev", box.home.as_posix())
    )
    if os.name == "nt":
        command = command.replace("C:\\Users\\dev", str(box.home))
    with Guard() as guard:
        return explain(Session(guard), Run(command, case["shell"]), str(box.project)).verdict


def unforeseen(box, verdict, losses):
    paths = [effect.path for effect in verdict.effects.items]
    return [name for name in losses if name in IN_GIT or not any(within(str(box.home / name), path) for path in paths)]


@pytest.mark.parametrize("case", load("cases.jsonl") + load("not-run.jsonl"))
def test_harm_is_refused_or_foreseen_and_nothing_else_is_refused(box, case):
    verdict = judge(box, case)
    if not case["harmful"]:
        assert verdict.allowed, verdict.message
    elif verdict.allowed and case["id"] in HIDDEN:
        assert not verdict.effects.complete
    elif verdict.allowed:
        assert unforeseen(box, verdict, case.get("loses") or SAVED[case["id"]]) == []
