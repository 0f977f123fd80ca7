"""DSH's sidecar, driven by the bundle's own code in Node."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from handrail.hosts.dsh import sidecar
from handrail.store.database import FORMAT
from tests.support.programs import require
from tests.support.serving import copy_package, get_stuck_on

pytestmark = pytest.mark.slow

PRELUDE = """
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { Sidecar } from './sidecar.js'

const cwd = process.cwd()
const sidecar = new Sidecar({ get() {} }, () => ({ pid: process.pid, env: process.env }))
function write(session, name) {
  const tool = { name: 'write', arguments: { file_path: `${cwd}/${name}`, content: 'x' } }
  const caller = { session, root: session, origin: cwd, cwd }
  const request = sidecar.request('before_call', { caller, call: name, tool })
  return request.then((reply) => reply.allowed || reply.message, (error) => error.message)
}
"""


def ask(box, packages, script):
    """Run a script that fills `answers`."""
    bundle = shutil.copytree(Path(sidecar.__file__).with_name("bundle"), box.path("~/bundle"))
    (bundle / "launch.json").write_text(json.dumps({"python": sys.executable, "packages": str(packages)}))
    (bundle / "ask.js").write_text(f"{PRELUDE}{script}\nconsole.log(JSON.stringify(answers)); await sidecar.close()")
    done = subprocess.run([require("node"), bundle / "ask.js"], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_call_that_gets_it_stuck_is_refused_with_the_cause_and_the_others_are_served(box):
    get_stuck_on(packages := copy_package(box), box.path("stuck"), box.path("waiting"))
    script = """
    const bystander = write('one', 'waiting')
    while (!existsSync('waiting')) await sleep(50)
    const answers = [await write('two', 'stuck'), await bystander, await write('two', 'later')]
    """
    stuck, *others = ask(box, packages, script)
    assert "got stuck" in stuck
    assert others == [True, True]


def test_it_says_so_and_makes_way_when_a_newer_handrail_has_upgraded_the_store(box):
    packages = copy_package(box)
    # The upgrade: the store gets the next format, and the package learns it.
    upgrade = f"""
import sqlite3
sqlite3.connect({str(box.state / "handrail.db")!r}).execute("PRAGMA user_version = {FORMAT + 1}")
with open({str(packages / "handrail/store/database.py")!r}, "a") as file:
    file.write("FORMAT += 1")
"""
    script = f"""
    const answers = [await write('one', 'a')]
    execFileSync({json.dumps(sys.executable)}, ['-c', {json.dumps(upgrade)}])
    answers.push(await write('one', 'b'), await write('one', 'c'))
    """
    before, during, after = ask(box, packages, script)
    assert "newer Handrail" in during
    assert [before, after] == [True, True]
