"""What Node, Deno, Bun and the common packages do to files and processes. Names are listed without their `Sync`."""

from __future__ import annotations

import os
import re
import shlex
import sys
from functools import partial

from handrail.effects.code import files, processes, texts
from handrail.effects.code.library import Function, LibraryCall, Table, each, first, member, nothing_known
from handrail.effects.code.values import Closure, Items, Library, Object, Output, Value, is_unknown, items, text, truth
from handrail.effects.command import UNKNOWN, Outcome, known
from handrail.effects.disk import NodeKind

MAX_PATTERNS = 64
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def _with_callback(function: Function) -> Function:
    """Wrap a function whose last argument may be a callback, which gets an error and then the result."""

    def apply(request: LibraryCall) -> Value:
        if not request.arguments or not isinstance(callback := request.arguments[-1], Closure):
            return function(request)
        return request.machine.call(callback, [None, function(request.about(*request.arguments[:-1]))])

    return apply


def _remove(request: LibraryCall) -> None:
    """`rm`, `rmdir` and `Deno.remove`. Options that are not known may say `recursive`."""
    if request.allows("recursive") or is_unknown(request.get(1)):
        files.remove_tree(request)
        return
    if request.name != "fs.rm":
        files.remove_empty(request)
    if request.name != "fs.rmdir":
        files.remove(request)


def _empty(request: LibraryCall) -> None:
    folder = files.path(request)
    for name in files.names_in(request, folder).values:
        files.remove_tree(request.about(os.path.join(folder, name)))
    files.make_folder(request, parents=True)


def _write(request: LibraryCall) -> None:
    files.write(request, "a" if truth(request.option("append")) else text(request.option("flag", "w")))


def _read(request: LibraryCall) -> str:
    return processes.standard_input(request) if request.get(0) in (0, "/dev/stdin") else files.read(request)


def _stream(request: LibraryCall) -> Object:
    handle = files.opened(request, files.path(request), text(request.option("flags", "w")))
    handle.fields["#written"].sure = False
    return handle


def _copy(request: LibraryCall) -> None:
    spares = any(request.option(name) is False for name in ("force", "overwrite"))
    if not (spares and request.sim.disk.find(request.cwd, files.path(request, 1))):
        files.with_parents(files.copy, 1)(request)


def _move(request: LibraryCall) -> None:
    """fs-extra's, which replaces the destination only if it is told to."""
    if request.allows("overwrite"):
        files.remove_tree(request.about(request.get(1)))
    if request.allows("overwrite") or not request.sim.disk.find(request.cwd, files.path(request, 1)):
        files.with_parents(files.rename, 1)(request)


def _list(request: LibraryCall) -> Items:
    folder = files.path(request)
    names = files.names_in(request, folder, recursive=request.allows("recursive"))
    if request.name != "Deno.readDir" and not request.allows("withFileTypes"):
        return names
    return files.converted(names, lambda name: _entry(request, os.path.join(folder, name)))


def _entry(request: LibraryCall, name: str) -> Object:
    """Only `stat` follows a link. Deno has properties where Node has methods."""
    found = files.entry(os.path.basename(name), name)
    found.fields |= dict.fromkeys(("path", "parentPath"), os.path.dirname(name))
    is_link = False if request.name.endswith(".stat") else files.is_a(NodeKind.LINK)(request.about(name))
    tests = {"isFile": files.is_a(NodeKind.FILE), "isDirectory": files.is_a(NodeKind.FOLDER)}
    verdicts = {key: False if is_link is True else test(request.about(name)) for key, test in tests.items()}
    for key, verdict in (verdicts | dict.fromkeys(("isSymbolicLink", "isSymlink"), is_link)).items():
        found.fields[key] = verdict if request.name.startswith("Deno") else Library("Promise.resolve", (verdict,))
    return found


def _patterns(given: Value) -> list[str]:
    pending = [given] if isinstance(given, str) else list(map(text, items(given).values))
    found: list[str] = []
    while pending:
        pattern = pending.pop(0)
        if not (braces := _BRACES.search(pattern)):
            found.append(pattern)
        elif len(found) + len(pending) > MAX_PATTERNS:
            found.append(pattern[: pattern.index("{")] + UNKNOWN)
        else:
            pending += [pattern[: braces.start()] + part + pattern[braces.end() :] for part in braces[1].split(",")]
    return found


