"""The package, installed away from this checkout."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import handrail
from tests.support.page import read_page
from tests.support.programs import require

ROOT = Path(__file__).parents[1]
SOURCES = ("pyproject.toml", "README.md", "LICENSE", ".gitignore")


def run(*argv, **options):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(box):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", box.tmp)
    return next(box.tmp.glob("*.whl"))


def as_git_url(box):
    require("git")
    for args in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        box.git(*args)
    return f"git+{box.project.as_uri()}"


@pytest.mark.parametrize("published", [as_wheel, as_git_url])
def test_an_installed_copy_runs_the_demo_and_guards_dsh(box, published):
    shutil.copytree(ROOT / "src", box.project / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in SOURCES:
        shutil.copy(ROOT / name, box.project)
    place = box.root / "venv"
    venv.create(place, symlinks=os.name != "nt")
    folders = sysconfig.get_paths("venv", {"base": place, "platbase": place})
    # It borrows this Python's dependencies, so that the test needs no network. Its own packages come first.
    Path(folders["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python = shutil.which("python", path=folders["scripts"])
    flags = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", *flags, published(box))
    shutil.rmtree(box.project / "src")

    new, old = (shutil.which(name, path=folders["scripts"]) for name in ("handrail", "dsh-safety"))
    assert run(python, "-c", "import handrail; print(handrail.__file__)").startswith(str(place))
    assert run(new, "demo").endswith("No work was lost.\n")
    with subprocess.Popen([new, "demo", "--open", "--no-browser"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert "Rewind this turn" in read_page(demo.stdout.readline())
        finally:
            demo.terminate()
    run(old, "install", "dsh")
    assert "answering" in run(new, "doctor", env=box.env | {"PATH": ""})


def test_the_public_names_stay():
    promised = {
        "Agent",
        "Call",
        "Edit",
        "Guard",
        "HandrailError",
        "Opaque",
        "Patch",
        "Read",
        "Remove",
        "Run",
        "Verdict",
    }
    assert {getattr(handrail, name).__name__ for name in handrail.__all__} >= promised


@pytest.mark.parametrize(
    ("platform", "machine", "is_held_back"),
    [("darwin", "x86_64", True), ("darwin", "arm64", False), ("linux", "x86_64", False)],
)
def test_only_an_intel_mac_is_held_to_a_cryptography_that_has_a_wheel_for_it(platform, machine, is_held_back):
    listed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"])
    system = {"sys_platform": platform, "platform_machine": machine}
    limits = [one.specifier for one in listed if one.name == "cryptography" and one.marker.evaluate(system)]
    assert any("49.0.0" not in limit for limit in limits) == is_held_back
