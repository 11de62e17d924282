"""The command that makes the shipped search weights, on a corpus of the sample photos and with few steps."""

import csv
import gzip
import json
from copy import deepcopy

import pytest
import torch
from PIL import Image, ImageOps

from nscl_nl.concept_file import ConceptFile, save_search_half
from nscl_nl.executor import Execution
from nscl_nl.learning import descent
from nscl_nl.learning.grounding import (
    claims,
    classes,
    modifiers,
    nouns,
    pipeline,
    probes,
    relations,
    reporting,
    styles,
    vocabulary,
    weighing,
)
from nscl_nl.learning.grounding.corpus import UNSURE, Corpus, likeliest_program

# Each sample's boxes, as fractions of the frame; its stuff; and its captions.
SAMPLES = {
    "chelsea.png": ({"cat": (0, 0, 0.9, 1)}, [], ["a brown cat", "a close-up of a kitten", "a brown cat in a room"]),
    "coffee.png": (
        {"cup": (0.28, 0.04, 0.69, 0.76), "spoon": (0.54, 0.16, 0.71, 0.82)},
        ["wood"],
        ["a red cup on a brown table", "a spoon next to a red cup", "a coffee cup on a table"],
    ),
    "motorcycle_left.png": (
        {"motorcycle": (0.15, 0.13, 0.93, 0.9)},
        ["floor-other", "cardboard"],
        ["a red motorcycle in a garage", "a motorcycle parked on a floor", "a red motorcycle in a room"],
    ),
    "camera.png": (
        {"person": (0, 0.12, 0.65, 1), "cell phone": (0.5, 0.25, 0.65, 0.4)},
        ["grass", "sky-other"],
        ["a man holding a cell phone", "a black and white photo of a man", "a man standing on grass"],
    ),
    "rocket.jpg": ({}, ["sky-other"], ["a white rocket", "a rocket in the sky", "a tower at night"]),
}
FACTS = ["( man , feed , cat )", "( cat , is , brown )", "( cup , on , table )", "( cup , is , red )"]


def write_corpus(photos, folder):
    """Each sample as it is, and mirrored."""
    (folder / "photos").mkdir()
    names = sorted({name for boxes, *_ in SAMPLES.values() for name in boxes})
    files = {"stuff": {"photos": {}}, "actions": {}, "sugarcrepe": []}
    images, notes, captions = [], [], []
    for number, (sample, is_mirrored) in enumerate((name, k) for name in SAMPLES for k in (False, True)):
        (boxes, stuff, texts), name = SAMPLES[sample], f"{number}.png"
        image = Image.open(photos / sample)
        (ImageOps.mirror(image) if is_mirrored else image).save(folder / "photos" / name)
        images.append({"id": number, "file_name": name})
        corners = {}
        for label, (x1, y1, x2, y2) in boxes.items():
            x1, x2 = (1 - x2, 1 - x1) if is_mirrored else (x1, x2)
            corners[label] = x1, y1, x2, y2 = [x1 * image.width, y1 * image.height, x2 * image.width, y2 * image.height]
            notes.append({"image_id": number, "category_id": names.index(label), "bbox": [x1, y1, x2 - x1, y2 - y1]})
        captions += [{"image_id": number, "caption": text} for text in texts]
        files["stuff"]["photos"][name] = stuff
        files["sugarcrepe"].append({"kind": "replace", "photo": name, "caption": texts[0], "negative": "a green bus"})
        if "person" in corners:
            ends = {"person_xyxy": corners["person"], "object_xyxy": corners["cell phone"]}
            files["actions"][name] = [{"action": "hold obj", "object": "cell phone", **ends}]
    categories = [{"id": k, "name": name} for k, name in enumerate(names)]
    files["instances"] = {"images": images, "annotations": notes, "categories": categories}
    files["captions"] = {"annotations": captions}
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    with gzip.open(folder / "factual.csv.gz", "wt", newline="") as file:
        csv.writer(file).writerows([("caption", "scene_graph"), *[("a caption", fact) for fact in FACTS] * 30])


@pytest.fixture(scope="module")
def fitted(photos, tmp_path_factory):
    """The corpus, the untrained weights and the trained half."""
    write_corpus(photos, folder := tmp_path_factory.mktemp("corpus"))
    untrained, fit_space = {}, pipeline.space.fit_space

    def briefly(name, loss, examples, parameters, steps, **options):
        descent.minimise(name, loss, examples, parameters, max(steps // 50, 20), **options | {"size": 32})

    def first_stage(model, corpus):
        untrained.update(deepcopy(model.state_dict()))
        fit_space(model, corpus)

    with pytest.MonkeyPatch.context() as patch:
        for stage in (claims, classes, modifiers, nouns, probes, relations, reporting, styles, weighing):
            patch.setattr(stage, "minimise", briefly)
        patch.setattr(pipeline.space, "fit_space", first_stage)
        patch.setattr(vocabulary, "WORDS_READ", 1000)
        patch.setattr(weighing, "LISTED", 8)
        patch.setattr(weighing, "PAIRS_OF_A_KIND", 4)
        half = pipeline.fit_search_half(folder, folder / "factual.csv.gz")
    return Corpus(folder), untrained, half


def test_every_weight_is_fitted(fitted):
    _, untrained, half = fitted
    weights = half.model.state_dict()
    assert [name for name, values in weights.items() if torch.equal(values, untrained[name])] == []
    assert [name for name, values in weights.items() if not values.isfinite().all()] == []


@pytest.mark.parametrize(("text", "right"), [("a cat", {0, 1}), ("the sky", {6, 7, 8, 9}), ("cardboard", {4, 5})])
def test_the_saved_file_has_learned_the_labels(fitted, tmp_path, text, right):
    corpus, _, half = fitted
    save_search_half(tmp_path / "search.safetensors", half.header, half.model)
    scores = Execution(ConceptFile(tmp_path / "search.safetensors").grounded, corpus.batch())(likeliest_program(text))
    assert set(scores.topk(len(right)).indices.tolist()) == right


def test_labels_leave_doubtful_photos_unjudged(fitted):
    corpus, _, half = fitted
    assert corpus.shown["grass"].tolist() == [0] * 6 + [1, 1, 0, 0]
    assert corpus.shown["floor"][4] == 1
    assert half.header.arguments["role_uses"]["person|feed |animal"] == 30
    corpus = deepcopy(corpus)
    del corpus.shown
    corpus.boxes["cat"][0] = torch.tensor([[0.5, 0.5, 0.52, 0.52]])
    assert corpus.shown["cat"][:3].tolist() == [UNSURE, 1, 0]


def test_a_thing_that_captions_seldom_name_is_not_taken_to_be_absent():
    """If a quarter of the photos are said to have it, and it is named half the time, half of them have it."""
    chances = torch.linspace(0.05, 0.95, 19)
    labels = torch.tensor([1.0, 0, 0, 0])
    losses = reporting.reported_loss(chances.log()[:, None], labels, torch.tensor(0.5)).sum(1)
    assert chances[losses.argmin()] == pytest.approx(0.5)
