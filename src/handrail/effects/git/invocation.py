"""One run of git: where it runs, which repository it finds there, and its settings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from handrail.effects.command import UNKNOWN, Command, Outcome, known
from handrail.effects.disk import Node
from handrail.effects.git.baseline import Baseline, UnansweredError
from handrail.effects.git.history import History
from handrail.effects.git.pathspecs import Pathspecs
from handrail.effects.git.work_tree import WorkTree
from handrail.effects.options import Options
from handrail.effects.simulation import Simulation
from handrail.git import process, repository
from handrail.git.commits import Commit
from handrail.model import Effect, Op, Rule
from handrail.paths import lineage, within

DONE, FAILED, UNCERTAIN = Outcome(ok=True), Outcome(ok=False), Outcome()


class NoRepositoryError(Exception):
    """git would stop, because it finds no repository."""


@dataclass(frozen=True)
class GitRun:
    """`command.argv[0]` is the subcommand, and `command.cwd` is where `-C` has led."""

    sim: Simulation
    command: Command
    overrides: Mapping[str, str] = field(default_factory=dict)  # from `-c`
    git_dir: str | None = None
    work_tree: str | None = None

    @property
    def name(self) -> str:
        return self.command.argv[0]

    @property
    def args(self) -> tuple[str, ...]:
        return self.command.args

    @cached_property
    def cwd(self) -> str:
        if not self._is_place_known:
            raise UnansweredError(f"the folder that `git {self.name}` runs in is not known")
        if self.sim.exact and not self.sim.disk.is_folder(self.command.cwd, "."):
            raise NoRepositoryError
        return self.sim.disk.locate(self.command.cwd, ".")

    @cached_property
    def top(self) -> str:
        if self.work_tree:
            return self.sim.disk.locate(self.cwd, self.work_tree)
        return self.cwd if self.git_dir else os.path.dirname(self._marker)

    @property
    def in_repository(self) -> bool:
        try:
            return self.sim.disk.at(self._marker) is not None
        except (NoRepositoryError, UnansweredError):
            return False

    @property
    def files(self) -> Node:
        if not (node := self.sim.disk.at(self.top)):
            raise NoRepositoryError
        return node

    @property
    def history(self) -> History:
        """The history, without the steps that were put off."""
        return self.tree_as_left.history

    @property
    def tree(self) -> WorkTree:
        self.history.catch_up()
        return self.tree_as_left

    @cached_property
    def tree_as_left(self) -> WorkTree:
        marker, files = self.sim.disk.at(self._marker), self.files
        if marker is None:
            raise NoRepositoryError
        if (marker, files) not in self.sim.memory:
            baseline = Baseline()
            if marker.source:
                folder = os.path.dirname(marker.source)
                git_dir = marker.source if marker.is_folder else repository.git_dir_of(folder)
                baseline = Baseline(files.source or folder, git_dir, original=marker.original)
            self.sim.memory[marker, files] = WorkTree(History(baseline))
        tree: WorkTree = self.sim.memory[marker, files]
        return tree

    def inside(self, folder: str, *argv: str) -> GitRun:
        """Return a run of git in another work tree."""
        return GitRun(self.sim, replace(self.command, argv=argv or self.command.argv, cwd=folder), self.overrides)

    def defer(self, step: Callable[[WorkTree, Node], object]) -> Outcome:
        """Put off a step that loses nothing, so that git is asked only if a later step needs the result."""
        tree, files = self.tree_as_left, self.files.clone(original=True)
        tree.history.pending.append(lambda: step(tree, files))
        return UNCERTAIN

    def path(self, name: str) -> str:
        return os.path.join(self.top, *name.split("/"))

    def pathspecs(self, operands: Sequence[str], *, everywhere: bool = False) -> Pathspecs:
        """With `everywhere`, no operands mean the whole work tree and not only the current folder."""
        cwd = self.cwd if within(self.cwd, self.top) and (operands or not everywhere) else self.top
        real = (self.sim.disk.locate(cwd, one, follow=False) if os.path.isabs(one) else one for one in operands)
        return Pathspecs(list(real), self.top, cwd)

    def paths(self, options: Options) -> list[str]:
        return [*options.operands, *self.listed(options)]

    def listed(self, options: Options) -> list[str]:
        """Return the operands that `--pathspec-from-file` adds."""
        name = options.value("--pathspec-from-file")
        return [] if name is None else list(filter(None, self.read(name).replace("\0", "\n").splitlines()))

    def read(self, name: str) -> str:
        if name == "-":
            return self.command.stdin() if self.command.stdin else ""
        node = self.sim.disk.find(self.command.cwd, name)
        if node:
            return node.reader()()
        return "" if self.sim.exact and known(name) else UNKNOWN

    @property
    def settings(self) -> Mapping[str, str]:
        try:
            history = self.history
        except NoRepositoryError:
            return {**(process.settings(self.sim.locations.home) or {}), **self.overrides}
        return {**history.baseline.settings, **history.settings, **self.overrides}

    def setting(self, key: str) -> str | None:
        return self.overrides[key] if key in self.overrides else self.settings.get(key)

    def is_author(self, commit: Commit) -> bool:
        """Tell whether a commit bears this user's address."""
        env = self.command.env
        address = env.get("GIT_AUTHOR_EMAIL") or self.setting("author.email") or self.setting("user.email")
        return commit.author.lower() == (address or env.get("EMAIL", "")).lower()

    def in_git_dir(self, name: str) -> str:
        """Return the path of something that all of the repository's work trees share, such as `hooks`."""
        git_dir = self.history.baseline.git_dir
        return os.path.join(repository.common_dir_of(git_dir) if git_dir else self._marker, name)

    def expand(self, path: str) -> str:
        """Return the path that a setting names."""
        if path.startswith("~/"):
            return os.path.join(self.sim.locations.home, path[2:])
        return os.path.join(self.top, path)

    def ignore_rules(self) -> str:
        """Return the patterns that are not in `.gitignore` files."""
        config = self.command.env.get("XDG_CONFIG_HOME") or self.expand("~/.config")
        personal = self.expand(self.setting("core.excludesfile") or os.path.join(config, "git", "ignore"))
        return self.read(personal) + "\n" + self.read(self.in_git_dir(os.path.join("info", "exclude")))

    def doubt(self, reason: str, *names: str) -> None:
        """Make the result incomplete, and go on following the call."""
        self.sim.doubt(self.command, reason, *names)

    def fail(self) -> Outcome:
        """Return the outcome of a command that git would refuse, as far as the disk and the repository are known."""
        return FAILED if self.is_certain else self.unforeseen()

    @property
    def is_certain(self) -> bool:
        return self.sim.exact and not self.history.stale and all(map(known, self.args))

    def unforeseen(self) -> Outcome:
        self.sim.gap(f"what `git {self.name}` changes cannot be foreseen")
        return UNCERTAIN

    @contextmanager
    def discarding(self, *, when: bool = True) -> Iterator[None]:
        """Mark steps that may lose work: if git cannot say what is at stake, then everything is."""
        try:
            yield
        except UnansweredError:
            if when and self._is_place_known:
                self.sim.record(Effect(Op.DISCARD, self.top, bound=True, by_git=True))
            elif when:
                self.sim.risk(Rule.UNBOUNDED, f"`git {self.name}` discards work in a folder that could be any")
            raise

    @property
    def _is_place_known(self) -> bool:
        return all(known(place or "") for place in (self.command.cwd, self.git_dir, self.work_tree))

    @cached_property
    def _marker(self) -> str:
        """The path of the git folder, or of the `.git` file that names it."""
        if self.git_dir:
            return self.sim.disk.locate(self.cwd, self.git_dir)
        for folder in lineage(self.cwd):
            if self.sim.disk.find(folder, ".git"):
                return self.sim.disk.locate(folder, ".git", follow=False)
        raise NoRepositoryError


Subcommand = Callable[[GitRun], Outcome]
