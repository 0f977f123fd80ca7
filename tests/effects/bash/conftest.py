import pytest

FILES = ("notes.txt", "a.log", "b.log", "my file", "drafts/plan.md", "src/app.py", "build/out.o", "~/docs/thesis.tex")


@pytest.fixture
def furnished(box):
    for name in FILES:
        box.write(name)
    box.write("list", "a.log\nmy file\n")
    return box
