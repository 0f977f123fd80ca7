import pytest

from handrail.effects.disk import Disk, Kind, Node
from handrail.effects.globs import glob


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
    assert glob(Disk(str(box.tmp)), str(box.project), pattern, **options) == expected


def test_a_pattern_sees_the_disk_as_the_call_has_left_it(box):
    disk = Disk(str(box.tmp))
    disk.put(str(box.write("gone")), None)
    disk.put(str(box.path("made")), Node(Kind.FILE))
    assert glob(disk, str(box.home), f"{box.project.as_posix()}/*") == [f"{box.project.as_posix()}/made"]
