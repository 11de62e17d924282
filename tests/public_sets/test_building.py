"""The command, on tiny made-up files in the public sets' formats."""

import gzip
import json
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.public_sets import beyond_coco, build
from benchmarks.public_sets.__main__ import HELP, main
from benchmarks.public_sets.coco import SUGARCREPE_KINDS, photo_name
from nscl_nl.learning.glove import read_glove
from nscl_nl.learning.prior_text import read_prior_text
from nscl_nl.parsers.factual import read_factual
from nscl_nl.vqa_files import read_vqa

PHOTOS = range(1, 21)
OTHER_PHOTOS = range(100, 140)
SIZES = {"CAPTIONED_PHOTOS": 2, "STREET_PHOTOS": 2, "RECEIPTS": 1, "PEOPLE": 2, "STRANGERS": 3}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def put_photo(path):
    """These are copied and never decoded, so each holds its own name, by which a test knows the copy."""
    put(path, path.name)


def put_coco(root):
    """Each photo has a person who cuts a cake with a knife, a crowd, much grass and a speck of snow."""
    (root / "coco/val2017").mkdir(parents=True)
    images = [
        {"id": k, "file_name": f"{k:012d}.jpg", "width": 40, "height": 20, "license": 1, "flickr_url": ""}
        for k in PHOTOS
    ]
    for image in images:
        Image.new("L", (40, 20)).save(root / "coco/val2017" / image["file_name"])
    categories = [{"id": 1, "name": "person"}, {"id": 49, "name": "knife"}, {"id": 61, "name": "cake"}]
    boxes = [
        {"id": 10 * k + n, "image_id": k, "category_id": category, "bbox": [10 * n, 2, 8, 9], "area": 50.0}
        | {"iscrowd": int(n == 3), "segmentation": [[0, 0, 1, 1, 2, 0]]}
        for k in PHOTOS
        for n, category in enumerate([1, 49, 61, 1])
    ]
    instances = {"licenses": [], "images": images, "categories": categories, "annotations": boxes}
    put(root / "coco/annotations/instances_val2017.json", instances)
    captions = [{"id": k, "image_id": k, "caption": f"Cake number  {k}.\n"} for k in PHOTOS]
    put(root / "coco/annotations/captions_val2017.json", {"annotations": captions})
    areas = {124: ("grass", 400.0), 159: ("snow", 2.0), 183: ("other", 398.0)}
    stuff = {
        "categories": [{"id": k, "name": name} for k, (name, _) in areas.items()],
        "annotations": [{"image_id": k, "category_id": c, "area": areas[c][1]} for k in PHOTOS for c in areas],
    }
    put(root / "stuff", stuff)
    cut = {
        "action_name": "cut",
        "role_name": ["agent", "instr", "obj"],
        "image_id": [*PHOTOS, 999],
        "label": [1] * (len(PHOTOS) + 1),
        "role_object_id": [10 * k + role for role in range(3) for k in (*PHOTOS, 999)],
    }
    put(root / "vcoco/data/vcoco/vcoco_test.json", [cut, cut | {"action_name": "eat", "label": [0] * 21}])
    for kind in SUGARCREPE_KINDS:
        pairs = {k: {"filename": f"{k:012d}.jpg", "caption": "true", "negative_caption": "false"} for k in PHOTOS}
        put(root / f"sugarcrepe/data/{kind}.json", pairs)


def put_text(root):
    rows = [(k, 0, "What is cut?", "cake") for k in PHOTOS] + [(k, 1, "Who is it?", "man") for k in PHOTOS]
    rows += [(k, n, "How many?", str(k % 20)) for k in OTHER_PHOTOS for n in (0, 1)]
    rows += [(100, 2, "What is being cut?", "paper")]
    asked = [{"question_id": 10 * k + n, "image_id": k, "question": text} for k, n, text, _ in rows]
    notes = [{"question_id": 10 * k + n, "multiple_choice_answer": a, "answer_type": "other"} for k, n, _, a in rows]
    put(root / "vqa/MultipleChoice_mscoco_val2014_questions.json", {"questions": asked})
    put(root / "vqa/mscoco_val2014_annotations.json", {"annotations": notes})
    lists = root / "vqs/supervise_attention"
    put(lists / "regionValList.txt", "".join(f"masks/COCO_val2014_{k:012d}_1.jpg 0\n" for k in PHOTOS))
    put(lists / "regionValQuestionList.txt", "What is cut?\n" * len(PHOTOS))
    put(lists / "regionTrainQuestionList.txt", "What is green?\n")
    for name in ("train", "dev"):
        table = f'image_id,region_id,caption,scene_graph\n1,2,{name} on rails,"( {name} , on , rails )"\n'
        put(root / f"factual/data/factual_sg/random/{name}.csv", table)
    put(root / "glove", "the 0.1 0.2\ncake 0.3 0.4\nis a@b.com 9 9\nis 0.5 0.6\nzebra 0.7 0.8\n")


