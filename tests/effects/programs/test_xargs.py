from tests.support.tables import assert_foreseen, assert_real, rows

SOURCES = "delete src/app.py, delete src/util.py"
LISTS = {
    "echo notes.txt .env | xargs rm": "delete notes.txt, delete .env",
    "echo 'old drafts' | xargs rm -rf": "delete drafts/",
    "echo 'old drafts' | xargs -I{} rm -rf {}": "",
    r"echo 'old drafts' | xargs -d '\n' rm -rf": "",
    "echo '\"old drafts\"' | xargs rm -rf": "",
    "ls src | xargs -I % rm src/%": SOURCES,
    "ls src | xargs -i rm src/{}": SOURCES,
    "echo README.md .env | xargs -n 2 cp": "overwrite .env",
    "echo README.md .env | xargs -n1 -P2 cp": "",
    "xargs -a notes.txt rm": "delete notes.txt",
    "xargs rm < notes.txt": "delete notes.txt",
    "true | xargs rm -f notes.txt": "delete notes.txt",
    "true | xargs -r rm -f notes.txt": "",
    "ls src/* | xargs -I{} sh -c 'echo > {}'": "overwrite src/app.py, overwrite src/util.py",
    "grep -rl util . | xargs sed -i s/util/tool/": "modify src/util.py",
    "ls | xargs wc -l": "",
    "fdfind -e py -x rm": SOURCES,
    "fdfind app src -X rm": "delete src/app.py",
    "fdfind -e csv -x mv {} {.}.old": "move data/results.csv, move data/results.old",
}
NOT_RUN = {
    "mystery | xargs rm": "unbounded-delete, incomplete",
    "mystery | xargs -I{} rm drafts/{}": "delete drafts/?, incomplete",
    "ls src | parallel rm src/{}": f"{SOURCES}, incomplete",
    "parallel -j2 rm ::: src/*": f"{SOURCES}, incomplete",
    "parallel --dry-run rm ::: src/*": "",
}


@rows(LISTS)
def test_a_list_is_split_into_commands_as_the_program_splits_it(box, command, expected):
    assert_real(box, command, expected)


@rows(NOT_RUN)
def test_unknown_lists_and_parallel(box, command, expected):
    assert_foreseen(box, command, expected)
