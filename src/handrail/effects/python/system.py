"""What Python does to files and processes: open, os, shutil, pathlib, tempfile and subprocess."""

from __future__ import annotations

import os
import sys
from functools import partial

from handrail.effects.code import files, processes
from handrail.effects.code.library import Function, LibraryCall, Table, each, nothing_known
from handrail.effects.code.operators import unlisted
from handrail.effects.code.values import Items, Library, Object, Output, Value, items, text, truth
from handrail.effects.command import UNKNOWN, Outcome
from handrail.effects.disk import NodeKind

_OPEN_FLAGS = {"O_RDONLY": "", "O_WRONLY": "+", "O_RDWR": "+", "O_CREAT": "a", "O_TRUNC": "w", "O_EXCL": "x"}
_ARCHIVE_ENDINGS = {"gztar": "tar.gz", "bztar": "tar.bz2", "xztar": "tar.xz"}


def _open(request: LibraryCall) -> Value:
    if isinstance(handle := request.get(0), Object) and handle.kind == "file":
        return handle
    return files.opened(request, files.path(request), request.text(1, "mode", "flags", default="r"))


def _open_packed(request: LibraryCall) -> Value:
    """Open an archive or a compressed file, whose content is not followed."""
    files.opened(request, files.path(request), request.text(1, "mode", default="r")[:1])
    return Object("archive", {"#text": files.path(request)})


def _extract(request: LibraryCall) -> None:
    archive, folder = request.text(0, "filename"), request.text(1, "path", "extract_dir", default=".")
    request.sim.make_folder(request.cwd, folder, parents=True)
    is_zip = archive.endswith((".zip", ".whl"))
    argv = ["unzip", "-o", archive, "-d", folder] if is_zip else ["tar", "-xf", archive, "-C", folder]
    processes.spawn(request, Items(list(argv)))


def _make_archive(request: LibraryCall) -> str:
    form = request.text(1, "format")
    name = f"{request.text(0, 'base_name')}.{_ARCHIVE_ENDINGS.get(form, form)}"
    request.sim.write(request.cwd, name, parents=True)
    return name


def _remove_tree(request: LibraryCall) -> None:
    """`rmtree` refuses a file and a link."""
    if request.sim.disk.kind(request.cwd, files.path(request), follow=False) in (NodeKind.FOLDER, None):
        files.remove_tree(request)


def _unlink_unknown(request: LibraryCall) -> Value:
    """`unlink` on an object that is not known is pathlib's, if that is imported."""
    if request.machine.state.get("imported pathlib") and request.arguments == [UNKNOWN]:
        files.remove(request)
    return UNKNOWN


def _into_folder(operation: Function) -> Function:
    """Wrap an operation that puts the source inside a destination that is a folder."""

    def apply(request: LibraryCall) -> Value:
        source, target = files.path(request), files.path(request, 1)
        if request.sim.disk.is_folder(request.cwd, target):
            target = os.path.join(target, os.path.basename(source.rstrip("/")))
            if operation is not files.copy and request.sim.disk.find(request.cwd, target):
                return target  # `move` refuses to replace it
        return operation(request.about(source, target))

    return apply


def _move(request: LibraryCall) -> Value:
    """A folder that cannot be renamed is copied, which makes the folders above it."""
    is_folder = request.sim.disk.is_folder(request.cwd, files.path(request))
    move = files.with_parents(files.rename, 1) if is_folder else files.rename
    return move(request)


def _copy_tree(request: LibraryCall) -> Value:
    if request.allows("dirs_exist_ok") or not request.sim.disk.find(request.cwd, files.path(request, 1)):
        files.with_parents(files.copy, 1)(request)
    return request.get(1, "dst")


def _temporary_folder(request: LibraryCall) -> str:
    return files.temporary(request, request.text(2, "dir"), NodeKind.FOLDER)


def _temporary_directory(request: LibraryCall) -> Object:
    name = _temporary_folder(request)
    cleanup = Library("shutil.rmtree", (name,))
    return Object("instance", {"name": name, "cleanup": cleanup, "#entered": name, "#exit": cleanup})


def _temporary_file(request: LibraryCall) -> Object:
    return files.opened(request, files.temporary(request, text(request.option("dir") or ""), NodeKind.FILE), "w")


def _descriptor_and_name(request: LibraryCall) -> Items:
    handle = _temporary_file(request)
    return Items([handle, handle.fields["name"]])


def _within_folder(request: LibraryCall) -> Object:
    back = Library("os.chdir", (request.cwd,))
    processes.change_folder(request)
    return Object("instance", {"#exit": back})


def _in_place(request: LibraryCall) -> Value:
    given = request.get(0, "files", default=Items(list(request.machine.command.args)))
    if truth(request.get(1, "inplace")) is not False:
        for name in [given] if isinstance(given, str) else items(given).values:
            files.opened(request, text(name), "r+")
    return UNKNOWN


