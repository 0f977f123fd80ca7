"""The real OpenCode and pi, in the sandbox of `hook_hosts.py`."""

import json

from tests.support import pi_session
from tests.support.hook_hosts import RealHost
from tests.support.sandbox import run_main
from tests.support.scenes import compile_package


class ShimHost(RealHost):
    def __init__(self, box):
        super().__init__(box)
        compile_package()
        self.env = self.env | {"HANDRAIL_RESIDENT": "1"}  # the daemon ends with the sandbox


class OpenCode(ShimHost):
    name = "opencode"
    shim = "~/.config/opencode/plugins/handrail.js"
    model = "scripted"

    def arguments(self):
        return ["run", "-m", f"scripted/{self.model}", *(["-c"] if self.resuming else []), "Go."]


class Pi(ShimHost):
    name = "pi"
    shim = "~/.pi/agent/extensions/handrail.js"

    def arguments(self):
        return [*(["-c"] if self.resuming else []), "-p", "Go."]

    def attended(self, *messages):
        """Hold a conversation in which the person can be asked. `pi_session.py` describes the messages."""
        done = self.run(*run_main(pi_session.__name__), stdin=json.dumps([self.program, messages]))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
