"""Kinds of step, told from their programs. The kind decides how far each source of evidence is trusted."""

from collections.abc import Sequence
from functools import cache

from nscl_nl.concepts.features import Features
from nscl_nl.concepts.geometry import EXACT, PLACES
from nscl_nl.concepts.nouns import can_count
from nscl_nl.concepts.terms import nouns_of, split_relation
from nscl_nl.executor import ANYWHERE
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.question_forms import asks_number, asks_yes_or_no
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import ProperName
from nscl_nl.parsers.tables import meanings

PRESENCE = ("detected_noun", "open_noun")  # "Is there a dog?", and the same of a thing that the detector lacks.
TRUTHS = (
    *PRESENCE,
    "existence",  # "Is there a sleeping dog?"
    "plain_check",  # "Is the dog black?", "Is there a dog on a couch?"
    "yes_or_no",  # "Is the dog asleep?"
    "unparsed_yes_or_no",
)
COUNTS = (
    "count",  # "How many dogs are there?"
    "described_count",  # "How many dogs are asleep?"
    "uncounted",  # "How many windows are there?", which the detector does not find one by one.
    "unparsed_count",
)
WORDS = ("either", "colour", "name", "whole_photo", "no_program")
QUESTION_KINDS = Features(
    *(kind for kind in (*TRUTHS, *COUNTS, *WORDS) if kind not in PRESENCE)
)  # Those that are learned.
VISIBLE_KINDS = ("person", "animal", "food", "clothing", "body", "vehicle", "seat", "material", "place", "thing")


@cache
def _words_for_positions() -> frozenset[str]:
    """As "left" and "middle" are, which every photo has."""
    return frozenset(word for wording in meanings("places") for word in wording.split())


def is_visible_thing(noun: str) -> bool:
    """Whether a noun names something that a photo may show or lack, as "idea", "red" and "left" do not."""
    if isinstance(noun, ProperName) or lexicon.is_modifier(noun) or noun.split()[-1] in _words_for_positions():
        return False
    return lexicon.noun_entry(noun).kind in VISIBLE_KINDS or bool(lexicon.senses(noun))


def asks_existence(program: p.Node) -> bool:
    """Such a question takes nothing for granted about the photo, so it is a search of that one photo."""
    return isinstance(program, p.Truth) and not any(isinstance(node, p.Unique) for node in program.walk())


def _kind_of_relation(relation: p.Relation) -> str:
    name = relation.relation if isinstance(relation, p.Inverse) else relation
    return "preposition" if isinstance(name, str) and not split_relation(name)[0] else "other"


def _checks(program: p.Node) -> set[str]:
    """What a program asks of detected things, beyond their classes: "place", "colour", "preposition" or "other"."""
    nouns = nouns_of(program)
    checks = set[str]() if nouns and all(lexicon.noun_entry(noun).link for noun in nouns) else {"other"}
    for node in program.walk():
        match node:
            case p.Filter(objects, word) if objects != p.Scene():
                checks.add("place" if word in PLACES else "colour" if lexicon.is_colour(word.split()[-1]) else "other")
            case p.Related(_, relation):
                checks.add("place" if relation in EXACT and relation not in ANYWHERE else _kind_of_relation(relation))
            case p.Choose(p.Unique(p.FilterMost(p.Union()))):  # "Which is bigger, the cat or the dog?"
                checks.add("place")
            case p.Choose(_, first, second):
                checks.add("place" if first in PLACES and second in PLACES else "other")
            case p.Photo() | p.Query() | p.QueryPhoto() | p.Count() | p.AEQuery():
                checks.add("other")
    return checks


def is_geometry(program: p.Node) -> bool:
    """Whether it asks only where detected things are, or how large. Boxes say that better than any model."""
    return _checks(program) == {"place"}


def is_like_a_search(program: p.Node) -> bool:
    """Whether the search concepts judge it best: a thing's presence, or a detected thing's place or colour.

    People mostly ask of a place or a colour when they have it right, so concepts trained on answers say yes to any.
    """
    match program:
        case p.Not(truth):
            return is_like_a_search(truth)
        case p.Exist(p.Filter(p.Scene())) | p.Photo():
            return True
    return isinstance(program, p.Truth) and "other" not in _checks(program)


def presence_kind(noun: str, labels: Sequence[str]) -> str:
    return "detected_noun" if can_count(noun, labels) else "open_noun"


def kind_of(node: p.Program | None, wording: str, labels: Sequence[str]) -> str:
    """One of `QUESTION_KINDS`. The wording decides where no program fits."""
    match node:
        case p.Truth():
            if "other" not in (_checks(node) or {"other"}):
                return "plain_check"
            return "existence" if asks_existence(node) else "yes_or_no"
        case p.Count(objects):
            if (noun := p.head_noun(objects)) and not can_count(noun, labels):
                return "uncounted"
            return "count" if noun and objects == p.every(noun) else "described_count"
        case p.Choose():
            return "either"
        case p.Query(_, attribute):
            return "colour" if attribute == "colour" else "name"
        case p.QueryPhoto():
            return "whole_photo"
    if asks_yes_or_no(wording):
        return "unparsed_yes_or_no"
    return "unparsed_count" if asks_number(wording) else "no_program"
