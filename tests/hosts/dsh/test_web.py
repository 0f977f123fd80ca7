"""The profile behind the browser UI, which reloads its patch files while it runs."""

import json
import subprocess
import threading

import pytest

from handrail.hosts.dsh import install
from tests.support.dsh import SECONDS, dsh_argv, dsh_env, patch

pytestmark = pytest.mark.host

# With no browser to start a turn, this makes a call for each line of its input.
CALLER = """
import { createInterface } from 'node:readline'
export const inject = ['tools']
export function apply(ctx) {
  const lines = createInterface({ input: process.stdin }).on('line', async (file_path) => {
    const call = { callId: 'one', name: 'write', arguments: { file_path, content: '' } }
    const { content } = await ctx.tools.execute({ ...call, signal: new AbortController().signal })
    console.log(JSON.stringify(content))
  })
  ctx.effect(() => () => lines.close())
}
"""


def test_a_row_that_is_edited_while_dsh_runs_takes_effect_and_the_guard_never_lapses(box):
    install.install(box.locations)
    caller = patch(box, {"insert": [{"id": "caller", "name": box.write("~/caller.mjs", CALLER).as_uri()}]})
    argv = [*dsh_argv(box), "--profile", "web", "--patch", caller, "--no-open", "--port", "0"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(argv, cwd=box.project, env=dsh_env(box), encoding="utf-8", **pipes) as dsh:

        def is_refused(name):
            print(box.path(name), file=dsh.stdin, flush=True)
            return "[dsh-safety] blocked" in next(line for line in dsh.stdout if line.startswith("[{"))

        watchdog = threading.Timer(SECONDS, dsh.kill)
        watchdog.start()
        try:
            next(line for line in dsh.stdout if "http://" in line)
            assert not is_refused("vault/key")
            row = {"id": "dsh-safety", "config": {"blockWriteRoots": [str(box.path("vault"))]}}
            box.write("~/.dsh/profiles/web/cordis.patch.yml", json.dumps([row]))
            while not is_refused("vault/key"):
                assert is_refused("~/.dsh/settings.yaml")
        finally:
            watchdog.cancel()
            dsh.kill()
