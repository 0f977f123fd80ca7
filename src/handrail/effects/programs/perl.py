"""Perl and Ruby. Their code is not followed, but it is searched for the paths that it names and plainly deletes."""

from __future__ import annotations

import re

from handrail.effects.command import Command, Outcome
from handrail.effects.globs import glob
from handrail.effects.options import parse
from handrail.effects.programs.editors import edit_in_place
from handrail.effects.programs.streams import content
from handrail.effects.programs.wrappers import in_shell
from handrail.effects.scene import Program, Scene

MAX_SEARCHED = 20_000

_HOME = re.compile(r"\$ENV\{\W?HOME\W?\}|#\{(Dir\.home|ENV\[.HOME.\])\}")
_TEXT = r"""(?:"([^"$#@\n]+)"|'([^'\n]+)'|qq?[{(]([^})$\n]+)[})])"""
# A call at the start of a statement, whose argument is one literal.
_CALL = re.compile(
    r"(?:^|[;{])[ \t]*(?:\w+(?:\.|::))*(unlink|delete|rm|rm_f|rm_rf?|rmtree|remove_tree|remove_dir|system)"
    rf"[ (]+(?:(?:glob|Dir\.glob|File\.expand_path)[ (]+)?{_TEXT}(?![ ]*[.+,])",
    re.MULTILINE,
)


def perl(scene: Scene, command: Command) -> Outcome:
    # `-l` and `-0` take only digits, so that `-0pi` and `-lpi` are clusters.
    options = parse(command.args, "-e -E -I -r", attached="-i -M -m -F -x -C", stop_at_operand=True)
    code = options.values("-e", "-E")
    if options.has("-v", "-V", "-h") and not code:
        return Outcome()
    if not code and not options.operands and command.stdin is None:
        return scene.prompt(command)
    scene.opaque(command)
    if code or not options.operands:
        _search(scene, command, "\n".join(code) or content(scene, command, "-")())
    else:
        with scene.script(command.cwd, options.operands[0]) as source:
            _search(scene, command, source or "")
    if (suffix := options.value("-i")) is not None:
        for name in options.operands[0 if code else 1 :]:
            edit_in_place(scene, command.cwd, name, suffix)
    return Outcome()


def _search(scene: Scene, command: Command, source: str) -> None:
    source, cwd = _HOME.sub("~", source[:MAX_SEARCHED]), command.cwd

    def expanded(name: str) -> str:
        return scene.locations.expand(name) if name.partition("/")[0] == "~" else name

    for word in dict.fromkeys(re.findall(r"[\w./~-]+", source)):
        scene.mention(cwd, expanded(word))
    for verb, *literal in _CALL.findall(source):
        text = "".join(literal)
        with scene.unsure():
            if verb == "system":
                in_shell(scene, command, text)
            else:
                for name in glob(scene.disk, cwd, expanded(text)):
                    scene.delete(cwd, name, recursive=verb.startswith(("rm_r", "rmtree", "remove_")))


PROGRAMS: dict[str, Program] = {"perl": perl, "ruby": perl}
