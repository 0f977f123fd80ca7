"""The languages of the hosts' settings files, behind one way to read and change a value."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from handrail.errors import HandrailError, ParseError
from handrail.hosts.installing import file_edits, jsontext
from handrail.log import tolerating
from handrail.system.stamps import stamp_at


@dataclass(frozen=True, slots=True)
class Format:
    """Each function may raise `ParseError`. A change leaves the rest of the text as it was written."""

    load: Callable[[str], dict[str, Any]]
    put: Callable[[str, Sequence[str], Any], str]
    drop: Callable[[str, Sequence[str]], str]

    def read(self, path: str) -> dict[str, Any]:
        """Return a file's settings. A missing file has none."""
        try:
            return self.load(file_edits.decoded(file_edits.read(path)))
        except ParseError as error:
            raise HandrailError(f"{path}: {error}. Fix that file.") from error

    def strings(self, paths: Iterable[str], *keys: str) -> Iterator[str]:
        """Yield the strings that the files list under `keys`. A broken file is passed over, as its host would."""
        for path in paths:
            if stamp := stamp_at(path):
                yield from _strings(self, path, keys, stamp)


@lru_cache(maxsize=64)
def _strings(language: Format, path: str, keys: tuple[str, ...], _stamp: str) -> list[str]:
    with tolerating(HandrailError, doing="reading a host's settings"):
        if isinstance(listed := value_at(language.read(path), keys), list):
            return [item for item in listed if isinstance(item, str)]
    return []


def value_at(settings: object, keys: Sequence[str]) -> Any:
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def _load_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ParseError(f"not valid TOML ({error})") from error


def _change_toml(text: str, keys: Sequence[str], value: object = None) -> str:
    """Set a value, or remove it for None, which TOML cannot hold."""
    import tomlkit

    if value_at(_load_toml(text), keys) == value:
        return text
    table: Any = (document := tomlkit.parse(text))
    above, name = list(keys[:-1]), keys[-1]
    while above and above[0] in table:
        if not isinstance(table := table[above.pop(0)], dict):
            raise ParseError(f'"{".".join(keys[: -len(above) - 1])}" is not a table')
    while above:
        name, value = above.pop(), {name: value}
    if value is None:
        del table[name]
    else:
        table[name] = value
    changed = tomlkit.dumps(document)
    return re.sub(r"\r?\n", "\r\n", changed) if "\r\n" in text else changed


JSON = Format(partial(jsontext.load, comments=False), jsontext.put, jsontext.drop)
JSON_WITH_COMMENTS = Format(jsontext.load, jsontext.put, jsontext.drop)
TOML = Format(_load_toml, _change_toml, _change_toml)
