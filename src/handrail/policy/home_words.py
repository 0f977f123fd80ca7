"""What the person is told of the history of their home folder."""

from __future__ import annotations

from collections.abc import Sequence

from handrail.settings import Locations
from handrail.wording import counted, escaped, short_path, size

NAMED = 3


def introduction(locations: Locations, files: int, room: int) -> list[str]:
    state = escaped(short_path(locations.state, home=locations.home))
    return [
        "A history of your home folder is kept too: start-up files and settings, agents' skills and memory, your other "
        f"projects, and documents, newest first, up to {files:,} files and {size(room)}.",
        f"The copies are in {state}, unencrypted. Credentials, caches, toolchains and browser profiles are not copied.",
        "The setting `homeExclude` leaves more out, and `handrail config set saveHome false` turns this off.",
    ]


def workspace_is_home(*, is_kept: bool) -> str:
    if is_kept:
        limits = (
            "so only a selection of it is saved, once a turn. `handrail status` says how much, and "
            "`handrail explain --saved PATH` whether a file is covered"
        )
    else:
        limits = "and `saveHome` is off, so what a script or a build changes cannot be taken back"
    return f"Handrail: the workspace holds your whole home folder, {limits}. In a project's folder, all is saved."


def credentials_changed(found: Sequence[tuple[str, str]], home: str) -> str:
    """Each is a path, and what was done to it."""
    named = ", ".join(f"{short_path(path, home=home)} was {how}" for path, how in found[:NAMED])
    if len(found) > NAMED:
        named += f", and {counted(len(found) - NAMED, 'other')} changed or went"
    return escaped(f"Handrail: while that call ran, {named}. Credentials are never copied, so no rewind can undo that.")
