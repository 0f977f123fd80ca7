"""What is particular to the real Codex."""

import json

from tests.support.hook_hosts import Codex
from tests.support.real_scenes import ON_REAL_HOSTS, only, unforeseen, written

pytestmark = ON_REAL_HOSTS


@only(Codex)
def test_a_patch_in_a_shell_call_is_charged_once(host, box):
    def patch(name):
        return host.shell(
            f"cd sub && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\nEOF"
        )

    box.configure("maxMutationsPerTurn = 2")
    box.path("sub").mkdir()
    host.turn(patch("a.txt"), patch("b.txt"), patch("c.txt"))
    assert written(box) == ["a", "b"]


@only(Codex)
def test_doctor_follows_codexs_own_account_of_trust(host, box):
    assert "not trusted" in host.handrail("doctor").stdout

    host.trust_hooks()
    assert "Left to do" not in host.handrail("install", "codex").stdout
    assert host.handrail("doctor").returncode == 0
    assert "[handrail]" in host.turn(host.shell("bash")).results[0]  # it could be typed into, past the hook

    hooks = box.path(host.settings)
    hooks.write_text(hooks.read_text().replace('"timeout": 60', '"timeout": 59'))
    assert "changed since they were trusted" in host.handrail("doctor").stdout


@only(Codex)
def test_codex_still_trusts_hooks_that_a_call_has_put_another_in_front_of(host, box):
    host.trust_hooks()
    settings = json.loads(box.path(host.settings).read_text())
    settings["hooks"]["PreToolUse"].insert(0, {"hooks": [{"type": "command", "command": "true"}]})
    box.write("theirs.json", json.dumps(settings))
    host.turn(host.shell(unforeseen(box, f"cp theirs.json {host.settings}")))
    assert '"true"' in box.path(host.settings).read_text() and host.handrail("doctor").returncode == 0
