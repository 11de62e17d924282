"""The things that must be in a photo for a part of a program to hold."""

from collections.abc import Iterator, Sequence

from nscl_nl.answering.kinds import is_visible_thing
from nscl_nl.concepts.nouns import can_count
from nscl_nl.concepts.vocabulary import tokens
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.words import is_function_word
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import ProperName

Needs = tuple[str, ...]  # Nouns, of which any one will do: "the cat or the dog".


def _nouns_needed(node: p.Node) -> Iterator[Needs]:
    """What must be in the photo for a set to have a member. What it excludes need not be."""
    match node:
        case p.Filter(p.Scene(), noun):
            yield (noun,)
        case p.Union(first, second):
            if (one := p.head_noun(first)) and (other := p.head_noun(second)):
                yield one, other
        case p.FilterMost(p.Union(first, second)):  # "Which is bigger, the cat or the dog?" needs both.
            yield from (*_nouns_needed(first), *_nouns_needed(second))
        case p.Exclude(inner):
            yield from _nouns_needed(inner)
        case p.Marked():
            return
        case _:
            for part in node.arguments:
                if isinstance(part, p.Objects | p.Object | p.Exist):
                    yield from _nouns_needed(part)


def checked_needs(node: p.Node, question: str, labels: Sequence[str]) -> list[Needs]:
    """Those worth checking. Beyond the first, an undetected thing may be out of the frame, as "the camera" is."""
    return [
        need
        for position, need in enumerate(_nouns_needed(node))
        if all(can_be_missing(noun, question) for noun in need)
        and (position == 0 or all(isinstance(noun, ProperName) or can_count(noun, labels) for noun in need))
    ]


def _follows_what(words: Sequence[str], at: int) -> bool:
    """Whether a word is in the phrase that "what" or "which" opens: "what electronic device"."""
    opening = next((word for word in reversed(words[:at]) if word in ("what", "which") or is_function_word(word)), "")
    return opening in ("what", "which")


def can_be_missing(noun: str, question: str) -> bool:
    """A misread phrase, such as "kid eat", is in no photo. Nor need "who" be a person, or "he" a man."""
    if isinstance(noun, ProperName):
        return True
    last_word, entry, words = noun.split()[-1], lexicon.noun_entry(noun), tokens(question)
    places = [at for at, word in enumerate(words) if last_word in (word, lexicon.singular(word))]
    # "What sport is this?" and "What surface is that?" ask for a name, and not about a thing that could be boxed.
    is_category = not entry.link and any(_follows_what(words, at) for at in places)
    is_part = entry.kind == "body"  # A hand or a tail is there if its owner is.
    is_known_thing = is_visible_thing(noun) and lexicon.entry(last_word).noun > 0
    return bool(places) and is_known_thing and not (is_category or is_part)
