"""What of the history an agent may see: content only from its own workspace, and never that of a secret file."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from handrail import secrets
from handrail.actions.session import Session
from handrail.history import changes
from handrail.history.timeline import Turn
from handrail.paths import within
from handrail.policy import protected
from handrail.store import versions
from handrail.store.versions import Kind, Version, same_content
from handrail.system import files

SECRET = "a secret file, so its content is not shown"
OUTSIDE = "outside the workspace, so its content is not shown"


class Visibility:
    """The person sees everything."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._workspace = session.workspace if session.caller else None

    def is_near(self, path: str) -> bool:
        """Tell whether a path lies where the asker may look."""
        return self._workspace is None or within(path, self._workspace)

    def withheld(self, path: str, seen: Iterable[Version | None], contents: Iterable[bytes | None] = ()) -> str | None:
        """Say why the asker is shown nothing of these versions of a path, which have these contents."""
        if self._workspace is None:
            return None
        if not self.is_near(path):
            return OUTSIDE
        return SECRET if self.is_secret(path, seen, contents) else None

    def is_secret(self, path: str, seen: Iterable[Version | None], contents: Iterable[bytes | None] = ()) -> bool:
        """A file that the person has since made private is secret in its earlier versions too."""
        seen = list(seen)
        return (
            self._has_secret_name(path)
            or any(map(_is_private, (*seen, versions.stat_version(path))))
            or any(map(self._was_secret, seen))
            or any(secrets.holds_private_key(content) for content in contents if content)
        )

    def shows_prompts_of(self, workspace: str) -> bool:
        return self._workspace in (None, workspace)

    def shown(self, turn: Turn) -> Turn:
        return turn if self.shows_prompts_of(turn.workspace) else replace(turn, prompt="")

    def _has_secret_name(self, path: str) -> bool:
        *folders, name = path.split(os.sep)
        return (
            secrets.has_secret_name(path)
            or (".git" in folders and name in ("config", "config.worktree"))  # an address there may hold a token
            or any(protected.matches(path, pattern) for pattern in self._credentials)
        )

    def _was_secret(self, version: Version | None) -> bool:
        """Tell whether the same content has been a secret file's, before or after a rename or a copy."""
        if not (version and version.digest and version.size):
            return False
        alike = changes.select(self._session.store, "old_digest = ?1 OR new_digest = ?1", version.digest)
        sides = ((one.path, side) for one in alike for side in (one.old, one.new))
        return any(
            self._has_secret_name(path) or _is_private(side) for path, side in sides if same_content(side, version)
        )

    @cached_property
    def _credentials(self) -> set[str]:
        known = protected.never_copied(self._session.locations)
        return {form for path in known for form in (path, os.path.realpath(path))}


def _is_private(version: Version | None) -> bool:
    if files.WINDOWS or version is None or version.kind is not Kind.FILE:
        return False
    return not version.mode & (stat.S_IRGRP | stat.S_IROTH)
