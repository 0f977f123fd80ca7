"""The options of git that are understood. Any other, and any abbreviation, leaves the result incomplete.

Left out on purpose are those that name a program or a file to write, such as `--exec`, `--upload-pack` and `--output`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from handrail.effects.options import Options, parse


class Grammar(NamedTuple):
    flags: str
    valued: str = ""
    attached: str = ""

    def parse(self, args: Sequence[str], *, stop_at_operand: bool = False) -> Options:
        return parse(args, self.valued, flags=self.flags, attached=self.attached, stop_at_operand=stop_at_operand)

    def spelt_out(self, args: Sequence[str]) -> tuple[str, ...]:
        """Return the arguments with each abbreviated option in full."""
        listed = f"{self.flags} {self.valued}".split()
        meant = {name: [one for one in listed if one.startswith(name)] for name in self.parse(args).unknown}
        full = {name: names[0] for name, names in meant.items() if name.startswith("--") and len(names) == 1}
        end = args.index("--") if "--" in args else len(args)
        parts = (arg.partition("=") for arg in args[:end])
        return (*(full.get(name, name) + equals + value for name, equals, value in parts), *args[end:])


GLOBAL = Grammar(
    "-hvP --no-pager --no-optional-locks --no-replace-objects --no-advice --no-lazy-fetch",
    "-C -c --git-dir --work-tree",
)

_DIFF = (
    "-abpRsuwWz --abbrev --binary --cached --check --color --color-moved --color-words --compact-summary --diff-filter"
    " --dirstat --exit-code --find-copies --find-renames --full-index --function-context --histogram --ignore-all-space"
    " --ignore-blank-lines --ignore-cr-at-eol --ignore-space-at-eol --ignore-space-change --merge-base --minimal"
    " --name-only --name-status --no-color --no-ext-diff --no-index --no-patch --no-prefix --no-renames --no-textconv"
    " --numstat --patch --patience --quiet --raw --relative --shortstat --staged --stat --summary --text --unified"
    " --word-diff"
)
_COMMITS = (
    "-0123456789cEFgimr --abbrev-commit --all --all-match --ancestry-path --boundary --branches --cherry-pick --count"
    " --date-order --decorate --first-parent --follow --format --full-history --graph --invert-grep --left-right"
    " --merges --no-commit-id --no-decorate --no-merges --no-walk --not --oneline --parents --pretty --reflog"
    " --regexp-ignore-case --remotes --reverse --root --simplify-by-decoration --source --tags --topo-order"
)
_HISTORY = Grammar(
    f"{_DIFF} {_COMMITS}",
    "-G -L -n -S --after --author --before --committer --date --grep --max-count --since --skip --until",
    "-B -C -M -U",
)
_REFS = "--color --column --contains --ignore-case --merged --no-color --no-contains --no-merged"
_REFS_VALUED = "--format --points-at --sort"
_FROM_FILE = "--pathspec-from-file"
_SWITCHING = (
    "-dfmqt --detach --force --guess --ignore-other-worktrees --merge --no-guess --no-progress --no-recurse-submodules"
    " --no-track --progress --quiet --recurse-submodules --track"
)
_SEQUENCE = Grammar("--abort --continue --quit --skip")  # all else is incomplete anyway
_FETCHING = "-46qv --depth --filter --ipv4 --ipv6 --no-tags --progress --quiet --recurse-submodules --tags --verbose"

# With these options, the subcommand changes nothing, not even in the git folder, beyond refreshing the index.
READERS = {
    **dict.fromkeys(("diff", "diff-tree", "log", "rev-list", "show"), _HISTORY),
    "blame": Grammar("-elpstw --date --line-porcelain --porcelain --show-email", "-L", "-C -M"),
    "cat-file": Grammar("-epst"),
    "check-ignore": Grammar("-nqvz --no-index --non-matching --quiet --stdin --verbose"),
    "describe": Grammar("--abbrev --all --always --contains --exact-match --long --tags", "--match"),
    "for-each-ref": Grammar(_REFS, f"{_REFS_VALUED} --count"),
    "grep": Grammar(
        "-0123456789aceEFGhHiIlLnoPqvwz --and --cached --count --extended-regexp --files-with-matches --fixed-strings"
        " --full-name --heading --ignore-case --line-number --name-only --no-color --not --null --or --untracked",
        "-A -B -C -e",
    ),
    "ls-files": Grammar(
        "-cdimostuvz --cached --deleted --directory --eol --error-unmatch --exclude-standard --full-name --ignored"
        " --modified --others --stage --unmerged",
        "-x --exclude",
    ),
    "ls-tree": Grammar("-dlrtz --full-name --full-tree --long --name-only"),
    "merge-base": Grammar("-a --all --fork-point --is-ancestor"),
    "rev-parse": Grammar(
        "-q --abbrev-ref --absolute-git-dir --git-common-dir --git-dir --is-bare-repository --is-inside-work-tree"
        " --is-shallow-repository --quiet --short --show-cdup --show-prefix --show-toplevel --symbolic-full-name"
        " --verify"
    ),
    "shortlog": Grammar("-ens --all --email --no-merges --numbered --summary", "--since --until"),
    "show-ref": Grammar("-dqs --hash --head --heads --quiet --tags --verify"),
    "status": Grammar("-bsvz --branch --ignored --long --porcelain --short --show-stash --untracked-files", "", "-u"),
}
# These subcommands only read when their first operand is one of those given, or they have none and "" is given.
LISTERS = {
    "branch": (("",), Grammar(f"-alrv --all --list --remotes --show-current --verbose {_REFS}", _REFS_VALUED)),
    "reflog": (("", "show"), _HISTORY),
    "remote": (("", "get-url"), Grammar("-v --verbose")),
    "stash": (("list", "show"), _HISTORY),
    "tag": (("",), Grammar(f"-l --list {_REFS}", _REFS_VALUED, "-n")),
    "worktree": (("list",), Grammar("-vz --porcelain --verbose")),
}
WRITERS = {
    **dict.fromkeys(("am", "cherry-pick", "merge", "pull", "rebase", "revert"), _SEQUENCE),
    **dict.fromkeys(
        ("add", "stage"),
        Grammar("-AfnNuv --all --chmod --dry-run --force --intent-to-add --renormalize --update --verbose", _FROM_FILE),
    ),
    "apply": Grammar(
        "-qRv --apply --cached --check --ignore-space-change --ignore-whitespace --index --numstat --quiet --recount"
        " --reject --reverse --stat --summary --unidiff-zero --verbose",
        "-p -C --directory --exclude --include --whitespace",
    ),
    "archive": Grammar("-0123456789lv --list --verbose", "-o --output --format --prefix"),
    "branch": Grammar(
        "-acCdDflmMqrtv --all --copy --delete --force --list --move --no-track --quiet --remotes --show-current --track"
        f" --unset-upstream --verbose {_REFS}",
        f"-u --set-upstream-to {_REFS_VALUED}",
    ),
    "bundle": Grammar(f"-q --quiet {_COMMITS}"),
    "checkout": Grammar(
        f"{_SWITCHING} -23p --conflict --no-overlay --ours --overlay --patch --theirs", f"-b -B --orphan {_FROM_FILE}"
    ),
    "checkout-index": Grammar("-afquz --all --force --index --quiet --stdin --temp", "--prefix --stage"),
    "clean": Grammar("-dfinqxX --dry-run --force --interactive --quiet", "-e --exclude"),
    "clone": Grammar(f"{_FETCHING} -n --no-checkout --single-branch", "-b -o --branch --origin"),
    "commit": Grammar(
        "-aeinoqsv --all --allow-empty --allow-empty-message --amend --dry-run --edit --gpg-sign --include --no-edit"
        " --no-gpg-sign --no-verify --only --quiet --reset-author --signoff --verbose",
        f"-m -F -C -c --author --cleanup --date --file --fixup --message --reuse-message --squash {_FROM_FILE}",
        "-S -u",
    ),
    "config": Grammar(
        "-lz --add --all --bool --get --get-all --get-regexp --global --int --list --local --name-only --null --path"
        " --remove-section --rename-section --replace-all --show-origin --show-scope --system --unset --unset-all",
        "-f -t --default --file --type",
    ),
    "fetch": Grammar(f"{_FETCHING} -fnpt --all --dry-run --force --prune --unshallow", "-j --jobs"),
    "init": Grammar("-q --bare --quiet", "-b --initial-branch --object-format --ref-format"),
    "mv": Grammar("-fknv --dry-run --force --verbose"),
    "push": Grammar(
        "-46dfnquv --all --atomic --branches --delete --dry-run --follow-tags --force --force-if-includes"
        " --force-with-lease --mirror --no-verify --porcelain --progress --prune --quiet --set-upstream --tags"
        " --verbose",
        "-o --push-option --repo",
    ),
    "read-tree": Grammar("-mnquv --dry-run --empty --quiet --reset", "--prefix"),
    "reflog": Grammar("-n --all --dry-run --rewrite --updateref --verbose", "--expire --expire-unreachable"),
    "remote": Grammar("-fnv --add --all --delete --dry-run --prune --push --verbose", "-m -t"),
    "reset": Grammar(
        "-Nq --hard --intent-to-add --keep --merge --mixed --quiet --recurse-submodules --soft", _FROM_FILE
    ),
    "restore": Grammar(
        "-23mpqSW --conflict --merge --no-overlay --ours --overlay --patch --quiet --staged --theirs --worktree",
        f"-s --source {_FROM_FILE}",
    ),
    "rm": Grammar("-fnqr --cached --dry-run --force --ignore-unmatch --quiet", _FROM_FILE),
    "stash": Grammar(
        "-akpqSu --all --include-untracked --index --keep-index --patch --quiet --staged", f"-m --message {_FROM_FILE}"
    ),
    "submodule": Grammar("-fq --all --cached --force --init --quiet --recursive --remote", "-j --depth --jobs"),
    "switch": Grammar(f"{_SWITCHING} --discard-changes", "-c -C --create --force-create --orphan"),
    "tag": Grammar(f"-adfl --annotate --delete --force --list {_REFS}", f"-m -F --file --message {_REFS_VALUED}", "-n"),
    "update-ref": Grammar("-d --create-reflog", "-m"),
    "worktree": Grammar(
        "-dfnqv --detach --dry-run --force --lock --no-track --quiet --track --verbose", "-b -B --reason"
    ),
}


def of(name: str, args: Sequence[str]) -> Grammar:
    """Return the options that are known for one use of a subcommand."""
    return _reading(name, args) or WRITERS.get(name) or Grammar("-q --quiet")


def is_reader(args: Sequence[str]) -> bool:
    """Tell whether git's arguments are those of a listed reader, with listed options."""
    options = GLOBAL.parse(args, stop_at_operand=True)
    if options.unknown or options.has("-c") or not options.operands:
        return False
    name, *rest = options.operands
    known = _reading(name, rest)
    return known is not None and not known.parse(rest).unknown


def _reading(name: str, args: Sequence[str]) -> Grammar | None:
    if name not in LISTERS:
        return READERS.get(name)
    actions, known = LISTERS[name]
    options = known.parse(args)
    # After an option, `git stash` takes its operands for paths.
    action = args[0] if options.operands else ""
    return known if action in actions and not options.unknown and not (options.operands and not action) else None