def put_other_photos(root):
    put(root / "imagenet/LOC_synset_mapping.txt", "n01 violin, fiddle\nn02 otter\n")
    rows = [f"{name}{k},{synset} 1 1 9 9" for synset, name in (("n01", "violin"), ("n02", "otter")) for k in range(6)]
    put(root / "imagenet/LOC_val_solution.csv", "\n".join(["ImageId,PredictionString", *rows]))
    for row in rows:
        put_photo(root / f"imagenet/ILSVRC/Data/CLS-LOC/val/{row.split(',')[0]}.JPEG")
    put(root / "flickr8k/Flickr8k.token.txt", "a.jpg#0\tOtters and a violin .\nb.jpg#0\tA dog\nc.jpg.1#0\tLost .\n")
    for name in "ab":
        put_photo(root / f"flickr8k/Flicker8k_Dataset/{name}.jpg")
    for number, text in enumerate(["Grand, Hotel", "grandest"]):
        put_photo(root / f"icdar/ch4_test_images/img_{number}.jpg")
        lines = f"\ufeff1,1,2,1,2,2,1,2,{text}\n1,1,2,1,2,2,1,2,###\n"
        put(root / f"icdar/Challenge4_Test_Task4_GT/gt_img_{number}.txt", lines)
    put_photo(root / "sroie/X1.jpg")
    (root / "sroie/X1.txt").write_bytes(b"1,1,2,1,2,2,1,2,TOTAL \xa3 5\r\n")
    for person, count in {"Ann": 10, "Bob": 11, "Cy": 9, "Di": 1, "Ed": 2}.items():
        for k in range(count):
            put_photo(root / f"lfw/{person}/{person}_{k:04d}.jpg")


@pytest.fixture
def sets(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "SPLITS", {"train": 8, "dev": 6})
    monkeypatch.setattr(beyond_coco, "RARE_NOUNS", ("otter", "violin"))
    for name, size in SIZES.items():
        monkeypatch.setattr(beyond_coco, name, size)
    monkeypatch.chdir(tmp_path)
    for write in (put_coco, put_text, put_other_photos):
        write(Path("sets"))
    return Path("sets")


def run(out, names=HELP, *more):
    return main([out, *(word for name in names for word in (f"--{name}", f"sets/{name}")), *more])


def read(path):
    return json.loads(Path(path).read_text())


def queries(path):
    return {query["query"]: query for query in map(json.loads, Path(path).read_text().splitlines())}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_splits_share_no_photo_and_hold_their_own_labels(sets, capsys):
    assert run("data") == 0
    assert "Left out" not in capsys.readouterr().out
    train, dev = ({path.name for path in Path(f"data/{name}/photos").iterdir()} for name in ("train", "dev"))
    assert (len(train), len(dev), train & dev) == (8, 6, set())
    instances = read("data/train/instances.json")
    assert {image["file_name"] for image in instances["images"]} == train
    assert len(instances["annotations"]) == 3 * len(train)  # The crowds are gone.
    assert {photo_name(note["image_id"]) for note in read("data/dev/captions.json")["annotations"]} == dev
    assert {pair["photo"] for pair in read("data/train/sugarcrepe.json")} == train
    assert read("data/train/stuff.json")["photos"] == {photo: ["grass"] for photo in train}
    person = {"person_xyxy": [0, 2, 8, 11]}
    cutting = [
        {"action": "cut instr", "object": "knife", "object_xyxy": [10, 2, 18, 11]} | person,
        {"action": "cut obj", "object": "cake", "object_xyxy": [20, 2, 28, 11]} | person,
    ]
    assert read("data/train/actions.json") == dict.fromkeys(train, cutting)
    everyday = queries("data/dev/everyday.jsonl")
    assert set(everyday["grass"]["relevant"]) == dev
    assert "snow" not in everyday
    assert Path("data/dev/queries.txt").read_text().splitlines() == list(queries("data/dev/search.jsonl"))


