import pytest

from nscl_nl.concepts.nouns import can_count, detector_link, within_counting
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p

COCO = [each.name for each in lexicon.detector_classes()]


@pytest.mark.parametrize(
    ("noun", "link"),
    [
        ("lions", ("same", ("lion",))),
        ("king of beasts", ("same", ("lion",))),
        ("lioness", ("narrower", ("lion",))),
        ("animal", ("broader", ("dog", "lion", "poodle"))),
        ("toy poodle", ("narrower", ("poodle",))),
        ("puppy", ("narrower", ("dog",))),
        ("musical instrument", ("broader", ("violin",))),
        ("tree", ("", ())),
    ],
)
def test_any_label_has_its_place_in_wordnet(noun, link):
    assert detector_link(noun, ["", "dog", "lion", "poodle", "violin", "fnord"]) == link


def test_a_thousand_labels_are_linked():
    animals = [word for word in lexicon.headwords() if lexicon.entry(word).kind == "animal"][::4][:1000]
    link, found = detector_link("organism", [*animals, "violin"])
    assert link == "broader" and len(found) > 950 and "violin" not in found


def test_a_wider_word_is_counted_only_where_its_classes_cover_it():
    assert [noun for noun in ("tables", "sign", "animal", "puppy", "tree") if can_count(noun, COCO)] == [
        "tables",
        "animal",
        "puppy",
    ]


def test_an_uncountable_number_becomes_a_phrase_without_its_negations():
    trees = p.Exclude(p.Filter(p.every("tree"), "tall"), p.Filter(p.every("tree"), "green"))
    program, notes = within_counting(p.AtLeast(trees, 3), lambda noun: can_count(noun, COCO))
    assert program == p.Depicts("3 tall trees", p.Exist(trees))
    assert notes == ["Cannot count trees, so the number is judged only by the look of the photo."]
