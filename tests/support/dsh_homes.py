"""A small DSH home, and ways to damage it. `dsh_homes.jsonl` records what real DSH 0.2.1 did with each.

Record again with `python -m tests.support.dsh_homes [CASE...]`.
"""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.box import Box
from tests.support.dsh import boot

RECORD = Path(__file__).with_suffix(".jsonl")
PROFILE = "profiles/headless/"
PKG, PATCH, ROOT = (PROFILE + name for name in ("package.json", "cordis.patch.yml", "cordis.yml"))
BUNDLE = PROFILE + "node_modules/mark/"
SHIPPED = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"]
BOM = b"\xef\xbb\xbf"
# The "mark" bundle reports each time it is mounted, and with which config.
MARK_JS = """export function apply(ctx, config) {
  if (config?.throws) throw new Error('apply failed')
  console.error('MARK ' + JSON.stringify(config))
}
export const Config = { '~standard': { version: 1, vendor: 'x',
  validate: (v) => v?.bad ? { issues: [{ message: 'bad config' }] } : { value: v } } }
"""
MARK_PKG = {
    "name": "mark",
    "version": "1.0.0",
    "type": "module",
    "main": "index.js",
    "dsh": {"bundle": {"patch": "./cordis.patch.yml"}},
}
ROW = "- insert:\n    - id: mark\n      name: mark\n      config: {a: 1, b: 2}\n"
SET = "- id: mark\n  config: {a: 中文配置}\n"


def manifest(*extra, bundles=(*SHIPPED, "mark"), **fields):
    listed = {"profile": {"bundles": [*bundles, *extra]}}
    return json.dumps({"name": "p", "private": True, **fields, "dsh": listed}, ensure_ascii=False)


def mark_with(**fields):
    return {BUNDLE + "package.json": json.dumps(MARK_PKG | fields, ensure_ascii=False)}


def inserting(name, row="extra"):
    return f"- insert:\n    - id: {row}\n      name: '{name}'\n      config: {{c: 3}}\n"


def setting(value):
    return {PATCH: f"- id: mark\n  config:\n    a: {value}\n"}


