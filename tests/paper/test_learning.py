"""Concepts, relations, the parser and metaconcepts are learned from answers. Given features stand in for pixels."""

import random
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import torch
import toy_clevr

from nscl_nl.batch import Batch
from nscl_nl.errors import UserError
from nscl_nl.evidence import detections
from nscl_nl.evidence.sources import scene_of
from nscl_nl.executor import Execution
from nscl_nl.learning.paper import perceiving, training
from nscl_nl.learning.paper.course import PROFILE, Course
from nscl_nl.learning.paper.rounds import drawn
from nscl_nl.paper_model import PaperModel
from nscl_nl.parsers.learned.words import CLEVR_WORDS
from nscl_nl.parsers.parser import Additions
from nscl_nl.perception.objects import FEATURES
from nscl_nl.vqa_files import Question

pytest.importorskip("detectron2")

LOOKS = dict(zip(toy_clevr.WORDS, np.random.default_rng(0).normal(size=(4, FEATURES)), strict=True))
UNSEEN_PAIRS = ({"cube", "sphere"}, {"red", "sphere"})


def scene(things):
    centres = np.array([thing["pixel_coords"][:2] for thing in things]).reshape(-1, 2)
    boxes = np.concatenate([centres - toy_clevr.RADIUS, centres + toy_clevr.RADIUS], 1) / (toy_clevr.SIZE * 2)
    features = np.array([LOOKS[thing["color"]] + LOOKS[thing["shape"]] for thing in things]).reshape(-1, FEATURES)
    scores = np.tile([1, 0, 0], (len(things), 1))
    found = detections.Detected(toy_clevr.SIZE, boxes, 0 * scores, scores, features)
    return scene_of({"detections": detections.pack(found)}, PROFILE)


def row(*descriptions):
    things = [dict(zip(toy_clevr.VALUES, each.split(), strict=True)) for each in descriptions]
    return Batch([scene([thing | {"pixel_coords": [60 + 120 * k, 160]} for k, thing in enumerate(things)])])


def teach_objects(course, lessons, part):
    parameters = course.weights.concepts.object_parameters()
    return part.descend(parameters, 0.02, lambda _: perceiving.frozen_loss(course, drawn(lessons, 64)))


@pytest.fixture(scope="module")
def model():
    draw = random.Random(0)
    worlds = {Path(f"{number:02}"): toy_clevr.objects(draw) for number in range(60)}
    asked = [(path, *each) for path, things in worlds.items() for each in toy_clevr.questions(things, draw)]
    for path, pair in zip(worlds, permutations(toy_clevr.WORDS, 2), strict=False):
        if set(pair) not in UNSEEN_PAIRS:
            is_same = any(set(pair) == set(values) for values in toy_clevr.VALUES.values())
            asked.append((path, "Do {} and {} describe the same property?".format(*pair), is_same))
    questions = [
        Question(0, path, text, (), ("no", "yes")[answer] if isinstance(answer, bool) else str(answer))
        for path, text, answer in asked
    ]
    torch.manual_seed(0)
    course = Course(training.starting_weights(questions, training.read_words(CLEVR_WORDS)), questions)
    course.scenes = [scene(things) for things in worlds.values()]
    course.features = [torch.tensor(each.features).float() for each in course.scenes]
    curriculum = [
        replace(training.OBJECTS, rounds=1, steps=80, teach=teach_objects),
        replace(training.RELATIONS, rounds=1, steps=60),
        replace(training.PARSING, steps=80),
        replace(training.METACONCEPTS, steps=60),
    ]
    list(training.School(course, {}).rounds(curriculum))
    return PaperModel(course.weights, grounded=None)


def ask(model, batch, text, choices=()):
    return model.ask(text, model.read_question(text), batch, choices)


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("Are there more cubes than red things?", 'CGreaterThan(Count(Filter(Scene(), "cube")), Count(Filter(Filter('),
        ("Are there fewer cubes than spheres?", 'CLessThan(Count(Filter(Scene(), "cube")), Count(Filter(Scene(), "sp'),
        ("How many cubes are left of the sphere?", 'Count(Filter(Relate(Unique(Filter(Scene(), "sphere")), "left of")'),
        ("There is a cube; is there a sphere left of it?", 'Exist(Filter(Relate(Unique(Filter(Scene(), "cube")), "le'),
    ],
)
def test_answers_alone_teach_the_parser(model, text, program):
    assert str(model.read_question(text)[0].program).startswith(program)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("How many red things are there?", "3"),
        ("What color is the red sphere?", "red"),
        ("What shape is the blue thing?", "sphere"),
        ("How many cubes are left of the blue thing?", "1"),
        ("Are there more blue things than red cubes?", "no"),
        ("Do cube and sphere describe the same property?", "yes"),
        ("Do red and sphere describe the same property?", "no"),
        ('AEQuery(Unique(Filter(Scene(), "blue")), Unique(Filter(Scene(), "cube")), "shape")', "no"),
    ],
)
def test_answers_alone_teach_the_concepts(model, text, answer):
    given = ask(model, row("red cube", "blue sphere", "red sphere", "red cube"), text)
    assert (given.answer, given.answered_by) == (answer, "program")
    assert given.trace


def test_a_missing_referent_is_said_unless_there_are_choices(model):
    assert ask(model, row("red cube"), "What color is the sphere?").answer == "no sphere found"
    chosen = ask(model, row("red cube"), "What color is the sphere?", ["Red", "two"])
    assert (chosen.answer, chosen.referent) == ("Red", "missing")


def test_an_empty_scene_has_answers(model):
    assert ask(model, row(), "How many cubes are there?").answer == "0"
    assert ask(model, row(), "How many cubes are left of the sphere?").referent == "missing"


def test_an_unknown_word_is_never_dropped_silently(model):
    assert ask(model, row("red cube"), "How many dented cubes are there?").notes == ("Not used: dented",)
    (reading,) = model.parser.read_search("a red cube", Additions())
    assert Execution(model.for_search, row("red cube"))(reading.program).exp() > 0.9
    with pytest.raises(UserError, match="no sentence with 'dented'"):
        model.parser.read_search("a dented red cube", Additions())


@pytest.mark.parametrize("text", ["Why?", 'Count(Filter(Scene(), "dog"))', "a cube and " * 20])
def test_what_cannot_be_answered_is_refused_but_does_not_stop_an_evaluation(model, text):
    with pytest.raises(UserError):
        ask(model, row("red cube"), text)
    assert model.evaluate(text, model.read_question(text), row("red cube"), (), None)[0].answer == ""


def test_a_new_word_parses_and_leaves_the_old_ones_as_they_were(model):
    question = Question(0, Path("0"), "How many green things are there?", (), "1")
    grown = PaperModel(training.starting_weights([question], training.read_words(CLEVR_WORDS), model.answering), None)
    assert '"green"' in str(grown.read_question("How many cubes are left of the green sphere?")[0].program)
    scores = [ask(each, row("red cube", "blue sphere"), "What color is the cube?").scores for each in (model, grown)]
    assert scores[0] == pytest.approx(scores[1])
