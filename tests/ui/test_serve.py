"""`nscl serve`, as a process of its own: its API, and the commands that it is handed."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from nscl_nl.index import Library
from nscl_nl.ui import handoff, secret
from nscl_nl.ui.cli import main

NSCL = Path(sys.executable).with_name("nscl")


@pytest.fixture(scope="module")
def running(indexed, tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    library = shutil.copytree(indexed, home / "library")
    environment = os.environ | {"XDG_STATE_HOME": str(home), "NSCL_LIBRARY": str(library)}
    with subprocess.Popen([NSCL, "serve"], env=environment, stdout=subprocess.PIPE, text=True) as process:
        port = int(process.stdout.readline().split(":")[2].split("/")[0])
        for _ in range(100):  # It begins to listen just after it says so.
            try:
                HTTPConnection(handoff.ADDRESS, port).connect()
                break
            except ConnectionError:
                time.sleep(0.05)
        yield SimpleNamespace(home=home, library=library, port=port)
        process.terminate()
    assert list(home.rglob("*.server")) == []


@pytest.fixture
def server(running, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(running.home))
    monkeypatch.setenv("NSCL_LIBRARY", str(running.library))
    return running


def post(server, path, body, token=None):
    connection = HTTPConnection(handoff.ADDRESS, server.port)
    connection.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {token or secret.user_token()}"})
    response = connection.getresponse()
    return response.status, response.read()


@pytest.mark.parametrize(
    "command",
    [
        "search cat",
        "search a cup on a table --json --folder .",
        "search giraffes --near --top 2 --csv",
        "search --like coffee.png --top 2",
        "search Exist(",
        "parse two dogs",
        "ask coffee.png How many cups are there? --symbolic",
    ],
)
def test_a_handed_command_prints_what_it_would_alone(server, photos, command, monkeypatch, capsysbinary):
    monkeypatch.chdir(photos)
    handed = handoff.handed_off(command.split()), capsysbinary.readouterr()
    monkeypatch.setenv("XDG_STATE_HOME", str(server.home / "elsewhere"))
    alone = main(command.split()), capsysbinary.readouterr()
    if "--json" in command:  # The last digits of a score depend on the number of threads.
        handed, alone = (json.loads(out, parse_float=lambda x: round(float(x), 3)) for _, (out, _) in (handed, alone))
    assert handed == alone


@pytest.mark.parametrize(
    "command",
    [
        "search cat --library other",
        "search cat --concepts mine.safetensors",
        "search cat --copy-to copies",
        "search --queries queries.txt",
        "search --help",
        "search cat --top 0",
        "ask . Is there a cat?",
        "teach search cat.png",
    ],
)
def test_any_other_command_stays_with_its_client(server, command, capsys):
    assert handoff.handed_off(command.split()) is None
    assert capsys.readouterr() == ("", "")


def test_a_handed_command_imports_nothing_slow(server):
    script = "import sys; from nscl_nl.ui.cli import main; main(['search', 'cat']); sys.exit('numpy' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, Path(done.stdout.strip()).name) == (0, "chelsea.png")


def test_the_api(server, photos):
    status, body = post(server, "/api/search", {"text": "a cat", "top": 1})
    assert (status, json.loads(body)["results"][0]["path"]) == (200, str(photos / "chelsea.png"))
    asked = {"photo": str(photos / "coffee.png"), "question": "How many cups are there?", "symbolic": True}
    assert json.loads(post(server, "/api/ask", asked)[1])["answer"] == "1"
    assert json.loads(post(server, "/api/parse", {"text": "two dogs"})[1])["reading"] == "exactly 2 dogs"
    for mistake, cause in (({"text": "a cat", "form": "2020"}, b"form"), ({"text": ""}, b"no words"), ([], b"body")):
        status, body = post(server, "/api/search", mistake)
        assert (status, cause in body) == (400, True)
    assert [post(server, path, {}, "wrong")[0] for path in ("/api/search", handoff.COMMAND_PATH)] == [403, 403]


def test_a_stranger_on_a_dead_servers_port_is_told_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    heard = []

    class Stranger(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path} {self.headers}")
            self.send_error(200)

        do_POST = do_GET

    with HTTPServer((handoff.ADDRESS, 0), Stranger) as stranger, handoff.offered(stranger.server_port):
        threading.Thread(target=stranger.serve_forever, daemon=True).start()
        assert handoff.handed_off(["search", "zebra"]) is None
        stranger.shutdown()
    assert [secret.user_token() in request or "zebra" in request for request in heard] == [False]


def test_the_server_sees_changes_and_gives_way_to_a_new_library(server, photos, indexed, capsys):
    with Library(server.library) as library:
        library.teach("Tibbles", [photos / "chelsea.png"])
    assert handoff.handed_off(["search", "Tibbles"]) == 0
    assert "chelsea.png" in capsys.readouterr().out
    server.library.rename(server.home / "old")
    shutil.copytree(indexed, server.library)
    assert handoff.handed_off(["search", "Tibbles"]) is None
