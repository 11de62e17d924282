"""Which of a text's words a program leaves out."""

import re

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.words import TaggedWord
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.tables import word_list

STRUCTURAL = ("empty", "deserted", "left", "right")  # these become operations, and so appear in no string
JOINING = ("with", "of", "in", "between")  # likewise, or they only join a noun to "photos"


def _lemmas(text: str) -> set[str]:
    return {lexicon.singular(word) for word in re.findall(r"[^\s,.;:!?\"]+", text)}


def unused_words(words: list[TaggedWord], program: p.Node) -> tuple[str, ...]:
    """The content words, numbers and negations that the program does not account for."""
    nodes = list(program.walk())
    texts = [argument for node in nodes for argument in node.arguments if isinstance(argument, str)]
    used = _lemmas(" ".join([*texts, *STRUCTURAL, *word_list("someone"), *word_list("photo"), *word_list("anything")]))
    denies = any(isinstance(node, p.Not | p.Exclude) for node in nodes)
    counts = any(isinstance(node, p.Tally | p.Not | p.Count) for node in nodes)

    def is_used(at: int, word: TaggedWord) -> bool:
        if word.role in ("noun", "verb", "adjective", "adverb", "quote"):
            is_container = word.text.removesuffix("s") in (*word_list("group"), *word_list("portion"))
            return _lemmas(lexicon.singular(word.text)) <= used or (is_container and at + 1 < len(words))
        if word.role in ("negation", "absence", "quantity", "only", "alone"):
            return (denies if word.role in ("negation", "absence") else counts) or _lemmas(word.text) <= used
        if word.text in word_list("state") and at + 1 == len(words):  # "no one around"
            return True
        if word.text == "off" and at + 1 == len(words) and denies:  # "with his hat off"
            return True
        is_first = all(earlier.role == "negation" for earlier in words[:at])  # "not at the beach"
        if word.role == "preposition" and (is_first or word.meaning in JOINING or word.text == "by"):
            return True
        return not word.meaning or any(word.meaning in text or word.text in text for text in texts)

    return tuple(dict.fromkeys(word.text for at, word in enumerate(words) if not is_used(at, word)))
