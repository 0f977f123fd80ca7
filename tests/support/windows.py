"""A small project for the tables of PowerShell and cmd, and a short form for what a row should change."""

from tests.support.foresight import effects_of, summary

FILES = """
    a.txt b.log [x].txt src/app.py src/old.log src/sub/deep.txt src/sub/deep.log logs/1.log logs/2.log out/app.py
    ~/Documents/thesis.tex
"""


def lay_out(box):
    for name in FILES.split():
        box.write(name, f"text of {name}\n")
    box.write("list.md", "a.txt\nb.log\n")
    box.path("empty").mkdir()


def outline(box, text, language):
    """Return the effects, each concern as `!worry`, and `?` if they are incomplete."""
    effects = effects_of(box, text, language)
    worries = {f"!{risk.rule}" for risk in effects.risks}
    return summary(box, effects) | worries | (set() if effects.complete else {"?"})


def expected(row):
    """Read "delete a b; create c; ?" as `outline` gives it."""
    groups = [group.split() for group in row.split(";") if group.strip()]
    return {f"{op} {path}".strip() for op, *paths in groups for path in paths or [""]}
