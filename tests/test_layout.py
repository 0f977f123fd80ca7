"""A host is one folder. `lint-imports` checks the layers."""

import re
from pathlib import Path

import pytest

import handrail
from handrail.hosts.registry import SPECS

PACKAGE = Path(handrail.__file__).parent


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
def test_no_module_outside_a_hosts_folder_and_the_registry_names_that_host(spec):
    folder = PACKAGE.joinpath(*spec.package.split(".")[1:])
    words = {spec.name, spec.title, spec.program, spec.home_variable, folder.name}
    name = re.compile(rf"(?<![a-z])({'|'.join(map(re.escape, words))})(?![a-z])", re.IGNORECASE)
    others = [
        file for file in PACKAGE.rglob("*.py") if folder not in file.parents and file != PACKAGE / "hosts/registry.py"
    ]
    assert [
        f"{file.relative_to(PACKAGE)}: {line.strip()}"
        for file in others
        for line in file.read_text("utf-8").splitlines()
        if name.search(line)
    ] == []
