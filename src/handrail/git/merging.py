"""Merging three versions of a text, which git does outside any repository."""

from __future__ import annotations

import os
import tempfile

from handrail.git import process
from handrail.git.process import GitError


def merged(ours: bytes, *, base: bytes, other: bytes) -> bytes | None:
    """Return `ours` with the changes from `base` to `other`, or None if they conflict.

    Raises GitError if git cannot be run, and OSError if there is no room for the three copies.
    """
    with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
        for name, content in (("ours", ours), ("base", base), ("other", other)):
            with open(os.path.join(folder, name), "wb") as file:
                file.write(content)
        try:
            process.tell(folder, "merge-file", "--quiet", "ours", "base", "other")
        except GitError:
            if process.settings(folder) is None:
                raise
            return None
        with open(os.path.join(folder, "ours"), "rb") as result:
            return result.read()
