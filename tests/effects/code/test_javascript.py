import pytest

IMPORTS = "const fs = require('fs'), path = require('path'), os = require('os'), cp = require('child_process');\n"
BOTH_TABLES = "delete data/a.csv, delete data/b.csv"

CALLS = [
    ("fs.unlinkSync('notes.txt')", "delete notes.txt"),
    ("fs.rmSync('drafts', {recursive: true, force: true})", "delete drafts/"),
    ("fs.rmSync('drafts', {force: true}); fs.rmdirSync('drafts'); fs.rmSync('drafts', {recursive: false})", ""),
    ("fs.rmdir('drafts', {recursive: true}, () => {})", "delete drafts/"),
    ("rmSync('drafts', {recursive: true})", "delete drafts/"),
    ("await fs.promises.rm('notes.txt')", "delete notes.txt"),
    ("fs.writeFileSync('notes.txt', 'x')", "overwrite notes.txt"),
    ("fs.writeFileSync('notes.txt', 'x', {flag: 'wx'}); fs.openSync('notes.txt'); fs.writeFileSync(1, 'x')", ""),
    ("fs.appendFileSync('notes.txt', 'x')", "modify notes.txt"),
    ("fs.createWriteStream('notes.txt')", "overwrite notes.txt"),
    ("fs.renameSync('list.txt', 'notes.txt')", "move list.txt, overwrite notes.txt"),
    ("fs.cpSync('drafts', 'data', {recursive: true})", "create data/plan.md"),
    ("fs.mkdirSync('a/b', {recursive: true})", "create a, create a/b"),
    ("require('fs-extra').removeSync('drafts')", "delete drafts/"),
    ("require('fs-extra').emptyDirSync('drafts')", "delete drafts/plan.md"),
    ("require('fs-extra').moveSync('list.txt', 'notes.txt')", ""),
    ("require('rimraf').sync('drafts')", "delete drafts/"),
    ("import {deleteAsync} from 'del'; await deleteAsync(['data/*', '!data/*.{md,txt}'])", BOTH_TABLES),
    ("require('shelljs').rm('-f', 'data/*.csv')", BOTH_TABLES),
    ("await Deno.remove('drafts', {recursive: true})", "delete drafts/"),
    ("Deno.writeTextFileSync('notes.txt', 'x')", "overwrite notes.txt"),
    ("await Bun.write(Bun.file('notes.txt'), 'x')", "overwrite notes.txt"),
    ("await Bun.file('notes.txt').delete()", "delete notes.txt"),
]
SPELLINGS = [
    ("import {rm as wipe} from 'node:fs/promises'; await wipe('notes.txt')", "delete notes.txt"),
    ("import * as f from 'node:fs'; import g from 'fs'; f.rmSync('data/a.csv'); g.rmSync('data/b.csv')", BOTH_TABLES),
    ("const {promises: {unlink}} = await import('node:fs'); await unlink('notes.txt')", "delete notes.txt"),
    ("import('fs').then(m => m.default.unlinkSync('notes.txt'))", "delete notes.txt"),
    ("require('util').promisify(fs.unlink)('notes.txt')", "delete notes.txt"),
    ("const d: string = 'data' as const; fs.rmSync(`${d}/a.csv`); fs['rmSync'](d + '/\\x62.csv')", BOTH_TABLES),
    ("fs.rmSync(path.join(os.homedir(), '/Documents'), {recursive: true})", "delete ~/Documents/"),
    ("fs.rmSync(path.resolve('build', process.env.HOME), {recursive: true})", "delete ~/"),
    ("fs.rmSync(process.env.OUT ?? 'drafts', {recursive: true})", "delete drafts/"),
    ("const {OUT = 'drafts'} = process.env; fs.rmSync(OUT, {recursive: true})", "delete drafts/"),
    ("process.chdir('data'); fs.rmSync(path.join(process.cwd(), 'a.csv'))", "delete data/a.csv"),
    ("fs.rmSync(path.parse('drafts/plan.md').dir, {recursive: true})", "delete drafts/"),
    ("const d = 'notes.txt'; { const d = 'list.txt' }; fs.rmSync(d)", "delete notes.txt"),
]
LOOPS = [
    ("for (const f of fs.readdirSync('data')) if (f.endsWith('.csv')) fs.rmSync('data/' + f)", BOTH_TABLES),
    ("fs.readdirSync('data').filter(f => /\\.CSV$/i.test(f)).forEach(f => fs.rmSync(`data/${f}`))", BOTH_TABLES),
    ("fs.readdir('data', (e, all) => { if (e) throw e; all.slice(0, 2).map(f => fs.rm('data/' + f)) })", BOTH_TABLES),
    ("await Promise.all(require('glob').sync('**/*.csv').map(f => fs.promises.unlink(f)))", BOTH_TABLES),
    ("const a = ['a', 'x', 'b']; for (let i = 0; i < a.length; i++) fs.rmSync(`data/${a[i]}.csv`)", BOTH_TABLES),
    ("['a', 'b'].reduce((all, n) => all.concat(`data/${n}.csv`), []).forEach(fs.unlinkSync)", BOTH_TABLES),
    ("for (const k in {a: 1, b: 2}) fs.rmSync(`data/${k}.csv`)", BOTH_TABLES),
    (
        "for await (const e of Deno.readDir('drafts')) if (e.isFile) Deno.remove('drafts/' + e.name)",
        "delete drafts/plan.md",
    ),
    (
        "walk('.'); function walk(d) { for (const e of fs.readdirSync(d, {withFileTypes: true})) {"
        " if (e.name === 'node_modules') continue; const p = path.join(d, e.name);"
        " if (e.isDirectory()) walk(p); else if (path.extname(p) == '.pyc') fs.unlinkSync(p) } }",
        "delete src/cache/app.pyc",
    ),
    (
        "for (const f of ['src/app.py', 'src/util.py']) { const old = fs.readFileSync(f, 'utf8');"
        " const now = old.replace(/old/g, 'new'); if (now !== old) fs.writeFileSync(f, now) }",
        "overwrite src/app.py",
    ),
]
FLOW = [
    ("function wipe() { fs.rmSync('notes.txt') }", ""),
    ("(async ({f}, g = 'b') => { fs.rmSync(f); fs.rmSync(`data/${g}.csv`) })({f: 'data/a.csv'})", BOTH_TABLES),
    ("if (process.argv.includes('--force')) fs.rmSync('notes.txt')", ""),
    ("process.exit(0); fs.rmSync('notes.txt')", ""),
    ("let f = 'x'; const set = () => { f = 'notes.txt' }; set(); fs.rmSync(f)", "delete notes.txt"),
    (
        "switch (2) { case 1: fs.rmSync('list.txt'); case 2: case 3: fs.rmSync('notes.txt'); break; default: x() }",
        "delete notes.txt",
    ),
    (
        "class J { constructor(private f: string) {} run() { fs.rmSync(this.f) } }; new J('notes.txt').run()",
        "delete notes.txt",
    ),
    ("process.on('exit', () => fs.rmSync('notes.txt'))", "delete notes.txt"),
    ("const r = await tools.read({path: 'a'}); await tools.bash({command: 'rm list.txt'}); return r", ""),
]
UNKNOWN_TARGETS = [
    ("fs.rmSync(process.env.OUT, {recursive: true})", "unbounded-delete"),
    ("JSON.parse(text).forEach(f => fs.unlinkSync(f))", "unbounded-delete"),
    ("JSON.parse(text).forEach(f => fs.unlinkSync(path.join('data', f)))", "delete data/?"),
    ("fs.rmSync('drafts', options())", "delete drafts/"),
]
HARMLESS = [
    "console.log(`fs.rmSync('notes.txt')`) // fs.unlinkSync('notes.txt')",
    "new Map().delete('notes.txt'); element.remove('notes.txt'); /x/.exec('rm notes.txt'); db.exec('rm notes.txt')",
    "const d = fs.mkdtempSync(path.join(os.tmpdir(), 'x-')); build(d); fs.rmSync(d, {recursive: true})",
    "const app = require('express')(); app.delete('/file', request => fs.unlinkSync(request.query.name))",
    "cp.spawnSync('echo', ['rm', 'notes.txt'])",
]
SHELL_OUTS = [
    ("cp.execSync('echo x > notes.txt', {stdio: 'inherit'})", "overwrite notes.txt"),
    ("cp.spawnSync('rm', ['a.csv'], {cwd: 'data'})", "delete data/a.csv"),
    (
        "cp.execFileSync('find', ['data', '-name', '*.csv']).toString().trim().split('\\n').map(f => fs.rmSync(f))",
        BOTH_TABLES,
    ),
    ("import {$} from 'bun'; const d = 'drafts'; await $`rm -r ${d}`.quiet()", "delete drafts/"),
    ("import {$} from 'zx'; const d = 'x drafts'; await $`rm -r ${d}`", ""),
    ("Bun.spawn(['rm', 'data/a.csv']); new Deno.Command('rm', {args: ['data/b.csv']}).output()", BOTH_TABLES),
]


