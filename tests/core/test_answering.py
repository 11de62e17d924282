"""Questions about real photos, with the shipped concepts."""

import pytest

from nscl_nl.answering.ranking import ParseRanker
from nscl_nl.index import Library
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Reading


@pytest.fixture
def ask(indexed, photos, monkeypatch):
    monkeypatch.setattr("nscl_nl.answering.answers.vision_language_model", None)
    return lambda name, *arguments: Library(indexed).ask(photos / name, *arguments, symbolic=True)


@pytest.mark.parametrize(
    ("photo", "question", "expected"),
    [
        ("coffee.png", "Is there a spoon?", "yes"),
        ("coffee.png", "Is there a dog?", "no"),
        ("coffee.png", "How many cups are there?", "1"),
        ("coffee.png", "How many people are in the picture?", "0"),
        ("coffee.png", "Is the spoon to the right of the cup?", "yes"),
        ("coffee.png", "Is the spoon to the left of the cup?", "no"),
        ("coffee.png", "Is the spoon on the left or the right?", "on the right"),
        ("coffee.png", "Which is bigger, the spoon or the cup?", "cup"),
        ("motorcycle_left.png", "Are all the motorcycles blue?", "no"),
        ("motorcycle_left.png", "Is there a blue motorcycle?", "no"),
        ("motorcycle_left.png", "Is the motorcycle blue?", "no"),
        ("motorcycle_left.png", "Is the motorcycle red?", "yes"),
        ("coffee.png", "What is in the cup?", "coffee"),
        ("motorcycle_left.png", "What colour is the motorcycle?", "red"),
        ("chelsea.png", "What animal is this?", "cat"),
        ("chelsea.png", "Is this a dog or a cat?", "cat"),
        ("chelsea.png", 'Count(Filter(Scene(), "cat"))', "1"),
    ],
)
def test_answers(ask, photo, question, expected):
    answer = ask(photo, question)
    assert (answer.answer, answer.answered_by) == (expected, "program")


def test_a_missing_referent_is_not_a_no(ask):
    answer = ask("coffee.png", "Is the giraffe sleeping?")
    assert (answer.answer, answer.referent) == ("no giraffe found", "missing")
    assert "BelongTo" not in [step.operation for step in answer.trace]


def test_a_choice_may_be_worded_differently_from_the_question(ask):
    assert ask("coffee.png", "Is the spoon on the left or the right?", ["left", "right side"]).answer == "right side"


def test_choices_come_back_as_typed_in_any_order(ask):
    first, second = (
        ask("coffee.png", "How many cups?", order) for order in (["One", "Two", "red"], ["red", "Two", "One"])
    )
    assert first.answer == "One"
    assert first.scores == second.scores


def test_what_is_outside_the_language_goes_to_the_reader(indexed, photos):
    library, question = Library(indexed), "Why is she wearing that suit?"
    answer = library.ask(photos / "astronaut.png", question, ["she is an astronaut", "she is baking bread"])
    assert (answer.answer, answer.answered_by, answer.program) == ("she is an astronaut", "reader", None)
    assert "astronaut" in library.ask(photos / "astronaut.png", "Whose job needs this suit?").answer.lower()
    assert library.ask(photos / "astronaut.png", question, symbolic=True).answered_by == "prior"


def test_ranking_readings_again_changes_nothing():
    ranker = ParseRanker(["second"])
    ranker.weights.data[0] = 1.5
    readings = [Reading(p.Photo("first")), Reading(p.Photo("second"), features=("second",), rank=1)]
    once = ranker.ranked(readings)
    assert once[0].program == p.Photo("second")
    assert ranker.ranked(once) == once
