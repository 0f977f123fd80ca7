"""find: its walk, in its order of evaluation. A test that cannot be evaluated counts both ways."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from dataclasses import replace

from handrail.effects.command import NOTHING, UNKNOWN, UNKNOWN_STREAM, Command, Outcome, Stream, known, stream
from handrail.effects.logic import negated
from handrail.effects.programs.find_expression import RUNNERS, Action, Expression, Operator, Search, read_search
from handrail.effects.programs.streams import FAILED, concatenated, lazy, subset_of
from handrail.effects.programs.walking import WalkedPath, children, modified, start, status
from handrail.effects.simulation import Program, Simulation
from handrail.errors import ParseError
from handrail.model import Op

_ESCAPES = {r"\n": "\n", r"\0": "\0", r"\t": "\t", "\\\\": "\\", "%%": "%"}


def find(sim: Simulation, command: Command) -> Outcome:
    try:
        search = read_search(sim, command)
    except ParseError as error:
        sim.gap(str(error))
        return FAILED
    walk = _Walk(sim, command, search)
    if all(_only_reads(sim, command, action) for action in search.actions):
        return Outcome(output=lazy(lambda: walk.run()()))
    return Outcome(output=walk.run())


def _only_reads(sim: Simulation, command: Command, action: Action) -> bool:
    if action.name in RUNNERS:
        argv = tuple(arg.replace("{}", UNKNOWN) for arg in action.args)
        return sim.changes_nothing(replace(command, argv=argv, cwd=UNKNOWN if "dir" in action.name else command.cwd))
    return action.name != "-delete" and not action.name.startswith("-f")


class _Walk:
    def __init__(self, sim: Simulation, command: Command, search: Search) -> None:
        self.sim, self.command, self.cwd, self.search = sim, command, command.cwd, search
        self.printed: dict[str | None, list[Stream]] = defaultdict(list)  # by file; None is the standard output
        self.batches: dict[tuple[Action, str, bool], list[str]] = defaultdict(list)
        self.pruned: bool | None = False
        self.quit = self.doubtful = False

    def run(self) -> Stream:
        search, sim = self.search, self.sim
        files = [action.args[0] for action in search.actions if action.name.startswith("-f")]
        for name in files:
            sim.write(self.cwd, name, NOTHING)
        for root in search.roots or ["."]:
            if entry := start(sim, self.cwd, root, follow=search.links != "-P"):
                self._visit(entry, sure=True)
        for (action, cwd, sure), names in self.batches.items():
            self._start((*action.args[:-1], *names), cwd, sure)
        for name in files:
            sim.write(self.cwd, name, self._output(name))
        return self._output(None)

    def _output(self, file: str | None) -> Stream:
        text = concatenated(self.printed[file])
        return (lambda: subset_of(self.sim, text())) if self.doubtful else text

    def _visit(self, entry: WalkedPath, sure: bool) -> None:
        search = self.search
        if self.quit:
            return
        wanted = entry.depth >= search.min_depth or not entry.node
        sure = sure and entry.node is not None
        self.pruned = False
        if wanted and self._deletes_tree(entry):
            self.sim.delete(self.cwd, entry.name, recursive=True)
            self.printed[None].append(UNKNOWN_STREAM if len(search.actions) > 1 else NOTHING)
            return
        if wanted and not search.depth_first:
            self._evaluate(search.expression, entry, sure)
        descend = negated(self.pruned)
        if descend is not False and entry.depth != search.max_depth and self._is_still_there(entry):
            for child in children(self.sim, self.cwd, entry, follow=search.links == "-L"):
                self._visit(child, sure and bool(descend))
        if wanted and search.depth_first and not self.quit:
            self._evaluate(search.expression, entry, sure)

    def _deletes_tree(self, entry: WalkedPath) -> bool:
        """With nothing to hold it back, `-delete` is `rm -r` by another name."""
        search = self.search
        names = {action.name for action in search.actions} - {"-print", "-print0", "-ls"}
        plain = names == {"-delete"} and not search.filtered and search.max_depth is None and search.links == "-P"
        return plain and entry.base not in (".", "..")

    def _is_still_there(self, entry: WalkedPath) -> bool:
        return entry.is_folder and self.sim.disk.find(self.cwd, entry.name) is not None

    def _evaluate(self, expression: Expression, entry: WalkedPath, sure: bool) -> bool | None:
        """`sure` says that find certainly gets this far."""
        if isinstance(expression, Action):
            return self._act(expression, entry, sure)
        if not isinstance(expression, Operator):
            return expression(entry)
        if expression.name == "!":
            return negated(self._evaluate(expression.operands[0], entry, sure))
        if expression.name == ",":
            return [self._evaluate(operand, entry, sure) for operand in expression.operands][-1]
        decisive, doubt = expression.name == "-o", False
        for operand in expression.operands:
            answer = self._evaluate(operand, entry, sure and not doubt)
            if answer is decisive:
                return decisive
            doubt |= answer is None
        return None if doubt else not decisive

    def _act(self, action: Action, entry: WalkedPath, sure: bool) -> bool | None:
        if action.name == "-prune":
            self.pruned = True if sure else None
        elif action.name == "-quit":
            self.quit, self.doubtful = sure, self.doubtful or not sure
        elif action.name == "-delete":
            return self._delete(entry, sure)
        elif action.name in RUNNERS:
            return self._exec(action, entry, sure and not action.name.startswith("-ok"))
        else:
            self.doubtful |= not sure
            file = action.args[0] if action.name.startswith("-f") else None
            self.printed[file].append(stream(_printed(action, entry)))
        return True

    def _delete(self, entry: WalkedPath, sure: bool) -> bool | None:
        if entry.node is None and known(folder := entry.name.removesuffix(UNKNOWN)) and folder:
            self.sim.bound(Op.DELETE, self.cwd, folder)
            return None
        with self.sim.unsure(when=not sure):
            if entry.node and entry.is_folder and self.sim.disk.find(self.cwd, entry.name, follow=False) is entry.node:
                return entry.base == "." or self.sim.delete_empty_folder(self.cwd, entry.name)
            return self.sim.delete(self.cwd, entry.name)

    def _exec(self, action: Action, entry: WalkedPath, sure: bool) -> bool | None:
        cwd, name = self.cwd, entry.name
        if action.name.endswith("dir") and entry.node:
            cwd, name = self.sim.disk.locate(cwd, os.path.dirname(name.rstrip("/"))), "./" + entry.base
        if action.batched:
            self.batches[action, cwd, sure].append(name)
            return True
        return self._start(tuple(arg.replace("{}", name) for arg in action.args), cwd, sure)

    def _start(self, argv: tuple[str, ...], cwd: str, sure: bool) -> bool | None:
        self.doubtful |= not sure
        with self.sim.unsure(when=not sure):
            outcome = self.sim.run(replace(self.command, argv=argv, cwd=cwd))
        self.printed[None].append(outcome.output)
        return outcome.ok


def _printed(action: Action, entry: WalkedPath) -> str:
    if not action.name.endswith("printf"):
        return (UNKNOWN if action.name.endswith("ls") else entry.name) + ("\0" if action.name.endswith("0") else "\n")
    info, moment = status(entry.node), modified(entry.node)
    at_root = "" if entry.node else UNKNOWN
    fields = {
        **_ESCAPES,
        "%p": entry.name,
        "%f": entry.base,
        "%h": os.path.dirname(entry.name) or ".",
        "%P": "/".join(entry.name.split("/")[-entry.depth :]) if entry.depth else at_root,
        "%s": str(info.st_size) if info else UNKNOWN,
        "%T@": f"{moment:.10f}" if moment is not None else UNKNOWN,
    }
    return re.sub(r"\\.|%[-\d.]*[ABCT]?.", lambda found: fields.get(found[0], UNKNOWN), action.args[-1])


PROGRAMS: dict[str, Program] = {"find": find}
