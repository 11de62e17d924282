"""`train`, `eval`, `ask` and `search` under the paper's recipe."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import toy_clevr
from PIL import Image, ImageDraw

from nscl_nl.clevr_files import read_boxes, read_clevr
from nscl_nl.concept_file import ConceptFile
from nscl_nl.errors import UserError
from nscl_nl.index import Library
from nscl_nl.learning.paper import training
from nscl_nl.perception import objects
from nscl_nl.ui.cli import main

pytest.importorskip("detectron2")

TRAINED = Path(__file__).parents[2] / "benchmarks" / "clevr.safetensors"


@pytest.fixture
def world(tmp_path, monkeypatch):
    """Every stage runs, for two steps. So faint a detector needs a low bar in order to find anything."""
    for name in ("CURRICULUM", "FURTHER"):
        monkeypatch.setattr(training, name, [replace(stage, rounds=1, steps=2) for stage in getattr(training, name)])
    monkeypatch.setattr(objects, "LOWEST_SCORE", 0.0)
    monkeypatch.setattr(objects, "EVEN_SCORE", 0.0)
    monkeypatch.setattr(objects, "MOST_OBJECTS", 3)
    toy_clevr.write(tmp_path, images=5)
    return tmp_path


def edit(path, change):
    content = json.loads(path.read_text())
    (key,) = content
    path.write_text(json.dumps({key: [change(each) for each in content[key]]}))


def only(*keys):
    return lambda record: {key: record[key] for key in keys}


def train(world, name, *more):
    files = ["--questions", world / "questions.json", "--annotations", world / "scenes.json"]
    arguments = ["train", "--recipe", "paper", *files, "--images", world / "images", "--out", world / name, *more]
    return main(list(map(str, arguments)))


def test_no_label_or_program_reaches_the_weights_and_a_stopped_run_resumes(world, capsys):
    assert train(world, "labelled") == 0
    stages = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert stages == ["detector", "objects", "relations", "parsing", "joint", "Wrote"]

    boxes = {
        path.name: found for path, found in read_boxes(world / "scenes.json", (world / "images").iterdir()).items()
    }
    edit(world / "questions.json", only("image_filename", "question", "answer"))
    bare = [{"image_filename": name, "objects": [{"box": list(box)} for box in boxes[name]]} for name in boxes]
    (world / "scenes.json").write_text(json.dumps({"scenes": bare}))

    def stop(point):
        if point.stage == "relations":
            raise KeyboardInterrupt

    questions, plan = read_clevr(world / "questions.json", world / "images"), training.PaperPlan(world / "scenes.json")
    with pytest.raises(KeyboardInterrupt):
        training.train_paper(questions, plan, ConceptFile(), world / "bare", stop)
    assert train(world, "bare") == 0
    assert capsys.readouterr().out.startswith("parsing")
    assert (world / "bare").read_bytes() == (world / "labelled").read_bytes()


def test_a_trained_model_goes_on_learning_with_its_parser_kept(world):
    assert train(world, "further", "--concepts", TRAINED) == 0
    before, after = (ConceptFile(file).answering.weights for file in (TRAINED, world / "further"))
    changed = {name.split(".")[0] for name in before if (before[name] != after[name]).any()}
    assert changed == {"perception", "concepts"}


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("scenes.json", lambda scene: scene | {"objects": [{"color": "red"}]}, "an object needs a box"),
        ("scenes.json", lambda scene: scene | {"image_filename": "other.png"}, "no objects for any"),
        ("questions.json", lambda asked: asked | {"image_filename": "other.png"}, "the first is other.png"),
        ("questions.json", lambda asked: asked | {"question_index": 7}, "question_index 7 twice"),
        ("questions.json", lambda asked: asked | {"question": "?"}, "questions.0.question"),
        ("questions.json", lambda asked: asked | {"question": "How many dogs?"}, "see --words"),
        ("questions.json", only("image_filename", "question"), "needs answered questions"),
    ],
)
def test_bad_files_are_refused_in_a_line(world, capsys, file, change, cause):
    edit(world / file, change)
    assert train(world, "out") == 1
    assert cause in capsys.readouterr().err
    assert not (world / "out").exists()


@pytest.fixture
def balls(tmp_path):
    """Shaded like CLEVR's: a red ball left of a blue one, the same the other way round, and bare ground."""
    (folder := tmp_path / "balls").mkdir()
    red, blue = (150, 45, 45), (45, 70, 160)
    for name, colours in {"red_blue": (red, blue), "blue_red": (blue, red), "bare": ()}.items():
        image = Image.new("RGB", toy_clevr.SIZE, (118, 117, 116))
        for x, colour in zip((150, 330), colours, strict=False):
            for radius in range(38, 0, -1):
                shade, y = 1.05 - 0.5 * (radius / 38) ** 2, 150 - (38 - radius) / 3
                ImageDraw.Draw(image).circle((x, y), radius, tuple(round(value * shade) for value in colour))
        image.save(folder / f"{name}.png")
    return folder


def test_the_committed_file_answers_a_test_split_with_no_other_option(balls, tmp_path, monkeypatch):
    monkeypatch.setenv("NSCL_CACHE", str(tmp_path / "cache"))
    asked = {
        ("red_blue", "What color is the thing that is to the left of the blue ball?"): "red",
        ("blue_red", "How many objects are on the right side of the red sphere?"): "0",
        ("bare", "Are there any cubes?"): "no",
        ("bare", "Is cube a synonym of block?"): "yes",
    }
    listed = [
        {"question_index": 5 + number, "image_filename": f"{name}.jpg", "question": text}
        for number, (name, text) in enumerate(asked)
    ]
    (tmp_path / "q.json").write_text(json.dumps({"questions": listed}))
    files = ["--questions", tmp_path / "q.json", "--images", balls, "--results", tmp_path / "out.json"]
    assert main(list(map(str, ["eval", *files, "--concepts", TRAINED, "--symbolic"]))) == 0
    expected = [{"question_id": 5 + number, "answer": answer} for number, answer in enumerate(asked.values())]
    assert json.loads((tmp_path / "out.json").read_text()) == expected


def test_a_library_is_searched_and_asked_with_it(balls, tmp_path):
    with Library(tmp_path / "library", concepts=shutil.copy(TRAINED, tmp_path)) as library:
        library.index(balls)
        (hit,) = library.search("a red ball left of a blue ball").hits
        assert (hit.path.stem, len(hit.objects), len(hit.relations)) == ("red_blue", 2, 1)
        assert [hit.path.stem for hit in library.search("no spheres").hits] == ["bare"]
        answer = library.ask(balls / "blue_red.png", "What color is the ball left of the red thing?")
        assert answer.answer == "blue"
        assert "Relate" in [step.operation for step in answer.trace]
        with pytest.raises(UserError, match="have not learned 'dog'"):
            library.search('Exist(Filter(Scene(), "dog"))')
