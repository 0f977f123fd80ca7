import pytest

from tests.support.box import link_folder
from tests.support.foresight import effects_of
from tests.support.windows import expected, lay_out, outline

BUILTINS = {
    "del a.txt,b.log": "delete a.txt b.log",
    r'del/q/f "logs\*.log"': "delete logs/1.log logs/2.log",
    "del /q src": "delete src/app.py src/old.log",
    "del /s /q *.log": "delete b.log logs/1.log logs/2.log src/old.log src/sub/deep.log",
    r"del /s /q src\*.*": "delete src/app.py src/old.log src/sub/",
    "del /?": "",
    "del [x].txt": "delete [x].txt",
    "rd src": "",
    "rd empty": "delete empty",
    "RMDIR /S /Q src": "delete src/",
    "rd src /s/q": "delete src/",
    "rd /s /q my src": "delete src/",
    "rd /s /q a.txt": "",
    r"rd /s /q %USERPROFILE%\Documents": "delete ~/Documents/",
    r"rd /s /q %EARLIER%\x": "!unbounded-delete; ?",
    r"md x\y": "create x x/y",
    "move a.txt b.log": "move a.txt; overwrite b.log",
    "move *.log empty": "move b.log empty/b.log",
    r"move logs\* missing & rd /s /q logs": "delete logs/",
    "ren *.log *.old": "move b.log b.old",
    "ren a.txt b.log": "",
    r"copy /y src\*.py out": "overwrite out/app.py",
    "copy nul a.txt": "overwrite a.txt",
    "copy a.txt + b.log c.txt": "create c.txt",
    "sort b.log /o a.txt": "overwrite a.txt",
    "type nul > a.txt": "overwrite a.txt",
    "echo x>>a.txt 2>nul": "modify a.txt",
    r"mklink /j j src & del j\app.py": "create j; delete src/app.py",
    'dir /s /b & echo del a.txt & type a.txt | findstr "rd /s"': "",
}
FLOW = {
    "cd logs & del *": "delete logs/1.log logs/2.log",
    "cd missing & del *.log": "delete b.log",
    "cd missing && del *.log": "",
    "cd missing || del a.txt": "delete a.txt",
    "pushd logs & popd & del *.log": "delete b.log",
    "some-tool & cd made & del *.log": "delete b.log; ?",
    "some-tool & cd made && del *.log": "?",
    "set p=a.txt\ndel %P%": "delete a.txt",
    'set "p=a.old"\ndel %p:old=txt%': "delete a.txt",
    "set p=1.log& del logs\\%p%": "delete logs/?; ?",
    "setlocal enabledelayedexpansion\nset p=a.txt& del !p!": "delete a.txt",
    "if exist a.txt (del a.txt) else (del b.log)": "delete a.txt",
    "if not exist a.txt rd /s /q src": "",
    'if "%EARLIER%"=="x" (del a.txt) else del b.log': "delete a.txt b.log",
    r"for %f in (logs\*) do del %f": "delete logs/1.log logs/2.log",
    "for %f in (a.old) do del %~nf.txt": "delete a.txt",
    r"for /l %n in (1,1,1) do del logs\%n.log": "delete logs/1.log",
    'for /d /r . %d in (sub) do @if exist "%d" rd /s /q "%d"': "delete src/sub/",
    "for /f %f in (list.md) do del %f": "delete a.txt b.log",
    'for /f "delims=" %f in (\'dir /b /s src\\*.log\') do del "%f"': "delete src/old.log src/sub/deep.log",
    "goto end\ndel a.txt\n:end\ndel b.log": "delete b.log",
    "exit /b\ndel a.txt": "",
    ":again\ngoto again\ndel a.txt": "delete a.txt; ?",
    "call :tidy a.txt\ngoto :eof\n:tidy\ndel %1": "delete a.txt",
    "(echo cd missing& echo del *.log) > t.bat && call t.bat": "create t.bat; delete b.log",
    'start "" /b cmd /c del a.txt': "delete a.txt",
    'powershell -NoProfile -Command "Remove-Item src -Recurse"': "delete src/",
    "rd /s /q src & (": "!unparsed-command; ?",
    "for /l %a in (1,1,999) do for /l %b in (1,1,999) do del x": "!limit; ?",
    "del a&" * 100_000: "!limit; ?",
    "set a=x\n" + "set a=%a%%a%\n" * 40: "!limit; ?",
}


@pytest.fixture(autouse=True)
def project(box):
    lay_out(box)


@pytest.mark.parametrize(("text", "row"), (BUILTINS | FLOW).items(), ids=lambda text: text[:60])
def test_a_line_changes_what_it_would_in_cmd(box, text, row):
    assert outline(box, text, "cmd") == expected(row)


@pytest.mark.parametrize(
    ("text", "row"), [("rd /s /q shared", "delete shared"), ("del /s /q *.tex", "delete ~/Documents/thesis.tex")]
)
def test_del_goes_through_a_junction_and_rd_does_not(box, text, row):
    link_folder(box.path("shared"), box.path("~/Documents"))
    assert outline(box, text, "cmd") == expected(row)


def test_names_have_no_case(box):
    assert {line.lower() for line in outline(box, r"del SRC\App.py", "cmd")} == {"delete src/app.py"}


def test_a_batch_file_knows_its_folder_and_is_credited_with_its_effects(box):
    script = box.write("logs/tidy.cmd", '@echo off\r\ncd /d "%~dp0"\r\ndel %1\r\n')
    [effect] = effects_of(box, r"logs\tidy 1.log", "cmd").items
    assert (effect.path, effect.script) == (str(box.path("logs/1.log")), str(script))
