"""What of the history an agent may see: content only from its own workspace, and never that of a secret file."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable

from handrail import secrets
from handrail.actions.session import Session
from handrail.paths import within
from handrail.policy import protected
from handrail.store import versions
from handrail.store.versions import Kind, Version
from handrail.system import files

SECRET = "a secret file, so its content is not shown"
OUTSIDE = "outside the workspace, so its content is not shown"


class Visibility:
    """The person sees everything."""

    def __init__(self, session: Session) -> None:
        self._workspace = session.workspace if session.caller else None
        known = protected.never_copied(session.locations)
        self._credentials = {form for path in known for form in (path, os.path.realpath(path))}

    def withheld(self, path: str, seen: Iterable[Version | None], contents: Iterable[bytes | None] = ()) -> str | None:
        """Say why the asker is shown nothing of these versions of a path, which have these contents."""
        if self._workspace is None:
            return None
        if not within(path, self._workspace):
            return OUTSIDE
        return SECRET if self.is_secret(path, seen, contents) else None

    def is_secret(self, path: str, seen: Iterable[Version | None], contents: Iterable[bytes | None] = ()) -> bool:
        """A file that the person has since made private is secret in its earlier versions too."""
        return (
            secrets.has_secret_name(path)
            or any(within(path, credential) for credential in self._credentials)
            or any(map(_is_private, (*seen, versions.stat_version(path))))
            or any(secrets.holds_private_key(content) for content in contents if content)
        )

    def shows_prompts_of(self, workspace: str) -> bool:
        return self._workspace in (None, workspace)


def _is_private(version: Version | None) -> bool:
    if files.WINDOWS or version is None or version.kind is not Kind.FILE:
        return False
    return not version.mode & (stat.S_IRGRP | stat.S_IROTH)
