"""The paper's curriculum, from CLEVR's files to a concept file. A run is seeded, and resumes after each round."""

import hashlib
import logging
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from pydantic import TypeAdapter, ValidationError

from nscl_nl.answering.candidates import normalised
from nscl_nl.clevr_files import read_boxes
from nscl_nl.concept_file import ConceptFile, save_answering_half
from nscl_nl.concepts.header import AnsweringHeader
from nscl_nl.errors import UserError
from nscl_nl.learning.checkpoint import Checkpoint, Point
from nscl_nl.learning.paper import parsing, perceiving
from nscl_nl.learning.paper.course import Course, Lesson, held_out_images, is_about_words
from nscl_nl.learning.paper.finding import BoxLessons, share_found
from nscl_nl.learning.paper.rounds import Round
from nscl_nl.learning.training import SEEDS_A_RUN, claim_concept_file
from nscl_nl.media.photo import content_key
from nscl_nl.paper_model import PaperWeights
from nscl_nl.parsers.learned.words import CLEVR_WORDS, ConceptWords, Kind
from nscl_nl.perception.settings import LEARNED
from nscl_nl.recipes import PAPER
from nscl_nl.textfiles import open_text
from nscl_nl.vqa_files import Question

log = logging.getLogger(__name__)

CURVE_QUESTIONS = 2000  # Enough to follow the curve, and quick beside a round.


@dataclass(frozen=True)
class Stage:
    """A stage with no `teach` is the detector's, which learns from boxes and not from questions."""

    name: str
    rounds: int
    steps: int  # In a round.
    teach: Callable[[Course, Sequence[Lesson], Round], float] | None = None
    takes: Callable[[Lesson], bool] = lambda lesson: not is_about_words(lesson)
    check: Callable[[Course, Sequence[Lesson]], float] = perceiving.share_explained


DETECTOR = Stage("detector", 12, 1000)
OBJECTS = Stage("objects", 8, 700, perceiving.teach_objects, perceiving.is_about_objects)
RELATIONS = Stage("relations", 2, 600, perceiving.teach_relations, perceiving.is_about_relations)
PARSING = Stage("parsing", 1, 2000, parsing.teach_parser, check=parsing.share_answered)
JOINT = Stage("joint", 1, 300, parsing.teach_jointly, check=parsing.share_answered)
METACONCEPTS = Stage("metaconcepts", 1, 200, perceiving.teach_metaconcepts, is_about_words)
NEW_WORDS = Stage("new words", 1, 400, perceiving.teach_new_words, perceiving.is_about_objects)

CURRICULUM = (DETECTOR, OBJECTS, RELATIONS, PARSING, JOINT, METACONCEPTS)
FURTHER = (NEW_WORDS, RELATIONS, METACONCEPTS)  # For a model that goes on learning. Its detector and parser are kept.


def read_words(path: Path) -> ConceptWords:
    try:
        with open_text(path) as file:
            return ConceptWords(TypeAdapter(dict[str, dict[str, list[str]]]).validate_json(file.read()))
    except ValidationError as error:
        example = '{"objects": {"cube": ["cubes"]}}'
        raise UserError(f"{path} is no list of concept words, like {example}: {error.errors()[0]['msg']}") from None


def _header(questions: Sequence[Question], listed: ConceptWords) -> AnsweringHeader:
    """A listed word that no question or answer uses would mean nothing, so it is left out."""
    sentences = [listed.read(text) for text in dict.fromkeys(question.text for question in questions)]
    answers = Counter(normalised(question.answer or "") for question in questions)
    named = [answer for answer, _ in answers.most_common() if answer in listed.names(Kind.OBJECTS)]
    words = listed.only({*named, *(name for sentence in sentences for slot in sentence.slots for name in slot)})
    return AnsweringHeader(
        recipe=PAPER.name,
        concept_words=[],
        prior_words=sorted({token for sentence in sentences for token in sentence.form.tokens}),
        answers=named,
        parse_features=[],
        detector=LEARNED,
        nouns=words.names(Kind.OBJECTS),
        listed_words=words.listing,
    )


def starting_weights(
    questions: Sequence[Question], listed: ConceptWords, base: PaperWeights | None = None
) -> PaperWeights:
    """Random ones; or those of `base`, with a random vector for each new concept word."""
    header = _header(questions, listed)
    if base is None:
        return PaperWeights(header)
    old, new = base.header.listed_words, header.listed_words
    merged = {kind: old[kind] | new[kind] for kind in old}
    if any(len(merged[kind]) > len(old[kind]) for kind in (Kind.ATTRIBUTES, Kind.METACONCEPTS)):
        raise UserError("A trained model can take new concepts, but no new attribute or metaconcept; train afresh")
    answers = list(dict.fromkeys([*base.header.answers, *header.answers]))
    weights = PaperWeights(replace(base.header, answers=answers, nouns=[*merged[Kind.OBJECTS]], listed_words=merged))
    weights.perception.load_state_dict(base.perception.state_dict())
    weights.parser.load_state_dict(base.parser.state_dict())
    weights.concepts.take_over(base.concepts)
    return weights


