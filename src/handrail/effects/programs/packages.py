"""Package managers: their scripts, the programs that they fetch and run, and what they do to the guard itself."""

from __future__ import annotations

import json
import os
import re
import shlex
from dataclasses import dataclass, replace

from handrail.effects.command import Command, Outcome, known
from handrail.effects.options import Options, parse
from handrail.effects.programs.readers import Subcommands
from handrail.effects.programs.streams import FAILED
from handrail.effects.programs.wrappers import Wrapper, entered, in_shell
from handrail.effects.simulation import Program, Simulation
from handrail.model import Op, Rule
from handrail.paths import lineage, within

_FOLDER = ("-C", "--prefix", "--dir", "--cwd")
_VALUED = f"{' '.join(_FOLDER)} -F --filter --workspace --registry --loglevel"
_READING = Subcommands(
    "view, v, info, show, ls, list, ll, why, explain, outdated, search, root, bin, prefix, whoami, ping, help, audit,"
    "config get, config list, pkg get, pm ls, pm bin",
    unless="fix --fix",
    valued=_VALUED,
)
_REMOVING = ("uninstall", "remove", "rm", "un", "r", "unlink")
_INSTALLING = (
    *("install", "i", "ci", "add", "update", "up", "upgrade", "link", "prune", "dedupe", "rebuild", "import", "patch"),
    *("pkg", "init", "version", "audit", "install-test", "clean-install", *_REMOVING),
)
_PIP_READING = Subcommands(
    "list, show, freeze, check, help, debug, inspect, index, tree, config list, cache dir",
    flags="-fov --format --outdated",
)
_UV_RUN = Wrapper(
    "-p -w --python --with --with-editable --with-requirements --from --extra --group --package --project --env-file"
    " --index --index-url --spec",
    folder="--directory",
    incomplete=True,
)


def npm(sim: Simulation, command: Command) -> Outcome:
    """npm, pnpm, yarn and bun."""
    if command.args in (("-v",), ("-h",)) or _READING.reads(command):
        sim.options(command, "-ghv --all --depth --global --json --long", _VALUED)
        return Outcome()
    sim.opaque(command)
    name = os.path.basename(command.argv[0]).lower()
    front = parse(command.args, _VALUED, stop_at_operand=True)
    action, *rest = front.operands or ("install" if name.startswith("yarn") else "help",)
    options = parse(command.args, _VALUED)
    folder = options.value(*_FOLDER)
    if action in _INSTALLING or action == "global":
        _install(sim, command, options, os.path.join(command.cwd, folder or ""))
    if not (inner := entered(sim, command, folder)):
        return FAILED
    if action in ("exec", "x", "dlx"):
        return npx(sim, replace(inner, argv=(name, *rest)))
    if action in ("create", "init") and rest and not rest[0].startswith("-"):
        return npx(sim, replace(inner, argv=(name, f"create-{rest[0]}", *(arg for arg in rest[1:] if arg != "--"))))
    if action in _INSTALLING or front.has("-r", "-F", "--filter", "--workspace", "--recursive"):
        return Outcome()
    words = parse(rest, stop_at_operand=True).operands if action in ("run", "run-script") else (action, *rest)
    if words and (action != "test" or not name.startswith("bun")) and not _run_script(sim, inner, words):
        if name.startswith("bun") and sim.disk.is_file(inner.cwd, words[0]):
            sim.run(replace(inner, argv=("node", *words)))
        elif not name.startswith("npm") and _is_local_program(sim, inner.cwd, words[0]):
            sim.run(replace(inner, argv=words))
    return Outcome()


def bun(sim: Simulation, command: Command) -> Outcome:
    if command.args[:1] in (("-e",), ("--eval",), ("-p",), ("--print",), ("-",)):
        return sim.run(replace(command, argv=("node", *command.args)))
    return sim.prompt(command) if command.args == ("repl",) else npm(sim, command)


def npx(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args, "-p -c --package --call --registry", stop_at_operand=True)
    sim.gap(f"{command.argv[0]} may fetch and install a package")
    if (text := options.value("-c", "--call")) is not None:
        return in_shell(sim, command, text)
    if not options.operands:
        return Outcome()
    package, *args = options.operands
    name = re.sub(r"(?<=.)@[^/]*$", "", package)
    if (scoped := re.fullmatch(r"@.+/(\w+)(-cli|-code)?", name)) and scoped[1] in _host_programs(sim):
        name = scoped[1]
    return sim.run(replace(command, argv=(name, *(args[1:] if args[:1] == ["--"] else args))))


def _host_programs(sim: Simulation) -> list[str]:
    return [spec.program for spec in sim.locations.hosts]


def change_profile(sim: Simulation, folder: str) -> None:
    """Note what installing or removing packages does to a host's profile of plugins."""
    sim.write(folder, "package.json", op=Op.MODIFY)
    sim.bound(Op.MODIFY, folder, "node_modules")
    if sim.disk.find(folder, "pnpm-lock.yaml"):
        sim.write(folder, "pnpm-lock.yaml", op=Op.MODIFY)


def _install(sim: Simulation, command: Command, options: Options, folder: str) -> None:
    if options.has("--dry-run"):
        return
    if options.has("-g", "--global") or options.value("--location") == "global" or options.operands[:1] == ("global",):
        if not set(_REMOVING).isdisjoint(options.operands[:2]):
            _uninstall(sim, options.operands)
    elif known(folder):
        root = _package_root(sim, folder) or sim.disk.locate(folder, ".")
        holders = [sim.disk.locate(holder, ".") for holder in sim.locations.plugin_folders]
        # A plugin's own sources lie deeper, and are the person's to work on.
        if any(within(root, holder) and within(holder, os.path.dirname(root)) for holder in holders):
            change_profile(sim, root)


