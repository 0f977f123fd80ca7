import pytest

from handrail.effects import reading
from handrail.effects.foresee import foresee
from handrail.model import Edit, Opaque, Read, Run
from tests.support.foresight import effects_of

READERS = [
    "ls -la ~ src/*.py",
    "cd src && cat app.py | head -n 5 || echo none",
    "grep -rn 'rm -rf' . 2>/dev/null | sort -u | uniq -c | wc -l",
    "nl -ba src/app.py | sed -n '1,80p'",
    "find . -name '*.py' -not -path './.git/*' -mtime -2",
    'rg -n -g "*.py" main src 2>&1',
    'cat "$(pwd)/src/app.py" < /dev/null; (echo "$HOME")',
    "git status --short && git log --oneline -5 | cat",
    "cat <<'END'\n$(rm x)\nEND",
]
OTHERS = [
    *("git diff --output=x", "git stash", "git -c diff.external=x diff"),
    *("rm -f gone", "cat src/app.py > /dev/tty", "ls >> out", "ls >& out", "ls | tee", "echo $(make)", "cat <(make)"),
    *("false && rm src/app.py", "ls &", "./ls", "/bin/ls", "A=1 ls", "A=1", "$READER x", "echo ${PATH:=.}", "man ls"),
    *("sort -o x", "sort --o x", "sort *", "sort $OPTIONS", "sort {-o,x}", "uniq a b", "tree -o x", "rg --pre x y"),
    *("sed -n '1w x'", "sed -n 1p -i src/app.py", "sed s/a/b/e", "find . -delete", "find . -exec ls {} +", "file -C"),
    *("cat <<END\n$(make)\nEND", "ls() { make; }; ls", "echo $((x))", "ls *(e:x:)", "ls '", "xargs ls", "env ls"),
]


@pytest.fixture(autouse=True)
def files(box):
    box.write("src/app.py")


@pytest.mark.parametrize("zsh", [False, True])
@pytest.mark.parametrize("command", READERS)
def test_listed_readers_with_listed_options_need_nothing_saved(box, command, zsh):
    effects = effects_of(box, command, zsh=zsh)
    assert (effects.only_reads, effects.complete) == (True, True)


@pytest.mark.parametrize("command", OTHERS)
def test_anything_else_does_even_if_it_is_foreseen_to_change_nothing(box, command):
    assert not effects_of(box, command).only_reads


@pytest.mark.parametrize("command", OTHERS)
def test_the_list_of_readers_does_not_lean_on_what_is_foreseen(command):
    assert not reading.only_reads(command, {})


@pytest.mark.parametrize("name", ["BASH_ENV", "LD_PRELOAD", "BASH_FUNC_ls%%"])
def test_a_reader_is_not_trusted_where_the_environment_makes_it_run_more(box, name):
    assert not effects_of(box, "ls", env={name: "x"}).only_reads


def test_a_reader_is_not_trusted_unless_it_is_the_systems_own(box):
    box.write("src/ls", b"\x7fELF\0")
    assert effects_of(box, "ls", env={"PATH": "."}).only_reads
    assert not effects_of(box, "cd src; ls", env={"PATH": "."}).only_reads


@pytest.mark.parametrize(
    ("action", "expected"),
    [(Read(), True), (Opaque(), False), (Edit("a", "x"), False), (Run("cat", unseen_input=True), False)],
)
def test_of_the_other_tools_only_a_reading_one_needs_nothing_saved(box, action, expected):
    assert foresee(action, str(box.project), box.locations).only_reads == expected
