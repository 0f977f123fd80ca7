import json
import subprocess

import pytest

from tests.support.dsh_homes import build


@pytest.fixture
def home(box):
    """A healthy DSH home with one third-party plugin."""
    return build(box.dsh_home)


@pytest.fixture
def cli(capsys):
    """Run the CLI in this process, which is quicker than `box.handrail`."""
    from handrail.cli.main import run

    def handrail(*args):
        capsys.readouterr()
        code = run([str(arg) for arg in args])
        done = subprocess.CompletedProcess(args, code, *capsys.readouterr())
        done.data = json.loads(done.stdout) if "--json" in args else None
        return done

    return handrail
