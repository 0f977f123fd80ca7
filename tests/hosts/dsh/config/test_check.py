import json
import os
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handrail.hosts.dsh.config.check import check
from handrail.hosts.dsh.config.findings import Grade
from tests.support.dsh_homes import (
    BUNDLE,
    CASES,
    PATCH,
    PKG,
    PROFILE,
    ROW,
    SET,
    SHIPPED,
    build,
    contents,
    manifest,
    recorded,
    setting,
)

RECORDED = recorded()
# The files are sound: the plugin fails when it runs, or DSH refuses it for its own version.
NEEDS_RUNNING = {"js-throws", "config-invalid", "apply-throws", "bundle-for-another-dsh"}
# DSH says nothing, but a row is lost or a value is garbled.
SILENT_LOSSES = {
    *("yaml-gbk", "yaml-mojibake", "yaml-latin-mojibake", "json-missing", "disabled-no", "insert-without-name"),
    *("duplicate-insert", "insert-in-both-patches", "insert-shipped-id-again", "insert-core-id-same-module"),
}
# Version 0.1 links its packages into the home.
DSH_0_1 = {"profiles/node_modules/@deepseek-ai/dsh-base/package.json": '{"version": "0.1.0-rc.8"}'}

# Newer Pythons point at the comma, and older ones at what follows it.
TRAILING_COMMA = 127 if sys.version_info >= (3, 13) else 128


@pytest.mark.parametrize("case", [case for case in CASES if case not in NEEDS_RUNNING])
def test_the_grade_is_what_real_dsh_did(box, case):
    did = RECORDED[case]
    lost = did["warns"] or case in SILENT_LOSSES
    expected = Grade.FATAL if not did["boots"] else Grade.DEGRADED if lost else Grade.HARMLESS
    assert check(build(box.dsh_home, CASES[case])).grade is expected


@pytest.mark.parametrize(
    "case",
    [
        *("json-gbk", "settings-bad", "duplicate-insert", "bundle-listed-twice", "bundle-missing"),
        *("bundle-json-bom", "bundle-yaml-bad", "module-missing"),
    ],
)
def test_dsh_0_1_stops_where_0_2_goes_on(box, case):
    assert RECORDED[case]["boots"]
    assert check(build(box.dsh_home, CASES[case] | DSH_0_1)).grade is Grade.FATAL


@pytest.mark.parametrize(("case", "grade"), [("override-two-layers", Grade.HARMLESS), ("yaml-gbk", Grade.DEGRADED)])
def test_dsh_0_1_starts_with_overrides_and_garbled_values(box, case, grade):
    assert check(build(box.dsh_home, CASES[case] | DSH_0_1)).grade is grade


@pytest.mark.parametrize(
    ("case", "file", "line", "kind", "words"),
    [
        ("json-bad", PKG, 1, "json", f"column {TRAILING_COMMA}"),
        ("json-bom", PKG, 1, "json", "without a BOM"),
        ("json-missing", PKG, None, "read", "handrail recover"),
        ("json-mojibake", PKG, 1, "encoding", "garbled text"),
        ("yaml-utf16", PATCH, 1, "utf8", "UTF-16"),
        ("yaml-gbk", PATCH, 2, "utf8", "GBK"),
        ("yaml-mojibake", PATCH, 3, "encoding", "你好世界"),
        ("yaml-empty", PATCH, 1, "yaml", "add the line `[]`"),
        ("yaml-appended-after-brackets", PATCH, 2, "yaml", "remove the line `[]`"),
        ("yaml-duplicate-key", PATCH, 3, "yaml", "`config` is given twice"),
        ("js-single-bang", PATCH, 3, "yaml", "!!js expression"),
        ("js-syntax-error", PATCH, 3, "row", "not valid JavaScript"),
        ("home-yaml-bad", "cordis.patch.yml", 2, "yaml", "invalid YAML"),
        ("bundle-yaml-bad", BUNDLE + "cordis.patch.yml", 2, "yaml", "skips the bundle mark"),
        ("module-misspelt", PATCH, 2, "module", "did you mean @deepseek-ai/dsh-tool-bash?"),
        ("core-disabled", PATCH, 1, "row", "core row tools is disabled"),
    ],
)
def test_a_finding_gives_the_file_the_line_the_cause_and_the_mend(box, case, file, line, kind, words):
    (found,) = check(build(box.dsh_home, CASES[case])).data()["findings"]
    assert (found["file"], found["line"], found["check"]) == (file, line, kind)
    assert words in f"{found['cause']} {found['mend']}"


def test_a_duplicate_is_reported_with_every_place_however_its_id_is_written(box):
    changes = {PATCH: "\n" + ROW.replace("id: mark", "id: 'mark' # again"), "cordis.patch.yml": ROW}
    (line,) = (line for line in check(build(box.dsh_home, changes)).lines() if line.startswith("DUPLICATE ROW ID:"))
    assert f"mark in {BUNDLE}cordis.patch.yml:2, {PATCH}:3, cordis.patch.yml:2" in line


