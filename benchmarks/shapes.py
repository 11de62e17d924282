"""The paper's experiment, on generated shapes, through Detectron2 and the "glove" recipe.

    python benchmarks/shapes.py [--json] [--glove FILE] [--work FOLDER]

A small Faster R-CNN learns to find "objects", and is told no colour or shape. Concepts then start from GloVe and are
learned on its box-head features from questions and answers. Scores are percentages, of the programs with no prior:

questions     new scenes like the training ones
larger        six to eight objects where training had two to five, and two relations deep where it had one
unseen_pairs  as in the paper, the trained operators are frozen, and the colour and shape words learned again from
              GloVe on scenes that lack three of the pairs; each test scene holds one of those three
new_colour    questions about a sixth colour, after further training on 100 scenes that hold it
retrieval     searches such as "a red circle left of a blue square" over indexed scenes: mean average precision
"""

import argparse
import json
import logging
import random
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import numpy as np
import shape_scenes as shapes
from shape_detector import train_detector

from nscl_nl.concept_file import ConceptFile
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.index import Library
from nscl_nl.learning import curriculum
from nscl_nl.learning.glove import starting_vectors
from nscl_nl.learning.lessons import lesson_of
from nscl_nl.learning.training import Plan, train_concepts
from nscl_nl.recipes import Stage
from nscl_nl.vqa_files import Question

SMALL, LARGE = range(2, 6), range(6, 9)


def accuracy(concepts: ConceptFile, cache: SceneCache, questions: Sequence[Question]) -> float:
    cache.fill({question.photo for question in questions})
    lessons = [lesson_of(question, concepts.model.parser) for question in questions]
    # A question with no program counts as wrong.
    return curriculum.programs_accuracy(concepts.model, cache, lessons) * mean(bool(one.readings) for one in lessons)


def learn(concepts: ConceptFile, cache: SceneCache, questions: Sequence[Question], part: str, epochs: int) -> None:
    cache.fill({question.photo for question in questions})
    lessons = [lesson_of(question, concepts.model.parser) for question in questions]
    for _ in range(epochs):
        curriculum.train_epoch(concepts.model, cache, lessons, Stage(part, (part,)), part)


def unseen_pairs(concepts: ConceptFile, cache: SceneCache, work: Path, glove: str | None) -> float:
    vocabulary = concepts.model.answering.operators.vocabulary
    starts = starting_vectors(list(vocabulary.numbers), glove)
    for word in (*shapes.COLOURS, *shapes.SHAPES):
        vocabulary.vectors[vocabulary.numbers[word]] = starts[vocabulary.numbers[word] - 1]
    learn(concepts, cache, shapes.make_split(work / "seen", 200, SMALL, shapes.SEEN_PAIRS, [0], 12)[1], "words", 4)
    tested = shapes.make_split(work / "unseen", 100, SMALL, shapes.PAIRS, [0, 1], 6, shapes.UNSEEN_PAIRS)[1]
    return accuracy(concepts, cache, tested)


def new_colour(concepts: ConceptFile, cache: SceneCache, work: Path) -> float:
    (word,) = shapes.NEW_COLOUR
    pairs = [(word, shape) for shape in shapes.SHAPES]
    taught, tested = (
        shapes.make_split(work / name, 100, SMALL, shapes.PAIRS, [0, 0, 1], 12, pairs)[1]
        for name in ("colour", "colour-test")
    )
    learn(concepts, cache, taught, "objects", 4)
    return accuracy(concepts, cache, [question for question in tested if word in f"{question.text} {question.answer}"])


def retrieval(library: Library, scenes: dict[Path, list[shapes.Thing]]) -> float:
    library.index(next(iter(scenes)).parent)
    draw, precisions = random.Random(0), []
    for things in draw.sample(list(scenes.values()), 100):
        first, second = draw.sample(things, 2)
        relation = draw.choice([name for name, holds in shapes.RELATIONS.items() if holds(first, second)])
        a, b = (f"{thing.colour} {thing.shape}" for thing in (first, second))
        hits = library.search(f"a {a} {relation} a {b}", top=None, near=True, explain=False).hits
        pairs = (
            [(x, y) for x in scenes[hit.path] for y in scenes[hit.path] if x.fits(a) and y.fits(b)] for hit in hits
        )
        right = np.array([any(shapes.RELATIONS[relation](*pair) for pair in each) for each in pairs])
        precisions.append(100 * float((right.cumsum() / np.arange(1, len(right) + 1))[right].mean()))
    return mean(precisions)


def run(work: Path, glove: str | None) -> dict[str, float]:
    started, detector, file = time.monotonic(), train_detector(work / "detector"), work / "concepts.safetensors"
    _, training = shapes.make_split(work / "train", 600, SMALL, shapes.PAIRS, [0, 0, 1], 9)
    train_concepts(training, Plan("glove", detector, glove, epochs=3), ConceptFile(), file)
    cache = SceneCache(ConceptFile(file).perception(detector))
    scenes, questions = shapes.make_split(work / "test", 200, SMALL, shapes.PAIRS, [0, 1], 4)
    larger = shapes.make_split(work / "larger", 100, LARGE, shapes.PAIRS, [0, 1, 2], 6)[1]
    scores = {
        "questions": accuracy(ConceptFile(file), cache, questions),
        "larger": accuracy(ConceptFile(file), cache, larger),
        "unseen_pairs": unseen_pairs(ConceptFile(file), cache, work, glove),
        "new_colour": new_colour(ConceptFile(file), cache, work),
        "retrieval": retrieval(Library(work / "library", detector=detector, concepts=file), scenes),
    }
    return {name: round(score, 1) for name, score in (scores | {"minutes": (time.monotonic() - started) / 60}).items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--glove", help="default: spaCy's en_core_web_lg")
    parser.add_argument("--work", type=Path, help="keep the files here, and reuse a detector that is there")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("nscl_nl").setLevel(logging.INFO)
    with tempfile.TemporaryDirectory() as scratch:
        found = run((options.work or Path(scratch)).resolve(), options.glove)
    print(json.dumps(found) if options.json else "\n".join(f"{name:13}{score:6.1f}" for name, score in found.items()))