HEALTHY = {
    PKG: manifest(),
    PATCH: "[]\n",
    BUNDLE + "package.json": json.dumps(MARK_PKG),
    BUNDLE + "index.js": MARK_JS,
    BUNDLE + "cordis.patch.yml": ROW,
}
CASES = {
    "healthy": {},
    "override": {PATCH: SET},
    "override-two-layers": {PATCH: SET, "cordis.patch.yml": "- id: mark\n  config: {home: 1}\n"},
    "override-unknown-id": {PATCH: "- id: nobody\n  disabled: true\n"},
    "override-wrong-name": {PATCH: "- id: mark\n  name: other\n  disabled: true\n"},
    "json-bad": {PKG: manifest()[:-1] + ",}"},
    "json-bom": {PKG: BOM + manifest().encode()},
    "json-utf16": {PKG: manifest().encode("utf-16")},
    "json-gbk": {PKG: manifest(description="中文配置").encode("gbk")},
    "json-mojibake": {PKG: manifest(description="中文配置".encode().decode("gbk", "replace"))},
    "json-mojibake-eats-quote": {PKG: manifest(description="中").encode().replace('中"'.encode(), "涓?".encode())},
    "yaml-bad": {PATCH: "- id: mark\n config: [\n"},
    "yaml-bom": {PATCH: BOM + SET.encode()},
    "yaml-utf16": {PATCH: SET.encode("utf-16")},
    "yaml-gbk": {PATCH: SET.encode("gbk")},
    "yaml-empty": {PATCH: "# nothing\n"},
    "yaml-mapping": {PATCH: "id: mark\n"},
    "yaml-appended-after-brackets": {PATCH: "[]\n" + SET},
    "yaml-duplicate-key": {PATCH: SET + "  config: {}\n"},
    "home-yaml-bad": {"cordis.patch.yml": "- id: [\n"},
    "root-yaml-bad": {ROOT: "- id: [\n"},
    "settings-bad": {"settings.yaml": "a: [\n"},
    "duplicate-insert": {PATCH: ROW.replace("a: 1", "a: 9")},
    "duplicate-insert-core-id": {PATCH: ROW.replace("id: mark", "id: tools")},
    "same-module-new-id": {PATCH: ROW.replace("id: mark", "id: mark2")},
    "bundle-listed-twice": {PKG: manifest("mark")},
    "bundle-missing": {PKG: manifest("absent")},
    "bundle-json-bom": {BUNDLE + "package.json": BOM + json.dumps(MARK_PKG).encode()},
    "bundle-yaml-bad": {BUNDLE + "cordis.patch.yml": "- id: [\n"},
    "module-missing": {PATCH: "- insert:\n    - id: gone\n      name: absent\n"},
    "js-ok": {PATCH: "- id: mark\n  config:\n    a: !!js 6 * 7\n"},
    "js-throws": {PATCH: "- id: mark\n  config:\n    a: !!js nope.nope\n"},
    "js-single-bang": {PATCH: "- id: mark\n  config:\n    a: !js 6 * 7\n"},
    "config-invalid": {PATCH: "- id: mark\n  config: {bad: true}\n"},
    "apply-throws": {PATCH: "- id: mark\n  config: {throws: true}\n"},
    "core-disabled": {PATCH: "- id: tools\n  disabled: true\n"},
    "json-missing": {PKG: None},
    "json-empty": {PKG: ""},
    "json-array": {PKG: "[]"},
    "json-comment": {PKG: "// mine\n" + manifest()},
    "json-nan": {PKG: manifest(size=float("nan"))},
    "json-duplicate-key": {PKG: manifest().replace('"name": "p"', '"name": "p", "name": "q"')},
    "json-chinese": {PKG: manifest(description="涓涓细流 涓滴 璇玑")},
    "bundles-a-string": {PKG: '{"dsh": {"profile": {"bundles": "mark"}}}'},
    "bundles-hold-a-number": {PKG: manifest(5)},
    "base-missing": {PKG: manifest(bundles=[SHIPPED[1], "mark"])},
    "base-misspelt": {PKG: manifest(bundles=["@deepseek-ai/dsh-bsae", SHIPPED[1], "mark"])},
    "base-after-app": {PKG: manifest(bundles=[*reversed(SHIPPED), "mark"])},
    "bundle-optional": {PKG: manifest("@deepseek-ai/dsh-experimental-ralph-bundle")},
    "bundle-is-a-plain-package": {PKG: manifest("@deepseek-ai/dsh-tools")},
    "bundle-declares-nothing": mark_with(dsh={}),
    "bundle-patch-list": mark_with(dsh={"bundle": {"patch": ["./cordis.patch.yml"]}}),
    "bundle-patch-missing": {BUNDLE + "cordis.patch.yml": None},
    "bundle-patch-empty": {BUNDLE + "cordis.patch.yml": ""},
    "bundle-json-gbk": {BUNDLE + "package.json": mark_with(author="中文")[BUNDLE + "package.json"].encode("gbk")},
    "bundle-entry-missing": {BUNDLE + "index.js": None},
    "bundle-main-wrong": mark_with(main="lib/index.js"),
    "bundle-exports": mark_with(exports={".": {"types": "./x.d.ts", "import": "./index.js"}}),
    "bundle-exports-wrong": mark_with(exports={".": "./lib/index.js"}),
    "bundle-names-another-package": {BUNDLE + "cordis.patch.yml": ROW.replace("name: mark", "name: marc")},
    "bundle-uses-its-dependency": {
        **mark_with(dependencies={"inner": "1"}),
        BUNDLE + "cordis.patch.yml": ROW + inserting("inner"),
        BUNDLE + "node_modules/inner/package.json": '{"name": "inner", "version": "1.0.0", "type": "module"}',
        BUNDLE + "node_modules/inner/index.js": MARK_JS,
    },
    "bundle-for-another-dsh": mark_with(peerDependencies={"@deepseek-ai/dsh-tools": "^0.1.0"}),
    "patch-missing": {PATCH: None},
    "home-yaml-empty": {"cordis.patch.yml": ""},
    "home-env-sets-dsh": {".env": "DSH_TELEMETRY_DISABLED=1\n"},
    "home-env-sets-a-key": {".env": "# PATH=x\nOTHER_KEY=1\n"},
    "yaml-crlf": {PATCH: SET.replace("\n", "\r\n")},
    "yaml-tab-indent": {PATCH: "- id: mark\n\tconfig: {a: 1}\n"},
    "yaml-tab-after-colon": {PATCH: "- id:\tmark\t# mine\n  config:\t{a: 1}\n"},
    "yaml-two-documents": {PATCH: "[]\n---\n" + SET},
    "yaml-entry-is-text": {PATCH: "- mark\n"},
    "yaml-entry-is-empty": {PATCH: SET + "-\n"},
    "yaml-unclosed": {PATCH: "- id: mark\n  config: [unclosed\n"},
    "yaml-unquoted-scope": {PATCH: "- insert:\n    - id: x\n      name: @deepseek-ai/dsh-tools\n"},
    "yaml-anchors": {PATCH: "- id: mark\n  config: {a: &n 1, b: *n}\n"},
    "yaml-binary-tag": setting("!!binary aGk="),
    "yaml-windows-path-in-quotes": setting('"C:\\Users\\dev"'),
    "yaml-chinese": setting("涓涓细流 涓滴 璇玑"),
    "yaml-mojibake": setting("你好世界".encode().decode("gbk")),
    "yaml-latin-mojibake": setting("café déjà".encode().decode("cp1252")),
    "yaml-gbk-comment": {PATCH: "# 中文配置\n[]\n".encode("gbk")},
    "insert-is-a-mapping": {PATCH: "- insert:\n    id: extra\n    name: mark\n"},
    "insert-is-empty": {PATCH: "- insert:\n"},
    "insert-holds-text": {PATCH: "- insert: [mark]\n"},
    "insert-without-name": {PATCH: "- insert:\n    - id: extra\n"},
    "insert-without-id": {PATCH: "- insert:\n    - name: mark\n"},
    "insert-in-both-patches": {PATCH: inserting("mark"), "cordis.patch.yml": inserting("mark")},
    "insert-in-a-group": {
        PATCH: "- insert:\n    - {id: g, name: 'cordis:group', group: true, config: []}\n"
        "- id: g\n  insert:\n    - {id: extra, name: mark, config: {c: 3}}\n"
    },
    "insert-shipped-id-again": {PATCH: inserting("mark", row="llm-retry")},
    "insert-core-id-same-module": {PATCH: "- insert:\n    - {id: tools, name: '@deepseek-ai/dsh-tools'}\n"},
    "module-relative": {PATCH: inserting("./own.mjs"), PROFILE + "own.mjs": MARK_JS},
    "module-relative-to-home": {"cordis.patch.yml": inserting("./own.mjs"), "own.mjs": MARK_JS},
    "module-relative-missing": {PATCH: inserting("./own.mjs")},
    "module-is-a-folder": {PATCH: inserting("./node_modules/mark")},
    "module-misspelt": {PATCH: inserting("@deepseek-ai/dsh-tool-bahs")},
    "module-missing-but-disabled": {PATCH: inserting("absent") + "      disabled: true\n"},
    "disabled": {PATCH: "- id: mark\n  disabled: true\n"},
    "disabled-no": {PATCH: "- id: mark\n  disabled: no\n"},
    "js-syntax-error": setting("!!js 6 * (7"),
    "js-on-a-mapping": setting("!!js {a: 1}"),
    "loop-disabled": {PATCH: "- id: agent-loop\n  disabled: true\n"},
    "startup-disabled-at-home": {"cordis.patch.yml": "- id: headless-startup\n  disabled: true\n"},
    "core-disabled-then-enabled": {
        PATCH: "- id: tools\n  disabled: true\n",
        "cordis.patch.yml": "- id: tools\n  disabled: false\n",
    },
    "other-row-disabled": {PATCH: "- id: llm-retry\n  disabled: true\n"},
    "unused-plugin-json-bad": {PROFILE + "plugins/notes/package.json": "{"},
}


