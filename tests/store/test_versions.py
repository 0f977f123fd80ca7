import pytest

from handrail.store import blobs, versions
from handrail.store.blobs import UnsavableError
from handrail.store.versions import Kind, Version
from tests.support.scanning import noise


@pytest.fixture
def while_read(monkeypatch):
    """Have something happen each time that content has been read."""

    def arrange(happen):
        for original in (blobs.Writer.add, blobs.Writer.add_large):

            def add_and_go_on(*args, add=original, **how):
                digest = add(*args, **how)
                happen()
                return digest

            monkeypatch.setattr(blobs.Writer, original.__name__, add_and_go_on)

    return arrange


@pytest.mark.parametrize("size", [10, blobs.SMALL + 1])
def test_a_file_that_never_stops_growing_is_saved_as_far_as_it_had_got(box, store, while_read, size):
    path = box.write("log", noise(size))
    with path.open("ab", buffering=0) as file:
        while_read(lambda: file.write(b"more"))
        version = versions.save_version(store, path)
    assert (blobs.read(store, version.digest), version.size) == (noise(size), size)


@pytest.mark.parametrize("size", [10, blobs.SMALL + 1])
@pytest.mark.parametrize("rewrites", [1, versions.ATTEMPTS])
def test_a_file_that_is_rewritten_while_it_is_read_is_saved_whole_or_not_at_all(box, store, while_read, size, rewrites):
    path, seeds = box.write("a", noise(size)), list(range(rewrites, 0, -1))
    while_read(lambda: seeds and path.write_bytes(noise(size + (seed := seeds.pop()), seed)))
    if rewrites < versions.ATTEMPTS:
        assert blobs.read(store, versions.save_version(store, path).digest) == path.read_bytes()
    else:
        with pytest.raises(UnsavableError, match="kept changing"):
            versions.save_version(store, path)


@pytest.mark.parametrize("version", [None, Version(Kind.FILE, "d", 1, 0o644, 2), Version(Kind.LINK, target="\udcff")])
def test_a_version_comes_back_from_its_column(version):
    assert versions.from_column(versions.to_column(version)) == version


def test_a_column_of_format_1_is_read():
    assert versions.from_column('["file", "d", 1, 420, 2, null]') == Version(Kind.FILE, "d", 1, 0o644, 2)
