from tests.support.tables import assert_foreseen, assert_real, rows

GONE = "delete drafts/"
WRAPPED = {
    "env -i A=1 rm -r drafts": GONE,
    "env -C ~/Documents rm thesis.tex": "delete ~/Documents/thesis.tex",
    "env -C missing rm -r drafts": "",
    "env -S 'rm -r' drafts": GONE,
    "env D=drafts sh -c 'rm -r $D'": GONE,
    "env -u HOME sh -c 'rm -r drafts/$HOME'": GONE,
    "env": "",
    "nice -n 5 nohup rm -r drafts": GONE,
    "timeout -s KILL 5 rm -r drafts": GONE,
    "stdbuf -oL ionice -c 3 rm -r drafts": GONE,
    "setsid -w rm -r drafts": GONE,
    "flock lock rm -r drafts": f"create lock, {GONE}",
    "flock -w 1 lock -c 'rm -r drafts'": f"create lock, {GONE}",
    "timeout 5 grep -r rm drafts": "",
}
NOT_RUN = {
    "sudo -u dev rm --recursive drafts": GONE,
    "sudo -l rm -r drafts": "",
    "sudo sh -c 'echo > .env'": "overwrite .env",
    "su dev -c 'rm -r drafts'": GONE,
    "busybox rm -r drafts": GONE,
    "/usr/bin/time -o notes.txt ls": "overwrite notes.txt",
    "watch -n 5 'rm -r drafts'": GONE,
    "script -qc 'rm -r drafts' /dev/null": GONE,
    "direnv exec . rm -r drafts": f"{GONE}, incomplete",
    "tmux new -d -s job 'rm -r drafts'": f"{GONE}, incomplete",
    "tmux send-keys -t job 'rm -r ~/Documents' Enter": "delete ~/Documents/, incomplete",
    "tmux capture-pane -p": "",
    "hyperfine --prepare 'rm -r drafts' ls": f"{GONE}, incomplete",
    "ssh server rm drafts": "",
    "docker run --rm image rm -r drafts": "incomplete",
}


@rows(WRAPPED)
def test_a_wrapper_hands_on_the_command_after_its_own_options(box, command, expected):
    assert_real(box, command, expected)


@rows(NOT_RUN)
def test_a_command_counts_if_it_runs_on_these_files(box, command, expected):
    assert_foreseen(box, command, expected)
