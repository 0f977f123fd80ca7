import pytest

from handrail.actions import rewinds
from handrail.cli import demo
from handrail.cli.main import run


def test_the_demo_ignores_the_persons_settings_and_leaves_nothing_behind(box):
    box.configure("mode = 'broken")
    done = box.handrail("demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith("No work was lost.\n")
    assert not box.state.exists()
    assert list(box.tmp.iterdir()) == []


@pytest.mark.parametrize(
    ("sabotage", "complaint"),
    [
        (lambda patch: patch.setitem(demo.FILES, "config.toml", "homeIsConfirm = false"), "let through"),
        (lambda patch: patch.setitem(demo.FILES, "config.toml", "preset = 'strict'"), "in the way"),
        (lambda patch: patch.setattr(rewinds, "carry_out", lambda *_: None), ".env did not come back"),
    ],
    ids=["no-question", "a-refusal", "no-rewind"],
)
def test_the_demo_fails_if_the_guard_does_not_do_its_job(monkeypatch, capsys, sabotage, complaint):
    sabotage(monkeypatch)
    assert run(["demo"]) == 1
    assert complaint in capsys.readouterr().err
