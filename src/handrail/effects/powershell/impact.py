"""How far a piece of a script can reach, told from its text, so that what only reads need not be followed."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum

from handrail.syntax.powershell import tree


class Impact(IntEnum):
    OUTPUT = 0
    VARIABLES = 1  # and the order in which things run
    WORLD = 2  # files, programs or the current folder


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


# The methods that change nothing, whatever object has them.
READING_METHODS = _names("""
    adddays addhours addminutes addmonths addseconds addyears close compareto computehash contains containskey
    containsvalue dispose endswith enumeratedirectories enumeratefiles equals findall flush foreach getbytes
    getdirectories getenumerator getfiles getfilesysteminfos gethashcode getstring getstringasync gettype indexof
    isinrole ismatch kill lastindexof match matches normalize openread opentext padleft padright readline readtoend
    selectnodes selectsinglenode shouldcontinue shouldprocess split startswith substring subtract toarray
    tochararray tolower tolowerinvariant tostring touniversaltime toupper toupperinvariant trim trimend trimstart
    waitforexit where downloadstring
""")
COLLECTING_METHODS = _names("add addrange append appendline clear dequeue enqueue insert pop push remove stop")
# The types whose static members and constructors change no file.
READING_TYPES = _names("""
    array bitconverter char console convert datetime datetimeoffset decimal diagnostics.stopwatch double enum guid
    hashtable int int32 int64 io.path io.fileinfo io.directoryinfo io.driveinfo io.memorystream io.streamreader long
    management.automation.language.parser management.automation.psparser math net.dns net.webclient net.webutility
    object psobject random regex runtime.interopservices.runtimeinformation security.cryptography.md5
    security.cryptography.sha256 security.principal.windowsidentity security.principal.windowsprincipal string
    text.encoding text.regularexpressions.regex text.stringbuilder text.utf8encoding threading.thread timespan
    timezoneinfo uri version net.sockets.tcpclient
""")
READING_STATICS = _names("""
    enumeratedirectories enumeratefiles exists expandenvironmentvariables getattributes getcreationtime
    getcurrentdirectory getdirectories getenvironmentvariable getenvironmentvariables getfiles getfolderpath
    getlastwritetime getparent openread opentext readallbytes readalllines readalltext readlines
""")
_FOR_EACH = ("%", "foreach", "foreach-object")
_PLAIN = (tree.ScriptBlock, tree.CommandParameter)


def impact(node: object, of_command: Callable[[str], Impact]) -> Impact:
    """`of_command` gives the impact of a command by its name."""
    furthest, pending = Impact.OUTPUT, [node]
    while pending and furthest < Impact.WORLD:
        if isinstance(one := pending.pop(), tree.Ast):
            furthest = max(furthest, _own(one, of_command))
        pending += tree.children(one)
    return furthest


def _own(node: tree.Ast, of_command: Callable[[str], Impact]) -> Impact:
    match node:
        case tree.Invocation(name=tree.LiteralValue(value=name), arguments=arguments):
            # ForEach-Object may also be given the name of a method, or a block that is written elsewhere.
            hidden = str(name).lower() in _FOR_EACH and not all(isinstance(one, _PLAIN) for one in arguments)
            return Impact.WORLD if hidden else of_command(str(name))
        case tree.Invocation():
            return Impact.WORLD
        case tree.FileRedirection(target=target):
            is_null = isinstance(target, tree.VariableReference) and target.name == "null"
            return Impact.OUTPUT if is_null else Impact.WORLD
        case tree.AccessChain(target=target, steps=steps):
            owners = [target.name if isinstance(target, tree.TypeName) else "", *[""] * len(steps)]
            return max(_of_step(owner, step) for owner, step in zip(owners, steps, strict=False))
        case tree.FunctionStatement() | tree.DeclarationStatement():
            return Impact.WORLD
        case tree.AssignmentStatement(target=tree.AccessChain(steps=(*_, tree.MemberAccess()))):
            return Impact.WORLD
        case tree.AssignmentStatement(target=tree.VariableReference(name=name)) if "/" in name or "\\" in name:
            return Impact.WORLD
        case (
            tree.AssignmentStatement()
            | tree.TryStatement(body=())
            | tree.JumpStatement()
            | tree.Foreach()
            | tree.Splat()
        ):
            return Impact.VARIABLES
        case tree.Unary(operator=operator) if operator.endswith(("++", "--")):
            return Impact.VARIABLES
        case tree.Operation(rest=rest) if any(operator.endswith("match") for operator, _ in rest):
            return Impact.VARIABLES
        case tree.CommandParameter(name=name) if name.lower() in ("ov", "pv", "ev") or "var" in name.lower():
            return Impact.VARIABLES
    return Impact.OUTPUT


def _of_step(owner: str, step: tree.MemberAccess | tree.Index) -> Impact:
    if isinstance(step, tree.Index) or step.arguments is None:
        return Impact.OUTPUT
    name = str(step.name.value).lower() if isinstance(step.name, tree.LiteralValue) else ""
    if step.static:
        reads = owner in READING_TYPES or owner.startswith("collections.") or name in READING_STATICS
        return Impact.OUTPUT if reads and name != "gettempfilename" else Impact.WORLD
    if name in ("foreach", "where") and not all(isinstance(one, tree.ScriptBlock) for one in step.arguments[:1]):
        return Impact.WORLD
    if name in READING_METHODS or name == "replace":
        return Impact.OUTPUT
    return Impact.VARIABLES if name in COLLECTING_METHODS else Impact.WORLD
