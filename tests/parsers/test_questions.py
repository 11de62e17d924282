"""The forms of questions: denials, options, and questions about a collection."""

import pytest

from nscl_nl.parsers.english.collection_questions import read_collection_question
from nscl_nl.parsers.english.question_forms import affirmative
from nscl_nl.parsers.english.questions import read_question
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import in_words


@pytest.mark.parametrize(
    ("negated", "plain"),
    [
        ("Is the bus not red?", "Is the bus red?"),
        ("Is the black and white dog not asleep?", "Is the black and white dog asleep?"),
        ("Is the man with the hat not smiling?", "Is the man with the hat smiling?"),
        ("Is the garage door not open?", "Is the garage door open?"),
        ("Are the cats and dogs not asleep?", "Are the cats and dogs asleep?"),
        ("Is there no dog or cat?", "Is there a dog or cat?"),
        ("Does the man have no hat?", "Does the man have a hat?"),
        ("Is nobody riding the horse?", "Is anybody riding the horse?"),
    ],
)
def test_a_denial_wraps_the_affirmative_program(negated, plain):
    assert [each.program for each in read_question(negated)] == [p.Not(each.program) for each in read_question(plain)]


@pytest.mark.parametrize(
    "text",
    [
        "Isn't the bus red?",
        "Is there a no parking sign?",
        "Is there a dog with no collar?",
        "Is the man who is not smiling tall?",
        "Is anyone not smiling?",
        "Is there no dog and no cat?",
        "Is the bus red or not?",
        "Is the dog black and not white?",
        "Is the man with no hat tall?",
    ],
)
def test_a_denial_within_a_phrase_does_not_deny_the_whole(text):
    assert not affirmative(text).was_negated


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("Who is holding the baby, the man or the woman?", "whether the person holding a baby is man or woman"),
        ("Is the man or the woman holding the baby?", "whether the person holding a baby is man or woman"),
        ("What colour is the bus, red or blue?", "whether the bus is red or blue"),
        ("Is the bus red, green or blue?", "the colour of the bus"),
        ("How many objects are either small cylinders or red things?", "the number of small cylinders or reds"),
        ("Is the dog black and white?", "the dog is a black and white dog"),
        ("Who is not wearing a hat?", "the name of the person not wearing a hat"),
        ("Are these kitchen utensils?", "a kitchen utensil"),
        ("Are people there?", "a person"),
        ("Was this taken at night?", "a photo taken at night"),
        ("Where is the dog?", "the place of the dog"),
    ],
)
def test_no_word_is_lost(text, reading):
    assert [(in_words(each.program), each.unused) for each in read_question(text)] == [(reading, ())]


@pytest.mark.parametrize(
    ("text", "wanted", "search"),
    [
        ("How many photos have dogs?", "count", "photos of dogs"),
        ("How many photos did I take in 2019?", "count", "photos in 2019"),
        ("How many videos of cats do I have?", "count", "videos of cats"),
        ("When did I last photograph a giraffe?", "last", "a giraffe"),
        ("When was the first time I went to Rome?", "first", "at rome"),
        ("Which countries have I been to?", "country", ""),
        ("Where did I see zebras?", "place", "zebras"),
        ("Have I ever photographed a bear?", "any", "a bear"),
    ],
)
def test_questions_about_a_collection(text, wanted, search):
    asked = read_collection_question(text)
    assert (asked.wanted, asked.search) == (wanted, search)


@pytest.mark.parametrize("text", ["How many dogs are there?", "How many pictures are on the wall?", "Who is this?"])
def test_a_question_about_one_photo_is_not_about_the_collection(text):
    assert read_collection_question(text) is None
