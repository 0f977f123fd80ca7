"""`require` and `import`, and the variables that each file starts with."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from handrail.effects.code.following import load
from handrail.effects.code.library import LibraryCall, member
from handrail.effects.code.values import Library, Object, Value
from handrail.effects.command import UNKNOWN, known

_ALIASES = (
    (re.compile(r"^(node:|npm:|jsr:|globalThis\.|global\.)|\.default\b|Sync$"), ""),
    (re.compile(r"^(fs-extra(/esm)?|graceful-fs|fs/promises|fs\.promises|@std/fs)(?![\w-])"), "fs"),
    (re.compile(r"^(path[./](posix|win32)|pathe|upath|@std/path)(?![\w-])"), "path"),
    (re.compile(r"^(fast-glob|globby|tinyglobby)(?![\w-])"), "glob"),
    (
        re.compile(
            r"^(glob|rimraf|del|execa|mkdirp)\.(sync|async|glob|globby|rimraf|deleteAsync|delete|execa|mkdirp)$"
        ),
        r"\1",
    ),
    (re.compile(r"^(bun|zx|execa|Bun)\.\$$"), "$"),
    (re.compile(r"^zx\."), ""),
    (re.compile(r"^(?=(rm|rmdir|unlink)$)"), "fs."),  # a host may have put them in scope
)


@lru_cache(maxsize=1024)
def canonical(name: str) -> str:
    for spelling, listed in _ALIASES:
        name = spelling.sub(listed, name)
    return name


def variables(file: str, *, is_main: bool) -> dict[str, Value]:
    exports = Object("object")
    module, folder = Object("object", {"exports": exports}), os.path.dirname(file)
    meta = {"url": "file://" + file, "filename": file, "path": file, "dirname": folder, "dir": folder, "main": is_main}
    return {
        "__dirname": folder,
        "__filename": file,
        "exports": exports,
        "import.meta": Object("object", meta),
        "module": module,
    }


def require(request: LibraryCall) -> Value:
    machine, name = request.machine, request.text(0)
    if not known(name):
        return UNKNOWN
    if not name.startswith(".") and not os.path.isabs(name):
        return Library(canonical(name))
    beside = os.path.dirname(machine.module or machine.command.argv[0])
    stem = os.path.normpath(os.path.join(machine.command.cwd, beside, name))
    for file in (stem, stem + ".js", stem + ".ts", stem.removesuffix(".js") + ".ts"):
        is_code = re.search(r"\.[cm]?[jt]s$", file) and machine.sim.disk.is_file(request.cwd, file)
        if is_code and (module := load(machine, file, variables(file, is_main=False))):
            return member(machine, module.fields["module"], "exports")
    return UNKNOWN
