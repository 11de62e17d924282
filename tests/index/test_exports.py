import csv
import json
from pathlib import Path

from pycocotools.coco import COCO

from nscl_nl.explanation import Found
from nscl_nl.index import Hit, exports
from nscl_nl.index.results import without_twins


def hit(*paths, label="dog", score=0.9):
    return Hit(tuple(map(Path, paths)), score, (640, 480), None, (Found(label, (10, 20, 110, 70), score),))


def test_a_formula_stays_text_in_csv():
    rows = list(
        csv.DictReader(exports.as_csv([hit('/a,"b"\n.jpg', label="=1+1")]).decode("utf-8-sig").splitlines(True))
    )
    assert [(row["path"], row["objects"]) for row in rows] == [('/a,"b"\n.jpg', "'=1+1")]


def test_coco_tools_read_the_boxes(tmp_path):
    (tmp_path / "out.json").write_bytes(exports.as_coco([hit("/a.jpg", "/copy.jpg")]))
    coco = COCO(tmp_path / "out.json")
    assert [note["bbox"] for note in coco.anns.values()] == [[10, 20, 100, 50]] * 2
    assert json.dumps(coco.loadCats(1)) == '[{"id": 1, "name": "dog"}]'


def test_copies_never_overwrite(tmp_path):
    for folder in ("first", "second", "out"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.jpg").write_text(folder)
    exports.copy_photos([hit(tmp_path / "first/a.jpg"), hit(tmp_path / "second/a.jpg")], tmp_path / "out")
    assert {file.name: file.read_text() for file in (tmp_path / "out").iterdir()} == {
        "a.jpg": "out",
        "a (2).jpg": "first",
        "a (3).jpg": "second",
    }


def test_raw_and_jpeg_twins_are_one_hit():
    merged = without_twins([hit("/x/1.CR2"), hit("/y/1.jpg"), hit("/x/1.JPG"), hit("/y/1.png")])
    assert [list(map(str, each.paths)) for each in merged] == [["/x/1.JPG", "/x/1.CR2"], ["/y/1.jpg"], ["/y/1.png"]]
