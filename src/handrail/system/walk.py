"""Listing a folder and walking a tree. No link is followed, and nothing is fetched from the cloud."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator

from handrail.system import files


def walk(top: str, enters: Callable[[str], bool] = lambda _: True) -> Iterator[tuple[str, os.stat_result | OSError]]:
    """Yield what is at and under `top`, the shallowest first. `enters` is asked about each folder, `top` included.

    A folder that cannot be listed is yielded a second time, with the error.
    """
    try:
        status = files.status(top)
    except OSError as error:
        yield top, error
        return
    waiting = deque([(top, status)] if status else [])
    while waiting:
        path, found = waiting.popleft()
        yield path, found
        if files.is_folder(found) and not files.is_placeholder(found) and enters(path):
            try:
                waiting += ((os.path.join(path, name), one) for name, one in list_folder(path).items())
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                yield path, error


def list_folder(folder: str) -> dict[str, os.stat_result]:
    """Return the `lstat` of each name in a folder."""
    # Through a descriptor, the system need not resolve the folder's path again for each name in it.
    descriptor = None if files.WINDOWS else os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        found = {}
        # Windows' own listing lacks the file's id, without which two files that swap names can look unchanged.
        for name in os.listdir(folder if descriptor is None else descriptor):
            try:
                found[name] = os.lstat(os.path.join(folder, name) if descriptor is None else name, dir_fd=descriptor)
            except FileNotFoundError:
                continue
        return found
    finally:
        if descriptor is not None:
            os.close(descriptor)


def subfolders(folder: str) -> list[str]:
    """Return the paths of the folders in a folder, without the cost of examining its files."""
    with os.scandir(folder) as entries:
        found = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    return [entry.path for entry in found if not (files.WINDOWS and files.is_link(entry.stat(follow_symlinks=False)))]
