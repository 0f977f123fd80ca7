import os
import tarfile
import zipfile

import pytest

from tests.support.tables import assert_foreseen, assert_real, rows

UNPACKED = "overwrite notes.txt, overwrite src/app.py, create new/"
UNPACKING = {
    "tar xzf a.tgz": UNPACKED,
    "tar --extract --file=a.tgz": UNPACKED,
    "tar --list -f a.tgz": "",
    "tar tf a.tgz | xargs rm -f": "delete notes.txt, delete src/app.py",
    "tar -xOf a.tgz": "",
    "tar -xkf a.tgz": "create new/",
    "tar -xf a.tgz src": "overwrite src/app.py",
    "tar -xf a.tgz --exclude=src --exclude '*.txt'": "create new/",
    "tar -xf a.tgz -C src --strip-components=1": "overwrite src/app.py, create src/thesis.tex",
    "tar -xf a.tgz -C shared --strip-components 1 new": "overwrite ~/Documents/thesis.tex",
    "tar -xf a.tgz -C missing": "",
    "tar -xf missing.tgz": "",
    "unzip -o a.zip": UNPACKED,
    "unzip -qn a": "create new/",
    "unzip -l a.zip": "",
    "unzip -o a.zip -x 'src/*' 'new/*'": "overwrite notes.txt",
    "unzip -oj a.zip 'new/*' -d shared": "overwrite ~/Documents/thesis.tex",
    "7z x -y a.zip": UNPACKED,
    "7z l a.zip": "",
}
PACKING = {
    "tar czf b.tgz src": "create b.tgz",
    "tar --create --file=b.tar src": "create b.tar",
    "tar -cf src/*": "overwrite src/app.py",
    "tar -rf b.tar notes.txt": "create b.tar",
    "tar cf b.tar --remove-files drafts": "create b.tar, delete drafts/",
    "tar -C src -cf b.tar . && tar -xf b.tar -C empty": "create b.tar, create empty/app.py, create empty/util.py",
    "tar c notes.txt | tar x -C shared": "create ~/Documents/notes.txt",
    "zip -qr b src": "create b.zip",
    "zip -m a.zip notes.txt": "modify a.zip, delete notes.txt",
    "zip -r b.zip src -x '*/util.py' && unzip -oDD b.zip": "create b.zip, overwrite src/app.py",
    "7z a -sdel b.7z drafts": "create b.7z, delete drafts/",
}
COMPRESSING = {
    "gzip notes.txt": "create notes.txt.gz, delete notes.txt",
    "gzip -k9 notes.txt": "create notes.txt.gz",
    "gzip -c notes.txt": "",
    "gzip -r drafts": "create drafts/plan.md.gz, delete drafts/plan.md",
    "gzip alias.tex": "",
    "gunzip a.tgz": "create a.tar, delete a.tgz",
    "xz notes.txt": "create notes.txt.xz, delete notes.txt",
    "zstd -q notes.txt": "create notes.txt.zst",
    "gzip -k notes.txt; gunzip notes.txt.gz": "create notes.txt.gz",
    "gzip < .env > notes.txt.gz; gunzip -f notes.txt.gz": "create notes.txt.gz, overwrite notes.txt",
}
UNLISTED = {
    "mystery | tar xz -C ~/Documents": "overwrite ~/Documents/?, incomplete",
    "tar xf notes.txt -C drafts": "overwrite drafts/?, incomplete",
    "tar xf a.tgz -C drafts --transform s/a/b/": "overwrite drafts/?, incomplete",
}


@pytest.fixture(autouse=True)
def archives(box, files):
    with tarfile.open(box.path("a.tgz"), "w:gz") as tar, zipfile.ZipFile(box.path("a.zip"), "w") as archive:
        for name in ("notes.txt", "src/app.py", "new/thesis.tex"):
            member = tarfile.TarInfo(name)
            member.mtime = 1_700_000_000
            member.uid, member.gid = os.getuid(), os.getgid()
            tar.addfile(member)
            archive.writestr(name, "new")


@rows(UNPACKING | PACKING | COMPRESSING)
def test_an_archive_touches_the_members_that_it_holds(box, command, expected):
    assert_real(box, command, expected)


@rows(UNLISTED)
def test_an_archive_that_cannot_be_listed_is_bounded_by_its_folder(box, command, expected):
    assert_foreseen(box, command, expected)
