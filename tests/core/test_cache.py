"""Downloading and converting models."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nscl_nl.runtime import cache


def test_a_download_reports_nothing_even_if_the_hub_was_imported_first(tmp_path):
    agents = []

    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            agents.append(self.headers["User-Agent"])
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        places = {"HF_HOME": str(tmp_path), "NSCL_CACHE": str(tmp_path), "PATH": os.environ["PATH"]}
        script = "import huggingface_hub.constants; from nscl_nl.runtime import cache; cache.downloaded('no/model')"
        environment = places | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        done = subprocess.run([sys.executable, "-P", "-c", script], env=environment, capture_output=True, text=True)
        hub.shutdown()
    assert "Cannot download the model no/model" in done.stderr
    assert agents
    assert [agent for agent in agents if "torch" in agent] == []


def test_an_interrupted_conversion_starts_again(tmp_path, monkeypatch):
    monkeypatch.setenv("NSCL_CACHE", str(tmp_path))
    (tmp_path / "no-such-model").mkdir()
    with pytest.raises(cache.UserError, match="Cannot prepare"):
        cache.converted("detr", str(tmp_path / "no-such-model"))
    (scratch,) = tmp_path.glob("*.partial")
    (scratch / "half.onnx").touch()
    monkeypatch.setattr(cache.subprocess, "run", lambda command, **_: cache.subprocess.CompletedProcess(command, 0))
    assert list(cache.converted("detr", str(tmp_path / "no-such-model")).iterdir()) == []
