"""How people use words in captions: which nouns form compounds, and which verbs take an object.

`usage_training` learns the tables.
"""

import math
from functools import cache

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.ranker import Features, shipped
from nscl_nl.parsers.tables import table

# The ranker sees as many compounds as lists, but most compounds that people type have been written before. So a pair
# that never was starts at odds of one to five, and the evidence of being written or listed is added to that.
UNSEEN_LOGIT = math.log(1 / 5)
LOGIT_PER_DOUBLING = 1.3  # of the number of times that a pair was written as a compound
DICTIONARY_LOGIT = 5.0  # WordNet lists the pair
# WordNet also lists "dog grass". When two everyday nouns were never written together, their compound is a rare one.
RARE_COMPOUND_LOGIT = 1.5
BOTH_DETECTED_LOGIT = -1.0
ABSTRACT_LOGIT = 1.5  # "halloween costume", "pool party": such a word is seldom a thing to look for by itself
COMMON_NOUN = 10  # uses in WordNet's corpus: "grass" and "building" have them, "leopard" and "riding" do not


@cache
def _times_written() -> dict[str, int]:
    return {
        f"{modifier} {head}": int(times) for times, modifier, heads in table("compounds") for head in heads.split(",")
    }


def is_in_dictionary(first: str, second: str) -> bool:
    return lexicon.entry(lexicon.singular(f"{first} {second}")).noun > 0


def times_written(first: str, second: str) -> int:
    """Of "ice cream" and "cone" the captions' table knows only the two words that meet."""
    head = lexicon.singular(second)
    modifier = first if lexicon.entry(first).link else first.rpartition(" ")[2]
    return _times_written().get(f"{modifier} {head}", 0)


def compound_options(first: str, second: str) -> list[Features]:
    """Features for "two things" (none) and "one compound". They describe each word, and never the pair itself."""
    modifier, head = lexicon.singular(first), lexicon.singular(second)
    front, back = lexicon.noun_entry(modifier), lexicon.noun_entry(head)
    features = {
        "modifier": modifier,
        "head": head,
        "modifier is plural": modifier != first,
        "modifier's kind": front.kind,
        "head's kind": back.kind,
        "kinds": (front.kind, back.kind),
        "links to the detector": (front.link, back.link),
        "modifier and head's kind": (modifier, back.kind),
        "modifier's kind and head": (front.kind, head),
    }
    return [(), ("bias", *(f"{name}={value}" for name, value in features.items()))]


def _dictionary_logit(first: str, second: str) -> float:
    if not is_in_dictionary(first, second):
        return 0.0
    are_everyday = all(lexicon.noun_entry(noun).noun >= COMMON_NOUN for noun in (first, second))
    return RARE_COMPOUND_LOGIT if are_everyday and not times_written(first, second) else DICTIONARY_LOGIT


def _unwritten_logit(first: str, second: str) -> float:
    """Captions speak so often of the detector's things that their compounds would have been written by now."""
    are_detected = all(lexicon.noun_entry(noun).link for noun in (first, second))
    is_abstract = any(lexicon.noun_entry(noun).kind == "idea" for noun in (first, second))
    return (BOTH_DETECTED_LOGIT if are_detected else 0.0) + (ABSTRACT_LOGIT if is_abstract else 0.0)


def compound_logit(first: str, second: str) -> float:
    """The log-odds that two nouns typed side by side name one thing ("park bench") and not two ("kid kite")."""
    apart, together = shipped("compounds").log_probabilities(compound_options(first, second))
    written = LOGIT_PER_DOUBLING * math.log2(1 + times_written(first, second)) or _unwritten_logit(first, second)
    return together - apart + UNSEEN_LOGIT + written + _dictionary_logit(first, second)


@cache
def _transitive() -> set[str]:
    return {verb for (verb,) in table("transitive")}


def takes_object(gerund: str) -> bool:
    """Whether a noun after this verb is usually its object: "riding horses", but not "sleeping cats"."""
    return gerund in _transitive()
