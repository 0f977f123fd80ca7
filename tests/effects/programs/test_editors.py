from tests.support.tables import assert_foreseen, assert_real, rows

SED = {
    "sed s/a/b/ notes.txt": "",
    "sed -n '1,5p;/w x/p' notes.txt": "",
    "sed -i s/a/b/ notes.txt missing.txt": "modify notes.txt",
    "sed s/a/b/ notes.txt --in-place": "modify notes.txt",
    "sed -ni p notes.txt": "modify notes.txt",
    "sed -i.bak -e s/a/b/ -e 1d notes.txt": "modify notes.txt, create notes.txt.bak",
    "sed -ie s/a/b/ notes.txt": "modify notes.txt, create notes.txte",
    "sed -i 1d alias.tex": "overwrite alias.tex",
    "sed -i --follow-symlinks 1d alias.tex": "modify ~/Documents/thesis.tex",
    "sed -i 1d shared/*.tex": "modify ~/Documents/thesis.tex",
    "sed -n 'w .env' notes.txt": "overwrite .env",
    "sed 's|a|b|w .env' notes.txt": "overwrite .env",
    "sed '1a w .env' notes.txt": "",
    "sed s/a/b/ notes.txt > notes.txt": "overwrite notes.txt",
}
AWK = {
    "awk '$1 > 3 { print $2 }' notes.txt": "",
    "awk '{ if (NR > 1) print ($1 > 2) }' notes.txt": "",
    "awk '/a|b/ { print \"a > b | c\" }' notes.txt": "",
    "awk '{ print > \"/dev/stderr\" }' notes.txt": "",
    "awk '{ print > \".env\" }' notes.txt": "overwrite .env, incomplete",
    "awk 'BEGIN { system(\"rm -r drafts\") }'": "delete drafts/, incomplete",
    "ls src | awk '{ print \"rm src/\" $1 }' | sh": "delete src/app.py, delete src/util.py",
}
OTHERS = {
    "perl -pi -e s/a/b/ notes.txt": "modify notes.txt, incomplete",
    "perl -0pi.orig -e s/a/b/ notes.txt": "modify notes.txt, create notes.txt.orig, incomplete",
    "perl -ne print notes.txt": "incomplete",
    "perl -e 'unlink glob q{drafts/*}'": "delete drafts/plan.md, incomplete",
    "perl -MFile::Path -e 'rmtree(\"$ENV{HOME}/Documents\")'": "delete ~/Documents/, incomplete",
    "perl -e 'system(\"rm -r drafts\")'": "delete drafts/, incomplete",
    "perl -e 'print \"never rmtree(q{drafts})\"'": "incomplete",
    r"printf '1d\nw\nq\n' | ed -s notes.txt": "modify notes.txt, incomplete",
    "unix2dos notes.txt": "modify notes.txt",
    "dos2unix -n README.md notes.txt": "overwrite notes.txt",
    "sort -o notes.txt README.md": "overwrite notes.txt",
    "uniq README.md notes.txt": "overwrite notes.txt",
    "shuf README.md -o notes.txt": "overwrite notes.txt",
    "iconv -f utf8 -t ascii README.md -o notes.txt": "overwrite notes.txt",
    r"rename 's/\.md$/.txt/' drafts/*": "move drafts/plan.md, move drafts/plan.txt",
    "rename 's/app/util/' src/*": "",
    "rename -f 's/app/util/' src/*": "move src/app.py, overwrite src/util.py",
    "rename -n 's/app/x/' src/*": "",
}
NOT_RUN = {
    "sed -i '' s/a/b/ notes.txt": "modify notes.txt",
    "gsed -i s/a/b/ notes.txt": "modify notes.txt",
    'sed -i "$(mystery)" notes.txt': "modify notes.txt, incomplete",
    "gawk -i inplace '{ print $1 }' notes.txt": "modify notes.txt",
    "ruby -e 'FileUtils.rm_rf(\"#{Dir.home}/Documents\")'": "delete ~/Documents/, incomplete",
    "vim -es -c %d -c wq notes.txt": "modify notes.txt, incomplete",
    "yq -i '.a = 1' notes.txt": "modify notes.txt",
    "yq .a notes.txt": "",
    "sd old new notes.txt": "modify notes.txt",
}


@rows(SED | AWK | OTHERS)
def test_a_file_changes_only_when_it_is_edited_in_place(box, command, expected):
    assert_real(box, command, expected)


@rows(NOT_RUN)
def test_the_editors_of_other_systems(box, command, expected):
    assert_foreseen(box, command, expected)