def test_training_reads_the_questions_and_the_text(sets):
    assert run("data") == 0
    dev = Path("data/dev")
    assert len(read_vqa(dev / "questions.json", dev / "annotations.json", dev / "photos")) == 12
    vqs = read_vqa(dev / "vqs_questions.json", dev / "annotations.json", dev / "photos")
    assert [(question.text, question.answer) for question in vqs] == [("What is cut?", "cake")] * 6
    assert all(len(set(question.choices)) == 18 and {"cake", "paper"} < set(question.choices) for question in vqs)
    assert len({question.choices.index("cake") for question in vqs}) > 1
    others = read_prior_text(Path("data/vqa_other_photos.tsv.gz"))
    assert {question for question, _ in others} == {"How many?", "What is being cut?"}
    assert read_glove(Path("data/glove.txt.gz"), {"cake", "is", "zebra"}) == {"cake": [0.3, 0.4], "is": [0.5, 0.6]}
    assert read_factual(Path("data/factual_dev.csv.gz")) == [("dev on rails", [["dev", "on", "rails"]])]
    assert gzip.decompress(Path("data/questions.txt.gz").read_bytes()) == b"What is green?\n"


def originals(folder, names):
    return sorted(Path("data/dev", folder, "photos", name).read_text() for name in names)


def test_wild_photos_are_true_to_their_queries(sets):
    assert run("data", ["imagenet", "flickr8k"]) == 0
    found = queries("data/dev/wild/search.jsonl")
    rare, absent = sorted((found["an otter"], found["a violin"]), key=lambda query: query["family"])
    assert [name[:5] for name in originals("wild", rare["relevant"])] == [rare["query"].split()[1][:5]] * 5
    assert (absent["family"], absent["relevant"]) == ("unseen", [])
    assert originals("wild", absent["unjudged"]) == ["a.jpg"]
    assert originals("wild", found["Otters and a violin"]["relevant"]) == ["a.jpg"]


def test_signs_are_found_by_whole_words(sets):
    assert run("data", ["icdar", "sroie"]) == 0
    found = {text.split('"')[1]: query for text, query in queries("data/dev/signs/search.jsonl").items()}
    assert {word: originals("signs", query["relevant"]) for word, query in found.items()} == {
        "grand": ["img_0.jpg"],
        "hotel": ["img_0.jpg"],
        "grandest": ["img_1.jpg"],
        "total": ["X1.jpg"],
    }
    assert originals("signs", found["grand"]["unjudged"]) == ["img_1.jpg"]


def test_people_are_taught_from_other_photos_and_no_name_gives_them_away(sets):
    assert run("data", ["lfw"]) == 0
    assert len(contents("data/dev/people/photos")) == 2 * 7 + 3
    found = queries("data/dev/people/search.jsonl")
    assert len(found) == 2
    for name, query in found.items():
        photos = originals("people", query["relevant"])
        photos += [path.read_text() for path in Path("data/dev/people/examples", name).iterdir()]
        assert (len(set(photos)), len({photo[:3] for photo in photos})) == (10, 1)
    assert not any("Ann" in name or "Bob" in name for name in contents("data"))


def test_the_seed_alone_decides_the_files(sets):
    assert [run("first"), run("again"), run("other", HELP, "--seed", "1")] == [0, 0, 0]
    assert contents("first") == contents("again")
    assert contents("first/dev/photos").keys() != contents("other/dev/photos").keys()


def test_a_missing_set_leaves_out_only_what_needs_it(sets, capsys):
    assert run("whole") == run("part", [name for name in HELP if name not in ("vcoco", "vqs")]) == 0
    assert "for want of --vcoco: actions.json" in capsys.readouterr().out
    whole, part = contents("whole"), contents("part")
    missing = {Path(name).name for name in whole.keys() - part.keys()}
    assert missing == {"actions.json", "vqs_questions.json", "questions.txt.gz"}
    for name in ("dev/search.jsonl", "dev/everyday.jsonl"):
        kept = [q for q in queries(f"whole/{name}").values() if q["family"] not in ("action", "doing", "reversed")]
        assert list(queries(f"part/{name}").values()) == kept


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("coco/annotations/instances_val2017.json", "{"),
        ("coco/annotations/captions_val2017.json", {"annotations": [{"id": 1}]}),
        ("stuff", {"categories": [{"id": 1, "name": "person"}], "annotations": []}),
        ("vqa/mscoco_val2014_annotations.json", {"annotations": []}),
        ("glove", "not vectors"),
        ("vcoco/data/vcoco/vcoco_test.json", None),
        ("flickr8k/Flicker8k_Dataset/a.jpg", None),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(sets, capsys, name, content):
    if content is None:
        (sets / name).unlink()
    else:
        put(sets / name, content)
    assert run("data") == 1
    [message] = capsys.readouterr().err.splitlines()
    assert name in message
    assert list(Path().iterdir()) == [sets]


def test_a_folder_with_files_is_left_alone(sets, capsys):
    put(Path("data/notes.txt"), "mine")
    assert run("data") == 1
    assert "in the way" in capsys.readouterr().err
    assert contents("data") == {"notes.txt": b"mine"}
