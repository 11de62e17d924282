"""Questions about real photos, with the shipped concepts."""

import math
from unittest.mock import Mock

import pytest

from nscl_nl.answering.inquiry import ASK_READER_BELOW
from nscl_nl.answering.ranking import ParseRanker
from nscl_nl.answering.reader import reader
from nscl_nl.index import Library, UserError
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Reading


@pytest.fixture
def ask(indexed, photos, monkeypatch):
    monkeypatch.setattr("nscl_nl.answering.consulting.reader", None)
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
        ("motorcycle_left.png", "Is the motorcycle not red?", "no"),
        ("motorcycle_left.png", "Is the motorcycle green, red or yellow?", "red"),
        ("coffee.png", "What is next to the cup, a dog or a spoon?", "spoon"),
        ("coffee.png", "How many objects are either cups or spoons?", "2"),
        ("chelsea.png", "What animal is this?", "cat"),
        ("chelsea.png", "Is this a dog or a cat?", "cat"),
        ("chelsea.png", 'Count(Filter(Scene(), "cat"))', "1"),
    ],
)
def test_answers(ask, photo, question, expected):
    answer = ask(photo, question)
    assert (answer.answer, answer.answered_by, answer.trace[-1].result) == (expected, "program", expected)


@pytest.mark.parametrize(
    ("question", "missing"),
    [
        ("Is the giraffe sleeping?", "giraffe"),
        ("Where is the dog?", "dog"),
        ("What is the dog doing?", "dog"),
        ("What colour is the piano?", "piano"),
        ("What colour is the dog's collar?", "collar|dog"),
        ("What colour is the toilet?", "toilet"),
        ("Where is the waterfall?", "waterfall"),
        ("What is on the bicycle?", "bicycle"),
        ("Which is bigger, the cup or the horse?", "horse"),
        ("How old is the elephant?", "elephant"),
    ],
)
def test_a_missing_referent_is_not_a_no(ask, question, missing):
    answer = ask("coffee.png", question)
    assert answer.answer in [f"no {noun} found" for noun in missing.split("|")]
    assert (answer.referent, answer.trace[-1].result, answer.trace[-2].result) == ("missing", answer.answer, "0 found")


def test_there_are_none_of_what_is_not_there(ask):
    assert [ask("coffee.png", f"How many {things} are there?").answer for things in ("dogs", "pianos")] == ["0", "0"]


@pytest.mark.parametrize(
    ("question", "choices", "cause"),
    [
        ("How many cups are there?", ["red", "blue"], "asks for a number"),
        ("Is there a cup?", ["1", "2"], "asks for yes or no"),
        ("What colour is the cup?", ["dog", "cat"], "asks for a colour"),
        ("What is in the cup?", ["yes", "no"], "more than yes or no"),
        ("Is the cup full or empty?", ["dog", "cat"], "its own options"),
        ("How many cups are there?", ["7"], "at least two"),
        ("How many cups are there?", ["7", "Seven"], "at least two"),
    ],
)
def test_choices_that_cannot_answer_are_refused(ask, question, choices, cause):
    with pytest.raises(UserError, match=cause):
        ask("coffee.png", question, choices)


def test_choices_that_are_all_wrong_get_little_confidence(ask):
    answer = ask("coffee.png", "How many cups are there?", ["11", "12"])
    assert answer.confidence < 0.5
    assert "Without them the answer is \u201c1\u201d" in answer.notes[-1]


class FixedReader:
    """Stands in for the reader, with one opinion of everything."""

    def __init__(self, **chances):
        self.scores = {answer.removeprefix("n_"): math.log(chance) for answer, chance in chances.items()}
        self.asked = []

    def write(self, photo, question):
        self.asked.append(question)
        return self.scores

    def score(self, photo, question, answers):
        self.asked.append(question)
        return {answer: self.scores.get(answer, -20) for answer in answers}


@pytest.fixture
def ask_reader(indexed, photos, monkeypatch):
    """The reader is asked about every step that it could help with."""
    monkeypatch.setattr("nscl_nl.answering.inquiry.ASK_READER_BELOW", dict.fromkeys(ASK_READER_BELOW, 2))
    library = Library(indexed)

    def ask(reader, name, *arguments):
        monkeypatch.setattr("nscl_nl.answering.consulting.reader", reader if callable(reader) else lambda: reader)
        return library.ask(photos / name, *arguments)

    ask.library = library
    return ask


