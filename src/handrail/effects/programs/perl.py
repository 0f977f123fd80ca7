"""Perl and Ruby. Their code is not followed, but it is searched for the paths that it names and plainly deletes."""

from __future__ import annotations

import re

from handrail.effects.command import Command, Outcome
from handrail.effects.globs import glob
from handrail.effects.options import parse
from handrail.effects.programs.editors import edit_in_place
from handrail.effects.programs.streams import content
from handrail.effects.programs.wrappers import in_shell
from handrail.effects.simulation import Program, Simulation

MAX_SEARCHED = 20_000

_HOME = re.compile(r"\$ENV\{\W?HOME\W?\}|#\{(Dir\.home|ENV\[.HOME.\])\}")
_TEXT = r"""(?:"([^"$#@\n]+)"|'([^'\n]+)'|qq?[{(]([^})$\n]+)[})])"""
# A call at the start of a statement, whose argument is one literal.
_CALL = re.compile(
    r"(?:^|[;{])[ \t]*(?:\w+(?:\.|::))*(unlink|delete|rm|rm_f|rm_rf?|rmtree|remove_tree|remove_dir|system)"
    rf"[ (]+(?:(?:glob|Dir\.glob|File\.expand_path)[ (]+)?{_TEXT}(?![ ]*[.+,])",
    re.MULTILINE,
)


def perl(sim: Simulation, command: Command) -> Outcome:
    # `-l` and `-0` take only digits, so that `-0pi` and `-lpi` are clusters.
    options = parse(command.args, "-e -E -I -r", attached="-i -M -m -F -x -C", stop_at_operand=True)
    code = options.values("-e", "-E")
    if options.has("-v", "-V", "-h") and not code:
        sim.options(command, "-hvV")
        return Outcome()
    if not code and not options.operands and command.stdin is None:
        return sim.prompt(command)
    sim.opaque(command)
    if code or not options.operands:
        _search(sim, command, "\n".join(code) or content(sim, command, "-")())
    else:
        with sim.script(command.cwd, options.operands[0]) as source:
            _search(sim, command, source or "")
    if (suffix := options.value("-i")) is not None:
        for name in options.operands[0 if code else 1 :]:
            edit_in_place(sim, command.cwd, name, suffix)
    return Outcome()


def _search(sim: Simulation, command: Command, source: str) -> None:
    source, cwd = _HOME.sub("~", source[:MAX_SEARCHED]), command.cwd

    def expanded(name: str) -> str:
        return sim.locations.expand(name) if name.partition("/")[0] == "~" else name

    for word in dict.fromkeys(re.findall(r"[\w./~-]+", source)):
        sim.mention(cwd, expanded(word))
    for verb, *literal in _CALL.findall(source):
        text = "".join(literal)
        with sim.unsure():
            if verb == "system":
                in_shell(sim, command, text)
            else:
                for name in glob(sim.disk, cwd, expanded(text)):
                    sim.delete(cwd, name, recursive=verb.startswith(("rm_r", "rmtree", "remove_")))


PROGRAMS: dict[str, Program] = {"perl": perl, "ruby": perl}