@dataclass
class School:
    """Takes one set of weights through a curriculum. `boxes` are needed only by the detector's stage."""

    course: Course
    boxes: Mapping[Path, np.ndarray]

    @cached_property
    def _held_out(self) -> dict[Path, np.ndarray]:
        held_out = held_out_images(self.course.paths, self.course.seed)
        return {path: found for path, found in self.boxes.items() if path in held_out}

    @cached_property
    def _box_lessons(self) -> BoxLessons:
        training = {path: found for path, found in self.boxes.items() if path not in self._held_out}
        return BoxLessons(training or self.boxes)

    def _round(self, stage: Stage, part: Round) -> tuple[float, float]:
        """The mean loss, and the accuracy on the held-out images. Each is NaN where there is nothing to measure."""
        course, finder = self.course, self.course.weights.perception.finder
        if stage.teach is None:
            return self._box_lessons.teach(finder, part), share_found(finder, self._held_out)
        if not (lessons := course.lessons(stage.takes)):
            return math.nan, math.nan
        loss, held_out = stage.teach(course, lessons, part), course.lessons(stage.takes, held_out=True)
        checked = held_out[:: math.ceil(len(held_out) / CURVE_QUESTIONS) or 1]
        return loss, stage.check(course, checked) if checked else math.nan

    @torch.no_grad()
    def rounds(self, curriculum: Sequence[Stage], done: int = 0) -> Iterator[Point]:
        parts = [(stage, number) for stage in curriculum for number in range(stage.rounds)]
        for place, (stage, number) in list(enumerate(parts))[done:]:
            torch.manual_seed(SEEDS_A_RUN * self.course.seed + place)  # A resumed run draws what an unbroken one does.
            loss, accuracy = self._round(stage, Round(stage.name, number, stage.rounds, stage.steps))
            yield Point(stage.name, number + 1, round(loss, 4), round(accuracy, 2))


@dataclass(frozen=True)
class PaperPlan:
    scenes: Path | None = None  # The boxes for the detector.
    words: Path | None = None
    epochs: int | None = None  # Rounds of each stage, in place of the curriculum's own.
    seed: int = 0


def train_paper(
    questions: Sequence[Question],
    plan: PaperPlan,
    base: ConceptFile,
    out: Path,
    show: Callable[[Point], None] = log.info,
) -> list[Point]:
    """If `base` is of this recipe too, it goes on learning. `show` gets each new point of the curve."""
    claim_concept_file(out, None)
    checkpoint, listed = Checkpoint(out), read_words(plan.words or CLEVR_WORDS)
    questions = [question for question in questions if (question.answer or "").strip()]
    images = sorted({question.photo for question in questions})
    if len(images) < 2:
        raise UserError("Training needs answered questions about at least two images, since some are held out")
    taught = base.model.answering if base.recipe is PAPER else None
    assert taught is None or isinstance(taught, PaperWeights)
    if not taught and not plan.scenes:
        raise UserError("--recipe paper trains its detector on boxes; give --annotations the CLEVR scenes file")
    boxes = read_boxes(plan.scenes, images) if plan.scenes and not taught else {}

    torch.manual_seed(plan.seed)
    weights = starting_weights(questions, listed, taught)
    course = Course(weights, questions, plan.seed)
    if not course.lessons(perceiving.is_about_objects):
        example = '"How many red things are there?"'
        raise UserError(f"The first lesson needs questions like {example} in the concept words; see --words")
    curriculum = [replace(stage, rounds=plan.epochs or stage.rounds) for stage in (FURTHER if taught else CURRICULUM)]

    contents = {path: (content_key(path), np.asarray(boxes.get(path, [])).tolist()) for path in images}
    asked = [(question.text, question.answer, contents[question.photo][0]) for question in questions]
    decisive = plan.epochs, plan.seed, weights.header, taught and base.fingerprint, asked, list(contents.values())
    run = hashlib.sha256(repr(decisive).encode()).hexdigest()
    if curve := checkpoint.restore(run, weights):
        log.info("Resuming after %s, epoch %d", curve[-1].stage, curve[-1].epoch)
    for point in School(course, boxes).rounds(curriculum, len(curve)):
        curve.append(point)
        checkpoint.save(run, weights, curve)
        if not math.isnan(point.loss):
            show(point)
    save_answering_half(out, weights.header, weights)
    checkpoint.remove()
    return [point for point in curve if not math.isnan(point.loss)]
