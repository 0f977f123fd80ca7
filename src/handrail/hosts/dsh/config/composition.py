"""Applying layers to one another, as DSH's loader does, to get the rows that it would mount."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from handrail.hosts.dsh.config.documents import Expression, Fields
from handrail.hosts.dsh.config.findings import Fault, Grade, Position
from handrail.hosts.dsh.config.profiles import PatchLayer


@dataclass(slots=True)
class ComposedRow:
    values: dict[str, Any]
    place: Position  # where it is inserted
    bundle: str | None
    parent: ComposedRow | None
    changed: dict[str, Position] = field(default_factory=dict)

    @property
    def id(self) -> str | None:
        return str(self.values["id"]) if self.values.get("id") else None

    @property
    def module(self) -> str | None:
        return name if isinstance(name := self.values.get("name"), str) and name else None

    @property
    def disabled(self) -> bool | None:
        """Return None if that depends on an expression."""
        value = self.values.get("disabled")
        own = None if isinstance(value, Expression) else value not in (None, False, "")
        above = self.parent.disabled if self.parent else False
        return own or (own if above is False else above)

    def source(self, key: str) -> Position:
        """Return where the value of `key` was last set."""
        return self.changed.get(key, self.place)


@dataclass(slots=True)
class Composition:
    inserted: list[ComposedRow] = field(default_factory=list)
    by_id: dict[str, ComposedRow] = field(default_factory=dict)  # of two rows with one id, the later
    ignored: list[Fault] = field(default_factory=list)

    @property
    def mounted(self) -> list[ComposedRow]:
        """Return the rows that are neither displaced nor sure to be disabled."""
        return [row for row in self.inserted if self.by_id.get(row.id or "", row) is row and not row.disabled]


def compose(layers: Iterable[PatchLayer]) -> Composition:
    composed = Composition()
    for layer in layers:
        for entry in layer.entries:
            if why := _apply(composed, entry, layer.bundle):
                cause = f"DSH ignores this entry: {why}"
                composed.ignored.append(Fault(Grade.HARMLESS, "row", entry.place, cause, "correct it, or remove it"))
    return composed


def _apply(composed: Composition, entry: Fields, bundle: str | None) -> str | None:
    """Apply one entry, or return why it is ignored."""
    wanted = str(entry.get("id") or "")
    target = composed.by_id.get(wanted)
    if wanted and target is None:
        return f"no earlier layer inserts a row {wanted}"
    if entry.get("insert") is not None:
        if target and not target.values.get("group"):
            return f"the row {wanted} is not a group"
        _insert(composed, entry["insert"], entry.place, bundle, target)
    elif target is None:
        return "it has neither `id` nor `insert`"
    elif entry.get("name") and entry["name"] != target.module:
        return f"the row {wanted} is named {target.module}, not {entry['name']}"
    else:
        for key in entry.keys() - {"id", "name", "insert"}:
            target.values[key], target.changed[key] = entry[key], entry.place
    return None


def _insert(
    composed: Composition, rows: list[Any], place: Position, bundle: str | None, parent: ComposedRow | None
) -> None:
    for written in rows:
        fields = written if isinstance(written, Fields) else Fields(place)  # only a group can hold anything else
        row = ComposedRow(dict(fields), fields.place, bundle, parent)
        composed.inserted.append(row)
        if row.id:
            composed.by_id[row.id] = row
        if fields.get("group") and isinstance(fields.get("config"), list):
            _insert(composed, fields["config"], row.place, bundle, row)


def own_row(layers: list[PatchLayer], row_id: str) -> ComposedRow:
    """Return one of Handrail's rows. Overrides count before it is installed, and whichever package they name."""
    nowhere = Position("")
    absent = PatchLayer("", [Fields(nowhere, insert=[Fields(nowhere, id=row_id)])])

    def unnamed(entry: Fields) -> Fields:
        return Fields(entry.place, **entry | {"name": None}) if entry.get("id") == row_id else entry

    lenient = (replace(layer, entries=list(map(unnamed, layer.entries))) for layer in layers)
    return compose([absent, *lenient]).by_id[row_id]


def row_config(layers: list[PatchLayer], row_id: str) -> tuple[Position, Any] | None:
    """Return the config of one of Handrail's rows without its expressions, and where it is set."""
    row = own_row(layers, row_id)
    config = row.values.get("config")
    if row.disabled or config is None or isinstance(config, Expression):
        return None
    return row.source("config"), _known(config)


def _known(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _known(item) for name, item in value.items() if not isinstance(item, Expression)}
    if isinstance(value, list):
        return [item for item in value if not isinstance(item, Expression)]
    return value
