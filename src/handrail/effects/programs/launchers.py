"""Shells and interpreters: finding the code that each is given."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from itertools import takewhile

from handrail.effects.command import UNKNOWN, Command, Outcome
from handrail.effects.options import parse
from handrail.effects.programs.lookup import program_name
from handrail.effects.simulation import Program, Simulation
from handrail.model import Language

_NODE_FLAGS = "-chv --check --test --run --no-warnings --enable-source-maps --experimental-strip-types"
_NODE_VALUED = (
    "-e -p -r -C -P -O --eval --print --require --import --loader --experimental-loader --input-type --conditions"
    " --env-file --tsconfig --project --compiler-options --title --preload"
)


def shell(sim: Simulation, command: Command) -> Outcome:
    name = program_name(command.argv[0])
    if name not in ("sh", "bash", "dash", "ash"):
        sim.doubt_shell(command)
    with sim.in_shell(zsh=name == "zsh"):
        return _shell(sim, command)


def _shell(sim: Simulation, command: Command) -> Outcome:
    letters, settings, rest = "", [], list(command.args)
    while rest and re.match(r"[-+].|-$", rest[0]):
        flag = rest.pop(0)
        if flag in ("--", "-"):
            break
        takes_value = flag in ("--rcfile", "--init-file") or (flag[1] != "-" and flag[-1] in "oO")
        value = rest.pop(0) if takes_value and rest else ""
        if flag[0] == "-" and flag[1] != "-":
            letters += flag[1:]
            settings += {"o": [f"set -o {value}; "], "O": [f"shopt -s {value}; "]}.get(flag[-1], [])
    own = [arg for arg in command.args[: len(command.args) - len(rest)] if arg.startswith("-")]
    sim.options(command, "-ceflnoOsuvx --login --noprofile --norc --posix", args=own)
    if "n" in letters:
        return Outcome()
    prelude = "".join([*(f"set -{letter}; " for letter in "euf" if letter in letters), *settings])
    if (start_up := command.env.get("BASH_ENV")) and start_up != sim.locations.env.get("BASH_ENV"):
        sim.run_script("bash", replace(command, argv=(start_up,), env={**command.env, "BASH_ENV": ""}))
    if "c" in letters:
        argv = tuple(rest[1:]) or command.argv[:1]
        return _source(sim, "bash", prelude + "".join(rest[:1]), replace(command, argv=argv))
    if rest and "s" not in letters:
        return _script(sim, "bash", replace(command, argv=tuple(rest)))
    return _typed(sim, "bash", replace(command, argv=(command.argv[0], *rest)))


def python(sim: Simulation, command: Command) -> Outcome:
    rest = list(command.args)
    own = list(takewhile(lambda arg: arg not in ("-c", "-m"), rest))
    sim.options(command, "-3bBEhiIOPqsSuV", "-c -m -W", args=own, stop_at_operand=True)
    while rest and rest[0].startswith("-") and rest[0] != "-":
        flag = re.fullmatch(r"-([A-Za-z]*?)(?:([cmWX])(.*))?", rest.pop(0), re.DOTALL)
        letters, valued, value = flag.groups("") if flag else ("", "", "")
        if "V" in letters or "h" in letters:
            return Outcome()
        if "i" in letters and command.stdin is None:
            sim.prompt(command)
        value = value or (rest.pop(0) if valued and rest else "")
        if valued == "c":
            return _source(sim, "python", value, replace(command, argv=("-c", *rest)))
        if valued == "m":
            return _module(sim, replace(command, argv=(value, *rest)))
    if not rest or rest[0] == "-":
        return _typed(sim, "python", replace(command, argv=tuple(rest) or command.argv[:1]))
    if os.path.basename(rest[0]) in sim.locations.own_names:  # the entry points that pip writes
        return sim.run(replace(command, argv=("handrail", *rest[1:])))
    if sim.disk.is_folder(command.cwd, rest[0]):
        rest[0] = os.path.join(rest[0], "__main__.py")
    return _script(sim, "python", replace(command, argv=tuple(rest)))


def _module(sim: Simulation, command: Command) -> Outcome:
    package = command.argv[0].partition(".")[0]
    if package in ("handrail", "pip", "pipx", "uv", "venv", "virtualenv", "pytest", "mkdocs"):
        return sim.run(replace(command, argv=(package, *command.args)))
    from handrail.effects.python import run_module  # loaded only when Python is run

    return run_module(sim, command)


def node(sim: Simulation, command: Command) -> Outcome:
    args = ["-p" if arg == "-pe" else arg for arg in command.args]
    args = [arg for arg, after in zip(args, [*args[1:], ""], strict=False) if (arg, after) != ("-p", "-e")]
    options = sim.options(command, _NODE_FLAGS, _NODE_VALUED, args=args, stop_at_operand=True)
    if options.has("-r", "--require", "--import", "--loader", "--experimental-loader", "--preload", "--env-file"):
        sim.doubt(command, f"what {command.argv[0]} loads first is not followed")
    if options.has("-v", "-h", "-c", "--check"):
        return Outcome()
    if (source := options.value("-e", "-p", "--eval", "--print")) is not None:
        return _source(sim, "javascript", source, replace(command, argv=(command.argv[0], *options.operands)))
    if options.has("--test"):
        return sim.opaque(command)
    if options.has("--run"):
        return sim.run(replace(command, argv=("npm", "run", *options.values("--run"), *options.operands)))
    operands = options.operands[1:] if options.operands[:1] == ("watch",) else options.operands
    if not operands or operands[0] == "-":
        return _typed(sim, "javascript", replace(command, argv=operands or command.argv[:1]))
    names = (operands[0] + ending for ending in ("", ".js", ".ts", "/index.js"))
    script = next((name for name in names if sim.disk.is_file(command.cwd, name)), operands[0])
    return _script(sim, "javascript", replace(command, argv=(script, *operands[1:])))


def deno(sim: Simulation, command: Command) -> Outcome:
    action, *rest = command.args or ("repl",)
    operands = parse(rest, "-c --config --import-map --ext", stop_at_operand=True).operands
    if action == "repl":
        return _typed(sim, "javascript", command)
    if action == "eval" and operands:
        return _source(sim, "javascript", operands[0], replace(command, argv=(command.argv[0], *operands[1:])))
    if action != "run":
        operands = parse(command.args, stop_at_operand=True).operands
    if operands and (operands[0] == "-" or sim.disk.is_file(command.cwd, operands[0])):
        return node(sim, replace(command, argv=(command.argv[0], *operands)))
    return sim.opaque(command)


def git_extension(sim: Simulation, command: Command) -> Outcome:
    """`git-filter-repo` is what `git filter-repo` starts."""
    subcommand = program_name(command.argv[0]).removeprefix("git-")
    return sim.run(replace(command, argv=("git", subcommand, *command.args)))


def other_repl(sim: Simulation, command: Command) -> Outcome:
    """An interpreter whose language is not followed."""
    if command.stdin is None and not parse(command.args).operands:
        sim.prompt(command)
    return sim.opaque(command)


def _source(sim: Simulation, language: Language, source: str, command: Command) -> Outcome:
    if not source.replace(UNKNOWN, "").strip() and UNKNOWN in source:
        return sim.opaque(command)
    # A child's `cd` does not move the shell that started it.
    return replace(sim.interpret(language, source, command), cwd=None)


def _script(sim: Simulation, language: Language, command: Command) -> Outcome:
    if command.argv[0] == "/dev/stdin":
        return _typed(sim, language, command)
    return replace(sim.run_script(language, command), cwd=None)


def _typed(sim: Simulation, language: Language, command: Command) -> Outcome:
    """Follow code that comes on the standard input."""
    if command.stdin is None:
        return sim.prompt(command)
    return _source(sim, language, command.stdin(), replace(command, stdin=None))


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "fish"), shell),
    **dict.fromkeys(("python", "pythonw", "py", "pypy", "ipython"), python),
    **dict.fromkeys(("node", "nodejs", "tsx", "ts-node", "ts-node-esm", "esno", "vite-node", "jiti"), node),
    **dict.fromkeys(("irb", "php", "lua", "csh", "tcsh", "nu", "r", "julia", "ghci"), other_repl),
    **dict.fromkeys(("git-filter-repo", "git-filter-branch"), git_extension),
    "deno": deno,
}