def _glob(request: LibraryCall) -> Items:
    """A pattern that starts with `!`, or is listed in `ignore`, spares what it matches."""
    folder, patterns = text(request.option("cwd", ".")), _patterns(request.get(0))
    spared = [pattern[1:] for pattern in patterns if pattern.startswith("!")] + _patterns(request.option("ignore"))
    match = partial(files.matches, request, folder, hidden=request.allows("dot"), recursive=True)
    kept = {name for pattern in spared for name in match(pattern).values if known(name)}
    found = [match(pattern) for pattern in patterns if not pattern.startswith("!")]
    names = Items([name for one in found for name in one.values if name not in kept], all(one.sure for one in found))
    if request.allows("absolute") or not request.name.endswith("glob"):
        return files.converted(names, lambda name: texts.absolute(request, os.path.join(folder, name)))
    return names


def _remove_matches(request: LibraryCall) -> None:
    if not request.allows("dryRun"):
        given = request.get(0)
        is_literal = isinstance(given, str) and not re.search(r"[*?{]", given) and request.option("cwd") is None
        for name in [given] if is_literal else _glob(request).values:
            files.remove_tree(request.about(name))


def _join(request: LibraryCall) -> str:
    """Unlike `resolve`, `join` keeps what stands before an absolute part."""
    return texts.normal("/".join(filter(None, map(text, request.arguments))))


def _file_path(request: LibraryCall) -> str:
    return request.text(0).removeprefix("file://")


def _url(request: LibraryCall) -> Object:
    base = os.path.dirname(_file_path(request.about(request.get(1))))
    name = texts.normal(os.path.join(base, _file_path(request)))
    return Object("url", {"#text": name, "pathname": name})


def _base_name(request: LibraryCall) -> str:
    return os.path.basename(request.text(0).rstrip("/")).removesuffix(request.text(1))


def _parsed(request: LibraryCall) -> Object:
    folder, base = texts.folder_of(request.text(0)), os.path.basename(request.text(0))
    return Object(
        "object", {"dir": folder, "base": base, "name": os.path.splitext(base)[0], "ext": texts.extension(base)}
    )


def _finished(request: LibraryCall, outcome: Outcome) -> Output:
    if isinstance(callback := request.get(max(len(request.arguments) - 1, 0)), Closure):
        request.machine.call(callback, [UNKNOWN, outcome.output(), UNKNOWN])
    return Output(outcome.output)


def _execute(request: LibraryCall) -> Value:
    return _finished(request, processes.shell(request, request.text(0)))


def _spawn(request: LibraryCall) -> Value:
    given = request.get(0)
    rest = request.get(1) if isinstance(request.get(1), Items) or is_unknown(request.get(1)) else request.option("args")
    argv = items(request.option("cmd") or given).values if isinstance(given, Items | Object) else [given]
    argv = [*argv, *items(rest).values]
    if request.allows("shell"):
        return _finished(request, processes.shell(request, " ".join(map(text, argv))))
    return _finished(request, processes.spawn(request, Items(argv)))


def _tagged(request: LibraryCall) -> Value:
    """The `$` of Bun, zx and execa, which quotes each value in its template."""

    def quoted(value: Value) -> str:
        return " ".join(map(quoted, value.values)) if isinstance(value, Items) else shlex.quote(text(value))

    line = "".join(part if isinstance(part, str) else quoted(part) for part in request.arguments)
    return _finished(request, processes.spawn(request, Items(["sh", "-c", line])))


def _program(request: LibraryCall) -> Value:
    """shelljs has a function for each of some programs, whose wildcards it expands."""
    words = [text(word) for one in request.arguments for word in (one.values if isinstance(one, Items) else [one])]
    line = " ".join("*".join(shlex.quote(part) if part else "" for part in word.split("*")) for word in words)
    return _finished(request, processes.spawn(request, Items(["sh", "-c", f"{request.name.split('.')[1]} {line}"])))


def _argv(request: LibraryCall) -> Items:
    script, *rest = request.machine.command.argv
    is_script = request.machine.sim.disk.find(request.machine.command.cwd, script) is not None
    return Items(["node", *([os.path.join(request.machine.command.cwd, script)] if is_script else []), *rest])


