import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nscl_nl.concepts.word_judge import EncoderJudge
from nscl_nl.errors import UserError
from nscl_nl.parsers.english.dates import split_dates
from nscl_nl.parsers.english.parser import EnglishParser
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Additions

ADDITIONS = Additions(names=["rex", "zebar"], rules=[split_dates])
PLAIN, JUDGED = EnglishParser(), EnglishParser(EncoderJudge())


def read(text, parser=PLAIN, additions=None):
    return parser.read_search(text, additions or Additions(rules=[split_dates]))[0]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("zebar", "zebra"),
        ("beach without poeple", "beach without people"),
        ("a dog wihtout a frisbe", "a dog without a frisbee"),
        ("Umbrela on teh beach", "umbrella on the beach"),
        ("an elephnat last yaer", "an elephant last year"),
        ("a runing dog", "a running dog"),
        ("stopsign", "stop sign"),
        ("a 🐱 on a 🛏️", "a cat on a bed"),
    ],
)
def test_a_typo_or_an_emoji_is_read_as_its_word(typed, meant):
    assert read(typed).program == read(meant).program
    assert read(typed).corrections and not read(meant).corrections


@pytest.mark.parametrize(
    ("text", "word", "rest"),
    [
        ("sarah at the beach", "sarah", "a person at the beach"),
        ("Tom at the beach", "Tom", "a person at the beach"),
        ("Will at the beach", "Will", "a person at the beach"),
        ("Max and a dog", "Max", "a person and a dog"),
        ("a dog with Rose", "Rose", "a dog with a person"),
        ("my dog Max", "Max", "my dog"),
        ("a beach without Noah", "Noah", "a beach without a person"),
        ("a beach without fnord", "fnord", "a beach"),
        ("a fnord car", "fnord", "a car"),
        ("Priya Sharma in sept 2019", "Priya Sharma", "a person in sept 2019"),
    ],
)
def test_an_unknown_word_stands_beside_the_rest(text, word, rest):
    assert read(text).program == p.And(read(rest).program, p.Unknown(word))
    assert read(text).unknown == (word,)


@pytest.mark.parametrize("text", ["IMG_2034", "DSC04417.JPG", "IMG-20230101-WA0003", "P1010233", "asdf jkl"])
def test_a_file_name_or_nonsense_is_only_unknown(text):
    assert read(text).program == p.Unknown(text)


@pytest.mark.parametrize(
    "text",
    [
        *["a rose", "roses", "Rose garden", "a robin on a branch", "ivy on a wall", "a skid mark", "big ben"],
        *["Dog", "Beach at sunset", "A Dog On A Rock", "Paris at night", "a street in Sofia", "kids with Santa"],
        *[
            "a wetsuit",
            "hatless men",
            "the biggest dog",
            "don't show dogs",
            "bnw",
            "colorfully dressed",
            "hoping",
            "a 4x4",
            "selfie",
            "bridges",
        ],
        *['a sign that says "poeple"', "a sign that says boerien", 'Photo("zebar Noah")'],
    ],
)
def test_ordinary_and_quoted_words_are_left_alone(text):
    assert not read(text).unknown and not read(text).corrections


def test_a_taught_word_is_neither_unknown_nor_a_typo():
    reading = read("Rex and zebar", additions=ADDITIONS)
    assert not reading.unknown and not reading.corrections
    assert {p.every("rex"), p.every("zebar")} <= set(reading.program.walk())


def test_a_question_is_checked_too():
    counted = PLAIN.read_question("How many poeple are there?", ADDITIONS)[0]
    assert (counted.program, counted.corrections) == (p.Count(p.every("person")), (("poeple", "people"),))
    named = PLAIN.read_question("What is Sarah holding?", ADDITIONS)[0]
    assert named.program == PLAIN.read_question("What is the person holding?", ADDITIONS)[0].program
    assert named.unknown == ("Sarah",)


@pytest.mark.parametrize(("word", "noun"), [("perro", "dog"), ("Katze", "cat"), ("猫", "cat"), ("girafe", "giraffe")])
def test_the_encoder_translates_a_foreign_noun(word, noun):
    assert read(word, JUDGED).corrections == ((word, noun),)


def test_the_encoder_tells_new_things_from_names_and_nonsense():
    texts = ["pikachu", "goldendoodle", "shiba inu", "panini", "bento", "Chen", "Oluwaseun", "fnord"]
    assert [text for text in texts if read(text, JUDGED).unknown or read(text, JUDGED).corrections] == texts[-3:]


def test_a_foreign_sentence_goes_to_the_encoder_whole():
    assert read("un perro en la playa", JUDGED).program == p.Photo("un perro en la playa")


@pytest.mark.parametrize("text", ["playa sin gente", "un chien sans chat", "Strand ohne Menschen"])
def test_a_foreign_negation_is_refused_and_not_lost(text):
    with pytest.raises(UserError, match="only in English"):
        read(text, JUDGED)


def test_dictionary_words_load_no_frequencies_and_ask_no_judge():
    script = (
        "import sys; from nscl_nl.parsers.english.checking import Additions, check_words;"
        "check_words('Two dogs chasing Tom on a beach', Additions(), judge=object());"
        "sys.exit('wordfreq' in sys.modules or 'rapidfuzz' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


PIECES = ["Noah", "fnord", "zebar", "dog", "no", "without", "a", "and", "'s", "-", ",", '"', "🐶", "IMG_1", "İ", "rex"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6), st.sampled_from([" ", ""]))
def test_every_unknown_word_is_required_by_the_whole_program(pieces, gap):
    text = gap.join(pieces)
    if not any(character.isalnum() or character == "🐶" for character in text):
        with pytest.raises(UserError):
            read(text)
        return
    reading, required = read(text), []
    program = reading.program
    while isinstance(program, p.And) and isinstance(program.second, p.Unknown):
        program, required = program.first, [program.second.word, *required]
    assert tuple([program.word, *required] if isinstance(program, p.Unknown) else required) == reading.unknown


@pytest.mark.parametrize("text", ["vunt", "fukc", "shiit"])
def test_nothing_is_corrected_to_an_offensive_word(text):
    assert not read(text).corrections
