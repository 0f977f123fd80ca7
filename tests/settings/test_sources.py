import pytest

from handrail.errors import ConfigError
from handrail.settings.sources import SettingsSource
from handrail.settings.values import Layer, Settings


def loaded(box, toml, *layers):
    box.configure(toml)
    return SettingsSource(box.locations.config, [Layer("a row", values) for values in layers]).settings(
        box.locations, "", None
    )


def test_the_defaults_need_no_file(box):
    settings = SettingsSource(box.locations.config).settings(box.locations, "", None)
    limits = (settings.max_files_per_turn, settings.max_mutations_per_turn, settings.max_payload_bytes_per_turn)
    assert (limits, settings.mode, settings.approval_ttl_ms) == ((50, 200, 1024**2), "undoable", 300000)


def test_a_later_layer_wins_setting_by_setting(box):
    settings = loaded(box, "maxFilesPerTurn = 5\nmode = 'undoable'", {"maxFilesPerTurn": 2})
    assert settings == Settings(max_files_per_turn=2, mode="undoable")


@pytest.mark.parametrize(
    ("old", "meaning"),
    [
        ({"allowRecursiveDeletes": True}, Settings(mode="cooperative")),
        ({"allowRecursiveDeletes": False}, Settings()),
        ({"blockDeleteRoots": ["~/a"]}, Settings(confirm_delete_roots=("~/a",))),
        ({"blockDeleteRoots": ["~/a"], "confirmDeleteRoots": ["~/b"]}, Settings(confirm_delete_roots=("~/b",))),
    ],
)
def test_old_names_keep_their_meaning(box, old, meaning):
    assert loaded(box, "", old) == meaning


@pytest.mark.parametrize(
    "saved",
    ["\ufeffblockWriteRoots = ['~/论文']\r\n", "# 注释\nblockWriteRoots = [\n  '~/论文',\n]"],
    ids=["bom", "comment"],
)
def test_a_file_reads_the_same_however_it_was_saved(box, saved):
    assert loaded(box, saved).block_write_roots == ("~/论文",)


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("maxFilesPerTurn = 0", "maxFilesPerTurn"),
        ("maxFilesPerTurn = 1.5", "maxFilesPerTurn"),
        ("maxFilesPerTurn = true", "maxFilesPerTurn"),
        ("maxFilesPerTurn = '12'", "maxFilesPerTurn"),
        ("blockWriteRoots = '/mnt/data'", "blockWriteRoots"),
        ("blockWriteRoots = ['data']", "must be absolute"),
        ("mode = 'cooperate'", "one of cooperative, strict, undoable"),
        ("maxFilePerTurn = 3", "did you mean maxFilesPerTurn"),
        ("allowRecursiveDeletes = 'no'", "allowRecursiveDeletes"),
        ("mode = ", "line 1"),
        ("# café".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_setting_is_an_error_that_names_it(box, toml, named):
    with pytest.raises(ConfigError, match=rf"config\.toml.*{named}"):
        loaded(box, toml if isinstance(toml, bytes) else toml + "\n")
