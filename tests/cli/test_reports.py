import csv
import json

import pytest

from handrail.store import journal
from tests.support.box import link_folder

pytestmark = pytest.mark.usefixtures("strict")


def test_the_journal_shows_its_tail_oldest_first(box, store):
    assert box.handrail("journal").stdout == "journal is empty\n"
    for n in range(25):
        journal.add(store, "trash", target=str(n))
    for args, first in (([], 5), (["2"], 23), (["--limit=3"], 22)):
        shown = [line.split("\t")[2] for line in box.handrail("journal", *args).stdout.splitlines()]
        assert shown == [str(n) for n in range(first, 25)]


def test_the_journal_exports_csv_in_which_text_stays_text(box, store):
    journal.add(store, "guard-block", target='=HYPERLINK("x")', reason='a, "b"\nc', tool="bash", caller="dsh:1", at=0)
    journal.add(store, "trash")
    assert list(csv.reader(box.handrail("journal", "--csv", "--kind", "guard-block").stdout.splitlines())) == [
        ["ts", "caller", "tool", "target", "kind", "reason"],
        ["1970-01-01T00:00:00.000Z", "dsh:1", "bash", '\'=HYPERLINK("x")', "guard-block", 'a, "b"\\nc'],
    ]


def test_the_journal_drops_its_oldest_rows_past_its_limit(store, monkeypatch):
    monkeypatch.setattr(journal, "MAX_ROWS", 2)
    for target in "abc":
        journal.add(store, "trash", target=target)
    assert [entry.target for entry in journal.tail(store, None)] == ["b", "c"]


def test_policy_shows_each_root_with_its_links_resolved(box):
    link_folder(box.home / "data", box.tmp)
    shown = box.handrail("policy", "--write-root", "~/data").stdout
    assert shown.startswith(f"home={box.dsh_home}\n")
    assert f"{box.home / 'data'} -> {box.tmp}" in shown.partition("confirm roots:")[0]
    assert isinstance(json.loads(box.handrail("policy", "--json").stdout)["special_mounts"], list)


def test_install_says_what_it_keeps_of_the_home_folder_and_status_and_explain_how_much(box):
    box.write("~/Documents/thesis.tex")
    box.write("~/.ssh/id_ed25519")
    assert "home folder: not saved yet" in box.handrail("status").stdout
    said = box.handrail("install", "claude-code").stdout
    assert "history of your home folder" in said and "saveHome" in said and "only hashed" in said
    status = json.loads(box.handrail("status", "--json", cwd=box.home).stdout)
    assert (status["checkpoint"], status["home_folder"]["files"] > 0, status["home_folder"]["pending"]) == (
        False,
        True,
        0,
    )
    names = ("~/Documents/thesis.tex", "~/.ssh/id_ed25519", "notes.txt", str(box.root))
    assert [json.loads(box.handrail("explain", "--saved", name, "--json").stdout)["covered"] for name in names] == [
        *(True, False, True, False)
    ]