def build(dsh_home, changes=()):
    """Write the healthy home with these changes, in which None leaves a file out."""
    for relative, content in (HEALTHY | dict(changes)).items():
        path = dsh_home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(dsh_home)


def contents(folder):
    """Return all that lies under a folder: a file's bytes, a link's target, and None for a folder."""
    return {
        path.relative_to(folder).as_posix(): (
            str(path.readlink()) if path.is_symlink() else None if path.is_dir() else path.read_bytes()
        )
        for path in folder.rglob("*")
    }


def link_file(link, target):
    """Make a link to a file, or skip the test where this account may make none."""
    link.unlink(missing_ok=True)
    with suppress(OSError):
        link.symlink_to(target)
    if not link.is_symlink():
        pytest.skip("links cannot be made here")


def observe(box):
    """Start real DSH, and return whether it ran a turn, whether it warned, and the configs that `mark` was given."""
    done = boot(box)
    lines = done.stderr.splitlines()
    return {
        "boots": done.returncode == 0,
        "warns": any("did not activate" in line or "skipping profile bundle" in line for line in lines),
        "mounted": [line.removeprefix("MARK ") for line in lines if line.startswith("MARK ")],
    }


def recorded():
    rows = map(json.loads, RECORD.read_text("utf-8").splitlines())
    return {row.pop("case"): row for row in rows}


def record(case):
    with tempfile.TemporaryDirectory() as folder:
        box = Box(Path(folder).resolve())
        box.project.mkdir(parents=True)
        box.tmp.mkdir()
        build(box.dsh_home, CASES[case])
        rows = recorded() | {case: observe(box)}
    lines = (json.dumps({"case": name, **rows[name]}, ensure_ascii=False) + "\n" for name in CASES if name in rows)
    RECORD.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        record(name)
