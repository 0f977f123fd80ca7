"""A root that is scanned again and again, and what its trees hold."""

import os
import random

from handrail.settings import Settings
from handrail.store import blobs, scans, trees
from handrail.store.scope import Scope
from handrail.store.trees import Difference
from handrail.store.versions import Kind


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


class Root:
    def __init__(self, store, path):
        self.store, self.path = store, os.fspath(path)
        self.settings = Settings()
        self.tree = self.earlier = None

    def scan(self, *, named=(), changed=None, **scope):
        """Names are relative to the root."""
        changed = None if changed is None else set(map(self.absolute, changed))
        scope = Scope(changed, list(map(self.absolute, named)), **scope)
        with blobs.writing(self.store, self.settings) as writer:
            scan = scans.scan_root(writer, self.path, self.tree, scope)
        self.earlier, self.tree = self.tree, scan.tree
        return scan

    def absolute(self, name):
        return os.path.normpath(os.path.join(self.path, name))

    def entry(self, name):
        return trees.entry_at(self.store, self.tree, name)

    def saved(self):
        """Return the content of each file that is saved."""
        entries = trees.walk(self.store, self.tree)
        return {path: blobs.read(self.store, one.version.digest) for path, one in entries if one.version.digest}

    def compared(self):
        return list(trees.differences(self.store, self.earlier, self.tree))

    def changes(self):
        """Return what the last scan found, as (path, old, new)."""
        found = (one for one in self.compared() if isinstance(one, Difference))
        return [(one.path, self._shown(one.old), self._shown(one.new)) for one in found]

    def _shown(self, version):
        if version and version.kind is Kind.FILE:
            return blobs.read(self.store, version.digest) if version.digest else "unsaved"
        return version and version.kind.value
