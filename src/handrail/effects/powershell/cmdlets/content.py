"""The cmdlets that write what is in a file."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from handrail.effects import drives
from handrail.effects.command import NOTHING, UNKNOWN, UNKNOWN_STREAM, Stream, stream
from handrail.effects.powershell.cmdlets.call import PATHS, Cmdlet, CmdletCall
from handrail.effects.powershell.cmdlets.targets import expand, for_each, given
from handrail.effects.powershell.values import collected, possible, written
from handrail.effects.programs.windows import run_native


def _write(call: CmdletCall, content: Stream, *, appends: bool = False) -> None:
    sim = call.session.sim

    def write(path: str) -> None:
        if appends or call.get("append") is True:
            call.report(drives.append(sim, path, content))
        elif call.get("noclobber") is True:
            call.report(drives.create(sim, path, content))
        else:
            call.report(drives.write(sim, path, content))

    for_each(call, write)


def _content(call: CmdletCall, name: str) -> Stream:
    return stream(written(call.inputs(name), "" if call.has("nonewline") else "\n"))


def _set(call: CmdletCall, *, appends: bool = False) -> None:
    if call.piped is not None and not call.values.keys() & {"path", "literalpath"}:
        call = replace(call, values={**call.values, "literalpath": call.piped}, piped=None)
    _write(call, _content(call, "value"), appends=appends)


def _clear(call: CmdletCall) -> None:
    sim = call.session.sim
    for_each(
        call,
        lambda path: call.report(drives.exists(sim, path) is not False and drives.write(sim, path, NOTHING)),
    )


def _out(call: CmdletCall) -> None:
    _write(call, _content(call, "inputobject"))


def _tee(call: CmdletCall) -> None:
    if variable := call.text("variable").lower():
        call.session.set(variable, collected(call.inputs()))
    else:
        _out(call)
    call.emit(call.inputs())


def _export(call: CmdletCall) -> None:
    _write(call, UNKNOWN_STREAM)


def _download(call: CmdletCall) -> None:
    if call.text("outfile"):
        drives.write(call.session.sim, call.session.path(call.get("outfile")))
    call.report(None)
    call.emit(UNKNOWN)


def _compress(call: CmdletCall) -> None:
    sim, path = call.session.sim, call.session.path(call.get("destinationpath"))
    if "." not in drives.name_of(path):
        path += ".zip"
    call.report(drives.write(sim, path) if call.has("force", "update") else drives.create(sim, path))


def _expand(call: CmdletCall) -> None:
    for archive in (path for name in possible(given(call)) for path in expand(call, name)):
        folder = call.session.path(call.text("destinationpath") or drives.name_of(archive).removesuffix(".zip"))
        drives.make_folder(call.session.sim, folder)
        argv = ["unzip", "-o" if call.has("force") else "-n", archive, "-d", folder]
        call.report(run_native(call.session.sim, call.session.program(argv)).ok)


_SET = PATHS + "Value=1 PassThru NoNewline Encoding= AsByteStream"
_OUT = "FilePath|Path=0 LiteralPath|PSPath|LP= InputObject= Append Force NoClobber|NoOverwrite "
_ARCHIVE = "Path=0 LiteralPath|PSPath= DestinationPath=1 Force PassThru "
_WEB = """
    Uri=0 OutFile= Method= Headers= Body= ContentType= InFile= Form= UserAgent= TimeoutSec|ConnectionTimeoutSeconds=
    Credential= Authentication= Token= Proxy= WebSession= SessionVariable= MaximumRedirection= MaximumRetryCount=
    RetryIntervalSec= UseBasicParsing UseDefaultCredentials SkipCertificateCheck SkipHttpErrorCheck NoProxy PassThru
    DisableKeepAlive Resume
"""
CMDLETS = {
    "Set-Content sc": Cmdlet(_set, _SET),
    "Add-Content ac": Cmdlet(partial(_set, appends=True), _SET),
    "Clear-Content clc": Cmdlet(_clear, PATHS, takes_paths=True),
    "Out-File": Cmdlet(_out, _OUT + "Encoding=1 Width= NoNewline"),
    "Tee-Object tee": Cmdlet(_tee, _OUT + "Encoding= Variable="),
    "Export-Csv epcsv Export-Clixml Start-Transcript": Cmdlet(
        _export,
        _OUT + "Delimiter=1 Encoding= Depth= NoTypeInformation|NTI UseCulture UseQuotes= QuoteFields= NoHeader",
    ),
    "Invoke-WebRequest iwr Invoke-RestMethod irm curl wget": Cmdlet(_download, _WEB),
    "Compress-Archive": Cmdlet(_compress, _ARCHIVE + "CompressionLevel= Update"),
    "Expand-Archive": Cmdlet(_expand, _ARCHIVE, takes_paths=True),
}
