"""The cmdlets that change no file, and whose output is not worked out or is the same every time."""

from __future__ import annotations

from datetime import datetime

from handrail.effects.command import UNKNOWN
from handrail.effects.powershell.cmdlets.call import Cmdlet, CmdletCall
from handrail.effects.powershell.dotnet import stand_in
from handrail.effects.powershell.impact import Impact
from handrail.effects.powershell.values import Table, items, maybe
from handrail.syntax.powershell.tree import ScriptBlock

_SILENT = """
    Clear-Host cls clear Out-Default Out-Host oh Out-Null Set-Clipboard scb Set-PSDebug Set-StrictMode Start-Sleep
    sleep Write-Debug Write-Error Write-Host Write-Information Write-Progress Write-Verbose Write-Warning
    Stop-Process spps kill Wait-Process Stop-Transcript Remove-Job Stop-Job Set-ExecutionPolicy Export-ModuleMember
"""
_READING = """
    Add-Member Compare-Object compare diff ConvertFrom-Csv ConvertFrom-Json ConvertFrom-Markdown ConvertFrom-StringData
    ConvertTo-Csv ConvertTo-Html ConvertTo-Json ConvertTo-SecureString ConvertTo-Xml Format-Custom Format-Hex fhx
    Format-List fl Format-Table ft Format-Wide fw Get-Acl Get-Alias gal Get-AppxPackage Get-AuthenticodeSignature
    Get-CimInstance gcim Get-Clipboard gcb Get-ComputerInfo Get-Counter Get-Culture Get-Disk Get-Error
    Get-EventLog Get-ExecutionPolicy Get-Help help man Get-History history Get-Host Get-HotFix
    Get-InstalledModule Get-ItemProperty gp Get-ItemPropertyValue gpv Get-Job gjb Get-LocalUser Get-Member gm
    Get-Module gmo Get-NetAdapter Get-NetFirewallRule Get-NetIPAddress Get-NetIPConfiguration Get-NetTCPConnection
    Get-NetUDPEndpoint Get-Package Get-Partition Get-Process gps ps Get-PSDrive gdr Get-PSProvider
    Get-ScheduledTask Get-Service gsv Get-TimeZone Get-UICulture Get-Unique gu Get-Uptime Get-Variable gv Get-Verb
    Get-Volume Get-WinEvent Get-WmiObject gwmi Import-Clixml Import-Csv ipcsv Import-PowerShellDataFile Join-String
    New-TimeSpan Read-Host Receive-Job rcjb Resolve-DnsName Select-Xml Test-Connection Test-Json Test-NetConnection
    tnc Wait-Job wjb
"""


def unknown(call: CmdletCall) -> None:
    """A script block among the arguments, such as a column's, may run on anything."""
    for argument in (one for value in (*call.values.values(), *call.rest) for one in items(value)):
        for block in argument.entries.values() if isinstance(argument, Table) else [argument]:
            if isinstance(block, ScriptBlock):
                call.session.run_on(block, UNKNOWN, None)
    call.report(None)
    call.emit(UNKNOWN)


def _date(call: CmdletCall) -> None:
    call.emit(UNKNOWN if call.values or call.rest else datetime.now())


def _random(call: CmdletCall) -> None:
    call.emit(UNKNOWN if call.values or call.rest or call.piped is not None else stand_in(call.session))


def _command(call: CmdletCall) -> None:
    name = call.get("name")
    plain = isinstance(name, str) and "*" not in name
    call.report(None)
    call.emit(maybe(Table(dict.fromkeys(("name", "path", "source"), name), whole=False)) if plain else UNKNOWN)


CMDLETS = {
    _SILENT: Cmdlet(lambda _call: None, impact=Impact.OUTPUT),
    _READING: Cmdlet(unknown, impact=Impact.OUTPUT),
    "Get-Date": Cmdlet(_date, impact=Impact.OUTPUT),
    "Get-Command gcm": Cmdlet(_command, "Name=0 ...", Impact.OUTPUT),
    "Get-Random": Cmdlet(_random, impact=Impact.OUTPUT),
    "New-Guid": Cmdlet(lambda call: call.emit(stand_in(call.session)), impact=Impact.OUTPUT),
    "Get-Location gl pwd": Cmdlet(lambda call: call.emit(call.session.get("pwd")), impact=Impact.OUTPUT),
}
