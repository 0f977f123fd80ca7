"""The calls that need nothing saved: those made of a short list of readers, with listed options.

This looks at the text itself, every branch of it, so that a slip in following a command cannot skip the saving.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from handrail.effects.options import parse
from handrail.errors import ParseError
from handrail.model import Environment
from handrail.syntax.bash import parse as parse_bash
from handrail.syntax.bash import tree

# No argument makes one of these write a file or start a program, in GNU's version or in BSD's.
ALWAYS_READ = frozenset({
    "basename", "cat", "cd", "cmp", "cut", "df", "dirname", "du", "echo", "egrep", "false", "fgrep", "grep", "head",
    "id", "jq", "ls", "nl", "pwd", "readlink", "realpath", "sleep", "stat", "tail", "tr", "true", "uname", "wc",
    "which", "whoami",
})  # fmt: skip


class ReadingOptions(NamedTuple):
    flags: str
    valued: str = ""
    max_operands: int | None = None


_READ_WITH = {
    "diff": ReadingOptions("-abBciNqrsuwy --brief --recursive --unified --color", "-U -x --exclude"),
    "file": ReadingOptions("-biL --mime --mime-type"),
    "rg": ReadingOptions(
        "-acFHiIlLnNoPqsSuUvwx0 --count --files --files-with-matches --fixed-strings --hidden --ignore-case --json"
        " --line-number --multiline --no-heading --no-ignore --smart-case",
        "-A -B -C -e -g -m -M -t -T --color --context --glob --max-count --max-depth --type",
    ),
    "sort": ReadingOptions("-bfhnruVz", "-k -t"),
    "tree": ReadingOptions("-adfF --dirsfirst", "-I -L -P"),
    "uniq": ReadingOptions("-cdiu", max_operands=1),
}
_FIND_WORD = re.compile(
    r"-(i?name|i?path|i?regex|type|(max|min)depth|[acm](time|min)|newer|size|empty|not|a|and|o|or|prune|print0?|[HLP])"
    r"|-\d+[a-zA-Z]?|[^-].*",
    re.DOTALL,
)
_SED_LINES = re.compile(r"((\d+|\$)(,(\+?\d+|\$))?p;?\s*)+")
_WILDCARD = re.compile(r"[*?[{]")
# With one of these in its environment, a shell or a reader runs more than it is told to.
_START_UP = re.compile(r"BASH_ENV|LD_PRELOAD|DYLD_INSERT_LIBRARIES|RIPGREP_CONFIG_PATH|BASH_FUNC_.*")


def only_reads(text: str, env: Environment) -> bool:
    """Tell whether bash text runs listed readers alone. That they are the system's own is for the caller to check."""
    if any(value and _START_UP.fullmatch(name) for name, value in env.items()):
        return False
    try:
        return _reads(parse_bash(text))
    except ParseError:
        return False


def _reads(node: tree.Node) -> bool:
    match node:
        case tree.Sequence(commands) | tree.Pipeline(commands):
            return all(map(_reads, commands))
        case tree.AndOr(first, rest):
            return _reads(first) and all(_reads(command) for _, command in rest)
        case tree.Subshell(body):
            return _reads(body)
        case tree.SimpleCommand(assignments=(), words=(tree.Word(literal=str(program)), *arguments)):
            words = [word for word in arguments if isinstance(word, tree.Word) and _expands_harmlessly(word.parts)]
            return len(words) == len(arguments) and all(map(_opens_no_output, node.redirects)) and _runs(program, words)
    return False


def _expands_harmlessly(parts: Iterable[tree.Part]) -> bool:
    def harmless(part: tree.Part) -> bool:
        match part:
            case tree.Text(text, quoted):
                return quoted or "(" not in text  # to zsh, `*(e:...:)` is a command
            case tree.ParameterExpansion(prefix="", subscript=None, operator=""):
                return True
            case tree.Substitution(body):
                return _reads(body)
        return False

    return all(map(harmless, parts))


def _opens_no_output(redirect: tree.Redirect) -> bool:
    target = redirect.target
    if isinstance(target, tree.HereDocument):
        return _expands_harmlessly(target.body.parts)
    if redirect.descriptor.startswith("{"):
        return False
    if redirect.operator in ("<", "<<<"):
        return _expands_harmlessly(target.parts)
    return target.literal == "/dev/null" or (redirect.operator == ">&" and target.literal in ("1", "2"))


def _runs(program: str, words: Sequence[tree.Word]) -> bool:
    if program in ALWAYS_READ:
        return True
    args = [text for text in map(_fixed_text, words) if text is not None]
    if len(args) != len(words):
        return False
    if program == "git":
        from handrail.effects.git import is_reader  # loaded only when git is run

        return is_reader(args)
    if program == "find":
        return all(map(_FIND_WORD.fullmatch, args))
    if program == "sed":
        script, *files = args[1:] or [""]
        return args[:1] == ["-n"] and bool(_SED_LINES.fullmatch(script)) and not parse(files).flags
    if not (allowed := _READ_WITH.get(program)):
        return False
    options = parse(args, allowed.valued, flags=allowed.flags)
    return not options.unknown and (allowed.max_operands is None or len(options.operands) <= allowed.max_operands)


def _fixed_text(word: tree.Word) -> str | None:
    """Return a word's text, unless expanding it might give an option or several arguments."""
    texts = [part for part in word.parts if isinstance(part, tree.Text)]
    if len(texts) != len(word.parts) or any(not part.quoted and _WILDCARD.search(part.text) for part in texts):
        return None
    return "".join(part.text for part in texts)
