"""Downloads from a stand-in for the hub, which can fail, hang and break off."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from nscl_nl.answering.reader import READER
from nscl_nl.perception import settings
from nscl_nl.runtime.hub import REVISIONS

MODEL = settings.DETECTOR
FILES = {"config.json": b"{}", "model.safetensors": bytes(range(256)) * 400}
# The hub is imported first, as a user's program may do. Its pauses between retries are skipped.
SCRIPT = """import os, sys, time, huggingface_hub.constants
from nscl_nl.runtime import cache
time.sleep = lambda _: None
try:
    sys.stdout.buffer.write(os.fsencode(cache.downloaded(sys.argv[1])))
except cache.UserError as error:
    sys.exit(str(error))"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append((self.path, self.headers["User-Agent"]))
        if isinstance(hub.fault, int):
            self.send_error(hub.fault)
            return
        if hub.fault == "silent":
            hub.closing.wait()
            return
        tree = [{"type": "file", "path": path, "size": len(data), "oid": "0" * 40} for path, data in FILES.items()]
        body = FILES.get(name) or json.dumps(tree).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", REVISIONS[MODEL])
        self.end_headers()
        if self.command == "GET":
            is_faulty = hub.fault and name == "model.safetensors"
            self.wfile.write(body[: len(body) // 2] if is_faulty else body)
            if is_faulty and hub.fault == "stalls":
                hub.stalled.set()
                hub.closing.wait()

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.fault, self.requests, self.closing, self.stalled = None, [], threading.Event(), threading.Event()
        self.environment = {
            "PATH": os.environ["PATH"],
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(home / "h\u00e9bergement"),
            "NSCL_CACHE": str(home / "cache"),
        }

    def start_download(self, model=MODEL, **variables):
        command = [sys.executable, "-P", "-c", SCRIPT, model]
        return subprocess.Popen(command, env=self.environment | variables, stdout=-1, stderr=-1)

    def download(self, model=MODEL, **variables):
        """The model's folder, or else the last line of the error."""
        with self.start_download(model, **variables) as process:
            try:
                out, err = process.communicate(timeout=60)
            finally:
                process.kill()
        return err.decode().splitlines()[-1] if process.returncode else Path(os.fsdecode(out))


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_download_counts_its_bytes_with_no_terminal(hub):
    script = """import sys
from nscl_nl.runtime import activity, cache
made, new = [], activity.Activity
activity.Activity = lambda name: made.append(new(name)) or made[-1]
cache.downloaded(sys.argv[1])
print(made[0].done, made[0].total, activity.current())"""
    told = subprocess.check_output([sys.executable, "-P", "-c", script, MODEL], env=hub.environment, text=True)
    assert told.split() == [str(sum(map(len, FILES.values())))] * 2 + ["None"]


def test_every_default_model_is_pinned():
    assert {settings.DETECTOR, settings.ENCODER, READER} <= set(REVISIONS)


def test_the_pinned_revision_is_fetched_once_and_nothing_is_reported(hub):
    folder = hub.download()
    assert contents(folder) == FILES
    assert all(REVISIONS[MODEL] in path and "torch" not in agent for path, agent in hub.requests)
    hub.requests.clear()
    assert hub.download(LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0") == folder
    assert hub.requests == []


@pytest.mark.parametrize(
    ("fault", "explanation"),
    [
        (404, "the hub does not have it, or refuses access (HTTP 404); check its name, and any proxy"),
        (503, "the hub is busy or down (HTTP 503); try again later"),
        ("silent", "the hub stopped answering; try again, or raise HF_HUB_DOWNLOAD_TIMEOUT on a slow connection"),
    ],
    ids=["missing", "down", "silent"],
)
def test_a_failure_is_one_whole_sentence(hub, fault, explanation):
    hub.fault = fault
    assert hub.download(HF_HUB_DOWNLOAD_TIMEOUT="1") == f"Cannot download the model {MODEL}: {explanation}"


def test_a_broken_connection_and_a_kill_leave_nothing_that_passes_for_whole(hub):
    hub.fault = "breaks off"
    assert hub.download().startswith(f"Cannot download the model {MODEL}: ")
    hub.fault = "stalls"
    with hub.start_download() as process:
        stalled = hub.stalled.wait(60)
        process.kill()
    assert stalled
    assert "Cannot download" in hub.download(HF_HUB_OFFLINE="1")
    hub.fault = None
    assert contents(hub.download()) == FILES
