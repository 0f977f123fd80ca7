import os
import time

import pytest

from tests.support.box import link_folder
from tests.support.foresight import effects_of
from tests.support.windows import expected, lay_out, outline

REMOVING = {
    "Remove-Item a.txt": "delete a.txt",
    r"ri .\a.txt, .\b.log": "delete a.txt b.log",
    "del -Path:a.txt -Confirm:$false -ea 0": "delete a.txt",
    "Remove-Item -Rec -Fo src": "delete src/",
    "rm -r -fo src": "delete src/",
    "rm -rf src": "delete src/",
    "rmdir src -Recurse": "delete src/",
    "rd /s /q src": "delete src/",
    "Remove-Item src –Recurse": "delete src/",
    r"Microsoft.PowerShell.Management\Remove-Item src -Recurse": "delete src/",
    "Remove-Item src": "",
    "Remove-Item src -Recurse:$false": "",
    "Remove-Item empty": "delete empty",
    "Remove-Item missing -Recurse": "",
    "Remove-Item src -Recurse -WhatIf": "",
    "Remove-Item src -Recurse -WhatIf:$false": "delete src/",
    "$WhatIfPreference = $true; Remove-Item src -Recurse": "",
    "Remove-Item a.txt b.log": "?",
    r"Remove-Item logs\*": "delete logs/1.log logs/2.log",
    r"Remove-Item *\*.log": "delete logs/1.log logs/2.log src/old.log",
    "Remove-Item '[ab].*'": "delete a.txt b.log",
    "Remove-Item '[x].txt'": "",
    "Remove-Item -LiteralPath '[x].txt'": "delete [x].txt",
    "Remove-Item '[x].txt' -Include a.*": "delete a.txt",
    "Remove-Item b.log -Filter *.txt": "delete b.log",
    "Remove-Item *.log -Recurse": "delete b.log",
    "Remove-Item *.txt -Exclude a.*": "delete [x].txt",
    "Remove-Item src -Recurse -Include *.log": "delete src/old.log src/sub/deep.log",
    "Remove-Item src -Recurse -Exclude *.txt, *.py": "delete src/old.log src/sub/",
    r"Remove-Item src\* -Recurse -Exclude sub": "delete src/app.py src/old.log src/sub/deep.txt src/sub/deep.log",
    "gci src | Remove-Item -Recurse -Exclude sub": "delete src/app.py src/old.log",
    "Remove-Item logs -Recurse -Exclude keep.txt": "delete logs/",
    r"Remove-Item src\* -Recurse -Filter *.txt": "delete src/app.py src/old.log src/sub/deep.txt",
    r"Remove-Item ~\Documents -Recurse": "delete ~/Documents/",
    r'Remove-Item "$env:USERPROFILE\Documents\thesis.tex"': "delete ~/Documents/thesis.tex",
    r"Remove-Item Env:\PATH": "",
    r"Remove-Item HKCU:\Software\x -Recurse": "?",
    "Remove-Item $null; Remove-Item '' -Recurse": "",
    "Remove-Item $earlier -Recurse": "!unbounded-delete; ?",
    r'Remove-Item "logs\$earlier"': "delete logs/?; ?",
    "Format-Volume -DriveLetter D": "!unseen-target; ?",
}
PIPING = {
    "gci logs | ri": "delete logs/1.log logs/2.log",
    "ls *.log | rm": "delete b.log",
    "'a.txt', 'b.log' | Remove-Item": "delete a.txt b.log",
    "Get-Content list.md | Remove-Item": "delete a.txt b.log",
    "gci *.txt | ri": "delete a.txt [x].txt",
    "gci src *.log -Recurse | ri": "delete src/old.log src/sub/deep.log",
    r"gci src\*.log -Recurse | ri": "delete src/old.log src/sub/deep.log",
    "gci deep.txt -Recurse | ri": "delete src/sub/deep.txt",
    "gci src -Include *.log | ri": "",
    "gci src -Recurse -Include *.txt, *.py | ri": "delete src/app.py src/sub/deep.txt",
    "gci src -Recurse -Exclude sub -File | ri": "delete src/app.py src/old.log src/sub/deep.log src/sub/deep.txt",
    "gci src -Depth 0 -File | ri": "delete src/app.py src/old.log",
    "gci -Recurse -Directory -Filter sub | ri -Recurse": "delete src/sub/",
    "gci -Recurse -Directory -Filter __pycache__ | ri -Recurse -Force": "",
    "gci -Filter $null -File | ri": "delete a.txt b.log [x].txt list.md",
    "$folder = $null; gci $folder -Filter *.log | ri": "delete b.log",
    "$folder = ''; gci $folder *.log | ri": "delete b.log",
    "gci a.txt -Filter *.log | ri": "delete a.txt",
    "gci -File *.txt | ? { $_ -ne (gi a.txt) } | ri": "delete a.txt [x].txt",
    "gci logs -Name | ri": "",
    "gci logs | ri -WhatIf": "",
    "gci | ? { $_.Extension -eq '.log' } | ri": "delete b.log",
    "gci | ? Name -like 'A.*' | ri": "delete a.txt",
    "gci src | ? { !$_.PSIsContainer -and $_.Name -notmatch '\\.py$' } | ri": "delete src/old.log",
    "gci src | ? PSIsContainer | ri -Recurse": "delete src/sub/",
    "gci logs | ? { $_.Name -ne '1.log' -or $_.Name -ne '2.log' } | ri": "delete logs/1.log logs/2.log",
    "gci logs | ? { $_.Name -notin '1.log', 'x' } | ri": "delete logs/2.log",
    "gci logs | ? { $_.Name -eq $earlier } | ri": "delete logs/1.log logs/2.log",
    "gci logs | ? Length -eq 0 | ri": "",
    "gci -Directory | ? { (gci $_.FullName).Count -eq 0 } | ri -Recurse": "delete empty",
    "gci logs | sort Name -Descending | select -Skip 1 | ri": "delete logs/1.log",
    "gci logs | select -First 1 -ExpandProperty FullName | ri": "delete logs/1.log",
    "gci logs | sort { Read-Host } | select -First 1 | ri": "delete logs/1.log logs/2.log",
    "gci logs | % { ri $_.FullName }": "delete logs/1.log logs/2.log",
    "gci logs | % Delete": "delete logs/1.log logs/2.log",
    "gci logs | % FullName | ri": "delete logs/1.log logs/2.log",
    "gci logs | % -Parallel { ri $_ }": "delete logs/1.log logs/2.log",
    "gci logs | sls '1\\.log' -List | ri": "delete logs/1.log",
    "gci logs | group Length | % { $_.Group | select -Skip 1 | ri }": "delete logs/1.log logs/2.log",
    "gci logs | Get-FileHash | ? Hash -eq $bad | % { ri $_.Path }": "delete logs/1.log logs/2.log",
    "gci logs | select @{ n = 'p'; e = { $_.FullName } } | % { ri $_.p }": "delete logs/1.log logs/2.log",
    "gci src -Attributes !Directory | ri -Recurse": "delete src/app.py src/old.log",
    "gci logs -OutVariable found | Out-Null; ri $found": "delete logs/1.log logs/2.log",
    "gci | ft @{ e = { ri a.txt } }": "delete a.txt",
}
MOVING = {
    "Move-Item a.txt c.txt": "move a.txt c.txt",
    "Move-Item a.txt logs": "move a.txt logs/a.txt",
    "Move-Item a.txt b.log": "",
    "Move-Item a.txt b.log -Force": "move a.txt; overwrite b.log",
    r"Move-Item src\app.py": "move src/app.py app.py",
    "gci logs | Move-Item -Dest kept -Force": "move logs/1.log logs/2.log kept; overwrite kept logs/1.log",
    r"mi logs\* empty; ri logs -Recurse": "move logs/1.log logs/2.log empty/1.log empty/2.log; delete logs",
    r"mi logs\*.txt empty; ri logs -Recurse": "delete logs/",
    r"Rename-Item src\app.py main.py": "move src/app.py src/main.py",
    "Rename-Item '[x].txt' c.txt": "move [x].txt c.txt",
    "Rename-Item a.txt b.log -Force": "",
    "gci *.log | Rename-Item -NewName { $_.Name -replace '\\.log$', '.old' }": "move b.log b.old",
    "Copy-Item a.txt b.log": "overwrite b.log",
    r"cp a.txt logs\c.txt": "create logs/c.txt",
    "Copy-Item a.txt logs": "create logs/a.txt",
    "Copy-Item logs saved -Recurse": "create saved/",
    "Copy-Item logs empty -Recurse": "create empty/logs/",
    r"cp src\* out -Recurse -Force": "overwrite out/app.py; create out/old.log out/sub/",
    r"Copy-Item src\* out -Exclude app.py": "create out/old.log out/sub",
}
WRITING = {
    "New-Item c.txt": "create c.txt",
    "New-Item a.txt": "",
    "New-Item a.txt -Force": "overwrite a.txt",
    "New-Item -ItemType Directory -Force src": "",
    "ni -Path logs -Name 3.log -Type File": "create logs/3.log",
    r"md x\y": "create x x/y",
    "Set-Content a.txt new": "overwrite a.txt",
    "'new' | sc a.txt": "overwrite a.txt",
    r"Set-Content logs\*.log ''": "overwrite logs/1.log logs/2.log",
    "gci logs | Set-Content -Value ''": "overwrite logs/1.log logs/2.log",
    "(gc a.txt) -replace 'a', 'b' | Set-Content a.txt": "overwrite a.txt",
    "Add-Content a.txt more": "modify a.txt",
    "Clear-Content a.txt, missing": "overwrite a.txt",
    "'x' | Out-File a.txt": "overwrite a.txt",
    "'x' | Out-File a.txt -Append": "modify a.txt",
    "'x' | Out-File a.txt -NoClobber": "",
    "'x' | Tee-Object a.txt | Out-Null": "overwrite a.txt",
    "gps | Export-Csv a.txt -NoTypeInformation": "overwrite a.txt",
    "'x' > a.txt": "overwrite a.txt",
    "gci 2>>b.log": "modify b.log",
    "gci *> $null; gci 2>&1": "",
    "iwr https://example.com -OutFile a.txt": "overwrite a.txt",
    "Compress-Archive src all": "create all.zip",
    "Set-ItemProperty a.txt IsReadOnly $true": "chmod a.txt",
    "(gi a.txt).LastWriteTime = Get-Date": "chmod a.txt",
}
DOTNET = {
    "[IO.File]::Delete('a.txt')": "delete a.txt",
    "[System.IO.Directory]::Delete('src', $true)": "delete src/",
    "[IO.Directory]::Delete('src')": "",
    "[IO.File]::WriteAllText('a.txt', $text, [Text.UTF8Encoding]::new($false))": "overwrite a.txt",
    "[IO.File]::AppendAllText((Resolve-Path a.txt), 'x')": "modify a.txt",
    "cd logs; [IO.File]::WriteAllText('a.txt', '')": "overwrite a.txt",
    "[IO.File]::Move('a.txt', 'c.txt')": "move a.txt c.txt",
    "[IO.File]::Replace('a.txt', 'b.log', $null)": "move a.txt; overwrite b.log",
    "(New-Object -ComObject Scripting.FileSystemObject).DeleteFolder('src')": "delete src/; ?",
    "[IO.File]::Copy('a.txt', 'b.log')": "",
    "[IO.File]::Copy('a.txt', 'b.log', $true)": "overwrite b.log",
    "$w = New-Object IO.StreamWriter 'a.txt'; $w.Close()": "overwrite a.txt",
    "(gi src).Delete($true)": "delete src/",
    "(gci logs).Delete()": "delete logs/1.log logs/2.log",
    "$earlier.Delete()": "!unbounded-delete; ?",
    "[IO.Directory]::GetFiles('src', '*.log', 'AllDirectories') | ri": "delete src/old.log src/sub/deep.log",
    "ri ([IO.Path]::Combine('logs', $HOME, 'Documents')) -Recurse": "delete ~/Documents/",
    "ri ([Environment]::GetFolderPath('MyDocuments')) -Recurse": "delete ~/Documents/",
    "$xml = [xml](gc a.txt); $xml.Save('a.txt')": "overwrite a.txt",
    "using namespace System.IO\n[File]::Delete('a.txt')": "delete a.txt",
    "[Some.Type]::Act('a.txt')": "?",
    "$f = [IO.Path]::GetTempFileName(); 'x' > $f; ri $f": "",
    "$f = New-TemporaryFile; ri $f.FullName": "",
}
READING = [
    "Get-ChildItem -Recurse | Select-String 'Remove-Item' | Format-Table -AutoSize",
    "gc a.txt | ConvertFrom-Json | ConvertTo-Json -Depth 5",
    "$n = (gci -Recurse | Measure-Object Length -Sum).Sum; '{0:N1}' -f [math]::Round($n / 1MB)",
    "foreach ($f in gci) { Write-Host $f.Name.ToUpper() }",
    "if (Test-Path a.txt) { Get-FileHash a.txt } else { Write-Warning 'del a.txt' }",
    "Get-Process node | Stop-Process; Get-Command git; $PSVersionTable",
    "Write-Output @'\nRemove-Item src -Recurse\n'@",
    "# ri src -Recurse\n<# ri a.txt #>",
]


