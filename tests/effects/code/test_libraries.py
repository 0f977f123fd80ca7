"""Code may call a function with anything at all. That is its own mistake, and never a failure of the guard."""

import random

import pytest

from handrail.effects.javascript.language import JAVASCRIPT
from handrail.effects.python.language import PYTHON

SHARED = ["'notes.txt'", "'data'", "''", "'['", "'\\0'", "'%(a)s {9} {'", "0", "-1", "1.5", "x()", "'a/' + x()", "[]"]
SHARED += ["['data', 1]", "[[1, 2]]", "{'a': 1}", "x"]
PYTHON_OBJECTS = {
    "?": "x()",
    "Output": "subprocess.run('ls')",
    "Path": "pathlib.Path('data')",
    "archive": "zipfile.ZipFile('notes.txt')",
    "dict": "{'a': 1}",
    "entry": "next(os.scandir())",
    "file": "open('new.txt', 'w')",
    "list": "['b', 'a']",
    "match": "re.match('a', 'a')",
    "parser": "argparse.ArgumentParser()",
    "pattern": "re.compile('a')",
    "str": "'%s {} a'",
}
JAVASCRIPT_OBJECTS = {
    "?": "x()",
    "Output": "child_process.execSync('ls')",
    "blob": "Bun.file('notes.txt')",
    "list": "['b', 'a']",
    "pattern": "/(a)?/g",
    "str": "'a b'",
}
LANGUAGES = {
    "python": (PYTHON, PYTHON_OBJECTS, ["None", "(lambda a: a)", "os.walk('.')", "('a' if x() else None)", "b'a'"]),
    "javascript": (JAVASCRIPT, JAVASCRIPT_OBJECTS, ["null", "(a => a)", "({recursive: x})", "(x() ? 'a' : null)"]),
}
OPERATORS = {"python": "+ - * / % | == < in", "javascript": "+ - * == < && ??"}
START = {"python": "open('made', 'w')\n", "javascript": "fs.writeFileSync('made', '');\n"}


def calls(language, seed):
    dialect, objects, own = LANGUAGES[language]
    chance, values = random.Random(seed), [*SHARED, *own, *objects.values()]
    for name in (name for name in dialect.library if name[0].isalpha() or name[0] == "?"):
        kind, _, method = name.partition(".")
        callee = f"({objects[kind]}).{method}" if kind in objects and method else name
        yield f"{callee}({', '.join(chance.choices(values, k=chance.randint(0, 3)))})"
    for name in dialect.properties:
        kind, _, member = name.partition(".")
        yield f"({objects[kind]}).{member}" if kind in objects else name
    for operator in OPERATORS[language].split():
        yield f"({chance.choice(values)}) {operator} ({chance.choice(values)})"
        yield f"({chance.choice(values)})[{chance.choice(values)}]"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("language", LANGUAGES)
def test_any_function_takes_any_arguments(foreseen, language, seed):
    for call in calls(language, seed):
        assert "create made" in foreseen(START[language] + call, language), call
