"""Programs that start another one: each is told by its options, and hands the rest back to the simulation."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import dropwhile

from handrail.effects.command import UNKNOWN, Command, Outcome
from handrail.effects.options import Options, parse
from handrail.effects.programs import is_known
from handrail.effects.programs.lookup import find_program
from handrail.effects.programs.streams import FAILED
from handrail.effects.simulation import Program, Simulation

_ASSIGNMENT = re.compile(r"([A-Za-z_][\w.-]*)=(.*)", re.DOTALL)

_PROCESSOR = re.compile(r"-arch|-32|-64|-?(arm64e?|x86_64h?|i386)")


@dataclass(frozen=True, slots=True)
class Wrapper:
    """The text fields list options."""

    valued: str = ""
    skipped: int = 0  # operands of its own before the command, such as a duration
    folder: str = ""  # whose value is where the command runs
    text: str = ""  # whose value is a shell command
    output: str = ""  # whose value is a file that it writes
    idle: str = ""  # that make it start nothing
    joins: bool = False  # it gives its operands to a shell, as one text
    flags: str = ""  # its other options, which take no value
    incomplete: bool = False  # it may do more than start the command

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        valued = " ".join((self.valued, self.folder, self.text, self.output))
        options = wrapper_options(sim, command, f"{self.flags} {self.idle}", valued, skipped=self.skipped)
        later = parse(options.operands[self.skipped :], self.text, stop_at_operand=True)
        if options.has(*self.idle.split()):
            return Outcome()
        if self.incomplete:
            sim.gap(f"{command.argv[0]} may change files of its own")
        for name in options.values(*self.output.split()):
            sim.write(command.cwd, name)
        if not (inner := entered(sim, command, options.value(*self.folder.split()))):
            return FAILED
        text = options.value(*self.text.split()) or later.value(*self.text.split())
        if text is not None or self.joins:
            return in_shell(sim, inner, text or " ".join(later.operands))
        return start(sim, inner, later.operands)


def wrapper_options(
    sim: Simulation, command: Command, flags: str, valued: str, *, attached: str = "", skipped: int = 0
) -> Options:
    """Parse the options before a command. One that is not known has a value if the word after it is no program."""
    options = sim.options(command, flags, valued, attached=attached, stop_at_operand=True)
    last, words = options.flags[-1] if options.flags else None, options.operands[skipped:]
    if not last or last[0] not in options.unknown or last[1] or len(words) < 2 or options.dashes is not None:
        return options
    path = find_program(sim, replace(command, argv=words))
    if is_known(sim, words[0]) or "=" in words[0] or (path and sim.disk.is_file(command.cwd, path)):
        return options
    return wrapper_options(sim, command, flags, f"{valued} {last[0]}", attached=attached, skipped=skipped)


def entered(sim: Simulation, command: Command, folder: str | None) -> Command | None:
    """Return the command as run in another folder, or None if that surely cannot be entered."""
    if folder is None:
        return command
    if not sim.disk.is_known(command.cwd, folder):
        return replace(command, cwd=sim.disk.anchored(command.cwd, folder))
    if sim.exact and not sim.disk.is_folder(command.cwd, folder):
        return None
    cwd = sim.disk.locate(command.cwd, folder)
    return replace(command, cwd=cwd, env={**command.env, "PWD": cwd})


def start(sim: Simulation, command: Command, argv: tuple[str, ...]) -> Outcome:
    """Run `argv`, whose first words may be assignments."""
    env, words = dict(command.env), list(argv)
    while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
        env[assignment[1]] = assignment[2]
        del words[0]
    return sim.run(replace(command, argv=tuple(words), env=env)) if words else Outcome()


def in_shell(sim: Simulation, command: Command, text: str) -> Outcome:
    return sim.run(replace(command, argv=("sh", "-c", text)))


def env(sim: Simulation, command: Command) -> Outcome:
    args = ["-i" if arg == "-" and not index else arg for index, arg in enumerate(command.args)]
    valued = "-u -C -S --unset --chdir --split-string"
    options = wrapper_options(sim, replace(command, argv=("env", *args)), "-0iv --ignore-environment", valued)
    if (text := options.value("-S", "--split-string")) is not None:
        try:
            return sim.run(replace(command, argv=("env", *shlex.split(text), *options.operands)))
        except ValueError:
            return sim.opaque(command)
    cleared = [*(command.env if options.has("-i", "--ignore-environment") else ()), *options.values("-u", "--unset")]
    inner = entered(sim, command, options.value("-C", "--chdir"))
    return start(sim, _with(inner, dict.fromkeys(cleared, "")), options.operands) if inner else FAILED


def sudo(sim: Simulation, command: Command) -> Outcome:
    valued = "-u -g -p -C -D -R -T -U -r -t --user --group --prompt --chdir"
    flags = "-AbeEHiklnsSvV --edit --list --login --non-interactive --preserve-env --shell --validate"
    options = wrapper_options(sim, command, flags, valued)
    if options.has("-l", "-v", "-V", "--list", "--validate"):
        return Outcome()
    if options.has("-e", "--edit"):
        return sim.opaque(command)
    if not (inner := entered(sim, command, options.value("-D", "--chdir"))):
        return FAILED
    shell = options.has("-s", "-i", "--shell", "--login")
    return start(sim, inner, options.operands or (("sh",) if shell else ()))


def su(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-lmp --login", "-c -s -g -G -u --command --shell --group --user")
    if (text := options.value("-c", "--command")) is not None:
        return in_shell(sim, command, text)
    return start(sim, command, options.operands if options.has("-u", "--user") else ("sh",))


def script(sim: Simulation, command: Command) -> Outcome:
    """Record a session in a file. The BSD one takes the command after the file's name."""
    options = sim.options(command, "-aefq --append --quiet --return", "-c --command")
    write = sim.append if options.has("-a", "--append") else sim.write
    write(command.cwd, options.first("typescript"))
    if (text := options.value("-c", "--command")) is not None:
        return in_shell(sim, command, text)
    return start(sim, command, parse(command.args, stop_at_operand=True).operands[1:] or ("sh",))


