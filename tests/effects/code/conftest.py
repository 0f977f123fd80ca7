import pytest

from tests.support.foresight import effects_of, summary

FILES = {
    "notes.txt": "remember\n",
    "list.txt": "notes.txt\ndata/a.csv\n",
    "src/app.py": "import old\n",
    "src/util.py": "pass\n",
    "src/cache/app.pyc": "x",
    "data/a.csv": "1\n",
    "data/b.csv": "2\n",
    "data/keep.md": "x",
    "drafts/plan.md": "x",
    "node_modules/left/index.pyc": "x",
    "~/Documents/thesis.tex": "x",
}


@pytest.fixture
def foreseen(box):
    """Return a function that gives a call's effects and concerns, joined by commas."""
    for name, content in FILES.items():
        box.write(name, content)

    def foreseen(text, language="bash"):
        effects = effects_of(box, text, language)
        assert not effects.complete
        return ", ".join(sorted(summary(box, effects) | {str(risk.rule) for risk in effects.risks}))

    return foreseen
