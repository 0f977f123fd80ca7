"""Makes home.tar.xz: a person's home folder after some work under Handrail 0.1.0 (commit f5beedb), with its store.

Run it with that version's Python, in a sandbox whose /home/dev is empty, and give it the file to write:

    bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --tmpfs /home --dir /home/dev \
        --bind "$PWD" "$PWD" --clearenv --setenv PATH /usr/bin:/bin OLD/bin/python make.py "$PWD/home.tar.xz"

The archive's `then.json` holds what that version printed, the project's files before each turn, and exact times.
"""

import hashlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from handrail.tools import Context, run_tool

from handrail import Agent, Call, Edit, Guard, Run

HOME = Path("/home/dev")
PROJECT = HOME / "project"
assert not any(HOME.iterdir()), "this must run in a sandbox"
os.environ.update(HOME=str(HOME), LANG="C.UTF-8", HANDRAIL_RESIDENT="0", GIT_CONFIG_NOSYSTEM="1")
for role in ("AUTHOR", "COMMITTER"):
    os.environ.update({f"GIT_{role}_NAME": "Dev", f"GIT_{role}_EMAIL": "dev@example.com"})
    os.environ[f"GIT_{role}_DATE"] = "2020-01-01T00:00:00Z"

guard, agent, ids = Guard(env=os.environ), Agent("claude-code", "first"), itertools.count(1)
then = {"before": {}, "diffs": {}}


def sh(command):
    subprocess.run(["bash", "-ec", command], cwd=PROJECT, check=True, stdout=subprocess.DEVNULL)


def handrail(*args):
    argv = [sys.executable, "-m", "handrail", *args]
    return subprocess.run(argv, cwd=PROJECT, check=True, capture_output=True, errors="surrogateescape").stdout


def files():
    paths = [path for path in PROJECT.rglob("*") if ".git" not in path.parts and path.is_file()]
    return {str(path.relative_to(PROJECT)): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def turn(prompt):
    guard.end_turn(agent)
    guard.begin_turn(agent, str(PROJECT), prompt)
    then["before"][prompt] = files()


def propose(action, tool="Bash"):
    call = Call(agent, f"call-{next(ids)}", tool, str(PROJECT), action)
    return call, guard.before_call(call)


def do(action, command, *, tool="Bash", finish=True):
    call, verdict = propose(action, tool)
    if not verdict.allowed:
        handrail("allow", verdict.request)
        call, verdict = propose(action, tool)
    assert verdict.allowed, verdict
    sh(command)
    if finish:
        guard.after_call(agent, call.id, ok=True)


def shell(command):
    do(Run(command), command)


def write(name, text):
    do(Edit(str(PROJECT / name), text), f"printf %s '{text}' > {name}", tool="Write")


PROJECT.mkdir()
sh(r"""
    git init -q -b main --template=; mkdir -p src drafts data old ~/Documents ~/.dsh/profiles/web
    echo 'print(1)' > src/app.py; echo '# Project' > README.md; echo .env > .gitignore
    git add -A; git commit -qm First
    git switch -qc topic; echo idea > idea.md; git add idea.md; git commit -qm 'An idea'; git switch -q main
    echo more >> README.md; git stash -q
    echo 'TOKEN=first' > .env; echo 'my notes' > notes.md; echo 'to do' > todo.md; echo latin > $'caf\xe9.txt'
    echo one > drafts/one.md; echo two > drafts/two.md; echo letter > old/letter.md; ln -s notes.md link
    yes 'a row of the table' | head -c 1500000 > data/large.csv; echo small > data/small.csv
    echo 'rm -r data caf*.txt link; chmod +x src/app.py; echo made > made.txt' > clean.sh
    echo 'rm todo.md' > finish.sh; echo taxes > ~/Documents/taxes.txt; echo cv > ~/Documents/cv.txt
    echo '[]' > ~/.dsh/cordis.patch.yml; echo '{"name": "web"}' > ~/.dsh/profiles/web/package.json
""")
handrail("snapshot", "first")
guard.begin_conversation(agent, str(PROJECT))

turn("Edit the app")
write("src/app.py", "print(2)\n")
write("src/app.py", "print(3)\n")
write("src/new.py", "new\n")

sh("echo 'the person adds a line' >> notes.md")
turn("Clean up")
do(Run("unknown-program"), "bash clean.sh")

turn("Throw the drafts away")
run_tool("safe_delete", {"path": "drafts"}, Context(guard, str(PROJECT), agent, None))
assert not (PROJECT / "drafts").exists()

turn("Tidy my documents and git")
shell("rm ~/Documents/taxes.txt")
shell("git stash drop -q")
shell("git branch -D topic")

turn("Rewrite the notes")
write("notes.md", "rewritten\n")
run_tool("safe_delete", {"path": "old"}, Context(guard, str(PROJECT), agent, None))
guard.end_turn(agent)
then["rewound"] = files()
handrail("rewind", "--yes")

sh("echo '# changed' >> ~/.dsh/cordis.patch.yml")
handrail("snapshot", "second")
handrail("allow", "--path", str(HOME / "Documents" / "granted.txt"))

agent = Agent("codex", "second")
turn("Finish the list")
assert not propose(Run("rm ~/Documents/cv.txt"))[1].allowed
do(Run("unknown-program"), "bash finish.sh", finish=False)
guard.close()

# Copied now, because the next command that looks will finish the open call.
shutil.copytree(HOME, "/tmp/home", symlinks=True)
then["made"] = time.time()
then["mtimes"] = {str(path.relative_to(HOME)): path.stat().st_mtime_ns for path in HOME.rglob("*") if path.is_file()}
for name in ("turns", "trash", "snapshots", "journal"):
    then[name] = json.loads(handrail(name, "--json"))
then["approvals"] = json.loads(handrail("approvals", "--all", "--json"))
then["diffs"] = {number: handrail("diff", str(number)) for number in range(1, 7)}
Path("/tmp/home/then.json").write_text(json.dumps(then, indent=1))
with tarfile.open(sys.argv[1], "w:xz") as archive:
    archive.add("/tmp/home", ".", filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))
