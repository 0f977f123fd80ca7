from tests.support.tables import assert_foreseen, assert_real, rows

MOVES = {
    "mv notes.txt new.txt": "move notes.txt, move new.txt",
    "mv notes.txt README.md": "move notes.txt, overwrite README.md",
    "mv notes.txt drafts": "move notes.txt, move drafts/notes.txt",
    "mv -t drafts notes.txt": "move notes.txt, move drafts/notes.txt",
    "mv notes.txt --target-directory=shared": "move notes.txt, move ~/Documents/notes.txt",
    "mv notes.txt README.md archive": "",
    "mv notes.txt archive/": "",
    "mv drafts archive/": "move drafts/, move archive/",
    "mv drafts drafts/inner": "",
    "mv -T drafts src": "",
    "mv -T drafts empty": "move drafts/, overwrite empty/",
    "mv -n notes.txt README.md": "",
    "mv --force --no-clobber notes.txt README.md": "",
    "mv -n --force notes.txt README.md": "move notes.txt, overwrite README.md",
    "yes | mv -n -i notes.txt README.md": "move notes.txt, overwrite README.md",
    "mv -b notes.txt .env": "move .env, move .env~, move notes.txt",
    "mv drafts/. src": "",
    "mv notes.txt notes.txt": "",
    "mv missing.txt notes.txt": "",
    "mv src/*": "move src/app.py, overwrite src/util.py",
    "mv notes.txt alias.tex": "move notes.txt, overwrite alias.tex",
    "mv shared .env shared/": "move shared, move ~/Documents/shared, move .env, move ~/Documents/.env",
    "mv shared moved": "move shared, move moved",
    "mv notes.txt old; mv .env old": "move notes.txt, move old, move .env, overwrite old, overwrite notes.txt",
}
COPIES = {
    "cp notes.txt new.txt": "create new.txt",
    "cp README.md .env": "overwrite .env",
    "cp -n README.md .env": "",
    "cp README.md alias.tex": "overwrite ~/Documents/thesis.tex",
    "cp --remove-destination README.md alias.tex": "overwrite alias.tex",
    "cp --backup=numbered README.md .env": "move .env, move .env.~1~, create .env",
    "cp src/*.py": "overwrite src/util.py",
    "cp notes.txt ./notes.txt": "",
    "touch drafts/app.py && cp -rn drafts/. src || true": "create drafts/app.py, create src/plan.md",
    "cp drafts copy": "",
    "cp drafts copy -a": "create copy/",
    "cp -r drafts src": "create src/drafts/",
    "cp -r drafts/. src": "create src/plan.md",
    "cp -rT drafts src": "create src/plan.md",
    "cp notes.txt missing/notes.txt": "",
    "cp --parents src/app.py empty": "create empty/src, create empty/src/app.py",
    "cp /dev/null notes.txt": "overwrite notes.txt",
    "touch src/main.py && cp -r src/. ../other-project": (
        "create src/main.py, overwrite ~/other-project/main.py, create ~/other-project/app.py, "
        "create ~/other-project/util.py"
    ),
    "cp -r shared/. empty": "create empty/photos/, create empty/thesis.tex",
    "install -m 644 README.md notes.txt": "overwrite notes.txt",
    "install -D README.md a/b.md": "create a, create a/b.md",
    "install -d a/b": "create a, create a/b",
}
LINKS = {
    "ln -s README.md notes.txt": "",
    "ln -sf README.md notes.txt": "overwrite notes.txt",
    "ln -sf README.md shared": "create ~/Documents/README.md",
    "ln -sfn drafts shared": "overwrite shared",
    "ln -s ~/other-project": "create other-project",
    "ln -f notes.txt ~/Documents/thesis.tex": "overwrite ~/Documents/thesis.tex",
    "ln ~/Documents/thesis.tex t && echo > t": "create t, overwrite ~/Documents/thesis.tex",
    "ln -sr notes.txt src/n && echo > src/n": "create src/n, overwrite notes.txt",
}
IN_DOUBT = {
    "cp -u README.md notes.txt": "overwrite notes.txt",
    "mv -i README.md notes.txt": "move README.md, overwrite notes.txt",
    'cp README.md "drafts/$(mystery)"': "overwrite drafts/?, create drafts/README.md, incomplete",
    'cp "$(mystery)" notes.txt': "overwrite notes.txt, incomplete",
    "mystery; mv made.txt notes.txt": "overwrite notes.txt, incomplete",
}


@rows(MOVES | COPIES | LINKS)
def test_a_source_lands_where_the_program_puts_it(box, command, expected):
    assert_real(box, command, expected)


@rows(IN_DOUBT)
def test_what_may_be_replaced_counts_as_replaced(box, command, expected):
    assert_foreseen(box, command, expected)
