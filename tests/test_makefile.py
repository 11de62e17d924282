"""`make install`, in a copy, with stand-ins for conda, venv and pip."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# It runs `-c` as the Python version in its name would, builds a venv out of itself, and logs all else.
PYTHON = f"""case $1$2 in
-c*) exec {sys.executable} -c "import sys; sys.version_info = (3, MINOR); $2";;
-mvenv) mkdir -p .venv/bin; cp "$0" .venv/bin/python;;
*) echo "3.MINOR $*" >> log; test ! -e offline;;
esac"""
CONDA = """mkdir -p .venv/bin; cp "$(command -v python3)" .venv/bin/python; echo "conda $*" >> log; test ! -e offline"""

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        (folder / "bin").mkdir()
        for name in ("Makefile", "pyproject.toml", "environment.yml"):
            shutil.copy(ROOT / name, folder)
        for tool in ("make", "cat", "cp", "grep", "mkdir", "rm", "touch"):
            (folder / "bin" / tool).symlink_to(shutil.which(tool))
        self.add("uname", "echo Linux")
        for name, minor in (("python3", 12), ("python3.13", 13), ("python3.10", 10), ("python3.15", 15)):
            self.add(name, PYTHON.replace("MINOR", str(minor)))

    def add(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def make(self, *arguments):
        """Whether it worked, what it said, and what it installed."""
        (self.folder / "log").write_text("")
        path = {"PATH": str(self.folder / "bin")}
        done = subprocess.run(["make", "-s", *arguments], cwd=self.folder, env=path, capture_output=True, text=True)
        return not done.returncode, done.stdout + done.stderr, (self.folder / "log").read_text().splitlines()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_pip_takes_cuda_torch_only_with_a_driver_and_says_so(checkout):
    worked, _, (torch, _) = checkout.make()
    assert worked
    assert "/whl/cpu torch>=" in torch
    shutil.rmtree(checkout.folder / ".venv")
    checkout.add("nvidia-smi", "true")
    worked, said, installed = checkout.make()
    assert (worked, "several GB" in said, len(installed)) == (True, True, 1)


def test_another_python_replaces_the_old_one_and_is_remembered(checkout):
    checkout.make()
    assert {line.split()[0] for line in checkout.make("PYTHON=python3.13")[2]} == {"3.13"}
    assert checkout.make("PYTHON=python3.13") == checkout.make() == (True, "", [])


@pytest.mark.parametrize("version", ["3.10", "3.15"])
def test_a_python_without_wheels_stops_before_anything_is_removed(checkout, version):
    checkout.make()
    worked, said, installed = checkout.make(f"PYTHON=python{version}")
    assert (worked, installed) == (False, [])
    assert f"This is Python {version}, and 3.11 to 3.14 is needed" in said
    assert (checkout.folder / ".venv" / "installed").exists()


def test_macos_needs_conda_and_takes_its_faiss(checkout):
    checkout.add("uname", "echo Darwin")
    worked, said, installed = checkout.make()
    assert (worked, "brew install micromamba" in said, installed) == (False, True, [])
    checkout.add("micromamba", CONDA)
    worked, _, installed = checkout.make()
    assert (worked, installed[1].endswith("conda-forge faiss-cpu")) == (True, True)
    assert "faiss" not in (checkout.folder / ".venv" / "requirements.txt").read_text()


@pytest.mark.parametrize("has_conda", [False, True])
def test_a_failed_install_can_be_tried_again_but_a_foreign_venv_is_left_alone(checkout, has_conda):
    if has_conda:
        checkout.add("micromamba", CONDA)
    (checkout.folder / "offline").touch()
    assert not checkout.make()[0]
    (checkout.folder / "offline").unlink()
    assert checkout.make()[0]
    shutil.rmtree(checkout.folder / ".venv")
    (mine := checkout.folder / ".venv" / "mine").mkdir(parents=True)
    worked, said, _ = checkout.make()
    assert (worked, "left alone" in said, mine.exists()) == (False, True, True)
