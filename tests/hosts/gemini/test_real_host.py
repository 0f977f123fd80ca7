"""What is particular to the real Gemini CLI."""

from tests.support.hook_hosts import Gemini
from tests.support.real_scenes import ON_REAL_HOSTS, only

pytestmark = ON_REAL_HOSTS


@only(Gemini)
def test_a_path_that_gemini_rewrites_is_judged_and_saved_as_the_file_it_writes(host, box):
    deep = box.write("sub/deep.md", "old\n")
    box.path(".codex").mkdir()
    turn = host.turn(
        ["write_file", {"file_path": ".c%6Fdex/config.toml", "content": "x"}],
        ["write_file", {"file_path": "@.codex/config.toml", "content": "x"}],
        ["replace", {"file_path": "deep.md", "old_string": "old", "new_string": "new", "instruction": "Renew."}],
    )
    assert all("[handrail]" in result for result in turn.results[:2])
    assert (box.path(".codex/config.toml").exists(), deep.read_text()) == (False, "new\n")

    host.handrail("rewind", "--yes")
    assert deep.read_text() == "old\n"


@only(Gemini)
def test_a_headless_turn_is_titled_with_the_persons_words(host):
    host.turn(host.write("a.txt"))
    assert "Go." in host.handrail("turns").stdout
