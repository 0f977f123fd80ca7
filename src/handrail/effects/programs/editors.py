"""Programs that edit files in place."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM, Command, Outcome, Stream
from handrail.effects.options import parse
from handrail.effects.programs.streams import content
from handrail.effects.simulation import Program, Simulation
from handrail.model import Op

_EX_WRITE = re.compile(
    r"(?:^|\|)[ \t:%,$0-9]*(?:wq?a?|write|x|xa|exit|up|update|sav|saveas|W)\b!?[ \t]*([^|\n]*)", re.M
)


def edit_in_place(
    sim: Simulation, cwd: str, name: str, suffix: str = "", text: Stream = UNKNOWN_STREAM, *, follow: bool = False
) -> bool | None:
    """Rewrite a file that exists, keeping a copy if `suffix` is given. Unless `follow`, a link becomes a file."""
    if not sim.may_exist(cwd, name) or sim.disk.is_folder(cwd, name):
        return sim.failure()
    if suffix:
        folder, base = os.path.split(name)
        sim.copy(cwd, name, os.path.join(folder, suffix.replace("*", base)) if "*" in suffix else name + suffix)
    if not follow:
        sim.unlink_for_writing(cwd, name)
    return sim.write(cwd, name, text, Op.MODIFY)


def ex(sim: Simulation, command: Command) -> Outcome:
    """ed, ex and vim, driven by commands in their arguments or on their standard input."""
    line_editor = os.path.basename(command.argv[0]).startswith(("ed", "ex"))
    options = parse(command.args, "-c -S -u -i -p --cmd" if line_editor else "-c -S -u -i --cmd")
    files = [name for name in options.operands if name[:1] != "+" and name != "-"]
    given = [*options.values("-c", "--cmd"), *(arg[1:] for arg in options.operands if arg[:1] == "+")]
    script = "\n".join([*given, content(sim, command, "-")()])
    if not script.strip() and not options.has("-S"):
        sim.prompt(command)
    sim.opaque(command)
    targets = [found[1].strip() for found in _EX_WRITE.finditer(script)]
    if UNKNOWN in script:
        targets.append("")
    for target in dict.fromkeys(targets):
        for name in [target] if target else files:
            sim.write(command.cwd, name, op=Op.OVERWRITE if target else Op.MODIFY)
    return Outcome()


@dataclass(frozen=True, slots=True)
class Rewriter:
    """A program that rewrites its operands, after the first `skipped`."""

    when: str = ""  # the options that make it do so; always, if there are none
    unless: str = ""
    valued: str = ""
    skipped: int = 0
    flags: str = ""  # its other options

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        options = sim.options(command, f"{self.flags} {self.when} {self.unless}", self.valued)
        if (not self.when or options.has(*self.when.split())) and not options.has(*self.unless.split()):
            for name in options.operands[self.skipped :]:
                edit_in_place(sim, command.cwd, name, follow=True)
        return Outcome()


def dos2unix(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-knOq --newfile --info --to-stdout", "-c --convmode", attached="-i")
    if not options.has("-n", "--newfile"):
        return Rewriter(unless="-i --info -O --to-stdout", valued="-c --convmode", flags="-kq")(sim, command)
    for name in options.operands[1::2]:
        sim.write(command.cwd, name)
    return Outcome()


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("ed", "ex", "vi", "vim", "nvim"), ex),
    **dict.fromkeys(("dos2unix", "unix2dos", "mac2unix"), dos2unix),
    "yq": Rewriter(when="-i --inplace --in-place", valued="-o -p -I --from-file", flags="-eNPry"),
    "sd": Rewriter(unless="-p --preview", valued="-f -n --flags --max-replacements", skipped=2, flags="-Fs"),
    "recode": Rewriter(skipped=1),
}
