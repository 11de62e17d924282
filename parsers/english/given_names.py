"""Whether a dictionary word is meant as somebody's name: "Rose at the beach", but not "a rose" or "Rose garden"."""

from enum import StrEnum
from functools import cache

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.typed import TypedWord, is_plain_noun, neighbours, opens_noun_phrase
from nscl_nl.parsers.english.words import is_function_word
from nscl_nl.parsers.tables import meanings, read_packed, word_list

BEFORE_PLACE = ("in", "from", "at", "around", "over", "across", "on", "visiting")
WIDESPREAD_NAME = 2  # Locales. A name from one alone is often a plain word elsewhere.
LONGEST_SET_PHRASE = 4  # In words.


class NameUse(StrEnum):
    """How readily a dictionary word is taken for a name."""

    ONLY = "only"  # "noah" means nothing else.
    RARE = "rare"  # WordNet has only a famous person, and may lack a commoner meaning: "panini".
    ALSO_PLACE = "also place"  # "sofia", but not "in sofia".
    MOSTLY = "mostly"  # "max", but not "a max".
    CAPITALISED = "capitalised"  # "Rose", but not "rose".
    OBSCURE = "obscure"  # "mei", if the encoder agrees that few people mean the apricot.
    SELDOM = "seldom"  # "a dog with Poppy", but not "Poppy", whose capital may only start the text.


def name_use(word: str) -> NameUse | None:
    use = read_packed("dictionary_names")["uses"].get(word)
    return NameUse(use) if use else None


@cache
def _set_phrases() -> frozenset[str]:
    return frozenset(read_packed("dictionary_names")["phrases"])


def is_in_set_phrase(words: list[TypedWord], at: int) -> bool:
    """Whether the word is part of a longer noun that the dictionary has: "big ben", "teddy bears", "hong kong"."""
    for start in range(max(at - LONGEST_SET_PHRASE + 1, 0), at + 1):
        for end in range(max(at + 1, start + 2), min(start + LONGEST_SET_PHRASE, len(words)) + 1):
            phrase = " ".join(word.text for word in words[start:end])
            if any(form in _set_phrases() or lexicon.entry(form).noun for form in (phrase, lexicon.singular(phrase))):
                return True
    return False


def _capital_stands_out(words: list[TypedWord], at: int) -> bool:
    """Whether a capital is the word's own: it does not start the text, and the text is not In Title Case."""
    is_title_case = not any(word.typed.islower() and not is_function_word(word.text) for word in words)
    return words[at].typed.istitle() and words[at].joined and not is_title_case


def _follows_article(words: list[TypedWord], at: int) -> bool:
    """As in "the red rose" and "a skid mark". After a person or an animal, it is a name: "my dog max"."""
    before, _ = neighbours(words, at, at)
    if opens_noun_phrase(before):
        return True
    noun = lexicon.noun_entry(before)
    if is_function_word(before) or lexicon.is_inflected(before) or noun.kind in ("person", "animal", "unknown"):
        return False
    return _follows_article(words, at - 1)


def is_name(words: list[TypedWord], at: int) -> bool:
    word, (before, after) = words[at], neighbours(words, at, at)
    use, entry = name_use(word.text), lexicon.entry(word.text)
    if use is None:
        return False
    if is_function_word(word.text):  # "Will skiing" and "Will at the beach", but not "Will it rain?"
        is_subject = not after or after.endswith("ing") or after == "and" or after in meanings("prepositions")
        return word.text in word_list("auxiliary") and word.typed.istitle() and is_subject
    if use in (NameUse.ONLY, NameUse.RARE):
        return not (entry.adjective and is_plain_noun(after))
    if use is NameUse.ALSO_PLACE:
        return not (before in BEFORE_PLACE or is_plain_noun(after)) or word.possessive
    if use is NameUse.SELDOM:
        is_described = _follows_article(words, at) or is_plain_noun(after) or lexicon.is_colour(word.text)
        return _capital_stands_out(words, at) and not is_described and before not in BEFORE_PLACE
    if _follows_article(words, at):
        return _capital_stands_out(words, at) and before not in ("a", "an", "the") and not is_plain_noun(after)
    if use is NameUse.MOSTLY:  # "roman ruins" and "jean jacket" describe; "max beach" is two keywords.
        return not (is_plain_noun(after) and (entry.adjective or entry.kind == "clothing"))
    if use is NameUse.OBSCURE:
        return not is_plain_noun(after)
    if word.possessive and use is NameUse.CAPITALISED and entry.kind not in ("person", "animal"):
        return True
    return word.typed.istitle() and not is_plain_noun(after)
