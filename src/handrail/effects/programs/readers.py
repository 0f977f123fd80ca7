"""Programs that change no file of the person's, unless an option or a subcommand says so."""

from __future__ import annotations

from dataclasses import dataclass

from handrail.effects.command import Command, Outcome
from handrail.effects.options import parse
from handrail.effects.simulation import Program, Simulation


@dataclass(frozen=True, slots=True)
class Reader:
    """Each field lists options, apart from `output_operand`."""

    outputs: str = ""  # whose value is a file that it writes
    unless: str = ""  # that make it do what cannot be followed
    valued: str = ""
    output_operand: int | None = None

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        options = parse(command.args, f"{self.valued} {self.outputs}")
        if options.has(*self.unless.split()):
            return sim.opaque(command)
        names = options.values(*self.outputs.split())
        if self.output_operand is not None:
            names += options.operands[self.output_operand :][:1]
        for name in names:
            if name != "-":
                sim.write(command.cwd, name)
        return Outcome()


@dataclass(frozen=True, slots=True)
class Subcommands:
    """A program that only reads under some subcommands, which are listed with commas between them."""

    reading: str
    unless: str = ""  # arguments that make even those write
    valued: str = ""

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        return Outcome() if self.reads(command) else sim.opaque(command)

    def reads(self, command: Command) -> bool:
        words = list(parse(command.args, self.valued).operands)
        if any(arg.partition("=")[0] in self.unless.split() for arg in command.args):
            return False
        return any(words[: len(wanted)] == wanted for wanted in map(str.split, self.reading.split(",")))


_PLAIN = """
    nl od hexdump strings file stat du df diff diff3 cmp comm join paste column fold fmt expand unexpand rev pr look
    colrm tsort numfmt expr bc dc factor jq gojq more bat batcat eza exa lsd vdir locate whereis whatis apropos man
    md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum shasum cksum sum base32 basenc envsubst
    zcat bzcat xzcat zstdcat zgrep zipinfo ag ack cloc tokei readelf objdump nm otool size c++filt getfacl lsattr namei
    cal uptime uname arch hostname id groups who w users logname tty stty tput clear locale getconf getent nproc
    ps pgrep pidof pstree top free vmstat iostat lsof lsblk lscpu lsusb lspci findmnt blkid sw_vers lsb_release
    kill pkill killall yes ping dig host nslookup whois traceroute netstat ss ifconfig ssh pbcopy pbpaste
    cygpath wslpath mdfind nvidia-smi shellcheck yamllint hadolint actionlint pyflakes pycodestyle commitlint
"""

PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(_PLAIN.split(), Reader()),
    "base64": Reader(outputs="-o --output", valued="-w -i"),
    "iconv": Reader(outputs="-o --output", valued="-f -t"),
    "less": Reader(outputs="-o -O"),
    "tree": Reader(outputs="-o", valued="-I -L -P"),
    "xxd": Reader(valued="-c -g -l -s -o -n", output_operand=1),
    "xmllint": Reader(outputs="-o --output"),
    **dict.fromkeys(("age", "age-keygen"), Reader(outputs="-o --output", valued="-i -r -R")),
    "pandoc": Reader(outputs="-o --output", unless="-F -L --filter --lua-filter --extract-media"),
    "codespell": Reader(unless="-w --write-changes"),
    **dict.fromkeys(("markdownlint", "markdownlint-cli2"), Reader(outputs="-o --output", unless="-f --fix")),
    "golangci-lint": Subcommands("run, version, linters, help", unless="--fix"),
    "gofmt": Reader(unless="-w"),
    "shfmt": Reader(unless="-w --write"),
    "go": Subcommands("version, list, doc, env, help, mod graph, mod why", unless="-w -u -mod"),
    "cargo": Subcommands("version, search, help, locate-project"),
    "rustup": Subcommands("show, which, toolchain list, target list"),
    "brew": Subcommands("list, info, search, outdated, deps, config"),
    "systemctl": Subcommands("status, show, cat, is-active, is-enabled, list-units"),
    "gh": Subcommands(
        "api, search, status, auth status, label, workflow, repo view, repo list, gist view, gist list, release view,"
        "release list, run view, run list, run watch, run rerun, run cancel, issue view, issue list, issue status,"
        "issue create, issue comment, issue edit, issue close, issue reopen, pr view, pr list, pr diff, pr checks,"
        "pr status, pr create, pr comment, pr edit, pr ready, pr review, pr reopen",
        valued="-R --repo",
    ),
    **dict.fromkeys(
        ("docker", "podman"),
        Subcommands(
            "ps, images, logs, inspect, info, version, stats, top, port, history, pull, push, tag, stop, kill, rm, rmi,"
            "image ls, image inspect, container ls, volume ls, network ls, compose ps, compose logs",
            valued="-f -H --context",
        ),
    ),
    "kubectl": Subcommands(
        "get, describe, logs, top, version, explain, apply, delete, exec, rollout, scale, config view",
        valued="-n --namespace --context",
    ),
}
