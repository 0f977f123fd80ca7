"""Programs that change no file of the person's, unless an option or a subcommand says so."""

from __future__ import annotations

from dataclasses import dataclass

from handrail.effects.command import Command, Outcome
from handrail.effects.options import ANY, parse
from handrail.effects.simulation import Program, Simulation


@dataclass(frozen=True, slots=True)
class Reader:
    """Each field lists options, apart from `output_operand`."""

    outputs: str = ""  # whose value is a file that it writes
    unless: str = ""  # that make it do what cannot be followed
    valued: str = ""
    output_operand: int | None = None
    flags: str = ""  # its other options

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        flags = ANY if self.flags == ANY else f"{self.flags} {self.unless}"
        options = sim.options(command, flags, f"{self.valued} {self.outputs}")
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
    flags: str = ""  # the options of those subcommands

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        if not self.reads(command):
            return sim.opaque(command)
        sim.options(command, self.flags, self.valued)
        return Outcome()

    def reads(self, command: Command) -> bool:
        words = list(parse(command.args, self.valued).operands)
        if any(arg.partition("=")[0] in self.unless.split() for arg in command.args):
            return False
        return any(words[: len(wanted)] == wanted for wanted in map(str.split, self.reading.split(",")))


# No option makes one of these write a file or start a program.
_PLAIN = """
    nl od hexdump strings stat du df diff cmp comm join paste column fold fmt expand unexpand rev pr look colrm tsort
    numfmt expr bc factor jq gojq eza exa lsd vdir locate whereis whatis apropos md5 md5sum sha1sum sha224sum sha256sum
    sha384sum sha512sum b2sum shasum cksum sum basenc envsubst zcat bzcat xzcat zgrep zipinfo tokei readelf otool size
    c++filt getfacl lsattr namei cal uptime uname hostname id groups who w users logname tty stty tput clear locale
    getconf getent nproc ps pgrep pidof pstree top free vmstat iostat lsof lsblk lscpu lsusb lspci findmnt sw_vers
    lsb_release kill pkill killall yes ping dig host nslookup whois traceroute netstat ifconfig pbcopy pbpaste cygpath
    wslpath mdfind shellcheck yamllint hadolint pyflakes pycodestyle
"""

PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(_PLAIN.split(), Reader(flags=ANY)),
    **dict.fromkeys(("more", "man", "diff3", "base32", "zstdcat", "cloc", "blkid", "nvidia-smi"), Reader()),
    **dict.fromkeys(("bat", "batcat"), Reader(flags="-Anp --plain", valued="-l -r --line-range --style")),
    **dict.fromkeys(("ag", "ack"), Reader(flags="-cilnQrsvw", valued="-A -B -C -G")),
    **dict.fromkeys(("nm", "objdump"), Reader(flags="-aCdDghprsStTux")),
    "file": Reader(flags="-bhikLsz --brief --mime --mime-encoding --mime-type"),
    "ss": Reader(flags="-46aelnpstux"),
    "ssh": Reader(flags="-46ACnNqtTv", valued="-i -J -l -L -p"),
    "base64": Reader(outputs="-o --output", valued="-w -i", flags="-dD --decode"),
    "iconv": Reader(outputs="-o --output", valued="-f -t", flags="-cls"),
    "less": Reader(outputs="-o -O", flags="-FNRSX"),
    "tree": Reader(outputs="-o", valued="-I -L -P", flags="-aCdfFhips --dirsfirst --gitignore --noreport"),
    "xxd": Reader(valued="-c -g -l -s -o -n", output_operand=1, flags="-bipru"),
    "xmllint": Reader(outputs="-o --output", valued="--xpath", flags="--format --noout"),
    **dict.fromkeys(("age", "age-keygen"), Reader(outputs="-o --output", valued="-i -r -R", flags="-adepy")),
    "pandoc": Reader(outputs="-o --output", valued="-f -t --from --to", flags="-s --standalone --toc"),
    "codespell": Reader(unless="-w --write-changes"),
    **dict.fromkeys(("markdownlint", "markdownlint-cli2"), Reader(outputs="-o --output", unless="-f --fix")),
    "golangci-lint": Subcommands("run, version, linters, help", unless="--fix"),
    "gofmt": Reader(unless="-w", flags="-dls"),
    "shfmt": Reader(unless="-w --write", flags="-dl"),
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
        flags="-bBfFHLqstX --base --body --comments --head --jq --json --label --limit --log --state --title",
    ),
    **dict.fromkeys(
        ("docker", "podman"),
        Subcommands(
            "ps, images, logs, inspect, info, version, stats, top, port, history, pull, push, tag, stop, kill, rm, rmi,"
            "image ls, image inspect, container ls, volume ls, network ls, compose ps, compose logs",
            valued="-f -H --context",
            flags="-anq --all --filter --format --no-stream --since --tail",
        ),
    ),
    "kubectl": Subcommands(
        "get, describe, logs, top, version, explain, apply, delete, exec, rollout, scale, config view",
        valued="-n --namespace --context",
        flags="-AcfiloTtw --all-namespaces --output --selector --tail",
    ),
}
