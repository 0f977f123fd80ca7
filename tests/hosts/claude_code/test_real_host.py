"""What is particular to the real Claude Code."""

from handrail.hosts.installing import jsontext
from tests.support.hook_hosts import ClaudeCode
from tests.support.real_scenes import ON_REAL_HOSTS, only, unforeseen

pytestmark = ON_REAL_HOSTS


@only(ClaudeCode)
def test_a_value_for_which_claude_code_drops_its_settings_is_taken_back_or_found_by_doctor(host, box):
    settings, thesis = box.path(host.settings), box.write("~/Documents/thesis.tex")
    good = settings.read_text()
    box.write("wrong.json", jsontext.put(good, ["cleanupPeriodDays"], "30"))
    turn = host.turn(host.shell(unforeseen(box, f"cp wrong.json {settings}; sleep 3")), host.shell("rm -r ~/Documents"))
    assert thesis.exists() and settings.read_text() == good and "last good version" in turn.output

    settings.write_text(jsontext.append(good, ["permissions", "allow"], 3))  # this costs only that entry
    assert host.handrail("doctor").returncode == 0
    settings.write_text(box.path("wrong.json").read_text())
    assert "cleanupPeriodDays: Expected number" in host.handrail("doctor").stdout


@only(ClaudeCode)
def test_a_headless_model_is_told_how_to_go_on_though_the_prompt_is_for_the_person(host, box):
    box.write("~/Documents/thesis.tex")
    host.arguments = lambda: ["-p", "Go.", "--permission-mode", "acceptEdits"]
    turn = host.turn(host.shell("rm ~/Documents/thesis.tex"))
    assert "handrail allow" in turn.told and "handrail allow" not in turn.results[0]
