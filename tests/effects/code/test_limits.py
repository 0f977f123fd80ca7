"""Code that is broken, endless or huge. Work is bounded by steps, so passing at all shows that it ends."""

import os

import pytest

from handrail.effects.code import files
from tests.support.foresight import effects_of

BUSY = {
    "python": [
        "while True: x = 1",
        "for i in range(10**9): pass",
        "for a in range(999):\n for b in range(999):\n  for c in range(999): x = a * b",
        "def f(n): return f(n + 1) + f(n + 2)\nf(0)",
        "s = 'ab'\nfor i in range(99): s += s",
        "s = [1]\nfor i in range(99): s += s",
        "s = [1]\nfor i in range(99): s.extend(s)",
        "n = 3\nfor i in range(99): n *= n",
        "a = []; a.append(a); print(a == a, str(a), sorted(a))",
        "import re; re.sub('(a+)+$', '', 'a' * 9 + 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!')",
    ],
    "javascript": [
        "for (;;) {}",
        "const f = n => f(n + 1) + f(n + 2); f(0)",
        "let s = 'ab'; for (let i = 0; i < 99; i++) s = s.replaceAll('a', s)",
        "let s = [1]; for (let i = 0; i < 99; i++) s = [...s, ...s]",
    ],
}
DELETE = {"python": "import os; os.remove('{}')", "javascript": "fs.rmSync('{}')"}


@pytest.mark.parametrize(("language", "code"), [(language, code) for language in BUSY for code in BUSY[language]])
def test_a_delete_is_still_seen_after_endless_work(foreseen, language, code):
    before, after = (DELETE[language].format(name) for name in ("list.txt", "notes.txt"))
    assert foreseen(f"{before}\n{code};\n{after}", language) == "delete list.txt, delete notes.txt"


@pytest.mark.parametrize("language", DELETE)
@pytest.mark.parametrize(
    "code", ["(((", "(" * 50_000 + ")" * 50_000, "1" + "+1" * 50_000, "x\n" * 200_000, "\0 ?"], ids=range(5)
)
def test_code_that_cannot_be_read_needs_approval_only_if_it_names_a_delete(foreseen, language, code):
    assert foreseen(code, language) == ""
    assert foreseen(f"{code}\nunlink()", language) == "unparsed-command"


def test_code_that_changes_nothing_lists_no_folder(box, monkeypatch):
    box.write("src/app.py")
    monkeypatch.setattr(os, "listdir", lambda folder: pytest.fail(f"{folder} was listed"))
    code = "import os\nfor root, _, names in os.walk('.'):\n for name in names: print(open(root + '/' + name).read())"
    assert effects_of(box, code, "python").items == ()


def test_a_folder_too_large_to_list_is_a_bound(foreseen, monkeypatch):
    monkeypatch.setattr(files, "MAX_LISTED", 2)
    assert (
        foreseen("import pathlib\nfor p in pathlib.Path('data').rglob('*.csv'): p.unlink()", "python")
        == "delete data/?"
    )


def test_a_file_given_to_an_unknown_function_is_named_for_saving(box):
    thesis = box.write("~/Documents/thesis.tex")
    code = "import os, tool; tool.convert(os.path.expanduser('~/Documents/thesis.tex'))"
    assert effects_of(box, code, "python").named == (str(thesis),)
