"""Keywords with no grammar: "dog frisbee park" names three things, and "tennis court" one."""

import math
from itertools import pairwise

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.usage import compound_logit, takes_object
from nscl_nl.parsers.english.words import ARTICLES, TaggedWord
from nscl_nl.parsers.tables import word_list

Keywords = list[list[TaggedWord]]  # each is a noun phrase or a clause that must hold by itself

# What the words around two nouns add to the log-odds that they are one compound. These are set by judgement, since
# there is no corpus of searches to learn them from.
AFTER_ARTICLE = 6.0  # nobody begins a list of keywords with "a"
IN_SENTENCE = 5.5  # the text has full grammar, so its writer would have put "and" between two things
IN_PHRASE = 1.5  # the text has a verb, a preposition or a number
IN_LONG_RUN = -0.7  # three bare nouns in a row are mostly a list
BEFORE_MODIFIER = -3.0  # "beach red umbrella": a noun seldom stands before an adjective of the same thing
LONG_RUN = 3
SENTENCE_LINKS = 3  # this many verbs and prepositions make a sentence, even with no articles
LIKELY = 0.2  # a second way to part the text is kept from this probability up


def _run_around(words: list[TaggedWord], at: int) -> range:
    """The adjectives and nouns on both sides of `at`."""
    start = end = at
    while start > 0 and words[start - 1].role in ("noun", "adjective"):
        start -= 1
    while end < len(words) and words[end].role in ("noun", "adjective"):
        end += 1
    return range(start, end)


def _is_container(words: list[TaggedWord], at: int) -> bool:
    """As "pair" is in "pair of skis"."""
    holds = lexicon.singular(words[at].text) in (*word_list("group"), *word_list("portion"))
    return holds and at + 1 < len(words) and words[at + 1].text == "of"


def _only_describes(noun: str) -> bool:
    """Whether a noun in front of another is there to describe it: "leather", "orange", "wireless"."""
    return lexicon.is_colour(noun) or any(noun in word_list(name) for name in ("material", "photo", "not a denial"))


def _context_logit(words: list[TaggedWord], run: range) -> float:
    opener = words[run.start - 1] if run.start else None
    logit = AFTER_ARTICLE if opener and opener.role in ("article", "possessive") else 0.0
    links = sum(word.role in ("verb", "preposition", "quantity") and word.text != "of" for word in words)
    if links >= SENTENCE_LINKS or any(word.text in (*ARTICLES, ".") or word.role == "auxiliary" for word in words):
        return logit + IN_SENTENCE
    if links:
        return logit + IN_PHRASE
    is_long = sum(words[k].role == "noun" for k in run) >= LONG_RUN
    return logit + (IN_LONG_RUN if is_long else 0.0)


def _lacks_preposition(words: list[TaggedWord], at: int) -> bool:
    """As "dog running beach" does: the verb takes no object, and the beach is where it happens."""
    verb, place = words[at - 1], words[at]
    is_bare = all(word.role in ("noun", "adjective", "verb") for word in words)
    is_intransitive = verb.role == "verb" and verb.text.endswith("ing") and not takes_object(verb.text)
    return is_bare and is_intransitive and lexicon.noun_entry(place.text).kind in ("place", "seat")


def _joining_logit(words: list[TaggedWord], at: int) -> float:
    """The log-odds that the word at `at` goes on with the phrase before it. They are infinite where it must."""
    before, word, run = words[at - 1], words[at], _run_around(words, at)
    if _lacks_preposition(words, at):
        return -math.inf
    names_more = any(words[k].role == "noun" for k in range(at, run.stop))
    if before.role != "noun" or not names_more or word.text in word_list("photo"):
        return math.inf
    if before.is_name:
        return -math.inf
    if _only_describes(before.text):
        return math.inf
    if word.role == "adjective" and lexicon.is_inflected(word.text):  # "snow covered hills"
        return math.inf
    starts_phrase = word.is_name or word.role == "adjective" or _is_container(words, at)
    return _context_logit(words, run) + (BEFORE_MODIFIER if starts_phrase else compound_logit(before.text, word.text))


def _parted(words: list[TaggedWord], starts: set[int]) -> Keywords:
    return [words[start:end] for start, end in pairwise([0, *sorted(starts), len(words)])]


def part_keywords(words: list[TaggedWord]) -> list[tuple[float, Keywords]]:
    """The likeliest way to part a search into keywords, and a second if it is likely too, with their probabilities."""
    logits = {at: _joining_logit(words, at) for at in range(1, len(words))}
    starts = {at for at, logit in logits.items() if logit < 0}
    if logits:
        doubtful = min(logits, key=lambda at: abs(logits[at]))
        best = 1 / (1 + math.exp(-abs(logits[doubtful])))
        if 1 - best >= LIKELY:
            return [(best, _parted(words, starts)), (1 - best, _parted(words, starts ^ {doubtful}))]
    return [(1.0, _parted(words, starts))]
