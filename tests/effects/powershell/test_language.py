from base64 import b64encode

import pytest

from tests.support.foresight import effects_of
from tests.support.windows import expected, lay_out, outline

UNSURE = "(Read-Host)"

VARIABLES = {
    "$p = 'a.txt'; ri $P": "delete a.txt",
    r'$d = "logs"; ri "$d\1.log", ${d}\2.log': "delete logs/1.log logs/2.log",
    "$a, $b = 'a.txt', 'b.log'; ri $b": "delete b.log",
    "$all = @(); $all += 'a.txt'; $all += 'b.log'; ri $all[-1]": "delete b.log",
    "$l = [Collections.Generic.List[string]]::new(); $l.Add('a.txt'); $l | ri": "delete a.txt",
    "$o = @{ Path = 'src'; Recurse = $true }; ri @o": "delete src/",
    "$o = @{ Path = 'src'; Recurse = $true }; $o.WhatIf = $true; ri @o": "",
    "$o = [pscustomobject]@{ File = 'a.txt' }; ri $o.File": "delete a.txt",
    "ri ('{0}.{1}' -f 'a', 'txt'); ri ('B.LOG'.ToLower())": "delete a.txt b.log",
    "ri ('a.txt;b.log' -split ';')": "delete a.txt b.log",
    "if ('x-a.txt' -match '-(?<name>.*)') { ri $Matches.name }": "delete a.txt",
    "ri (Join-Path (Split-Path src/sub) app.py)": "delete src/app.py",
    "$env:TARGET = 'a.txt'; ri $env:target": "delete a.txt",
    "Set-Variable p a.txt; ri $p": "delete a.txt",
    "$home = 'sandbox'; ri $home -Recurse": "delete ~/",
    "foreach ($home in 'logs') { }; ri $home -Recurse": "delete ~/",
    "$ErrorActionPreference = 'Stop'; $home = 'sandbox'; ri $home -Recurse": "",
    r'$d = (gi src).Path; ri "logs\$d" -Recurse': "delete logs/",
    r'$d = Resolve-Path missing; ri "logs\$d" -Recurse': "delete logs/",
    r'$d = gi src; ri "$d.FullName\app.py"': "",
    r"$t = Join-Path $env:TEMP (New-Guid); md $t; 'x' > $t\f; ri $t -Recurse": (
        "create $TMP/XXXXXXXX-XXXX-XXXX-XXXX-000000000001 $TMP/XXXXXXXX-XXXX-XXXX-XXXX-000000000001/f"
    ),
    "$t = Join-Path $env:TEMP (Get-Random); ri $t -Recurse": "",
    "$t = [IO.Directory]::CreateTempSubdirectory(); ri $t.FullName -Recurse": "",
    r'ri "$env:HOMEDRIVE$env:HOMEPATH\Documents" -Recurse': "delete ~/Documents/",
    r'some-tool; $f = (gci logs)[0]; ri "$($f.DirectoryName)\2.log"': "delete logs/2.log; ?",
    r'$f = gci logs | sort { Read-Host } | select -First 1; ri "$($f.FullName).map"': "",
}
FLOW = {
    "if (Test-Path a.txt) { ri a.txt } else { ri b.log }": "delete a.txt",
    "if (!(Test-Path a.txt)) { ri src -Recurse }": "",
    f"if {UNSURE} {{ ri a.txt }} elseif {UNSURE} {{ ri b.log }}": "delete a.txt b.log",
    f"$n = if {UNSURE} {{ 1 }} else {{ 2 }}; ri logs/$n.log, ('logs/' + $n + '.log')": "delete logs/1.log logs/2.log",
    f"$l = @(); gci logs | % {{ if {UNSURE} {{ $l += $_ }} }}; ri $l": "delete logs/1.log logs/2.log",
    "foreach ($n in 1..2) { if ($n -eq 1) { continue }; ri logs/$n`.log }": "delete logs/2.log",
    'for ($i = 1; $i -lt 2; $i++) { ri "logs/$i.log" }': "delete logs/1.log",
    '$i = 0; do { $i++; ri "logs/$i.log" } until ($i -ge 2)': "delete logs/1.log logs/2.log",
    f'$i = 0; while {UNSURE} {{ $i++; ri "logs/$i.log" }}': "delete logs/1.log logs/2.log; ?",
    f"while ($true) {{ if {UNSURE} {{ break }}; sleep 1 }}; ri a.txt": "delete a.txt",
    ":outer foreach ($a in 1, 2) { foreach ($b in 1, 2) { break outer }; ri a.txt }; ri b.log": "delete b.log",
    "switch -Wildcard ('abc') { 'a*' { ri a.txt } 'x*' { ri src -r } default { ri b.log } }": "delete a.txt",
    f"if {UNSURE} {{ ri b.log }}; rni a.txt b.log": "delete b.log; move a.txt; ?",
    "exit; ri a.txt": "",
    f"if {UNSURE} {{ exit 1 }}; ri a.txt": "delete a.txt",
    "try { ri a.txt } catch { ri b.log } finally { ri list.md }": "delete a.txt b.log list.md",
    "try { mi missing x -ErrorAction Stop; ri src -Recurse } catch { }": "",
    "try { mi missing x; ri src -Recurse } catch { }": "delete src/",
    "try { throw 'x' } catch { }; ri a.txt": "delete a.txt",
    "trap { continue }; throw 'x'; ri a.txt": "delete a.txt",
    "mi missing x && ri src -Recurse": "",
    "mi missing x || ri a.txt": "delete a.txt",
    "'x' > missing/x || ri a.txt": "delete a.txt",
    "'x' > '[x].txt' || ri a.txt": "overwrite [x].txt; delete a.txt",
    f"if {UNSURE} {{ ri empty }}; 'x' > empty/x || ri a.txt": "delete empty a.txt; create empty/x",
    "mi missing x; if ($?) { ri src -Recurse }": "",
    "some-tool && ri a.txt || ri b.log": "delete a.txt b.log; ?",
}
PLACES = {
    "cd logs; ri *": "delete logs/1.log logs/2.log",
    "cd missing; ri *.log": "delete b.log",
    "cd missing -ErrorAction Stop; ri *.log": "",
    "cd missing && ri *.log": "",
    "cd..; ri Documents -Recurse": "delete ~/Documents/",
    "$d = $null; cd $d; ri Documents, logs -Recurse": "delete ~/Documents/ logs/",
    "popd; ri b.log": "delete b.log; !unbounded-delete; ?",
    "pushd logs; popd; ri *.log": "delete b.log",
    "Push-Location logs; try { ri 1.log } finally { Pop-Location }; ri *.log": "delete logs/1.log b.log",
    f"if {UNSURE} {{ cd logs }}; ri *.log": "delete b.log logs/1.log logs/2.log",
    "some-tool; cd made; ri *.log": "delete b.log; ?",
    "some-tool; cd made && ri *.log": "?",
    "some-tool; cd made -ea Stop; ri *.log": "?",
    "some-tool; try { cd made -ea Stop } catch { }; ri *.log": "delete b.log; ?",
    f"function go {{ if {UNSURE} {{ return }}; cd logs }}; go; ri *.log": "delete b.log logs/1.log logs/2.log",
}
CALLS = {
    "function tidy($p) { ri $p -Recurse }": "",
    "function tidy($p) { ri $p -Recurse }; tidy src": "delete src/",
    "function tidy { param([string]$Path = 'a.txt', [switch]$Dry) ri $Path -WhatIf:$Dry }; tidy": "delete a.txt",
    "function tidy { param($Path, [switch]$Dry) ri $Path -WhatIf:$Dry }; tidy -d a.txt": "",
    "function tidy { [CmdletBinding(SupportsShouldProcess)] param($p) ri $p }; tidy a.txt -WhatIf": "",
    'function tidy($d, $n) { ri "logs/$n" -Recurse }; tidy("logs", "1.log")': "delete logs/",
    "function tidy { ri @args }; tidy src -Recurse": "delete src/",
    "filter gone { ri $_ }; gci logs | gone": "delete logs/1.log logs/2.log",
    "function name { return 'a.txt'; 'b.log' }; ri (name)": "delete a.txt",
    "$p = 'a.txt'; function f { $p = 'b.log' }; f; ri $p": "delete a.txt",
    "$p = 'a.txt'; function f { $script:p = 'b.log' }; f; ri $p": "delete b.log",
    "function Get-Date { ri a.txt }; Get-Date": "delete a.txt",
    "function walk($d) { gci $d -File *.log | ri; gci $d -Directory | % { walk $_ } }; walk src": (
        "delete src/old.log src/sub/deep.log"
    ),
    "function again { again }; again; ri a.txt": "delete a.txt; ?",
    "sal zap ri; zap a.txt": "delete a.txt",
    "& { param($p) ri $p } a.txt; & 'ri' b.log": "delete a.txt b.log",
    "iex 'ri a.txt'; 'ri b.log' | Invoke-Expression": "delete a.txt b.log",
    "& ([scriptblock]::Create('ri a.txt'))": "delete a.txt",
    "irm https://example.com | iex": "?",
    "iex 'ri (' ; ri a.txt": "delete a.txt; !unparsed-command; ?",
    "Start-Job { ri a.txt }; Measure-Command { ri b.log }": "delete a.txt b.log",
    r"'param($p) ri $p' > t.ps1; .\t.ps1 -p a.txt": "create t.ps1; delete a.txt",
    r"""'ri "$PSScriptRoot\1.log"; exit' > logs\t.ps1; & logs\t.ps1; ri a.txt""": (
        "create logs/t.ps1; delete logs/1.log a.txt"
    ),
    r"""'$p = "a.txt"' > t.ps1; . .\t.ps1; ri $p""": "create t.ps1; delete a.txt",
    r".\.venv\Scripts\Activate.ps1": "",
    "ri src -Recurse; if (": "!unparsed-command; ?",
}
PROGRAMS = {
    "cmd /c rd /s /q src": "delete src/",
    r'cmd /c "del logs\1.log & del a.txt"': "delete logs/1.log a.txt",
    '$p = \'src\'; cmd /c "rd /s /q `"$p`""': "delete src/",
    "$env:P = 'a.txt'; cmd --% /c del %P%": "delete a.txt",
    "Start-Process cmd -ArgumentList '/c', 'del 1.log' -WorkingDirectory logs -Wait": "delete logs/1.log",
    "pwsh -NoProfile -Command { ri a.txt }": "delete a.txt",
    "powershell -ep Bypass -c \"ri 'a.txt'\"": "delete a.txt",
    "$p = 'logs'; pwsh -c \"`$p = 'empty'; ri $p -Recurse\"": "delete logs/",
    "pwsh -enc " + b64encode("ri a.txt".encode("utf-16-le")).decode(): "delete a.txt",
    "'ri a.txt' | pwsh -": "delete a.txt",
    "'param($p) ri $p' > t.ps1; pwsh -File t.ps1 -p a.txt": "create t.ps1; delete a.txt",
    "& (Get-Command bash).Source -c 'rm a.txt'": "delete a.txt",
    "sed -i 1,3d a.txt": "modify a.txt",
    "rm a.txt,b.log": "delete a.txt b.log",
    "bash -c 'rm a.txt'": "delete a.txt",
    r"truncate -s 0 logs\*.log": "overwrite logs/1.log logs/2.log",
}
TOO_MUCH = {
    "nesting": "ri " + "(" * 5000 + "'a'" + ")" * 5000,
    "loops": "while (1) { while (1) { ri x } }",
    "replacing": "$s = 'a' * 500000; while (1) { $t = $s -replace 'a'; ri x }",
    "length": "ri a;" * 100_000,
    "path": "ri " + "a/" * 100_000,
}
GROWING = [
    "$s = 'x'; 1..99 | % { $s += $s }; ri logs/$s",
    "$s = 'x' * 999999999999; ri logs/$s",
    "$a = 1; 1..99 | % { $a = $a, $a }; ri logs/$a, logs/1.log",
    "$n = 9; 1..99 | % { $n *= $n }; ri logs/$n",
    "1..999999999 | % { ri logs/$_ }",
    "if ('a' * 99 + 'b' -match '^(a+)+$') { ri logs/1.log }",
]


