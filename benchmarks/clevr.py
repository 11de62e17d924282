"""The paper's experiments on CLEVR. docs/paper.md has the commands and the results.

python benchmarks/clevr.py render OFFICIAL_TRAINING GENERATOR WORK
python benchmarks/clevr.py measure OFFICIAL_TEST CONCEPTS
python benchmarks/clevr.py generalise OFFICIAL_TEST CONCEPTS WORK [EXPERIMENT...]
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from clevr_data.build import build
from clevr_data.camera import Scene
from clevr_data.lessons import RELATIONS, Describer, metaconcept_questions
from clevr_data.truth import concept_checks, normal_form, true_program

from nscl_nl.batch import Batch
from nscl_nl.clevr_files import read_boxes, read_clevr
from nscl_nl.concept_file import ConceptFile, save_answering_half
from nscl_nl.evaluation.accuracy import Share
from nscl_nl.evaluation.runner import run_evaluation
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.executor import Execution
from nscl_nl.learning.paper import perceiving, training
from nscl_nl.learning.paper.course import Course, Lesson
from nscl_nl.learning.paper.rounds import Round, drawn
from nscl_nl.paper_model import PaperWeights
from nscl_nl.parsers.learned.words import CLEVR_WORDS
from nscl_nl.parsers.parser import Additions
from nscl_nl.vqa_files import Question

CAPTIONS = 200  # Each is put to every test image.
SMALL_SCENE = 5  # Objects, as in the paper's split A.
NEW_COLOUR, NEW_COLOUR_IMAGES = "purple", 100
# An experiment learns its concepts anew. As in the paper, it keeps the detector and the parser.
AFRESH = (replace(training.OBJECTS, rounds=3), replace(training.RELATIONS, rounds=1))


def show(name: str, checks: Share | Iterable[bool]) -> None:
    print(f"{name:58}{checks if isinstance(checks, Share) else Share.of(list(checks))}", flush=True)


def show_accuracy(name: str, questions: Sequence[Question], file: Path, by_type: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        summary = run_evaluation(questions, ConceptFile(file), None, Path(folder, "results.json"), symbolic=True)
    for group, share in summary.accuracy.items():
        if by_type or group == "overall":
            show(name if group == "overall" else f"  {group}", share)


@dataclass(frozen=True)
class Split:
    """A folder in CLEVR's formats."""

    folder: Path

    def questions(self, name: str = "questions.json") -> list[Question]:
        return read_clevr(self.folder / name, self.folder / "images")

    @cached_property
    def scenes(self) -> dict[Path, Scene]:
        listed = json.loads((self.folder / "scenes.json").read_text())["scenes"]
        return {self.folder / "images" / scene["image_filename"]: scene for scene in listed}

    def shows(self, question: Question, colour: str) -> bool:
        return any(thing["color"] == colour for thing in self.scenes[question.photo]["objects"])


def _retrieval(test: Split, concepts: ConceptFile, cache: SceneCache) -> None:
    """Whether an image holds a triple. Most do not, so those that do are scored apart."""
    describers, batch = (
        [Describer(scene) for scene in test.scenes.values()],
        Batch([cache[path] for path in test.scenes]),
    )
    checks: dict[bool, list[bool]] = {True: [], False: []}
    for number in range(CAPTIONS):
        writer = describers[number % len(describers)]
        first, relation, second = writer.some(), writer.draw.choice(list(RELATIONS)), writer.some()
        caption = f"There is a {writer.words(first)} {RELATIONS[relation]} a {writer.words(second)}."
        (reading,) = concepts.model.parser.read_search(caption, Additions())
        matches = Execution(concepts.model.for_search, batch)(reading.program).exp() > 0.5
        for describer, is_match in zip(describers, matches.tolist(), strict=True):
            holds = describer.holds(first, relation, second)
            checks[holds].append(is_match == holds)
    show("Retrieval, images that match", checks[True])
    show("Retrieval, images that do not", checks[False])


@torch.no_grad()
def measure(test: Split, file: Path) -> None:
    concepts = ConceptFile(file)
    show_accuracy("Questions", test.questions(), file, by_type=True)
    show_accuracy("CLEVR-Humans", test.questions("humans.json"), file)

    asked = json.loads((test.folder / "questions.json").read_text())["questions"]
    parsed = ((concepts.model.read_question(each["question"]), true_program(each["program"])) for each in asked)
    show("Parses", (bool(ours) and normal_form(ours[0].program) == normal_form(true) for ours, true in parsed))

    cache, checks = SceneCache(concepts.perception(None)), defaultdict[str, list[bool]](list)
    cache.fill(test.scenes)
    for path, boxes in read_boxes(test.folder / "scenes.json", test.scenes).items():
        for name, found in concept_checks(concepts.model.for_search, cache[path], test.scenes[path], boxes).items():
            checks[name] += found
    for name, found in checks.items():
        show(name.capitalize(), found)
    _retrieval(test, concepts, cache)

    image = next(iter(test.scenes))
    for name, splits in metaconcept_questions().items():
        for answer in (True, False):
            texts = [text for text, holds in splits["test"] if holds == answer]
            word = "yes" if answer else "no"
            questions = [Question(number, image, text, (), word) for number, text in enumerate(texts)]
            show_accuracy(f"Unseen {name} pairs, whose answer is {word}", questions, file)


