from tests.support.tables import assert_foreseen, assert_real, rows

SOURCES = "delete src/app.py, delete src/util.py"
FILTERS = {
    "find . -name '*.py' -delete": SOURCES,
    "find -iname 'APP.*' -delete": "delete src/app.py",
    "find . -name '*.swp' -delete": "",
    "find src -type f ! -name 'app*' -delete": "delete src/util.py",
    "find . -maxdepth 1 -name '*.md' -delete": "delete README.md",
    "find . -mindepth 2 -name '*.md' -delete": "delete drafts/plan.md",
    "find . -path './src/*' -delete": SOURCES,
    r"find . -regex '.*/\(app\|util\)\.py' -delete": SOURCES,
    "find . -regextype posix-extended -regex '.*(app|util).py' -delete": SOURCES,
    "find . -type d -empty -delete": "delete empty",
    "find . -type l -delete": "delete shared, delete alias.tex",
    "find src -type f -mtime +30 -delete": SOURCES,
    "find src -type f -mmin -60 -delete": "",
    "find src -type f -size +1k -delete": "",
    "find src -type f -size -12c -delete": "delete src/app.py",
    "find src -type f -perm /111 -delete": "",
    "find src -type f -newermt 2019-01-01 -delete": SOURCES,
    "find src -type f -newer notes.txt -delete": "",
    "find . -xtype d -name 'sh*' -delete": "delete shared",
    "find . -lname '*.tex' -delete": "delete alias.tex",
    "touch src/new && find src -empty -delete": "create src/new",
    "find missing -delete": "",
}
ORDER = {
    "find src -delete -name '*.swp'": "delete src/",
    "find src -mindepth 1 -delete": SOURCES,
    "find . -name '*.py' -o -name '*.csv' -delete": "delete data/results.csv",
    r"find . \( -name '*.py' -o -name '*.csv' \) -delete": f"{SOURCES}, delete data/results.csv",
    "find . -name drafts -prune -o -name '*.md' -exec rm {} +": "delete README.md",
    "find . -name '*.py' -print -o -name none -delete": "",
    "find src -name '*' -type f -delete": SOURCES,
}
LINKS = {
    "find shared -type f -delete": "",
    "find shared/ -name '*.tex' -delete": "delete ~/Documents/thesis.tex",
    "find shared/. -name '*.tex' -delete": "delete ~/Documents/thesis.tex",
    "find -H shared -name '*.jpg' -delete": "delete ~/Documents/photos/beach.jpg",
    "find -L . -name '*.jpg' -delete": "delete ~/Documents/photos/beach.jpg",
    "find . -name '*.jpg' -delete": "",
}
ACTIONS = {
    r"find src -type f -exec rm {} \;": SOURCES,
    r"find . -name plan.md -execdir mv {} old.md \;": "move drafts/plan.md, move drafts/old.md",
    "find . -name drafts -type d -exec rm -rf {} +": "delete drafts/",
    "find ~/Documents -name '*.tex' -exec sed -i s/a/b/ {} +": "modify ~/Documents/thesis.tex",
    """find src -name app.py -exec sh -c 'mv "$1" "${1%.py}.txt"' _ {} \\;""": "move src/app.py, move src/app.txt",
    r"find src -type f -exec grep -q util {} \; -delete": "delete src/util.py",
    "find . -type f -exec wc -l {} +": "",
    "find . -name '*.py' -fprint notes.txt": "overwrite notes.txt",
    "find src -type f -print0 | xargs -0 rm": SOURCES,
    "rm $(find src -type f)": SOURCES,
    r"find src -type f -printf '%f\n' | while read f; do rm src/$f; done": SOURCES,
    "find src -type f -exec rm {}": "incomplete",
}
IN_DOUBT = {
    "find src -type f -user dev -delete": SOURCES,
    r"find src -type f -exec mystery {} \; -delete": f"{SOURCES}, incomplete",
    'find src -type f -name "$(mystery)" -delete': f"{SOURCES}, incomplete",
    'find "$(mystery)" -type f -delete': "unbounded-delete, incomplete",
}


@rows(FILTERS | ORDER | LINKS | ACTIONS)
def test_find_acts_on_what_its_expression_selects(box, command, expected):
    assert_real(box, command, expected)


@rows(IN_DOUBT)
def test_a_test_that_cannot_be_evaluated_may_hold(box, command, expected):
    assert_foreseen(box, command, expected)
