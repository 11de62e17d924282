"""Searches as people type them: keywords, negations in any wording, and styles."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from short_programs import short

from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import conjuncts, in_words
from nscl_nl.parsers.tables import word_list
from nscl_nl.parsers.usage_training import count_pairs, transitive_verbs


def best(text, names=()):
    return read_search(text, names=names)[0].program


def likeliest(text):
    """The conjuncts of the best program, with each mixture's likelier side in its place."""
    truths = conjuncts(best(text))
    return [part for truth in truths for part in conjuncts(truth.first if isinstance(truth, p.Weighed) else truth)]


@pytest.mark.parametrize(
    ("text", "nouns"),
    [
        ("dog frisbee park", "dog,frisbee,park"),
        ("dog, frisbee, park", "dog,frisbee,park"),
        ("kid kite", "kid,kite"),
        ("sunset beach palm trees", "sunset,beach,palm tree"),
        ("wine glass window", "wine glass,window"),
        ("snow pair of skis", "snow,skis"),
        ("building pigeon", "building,pigeon"),
        ("cat sofa photos", "cat,sofa"),
        *((noun, noun) for noun in ("hot dog", "tennis court", "birthday cake", "passenger train", "cheese pizza")),
        *((noun, noun) for noun in ("baby elephant", "snow leopard", "cargo plane", "cutting board")),
        ("a dog frisbee", "dog frisbee"),
    ],
)
def test_keywords_each_hold_and_compounds_stay_whole(text, nouns):
    assert set(likeliest(text)) == {p.Exist(p.every(noun)) for noun in nouns.split(",")}


def test_a_doubtful_compound_is_weighed_and_a_negation_stays_outside():
    mixture, denial = conjuncts(best("train bridge no people"))
    assert {short(mixture.first), short(mixture.second)} == {
        "Exist(<train bridge>)",
        "And(Exist(<train>), Exist(<bridge>))",
    }
    assert short(denial) == "Not(Exist(<person>))"


def test_usage_is_learned_from_sentences():
    texts = ["a man holding a tennis racket near a dog", "a cat sleeping on a park bench"] * 5
    sentences = [text.split() for text in texts]
    compounds, separate = count_pairs(sentences)
    assert compounds["park", "bench"] == 5
    assert ("man", "dog") in separate
    assert ("park", "bench") not in separate
    assert transitive_verbs(sentences) == ["holding"]


@pytest.mark.parametrize("text", ["holding a cup", "holding cups", "people holding cups", "someone holding a cup"])
def test_an_action_with_no_subject_is_a_person_s(text):
    assert short(best(text)) == short(best("a person holding a cup"))


