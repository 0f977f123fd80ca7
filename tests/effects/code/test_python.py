import pytest

IMPORTS = "import glob, os, re, shutil, subprocess, sys, tempfile\nfrom pathlib import Path\n"
BOTH_TABLES = "delete data/a.csv, delete data/b.csv"

CALLS = [
    ("os.remove('notes.txt')", "delete notes.txt"),
    ("os.unlink(path='notes.txt')", "delete notes.txt"),
    ("os.remove('drafts'); os.remove('missing'); os.rmdir('drafts'); shutil.rmtree('notes.txt')", ""),
    ("shutil.rmtree('drafts', ignore_errors=True)", "delete drafts/"),
    ("Path('notes.txt').unlink(missing_ok=True)", "delete notes.txt"),
    ("open('notes.txt', 'w')", "overwrite notes.txt"),
    ("open('notes.txt', mode='a').write('x')", "modify notes.txt"),
    ("open('notes.txt', 'r+b')", "modify notes.txt"),
    ("open('notes.txt', 'x'); open('notes.txt', 'rb'); open('notes.txt'); open(1, 'w'); open(os.devnull, 'w')", ""),
    ("os.open('notes.txt', os.O_WRONLY | os.O_TRUNC)", "overwrite notes.txt"),
    ("os.open('notes.txt', os.O_RDONLY)", ""),
    ("Path('new.txt').write_text('x')", "create new.txt"),
    ("Path('notes.txt').open('w')", "overwrite notes.txt"),
    ("Path('notes.txt').touch()", ""),
    ("os.replace('list.txt', 'notes.txt')", "move list.txt, overwrite notes.txt"),
    ("shutil.move('notes.txt', 'drafts')", "move drafts/notes.txt, move notes.txt"),
    ("shutil.copy('notes.txt', 'drafts')", "create drafts/notes.txt"),
    ("shutil.copyfile(src='list.txt', dst='notes.txt')", "overwrite notes.txt"),
    ("shutil.copytree('drafts', 'data')", ""),
    ("shutil.copytree('drafts', 'data', dirs_exist_ok=True)", "create data/plan.md"),
    ("os.makedirs('a/b', exist_ok=True)", "create a, create a/b"),
    ("os.chmod('notes.txt', 0o600)", "chmod notes.txt"),
    ("import pandas; pandas.read_csv('data/a.csv').head().to_csv('data/a.csv')", "overwrite data/a.csv"),
    ("import zipfile; zipfile.ZipFile('notes.txt', 'w')", "overwrite notes.txt"),
    ("import fileinput\nfor line in fileinput.input('notes.txt', inplace=True): pass", "modify notes.txt"),
]
SPELLINGS = [
    ("import shutil as s; s.rmtree('drafts')", "delete drafts/"),
    ("from shutil import rmtree as wipe; wipe('drafts')", "delete drafts/"),
    ("from os import *; remove(path.join('data', 'a.csv'))", "delete data/a.csv"),
    ("__import__('os').remove('notes.txt')", "delete notes.txt"),
    ("getattr(os, 're' + 'move')('notes.txt')", "delete notes.txt"),
    ("exec(\"import os; os.remove('notes.txt')\")", "delete notes.txt"),
    ("d = 'data'; os.remove(f'{d}/a.csv'); os.remove('%s/%s.csv' % (d, 'b'))", BOTH_TABLES),
    ("os.remove('{}/{name}.csv'.format('data', name='a')); os.remove('/'.join(['data', 'b.csv']))", BOTH_TABLES),
    ("shutil.rmtree(Path.home() / 'Documents')", "delete ~/Documents/"),
    ("shutil.rmtree(os.path.expanduser('~/Documents'))", "delete ~/Documents/"),
    ("shutil.rmtree(os.path.expandvars('$HOME/Documents'))", "delete ~/Documents/"),
    ("shutil.rmtree(os.environ['HOME'] + '/Documents')", "delete ~/Documents/"),
    ("shutil.rmtree('~/Documents')", ""),
    ("shutil.rmtree(os.getenv('OUT', 'drafts'))", "delete drafts/"),
    ("shutil.rmtree(os.environ.get('OUT') or 'drafts')", "delete drafts/"),
    ("shutil.rmtree(os.path.join('build', str(Path.home())))", "delete ~/"),
    ("shutil.rmtree(Path('drafts/plan.md').resolve().parent)", "delete drafts/"),
    ("shutil.rmtree(Path(''))", "delete ./"),
    ("Path('data/a.json').with_suffix('.csv').unlink()", "delete data/a.csv"),
    ("os.chdir('data'); os.remove('a.csv')", "delete data/a.csv"),
    ("os.chdir('missing'); shutil.rmtree('src')", ""),
    ("try: os.chdir('missing')\nexcept OSError: pass\nshutil.rmtree('src')", "delete src/"),
    ("import contextlib\nwith contextlib.chdir('data'): pass\nos.remove('notes.txt')", "delete notes.txt"),
    ("config = {'out': 'drafts'}; shutil.rmtree(config['out'])", "delete drafts/"),
    ("a, (b, *_) = 'x', ['notes.txt', 'y']; os.remove(b)", "delete notes.txt"),
]
LOOPS = [
    ("for name in glob.glob('data/*.csv'): os.remove(name)", BOTH_TABLES),
    ("[p.unlink() for p in Path('data').iterdir() if p.suffix == '.csv']", BOTH_TABLES),
    ("list(map(os.remove, glob.glob('**/*.csv', recursive=True)))", BOTH_TABLES),
    ("for p in Path().rglob('*.csv'): p.unlink()", BOTH_TABLES),
    ("for e in os.scandir('data'):\n if e.is_file() and re.search(r'\\.csv$', e.name): os.remove(e.path)", BOTH_TABLES),
    ("for n in os.listdir('data'):\n if n in {'keep.md'}: continue\n os.remove('data/' + n)", BOTH_TABLES),
    ("for n in set(os.listdir('data')) - {'keep.md'}: os.remove('data/' + n)", BOTH_TABLES),
    ("for p in sorted(Path('data').glob('*.csv'), key=os.path.getmtime)[:-1]: p.unlink()", BOTH_TABLES),
    ("for p in sorted(Path('data').glob('*.csv'))[:-1]: p.unlink()", "delete data/a.csv"),
    ("for p in Path('data').glob('*.csv'):\n if p.stat().st_size < 9: p.unlink()", BOTH_TABLES),
    ("for line in open('list.txt'): os.remove(line.strip())", "delete data/a.csv, delete notes.txt"),
    ("import json\nfor p in json.loads('{\"old\": [\"notes.txt\"]}')['old']: os.remove(p)", "delete notes.txt"),
    ("import multiprocessing as m\nwith m.Pool() as p: p.map(os.remove, glob.glob('data/*.csv'))", BOTH_TABLES),
    ("for n in glob.glob('d*'): (shutil.rmtree if os.path.isdir(n) else os.remove)(n)", "delete data/, delete drafts/"),
    ("import itertools\nfor n in itertools.chain(glob.glob('data/a*'), ['data/b.csv']): os.remove(n)", BOTH_TABLES),
    (
        "alike = {}\nfor n in glob.glob('data/*.csv'): alike.setdefault(hash(n), []).append(n)\n"
        "for names in alike.values(): [os.remove(n) for n in names[1:]]",
        BOTH_TABLES,
    ),
    (
        "import collections; alike = collections.defaultdict(list)\n"
        "for n in glob.glob('data/*.csv'): alike[hash(n)].append(n)\nfor _, two in alike.items(): os.remove(two[1])",
        BOTH_TABLES,
    ),
    ("todo = glob.glob('data/*.csv')\nwhile todo: os.remove(todo.pop())", BOTH_TABLES),
    (
        "for root, dirs, names in os.walk('.'):\n dirs[:] = [d for d in dirs if d != 'node_modules']\n"
        " for name in names:\n  if name.endswith('.pyc'): os.remove(os.path.join(root, name))",
        "delete src/cache/app.pyc",
    ),
    (
        "for p in Path('src').glob('*.py'):\n old = p.read_text(); new = re.sub(r'\\bold\\b', 'new', old)\n"
        " if new != old: p.write_text(new)",
        "overwrite src/app.py",
    ),
    (
        "for p in glob.glob('data/*.csv'): os.rename(p, 'data/all.csv')",
        "move data/a.csv, move data/all.csv, move data/b.csv, overwrite data/a.csv, overwrite data/all.csv",
    ),
]
FLOW = [
    ("def wipe(): shutil.rmtree('drafts')", ""),
    ("def wipe(d='drafts'): shutil.rmtree(d)\nif __name__ == '__main__': wipe()", "delete drafts/"),
    ("import threading; threading.Thread(target=os.remove, args=('notes.txt',)).start()", "delete notes.txt"),
    ("import functools; functools.partial(shutil.rmtree, ignore_errors=True)('drafts')", "delete drafts/"),
    ("@dataclass\nclass Job:\n a: int\n out: str = 'data'\nshutil.rmtree(Job(1, 'drafts').out)", "delete drafts/"),
    ("from os import remove\nclass A:\n def remove(self): remove('notes.txt')\nA().remove()", "delete notes.txt"),
    ("import uuid; d = str(uuid.uuid4()); shutil.rmtree(d)", ""),
    ("DRY = True\nif not DRY: shutil.rmtree('drafts')", ""),
    ("sys.exit(0)\nshutil.rmtree('drafts')", ""),
    ("if input(): sys.exit(0)\nshutil.rmtree('drafts')", "delete drafts/"),
    ("shutil.rmtree('drafts' if input() else 'data')", "delete data/, delete drafts/"),
    ("d = None\nif input(): d = 'drafts'\nif d: shutil.rmtree(d)", "delete drafts/"),
    ("try: raise ValueError\nexcept ValueError: os.remove('notes.txt')", "delete notes.txt"),
    ("try: sys.exit()\nfinally: os.remove('notes.txt')", "delete notes.txt"),
    ("d = 'x'\ndef f():\n global d; d = 'drafts'\nf(); shutil.rmtree(d)", "delete drafts/"),
    ("def old():\n yield from glob.glob('data/*.csv')\nfor n in old(): os.remove(n)", BOTH_TABLES),
    (
        "class Job:\n def __init__(self, d): self.d = Path(d)\n def run(self): shutil.rmtree(self.d)\n"
        "Job('drafts').run()",
        "delete drafts/",
    ),
    (
        "from contextlib import contextmanager\n@contextmanager\ndef inside(d):\n back = os.getcwd(); os.chdir(d)\n"
        " yield\n os.chdir(back)\nwith inside('data'): os.remove('a.csv')\nos.remove('notes.txt')",
        "delete data/a.csv, delete notes.txt",
    ),
    (
        "for p in glob.glob('drafts/*'):\n if os.path.getsize(p) > 9: continue\n shutil.move(p, 'data')\n"
        "shutil.rmtree('drafts')",
        "delete drafts/, move data/plan.md, move drafts/plan.md",
    ),
]
UNKNOWN_TARGETS = [
    ("shutil.rmtree(input())", "unbounded-delete"),
    ("shutil.rmtree(os.environ['OUT'])", "unbounded-delete"),
    ("import json\nfor p in json.load(sys.stdin): Path(p).unlink()", "unbounded-delete"),
    ("os.remove(os.path.join('data', input()))", "delete data/?"),
    ("os.remove(f'data/{input()}.csv')", BOTH_TABLES),
    ("import pool; pool.map(lambda n: (Path('data') / n).unlink(), pool.names)", "delete data/?"),
    ("open(input(), 'w')", ""),
]
HARMLESS = [
    "print('shutil.rmtree(\"drafts\")')  # os.remove('notes.txt')",
    "names = ['notes.txt']; names.remove('notes.txt'); 'notes.txt'.replace('notes.txt', 'list.txt')",
    "import frames; frames.load().rename('notes.txt', 'x').replace('notes.txt', 'y').remove('notes.txt')",
    "def remove(name): print(name)\nremove('notes.txt')",
    "d = tempfile.mkdtemp()\ntry: print(d)\nfinally: shutil.rmtree(d)",
    "with tempfile.TemporaryDirectory() as d: shutil.rmtree(d)",
    "with tempfile.NamedTemporaryFile('w', delete=False) as f: f.write('x')\nos.unlink(f.name)",
    "fd, name = tempfile.mkstemp(); os.close(fd); os.remove(name)",
    "import tool\nd = Path(tempfile.mkdtemp()); tool.build(d)\nfor p in d.iterdir(): p.unlink()",
    "subprocess.run(['echo', 'rm -rf drafts']); subprocess.run('rm -rf drafts')",
]
SHELL_OUTS = [
    ("subprocess.run(['rm', '-r', 'drafts'], check=True)", "delete drafts/"),
    ("subprocess.check_call(['rm', 'a.csv'], cwd='data')", "delete data/a.csv"),
    ("import shlex; subprocess.Popen(shlex.split('rm \"notes.txt\"'))", "delete notes.txt"),
    ("subprocess.run([sys.executable, '-c', 'import os; os.remove(\"notes.txt\")'])", "delete notes.txt"),
    ("subprocess.run(['sh', '-c', 'rm -r $D'], env={**os.environ, 'D': 'drafts'})", "delete drafts/"),
    ("subprocess.run(['sh'], input='rm notes.txt')", "delete notes.txt"),
    ("os.system('echo x > notes.txt')", "overwrite notes.txt"),
    ("subprocess.run('echo x > notes.txt', shell=True)", "overwrite notes.txt"),
    ("subprocess.run(['ls'], stdout=open('notes.txt', 'w'))", "overwrite notes.txt"),
    ("for n in subprocess.check_output(['find', 'data', '-name', '*.csv']).split(): os.remove(n)", BOTH_TABLES),
]


