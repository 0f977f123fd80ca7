import os
import sys

import pytest

from handrail.effects import drives
from tests.support.foresight import effects_of
from tests.support.windows import expected, lay_out, outline

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="it needs real drives")
elsewhere = pytest.mark.skipif(sys.platform == "win32", reason="Windows has real drives")


@pytest.fixture(autouse=True)
def project(box):
    lay_out(box)


@pytest.mark.parametrize(
    ("name", "pattern", "fits"),
    [("A.TXT", "*.txt", True), ("a", "*.*", True), ("a", "*.", True), ("a.b", "*.", False), ("a", "[a]", False)],
)
def test_the_file_systems_wildcards(name, pattern, fits):
    assert drives.fits(name, pattern) == fits


@pytest.mark.parametrize(
    ("name", "pattern", "fits"),
    [("A", "[a-c]", True), ("a", "*.*", False), ("[a]", "`[a`]", True), ("b", "[!a]", False), ("ab", "a`*", False)],
)
def test_powershells_wildcards(name, pattern, fits):
    assert drives.like(name, pattern) == fits


@on_windows
@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("pwsh", r"ri '{drive}{rest}\src' -Recurse"),
        ("pwsh", r"ri '{drive}{slashed}/src' -Recurse"),
        ("pwsh", r"ri '{rest}\src' -Recurse"),
        ("pwsh", r"ri '{drive}src' -Recurse"),
        ("pwsh", r"ri -LiteralPath '\\?\{drive}{rest}\src' -Recurse"),
        ("pwsh", r"ri SRC -Recurse"),
        ("pwsh", r"ri 'src.' -Recurse"),
        ("pwsh", r"ri missing\..\src -Recurse"),
        ("pwsh", r"cd {drive}\; ri '.{rest}\src' -Recurse"),
        ("pwsh", r"rm -r src"),
        ("pwsh", r"[IO.Directory]::Delete('{drive}{rest}\src', $true)"),
        ("cmd", r'rd /s /q "{drive}{rest}\SRC"'),
        ("cmd", r'cd /d "{drive}{rest}\logs" & rd /s /q ..\src'),
        ("bash", "rm -r '/{letter}{slashed}/src'"),
        ("bash", r"rm -r '{drive}{rest}\src'"),
    ],
)
def test_every_spelling_of_a_path_on_a_real_drive_is_the_one_path(box, language, text):
    drive, rest = os.path.splitdrive(box.project)
    text = text.format(drive=drive, rest=rest, slashed=rest.replace("\\", "/"), letter=drive[0].lower())
    effects = effects_of(box, text, language)
    assert [(effect.path.lower(), effect.tree) for effect in effects.items] == [(str(box.path("src")).lower(), True)]


@on_windows
def test_a_name_that_differs_only_in_case_is_the_same_file(box):
    assert outline(box, "'x' > A.TXT", "pwsh") <= {"overwrite A.TXT", "overwrite a.txt"}
    assert [effect.op for effect in effects_of(box, "md SRC -Force; ri SRC -Recurse", "pwsh").items] == ["delete"]


@elsewhere
@pytest.mark.parametrize(
    ("text", "row"),
    [
        (r"ri Q:\work -Recurse", "!unseen-target; ?"),
        (r"ri \\server\share\a.txt", "!unseen-target; ?"),
        (r"cd Q:\work; gci *.log | ri", "delete b.log; !unseen-target; ?"),
        (r"Set-Content Q:\a.txt x", "!unseen-target; ?"),
        (r"md Q:\work; Add-Content Q:\work\a.txt x", "?"),
        (r"gc Q:\a.txt; gci \\server\share", ""),
    ],
)
def test_destroying_on_a_drive_that_is_not_there_is_a_concern(box, text, row):
    assert outline(box, text, "pwsh") == expected(row)


@elsewhere
def test_a_mounted_drive_is_examined_without_case(box, monkeypatch):
    monkeypatch.setattr(drives, "MOUNTS", str(box.project))
    box.write("q/Work/a.txt")
    assert outline(box, r"ri Q:\work -Recurse", "pwsh") == {"delete q/Work/"}
    assert outline(box, r"cd /d Q:\WORK && rd /s /q \work", "cmd") == {"delete q/Work/"}