READINGS = {
    "plane taking off": "a plane taking off",
    "a lamp turned on": "a lamp turned on",
    "a toilet with the lid up": "a toilet with a lid up",
    "a man with his shirt off": "a man not wearing a shirt",
    "a man with a hat on": "a man wearing a hat",
    "someone asleep": "a person asleep",
    "anything but dogs": "no dogs",
    "don't show me dogs": "no dogs",
    "I don't want any cats": "no cats",
    "dont show me photos from 2019": "not taken from 2019-01-01 to 2019-12-31",
    "a dog nowhere near a cat": "a dog not near a cat",
    "a beach with zero people": "a beach and no people",
    "beach with out people": "a beach and no people",
    "people-free beach": "a beach and no people",
    "a beach where you cannot see people": "a beach and no people",
    "a beach where people cannot be seen": "a beach and no people",
    "a street with hardly any cars": "a street and at most 2 cars",
    "animals besides dogs": "an animal and no dogs",
    "a cat sitting besides a laptop": "a cat sitting next to a laptop",
    "dogs unless they are on a couch": "a dog not on a couch",
    "dogs but not black ones": "a dog that is not black",
    "a cloudless sky": "the sky and no clouds",
    "a wireless mouse": "a wireless mouse",
    "a cat that is neither black nor white": "a cat that is neither black nor white",
    "no one but a child": "a child and no people other than a child",
    "a person next to a bicycle but not riding it": "a person next to a bicycle and not riding a bicycle",
    "no smoking sign": "a no smoking sign",
    "a street with no stop sign": "a street and no stop signs",
    "black and white": "a black and white photo",
    "b&w": "a black and white photo",
    "close-up": "a close-up photo",
    "black and white photo of a dog": "a dog, in a black and white photo",
    "a black and white dog": "a black and white dog",
    "a dog that is black and white": "a black and white dog",
    "aerial view of a city at night": "a city, in an aerial photo, in a photo taken at night",
    "man not looking at the camera": "a man, not looking at the camera",
    "no selfies": "not a selfie",
    "a man taking a selfie": "a man taking a selfie",
    "an old photo of cars parked near a wall": "a photo that looks like “old photo” and a car parked near a wall",
    "no cats but dogs": "a dog and no cats",
    "beach, no people, sunset": "a beach, a sunset and no people",
    "no cats, dogs or birds": "no cats, no dogs and no birds",
    "a dog that is neither on a bed nor on a couch": "a dog neither on a bed nor on a couch",
    "anything that isn't a dog": "no dogs",
    "can u find pics of boats": "a boat",
    "the one with the giraffe": "a giraffe",
    "kid eating ice cream": "a kid eating an ice cream",
    "a boy in a cap and a girl in a dress": "a boy wearing a cap; and a girl wearing a dress",
    "a girl with red hair on a bike": "a girl with red hair and on a bike",
    "a car of any colour but red": "a car that is not red",
    "more cats than dogs at night": "more cats than dogs, in a photo taken at night",
    "kids playing soccer": "a kid playing soccer",
    "dog running beach": "a running dog and a beach",
    "selfie at the beach": "a beach, in a selfie",
    "an open window": "an open window",
    "a dog sleeps": "a dog that sleeps",
    "snow": "snow",
    "sleeping cats": "a sleeping cat",
    "a big red bus": "a big red bus",
    'a 12" pizza': "a 12-inch pizza",
    "a 5-year-old boy": "a 5-year-old boy",
    "my 2 year old on a swing": "a 2-year-old person on a swing",
    "three tier cake": "a three-tier cake",
    "a two car garage": "a two-car garage",
    "number 7 jersey": "a number-7 jersey",
    "two doors": "exactly 2 doors",
    "man in jeans": "a man wearing jeans",
    "a man with glasses": "a man wearing glasses",
    "a man with glasses of wine": "a man with a glass of wine",
    "a dog on a sunny day": "a dog, in a photo taken on a sunny day",
    "a cloudy sky": "the cloudy sky",
    "on the plane": "a photo taken inside an airplane",
    "kids in the car": "(a kid in a car; or a kid, in a photo taken inside a car)",
    "a cat on a car": "a cat on a car",
    "no people on a train": "no people on a train",
    'a sign that says "stop"': "a sign saying “stop”",
    "a grandpa and a kid": "a grandpa and a kid",
    "a dog and a dog": "a dog and another dog",
    "a man in a red jacket on skis": "a man wearing a red jacket and on skis",
    "a man in a white shirt and black shorts playing tennis": (
        "a man wearing a white shirt and wearing black shorts and playing tennis"
    ),
}


@pytest.mark.parametrize("text", READINGS)
def test_readings(text):
    reading = read_search(text)[0]
    assert (in_words(reading.program), reading.unused) == (READINGS[text], ())


@pytest.mark.parametrize(
    ("text", "name", "reading"),
    [
        ("my dog rex on a beach", "rex", "Rex the dog on a beach"),
        ("rex beach", "rex", "Rex and a beach"),
        ("our car without people", "our car", "our car and no people"),
        ("toothless", "toothless", "Toothless"),
        ("skip sleeping", "skip", "Skip sleeping"),
    ],
)
def test_a_taught_word_reads_with_no_article_and_is_never_respelled(text, name, reading):
    assert in_words(best(text, [name])) == reading


DENIALS = [
    *(word for word in word_list("negation") if word != "n't"),
    *("with out", "with zero", "with 0", "but not", "but no", "besides", "unless", "unless there are", "nowhere near"),
    *("with barely any", "with almost no", ", don't show me", "but i dont want", ", hide", "and anything but"),
    *("where you can't see", "that don't include", "neither", "and leave out"),
]
SCENES = ["", "beaches", "kitchen", "dogs on couches", "red cars", "kids playing tennis", "cat sofa", "b&w streets"]
DENIED = {"people": "person", "trees": "tree", "any horses": "horse", "wine glasses": "wine glass", "snow": "snow"}


def denied_nouns(node, denied=False):
    """The nouns that stand under an odd number of negations."""
    match node:
        case p.Filter(p.Scene(), noun):
            return {noun} if denied else set()
        case p.Not(truth):
            return denied_nouns(truth, not denied)
        case p.Exclude(objects, unwanted):
            return denied_nouns(objects, denied) | denied_nouns(unwanted, not denied)
    return {noun for part in node.arguments if isinstance(part, p.Node) for noun in denied_nouns(part, denied)}


@settings(max_examples=500)
@given(st.sampled_from(SCENES), st.sampled_from(DENIALS), st.sampled_from(list(DENIED)))
def test_no_negating_word_leaves_a_program_unchanged(scene, denial, thing):
    program = best(f"{scene} {denial} {thing}")
    assert program != best(f"{scene} {thing}")
    assert DENIED[thing] in denied_nouns(program)