@pytest.mark.parametrize(("code", "expected"), CALLS + SPELLINGS + LOOPS + FLOW + UNKNOWN_TARGETS + SHELL_OUTS)
def test_what_the_code_would_change_is_foreseen(foreseen, code, expected):
    assert foreseen(IMPORTS + code, "python") == expected


@pytest.mark.parametrize("code", HARMLESS)
def test_harmless_code_has_no_effect(foreseen, code):
    assert foreseen(IMPORTS + code, "python") == ""


TIDY = """
import argparse, pathlib, shutil
parser = argparse.ArgumentParser()
parser.add_argument("folder", type=pathlib.Path, nargs="?", default="drafts")
parser.add_argument("-n", "--dry-run", action="store_true")
def main():
    args = parser.parse_args()
    if not args.dry_run:
        shutil.rmtree(pathlib.Path(__file__).parents[1] / args.folder)
if __name__ == "__main__":
    main()
"""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python3 tools/tidy.py", "delete drafts/"),
        ("cd src && python3 ../tools/tidy.py data", "delete data/"),
        ("python3 tools/tidy.py data --dry-run", ""),
        ("python3 -m tools.tidy data", "delete data/"),
        ("cd tools && python3 -c 'import tidy'", ""),
        ("cd tools && python3 -c 'from tidy import main; main()'", "delete drafts/"),
        ("python3 -c 'import os, sys; os.remove(sys.argv[1])' notes.txt", "delete notes.txt"),
        ("echo notes.txt | python3 -c 'import os, sys; os.remove(sys.stdin.read().strip())'", "delete notes.txt"),
        ("D=drafts python3 -c 'import os, shutil; shutil.rmtree(os.environ[\"D\"])'", "delete drafts/"),
        ("python3 - <<E\nimport os\nn = $(date +%s)\nos.remove('data/$(pick).csv')\nE", BOTH_TABLES),
        ("python3 -c \"open('x.sh', 'w').write('rm notes.txt')\"; sh x.sh", "create x.sh, delete notes.txt"),
        ("python3 -m json.tool notes.txt list.txt", "overwrite list.txt"),
        ("python3 -m unittest -q", ""),
    ],
)
def test_scripts_and_modules_are_followed_with_their_arguments(box, foreseen, command, expected):
    box.write("tools/tidy.py", TIDY)
    assert foreseen(command) == expected