def _uninstall(sim: Simulation, packages: tuple[str, ...]) -> None:
    guards = "|".join(["handrail", *(spec.packages for spec in sim.locations.hosts if spec.packages)])
    for package in packages:
        if re.fullmatch(rf"({guards})([@=<>[].*)?", package.lower()):
            sim.risk(Rule.UNGUARDED, f"it uninstalls {package}")


def _package_root(sim: Simulation, folder: str) -> str | None:
    above = lineage(sim.disk.locate(folder, ".")) if known(folder) else ()
    return next((path for path in above if sim.disk.find(path, "package.json")), None)


def _is_local_program(sim: Simulation, cwd: str, name: str) -> bool:
    return sim.disk.find(_package_root(sim, cwd) or cwd, os.path.join("node_modules", ".bin", name)) is not None


def _run_script(sim: Simulation, command: Command, words: tuple[str, ...]) -> bool:
    """Follow a script of package.json, with those before and after it. Tell whether there is one."""
    if not (root := _package_root(sim, command.cwd)):
        return False
    name = "test" if words[0] == "t" else words[0]
    with sim.script(root, "package.json") as source:
        try:
            scripts = json.loads(source or "")["scripts"]
            texts = {key: scripts.get(key) for key in (f"pre{name}", name, f"post{name}")}
        except (ValueError, LookupError, TypeError, AttributeError):
            return False
        running = sim.memory.setdefault(_run_script, set())
        if not isinstance(texts[name], str) or (root, name) in running:
            return False
        running.add((root, name))
        for key, text in texts.items():
            if isinstance(text, str):
                args = shlex.join(arg for arg in words[1:] if arg != "--" and key == name)
                in_shell(sim, replace(command, cwd=root, env={**command.env, "PWD": root}), f"{text} {args}")
        running.discard((root, name))
    return True


def pip(sim: Simulation, command: Command) -> Outcome:
    operands = parse(command.args).operands
    if operands[:1] == ("uninstall",):
        _uninstall(sim, operands)
    return _PIP_READING(sim, command)


def pipx(sim: Simulation, command: Command) -> Outcome:
    """pipx and `uv tool`."""
    if command.args[:1] == ("run",):
        return uvx(sim, replace(command, argv=(command.argv[0], *command.args[1:])))
    if "uninstall-all" in command.args or {"uninstall", "--all"} <= set(command.args):
        sim.risk(Rule.UNGUARDED, "it uninstalls every tool, which may include Handrail")
    return pip(sim, command)


def uv(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args, "--directory --project --cache-dir", stop_at_operand=True)
    action, *rest = options.operands or ("help",)
    if not (inner := entered(sim, command, options.value("--directory"))):
        return FAILED
    inner = replace(inner, argv=(command.argv[0], *rest))
    if action == "venv":
        return sim.run(replace(inner, argv=("virtualenv", *rest)))
    if action != "run":
        return {"pip": pip, "tool": pipx}.get(action, Simulation.opaque)(sim, inner)
    given = parse(rest, f"{_UV_RUN.valued} {_UV_RUN.folder}", stop_at_operand=True)
    target = given.first()
    python: tuple[str, ...] = ()
    if given.has("-m", "--module"):
        python = ("python", "-m")
    elif target.endswith(".py") or target == "-":
        python = ("python",)
    before = rest[: len(rest) - len(given.operands)]
    return _UV_RUN(sim, replace(inner, argv=(command.argv[0], *before, *python, *given.operands)))


def uvx(sim: Simulation, command: Command) -> Outcome:
    operands = parse(command.args, _UV_RUN.valued, stop_at_operand=True).operands
    sim.gap(f"{command.argv[0]} may fetch and install a package")
    if not operands:
        return Outcome()
    return sim.run(replace(command, argv=(re.split(r"[@=[]", operands[0])[0], *operands[1:])))


@dataclass(frozen=True, slots=True)
class Runner:
    """A tool that starts a program under one subcommand, as `poetry run` does, and is otherwise not followed."""

    subcommand: str
    valued: str = ""

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        if command.args[:1] != (self.subcommand,):
            return sim.opaque(command)
        return Wrapper(self.valued, incomplete=True)(sim, replace(command, argv=(command.argv[0], *command.args[1:])))


def mise(sim: Simulation, command: Command) -> Outcome:
    if command.args[:1] in (("exec",), ("x",)) and "--" in command.args:
        return Wrapper(incomplete=True)(sim, replace(command, argv=("mise", *command.args[command.args.index("--") :])))
    return Subcommands("ls, list, current, which, where, tasks ls")(sim, command)


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "cnpm"), npm),
    **dict.fromkeys(("npx", "pnpx", "bunx"), npx),
    **dict.fromkeys(("poetry", "pipenv", "pdm", "hatch", "rye", "pixi"), Runner("run")),
    **dict.fromkeys(("conda", "mamba", "micromamba"), Runner("run", "-n -p --name --prefix")),
    "bundle": Runner("exec"),
    "corepack": Wrapper(incomplete=True),
    "bun": bun,
    "mise": mise,
    "pip": pip,
    "pipx": pipx,
    "uv": uv,
    "uvx": uvx,
}
