"""The paper's Minecraft experiment on scenes of our own: `python benchmarks/minecraft.py WORK`.

The recipe is the one that learns CLEVR, given another list of concept words.
"""

import argparse
import json
import random
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import block_world as world
from clevr import show_accuracy

from nscl_nl.clevr_files import read_clevr
from nscl_nl.concept_file import ConceptFile
from nscl_nl.learning.paper.training import PaperPlan, train_paper

IMAGES = {"training": 1200, "test": 200}
TYPES = ("count", "exist", "belong", "query")
MOST_LINKS = 2  # Relations and superlatives in one question.
EACH = [(name, links) for name in TYPES for links in range(MOST_LINKS + 1)]
ASKED = {"test": EACH, "training": EACH + 7 * [("count", 0), ("query", 0)] + 3 * [("count", 1), ("query", 1)]}
EPOCHS = 2


def generate(work: Path, split: str) -> None:
    draw, scenes, questions = random.Random(split), [], []
    for number in range(IMAGES[split]):
        things, name = world.random_scene(draw), f"{split}_{number:04}.jpg"
        world.picture(things, draw).save(work / "images" / name, quality=92)
        scenes.append({"image_filename": name, "objects": [{"box": thing.box} for thing in things]})
        for kind, links in ASKED[split]:
            with suppress(world.NothingToAsk):
                text, answer = getattr(world.Asker(things, draw), kind)(links)
                questions.append({"image_filename": name, "question": text, "answer": answer, "type": kind})
    (work / f"{split}_scenes.json").write_text(json.dumps({"scenes": scenes}))
    (work / f"{split}.json").write_text(json.dumps({"questions": questions}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    work = parser.parse_args().work
    images, words, file = work / "images", work / "words.json", work / "minecraft.safetensors"
    images.mkdir(parents=True, exist_ok=True)
    words.write_text(json.dumps(world.WORDS))
    for split in IMAGES:
        if not (work / f"{split}.json").exists():
            generate(work, split)
    if not file.exists():
        plan = PaperPlan(work / "training_scenes.json", words, EPOCHS)
        train_paper(read_clevr(work / "training.json", images), plan, ConceptFile(), file, print)
    types = [each["type"] for each in json.loads((work / "test.json").read_text())["questions"]]
    test = [replace(each, answer_type=types[each.id]) for each in read_clevr(work / "test.json", images)]
    show_accuracy("The Minecraft language", test, file, by_type=True)


if __name__ == "__main__":
    main()
