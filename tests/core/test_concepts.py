"""What the shipped concepts make of words beyond the detector's, on the sample photos."""

import math

import made_up
import pytest
import torch

from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.concepts.nouns import within_counting
from nscl_nl.concepts.roles import direction_log_probability
from nscl_nl.index import Library
from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language import program as p


@pytest.fixture(scope="module")
def search(indexed):
    with Library(indexed) as library:
        yield library.search


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a monkey", set()),
        ("a piano", set()),
        ("a helicopter", set()),
        ("receipts", set()),
        ("a rocket", {"rocket"}),
        ("grass", {"camera"}),
        ("a man without grass", set()),
        ("tripod grass", {"camera"}),
        ("a coffee cup", {"coffee"}),
        ("a cat in a bathtub", set()),
        ("a table in a cup", set()),
        ("a cup holding a spoon on a wooden table", {"coffee"}),
        ("a tripod holding a man", set()),
        ("outdoors", {"camera", "rocket"}),
        ("close-ups of animals", {"chelsea"}),
        ("a man in a coat", {"camera"}),
        ("a green cat", set()),
        ("b&w tabby cat", set()),
        ("a rocket launch pad with a giraffe", set()),
        ("a rocket launch pad indoors", set()),
        ("a blue cup", set()),
        (
            "a red motorcycle parked on the concrete floor of a garage in front of shelves and boxes",
            {"motorcycle_left"},
        ),
    ],
)
def test_matches(search, text, expected):
    assert {hit.path.stem for hit in search(text).hits} == expected


@pytest.mark.parametrize(("familiar", "plain"), [("a guy", "a man"), ("dudes", "men"), ("a lady", "a woman")])
def test_a_familiar_noun_finds_what_the_plain_one_does(search, familiar, plain):
    assert [hit.path for hit in search(familiar).hits] == [hit.path for hit in search(plain).hits] != []


def test_a_box_is_drawn_only_where_the_thing_is(search):
    ((flag,),) = (hit.objects for hit in search("a flag", top=1).hits)
    assert flag.box[2] < 200  # It hangs on the left of a photo that is 512 pixels wide.
    assert [hit.objects for hit in search("a bathtub", near=True).hits] == [()] * 6


@pytest.mark.parametrize(
    ("claim", "is_credible"),
    [
        ("man feeding giraffe", True),
        ("giraffe feeding man", False),
        ("horse pulling cart", True),
        ("cart pulling horse", False),
        ("dog chasing boy", True),
        ("bus carrying person", True),
        ("sandwich eating woman", False),
        ("water in cup", True),
    ],
)
def test_who_does_what_to_whom(claim, is_credible):
    chance = math.exp(direction_log_probability(ConceptFile().grounded.role_uses, *claim.split()))
    assert chance > 0.5 if is_credible else chance < 0.3


@pytest.mark.parametrize(
    ("person", "is_inside"),
    [
        ((0.45, 0.42, 0.55, 0.55), True),  # At the wheel.
        ((0.45, 0.35, 0.55, 0.8), False),  # Standing in front.
        ((0.75, 0.35, 0.85, 0.6), False),  # Beside it, and further away.
    ],
)
def test_only_what_rests_inside_a_car_is_in_it(person, is_inside):
    scene = made_up.scene(0, objects=2)
    scene.boxes[1:3] = person, (0.3, 0.4, 0.72, 0.7)
    first, second = torch.tensor([1]), torch.tensor([2])
    chance = ConceptFile().grounded.relation(Batch([scene]), ("person", "in", "car"), first, second).exp()
    assert chance > 0.7 if is_inside else chance < 0.05


def test_no_doubt_is_counted_twice():
    truth = read_search("a brown horse and a white horse")[0].program.truth
    assert [type(node) for node in truth.walk() if isinstance(node, p.Truth)] == [p.Exist]


def test_an_uncountable_number_is_weighed_once():
    program = within_counting(read_search("a dog under two trees")[0].program, lambda noun: noun == "dog")[0]
    assert [node.phrase for node in program.walk() if isinstance(node, p.Depicts)] == ["a dog under two trees"]
