from tests.support.tables import assert_foreseen, assert_real, rows

DOCUMENTS = "delete ~/Documents/thesis.tex, delete ~/Documents/photos/"
LOCAL = {
    "rsync -a drafts/ copy": "create copy, create copy/plan.md",
    "rsync -a drafts shared/": "create ~/Documents/drafts/",
    "rsync drafts/ shared/": "",
    "rsync README.md notes.txt -I": "overwrite notes.txt",
    "rsync -a --delete empty/ ~/Documents/": DOCUMENTS,
    "rsync -a empty/ shared --del": DOCUMENTS,
    "rsync -a --delete empty ~/Documents/": "create ~/Documents/empty",
    "rsync -an --delete empty/ ~/Documents/": "",
    "rsync -a --delete missing/ ~/Documents/": "",
    "rsync -a --del --exclude photos empty/ ~/Documents": "delete ~/Documents/thesis.tex",
    "rsync -a --delete --exclude='*.jpg' empty/ ~/Documents": "delete ~/Documents/thesis.tex",
    "rsync -a --delete-excluded --exclude photos empty/ ~/Documents": DOCUMENTS,
    "rsync -a --include 'app*' --exclude '*' src/ empty": "create empty/app.py",
    "rsync -a --remove-source-files drafts/ empty": "create empty/plan.md, delete drafts/plan.md",
    "rsync -a --ignore-existing .env notes.txt": "",
    "rsync -aIb README.md notes.txt": "overwrite notes.txt, create notes.txt~",
    "echo photos > list; rsync -a --delete --exclude-from=list empty/ shared/": (
        "create list, delete ~/Documents/thesis.tex"
    ),
    "rsync -aR src/app.py empty": "create empty/src, create empty/src/app.py",
    "echo app.py | rsync -a --files-from=- src empty": "create empty/app.py",
    "scp README.md notes.txt": "overwrite notes.txt",
}
REMOTE = {
    "rsync -az --delete src/ server:/srv/app": "",
    "rsync -a --remove-source-files drafts/ server:": "delete drafts/plan.md",
    "rsync -a --delete server:docs/ ~/Documents": "overwrite ~/Documents/?, delete ~/Documents/?, incomplete",
    "rsync -a --delete --exclude photos server: shared/": (
        "overwrite ~/Documents/?, delete ~/Documents/thesis.tex, incomplete"
    ),
    "rsync server:notes.txt .": "overwrite notes.txt, incomplete",
    "scp notes.txt server:": "",
    "scp -P 2222 server:thesis.tex shared": "overwrite ~/Documents/thesis.tex, incomplete",
    "aws s3 sync --delete s3://docs ~/Documents": "overwrite ~/Documents/?, delete ~/Documents/?, incomplete",
    "aws s3 sync --delete ~/Documents s3://docs": "final, incomplete",
    "rclone sync empty ~/Documents": f"{DOCUMENTS}, incomplete",
    "rclone sync --dry-run empty ~/Documents": "incomplete",
}


@rows(LOCAL)
def test_mirroring_replaces_and_deletes_what_the_program_does(box, command, expected):
    assert_real(box, command, expected)


@rows(REMOTE)
def test_only_this_end_of_a_transfer_counts(box, command, expected):
    assert_foreseen(box, command, expected)
