import pytest

from tests.support.foresight import effects_of
from tests.support.tables import assert_foreseen, assert_real, rows

MAKEFILE = """\
OUT ?= drafts
LOGS := notes.txt
LOGS += .env  # and the settings
FOUND = $(wildcard nothing)
ifdef DEEP
EXTRA = src
endif
.PHONY: check clean empty

check:
\twc -l README.md
clean: logs
\t@-rm -rf $(OUT)
logs: ; $(RM) ${LOGS}
slip:
\trm -rf data/$(MISSPELT)
publish:
\tcd $(HOME)/Documents && \\
\t  rm -f $$(ls *.tex)
again:
\t$(MAKE) -C . logs
empty:
\trmdir $@
README.md:
\trm notes.txt
unclear:
\trm -rf data/$(FOUND) src/$(EXTRA)
"""
LOGS = "delete notes.txt, delete .env"
MAKE = {
    "make": "incomplete",
    "make clean": f"delete drafts/, {LOGS}, incomplete",
    "make -j 4 clean OUT=src": f"delete src/, {LOGS}, incomplete",
    "OUT=src make clean": f"delete src/, {LOGS}, incomplete",
    "make -n clean": "incomplete",
    "make slip": "delete data/, incomplete",
    "make publish": "delete ~/Documents/thesis.tex, incomplete",
    "cd src && make -C .. again": f"{LOGS}, incomplete",
    "make empty": "delete empty, incomplete",
    "make README.md": "incomplete",
}
NOT_RUN = {
    "make unclear": "incomplete",
    "echo 'include local.mk' >> Makefile; make slip": "modify Makefile, incomplete",
    "cmake -E remove_directory ~/Documents": "delete ~/Documents/",
    "cmake --build build": "incomplete",
    "python -m pytest --basetemp ~/Documents": "delete ~/Documents/?, incomplete",
    "pytest --basetemp=new": "incomplete",
    "npx vite build --outDir ../other-project --emptyOutDir": "delete ~/other-project/?, incomplete",
    "npx vite build --outDir ../other-project": "incomplete",
}


@pytest.fixture(autouse=True)
def makefile(box, files):
    box.write("Makefile", MAKEFILE)


@rows(MAKE)
def test_the_plain_recipes_of_a_makefile_are_followed(box, command, expected):
    assert_real(box, command, expected)


@rows(NOT_RUN)
def test_what_is_unclear_in_a_build_is_only_incomplete(box, command, expected):
    assert_foreseen(box, command, expected)


def test_a_recipe_is_credited_to_its_makefile(box):
    assert {effect.script for effect in effects_of(box, "make clean").items} == {str(box.path("Makefile"))}


def test_variables_that_feed_on_themselves_end(box):
    box.write("Makefile", "A = $(A) $(A)\nall:\n\trm -r $(A)\n")
    assert_foreseen(box, "make", "incomplete")


def test_a_makefile_past_a_limit_is_blamed_and_the_rest_of_the_call_is_followed(box):
    box.write("Makefile", "all:\n\tmake\n")
    effects = effects_of(box, "make; rm notes.txt")
    assert [risk.script for risk in effects.risks] == [str(box.path("Makefile"))]
    assert [effect.path for effect in effects.items] == [str(box.path("notes.txt"))]
