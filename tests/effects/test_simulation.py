import os
from importlib import import_module

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handrail.effects import programs
from handrail.effects.command import UNKNOWN, Command, stream
from handrail.effects.foresee import _interpreter
from handrail.effects.simulation import Simulation
from tests.support.foresight import effects_of, short, summary
from tests.support.tables import lay_out, rows

THESIS = "~/Documents/thesis.tex"
NAMED = {
    f"mystery {THESIS} missing.txt": THESIS,
    "mystery --out=alias.tex": THESIS,
    f"mystery -o{THESIS}": THESIS,
    f'mystery ".output $HOME{THESIS[1:]}"': THESIS,
    "mystery ../other-project": "~/other-project",
    "cd ../other-project && mystery": "~/other-project",
    "docker run -v ~/Documents:/data image": "~/Documents",
    "perl -e 'unlink <~/Documents/*.tex>'": "~/Documents",
    "md5sum shared/*.tex | awk '{print $2}' | xargs truncate -s 0": THESIS,
    "find ~/Documents -type f | mystery": "~/Documents",
    f"cat {THESIS}; mystery": "",
}
FOLDERS = {
    "mkdir new": "new",
    "rmdir empty": "empty",
    "rm -r drafts": "drafts",
    "mv drafts old": "drafts, old",
    "cp -r drafts copy": "copy",
    "chmod 700 drafts notes.txt": "drafts",
    "rm shared; touch new": "",
    'rm "drafts/$(mystery)"': "",
}
WORDS = [
    *(
        "",
        "-",
        "--",
        ".",
        "..",
        "/",
        "a/",
        "=",
        "{}",
        ";",
        "+",
        "(",
        ")",
        "!",
        "*",
        "[",
        "\\",
        "\0",
        "\n",
        "0",
        "9" * 30,
    ),
    *("notes.txt", "drafts", "shared/", "host:", "s/a/b/", "s/", "run", "exec", "sync", "x", "cf", "of=a", ":::", "rm"),
    *(
        "-name",
        "-exec",
        "-size",
        "-delete",
        "-printf",
        "--exclude",
        "--output=",
        "--strip-components=-1",
        "²",
        "\udcff",
    ),
    *(UNKNOWN, f"-{UNKNOWN}", f"drafts/{UNKNOWN}", *(f"-{letter}" for letter in "abcCdeEfiIlLmnoOprRsStTuvxz0")),
]


@pytest.fixture(autouse=True)
def files(box):
    lay_out(box)


@rows(NAMED)
def test_what_a_program_that_cannot_be_followed_is_given_gets_saved(box, command, expected):
    effects = effects_of(box, command)
    assert ", ".join(sorted({short(box, path) for path in effects.named + effects.visited} - {"."})) == expected


@rows(FOLDERS)
def test_an_effect_says_whether_it_is_on_a_folder(box, command, expected):
    assert ", ".join(sorted(short(box, one.path) for one in effects_of(box, command).items if one.folder)) == expected


@pytest.mark.parametrize("step", ["mkdir -p ~/Documents/a/b; cd ~/Documents/a/b", "mv notes.txt shared"])
def test_a_step_may_fail_in_a_folder_that_cannot_be_written(box, monkeypatch, step):
    command = f"{step}; rm -f notes.txt"
    assert "delete notes.txt" not in summary(box, effects_of(box, command))
    monkeypatch.setattr(os, "access", lambda path, mode: "Documents" not in path)
    assert "delete notes.txt" in summary(box, effects_of(box, command))


@pytest.mark.parametrize("family", programs.FAMILIES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(data=st.data())
def test_any_arguments_give_effects_on_absolute_paths(box, family, data):
    name = data.draw(st.sampled_from(sorted(import_module(f"{programs.__name__}.{family}").PROGRAMS)))
    args = data.draw(st.lists(st.sampled_from(WORDS), max_size=6))
    sim = Simulation(box.locations, programs.run_program, _interpreter)
    sim.run(Command((name, *args), str(box.project), box.env, stream("notes.txt\n"))).output()
    assert all(os.path.isabs(effect.path) and UNKNOWN not in effect.path for effect in sim.result().items)
