"""JavaScript and TypeScript, from tree-sitter to the common tree."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Parser
from tree_sitter import Node as Syntax

from handrail.errors import ParseError
from handrail.syntax.code import tree
from handrail.syntax.code.tree import NOTHING, Assign, CodeBlock, Constant, If, Member, Name, Node, operation, unknown

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_OPERATORS = {"===": "==", "!==": "!=", **{sign: sign for sign in ("==", "!=", "<", "<=", ">", ">=", *"+-*!")}}
_LOGICAL = ("&&", "||", "??")
_HOISTED = ("import_statement", "function_declaration", "generator_function_declaration")
_EXPORTS = Member(Name("module"), Constant("exports"))


def parse(source: str) -> Node:
    with tree.within_limits(source):
        root = syntax_of(source)
        if root.has_error:
            raise ParseError("it is not valid JavaScript or TypeScript")
        return _block(root.named_children)


def syntax_of(source: str) -> Syntax:
    return Parser(_language()).parse(source.encode(errors="replace")).root_node


@cache
def _language() -> Language:
    return Language(tree_sitter_typescript.language_typescript())


def _node(syntax: Syntax | None) -> Node:
    if syntax is None:
        return NOTHING
    build = _BUILDERS.get(syntax.type)
    return build(syntax) if build else unknown(*map(_node, _children(syntax)))


def _children(syntax: Syntax | None) -> list[Syntax]:
    return [child for child in syntax.named_children if child.type != "comment"] if syntax else []


def _field(syntax: Syntax, name: str) -> Node:
    return _node(syntax.child_by_field_name(name))


def _text(syntax: Syntax | None, field: str | None = None) -> str:
    syntax = syntax.child_by_field_name(field) if syntax and field else syntax
    return syntax.text.decode(errors="replace") if syntax and syntax.text else ""


def _first(syntax: Syntax) -> Node:
    return _node(next(iter(_children(syntax)), None))


def _block(statements: Iterable[Syntax], *, scoped: bool = False) -> CodeBlock:
    ordered = sorted(statements, key=lambda one: (one.child_by_field_name("declaration") or one).type not in _HOISTED)
    return CodeBlock(tuple(_node(one) for one in ordered if one.type != "comment"), scoped)


def _number(syntax: Syntax) -> Node:
    return Constant(int(text)) if re.fullmatch(r"\d{1,15}", text := _text(syntax)) else unknown()


def _escape(syntax: Syntax) -> Node:
    text = _text(syntax)[1:]
    if code := re.fullmatch(r"[xu]\{?([0-9a-fA-F]{2,5})\}?", text):
        return Constant(chr(int(code[1], 16)))
    return Constant(_ESCAPES.get(text, text))


def _string(syntax: Syntax) -> Node:
    parts = [_node(part) for part in _children(syntax)]
    texts = [str(part.value) for part in parts if isinstance(part, Constant)]
    return Constant("".join(texts)) if len(texts) == len(parts) else operation("#text", *parts)


def _key(syntax: Syntax | None) -> Node:
    is_computed = syntax and syntax.type in ("computed_property_name", "string", "number")
    return _node(syntax) if is_computed else Constant(_text(syntax))


def _object(syntax: Syntax) -> Node:
    parts: list[Node] = []
    for entry in _children(syntax):
        match entry.type:
            case "pair":
                parts += _key(entry.child_by_field_name("key")), _field(entry, "value")
            case "method_definition":
                parts += _key(entry.child_by_field_name("name")), _function(entry)
            case "spread_element":
                parts += NOTHING, _first(entry)
            case _:
                parts += Constant(_text(entry)), Name(_text(entry))
    return operation("#object", *parts)


def _call(syntax: Syntax) -> Node:
    callee = _node(syntax.child_by_field_name("function") or syntax.child_by_field_name("constructor"))
    given = syntax.child_by_field_name("arguments")
    if given and given.type == "template_string":  # a tag gets the texts and the values in turn
        parts = ((_node(part), part.type == "template_substitution") for part in _children(given))
        arguments = (operation("#list", part) if is_value else part for part, is_value in parts)
        return tree.CallExpression(callee, tuple(arguments))
    return tree.CallExpression(callee, tuple(map(_node, _children(given))))


def _operate(operator: str, *operands: Node) -> Node:
    if operator in _LOGICAL:
        return tree.Logical(operator, *operands)
    return operation(_OPERATORS.get(operator, "#unknown"), *operands)


def _reassign(syntax: Syntax) -> Node:
    """`a += b` and `a++`."""
    target, *step = map(_node, _children(syntax))
    return Assign(target, _operate(_text(syntax, "operator")[:-1], target, *step or [Constant(1)]), "outer")


def _assign(target: Syntax | None, value: Node, reach: tree.Reach) -> Node:
    if target is None:
        return value
    if target.type in ("assignment_pattern", "object_assignment_pattern"):
        given = tree.Logical("??", value, _field(target, "right"))
        return _assign(target.child_by_field_name("left"), given, reach)
    if target.type not in ("array_pattern", "object_pattern"):
        return Assign(_node(target), value, reach)
    whole, position = Name(f"#{target.id}"), 0
    steps: list[Node] = [Assign(whole, value)]
    for part in target.children:
        if part.type == ",":
            position += 1
        elif part.type == "rest_pattern":
            rest = operation("#slice", whole, Constant(position)) if target.type == "array_pattern" else whole
            steps.append(_assign(_children(part)[0], rest, reach))
        elif part.is_named and part.type != "comment":
            named = part.child_by_field_name("key") or part.child_by_field_name("left") or part
            key = Constant(position) if target.type == "array_pattern" else _key(named)
            steps.append(_assign(part.child_by_field_name("value") or part, Member(whole, key), reach))
    return CodeBlock(tuple(steps))


def _declaration(syntax: Syntax) -> Node:
    reach: tree.Reach = "block" if syntax.type == "lexical_declaration" else "function"
    parts = _children(syntax)
    return CodeBlock(tuple(_assign(one.child_by_field_name("name"), _field(one, "value"), reach) for one in parts))


def _function(syntax: Syntax) -> tree.Function:
    parameters: list[tree.Parameter] = []
    steps: list[Node] = []
    single = syntax.child_by_field_name("parameter")
    for one in [single] if single else _children(syntax.child_by_field_name("parameters")):
        pattern, name = one.child_by_field_name("pattern") or one, f"#{len(parameters)}"
        if pattern.type == "rest_pattern":
            parameters.append(tree.Parameter(_text(_children(pattern)[0]), gathers="arguments"))
        elif pattern.type == "identifier" and not one.child_by_field_name("value"):
            parameters.append(tree.Parameter(_text(pattern), NOTHING))
        else:
            parameters.append(tree.Parameter(name, NOTHING))
            steps.append(_assign(pattern, tree.Logical("??", Name(name), _field(one, "value")), "function"))
        if any(part.type in ("accessibility_modifier", "readonly") for part in one.children):
            steps.append(Assign(Member(Name("this"), Constant(_text(pattern))), _node(pattern)))
    body = _field(syntax, "body")
    body = CodeBlock((*steps, body if isinstance(body, CodeBlock) and body.scoped else tree.Jump("return", body)))
    function = tree.Function(tuple(parameters), body, receiver=None if syntax.type == "arrow_function" else "this")
    signs = {child.type for child in syntax.children}
    if "*" in signs:
        return replace(function, kind="generator")
    return replace(function, kind="property") if "get" in signs else function


def _class(syntax: Syntax) -> Node:
    members = [
        Assign(Name(_text(one, "name")), _function(one) if one.type == "method_definition" else _field(one, "value"))
        for one in _children(syntax.child_by_field_name("body"))
    ]
    heritage = (part for child in syntax.children if child.type == "class_heritage" for part in _children(child))
    return tree.Class(tuple(_field(part, "value") for part in heritage), CodeBlock(tuple(members)), "constructor")


def _named(build: Callable[[Syntax], Node]) -> Callable[[Syntax], Node]:
    return lambda syntax: Assign(Name(_text(syntax, "name")), build(syntax))


def _import(syntax: Syntax) -> Node:
    clause = _children(syntax)[0]
    module = operation("import", _node(syntax.child_by_field_name("source") or clause.child_by_field_name("source")))
    steps: list[Node] = [module]
    for part in _children(clause):
        if part.type == "identifier":
            steps.append(Assign(_node(part), Member(module, Constant("default"))))
        elif part.type == "namespace_import":
            steps.append(Assign(_first(part), module))
        elif part.type == "named_imports":
            for one in _children(part):
                name = _text(one, "name")
                steps.append(Assign(Name(_text(one, "alias") or name), Member(module, Constant(name))))
    return CodeBlock(tuple(steps))


def _export(syntax: Syntax) -> Node:
    declaration = syntax.child_by_field_name("declaration")
    if any(child.type == "default" for child in syntax.children):
        return Assign(Member(_EXPORTS, Constant("default")), _node(declaration or syntax.child_by_field_name("value")))
    declared = [declaration] if _text(declaration, "name") else _children(declaration or _children(syntax)[0])
    pairs = ((_text(one, "alias") or _text(one, "name"), _text(one, "name")) for one in declared)
    return CodeBlock((_node(declaration), *(Assign(Member(_EXPORTS, Constant(to)), Name(name)) for to, name in pairs)))


def _for_each(syntax: Syntax) -> Node:
    items = _field(syntax, "right")
    named = _assign(syntax.child_by_field_name("left"), Name("#item"), "block")
    items = items if _text(syntax, "operator") == "of" else operation("Object.keys", items)
    return tree.For("#item", items, CodeBlock((named, _field(syntax, "body")), scoped=True))


def _for(syntax: Syntax) -> Node:
    """The increment goes before the test, so that `continue` does not skip it."""
    again = Name(f"#{syntax.id}")
    test = _field(syntax, "condition")
    advance = If(again, _field(syntax, "increment"), Assign(again, Constant(True), "outer"))
    loop = tree.While(CodeBlock((advance, Constant(True) if test == NOTHING else test)), _field(syntax, "body"))
    return CodeBlock((Assign(again, Constant(False), "block"), _field(syntax, "initializer"), loop), scoped=True)


def _do(syntax: Syntax) -> Node:
    leave = If(_field(syntax, "condition"), NOTHING, tree.Jump("break", NOTHING))
    return tree.While(Constant(True), CodeBlock((_field(syntax, "body"), leave)))


def _switch(syntax: Syntax) -> Node:
    """A loop of one round, which `break` leaves. Once a case has matched, so do those after it."""
    subject, matched = Name(f"#{syntax.id}"), Name(f"#{syntax.id} matched")
    steps: list[Node] = [Assign(subject, _field(syntax, "value")), Assign(matched, Constant(False))]
    for case in _children(syntax.child_by_field_name("body")):
        test = operation("==", subject, _field(case, "value")) if case.type == "switch_case" else Constant(True)
        body = _block(case.children_by_field_name("body"))
        steps.append(If(Assign(matched, tree.Logical("||", matched, test)), body, NOTHING))
    return tree.For("#item", operation("#list", NOTHING), CodeBlock(tuple(steps)))


def _try(syntax: Syntax) -> Node:
    handler = syntax.child_by_field_name("handler")
    return tree.Try(_field(syntax, "body"), (_field(handler, "body"),) if handler else (), _field(syntax, "finalizer"))


def _yield(syntax: Syntax) -> Node:
    if any(child.type == "*" for child in syntax.children):
        return tree.For("#item", _first(syntax), tree.Yield(Name("#item")))
    return tree.Yield(_first(syntax))


def _each(names: str, build: Callable[[Syntax], Node]) -> dict[str, Callable[[Syntax], Node]]:
    return dict.fromkeys(names.split(), build)


_BUILDERS: dict[str, Callable[[Syntax], Node]] = {
    **_each("identifier shorthand_property_identifier_pattern this import meta_property", lambda s: Name(_text(s))),
    **_each("null undefined empty_statement type_alias_declaration interface_declaration", lambda _: NOTHING),
    **_each("true false", lambda s: Constant(s.type == "true")),
    **_each("string template_string", _string),
    **_each("expression_statement parenthesized_expression template_substitution computed_property_name", _first),
    **_each("await_expression as_expression satisfies_expression non_null_expression", _first),
    **_each("else_clause finally_clause", _first),
    **_each("call_expression new_expression", _call),
    **_each("augmented_assignment_expression update_expression", _reassign),
    **_each("lexical_declaration variable_declaration", _declaration),
    **_each("arrow_function function_expression generator_function", _function),
    **_each("function_declaration generator_function_declaration", _named(_function)),
    **_each("break_statement continue_statement", lambda s: tree.Jump(s.type.partition("_")[0], NOTHING)),
    **_each(
        "if_statement ternary_expression",
        lambda s: If(_field(s, "condition"), _field(s, "consequence"), _field(s, "alternative")),
    ),
    "array": lambda s: operation("#list", *map(_node, _children(s))),
    "assignment_expression": lambda s: _assign(s.child_by_field_name("left"), _field(s, "right"), "outer"),
    "binary_expression": lambda s: _operate(_text(s, "operator"), _field(s, "left"), _field(s, "right")),
    "class": _class,
    "class_declaration": _named(_class),
    "do_statement": _do,
    "escape_sequence": _escape,
    "export_statement": _export,
    "for_in_statement": _for_each,
    "for_statement": _for,
    "import_statement": _import,
    "member_expression": lambda s: Member(_field(s, "object"), Constant(_text(s, "property"))),
    "number": _number,
    "object": _object,
    "regex": lambda s: operation("RegExp", Constant(_text(s, "pattern")), Constant(_text(s, "flags"))),
    "return_statement": lambda s: tree.Jump("return", _first(s)),
    "sequence_expression": lambda s: _block(_children(s)),
    "spread_element": lambda s: tree.Spread(_first(s)),
    "statement_block": lambda s: _block(s.named_children, scoped=True),
    "string_fragment": lambda s: Constant(_text(s)),
    "subscript_expression": lambda s: Member(_field(s, "object"), _field(s, "index")),
    "switch_statement": _switch,
    "throw_statement": lambda s: tree.Jump("raise", _first(s)),
    "try_statement": _try,
    "unary_expression": lambda s: _operate(_text(s, "operator"), _field(s, "argument")),
    "while_statement": lambda s: tree.While(_field(s, "condition"), _field(s, "body")),
    "yield_expression": _yield,
}