def flock(sim: Simulation, command: Command) -> Outcome:
    valued = "-w -E --wait --timeout --conflict-exit-code"
    operands = parse(command.args, valued, stop_at_operand=True).operands
    if len(operands) > 1 and not sim.may_exist(command.cwd, operands[0]):
        sim.write(command.cwd, operands[0])
    return Wrapper(valued, skipped=1, text="-c --command", flags="-ensux --nonblock")(sim, command)


def timeout(sim: Simulation, command: Command) -> Outcome:
    wrapper = Wrapper("-k -s --kill-after --signal", skipped=1, flags="-v --foreground --preserve-status")
    return replace(wrapper(sim, command), ok=None)


def arch(sim: Simulation, command: Command) -> Outcome:
    """On macOS it starts a program for one kind of processor, as in `arch -arm64 make`."""
    args = dropwhile(_PROCESSOR.fullmatch, command.args)
    if command.args:
        sim.doubt(command, "arch may start another build of the program")
    return Wrapper("-d -e", flags="-ch")(sim, replace(command, argv=("arch", *args)))


def tmux(sim: Simulation, command: Command) -> Outcome:
    action, *rest = parse(command.args, "-L -S -f", stop_at_operand=True).operands or ("",)
    if action in ("ls", "list-sessions", "list-windows", "list-panes", "has-session", "capture-pane", "kill-session"):
        sim.options(command, "-aeJp", "-E -F -L -S -t")
        return Outcome()
    options = parse(rest, "-c -e -F -l -n -s -t -x -y", stop_at_operand=True)
    sim.opaque(command)
    if action.startswith("send"):
        # The pane may be anywhere, and may not hold a shell at all.
        keys = "".join("\n" if key in ("Enter", "C-m") else key for key in options.operands)
        in_shell(sim, replace(command, cwd=UNKNOWN), keys)
    elif action.startswith(("new", "split")) and (inner := entered(sim, command, options.value("-c"))):
        in_shell(sim, inner, " ".join(options.operands))
    return Outcome()


def each_in_shell(sim: Simulation, command: Command) -> Outcome:
    """Each operand is a shell command of its own."""
    options = parse(command.args, "-n -c -p -r -w --names --prepare --cleanup --runs --warmup")
    sim.opaque(command)
    for text in (*options.values("-p", "--prepare"), *options.operands, *options.values("--cleanup")):
        in_shell(sim, command, text)
    return Outcome()


def _with(command: Command, variables: Mapping[str, str]) -> Command:
    return replace(command, env={**command.env, **variables})


PROGRAMS: dict[str, Program] = {
    "arch": arch,
    "env": env,
    "flock": flock,
    "script": script,
    "timeout": timeout,
    **dict.fromkeys(("sudo", "doas", "run0"), sudo),
    **dict.fromkeys(("su", "runuser"), su),
    **dict.fromkeys(("nohup", "busybox", "toybox", "coreutils", "unbuffer", "chronic"), Wrapper()),
    **dict.fromkeys(("winpty", "cross-env", "fakeroot", "shx", "nocorrect", "noglob"), Wrapper()),
    **dict.fromkeys(("setpriv", "prlimit", "unshare", "eatmydata", "pkexec"), Wrapper()),
    "command": Wrapper(idle="-v -V", flags="-p"),
    "setsid": Wrapper(flags="-cfw --fork --wait"),
    "nice": Wrapper("-n --adjustment", flags="-0123456789"),
    "ionice": Wrapper("-c -n --class --classdata", idle="-p"),
    "stdbuf": Wrapper("-i -o -e --input --output --error"),
    "time": Wrapper("-f --format", output="-o --output", flags="-lpv"),
    "caffeinate": Wrapper("-t -w", flags="-dimsu"),
    "taskset": Wrapper(skipped=1, idle="-p", flags="-ac"),
    "chrt": Wrapper(skipped=1, idle="-p"),
    "strace": Wrapper("-e -s -u -E", output="-o --output", idle="-p", flags="-cfqtTy"),
    "watch": Wrapper("-n --interval", joins=True, flags="-cdt"),
    "xvfb-run": Wrapper("-n -s -e -f --server-args", incomplete=True),
    "dotenv": Wrapper("-e -v -c", incomplete=True),
    "rtk": Wrapper(incomplete=True),
    "systemd-run": Wrapper("-u -p -E --unit --property --setenv", folder="--working-directory"),
    "nix-shell": Wrapper("-p -A -I", text="--run --command", incomplete=True),
    "direnv": Wrapper(skipped=2, incomplete=True),
    "screen": Wrapper("-S -c -t", idle="-X", incomplete=True),
    "tmux": tmux,
    **dict.fromkeys(("concurrently", "hyperfine"), each_in_shell),
}
