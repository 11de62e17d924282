import csv
import json
from pathlib import Path

import pytest
from matplotlib import pyplot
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


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("name", ["a;=1+1;", 'a";=1+1;"', "a\t@SUM(1)", "a\n-1+1", "a,+1"])
def test_no_cell_is_a_formula_under_any_separator(separator, name):
    lines = exports.as_csv([hit(f"/{name}.jpg", label=name.replace(",", ";"))]).decode("utf-8-sig").splitlines(True)
    assert [cell for row in csv.reader(lines, delimiter=separator) for cell in row if cell[:1] in tuple("=+-@")] == []
    assert next(csv.DictReader(lines))["path"] == f"/{name}.jpg"


def test_category_ids_are_the_same_in_every_export():
    def ids(*labels):
        written = json.loads(exports.as_coco([hit("/a.jpg", label=label) for label in labels]))
        return [note["category_id"] for note in written["annotations"]]

    assert ids("toothbrush", "dog", "person", "hat") == [90, 18, 1, *ids("apron", "hat")[1:]]


def test_coco_tools_read_the_boxes(tmp_path):
    (tmp_path / "out.json").write_bytes(exports.as_coco([hit("/a.jpg", "/copy.jpg")]))
    coco = COCO(tmp_path / "out.json")
    assert [note["bbox"] for note in coco.anns.values()] == [[10, 20, 100, 50]] * 2
    assert coco.loadCats(18) == [{"id": 18, "name": "dog"}]
    pyplot.switch_backend("agg")
    coco.showAnns(coco.loadAnns(1))
    assert pyplot.gca().collections[0].get_paths()[0].get_extents().bounds == (10, 20, 100, 50)
    pyplot.close()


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


def test_copying_goes_past_a_missing_photo_and_never_copies_twice(tmp_path):
    (out := tmp_path / "out").mkdir()
    for file in ("a.jpg", "c.jpg", "out/a.jpg"):
        (tmp_path / file).write_text(file)
    hits = [hit(tmp_path / name) for name in ("a.jpg", "gone.jpg", "c.jpg")]
    copies, missing = [out / "a (2).jpg", out / "c.jpg"], [tmp_path / "gone.jpg"]
    assert exports.copy_photos(hits, out) == exports.Copies(copies, [], missing)
    assert exports.copy_photos(hits, out) == exports.Copies([], copies, missing)
    assert sorted(out.iterdir()) == sorted([out / "a.jpg", *copies])


def test_raw_and_jpeg_twins_are_one_hit():
    merged = without_twins([hit("/x/1.CR2"), hit("/y/1.jpg"), hit("/x/1.JPG"), hit("/y/1.png")])
    assert [list(map(str, each.paths)) for each in merged] == [["/x/1.JPG", "/x/1.CR2"], ["/y/1.jpg"], ["/y/1.png"]]