def _teach_vectors(course: Course, lessons: Sequence[Lesson], part: Round) -> float:
    concepts = course.weights.concepts
    return part.descend(
        [concepts.concept_vectors, concepts.belonging],
        perceiving.RELATION_RATE,
        lambda _: perceiving.frozen_loss(course, drawn(lessons, perceiving.QUESTIONS)),
    )


CONCEPT_VECTORS = replace(training.OBJECTS, name="vectors", rounds=1, teach=_teach_vectors)


@dataclass(frozen=True)
class Experiments:
    test: Split
    work: Split
    trained: PaperWeights

    def _afresh(self, questions: Sequence[Question]) -> PaperWeights:
        torch.manual_seed(0)
        own = training.starting_weights(questions, training.read_words(CLEVR_WORDS)).header
        weights = PaperWeights(replace(own, prior_words=self.trained.header.prior_words))
        weights.perception.finder.load_state_dict(self.trained.perception.finder.state_dict())
        weights.parser.load_state_dict(self.trained.parser.state_dict())
        return weights

    def _taught(
        self, name: str, weights: PaperWeights, questions: Sequence[Question], stages: Sequence[training.Stage]
    ) -> Path:
        print(f"{name}: {len(questions):,} questions on {len({question.photo for question in questions})} images")
        for point in training.School(Course(weights, questions), {}).rounds(stages):
            print(f"  {point}", flush=True)
        save_answering_half(file := self.work.folder / f"{name}.safetensors", weights.header, weights)
        return file

    def small_scenes(self) -> None:
        """The stages that it runs take only questions with at most one relation and two noun phrases."""
        small = [each for each in self.work.questions() if len(self.work.scenes[each.photo]["objects"]) <= SMALL_SCENE]
        file = self._taught("small_scenes", self._afresh(small), small, AFRESH)
        show_accuracy("Trained on small scenes and shallow questions", self.test.questions(), file)

    def unseen_pairs(self) -> None:
        """The paper freezes attribute operators that were trained beforehand. The second run has no such help."""
        names = set((self.work.folder / "seen_pairs.txt").read_text().split())
        seen, unseen = (
            [q for q in self.work.questions() if q.photo.name in names],
            self.work.questions("unseen_pairs.json"),
        )
        weights = self._afresh(seen)
        weights.perception.load_state_dict(self.trained.perception.state_dict())
        weights.concepts.attribute_operators.load_state_dict(self.trained.concepts.attribute_operators.state_dict())
        file = self._taught("frozen_operators", weights, seen, (CONCEPT_VECTORS, AFRESH[1]))
        show_accuracy("Unseen pairs, with frozen operators", unseen, file)
        show_accuracy(
            "Unseen pairs, from scratch", unseen, self._taught("seen_pairs", self._afresh(seen), seen, AFRESH)
        )

    def new_colour(self) -> None:
        questions, test = self.work.questions(), self.test.questions()
        before = [q for q in questions if not self.work.shows(q, NEW_COLOUR) and NEW_COLOUR not in q.text]
        images = sorted({q.photo for q in questions if self.work.shows(q, NEW_COLOUR)})
        images = random.Random(0).sample(images, NEW_COLOUR_IMAGES)
        after, weights = [q for q in questions if q.photo in images], self._afresh(before)
        old = [q for q in test if not self.test.shows(q, NEW_COLOUR) and NEW_COLOUR not in q.text]
        show_accuracy("The old colours, before", old, self._taught("old_colours", weights, before, AFRESH))
        weights = training.starting_weights(after, training.read_words(CLEVR_WORDS), weights)
        file = self._taught("new_colour", weights, after, training.FURTHER)
        show_accuracy("The old colours, after", old, file)
        show_accuracy("Images with the new colour", [q for q in test if self.test.shows(q, NEW_COLOUR)], file)
        show_accuracy("Questions that name it", [q for q in test if NEW_COLOUR in f"{q.text} {q.answer}"], file)


EXPERIMENTS: dict[str, Callable[[Experiments], None]] = {
    "small_scenes": Experiments.small_scenes,
    "unseen_pairs": Experiments.unseen_pairs,
    "new_colour": Experiments.new_colour,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    arguments = {
        "render": "official generator work",
        "measure": "official concepts",
        "generalise": "official concepts work",
    }
    for command, names in arguments.items():
        added = commands.add_parser(command)
        for name in names.split():
            added.add_argument(name, type=lambda text: Path(text).absolute())
    added.add_argument("experiments", nargs="*", help=f"any of {', '.join(EXPERIMENTS)}; by default all")
    options = parser.parse_args()
    if options.command == "render":
        build(options.official, options.generator, options.work)
    elif options.command == "measure":
        measure(Split(options.official), options.concepts)
    else:
        trained = ConceptFile(options.concepts).model.answering
        assert isinstance(trained, PaperWeights)
        for name in options.experiments or EXPERIMENTS:
            EXPERIMENTS[name](Experiments(Split(options.official), Split(options.work), trained))


if __name__ == "__main__":
    main()
