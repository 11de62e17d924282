"""Each stage of the curriculum, on made-up scenes and hand-written readings."""

from pathlib import Path

import made_up
import pytest
import torch

from nscl_nl.concept_file import ConceptFile
from nscl_nl.concepts.header import AnsweringHeader
from nscl_nl.learning import curriculum
from nscl_nl.learning.lessons import Lesson
from nscl_nl.learning.training import starting_model
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Reading
from nscl_nl.recipes import CURRICULUM, DEFAULT, GLOVE

PHOTO, FEATURES = Path("photo"), 8
STAGES = {stage.name: stage for stage in CURRICULUM}
DOG, CAT = p.every("dog"), p.every("cat")


SCENES = {PHOTO: made_up.scene(7, objects=5, features=FEATURES)}


def lesson(candidates, answer, *programs):
    readings = [Reading(program, features=(f"rule {k}",), rank=k) for k, program in enumerate(programs)]
    return Lesson(PHOTO, "a question", readings, candidates, candidates.index(answer))


COLOUR = lesson(["blue", "red"], "red", p.Query(p.Unique(DOG), "colour"))
RELATION = lesson(["no", "yes"], "yes", p.BelongTo(p.Unique(DOG), p.Related(DOG, "chasing", CAT)))
AMBIGUOUS = lesson(["2", "red"], "red", p.Count(DOG), p.Query(p.Unique(CAT), "colour"))
HOPELESS = lesson(["2", "red"], "red", p.Count(DOG))

OBJECTS = {"operators.attribute_operators", "operators.belonging", "operators.vocabulary"}
OWN_TO_RECIPE = {"default": {"corrections.calibration", "corrections.naming"}, "glove": {"operators.presence"}}
RELATIONS = {"operators.pair_projection", "operators.pair_operator"}
PARSING = {"ranker.weights"}


def new_model(recipe):
    torch.manual_seed(0)
    words = ["blue", "cat", "dog", "chasing", "red"]
    header = AnsweringHeader(recipe.name, words, words, ["yes"], ["rule 0", "rule 1"], detector_features=FEATURES)
    return starting_model(recipe, header, ConceptFile().grounded, "random")


def moved_by(model, lessons, stage):
    """The parts, of either half, whose weights an epoch changes."""

    def state():
        return model.answering.state_dict() | model.grounded.state_dict(prefix="search.")

    before = {name: weights.clone() for name, weights in state().items()}
    curriculum.train_epoch(model, SCENES, lessons, STAGES[stage], stage)
    return {".".join(name.split(".")[:2]) for name, weights in state().items() if not weights.equal(before[name])}


@pytest.mark.parametrize("recipe", [DEFAULT, GLOVE], ids=lambda recipe: recipe.name)
def test_each_stage_moves_its_own_weights_and_no_others(recipe):
    model, objects = new_model(recipe), OBJECTS | OWN_TO_RECIPE[recipe.name]
    moved = {stage: moved_by(model, [COLOUR, RELATION, AMBIGUOUS], stage) for stage in STAGES}
    expected = {"objects": objects, "relations": RELATIONS, "parsing": PARSING, "joint": objects | RELATIONS | PARSING}
    assert moved == expected


@pytest.mark.parametrize(("stage", "others"), [("objects", [RELATION]), ("parsing", [COLOUR, RELATION])])
def test_a_stage_takes_only_its_own_questions(stage, others):
    assert curriculum.train_epoch(new_model(GLOVE), SCENES, others, STAGES[stage], stage) == 0


@pytest.mark.parametrize(("stage", "taught"), [("objects", COLOUR), ("relations", RELATION), ("parsing", AMBIGUOUS)])
def test_a_stage_makes_its_answers_likelier(stage, taught):
    model = new_model(GLOVE)
    before = taught.attempt(model, SCENES).program_scores[taught.answer]
    moved_by(model, [taught], stage)
    assert taught.attempt(model, SCENES).program_scores[taught.answer] > before


@pytest.mark.parametrize(("useful", "updates"), [(0, 0), (1, 1), (curriculum.BATCH, 1), (curriculum.BATCH + 1, 2)])
def test_a_skipped_lesson_does_not_lose_the_last_batch(useful, updates, monkeypatch):
    clipped = []  # Gradients are clipped once for each update.
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", lambda *arguments: clipped.append(arguments))
    moved = moved_by(new_model(GLOVE), [COLOUR] * useful + [HOPELESS], "objects")
    assert (len(clipped), bool(moved)) == (updates, useful > 0)
