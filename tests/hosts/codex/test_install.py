"""Installing into Codex's TOML."""

import tomllib

import pytest

from handrail.hosts.codex.install import install, uninstall

CODEX_CONFIG = "~/.codex/config.toml"


@pytest.mark.parametrize(
    "config",
    [
        '# Mine.\nmodel = "o" # why\n',
        'model = "o"',
        '\ufeffmodel = "o"\r\n\r\n[mcp_servers.other]\r\ncommand = "x"\r\n\r\n[features]\r\na = true\r\n',
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\nmodel = "o"\n',
        "[mcp_servers]\n# none yet\n",
    ],
)
def test_codexs_config_gains_only_the_server(box, config):
    path = box.write(CODEX_CONFIG, config)
    install(box.locations)
    now, before = tomllib.loads(path.read_text("utf-8-sig")), tomllib.loads(config.lstrip("\ufeff"))
    assert now["mcp_servers"].pop("handrail")["args"][-3:] == ["mcp", "--state", str(box.state)]
    assert now == {"mcp_servers": {}} | before
    assert "nothing changed" in install(box.locations)[0]
    uninstall(box.locations)
    assert path.read_bytes() == config.encode()


def test_comments_added_below_our_table_survive_uninstalling(box):
    path = box.write(CODEX_CONFIG, 'model = "o"\n')
    install(box.locations)
    later = '\n# For work.\n[profiles.work]\nmodel = "p"\n'
    path.write_bytes(path.read_bytes() + later.encode())
    uninstall(box.locations)
    assert path.read_text() == 'model = "o"\n' + later


def test_codexs_trust_is_left_to_the_person(box):
    assert "trust" in install(box.locations)[-1]
    assert "trusted_hash" not in box.path(CODEX_CONFIG).read_text("utf-8")
