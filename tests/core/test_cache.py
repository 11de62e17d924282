"""Converting models, and mending the cache. A stand-in converter writes a network of one node."""

import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from filelock import FileLock
from safetensors import SafetensorError

from nscl_nl.errors import UserError
from nscl_nl.runtime import cache

CONVERTER = """import os, pathlib, sys, time
folder, home = pathlib.Path(sys.argv[3]), pathlib.Path(__file__).parent
(folder / "labels.json").write_text('["cat"]')
if os.environ.get("HANG"):
    from filelock import FileLock
    with FileLock(home / "alive"):
        (home / "started").touch()
        time.sleep(60)
import onnx.parser
network = '<ir_version: 9, opset_import: ["": 20]> g (float[1] input) => (float[1] out) {out = Neg(input)}'
onnx.save(onnx.parser.parse_model(network), folder / "detr.onnx")
with (home / "runs").open("a") as runs:
    runs.write("+")
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    (tmp_path / "stand_in.py").write_text(CONVERTER)
    (tmp_path / "model").mkdir()
    monkeypatch.setenv("NSCL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(cache, "CONVERTER", "stand_in")
    return str(tmp_path / "model")


def test_a_damaged_or_missing_file_is_made_again_and_nothing_else_is_touched(model, tmp_path):
    folder = cache.converted("detr", model)
    (folder / "notes.txt").write_text("mine")
    sound = {file.name: file.read_bytes() for file in folder.iterdir()}
    assert cache.converted("detr", model) == folder
    for damage in (lambda: os.truncate(folder / "detr.onnx", 30), (folder / "labels.json").unlink):
        damage()
        assert {file.name: file.read_bytes() for file in cache.converted("detr", model).iterdir()} == sound
    assert (tmp_path / "runs").read_text() == "+++"


def test_a_kill_ends_the_converter_too_and_the_next_run_works(model, tmp_path):
    script = "import sys; from nscl_nl.runtime import cache as c; c.CONVERTER = 'stand_in'; c.converted(*sys.argv[1:])"
    with subprocess.Popen(
        [sys.executable, "-P", "-c", script, "detr", model], env=os.environ | {"HANG": "1"}
    ) as parent:
        while not (tmp_path / "started").exists() and parent.poll() is None:
            time.sleep(0.02)
        parent.kill()
    assert len(list(cache.cache_folder().glob("*.partial"))) == 1
    with FileLock(tmp_path / "alive", timeout=10):  # the converter holds this for as long as it lives
        assert (cache.converted("detr", model) / "detr.onnx").exists()
    assert list(cache.cache_folder().glob("*.partial")) == []


def test_a_failed_conversion_gives_its_last_line(model, tmp_path):
    (tmp_path / "stand_in.py").write_text("raise ValueError('no such layer')")
    with pytest.raises(UserError, match=r"^Cannot prepare .*: ValueError: no such layer$"):
        cache.converted("detr", model)


def test_damaged_weights_are_downloaded_again(model, tmp_path, monkeypatch):
    def load(folder):
        if folder.name == "damaged":
            raise SafetensorError("incomplete metadata")
        return folder.name

    monkeypatch.setattr(cache.hub, "fetch", lambda _, afresh=False: tmp_path / ("sound" if afresh else "damaged"))
    assert cache.pretrained(SimpleNamespace(from_pretrained=load), "some/model") == "sound"
