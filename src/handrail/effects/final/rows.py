"""The kinds of rows in the table of what is final, and how a command line is matched against them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

ANY_WORDS = "..."
MAX_ARGUMENTS = 200

# The word after any other option is taken for its value, and not for what the command destroys.
_SWITCHES = re.compile(r"-[fqrRyk]+|--(force|yes|quiet|recursive|if-exists|all|delete|no-wait|(no-|skip-)[\w-]+)")
_NAMING = re.compile(r"-[an]|--(app|bucket|[\w-]*(name|identifier|ids?))")


@dataclass(frozen=True, slots=True)
class Subcommand:
    """A command line that destroys something.

    `words` has one pattern for each of the operands that it starts with; `...` stands for any number of them.
    `does` is for the person, with `{}` for what the command line names after those.
    """

    programs: str
    words: str
    does: str
    needs: str = ""  # a pattern that one of its options must match
    unless: str = ""  # a pattern for an option that makes it harmless
    for_tests: str = ""  # a pattern for an argument, or a NAME=value, that aims it at the tests' own data
    test_settings: str = ""  # a file without which `for_tests` falls back to the real database
    settings: str = ""  # the files that choose its database, which may be a SQLite file


@dataclass(frozen=True, slots=True)
class Client:
    """A program that runs statements from its arguments, its standard input and files."""

    programs: str
    language: Literal["sql", "redis", "mongo"]
    files: str = ""  # the options whose value is a file of statements
    words: str = ""  # as in `Subcommand`
    needs: str = ""


@dataclass(frozen=True, slots=True)
class Carrier:
    """A program that starts another in a way that is not followed for its effects on files.

    In a "container" the command sees the current folder, and on a "remote" machine nothing of this disk.
    """

    programs: str
    words: str = ""
    place: Literal["here", "container", "remote"] = "here"
    valued: str = ""  # its options that take a value
    skipped: int = 0  # operands of its own before the command, such as a container's name
    joins: bool = False  # it gives its operands to a shell, as one text
    text: str = ""  # the options whose value is a shell command


def after_words(words: str, args: Sequence[str]) -> Sequence[str] | None:
    """Return the arguments that follow the operands which `words` describes, or None if they are not there."""
    patterns = words.split()
    pending, seen = [(0, 0)], set()
    while pending:
        state = matched, index = pending.pop()
        if matched == len(patterns):
            return args[index:]
        if state in seen or index >= min(len(args), MAX_ARGUMENTS):
            continue
        seen.add(state)
        if patterns[matched] == ANY_WORDS:
            pending += [(matched, index + 1), (matched + 1, index)]
            continue
        may_be_value = index and _is_option(args[index - 1]) and "=" not in args[index - 1]
        if _is_option(args[index]) or may_be_value:
            pending.append((matched, index + 1))
        if not _is_option(args[index]) and re.fullmatch(patterns[matched], args[index]):
            pending.append((matched + 1, index + 1))
    return None


def has_option(pattern: str, args: Sequence[str]) -> bool:
    """Tell whether an option matches: whole, by its name alone, or as one letter of a short cluster like `-fv`."""
    for arg in filter(_is_option, args):
        letters = [f"-{letter}" for letter in arg[1:]] if re.fullmatch(r"-[a-zA-Z]{2,3}", arg) else []
        if any(re.fullmatch(pattern, form) for form in (arg, arg.removesuffix("=true"), *letters)):
            return True
    return False


def subject(args: Sequence[str]) -> str:
    """Return the first operand, or else the value of an option that names something."""
    pairs = [(before, arg) for before, arg in zip(("", *args), args, strict=False) if not _is_option(arg)]
    operands = [arg for before, arg in pairs if not _may_take_value(before)]
    pairs += [(name, value) for name, _, value in (arg.partition("=") for arg in args) if value]
    return next(iter(operands or [value for option, value in pairs if _NAMING.fullmatch(option)]), "")


def _is_option(arg: str) -> bool:
    return arg.startswith("-") and arg != "-"


def _may_take_value(arg: str) -> bool:
    return _is_option(arg) and "=" not in arg and not _SWITCHES.fullmatch(arg)
