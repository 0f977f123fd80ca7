"""The templates' environment. Whatever they print is text, unless it is `Markup`."""

from __future__ import annotations

import datetime
import os

import jinja2
from markupsafe import Markup

from handrail import wording
from handrail.hosts.registry import SPECS
from handrail.render.lines import DOUBTS

_TITLES = {spec.name: spec.title for spec in SPECS}


def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("handrail.web"),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters.update(size=wording.size, moment=wording.moment, counted=_counted, clock=_clock, day=_day)
    made.filters.update(agent=lambda host: _TITLES.get(host, host), basename=os.path.basename, split_path=_split_path)
    made.globals.update(DOUBTS=DOUBTS)
    return made


def _printable(value: object) -> object:
    """A character that would hide or reorder text is spelt out, and so is a byte of a name that is not UTF-8."""
    if not isinstance(value, str) or isinstance(value, Markup) or value.isprintable():
        return value
    return "\n".join(map(wording.escaped, value.expandtabs(4).split("\n")))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {wording.counted(count, noun).partition(' ')[2]}"


def _split_path(name: str) -> tuple[str, str]:
    folder, separator, last = name.rpartition(os.sep)
    return folder + separator, last


def _clock(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(seconds).strftime("%H:%M")


def _day(seconds: float) -> str:
    day, today = datetime.date.fromtimestamp(seconds), datetime.date.today()
    name = f"{day:%A}, {day.day} {day:%B}" + ("" if day.year == today.year else f" {day.year}")
    return {0: "Today", 1: "Yesterday"}.get((today - day).days, name)
