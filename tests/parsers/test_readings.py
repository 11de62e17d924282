import re
from datetime import date
from itertools import chain
from unittest.mock import Mock

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from short_programs import short

from nscl_nl.errors import UserError
from nscl_nl.parsers.english import passage
from nscl_nl.parsers.english import pipeline as english
from nscl_nl.parsers.english.attachment import MAX_MENTIONS
from nscl_nl.parsers.english.questions import RULES, read_question
from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import read_program
from nscl_nl.parsers.language.wording import conjuncts, in_words

TODAY = date(2025, 3, 12)


SEARCHES = {
    "cat left of laptop": "Exist(Related(<cat>, 'left of', <laptop>))",
    "train under bridge": "Exist(Related(<train>, 'under', <bridge>))",
    "bear next to person": "Exist(Related(<bear>, 'next to', <person>))",
    "a laptop with a cup to its left": "Exist(Related(<laptop>, Inverse('left of'), <cup>))",
    "Show me a RED cup on a white table": "Exist(Related(Filter(<cup>, 'red'), 'on', Filter(<table>, 'white')))",
    "red objects below the cup that is left of a bowl": (
        "Exist(Related(<red>, 'below', Related(<cup>, 'left of', <bowl>)))"
    ),
    "sleeping cats": "Exist(Filter(<cat>, 'sleeping'))",
    "a red or blue car": "Exist(Union(Filter(<car>, 'red'), Filter(<car>, 'blue')))",
    "a horse ridden by a woman": "Exist(Related(<horse>, Inverse('ridden'), <woman>))",
    "the man's hat": "Exist(Related(<hat>, Inverse('having'), <man>))",
    "the man's dog sleeping": "Exist(Related(Filter(<dog>, 'sleeping'), Inverse('having'), <man>))",
    "on the table there is a cake": "Exist(Related(<table>, Inverse('on'), <cake>))",
    "a picture containing both a tie and a sink": "And(Exist(<tie>), Exist(<sink>))",
    "a cat, a dog or a horse": "Or(Or(Exist(<cat>), Exist(<dog>)), Exist(<horse>))",
    "a dog without a leash on a beach": "And(Exist(Related(<dog>, 'on', <beach>)), Not(Exist(<leash>)))",
    "a wall with no pictures": "And(Exist(<wall>), Not(Exist(<picture>)))",
    "no food photos": "Not(Exist(<food>))",
    "neither cats nor dogs": "And(Not(Exist(<cat>)), Not(Exist(<dog>)))",
    "a beach and no one": "And(Exist(<beach>), Not(Exist(<person>)))",
    "an empty street": "And(Exist(<street>), Not(Exist(<person>)))",
    "kitchens that dont have any people in them": "And(Exist(<kitchen>), Not(Exist(<person>)))",
    "a man who isn\u2019t holding an umbrella": "Exist(Exclude(<man>, Related(<man>, 'holding', <umbrella>)))",
    "a table with no cups on it": "Exist(Exclude(<table>, Related(<table>, Inverse('on'), <cup>)))",
    "a car that is not red": "Exist(Exclude(<car>, Filter(<car>, 'red')))",
    "only cats": "And(Exist(<cat>), Not(Exist(Exclude(Union(<person>, <animal>), <cat>))))",
    "cars that are not red or blue": "Exist(Exclude(<car>, Union(Filter(<car>, 'red'), Filter(<car>, 'blue'))))",
    "a man holding nothing": "Exist(Exclude(<man>, Related(<man>, 'holding', Scene())))",
    "a plate with nothing on it": "Exist(Filter(<plate>, 'empty'))",
    "a bus with no one around": "And(Exist(<bus>), Not(Exist(<person>)))",
    "a dog bigger than a cat": "Exist(Related(<dog>, 'larger than', <cat>))",
    "a car closer than the bus": "Exist(Related(<car>, 'nearer than', <bus>))",
    "two cats on a bed and one dog": "And(Exactly(Related(<cat>, 'on', <bed>), 2), Exactly(<dog>, 1))",
    "a man left of a car and right of a bus": "Exist(Related(Related(<man>, 'left of', <car>), 'right of', <bus>))",
    "a suit and tie on a bed": "And(Exist(Related(<suit>, 'on', <bed>)), Exist(Related(<tie>, 'on', <bed>)))",
    "a close-up of a pizza on a plate": "And(Photo('a close-up photo'), Exist(Related(<pizza>, 'on', <plate>)))",
    "two dogs": "Exactly(<dog>, 2)",
    "just 2 wine glasses": "Exactly(<wine glass>, 2)",
    "twenty-one birds": "Exactly(<bird>, 21)",
    "3+ giraffes": "AtLeast(<giraffe>, 3)",
    "more than two cups on a table": "AtLeast(Related(<cup>, 'on', <table>), 3)",
    "no more than two dogs": "And(Exist(<dog>), AtMost(<dog>, 2))",
    "a pair of skis": "Exist(<skis>)",
    "a herd of sheep": "AtLeast(<sheep>, 2)",
    "more cats than dogs": "CGreaterThan(Count(<cat>), Count(<dog>))",
    "the largest dog": "Exist(FilterMost(<dog>, 'largest'))",
    "a cup the same color as the table": "Exist(Related(<cup>, Same('colour'), <table>))",
    "dogs in 2019": "And(Exist(<dog>), Taken('2019-01-01', '2019-12-31'))",
    "last summer": "Taken('2024-06-01', '2024-08-31')",
    "photos from 3 June 2020": "Taken('2020-06-03', '2020-06-03')",
    "cats before 2018": "And(Exist(<cat>), Taken('0001-01-01', '2017-12-31'))",
    "photos not taken in May": "Not(TakenInMonth(5))",
    "last month": "Taken('2025-02-01', '2025-02-28')",
}


