"""Text in photos: reading it, matching it, and finding photos and answers by it."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from nscl_nl.errors import UserError
from nscl_nl.evidence.source import Vocabulary
from nscl_nl.evidence.text import Text, pack
from nscl_nl.index import Library
from nscl_nl.index.results import MATCH
from nscl_nl.parsers.english.parser import EnglishParser
from nscl_nl.parsers.language.wording import in_words
from nscl_nl.parsers.language.written import saying
from nscl_nl.parsers.parser import Additions
from nscl_nl.perception.lettering import Word, text_of
from nscl_nl.perception.ocr import TextReader

TEXT = Text()


def with_sign(image, words, at, height):
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(height)
    left, top, right, bottom = draw.textbbox(at, words, font)
    draw.rectangle((left - height / 2, top - height / 2, right + height / 2, bottom + height / 2), "darkgreen")
    draw.text(at, words, "white", font)
    return image


def blank(width=480, height=320):
    return Image.new("RGB", (width, height), "lightblue")


def blocks_of(text):
    return (tuple(Word(word, (k / 50, 0.25, (k + 1) / 50, 0.5), 0.5) for k, word in enumerate(text.split())),)


def chance(phrase, text):
    return float(np.exp(TEXT.fact(saying(phrase).claim, [blocks_of(text)])[0]))


class Terms(Vocabulary):
    def __init__(self, text):
        self.terms = TEXT.terms(blocks_of(text))

    def has(self, source, term):
        return term in self.terms

    def starting(self, source, prefix):
        return sorted(term for term in self.terms if term.startswith(prefix))

    def near(self, source, term):
        return [each for each in self.terms if Levenshtein.distance(each, term) <= 1]


class CredulousJudge:
    """It takes every word for a visible thing."""

    def chances(self, phrase):
        return {"thing": 1.0, "name": 0.0, "nonsense": 0.0}

    def translation(self, word):
        return None

    def means_same(self, word, other):
        return False


@pytest.fixture(scope="module")
def reader():
    return TextReader(threads=1)


def test_two_signs_are_read_apart_whichever_way_up_and_from_several_threads(reader):
    image = with_sign(with_sign(blank(), "Keep this\ngate closed", (20, 40), 30), "Fresh\nmilk", (340, 50), 30)
    turned = [image.rotate(degrees, expand=True) for degrees in (0, 15, 90, 180, 270)]
    with ThreadPoolExecutor(3) as pool:
        for blocks in pool.map(reader.read, turned):
            assert sorted(map(text_of, blocks)) == ["Fresh milk", "Keep this gate closed"]


def test_a_small_sign_and_a_huge_one_are_both_read_in_a_large_photo(reader):
    image = with_sign(with_sign(blank(1600, 1200), "STOP", (150, 150), 300), "Harbour Street", (1200, 1000), 16)
    huge, small = reader.read(image)
    assert (text_of(huge), text_of(small)) == ("STOP", "Harbour Street")
    assert np.multiply(small[0].box, image.size * 2) == pytest.approx((1200, 1003, 1260, 1017), abs=12)


@pytest.mark.parametrize("size", [(1, 1), (3000, 3), (3, 3000), (1600, 1200)])
def test_a_photo_with_no_sign_of_text_gets_one_glance(reader, size, monkeypatch):
    monkeypatch.setattr(reader, "_looking_closer", None)
    monkeypatch.setattr(reader, "_line", None)
    assert reader.read(blank(*size)) == ()


@pytest.mark.parametrize(
    ("phrase", "text", "is_match"),
    [
        ("stop", "ALL WAY STOP!", True),
        ("cafe", "CAFÉ", True),
        ("tokyo", "from Takyo", True),
        ("resturant", "RESTAURANT", True),
        ("market", "FISHMARKET", True),
        ("bus stop", "BUSSTOP", True),
        ("mcdonalds", "McDonald's", True),
        ("keep gate closed", "Please keep gate c1osed", True),
        ("2019", "04/05/2019", True),
        ("東京", "東京駅", True),
        ("gate keep", "keep gate", False),
        ("keep closed", "keep gate closed", False),
        ("better", "BUTTER", False),
        ("part", "PARTY", False),
        ("stop", "SHOP", False),
        ("12345", "12346", False),
        ("2019", "120195", False),
    ],
)
def test_mistakes_of_reading_are_forgiven_and_other_words_are_not(phrase, text, is_match):
    assert (chance(phrase, text) >= MATCH) == is_match


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text("ab1 ", min_size=6, max_size=20), st.data())
def test_the_terms_never_rule_out_a_photo_that_matches(text, data):
    start, slip = data.draw(st.integers(0, 3)), data.draw(st.integers(0, 12))
    phrase = text[start:slip] + data.draw(st.sampled_from(["", " ", "a"])) + text[max(slip, start) + 1 : 14]
    if phrase.strip() and chance(phrase, text):
        vocabulary = Terms(text)
        assert all(vocabulary.terms & set(group) for group in TEXT.terms_needed(saying(phrase).claim, vocabulary))


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("pizza", "a pizza"),
        ("Sarah", "saying \u201csarah\u201d"),
        ("a dgo", "a dog"),
        ("zebar", "saying \u201czebar\u201d"),
        ("warranty", "(a warranty or saying \u201cwarranty\u201d)"),
    ],
)
def test_a_plain_word_means_text_only_if_it_is_rare_and_no_thing(search, expected):
    senses = partial(TEXT.senses, vocabulary=Terms("pizza dgo Sarah zebar warranty"))
    assert in_words(EnglishParser().read_search(search, Additions(senses=senses))[0].program) == expected


def test_one_sign_does_not_hide_the_photos_of_what_it_names():
    senses = partial(TEXT.senses, vocabulary=Terms("Eiffel"))
    parser = EnglishParser(CredulousJudge())
    with_sign, without = (
        parser.read_search("the eiffel tower", each) for each in (Additions(senses=senses), Additions())
    )
    assert with_sign == without


def test_an_obscure_word_that_a_photo_says_is_not_sought_by_look():
    senses = partial(TEXT.senses, vocabulary=Terms("Kilmarnoch"))
    (reading,) = EnglishParser(CredulousJudge()).read_search("kilmarnoch", Additions(senses=senses))
    assert reading.program == saying("kilmarnoch")


def test_the_layer_is_kept_whole_and_damage_is_noticed():
    blocks = blocks_of('naïve "東京" <b>')
    assert TEXT.unpack(pack(blocks)) == blocks
    assert pack(()) == b""
    with pytest.raises(ValueError, match="decompressed"):
        TEXT.unpack(pack(blocks)[:-5])
    with pytest.raises(UserError, match="saying no entry"):
        TEXT.fact("stop", [blocks])


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signs").resolve()
    with_sign(blank(), "NO PARKING\nZorvanto Ltd", (60, 60), 40).save(folder / "1.png")
    with_sign(blank(), "pizza", (60, 60), 40).save(folder / "2.png")
    with Library(tmp_path_factory.mktemp("library")) as library:
        library.index(folder)
        yield library, folder


@pytest.mark.parametrize(
    ("search", "names"),
    [
        ("a sign that says no parking, no people", ["1.png"]),
        ('"zorvento"', ["1.png"]),
        ('"parking no"', []),
        ('photos without the word "parking"', ["2.png"]),
        ('"pizza"', ["2.png"]),
        ("Zorvanto", ["1.png"]),
        ("zorvento, no people", ["1.png"]),
        ("no zorvanto", ["2.png"]),
        ("a bus that says pizza", []),
    ],
)
def test_photos_are_found_by_what_they_say(signs, search, names):
    assert [hit.path.name for hit in signs[0].search(search).hits] == names


def test_the_words_that_matched_are_boxed(signs):
    ((found,),) = [hit.objects for hit in signs[0].search("the word parking", explain=True).hits]
    assert found.label == "\u201cPARKING\u201d"
    assert found.box == pytest.approx((128, 66, 295, 102), abs=15)


@pytest.mark.parametrize(
    ("question", "choices", "expected"),
    [
        ("What does the sign say?", (), "NO PARKING Zorvanto Ltd"),
        ("What is written here?", ("Stop", "No parking", "no"), "No parking"),
        ('Does the sign say "no parking"?', (), "yes"),
        ("Does it say stop?", (), "no"),
    ],
)
def test_questions_are_answered_from_the_text(signs, question, choices, expected):
    library, folder = signs
    answer = library.ask(folder / "1.png", question, choices, symbolic=True)
    assert (answer.answer, answer.answered_by) == (expected, "text")
    assert [found.label for found in answer.trace[0].objects] == ["\u201cNO PARKING Zorvanto Ltd\u201d"]


def test_a_photo_outside_the_library_is_read_and_a_missing_thing_says_nothing(signs, tmp_path):
    library, folder = signs
    with_sign(blank(), "Gate 42", (60, 60), 40).save(tmp_path / "gate.png")
    assert library.ask(tmp_path / "gate.png", "What number is on the sign?", symbolic=True).answer == "42"
    assert library.ask(folder / "1.png", "What does the bus say?", symbolic=True).answered_by != "text"
