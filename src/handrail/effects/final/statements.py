"""Finding the statements that wipe data, in SQL and in the languages of Redis and MongoDB."""

from __future__ import annotations

import re
from collections.abc import Iterator

from handrail.effects.command import UNKNOWN

_PART = rf"""(?:[\w${UNKNOWN}-]+|"[^"]*"|`[^`]*`|\[[^]]*\])"""
_NAME = rf"(?:(?:IF\s+EXISTS|ONLY)\s+)*({_PART}(?:\.{_PART})*)"
_SQL = (
    (rf"DROP\s+(?:DATABASE|KEYSPACE)\s+{_NAME}", "drops the database {}"),
    (rf"DROP\s+SCHEMA\s+{_NAME}", "drops the schema {}"),
    (rf"DROP\s+TABLES?\s+{_NAME}", "drops the table {}"),
    (rf"DROP\s+OWNED\s+BY\s+{_NAME}", "drops everything that {} owns"),
    (rf"TRUNCATE\s+(?:TABLE\s+)?{_NAME}", "empties the table {}"),
    (rf"DELETE\s+FROM\s+{_NAME}(?:\s+(?:AS\s+)?\w+)?(?:\s+WHERE\s+(?:true|1|1\s*=\s*1))?$", "empties the table {}"),
    (rf"ALTER\s+TABLE\s+{_NAME}\s.*\bDROP\s+COLUMN\b", "drops a column of the table {}"),
)
_CREATES = re.compile(rf"CREATE\s+(?:TEMP\w*\s+)?(?:TABLE|DATABASE|SCHEMA)\s+(?!IF\s){_NAME}", re.IGNORECASE)
_IN_BLOCK = re.compile(r"\b(DROP\s+(TABLE|SCHEMA)|TRUNCATE)\b", re.IGNORECASE)
# Comments, the client's own commands, and quoted text. One that is left open runs to the end.
_NOT_SQL = re.compile(
    r"(?:--|\\|^[ \t]*#)[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^'\\]|\\.)*+'?|(\bDO\s+)?(\$\w*\$).*?(?:\2|\Z)",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_INCLUDES = re.compile(r"^[ \t]*(?:\\ir?|\\include|\\\.|source)[ \t]+'?([^\s;']+)", re.MULTILINE | re.IGNORECASE)

_COLLECTION = r"""(?:\.(\w+)|(?:\.getCollection\(|\[)["']([^"'\n]+)["'][])])"""
_MONGO = (
    (r"\.dropDatabase\(()", "drops the database"),
    (rf"{_COLLECTION}\.drop\(", "drops the collection {}"),
    (rf"{_COLLECTION}\.(?:deleteMany|remove)\(\s*(?:\{{\s*\}}\s*)?\)", "empties the collection {}"),
)
_REDIS = (
    (r"FLUSHALL\b", "deletes every key in the server"),
    (r"FLUSHDB\b", "deletes every key in the database"),
    (rf"(DEL|UNLINK)\s+{UNKNOWN}+$", "deletes keys that it does not name"),
)


def in_sql(text: str) -> Iterator[str]:
    """Yield what each statement destroys, unless it is rolled back or the same text made what it destroys."""
    made: set[str] = set()
    pending: list[str] = []
    in_transaction = False
    for statement in re.split(r";|^[ \t]*GO[ \t\r]*$", _NOT_SQL.sub(_without_text, text), flags=re.MULTILINE):
        statement = statement.strip()
        if re.fullmatch(r"BEGIN(\s+(TRANSACTION|WORK))?|START\s+TRANSACTION", statement, re.IGNORECASE):
            in_transaction = True
        elif re.fullmatch(r"ROLLBACK|COMMIT", statement, re.IGNORECASE):
            yield from pending if statement.upper() == "COMMIT" else ()
            pending, in_transaction = [], False
        elif created := _CREATES.match(statement):
            made.add(created[1].lower())
        elif does := _destroyed(statement, made):
            # MySQL commits at once whatever is not a DELETE.
            if in_transaction and statement.upper().startswith("DELETE"):
                pending.append(does)
            else:
                yield does
    yield from pending


def included_files(sql: str) -> list[str]:
    return _INCLUDES.findall(sql)


def in_mongo(text: str) -> Iterator[str]:
    text = re.sub(r"^[ \t]*//.*", "", text, flags=re.MULTILINE)
    for pattern, does in _MONGO:
        for found in re.finditer(pattern, text):
            yield does.format("".join(found.groups("")))


def in_redis(text: str) -> Iterator[str]:
    for line in text.splitlines():
        yield from (does for pattern, does in _REDIS if re.match(pattern, line.strip(), re.IGNORECASE))


def _without_text(found: re.Match[str]) -> str:
    """A `DO` block runs at once, and builds its statements from quoted text."""
    if found[1] and _IN_BLOCK.search(found[0]):
        return f"DROP TABLE {UNKNOWN}"
    return "''" if found[0].startswith("'") else " "


def _destroyed(statement: str, made: set[str]) -> str | None:
    for pattern, does in _SQL:
        if found := re.match(pattern, statement, re.IGNORECASE | re.DOTALL):
            name = re.sub(r'["`[\]]', "", found[1])
            return None if found[1].lower() in made and "," not in statement else does.format(name)
    return None
