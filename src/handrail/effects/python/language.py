"""Python's built-in functions and types, its imports, and the modules that work on values."""

from __future__ import annotations

import fnmatch
import os
import re
import shlex
import sys
import textwrap
from functools import lru_cache
from itertools import count

from handrail.effects.code import files, lists, processes, texts
from handrail.effects.code.following import load
from handrail.effects.code.library import CodeDialect, LibraryCall, Table, each, first, member, nothing_known
from handrail.effects.code.operators import OPERATORS, equal, length
from handrail.effects.code.texts import exactly, loosely, pieces
from handrail.effects.code.values import UNSET, Items, Library, Object, Value, either, is_plain, items, text, truth
from handrail.effects.command import UNKNOWN, known
from handrail.effects.logic import as_value
from handrail.effects.python import arguments, paths, system
from handrail.syntax.code.python import parse

MAX_RANGE = 2000

_ALIASES = (
    (re.compile(r"builtins\."), ""),
    (re.compile(r"(posixpath|ntpath)\b"), "os.path"),
    (re.compile(r"pathlib\.(Pure)?(Posix|Windows)?Path\b"), "pathlib.Path"),
)
_FIELD = re.compile(r"\{\{|\}\}|\{(\w*)([^{}]*)\}")
_PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?([-#0 +\d.]*)([a-zA-Z%])")
_FLAGS = {"I": "i", "IGNORECASE": "i", "M": "m", "MULTILINE": "m", "S": "s", "DOTALL": "s", "X": "x", "VERBOSE": "x"}


@lru_cache(maxsize=1024)
def _canonical(name: str) -> str:
    for spelling, listed in _ALIASES:
        if found := spelling.match(name):
            return listed + name[found.end() :]
    return name


def _import(request: LibraryCall) -> Value:
    """Follow a module that lies beside the script, or one in a package if the call has written it."""
    machine, name = request.machine, request.text(0)
    if name.partition(".")[0] not in sys.stdlib_module_names and known(name):
        beside = os.path.dirname(machine.module or machine.command.argv[0])
        for folder in (os.path.join(machine.command.cwd, beside), request.cwd):
            file = os.path.join(folder, *name.split(".")) + ".py"
            node = machine.sim.disk.find(request.cwd, file)
            is_near = node and node.is_file and (node.content or "." not in name)
            names = {"__name__": name, "__file__": file}
            if is_near and (module := load(machine, file, names)):
                return module
    machine.state[f"imported {name}"] = True
    return Library(_canonical(name)) if known(name) else UNKNOWN


def _import_all(request: LibraryCall) -> None:
    machine, module = request.machine, request.get(0)
    if isinstance(module, Object):
        machine.scope.names |= {name: value for name, value in module.fields.items() if not name.startswith("_")}
    elif isinstance(module, Library):
        listed = (name for name in (*PYTHON.library, *PYTHON.properties) if name.startswith(module.name + "."))
        for name in {name[len(module.name) + 1 :].partition(".")[0] for name in listed}:
            machine.scope.names[name] = member(machine, module, name)


def _print(request: LibraryCall) -> None:
    if handle := request.option("file"):
        line = texts.glued(text(request.option("sep", " ")), Items(list(request.arguments)))
        files.write_to(request, handle, line, request.option("end", "\n"))


def _extreme(request: LibraryCall) -> Value:
    """`min` and `max` give one of their values."""
    return either(items(request.get(0)).values if len(request.arguments) == 1 else request.arguments)


def _range(request: LibraryCall) -> Value:
    return exactly(lambda *ends: list(made) if len(made := range(*ends)) <= MAX_RANGE else UNKNOWN)(request)


def _zip(request: LibraryCall) -> Items:
    columns = [items(one) for one in request.arguments]
    if all(column.sure for column in columns):
        return lists.fresh(request, [Items(list(row)) for row in zip(*(c.values for c in columns), strict=False)])
    others = [either(column.values) for column in columns[1:]]
    return lists.fresh(request, [Items([item, *others]) for item in columns[0].values], sure=False)


def _next(request: LibraryCall) -> Value:
    listed, default = items(request.get(0)), request.arguments[1:]
    return listed.values[0] if listed.sure and listed.values else either([*listed.values, *default])


def _dict(request: LibraryCall) -> Object:
    made = lists.from_pairs(request.get(0), "dict")
    made.fields |= request.keywords
    return made


def _default_dict(request: LibraryCall) -> Object:
    """One value stands for those of all keys."""
    made = request.machine.call(request.get(0))
    return Object("dict", {UNKNOWN: Items([], sure=False) if isinstance(made, Items) else UNKNOWN})


def _update(request: LibraryCall) -> None:
    target, new = request.get(0), _dict(request.about(*request.arguments[1:]))
    for key, value in new.fields.items():
        request.machine.store(target.fields, key, value)
    target.sure &= new.sure and not request.machine.doubts


def _get(request: LibraryCall, mapping: Value, key: Value, default: Value) -> Value:
    found = member(request.machine, mapping, key, is_item=True)
    return default if (found is None or found is UNSET) and default is not None else found


def _set_default(request: LibraryCall) -> Value:
    mapping, key, value = map(request.get, range(3))
    if not is_plain(key):
        key, mapping.sure = UNKNOWN, False
        items(value).sure = False
    return mapping.fields.setdefault(key, value)


def _partial(request: LibraryCall) -> Value:
    return Library("#partial", (request,))


def _call_partial(request: LibraryCall) -> Value:
    made, *rest = request.arguments
    return request.machine.call(made.get(0), [*made.arguments[1:], *rest], {**made.keywords, **request.keywords})


def _without(request: LibraryCall) -> Items:
    listed = items(request.get(0))
    verdicts = [(item, equal(item, request.get(1))) for item in listed.values]
    sure = listed.sure and all(verdict is not None for _, verdict in verdicts)
    return Items([item for item, verdict in verdicts if not verdict], sure)


def _formatted(value: Value, spec: str) -> str:
    is_modest = is_plain(value) and value is not None and re.fullmatch(r"0?\d{1,2}d?", spec) and type(value) is int
    if is_modest:
        return format(value, spec)
    return text(value) if spec in ("", "s", "d") else UNKNOWN


def _format(request: LibraryCall) -> str:
    numbers = count()

    def fill(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0][0]
        position = int(found[1][:3] or next(numbers)) + 1 if found[1].isdecimal() or not found[1] else sys.maxsize
        return _formatted(request.get(position, found[1], default=UNKNOWN), found[2].removeprefix(":"))

    return texts.substituted(_FIELD, request.text(0), fill, 0)


def _percent(request: LibraryCall) -> str:
    template, given = request.arguments
    rest = iter(given.values if isinstance(given, Items) else [given])

    def fill(found: re.Match[str]) -> str:
        if found[3] == "%":
            return "%"
        value = member(request.machine, given, found[1], is_item=True) if found[1] else next(rest, UNKNOWN)
        return _formatted(value, found[2] + found[3])

    return texts.substituted(_PLACEHOLDER, template, fill, 0) if isinstance(template, str) else UNKNOWN


def _pattern(request: LibraryCall, flags_at: int) -> Value:
    source, flags = request.get(0, "pattern"), request.get(flags_at, "flags", default="")
    return source if isinstance(source, Object) else texts.pattern(text(source), text(flags))


def _match(request: LibraryCall) -> Value:
    return texts.match(_pattern(request, 2), request.text(1, "string"), request.name.partition(".")[2])


def _substitute(request: LibraryCall) -> Value:
    subject, new, limit = request.text(2, "string"), request.get(1, "repl"), request.get(3, "count", default=0)
    if not (matcher := texts.compiled(_pattern(request, 4), subject)) or type(limit) is not int:
        return UNKNOWN
    try:
        result = texts.substituted(matcher, subject, lambda found: found.expand(text(new)), min(limit, len(subject)))
    except (re.error, IndexError):
        return UNKNOWN
    return Items([result, 0 if result == subject else UNKNOWN]) if request.name.endswith("subn") else result


def _call_first(request: LibraryCall) -> Value:
    return request.machine.call(request.get(0), request.arguments[1:], request.keywords)


def _thread(request: LibraryCall) -> Value:
    request.machine.call(request.option("target"), items(request.option("args")).values)
    return UNKNOWN


def _map(request: LibraryCall) -> Items:
    rows = _zip(request.about(*request.arguments[1:] or [UNKNOWN]))
    return lists.mapped(request, rows, lambda row: request.machine.call(request.get(0), items(row).values))


def _filter(request: LibraryCall) -> Items:
    test = request.get(0)
    return lists.filtered(request, request.get(1), lambda item: request.machine.call(test, [item]) if test else item)


_BUILT_IN: Table = {
    **each("", "list tuple set frozenset iter list.copy collections.deque", lists.copied),
    **each("", "str os.fspath os.fsdecode os.fsencode", lambda request: request.text(0)),
    **each("", "#import __import__ importlib.import_module", _import),
    **each("", "min max", _extreme),
    **each("", "exec eval", lambda request: processes.evaluate(request, "python")),
    **each("", "compile str.encode str.decode tqdm.tqdm asyncio.run", first),
    **each("", "isinstance hasattr type json.dumps sys.stdout.write sys.stderr.write", nothing_known),
    **each("", "asyncio.to_thread atexit.register", _call_first),
    **each("", "threading.Thread multiprocessing.Process", _thread),
    **each("?.", "map imap imap_unordered", lambda request: _map(request.about(*request.arguments[1:]))),
    "?.submit": lambda request: request.machine.call(request.get(1), request.arguments[2:], request.keywords),
    "json.load": lambda request: texts.from_json(request, files.content_of(request.get(0)), "dict"),
    "json.loads": lambda request: texts.from_json(request, request.text(0), "dict"),
    "#partial": _call_partial,
    "collections.defaultdict": _default_dict,
    "functools.partial": _partial,
    "itertools.chain": lambda request: lists.chained(request, Items(list(request.arguments))),
    "uuid.uuid4": files.random_name,
    "#import all": _import_all,
    "%": _percent,
    "all": lambda request: lists.all_true(items(request.get(0))),
    "any": lambda request: lists.any_true(items(request.get(0))),
    "bool": lambda request: as_value(truth(request.get(0))),
    "dict": _dict,
    "enumerate": lists.numbered,
    "filter": _filter,
    "format": lambda request: _formatted(request.get(0), request.text(1)),
    "getattr": lambda request: member(request.machine, request.get(0), request.get(1)),
    "int": exactly(int),
    "len": length,
    "map": _map,
    "next": _next,
    "print": _print,
    "range": _range,
    "repr": loosely(lambda whole: UNKNOWN.join(repr(whole).split(repr(UNKNOWN)[1:-1]))),
    "reversed": lists.backwards,
    "sorted": lists.ordered,
    "zip": _zip,
    "|": lambda request: "".join(one if isinstance(one, str) else UNKNOWN for one in request.arguments),
}

_EXACT = "startswith endswith isdigit isalpha partition rpartition find rfind index count title capitalize"
_LOOSE = "lower upper strip lstrip rstrip removeprefix removesuffix"
_METHODS: Table = {
    **{f"str.{name}": exactly(getattr(str, name)) for name in _EXACT.split()},
    **{f"str.{name}": loosely(getattr(str, name)) for name in _LOOSE.split()},
    **{f"str.{name}": pieces(getattr(str, name)) for name in ("split", "rsplit", "splitlines")},
    **each("list.", "append add", lists.append),
    **each("list.", "extend update", lambda r: r.machine.extend(items(r.get(0)), items(r.get(1)))),
    **each("list.", "remove discard", lists.in_place(_without)),
    **each("dict.", "get pop", lambda request: _get(request, *map(request.get, range(3)))),
    **each("", "re.search re.match re.fullmatch pattern.search pattern.match pattern.fullmatch", _match),
    **each("", "re.sub re.subn pattern.sub pattern.subn", _substitute),
    **each("fnmatch.", "fnmatch fnmatchcase", exactly(fnmatch.fnmatch)),
    "dict.copy": _dict,
    "dict.items": lists.entries,
    "dict.keys": lists.keys,
    "dict.setdefault": _set_default,
    "dict.update": _update,
    "dict.values": lists.values,
    "fnmatch.filter": lambda r: _filter(r.about(Library("#fnmatch", (r.get(1),)), r.get(0))),
    "#fnmatch": exactly(lambda pattern, name: fnmatch.fnmatch(name, pattern)),
    "list.insert": lambda r: r.machine.extend(items(r.get(0)), Items([r.get(2)], sure=False)),
    "list.pop": lambda request: lists.take(request, request.get(1, default=-1)),
    "list.reverse": lists.in_place(lists.backwards),
    "list.sort": lists.in_place(lists.ordered),
    "match.group": lambda request: member(request.machine, request.get(0), request.get(1, default=0), is_item=True),
    "os.getenv": lambda r: _get(r, processes.environment(r, "dict"), r.get(0, "key"), r.get(1, "default")),
    "re.compile": lambda request: _pattern(request, 1),
    "re.escape": exactly(re.escape),
    "shlex.join": lambda request: " ".join(shlex.quote(text(one)) for one in items(request.get(0)).values),
    "shlex.quote": loosely(shlex.quote),
    "shlex.split": pieces(shlex.split),
    "str.format": _format,
    "str.join": lambda request: texts.glued(request.text(0), request.get(1)),
    "str.replace": texts.replace_text,
    "textwrap.dedent": loosely(textwrap.dedent),
}

PYTHON = CodeDialect(
    lambda source: parse(source, UNKNOWN),
    OPERATORS | _BUILT_IN | _METHODS | paths.LIBRARY | system.LIBRARY | arguments.LIBRARY,
    {f"re.{name}": lambda request: _FLAGS[request.name[3:]] for name in _FLAGS} | paths.PROPERTIES | system.PROPERTIES,
    _canonical,
)
