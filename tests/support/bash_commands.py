"""Composes bash commands from a seed, and compares what they are foreseen to do with what real bash does.

python -m tests.support.bash_commands FIRST_SEED COUNT
"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from handrail.effects.foresee import foresee
from handrail.model import Op, Run
from handrail.paths import within
from handrail.settings import locate
from tests.support.sandbox import SYSTEM, confinement

FILES = {
    **{name: f"{name}\n" for name in ("a.txt", "b.txt", "c.log", "my file", ".env", "src/x.py", "src/y.txt")},
    **{name: f"{name}\n" for name in ("src/deep/z.log", "out/o.txt", "../docs/d.txt", "../docs/sub/e.log", "../a.txt")},
    "list": "b.txt\nmy file\nsrc/x.py\n",
    "vars.sh": "x=src/y.txt\nd=out\n",
    "tidy.sh": 'cd "${1:-out}" || exit 1\nrm -f *.txt\n',
}

# <name> stands for any one of that rule's choices.
RULES = {
    "file": r"""
        | a.txt | b.txt | c.log | 'my file' | my\ file | .env | src/x.py | src/y.txt | out/o.txt | new | new2 | gone/f
        | ~/a.txt | "$HOME"/docs/d.txt | link/d.txt | ../a.txt | alias | x.py | o.txt | $x | "$x" | "${x%.*}.log"
        | "${x##*/}" | ${x/a/b} | "$d/o.txt" | "${list[1]}" | "$1" | "${y:-b.txt}" | $(echo <file>) | `echo a.txt`
        | "$(basename <file>)" | "$PWD/a.txt" | $'\x61.txt' | "$(head -n 1 list)" | f$((i + 1)) | "${x:0:1}.txt"
    """,
    "folder": r"""
        | src | out | src/deep | link | link/ | link/sub | .. | ~ | ~/docs | made | gone | $d | "$d" | "$d"/ | .
        | "$(dirname <file>)" | "${y:-out}" | "$OLDPWD" | link/.. | "$(pwd)/src"
    """,
    "files": r"""
        | <file> | <file> | <file> <file> | * | *.txt | <folder>/* | ?.* | [ab].txt | [!a]*.txt | .e* | **/*.log
        | */*.txt | {a,b}.txt | src/{x.py,y.txt} | "${list[@]}" | ${list[*]} | "$@" | $(cat list) | $(ls <folder>)
        | "${list[@]:1}" | $(find <folder> -name '*.txt') | "${list[@]/%.txt/.log}" | $(grep -l src *.txt list)
        | ${x:+"$x"}
    """,
    "test": r"""
        | true | false | [ -f <file> ] | [ -d <folder> ] | [[ ! -e <file> ]] | [ -s <file> ] | [ -n "$x" ]
        | [[ $x == *.txt ]] | [ "$d" = out ] | (( i < 1 )) | grep -q txt <file> | cmp -s <file> <file>
        | test -L <folder> | [ $? -eq 0 ] | [[ $x =~ ^(a|src) ]] | ! <test> | cd <folder> | <change>
        | [ -z "$y" -a -e <file> ] | diff <file> a.txt >/dev/null
    """,
    "change": r"""
        | rm <files> | rm -f <files> | rm -rf <folder> | rm -r <files> | mv <file> <file> | mv <files> <folder>
        | mv <folder> made | cp <file> <file> | cp -r <folder> <folder> | cp <files> <folder> | mkdir made
        | touch <file> | mkdir -p <folder>/n | rmdir <folder> | echo <file> > <file> | echo <files> >> <file>
        | : > <file> | cat <file> > <file> | sed -i s/t/T/ <files> | ln -sf <file> <file> | chmod 700 <file>
        | ls gone 2> <file> | printf '%s\n' <files> > list | bash tidy.sh <folder> | sh tidy.sh
        | echo x <pipe> tee <file> | printf '%s\0' <files> <pipe> xargs -0 rm -f | ls <folder> > list
        | xargs rm -f < list | find <folder> -name '*.log' -delete | find <folder> -type f > list
    """,
    "setting": r"""
        | x=<file> | x=<file> | d=<folder> | y=<folder> | y= | unset x | export d | list=(<files>) | list+=(<file>)
        | set -- <files> | shift | i=$((i + 1)) | ((i++)) | cd <folder> | cd <folder> | cd - | pushd <folder> | popd
        | set -e | set -u | set -f | set -o pipefail | set -C | shopt -s nullglob | shopt -s dotglob | shopt -s globstar
        | IFS=. | read -r x < list | read x y <<< 'c.log out' | mapfile -t list < list | . ./vars.sh
        | printf -v x %s.txt b | : ${y:=src} | exec 3> <file> | x=$(<test> && echo a.txt <or> echo b.txt)
        | HOME=$PWD/src | d=$(mktemp -d)
    """,
    "simple": r"""
        | <change> | <change> | <change> | <setting> | <setting> | work <files> | <test> && <change> | <test> <or> exit
    """,
    "block": r"""
        | <command> | <command> | <command>; <command> | <command><newline><command>
    """,
    "command": r"""
        | <simple> | <simple> | <simple> | <simple> | <simple> | <simple> | <simple> | <simple> | <simple> | <simple>
        | <test> && <command> | <test> <or> <command> | <command> && <command> <or> <command> | ( <block> )
        | { <block>; } > <file> | if <test>; then <block>; fi | if <test>; then <block>; else <block>; fi
        | for x in <files>; do <block>; done | for d in <folder> <folder>; do <test> <or> continue; <block>; done
        | for ((k = 0; k < 2; k++)); do <block>; done | for x in <files>; do <block>; <test> && break; done
        | case <file> in *.txt) <block>;; s*<pipe>c*) <block>;& *) <simple>;; esac
        | printf '%s\n' <files> <pipe> while read -r x; do <block>; done
        | while read -r x; do <simple>; done < <(ls <folder>) | n=0; until [ $((n += 1)) -gt 2 ]; do <simple>; done
        | work() { local x=$1; <block>; <test> <or> return; <simple>; } | y=$(<block>) | trap 'rm -f "$x"' EXIT
        | eval "rm -f $x" | d=<folder> bash -c 'rm -f "$d"/*.txt "$0"' <file> | { <simple> & wait; }
        | { bash <<END<newline>rm -f $x \$d/*.log<newline>END<newline>}
        | { cat > run.sh <<'END'<newline><simple>; <simple><newline>END<newline>bash run.sh <file>; }
    """,
}
CHOICES = {name: re.split(r"\s+\| ", lines.rstrip())[1:] for name, lines in RULES.items()}
CHOICES |= {"pipe": ["|"], "or": ["||"], "newline": ["\n"]}
PRELUDE = "x=a.txt d=src y= i=0 list=(a.txt c.log); set -- b.txt; work() { :; }\n"
# Set in bash alone, so that Handrail does not know them.
UNSEEN = ({}, {}, {"x": "b.txt", "d": "out"})
# To be joined at random, into text that is seldom valid.
FRAGMENTS = [
    *" \n;&|<>()[]{}'\"`\\$#=*?!~,:/%-+@^1xé",
    *("echo ", "x=", "$x", "${x", "${x[", "$(", "$((", "))", "$'", "[[ ", " ]]", "<<E\n", "\nE\n", "..", ";;", "f()"),
    *("if ", "; then ", "; fi", "for x in ", "while ", "; do ", "; done", "case x in ", " esac", "&&", "@(", "[:"),
]


def compose(seed):
    chance = random.Random(seed)

    def grown(text, depth):
        def choose(found):
            lines = CHOICES[found[1]]
            text = grown(chance.choice(lines if depth < 6 else lines[:1]), depth + 1)
            return text.replace("work ", ": ") if text.startswith("work()") else text  # or it might never end

        return re.sub(r"<(\w+)>", choose, text)

    prelude = PRELUDE if chance.random() < 0.9 else "d=src; "
    return prelude + grown("; ".join(["<command>"] * chance.randint(1, 4)), 0), chance.choice(UNSEEN)


def furnish(root):
    project = root / "home" / "project"
    (root / "tmp").mkdir(parents=True)
    project.mkdir(parents=True)
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    (project / "link").symlink_to("../docs")
    (project / "alias").symlink_to("b.txt")
    return project


def contents(home):
    found = {}
    for folder, folders, files in os.walk(home):
        for path in (Path(folder, name) for name in folders + files):
            content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            found[str(path)] = (path.lstat().st_mode, content)
    return found


def run_in_sandbox(text, root, cwd, env):
    """Only `root` can be written, and there is no network."""
    sandbox = confinement(cwd, write=[root], read=SYSTEM)
    argv = [*sandbox, "bash", "-c", f"echo started; ulimit -f 100\n{text}"]
    done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    assert done.stdout.startswith(b"started"), done.stderr


def is_foreseen(path, old, new, effects):
    def covers(effect):
        if not (effect.path == path or ((effect.tree or effect.bound) and within(path, effect.path))):
            return False
        if old is None:
            return not effect.removes
        return not effect.fresh and (effect.op is not Op.CHMOD or (new is not None and old[1] == new[1]))

    return any(map(covers, effects.items))


def trial(seed, root):
    """Return the command, its foreseen effects, and the paths that it really changed without their being foreseen."""
    text, unseen = compose(seed)
    project = furnish(root)
    env = {"HOME": str(project.parent), "TMPDIR": str(root / "tmp"), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    effects, before = foresee(Run(text), str(project), locate(env)), contents(project.parent)
    run_in_sandbox(text, root, project, env | unseen)
    after = contents(project.parent)
    shutil.rmtree(root)
    changed = [path for path in before | after if before.get(path) != after.get(path)]
    return (
        text,
        effects,
        [path for path in changed if not is_foreseen(path, before.get(path), after.get(path), effects)],
    )


def main(first, count):
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            text, effects, missed = trial(seed, Path(folder).resolve() / "root")
            tally["complete" if effects.complete else "incomplete", "missed" if missed else "all foreseen"] += 1
            if missed:
                print(
                    seed,
                    effects.gaps[:1] or "MISSED",
                    repr(text.removeprefix(PRELUDE)),
                    [path.partition("/root/")[2] for path in missed],
                    flush=True,
                )
    print(dict(tally))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