QUESTIONS = (
    ("Is there a leash?", "Is there no leash?"),
    ("Is there a cup and a spoon?", "Is there not a cup and spoon?"),
    ("Is the cup red?", "Is the cup not red?"),
    ("Does the cup have a handle?", "Does the cup have no handle?"),
    ("Are there two cups?", "Are there not two cups?"),
    ("Are all the cups full?", "Are all the cups not full?"),
    ("Does this look fresh?", "Does this not look fresh?"),
    ("Is anybody holding the cup?", "Is nobody holding the cup?"),
)


@pytest.mark.parametrize("chance", [0.02, 0.5, 0.98])
def test_a_negation_gets_the_opposite_and_every_answer_ends_its_trace(ask_reader, chance):
    reader = FixedReader(yes=chance, no=1 - chance, n_1=0.5, n_2=0.5)
    for pair in QUESTIONS:
        answers = [ask_reader(reader, "coffee.png", question) for question in pair]
        assert {answer.answer for answer in answers} == {"yes", "no"}, pair
        assert [answer.trace[-1].result for answer in answers] == [answer.answer for answer in answers]
    assert not any({"no", "not", "nobody"} & set(question.split()) for question in reader.asked)


def test_the_prior_never_overrules_what_was_seen(ask_reader):
    mixer = ask_reader.library.concepts.model.answering.mixer
    for table in (mixer.weights, mixer.reader_weights):
        table[mixer.kinds.names.index("existence"), mixer.features.names.index("is_yes")] = 100
    answer = ask_reader(FixedReader(yes=0.4, no=0.6), "coffee.png", "Is there a dog on a leash?")
    assert (answer.answer, answer.answered_by) == ("no", "program")


def test_a_count_and_its_set_agree_when_the_reader_corrects_the_detector(ask_reader):
    mixer = ask_reader.library.concepts.model.answering.mixer
    mixer.reader_weights[mixer.kinds.names.index("count")] = mixer.features.weights(reader=1)
    answer = ask_reader(FixedReader(n_4=0.99), "coffee.png", "How many cups are there?")
    members, count = answer.trace
    assert (answer.answer, answer.answered_by) == ("4", "reader")
    assert members.result == f"4 found, {4 - len(members.objects)} with no box"
    assert [(each.source, each.result) for each in count.opinions] == [("detector", "1"), ("reader", "4")]


def test_a_program_answers_when_the_reader_cannot_be_had(ask_reader):
    def unavailable():
        raise UserError("Cannot download the model")

    answer = ask_reader(unavailable, "coffee.png", "How many cups are there?")
    assert (answer.answer, answer.notes) == ("1", ("The reader model was not asked. Cannot download the model",))
    with pytest.raises(UserError, match="Cannot download"):
        ask_reader(unavailable, "coffee.png", "Why was this taken?")


def test_a_failed_download_is_not_tried_again_at_once(monkeypatch):
    failing = Mock(side_effect=UserError("Cannot download the model"))
    monkeypatch.setattr("nscl_nl.answering.reader.Reader", failing)
    load = type(reader)()
    for _ in range(2):
        with pytest.raises(UserError, match="Cannot download"):
            load()
    assert failing.call_count == 1


def test_what_is_held_is_boxed_only_if_the_answer_names_it(ask_reader):
    spoon = ask_reader(FixedReader(spoon=0.999, yes=1), "coffee.png", "What is next to the cup?")
    assert (spoon.answer, [found.label for found in spoon.trace[-1].objects]) == ("spoon", ["spoon"])
    assert {found.label for step in spoon.trace for found in step.objects} == {"cup", "spoon"}


def test_readings_are_ranked_once(ask, monkeypatch):
    calls, forward = [], ParseRanker.forward
    monkeypatch.setattr(ParseRanker, "forward", lambda *arguments: calls.append(1) or forward(*arguments))
    ask("coffee.png", "What colour is the cup's handle?")
    assert len(calls) == 1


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
    assert library.ask(photos / "astronaut.png", "Which country's flag is that?").answer in (
        "usa",
        "united states",
        "america",
    )
    assert library.ask(photos / "astronaut.png", question, symbolic=True).answered_by == "prior"


def test_ranking_readings_again_changes_nothing():
    ranker = ParseRanker(["second"])
    ranker.weights.data[0] = 1.5
    readings = [Reading(p.Photo("first")), Reading(p.Photo("second"), features=("second",), rank=1)]
    once = ranker.ranked(readings)
    assert once[0].program == p.Photo("second")
    assert ranker.ranked(once) == once