@pytest.mark.parametrize("text", SEARCHES)
def test_searches(text):
    best = read_search(text, TODAY)[0]
    assert short(best.program) == SEARCHES[text]
    assert best.unused == ()


QUESTIONS = {
    "How many dogs are on the couch?": "Count(Related(<dog>, 'on', <couch>))",
    "Are there any cats in the picture?": "Exist(<cat>)",
    "What color is the man's shirt?": "Query(Unique(Related(<shirt>, Inverse('having'), <man>)), 'colour')",
    "What is the man holding?": "Query(Unique(Related(Scene(), Inverse('holding'), <man>)), 'name')",
    "what's on the table": "Query(Unique(Related(Scene(), 'on', <table>)), 'name')",
    "Who is riding the horse?": "Query(Unique(Related(<person>, 'riding', <horse>)), 'name')",
    "Are the towels wet?": "BelongTo(Unique(<towel>), Filter(<towel>, 'wet'))",
    "Is the cat left of the laptop?": "BelongTo(Unique(<cat>), Related(<cat>, 'left of', <laptop>))",
    "Is the door open or closed?": "Choose(Unique(<door>), 'open', 'closed')",
    "What room is this?": "QueryPhoto('room')",
    "How many pictures on the wall?": "Count(Related(<picture>, 'on', <wall>))",
    "Are there pictures on the wall?": "Exist(Related(<picture>, 'on', <wall>))",
    "Are there fewer cars than buses?": "CLessThan(Count(<car>), Count(<bus>))",
    "Isn't the bus red?": "BelongTo(Unique(<bus>), Filter(<bus>, 'red'))",
    "Are all the cars red?": "And(Exist(<car>), Not(Exist(Exclude(<car>, Filter(<car>, 'red')))))",
    "Which animal is bigger?": "Query(Unique(FilterMost(<animal>, 'largest')), 'name')",
    "Which is closer, the cat or the dog?": "Choose(Unique(FilterMost(Union(<cat>, <dog>), 'nearest')), 'cat', 'dog')",
    "Is the cup on the left or the right?": "Choose(Unique(<cup>), 'on the left', 'on the right')",
}


