"""A name or a few words lead to what was lost."""

import os
from collections import Counter

import pytest

from handrail.actions import search
from handrail.store import blobs
from tests.support.rewinding import script, session, trash


def found(actor, text):
    return [
        (os.path.basename(one.path), one.state, one.number, one.place and one.place.number)
        for one in search.find(session(actor), text)
    ]


@pytest.fixture
def played(box, actor):
    box.write("app.py", "total()\n\ndef total():\n    pass\n")
    box.write("plan.md", "Ship the\n  Größe on Friday\n")
    box.write("old/diary.txt", "dear diary\n")
    box.write("moved.txt", "only moved\n")
    box.write("logo.png", b"\0dear diary")
    box.write("large.txt", b"." * (blobs.BLOCK - 4) + b"\nacross pieces\n")
    actor.turn()
    actor.write("app.py", "total()\n")
    trash(actor, "old")
    script(actor, lambda: [os.remove("plan.md"), os.rename("moved.txt", "here.txt"), os.remove("large.txt")])


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("total", [("app.py", "removed", 1, 3)]),
        ("ship THE größe", [("plan.md", "deleted", 1, 1)]),
        ("friday größe", [("plan.md", "deleted", 1, 2)]),
        ("friday ship", []),
        ("GRÖ", [("plan.md", "deleted", 1, 2)]),
        ("plan", [("plan.md", "deleted", 1, None)]),
        ("dear diary", [("diary.txt", "trashed", None, 1)]),
        ("old/dia", [("diary.txt", "trashed", None, None)]),
        ("only moved", [("here.txt", "present", None, 1)]),
        ("across pieces", [("large.txt", "deleted", 1, 2)]),
        ("total(.*", []),
    ],
)
def test_it_says_where_the_text_was_last_seen(actor, played, text, matches):
    assert found(actor, text) == matches


def test_each_distinct_content_is_read_once(box, actor, monkeypatch):
    for text in ("one\n", "two\n") * 3:
        script(actor, lambda text=text: [box.write(name, text) for name in "abc"])
    reads, read_many = Counter(), blobs.read_many

    def counting(store, digests):
        contents = read_many(store, digests)
        reads.update(content for content in contents.values() if content in (b"one\n", b"two\n"))
        return contents

    monkeypatch.setattr(blobs, "read_many", counting)
    assert len(found(actor, "one")) == 3
    assert reads[b"one\n"] == 1
