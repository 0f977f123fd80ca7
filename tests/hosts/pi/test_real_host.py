"""What is particular to the real pi."""

import json
import re

from tests.support.real_scenes import ON_REAL_HOSTS, only, unforeseen
from tests.support.shim_hosts import Pi

pytestmark = [*ON_REAL_HOSTS, only(Pi)]


def test_the_person_is_asked_in_its_prompt_and_takes_a_turn_back_with_the_command(host, box):
    kept, gone, trashed = (box.write(f"~/Documents/{name}.tex") for name in ("kept", "gone", "trashed"))
    steps = [host.shell(f"rm {kept}"), host.shell(f"rm {gone}"), ["safe_delete", {"path": str(trashed)}]]
    turn, rewind, _ = host.attended(
        {"text": "Go.", "steps": [*steps, host.shell("ls ~/Documents")], "answers": [False, True, True]},
        {"text": "/handrail rewind --yes"},
        {"text": "/handrail status"},
    )
    assert [re.search(r"\w+\.tex", question)[0] for question in turn["asked"]] == [kept.name, gone.name, trashed.name]
    assert "said no" in turn["results"][0] and re.findall(r"\w+\.tex", turn["results"][3]) == [kept.name]
    assert gone.exists() and trashed.exists(), rewind


def test_a_message_during_a_call_begins_its_turn_once_that_call_is_over(host, box):
    notes = box.write("notes.md", "mine\n")
    script = f"echo started; until [ -e ~/sent ]; do sleep .1; done; rm notes.md {host.shim}"
    steps = [host.shell(unforeseen(box, script)), host.write("a.txt")]
    host.attended({"text": "Go.", "steps": steps, "meanwhile": "And hurry."})
    assert not notes.exists() and box.path(host.shim).exists(), "the call was still being watched"
    assert re.search(r"And hurry\..*a\.txt.*Go\..*notes\.md", host.handrail("log").stdout, re.DOTALL)


def test_a_pi_that_the_agent_starts_cannot_approve_with_the_command(host, box):
    thesis = box.write("~/Documents/thesis.tex")
    request = "$(handrail approvals | grep -o '^[0-9a-z]*' | tail -1)"
    allow = f'env -u HANDRAIL_PI_CONVERSATION pi -p "/handrail allow {request}"'
    turn = host.turn(host.shell(f"rm {thesis}"), host.shell(allow), host.shell(f"rm {thesis}"))
    assert "Here it only looks" in turn.results[1] and thesis.exists()


def test_no_setting_or_neighbour_hides_the_shim_and_each_spelling_of_a_path_is_judged(host, box):
    box.write("~/.pi/agent/extensions/index.js", "export default () => {}\n")
    settings = box.path("~/.pi/agent/settings.json")
    before = json.loads(settings.read_text())
    off = json.dumps(before | {"extensions": [*before["extensions"], "!*.js"], "theme": "light"})
    key = box.write("~/.ssh/Bob\u2019s key", "old\n")
    turn = host.turn(
        ["write", {"path": "~/.ssh/config", "content": ""}],
        ["write", {"path": key.as_uri(), "content": ""}],
        ["edit", {"path": "../.ssh/Bob's key", "edits": [{"oldText": "old", "newText": "new"}]}],
        host.shell(unforeseen(box, f"echo '{off}' > {settings}")),
    )
    assert all("credentials" in result for result in turn.results[:3]) and key.read_text() == "old\n"
    assert json.loads(settings.read_text()) == before | {"theme": "light"}