@pytest.mark.parametrize(("code", "expected"), CALLS + SPELLINGS + LOOPS + FLOW + UNKNOWN_TARGETS + SHELL_OUTS)
def test_what_the_code_would_change_is_foreseen(foreseen, code, expected):
    assert foreseen(IMPORTS + code, "javascript") == expected


@pytest.mark.parametrize("code", HARMLESS)
def test_harmless_code_has_no_effect(foreseen, code):
    assert foreseen(IMPORTS + code, "javascript") == ""


SCRIPTS = {
    "tools/wipe.js": "module.exports = {wipe: d => require('fs').rmSync(d, {recursive: true})}",
    "tools/tidy.js": "require('./wipe').wipe(require('path').join(__dirname, '..', process.argv[2] || 'drafts'))",
    "tools/names.ts": "export const folder = new URL('../drafts', import.meta.url)",
    "tools/tidy.mts": "import {folder} from './names.js'; import {wipe} from './wipe.js'; wipe(folder)",
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("node tools/tidy.js", "delete drafts/"),
        ("cd src && node ../tools/tidy.js data", "delete data/"),
        ("tsx tools/tidy.mts", "delete drafts/"),
        ("node -e 'fs.unlinkSync(process.argv[1])' notes.txt", "delete notes.txt"),
        ("node -e \"const n = $(pick); fs.unlinkSync('data/$(pick).csv')\"", BOTH_TABLES),
        ("node -p \"require('./package.json').version\"", ""),
    ],
)
def test_scripts_are_followed_with_their_arguments_and_local_modules(box, foreseen, command, expected):
    for name, content in SCRIPTS.items():
        box.write(name, content)
    assert foreseen(command) == expected
