import pytest

from handrail.errors import HandrailError
from handrail.hosts.dsh import slash

pytestmark = pytest.mark.usefixtures("strict")


@pytest.fixture
def typed(box, actor):
    actor.turn()
    return lambda line: slash.run(actor.session(), line)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("", "mode: strict"),
        (" status ", "budget: files 1/12"),
        ("help", "rewind [TURN]"),
        ("budget", "files 1/12"),
        ("budget extend", "files 1/24"),
        ("approvals", "no pending approvals"),
        ("diff", "+hello"),
        ("diff 1", "+hello"),
        ("rewind", "To go ahead: /handrail rewind 1 --yes"),
    ],
)
def test_looking_changes_no_file(box, actor, typed, line, shown):
    actor.write("a", "hello\n")
    assert shown in typed(line)
    assert box.path("a").exists()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("rewnid", "rewnid"),
        ("allow", "allow ID"),
        ("allow nothing", "no approval 'nothing'"),
        ("diff x", "no turn has changed"),
        ("diff " + "9" * 30, "no turn 999"),
        ("rewind 7 --yes", "no turn 7"),
        ("rewind --yes --dry-run", "--dry-run"),
        ("rewind --yes --path", "--path"),
        ("rewind --yes --path 'a", "not closed"),
        ("redo 1", "unrecognized"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_done(box, actor, typed, line, named):
    actor.write("a")
    with pytest.raises(HandrailError, match=named):
        typed(line)
    assert box.path("a").exists()


@pytest.mark.parametrize("name", ["plain", "two words", "it's #1"])
def test_a_preview_ends_with_the_command_that_does_just_what_it_shows(box, actor, typed, name):
    def go_ahead(line):
        typed(typed(line).rpartition("To go ahead: /handrail ")[2])
        return {path.name for path in box.project.iterdir()}

    actor.write(name)
    actor.write("other")
    assert go_ahead(f'rewind --path "{name}"') == {"other"}
    assert go_ahead("redo") == {name, "other"}


def test_a_grant_admits_the_call_unless_it_is_revoked(actor, typed):
    for commands, allowed in ((["allow", "revoke"], False), (["allow"], True)):
        request = actor.write("~/.ssh/config").request
        for command in commands:
            assert request in typed(f"{command} {request}")
        assert actor.write("~/.ssh/config").allowed is allowed
