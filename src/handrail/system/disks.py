"""What kind of disk a folder is on."""

from __future__ import annotations

import os

import psutil

from handrail.paths import within

_NETWORK = frozenset({
    "9p", "afpfs", "afs", "beegfs", "ceph", "cifs", "davfs", "drvfs", "fuse.glusterfs", "fuse.rclone", "fuse.sshfs",
    "gpfs", "lustre", "nfs", "nfs4", "smb3", "smbfs", "vboxsf", "webdav",
})  # fmt: skip


def network_kind(folder: str) -> str | None:
    """Return the name of the network file system that holds `folder`, if one does."""
    real = os.path.realpath(folder)
    if real.startswith("\\\\"):  # which is also what a mapped drive resolves to
        return "SMB"
    around = [mount for mount in psutil.disk_partitions(all=True) if within(real, mount.mountpoint)]
    nearest = max(reversed(around), key=lambda mount: len(mount.mountpoint), default=None)  # the later one covers
    return nearest.fstype if nearest and nearest.fstype in _NETWORK else None
