import pytest

from handrail.effects.foresee import foresee
from handrail.model import Edit, Opaque, Patch, Read, Reconfigure, Remove, Rule
from tests.support.foresight import summary


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (Read(), set()),
        (Edit("src/app.py", "x"), {"overwrite src/app.py"}),
        (Edit("src/app.py", "x", whole=False), {"modify src/app.py"}),
        (Edit("new/a", "x", other_readings=("b",)), {"create new", "create new/a", "create b"}),
        (Remove("src"), {"delete src/"}),
        (Remove("gone"), set()),
        (Patch("*** Begin Patch\n*** Delete File: src/app.py\n*** End Patch"), {"delete src/app.py"}),
    ],
)
def test_a_structured_call_is_foreseen_completely(box, action, expected):
    box.write("src/app.py")
    effects = foresee(action, str(box.project), box.locations)
    assert (summary(box, effects), effects.complete) == (expected, True)


def test_an_unknown_tool_is_incomplete_and_the_files_that_it_names_are_noted(box):
    path = box.write("notes.txt")
    effects = foresee(Opaque(("notes.txt", "gone")), str(box.project), box.locations)
    assert (effects.complete, effects.named) == (False, (str(path),))


def test_changing_the_host_is_a_risk(box):
    effects = foresee(Reconfigure("remove a plugin"), str(box.project), box.locations)
    assert [risk.rule for risk in effects.risks] == [Rule.UNGUARDED]
