import pytest

from tests.support.bash_commands import trial
from tests.support.programs import require


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_every_real_change_is_foreseen_or_the_result_is_incomplete(box, first):
    require("bwrap")
    trials = [trial(seed, box.root / "root") for seed in range(first, first + 50)]
    complete = [(text, missed) for text, effects, missed in trials if effects.complete]
    assert [(text, missed) for text, missed in complete if missed] == []
    assert len(complete) > len(trials) / 2
