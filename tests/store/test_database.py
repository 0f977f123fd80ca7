"""Opening the store: its format, and what its columns can hold."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import handrail
from handrail.errors import StateError
from handrail.store.database import NewerStoreError, Store, from_json, to_json
from handrail.store.migrations import FORMAT

NOT_UTF8 = b"caf\xe9".decode(errors="surrogateescape")


class Record(msgspec.Struct, frozen=True):
    path: str
    sizes: dict[str, int]
    parts: tuple[str, ...] = ()


def upgrade_from_outside(store):
    with closing(sqlite3.connect(store.file)) as newer:
        newer.executescript(f"ALTER TABLE hosts RENAME TO agents; PRAGMA user_version = {FORMAT + 1}")


def in_a_transaction(store):
    with store.transaction():
        store.db.execute("INSERT INTO blocks (tool, count) VALUES ('Bash', 1)")


@pytest.mark.parametrize(
    "use",
    [
        lambda store: Store(store.root),
        in_a_transaction,
        lambda store: store.insert("blocks", tool="Bash", count=1),
        lambda store: store.rows("SELECT name FROM hosts"),
    ],
    ids=["opening", "a transaction", "a single write", "reading a table that has gone"],
)
def test_an_older_process_leaves_a_newer_store_alone_and_says_why(tmp_path, use):
    with Store(tmp_path) as store:
        upgrade_from_outside(store)
        with pytest.raises(NewerStoreError, match="written by a newer Handrail"):
            use(store)
        assert store.rows("SELECT * FROM blocks") == []


def test_too_old_a_sqlite_is_named_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 30, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.30.1")
    with pytest.raises(StateError, match=r"needs SQLite 3\.31 or later, and this Python has 3\.30\.1"):
        Store(tmp_path / "state")
    assert not (tmp_path / "state").exists()


def test_the_source_has_none_of_the_sql_that_came_after_the_oldest_sqlite():
    later = re.compile(
        r"\b(RETURNING|sqlite_schema|ON CONFLICT DO|DROP COLUMN|MATERIALIZED|(RIGHT|FULL) JOIN|DISTINCT FROM)\b"
        r"|\b(iif|unixepoch|string_agg|concat_ws|octet_length)\(|\) STRICT"
    )
    sources = [path for pattern in ("*.py", "*.sql") for path in Path(handrail.__file__).parent.rglob(pattern)]
    own = [path for path in sources if "effects" not in path.parts]  # which reads the agent's SQL
    assert [(path.name, found[0]) for path in own for found in later.finditer(path.read_text("utf-8"))] == []


def test_a_row_is_inserted_by_names_and_keeps_a_file_name_that_is_not_utf8(tmp_path):
    with Store(tmp_path) as store:
        store.run("CREATE TEMP TABLE t (id INTEGER PRIMARY KEY, added TEXT DEFAULT 'later', path TEXT, \"from\" INT)")
        assert [store.insert("t", path=NOT_UTF8, **{"from": 7}) for _ in range(2)] == [1, 2]
        assert tuple(store.row("SELECT * FROM t WHERE path = ?", NOT_UTF8)) == (1, "later", NOT_UTF8, 7)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.binary(max_size=8).map(lambda name: name.decode(errors="surrogateescape")), min_size=1))
def test_json_has_named_fields_and_keeps_any_file_name(names):
    record = Record(names[0], dict.fromkeys(names, 2**62), tuple(names))
    text = to_json([record])
    assert text.encode().startswith(b'[{"path":')
    assert from_json(text, list[Record]) == [record]


@pytest.mark.parametrize("text", ["", "{", "[]", '{"path": 1, "sizes": {}}'])
def test_json_of_another_shape_is_a_value_error(text):
    with pytest.raises(ValueError):
        from_json(text, Record)


def test_a_commit_reaches_the_drive_on_macos_too(store):
    assert store.value("PRAGMA fullfsync") == 1