def _save(request: LibraryCall) -> Value:
    """A method that data and image libraries have, which writes the file that it is given."""
    if isinstance(name := request.get(1, "path", "fname", "path_or_buf"), str) and "." in name:
        files.overwrite(request.about(name))
    return unlisted(request)


def _start(request: LibraryCall) -> Outcome:
    argv = request.get(0, "args", "cmd", "command")
    if request.allows("shell"):
        return processes.shell(request, text(argv.values[0] if isinstance(argv, Items) and argv.values else argv))
    return processes.spawn(request, Items([argv]) if isinstance(argv, str) else argv)


def _run(request: LibraryCall) -> Value:
    return Output(_start(request).output)


def _system(request: LibraryCall) -> Value:
    outcome = processes.shell(request, request.text(0, "command", "cmd"))
    if request.name == "os.system":
        return UNKNOWN
    output = outcome.output()
    return files.reader(request, output) if request.name == "os.popen" else output.removesuffix("\n")


LIBRARY: Table = {
    **each("", "open io.open codecs.open os.open os.fdopen Path.open", _open),
    **each("", "gzip.open bz2.open lzma.open tarfile.open zipfile.ZipFile", _open_packed),
    **each("", "archive.extractall shutil.unpack_archive", _extract),
    **each("", "os.remove os.unlink Path.unlink", files.remove),
    **each("", "os.rmdir os.removedirs Path.rmdir", files.remove_empty),
    **each("", "os.rename os.replace Path.rename Path.replace", files.rename),
    **each("", "os.chmod os.chown os.utime shutil.chown Path.chmod", files.chmod),
    **each("", "os.truncate numpy.savetxt cv2.imwrite matplotlib.pyplot.savefig", files.overwrite),
    **each("", "os.system os.popen subprocess.getoutput asyncio.create_subprocess_shell", _system),
    **each("", "sys.exit exit quit os._exit", processes.leave),
    **each("?.", "to_csv to_excel to_json to_parquet to_pickle savefig save", _save),
    **each("Path.", "read_text read_bytes", files.read),
    **each("Path.", "write_text write_bytes", files.write),
    **each("file.", "close flush", nothing_known),
    **each("file.", "seek truncate writelines", unlisted),
    **each("fileinput.", "input FileInput", _in_place),
    **each("shutil.", "copy copy2", _into_folder(files.copy)),
    **each("subprocess.", "run call check_call Popen", _run),
    "?.unlink": _unlink_unknown,
    "Path.mkdir": lambda request: files.make_folder(request, parents=request.allows("parents")),
    "Path.symlink_to": lambda request: files.symlink(request.about(request.get(1, "target"), request.get(0))),
    "Path.touch": files.touch,
    "asyncio.create_subprocess_exec": lambda request: _run(request.about(Items(list(request.arguments)))),
    "contextlib.chdir": _within_folder,
    "file.read": lambda request: files.content_of(request.get(0)),
    "file.readlines": lambda request: items(request.get(0)),
    "file.write": lambda request: files.write_to(request, request.get(0), request.get(1)),
    "os.chdir": processes.change_folder,
    "os.link": files.hard_link,
    "os.makedirs": partial(files.make_folder, parents=True),
    "os.mkdir": files.make_folder,
    "os.renames": files.with_parents(files.rename, 1),
    "os.symlink": files.symlink,
    "Output.communicate": lambda request: Items([request.text(0), UNKNOWN]),
    "shutil.copyfile": files.copy,
    "shutil.copytree": _copy_tree,
    "shutil.make_archive": _make_archive,
    "shutil.move": _into_folder(_move),
    "shutil.rmtree": _remove_tree,
    "subprocess.check_output": lambda request: _start(request).output(),
    "tempfile.NamedTemporaryFile": _temporary_file,
    "tempfile.TemporaryDirectory": _temporary_directory,
    "tempfile.gettempdir": processes.temporary_folder,
    "tempfile.mkdtemp": _temporary_folder,
    "tempfile.mkstemp": _descriptor_and_name,
    "tempfile.mktemp": lambda request: files.temporary(request, request.text(2, "dir"), NodeKind.FILE),
    "urllib.request.urlretrieve": lambda request: files.overwrite(request.about(request.get(1, "filename"))),
}

PROPERTIES: Table = {
    **{f"os.{flag}": lambda request: _OPEN_FLAGS[request.name[3:]] for flag in _OPEN_FLAGS},
    "os.environ": lambda request: processes.environment(request, "dict"),
    "os.name": lambda _: os.name,
    "sys.argv": lambda request: Items(list(request.machine.command.argv)),
    "sys.executable": lambda _: "python",
    "sys.platform": lambda _: sys.platform,
    "sys.stdin": lambda request: files.reader(request, processes.standard_input(request)),
}