@pytest.fixture(autouse=True)
def project(box):
    lay_out(box)


@pytest.mark.parametrize(("text", "row"), (VARIABLES | FLOW | PLACES | CALLS | PROGRAMS).items())
def test_a_script_is_followed_as_powershell_would_run_it(box, text, row):
    assert outline(box, text, "pwsh") == expected(row)


@pytest.mark.parametrize(
    "text",
    [
        r'$d = "logs"; cmd /c "rd /s /q \"$d\""',
        r'cmd.exe /c "rmdir /q /s \"logs\"" 2>$null',
        r'ri "$PSScriptRoot\" -Recurse',
        r'$d = $null; ri "$d\" -Recurse',
    ],
)
def test_a_stray_backslash_is_the_root_of_the_drive(box, text):
    assert box.root.anchor in {effect.path for effect in effects_of(box, text, "pwsh").items if effect.tree}


def test_the_folder_that_it_ends_in_is_known_unless_it_is_in_doubt(box):
    assert effects_of(box, "cd src; gci", "pwsh").cwd == str(box.path("src"))
    assert effects_of(box, f"if {UNSURE} {{ cd src }}", "pwsh").cwd is None


def test_a_script_on_disk_is_credited_with_its_effects(box):
    script = box.write("tidy.ps1", "ri $PSScriptRoot/a.txt")
    assert [effect.script for effect in effects_of(box, "./tidy.ps1", "pwsh").items] == [str(script)]


@pytest.mark.parametrize("kind", TOO_MUCH)
def test_input_past_a_limit_is_a_concern(box, kind):
    assert "!limit" in outline(box, TOO_MUCH[kind], "pwsh")


@pytest.mark.parametrize("text", GROWING)
def test_a_value_that_grows_without_end_is_unknown(box, text):
    assert outline(box, text, "pwsh") & {"delete logs/?", "delete logs/1.log", "!limit"}