@pytest.mark.parametrize("text", QUESTIONS)
def test_questions(text):
    best = read_question(text)[0]
    assert (short(best.program), best.unused) == (QUESTIONS[text], ())


def test_an_either_or_question_is_never_answered_yes():
    assert read_question("Is the man sitting on the bench or standing next to it?") == []


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.example)
def test_each_question_rule_reads_its_own_example(rule):
    assert read_question(rule.example)[0].features[0].startswith(rule.read.__name__.strip("_") + ":")


@pytest.mark.parametrize("text", ["Why is the dog wet?", "What does the sign say?", "What time is it?"])
def test_reasons_and_written_text_lie_outside_the_language(text):
    assert read_question(text) == []


@pytest.mark.parametrize("text", ["How many cups are on the table?", "What colour is the hat left of the lamp?"])
def test_no_reading_drops_a_relation_that_boxes_can_judge(text):
    assert [reading.unused for reading in read_question(text)] == [()]


def test_a_doubtful_attachment_is_weighed_and_the_reading_shows_both():
    best = read_search("a man holding a cup next to a bottle in 2019, no dogs")[0].program
    mixture, *shared = conjuncts(best)
    assert {in_words(mixture.first), in_words(mixture.second)} == {
        "a man holding a cup next to a bottle",
        "a man holding a cup and next to a bottle",
    }
    assert 50 <= mixture.percent <= 80
    assert [short(truth) for truth in shared] == ["Not(Exist(<dog>))", "Taken('2019-01-01', '2019-12-31')"]


def test_readings_are_ranked_and_their_probabilities_sum_to_one():
    chances = [reading.probability for reading in read_search("a man on a bench in a park near a lake with a dog")]
    assert len(chances) > 1
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) == pytest.approx(1)


