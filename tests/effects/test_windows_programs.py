import os

import pytest

from tests.support.windows import expected, lay_out, outline

FROM_CMD = {
    "robocopy logs out": "create out/1.log out/2.log",
    "robocopy src out *.py": "overwrite out/app.py",
    "robocopy logs out /MIR": "create out/1.log out/2.log; delete out/app.py",
    "robocopy logs out /MIR /L": "",
    "robocopy logs out /MIR /XF app.py 2.log": "create out/1.log",
    "robocopy empty src /PURGE": "delete src/app.py src/old.log src/sub/",
    "robocopy empty src /MIR /XD sub": "delete src/app.py src/old.log",
    "robocopy missing src /MIR": "",
    "robocopy %EARLIER% src /MIR": "delete src/?; overwrite src/?; ?",
    "robocopy logs empty /MOV": "create empty/1.log empty/2.log; delete logs/1.log logs/2.log",
    "robocopy empty out /LOG:a.txt": "overwrite a.txt",
    r"xcopy src\*.py out /y": "overwrite out/app.py",
    "xcopy src out /s /y": "overwrite out/app.py; create out/old.log out/sub out/sub/deep.log out/sub/deep.txt",
    "xcopy src out /l": "",
    "attrib a.txt & icacls src": "",
    "attrib +r a.txt": "chmod a.txt",
    "icacls src /reset /t": "chmod src/",
    'forfiles /p logs /m *.log /c "cmd /c del @path"': "delete logs/1.log logs/2.log",
    'forfiles /s /m deep.* /d -30 /c "cmd /c del @file"': "delete src/sub/deep.log src/sub/deep.txt",
    "forfiles /p logs": "",
    "format Q: /q": "!unseen-target; ?",
    "echo clean | diskpart": "!unseen-target; ?",
    "wsl rm a.txt": "delete a.txt",
    "wsl -d Ubuntu --cd logs -e rm 1.log": "delete logs/1.log",
    "wsl --unregister Ubuntu": "!unseen-target; ?",
    "tasklist & where git & reg query HKCU": "",
}
FROM_BASH = {
    "cmd //c 'rd /s /q src'": "delete src/",
    "cmd.exe /c del a.txt": "delete a.txt",
    "robocopy empty out //MIR": "delete out/app.py",
    "pwsh -nop -c 'Remove-Item -Recurse src'": "delete src/",
    "pwsh -wd logs -c 'ri 1.log'": "delete logs/1.log",
    "powershell.exe Remove-Item a.txt": "delete a.txt",
    "pwsh <<'END'\nri a.txt\nEND": "delete a.txt",
    "printf '#!/usr/bin/env pwsh\\nri a.txt' > t; ./t": "create t; delete a.txt",
    'd=; pwsh -c "ri logs/$d -Recurse"': "delete logs/",
    "pwsh -EncodedCommand '?'": "?",
    "pwsh -Version": "",
}


@pytest.fixture(autouse=True)
def project(box):
    lay_out(box)


def unsure(text):
    """From Windows, it cannot be seen which program a Linux path or name stands for."""
    return {"?"} if os.name == "nt" and (text.startswith("wsl") or "#!/" in text) else set()


@pytest.mark.parametrize(("text", "row"), FROM_CMD.items())
def test_a_program_changes_what_it_would_on_windows(box, text, row):
    assert outline(box, text, "cmd") == expected(row) | unsure(text)


@pytest.mark.parametrize(("text", "row"), FROM_BASH.items())
def test_a_windows_shell_is_followed_from_bash(box, text, row):
    assert outline(box, text, "bash") == expected(row) | unsure(text)
