import csv
import gzip
import json
import os
import shutil
import subprocess
import sys

import pytest
import skimage.data
from PIL import Image

from nscl_nl.ui.arguments import parse_arguments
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


def test_a_run_in_which_every_line_fails_is_a_failure(nscl, tmp_path):
    (tmp_path / "q.txt").write_text("Exist(\nNot(\n")
    for command in ("search", "parse"):
        status, out, _ = nscl(command, "--queries", tmp_path / "q.txt", "--json")
        assert (status, ["error" in json.loads(line) for line in out.splitlines()]) == (1, [True, True])


@pytest.mark.parametrize("words", ["beach -people -hats", "-people beach", "beach --top 3 -people sand"])
def test_a_word_may_begin_with_a_dash(words):
    assert parse_arguments(["search", *words.split()]).text == words.replace("--top 3", "").split()
    with pytest.raises(SystemExit):
        parse_arguments(["search", *words.split(), "--tpo"])


def test_coco_has_every_box_of_the_thing_named(nscl, tmp_path):
    (folder := tmp_path / "crowd").mkdir()
    crowd = Image.new("RGB", (1536, 512))
    for left in (0, 512, 1024):
        crowd.paste(Image.fromarray(skimage.data.astronaut()), (left, 0))
    crowd.save(folder / "crowd.jpg")
    nscl("index", folder)
    boxes = json.loads(nscl("search", "someone", "--all", "--coco", "--folder", folder)[1])["annotations"]
    assert sorted((box["category_id"], (box["bbox"][0] + box["bbox"][2] / 2) // 512) for box in boxes) == [
        (1, 0),
        (1, 1),
        (1, 2),
    ]


def test_only_a_terminal_shows_the_closest_photos_and_they_are_not_copied(nscl, tmp_path, monkeypatch):
    assert nscl("search", "a cat left of a giraffe")[1] == ""
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert json.loads(nscl("search", "a cat left of a giraffe", "--json")[1])["results"] == []
    lines = nscl("search", "a cat left of a giraffe", "--copy-to", tmp_path / "out")[1].splitlines()
    assert lines[2:5] == [
        "No match.",
        "1 photo matches \u201ca cat\u201d, but none left of a giraffe.",
        "The closest photos, which do not match:",
    ]
    assert "chelsea.png" in lines[5]
    assert os.listdir(tmp_path / "out") == []
    assert "1 photo matches, but none within the chosen dates." in nscl("search", "a cat", "--since", "2030-01-01")[1]


def test_an_unknown_word_is_named_with_the_way_to_teach_it(nscl):
    note = "I don't know Sarah. Teach it from about five photos: nscl teach Sarah PHOTO..."
    assert note in nscl("search", 'Unknown("sarah")')[2]
    for command in ("search", "parse"):
        assert json.loads(nscl(command, 'Unknown("sarah")', "--json")[1])["notes"] == [note]


def test_a_correction_is_shown(nscl, photos):
    for command in (["search"], ["parse"]):
        assert json.loads(nscl(*command, "a zebar", "--json")[1])["corrections"] == [["zebar", "zebra"]]
    for command in (["search"], ["parse"], ["ask", photos / "coffee.png", "--symbolic"]):
        assert "Read \u201czebar\u201d as \u201czebra\u201d." in "".join(nscl(*command, "Is there a zebar?")[1:])


def test_an_offline_photo_is_marked_and_not_copied(nscl, photos, tmp_path, monkeypatch):
    (drive := tmp_path / "drive").mkdir()
    Image.open(photos / "chelsea.png").save(drive / "cat.jpg")
    nscl("index", drive)
    drive.rename(tmp_path / "unplugged")
    found = json.loads(nscl("search", "a cat", "--json")[1])["results"]
    assert {(hit["path"][-3:], hit["offline"]) for hit in found} == {("png", False), ("jpg", True)}
    rows = csv.DictReader(nscl("search", "a cat", "--csv")[1].splitlines())
    assert [row["offline"] for row in rows].count("True") == 1
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, out, err = nscl("search", "a cat", "--copy-to", tmp_path / "out")
    assert (status, os.listdir(tmp_path / "out")) == (0, ["chelsea.png"])
    assert "cat.jpg (offline)" in out
    assert f"missing or unreadable: {drive / 'cat.jpg'}" in err


def test_ask_gives_a_trace(nscl, photos):
    answer = json.loads(nscl("ask", photos / "coffee.png", "How many cups are there?", "--symbolic", "--json")[1])
    assert (answer["answer"], answer["answered_by"]) == ("1", "program")
    assert [step["operation"] for step in answer["trace"]] == ["Filter", "Count"]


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


def test_teaching_correcting_and_undoing(nscl, photos):
    cat, cup = photos / "chelsea.png", photos / "coffee.png"
    assert "Learned Sooty from 1 photo, as a kind of cat" in nscl("teach", "Sooty", cat)[1]
    assert nscl("teach", "Sooty", "--not", cup)[0] == nscl("correct", cup, "--not", "a spoon")[0] == 0
    assert nscl("search", "a spoon")[1] == ""
    examples = json.loads(nscl("teach", "sooty", "--examples", "--json")[1])["examples"]
    assert [(each["path"], each["is_positive"]) for each in examples] == [(str(cat), True), (str(cup), False)]
    for arguments in (["Sooty", "--remove", cup], ["Sooty", "--rename", "Soot"], ["--forget", "Soot"], ["--undo"]):
        assert nscl("teach", *arguments)[0] == 0
    assert nscl("teach", "--list")[1].splitlines()[0] == "Soot: a kind of cat; 1 example, 0 against"
    assert nscl("teach", "Soot", cup, "--rename", "Rex")[0] == 1
    assert nscl("people", "--off")[0] == 0
    assert "turned off" in nscl("people")[1]
