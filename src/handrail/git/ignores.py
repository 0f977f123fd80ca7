"""What git ignores."""

from __future__ import annotations

import os
from collections.abc import Iterable

from handrail.git import process, repository


def ignored(paths: Iterable[str]) -> set[str]:
    """Return those of the absolute paths that git ignores, whether they exist or not."""
    found: set[str] = set()
    for top, own in repository.by_top(paths).items():
        # git gives up on the whole list if one path lies beyond a link.
        real = os.path.realpath(top)
        linked = {one for one in set(map(os.path.dirname, own)) if os.path.realpath(one) != real + one[len(top) :]}
        names = {"./" + repository.name_in(top, path): path for path in own if os.path.dirname(path) not in linked}
        # What does not exist may become a folder, which `build/` would match.
        names |= {name + "/": path for name, path in names.items() if not os.path.lexists(path)}
        answer = process.ask(top, "check-ignore", "-z", "--stdin", stdin="".join(f"{name}\0" for name in names))
        found.update(names[name] for name in (answer or "").split("\0") if name in names)
    return found