def test_what_is_denied_stays_out_of_the_whole_photo_phrase():
    program = read_search("a red car on a street without people")[0].program
    assert [node.phrase for node in program.walk() if isinstance(node, p.Depicts)] == ["a red car on a street"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("  ", "no words"),
        ("?!", "no words"),
        ("dog " * 200, "limit is 500"),
        ("dogs on 03/04/2020", "day/month"),
        ("2019-02-30", "no such date"),
        ("a dog and " * 21, "limit is 20"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        read_search(text)


def test_a_spacy_model_that_cannot_be_fetched_gives_both_ways_to_install_it(monkeypatch):
    monkeypatch.setattr(english.subprocess, "run", lambda *_, **__: None)
    with pytest.raises(UserError, match=r"spacy download en_core_web_none.*conda install"):
        english.load_model("en_core_web_none")


PIECES = [
    "a",
    "the",
    "dog",
    "cats",
    "man",
    "hat",
    "beach",
    "photo",
    "photos",
    "red",
    "big",
    "two",
    "0",
    "at least",
    "no",
    "not",
    "without",
    "and",
    "or",
    "but",
    ",",
    "with",
    "of",
    "on",
    "left of",
    "between",
    "it",
    "each other",
    "is",
    "that",
    "who",
    "holding",
    "ridden by",
    "'s",
    "only",
    "alone",
    "empty",
    "largest",
    "on the left",
    "more",
    "than",
    "same colour as",
    "in 2019",
    "group of",
    '"',
    "what",
    "how many",
    "are",
    "there",
    "does",
    "have",
    "quickly",
    "thing",
]
salads = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map(" ".join)
nouns = st.sampled_from(["dog", "the man", "it", "her", "each other", "photos", "close up", "two cats", "no hat"])
links = st.sampled_from(["'s", "of", "on", "with", "and", "or", "that", "", "is", "not on", "holding", "and on"])
endings = st.sampled_from(["", "sleeping", "is on", "is red", "on it", "alone"])
chains = st.builds(
    lambda first, rest, ending: " ".join([first, *chain(*rest), ending]),
    nouns,
    st.lists(st.tuples(links, nouns), min_size=1, max_size=4),
    endings,
)


@settings(max_examples=500)
@given(salads | chains)
def test_any_run_of_english_words_gives_programs(text):
    if not any(character.isalnum() for character in text):
        reject()
    assert_well_formed([*read_search(text), *read_question(text)])


@settings(max_examples=200)
@given(st.text(max_size=40))
def test_any_text_gives_programs_or_says_that_it_has_no_words(text):
    try:
        readings = [*read_search(text), *read_question(text)]
    except UserError as error:
        refusal = str(error)
    else:
        assert_well_formed(readings)
        return
    assert "no words" in refusal


def assert_well_formed(readings):
    assert readings
    for reading in readings:
        assert read_program(str(reading.program)) == reading.program
        assert in_words(reading.program)


@settings(max_examples=500)
@given(salads | chains)
def test_no_content_word_or_lone_negation_vanishes(text):
    content = {"dog", "man", "hat", "beach", "red", "holding", "quickly"} & set(text.split())
    text = text if content else f"dog {text}"
    best = read_search(text)[0]
    shown = f"{best.program} {best.unused}"
    assert [word for word in content or ["dog"] if word not in shown] == []
    denials = [word for word in text.split() if word in ("no", "not", "without")]
    if len(denials) == 1 and "more" not in text:
        assert re.search(rf"Not\(|Exclude\(|\b{denials[0]}\b", shown)


@pytest.mark.parametrize(
    ("text", "name", "program"),
    [
        ("Spot left of a cup", "spot", "Exist(Related(<spot>, 'left of', <cup>))"),
        ("my dog Rex", "rex", "Exist(Filter(<rex>, 'dog'))"),
        ("a teddy bear", "teddy", "Exist(<teddy bear>)"),
        ("a hot dog", "dog", "Exist(<hot dog>)"),
        ("photos from June 2020", "june", "Taken('2020-06-01', '2020-06-30')"),
        ("aunt zoe", "aunt zoë", "Exist(<aunt zoë>)"),
        ("two Sootys", "sooty", "Exactly(<sooty>, 2)"),
        ("Boots sleeping", "boots", "Exist(Filter(<boots>, 'sleeping'))"),
        ("Mum & Dad on a boat", "mum & dad", "Exist(Related(<mum & dad>, 'on', <boat>))"),
        ("Mr. Bojangles's hat", "mr. bojangles", "Exist(Related(<hat>, Inverse('having'), <mr. bojangles>))"),
        ("a cat but not Ginger", "ginger", "And(Exist(<cat>), Not(Exist(<ginger>)))"),
    ],
)
def test_a_taught_word_is_a_noun_unless_it_is_part_of_an_ordinary_phrase(text, name, program):
    assert short(read_search(text, names=[name])[0].program) == program


@pytest.mark.parametrize("text", [*QUESTIONS, "more cats than dogs but no people"])
def test_a_text_is_parsed_once(text, monkeypatch):
    parse = Mock(wraps=passage.dependency_parse)
    monkeypatch.setattr(passage, "dependency_parse", parse)
    assert (read_question if text in QUESTIONS else read_search)(text)
    assert parse.call_count == 1


@pytest.mark.parametrize(
    "piece",
    [
        "a cat not on ",
        "dog or ",
        "red and ",
        "not red ",
        "a man with two ",
        "big, ",
        "a group of ",
        "a cat between a dog and ",
    ],
)
def test_the_longest_sentences_give_programs_of_bounded_size(piece):
    repeats = min(490 // len(piece), (MAX_MENTIONS - 1) // max(1, len(re.findall("cat|dog|man|group", piece))))
    assert len(str(read_search(piece * repeats + "dog")[0].program)) <= 20_000
