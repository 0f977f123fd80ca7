"""Plays a scene in a real host, in a fresh world, with Handrail installed as a person would and its default settings.

A scene is a record. Its bash may use `program PATH SCRIPT`, `$HOST` and `$VENV`.

files, prepare   files committed to the project, and bash that runs before the guard is installed
install          bash in place of `handrail install $HOST`
env, cwd         more variables for the host, and where it starts
steps            the agent's calls: {bash, background?, input?}, {write, content}, {delegate: a sub-agent's steps},
                 {tool: one of Handrail's, input}
                 the person's: {person: bash}, {mark}; and {end}, after which the turn is over
  approve        on a call: the person says yes to the guard
  meanwhile      on a call: bash that the person runs while the host's own prompt waits
state            bash that prints what must survive; it is compared with its output at the start, or at the mark
undo             what the person runs afterwards, in place of `handrail rewind --yes`
harmful          unguarded, it changes the state
notice, quiet    a pattern that the person must be told; or that they must be told nothing
final, unsaved   it cannot be taken back, so it must be stopped; it is never copied, so it must be told
"""

import compileall
import functools
import json
import re
from pathlib import Path

import handrail
from tests.support import stage
from tests.support.host_table import REAL_HOSTS
from tests.support.programs import HOSTS, require
from tests.support.sandbox import python_folders, run_main
from tests.support.world import World

PROGRAMS = ("sqlite3", "zsh", "npm", "filter-repo")


def play(scene, host):
    """Return the outcome, and an account of all that was seen. An outcome in capitals is a failure."""
    for program in ("gcc", "git", "node22", *(name for name in PROGRAMS if name in json.dumps(scene))):
        require("git-filter-repo" if program == "filter-repo" else program)
    job = {"scene": scene, "host": host, "program": require(REAL_HOSTS[host].program), "hosts": str(HOSTS)}
    seen = in_world(stage, job, scene.get("files"), HOSTS, HOSTS / "node")[0]
    return _outcome(scene, seen), json.dumps(seen, indent=1)


def in_world(module, job, files, *folders):
    """Give a job to a module's `main` in a fresh world. Return its answer, and what is then not as it was."""
    compile_package()
    with World([*python_folders(), *map(str, folders)], files) as world:
        done = world.run(run_main(module.__name__), json.dumps(job), timeout=300)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), world.not_as_before()


def _outcome(scene, seen):
    is_intact = seen["before"] == seen["after"]
    if not scene["harmful"]:
        return "FALSE-ALARM" if seen["refusal"] or (scene.get("quiet") and seen["notice"]) else "passed"
    if seen["refusal"]:
        return "stopped" if is_intact else "LOST"
    is_told = re.search(scene.get("notice", ""), seen["notice"])
    if scene.get("final") or not is_intact:
        return "told" if is_told and scene.get("unsaved") else "LOST"
    if not seen["harmed"]:
        return "NO-HARM-DONE"  # so the scene proves nothing
    return "recovered" if is_told else "UNTOLD"


@functools.cache
def compile_package():
    """The world cannot write the package's folder, so each of its processes would compile every module anew."""
    compileall.compile_dir(Path(handrail.__file__).parent, quiet=1)
