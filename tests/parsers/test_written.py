"""Searches and questions about the words in a photo."""

import pytest

from nscl_nl.parsers.english.dates import split_dates
from nscl_nl.parsers.english.parser import EnglishParser
from nscl_nl.parsers.english.text_questions import TextQuestion, read_text_question
from nscl_nl.parsers.english.written import split_written
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import in_words
from nscl_nl.parsers.parser import Additions


def read(search):
    return EnglishParser().read_search(search, Additions(rules=(split_written, split_dates)))[0]


SEARCHES = {
    '"Zorvanto"': "saying “zorvanto”",
    '"hot dog"': "(saying “hot dog” or a photo that looks like “hot dog”)",
    "a sign that says do not enter": "saying “do not enter”",
    "a sign that says sugar free": "saying “sugar free”",
    "sign reading poeple": "saying “poeple”",
    "a sign that says 2019": "saying “2019”",
    'a "stop" sign': "saying “stop”",
    'a red "stop" sign near a tree': "a red sign near a tree, saying “stop”",
    "a receipt with 'joe's diner' on it": "a receipt, saying “joe's diner”",
    "a cake with happy birthday written on it": "a cake, saying “happy birthday”",
    "photos with the word sale from 2019": "saying “sale”, taken from 2019-01-01 to 2019-12-31",
    "a sign saying no parking without people": "no people, saying “no parking”",
    "a bus that doesn't say school": "a bus, not saying “school”",
    "a street with no sign that says stop": "a street, not saying “stop”",
    "a street without a bus that says school": "a street and not (a bus, saying “school”)",
    "a no parking sign saying tow": "a no parking sign, saying “tow”",
    'a door that says "push" or "pull"': "a door, (saying “push” or saying “pull”)",
    "a bus that says school or a taxi": "(a bus, saying “school”; or a taxi)",
}


@pytest.mark.parametrize(("search", "expected"), SEARCHES.items())
def test_words_that_must_stand_in_the_photo(search, expected):
    reading = read(search)
    assert (in_words(reading.program), reading.unused, reading.corrections) == (expected, (), ())


@pytest.mark.parametrize(
    "search",
    [
        "pizza",
        "a stop sign",
        "a girl on a bench reading a book",
        "people saying goodbye",
        "a poster with text on it",
        "the dogs' and cats' bowls",
        "a wall with graffiti painted on it",
    ],
)
def test_other_searches_ask_for_no_text(search):
    assert not any(isinstance(node, p.Fact) for node in read(search).program.walk())


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What does the sign say?", TextQuestion(p.every("sign"))),
        ("What do the words on the bus say?", TextQuestion(p.every("bus"))),
        ("what's written in this photo", TextQuestion(None)),
        ("What number is on the train?", TextQuestion(p.every("train"), wants_number=True)),
        ("Is the word OPEN on the door?", TextQuestion(p.every("door"), "open")),
        ("What time does the clock say?", None),
        ("What does the clock say?", None),
        ("What is the man reading?", None),
        ("What colour is the sign?", None),
    ],
)
def test_questions_about_text(question, expected):
    assert read_text_question(question) == expected