def test_one_id_in_two_profiles_or_in_a_preset_is_no_duplicate(box):
    other = {
        "profiles/web/package.json": manifest(bundles=[SHIPPED[0], "@deepseek-ai/dsh-web-app"]),
        **dict.fromkeys((PATCH, "profiles/web/cordis.patch.yml"), "- id: change-budget\n  config: {audit: true}\n"),
        ".agent-presets/reviewer/agent.cordis.yml": "- id: mark\n  name: mark\n",
    }
    assert check(build(box.dsh_home, other)).passed


def test_a_garbled_path_to_a_plugin_fails_though_a_garbled_description_does_not(box):
    garbled = "link:D:/" + "我的插件".encode().decode("gbk")
    assert not check(build(box.dsh_home, {PKG: manifest(dependencies={"mark": garbled})})).passed


def test_an_expression_is_never_evaluated(box):
    trap = box.path("evaluated")
    assert check(build(box.dsh_home, setting(f"!!js require('fs').mkdirSync({trap.as_posix()!r})"))).passed
    assert not trap.exists()


def test_a_bad_setting_of_handrails_own_is_found_before_the_restart(box):
    (found,) = check(build(box.dsh_home, {PATCH: "- id: dsh-safety\n  config: {mode: strcit}\n"})).failures
    assert "expected one of" in found.cause


def test_a_file_that_cannot_be_read_fails(box):
    home = build(box.dsh_home, {PATCH: None})
    (box.dsh_home / PATCH).mkdir()
    assert [(found.grade, found.check) for found in check(home).findings] == [(Grade.FATAL, "read")]


def test_aliases_cannot_multiply_the_work(box):
    levels = "".join(f"    k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
    assert check(build(box.dsh_home, {PATCH: f"- id: mark\n  config:\n    k0: &a0 x\n{levels}"})).passed


def test_secrets_are_never_quoted(box):
    secrets = {".env": "PATH=hunter2\n", "settings.yaml": "key: hunter2浣犲ソ涓栫晫\n"}
    report = check(build(box.dsh_home, secrets))
    assert len(report.failures) == 2
    assert [word for word in ("hunter2", "浣犲", "你好") if word in report.text()] == []


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    file=st.sampled_from([PKG, PATCH, BUNDLE + "package.json", BUNDLE + "cordis.patch.yml"]),
    at=st.integers(0, 140),
    cut=st.integers(0, 12),
    noise=st.binary(max_size=3) | st.sampled_from([*"[]{}:-#&*!|>'\"\t\n%@", "!!js ", "null", "5"]).map(str.encode),
)
def test_no_damage_makes_the_check_itself_fail(box, file, at, cut, noise):
    home = build(box.dsh_home, {PATCH: SET + ROW.replace("id: mark", "id: other")})
    whole = (box.dsh_home / file).read_bytes()
    (box.dsh_home / file).write_bytes(whole[:at] + noise + whole[at + cut :])
    report = check(home)
    assert all(found.cause and found.fix for found in report.findings)
    assert json.dumps(report.data())


def test_the_command_prints_the_verdict_first_and_writes_nothing(box, home, cli):
    before = contents(box.root)
    done = cli("check")
    assert (done.returncode, done.stdout.splitlines()[0], contents(box.root)) == (0, "safety_check: PASS", before)
    build(box.dsh_home, CASES["yaml-bad"])
    done = cli("check")
    verdict, failure, *_ = done.stdout.splitlines()
    assert (done.returncode, verdict) == (1, "safety_check: FAIL")
    assert failure.startswith(f"[FAIL] {PATCH}:2")
    assert cli("check", "--json").data["grade"] == "fatal"


def test_a_mistyped_home_fails(box, home, cli):
    done = cli("check", "--home", home + "x")
    assert (done.returncode, "no such folder" in done.stdout) == (1, True)
    assert cli("check", f"--home={box.project}").returncode == 1


def test_one_profile_can_be_checked_alone(box, cli):
    build(box.dsh_home, {"profiles/web/package.json": "{"})
    assert [cli("check", *only).returncode for only in ([], ["--profile", "headless"])] == [1, 0]
    assert "it has: headless, web" in cli("check", "--profile", "wbe").stderr


def test_the_check_works_while_handrails_own_state_and_settings_are_broken(box, home, cli):
    box.configure("mode = [")
    box.write("~/.local/state/handrail/handrail.db", os.urandom(4096))
    assert cli("check").returncode == 0


def test_the_model_is_told_of_every_file_and_a_failing_verdict_is_no_error(box, actor):
    build(box.dsh_home, CASES["yaml-bad"] | {PROFILE + "pnpm-lock.yaml": "lockfileVersion: 9\n"})
    result = actor.tool("safety_check")
    lines = result["text"].splitlines()
    assert (result["ok"], lines[0], "handrail recover" in lines[-1]) == (True, "safety_check: FAIL", True)
    assert {f"[ok] {PKG}", f"[ok] {PROFILE}pnpm-lock.yaml"} < set(lines)
    assert [line.split()[1] for line in lines if line.startswith("[FAIL]")] == [f"{PATCH}:2"]
    assert "last check FAIL" in actor.tool("safety_status")["text"]
