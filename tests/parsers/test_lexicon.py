import pytest

from nscl_nl.parsers import lexicon


@pytest.mark.parametrize(
    ("noun", "expected"),
    [
        *[("grey wolf", "grey wolves"), ("tooth", "teeth"), ("person", "people"), ("someone", "people")],
        *[("sheep", "sheep"), ("bus", "buses"), ("puppy", "puppies"), ("monkey", "monkeys"), ("potato", "potatoes")],
        *[("skis", "skis"), ("children", "children"), ("goldendoodle", "goldendoodles")],
    ],
)
def test_plurals(noun, expected):
    assert lexicon.plural(noun) == expected


def test_mass_nouns_are_told_from_count_nouns():
    assert all(map(lexicon.is_mass_noun, ["snow", "tall grass", "water", "furniture", "fog", "sand", "luggage"]))
    assert not any(map(lexicon.is_mass_noun, ["dog", "snow plough", "rock", "towel", "ocean", "nose", "piano"]))


@pytest.mark.parametrize(
    ("noun", "other"),
    [
        ("poodle", "dog"),
        ("oaks", "tree"),
        ("kitten", "cat"),
        ("tiger", "animal"),
        ("rose", "flowers"),
        ("cheese pizza", "food"),
    ],
)
def test_a_kind_is_below_its_parent_and_not_above(noun, other):
    assert lexicon.is_kind_of(noun, other)
    assert not lexicon.is_kind_of(other, noun)


@pytest.mark.parametrize(("noun", "other"), [("tiger", "person"), ("hot dog", "dog"), ("cat", "dog"), ("fnord", "dog")])
def test_figures_of_speech_and_siblings_are_no_kinds(noun, other):
    assert not lexicon.is_kind_of(noun, other)


def test_a_phrase_of_any_length_is_read_by_its_head():
    phrase = " ".join(["dog"] * 5000)
    assert lexicon.noun_entry(phrase).classes == ("dog",)
    assert lexicon.is_kind_of(phrase, "animal")


@pytest.mark.parametrize("noun", ["plane", "pie", "stripe", "cape", "mane", "bus", "box", "bench", "dish", "tomato"])
def test_a_plural_loses_its_ending_and_no_more(noun):
    assert lexicon.singular(lexicon.plural(noun)) == noun