_FILES: Table = {
    **each("", "fs.rm fs.rmdir Deno.remove", _remove),
    **each("", "fs.writeFile Deno.writeFile Deno.writeTextFile", _write),
    **each("", "fs.writeJson fs.writeJSON fs.truncate Deno.truncate Deno.create", files.overwrite),
    **each("", "fs.outputFile Bun.write", files.with_parents(files.write, 0)),
    **each("", "fs.outputJson fs.outputJSON", files.with_parents(files.overwrite, 0)),
    **each("", "fs.readFile Deno.readFile Deno.readTextFile", _read),
    **each("", "fs.readdir Deno.readDir", _list),
    **each("", "fs.rename Deno.rename", files.rename),
    **each("", "fs.copyFile Deno.copyFile", files.copy),
    **each("", "fs.symlink Deno.symlink", files.symlink),
    **each("", "fs.chmod fs.chown fs.utimes Deno.chmod", files.chmod),
    **each("", "fs.mkdir Deno.mkdir", lambda request: files.make_folder(request, parents=request.allows("recursive"))),
    **each("", "fs.ensureDir fs.mkdirp fs.mkdirs mkdirp", partial(files.make_folder, parents=True)),
    **each("", "fs.stat fs.lstat Deno.stat Deno.lstat", lambda request: _entry(request, files.path(request))),
    **each("", "fs.glob glob", _glob),
    **each("", "rimraf del", _remove_matches),
    **each("", "fs.unlink blob.delete blob.unlink", files.remove),
    **each("fs.", "cp copy", _copy),
    **each("fs.", "exists pathExists", files.exists),
    **each("fs.", "ensureFile createFile", files.with_parents(files.touch, 0)),
    "Bun.file": lambda request: Object("blob", {"#text": request.text(0)}),
    "Deno.makeTempDir": lambda request: files.temporary(request, "", NodeKind.FOLDER),
    "Deno.makeTempFile": lambda request: files.temporary(request, "", NodeKind.FILE),
    "blob.text": files.read,
    "blob.write": files.write,
    "fs.access": nothing_known,
    "fs.appendFile": partial(files.write, mode="a"),
    "fs.createWriteStream": _stream,
    "fs.emptyDir": _empty,
    "fs.link": files.hard_link,
    "fs.mkdtemp": lambda request: files.temporary(request, os.path.dirname(request.text(0)) or ".", NodeKind.FOLDER),
    "fs.move": _move,
    "fs.open": lambda request: files.opened(request, files.path(request), request.text(1, default="r")),
    "fs.realpath": texts.real,
    "fs.remove": files.remove_tree,
}

LIBRARY: Table = {
    **{name: _with_callback(function) for name, function in _FILES.items()},
    **each("", "child_process.exec shelljs.exec execa.execaCommand", _execute),
    **each("", "child_process.spawn child_process.execFile execa Bun.spawn Deno.Command Deno.run", _spawn),
    **each("", "process.chdir Deno.chdir shelljs.cd cd", processes.change_folder),
    **each("", "process.cwd Deno.cwd", lambda request: request.cwd),
    **each("", "process.exit Deno.exit", processes.leave),
    **each("", "url.fileURLToPath path.fromFileUrl", _file_path),
    **each("", "URL url.URL", _url),
    **each("shelljs.", "rm mv cp mkdir ln touch chmod", _program),
    **each("Output.", "toString text", lambda request: request.text(0)),
    **each("Output.", "quiet nothrow", first),
    "$": _tagged,
    "Deno.env.get": lambda r: member(r.machine, processes.environment(r, "object"), r.get(0)),
    "os.homedir": processes.home,
    "os.tmpdir": processes.temporary_folder,
    "path.basename": _base_name,
    "path.dirname": lambda request: texts.folder_of(request.text(0).rstrip("/")) or ".",
    "path.extname": lambda request: texts.extension(request.text(0)),
    "path.join": _join,
    "path.normalize": _join,
    "path.parse": _parsed,
    "path.relative": lambda request: texts.relative(request, request.text(1), request.text(0)),
    "path.resolve": lambda request: texts.absolute(request, texts.path_join(request)),
}

PROPERTIES: Table = {
    **each("", "process.env Bun.env", lambda request: processes.environment(request, "object")),
    **each("", "process.argv Bun.argv", _argv),
    "Deno.args": lambda request: Items(list(request.machine.command.args)),
    "path.sep": lambda _: os.sep,
    "process.execPath": lambda _: "node",
    "process.platform": lambda _: sys.platform,
}
