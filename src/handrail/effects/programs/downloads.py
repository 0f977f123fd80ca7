"""curl and wget."""

from __future__ import annotations

import os
import re

from handrail.effects.command import UNKNOWN, Command, Outcome
from handrail.effects.simulation import Program, Simulation

_CURL_SIDE_FILES = "-D -c --dump-header --cookie-jar --trace --trace-ascii --stderr --etag-save"
_CURL_VALUED = (
    f"{_CURL_SIDE_FILES} -o -A -b -C -d -e -E -F -H -K -m -r -T -u -U -w -x -X -y -Y -z --output --output-dir --header"
    " --data --data-raw --data-binary --data-urlencode --json --form --request --user --user-agent --cookie --config"
    " --max-time --connect-timeout --retry --retry-delay --proxy --write-out --upload-file --cacert --proto"
)
_CURL_FLAGS = (
    "-#46fgGiIJkLNOsSv --compressed --create-dirs --fail --fail-with-body --get --head --include --insecure --location"
    " --no-clobber --no-progress-meter --progress-bar --remote-header-name --remote-name --remote-name-all"
    " --show-error --silent --verbose"
)
_WGET_FLAGS = "-cNqSv --continue --no-check-certificate --no-clobber --no-verbose --quiet --spider --timestamping"
_WGET_VALUED = (
    "-O -o -a -P -i -t -T -U -e -l -A -R -w --output-document --output-file --append-output --directory-prefix"
    " --input-file --header --user-agent --tries --timeout --post-data --user --password"
)


def curl(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, _CURL_FLAGS, _CURL_VALUED)
    if options.has("-K", "--config", "-J", "--remote-header-name", "--no-clobber"):
        sim.gap("the names that curl saves under are not known")
    names = [re.sub(r"#\d", UNKNOWN, value) for flag, value in options.flags if flag in ("-o", "--output")]
    if options.has("-O", "--remote-name", "--remote-name-all"):
        names += map(_file_name, options.operands)
    folder = options.value("--output-dir") or ""
    for name in names:
        path = os.path.join(folder, name)
        if name != "-" and not (options.has("--no-clobber") and sim.may_exist(command.cwd, path)):
            sim.write(command.cwd, path, parents=options.has("--create-dirs"))
    for name in options.values(*_CURL_SIDE_FILES.split()):
        if name != "-":
            sim.write(command.cwd, name)
    return Outcome()


def wget(sim: Simulation, command: Command) -> Outcome:
    keeps = "-nc" in command.args or "--no-clobber" in command.args
    args = [arg for arg in command.args if not re.fullmatch(r"-n\w", arg)]
    options, cwd = sim.options(command, _WGET_FLAGS, _WGET_VALUED, args=args), command.cwd
    for name in options.values("-o", "--output-file"):
        sim.write(cwd, name)
    for name in options.values("-a", "--append-output"):
        sim.append(cwd, name)
    if (document := options.value("-O", "--output-document")) is not None:
        if document != "-" and not (keeps and sim.may_exist(cwd, document)):
            sim.write(cwd, document)
    elif not options.has("--spider"):
        sim.gap("the names that wget saves under are not known for sure")
        for url in options.operands:
            name = os.path.join(options.value("-P", "--directory-prefix") or "", _file_name(url) or "index.html")
            # Otherwise it keeps a file that is there, and numbers the new one.
            if not sim.may_exist(cwd, name) or options.has("-N", "-c", "--timestamping", "--continue"):
                sim.write(cwd, name, parents=True)
    return Outcome()


def _file_name(url: str) -> str:
    path = re.split(r"[?#]", url)[0].rpartition("://")[2]
    return path.rpartition("/")[2] if "/" in path or UNKNOWN in path else ""


PROGRAMS: dict[str, Program] = {"curl": curl, "wget": wget}
