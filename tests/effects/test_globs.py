import pytest

from handrail.effects.disk import Node, NodeKind, SimulatedDisk
from handrail.effects.globs import glob
from tests.support.foresight import effects_of, short


@pytest.mark.parametrize(
    ("pattern", "options", "expected"),
    [
        ("*", {}, ["a.txt", "b[1].txt", "src"]),
        ("*", {"hidden": True}, [".env", "a.txt", "b[1].txt", "src"]),
        (".*", {}, [".env"]),
        ("*/", {}, ["src/"]),
        ("b[[]1].*", {}, ["b[1].txt"]),
        ("./*/c.txt", {}, ["./src/c.txt"]),
        ("*/gone", {}, []),
        ("**/*.txt", {}, ["src/c.txt"]),
        ("**/*.txt", {"recursive": True}, ["a.txt", "b[1].txt", "src/c.txt", "src/deep/d.txt"]),
    ],
)
def test_matches_are_spelt_as_the_pattern_spells_them(box, pattern, options, expected):
    for name in (".env", "a.txt", "b[1].txt", "src/c.txt", "src/deep/d.txt"):
        box.write(name)
    assert glob(SimulatedDisk(str(box.tmp)), str(box.project), pattern, **options) == expected


def test_a_pattern_sees_the_disk_as_the_call_has_left_it(box):
    disk = SimulatedDisk(str(box.tmp))
    disk.put(str(box.write("gone")), None)
    disk.put(str(box.path("made")), Node(NodeKind.FILE))
    assert glob(disk, str(box.home), f"{box.project.as_posix()}/*") == [f"{box.project.as_posix()}/made"]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("rm -rf $TMPDIR/tmp.*", "bash", {"$TMP/tmp.a", "$TMP/tmp.b"}),
        ("cd $TMPDIR; rm tmp.?/log", "bash", {"$TMP/tmp.a/log"}),
        ("find $TMPDIR -name 'tmp.*' -type f -print0 | xargs -0 rm", "bash", {"$TMP/tmp.b"}),
        ("rm -r $TMPDIR/tmp.a $TMPDIR/*.b", "bash", {"$TMP/tmp.b"}),
        ("ls $TMPDIR/*; rm -r $TMPDIR/tmp.a", "bash", set()),
        ("import glob, os\nfor name in glob.glob('../../tmp/*.b'): os.remove(name)", "python", {"$TMP/tmp.b"}),
        ("Remove-Item ../../tmp/*.b", "pwsh", {"$TMP/tmp.b"}),
    ],
)
def test_what_the_call_finds_and_does_not_name_is_marked(box, text, language, expected):
    box.write("~/../tmp/tmp.a/log")
    box.write("~/../tmp/tmp.b")
    items = effects_of(box, text, language).items
    assert items
    assert {short(box, effect.path) for effect in items if effect.by_wildcard} == expected
