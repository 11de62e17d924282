import gzip
import json
import os
import shutil
import subprocess
import sys

import pytest

from nscl_nl.ui.cli import main


@pytest.fixture
def nscl(library, capsysbinary):
    def run(*arguments):
        status = main(["--library", str(library.path), *map(str, arguments)])
        out, err = capsysbinary.readouterr()
        return status, os.fsdecode(out), os.fsdecode(err)

    return run


def test_a_second_index_runs_no_model(nscl, photos, monkeypatch):
    monkeypatch.setattr("nscl_nl.evidence.perceiver.Perceiver", None)
    report = json.loads(nscl("index", photos, "--json")[1])
    assert (report["indexed"], report["reused"], report["skipped"]) == (0, 6, [])


def test_search_as_json_and_for_pipes(nscl, photos, tmp_path):
    (folder := tmp_path / "more").mkdir()
    awkward = shutil.copy(photos / "chelsea.png", folder / os.fsdecode(b"caf\xe9\n\xf0\x9f\x90\x88.png"))
    nscl("index", folder)
    found = json.loads(nscl("search", "a cat", "--json")[1])
    assert found["program"] == 'Exist(Filter(Scene(), "cat"))'
    assert {hit["path"] for hit in found["results"]} == {str(awkward), str(photos / "chelsea.png")}
    assert [(hit["match"], hit["objects"][0]["label"]) for hit in found["results"]] == [(True, "cat")] * 2
    assert nscl("search", "a", "cat", "--folder", folder, "--print0")[1] == f"{awkward}\0"
    assert nscl("search", "a cup")[1] == f"{photos / 'coffee.png'}\n"
    status, out, err = nscl("search", "a giraffe")
    assert (status, out) == (0, "")
    assert "No match" in err


def test_a_bad_line_does_not_stop_the_others(nscl, tmp_path):
    (tmp_path / "q.txt.gz").write_bytes(gzip.compress("\ufeffa cat\r\n\r\nExist(\r\na cup  \r\n".encode()))
    for command in ("search", "parse"):
        status, out, _ = nscl(command, "--queries", tmp_path / "q.txt.gz", "--json")
        lines = list(map(json.loads, out.splitlines()))
        assert status == 0
        assert [(line.get("query") or line["text"], "error" in line) for line in lines] == [
            ("a cat", False),
            ("Exist(", True),
            ("a cup", False),
        ]


def test_ask_gives_a_trace(nscl, photos):
    answer = json.loads(nscl("ask", photos / "coffee.png", "How many cups are there?", "--symbolic", "--json")[1])
    assert (answer["answer"], answer["answered_by"]) == ("1", "program")
    assert [step["operation"] for step in answer["trace"]] == ["Filter", "Count", "Answer"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["index", "no-such-folder"], "There is no folder no-such-folder"),
        (["search", " "], "no words"),
        (["search", "a cat", "--library", "empty"], "has no photos yet"),
        (["search", "a cat", "--concepts", __file__], "is not a concept file"),
        (["search", "--queries", "none.txt"], "Cannot read none.txt"),
        (["ask", __file__, "Is there a cat?"], "not in a photo format"),
        (["ask", "none.jpg", "Is there a cat?"], "no such file"),
        (["teach", "rex"], "about five"),
        (["forget", "elsewhere"], "not in the library"),
    ],
)
def test_an_error_is_one_line(nscl, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = nscl(*arguments)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert cause in err
    assert sorted(os.listdir(tmp_path)) == ["library"]


def test_status_and_a_rescan_load_no_torch(indexed):
    script = """import sys; from nscl_nl.ui.cli import main
main(['status', '--check']); main(['index']); print('torch' in sys.modules)"""
    out = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"NSCL_LIBRARY": str(indexed)}, text=True
    )
    assert "Photos: 6" in out
    assert out.endswith("False\n")


def test_watch_picks_up_a_new_photo(library, photos, tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "watched").mkdir()
    events = [lambda: shutil.copy(photos / "coffee.png", folder), lambda: None]

    def pause(_):
        if not events:
            raise KeyboardInterrupt
        events.pop(0)()

    monkeypatch.setattr("nscl_nl.ui.commands.upkeep.time.sleep", pause)
    assert main(["index", str(folder), "--watch", "--library", str(library.path)]) == 130
    assert len(library.search("a cup").hits[0].paths) == 2
    assert len(capsys.readouterr().out.splitlines()) == 2  # a quiet scan prints nothing