@pytest.fixture(autouse=True)
def project(box):
    lay_out(box)


@pytest.mark.parametrize(("text", "row"), (REMOVING | PIPING | MOVING | WRITING | DOTNET).items())
def test_a_cmdlet_changes_what_it_would_in_powershell(box, text, row):
    assert outline(box, text, "pwsh") == expected(row)


@pytest.mark.parametrize("text", READING)
def test_reading_is_complete_and_changes_nothing(box, text):
    assert outline(box, text, "pwsh") == set()
    assert outline(box, text + "\nri a.txt", "pwsh") == {"delete a.txt"}


def test_reading_lists_no_folder(box, monkeypatch):
    monkeypatch.delattr(os, "listdir")
    monkeypatch.delattr(os, "scandir")
    assert effects_of(box, "gci -Recurse | sls x; cd src; $all = gci -Recurse; $all.Count", "pwsh").complete


def test_a_filter_by_age_takes_only_the_old_files(box):
    os.utime(box.path("logs/1.log"), (0, time.time() - 10 * 86400))
    text = "gci logs | ? LastWriteTime -lt (Get-Date).AddDays(-7) | ri"
    assert outline(box, text, "pwsh") == {"delete logs/1.log"}


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("ri shared -Recurse -Force", "delete shared"),
        (r"ri shared\* -Recurse", "delete ~/Documents/thesis.tex"),
        ("ri shared -Recurse -Include *.tex", "delete ~/Documents/thesis.tex"),
        ("ri (gi shared).Target -Recurse", "delete ~/Documents/"),
        ("ri shared -Exclude keep", "delete shared ~/Documents/"),
        ("gci shared | ri", "delete ~/Documents/thesis.tex"),
        ("gci -Recurse -Include *.tex | ri", "delete ~/Documents/thesis.tex"),
        (r"ni j -ItemType Junction -Target src; ri j\app.py", "create j; delete src/app.py"),
    ],
)
def test_links_are_followed_where_powershell_follows_them(box, text, row):
    link_folder(box.path("shared"), box.path("~/Documents"))
    assert outline(box, text, "pwsh") == expected(row)


@pytest.mark.parametrize(
    "text",
    [
        "gci logs | sls needle -List | % { (gc $_.Path) -replace 'needle', 'pin' | sc $_.Path }",
        "gci logs | % { $c = gc $_ -Raw; $new = $c.Replace('needle', 'pin'); if ($new -ne $c) { sc $_ $new } }",
    ],
)
def test_an_edit_of_the_files_that_match_touches_only_those(box, text):
    for number in range(200):
        box.write(f"logs/{number}.txt", "hay\n" * 200 + "needle" * (number == 99))
    assert outline(box, text, "pwsh") == {"overwrite logs/99.txt"}


def test_an_edit_line_by_line_of_many_files_stays_within_the_limits(box):
    for number in range(200):
        box.write(f"empty/{number}.txt", "hay\n" * 90)
    assert len(outline(box, "gci empty | % { (gc $_) | % { $_.Trim() } | sc $_ }", "pwsh")) == 200


def test_a_listing_that_is_too_long_gets_a_bound(box, monkeypatch):
    monkeypatch.setattr("handrail.effects.drives.MAX_LISTED", 1)
    assert outline(box, "gci logs -Recurse | % { ri $_.FullName }", "pwsh") == {"delete logs/?", "?"}


def test_files_that_are_too_many_to_go_through_get_a_bound(box):
    for number in range(2500):
        box.write(f"logs/{number}.tmp")
    assert outline(box, "gci logs | % { ri $_.FullName }", "pwsh") == {"delete logs/?", "?"}
    assert outline(box, "gci logs | ? Name -eq 7.tmp | ri", "pwsh") == {"delete logs/7.tmp"}
