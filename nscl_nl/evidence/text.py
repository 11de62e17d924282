"""The words that stand in a photo: on signs, receipts, screens and pages."""

import json
import math
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nscl_nl.evidence import text_matching as matching
from nscl_nl.evidence.source import Details, Mark, PixelSource, Vocabulary
from nscl_nl.parsers.language.written import SOURCE, phrase_in, saying
from nscl_nl.parsers.parser import FactRule, Sense, SenseKind
from nscl_nl.perception.lettering import Block, Word, box_around, text_of
from nscl_nl.perception.settings import OCR, OCR_PIXELS, Perception

if TYPE_CHECKING:
    from nscl_nl.media.photo import Photo
    from nscl_nl.perception.models import Models

Blocks = tuple[Block, ...]

ENDING = "-"  # It marks a term that is the end of a longer token, by which a word inside another is looked up.
MOST_LOOKED_UP = 3  # A phrase's longest few words leave few enough photos to be checked in full.
SHORTEST_GUESSED = 6  # In letters. A shorter word with no quotation marks must have been read exactly.
DECIMALS = 4


def pack(blocks: Blocks) -> bytes:
    rows = [[[text, *(round(n, DECIMALS) for n in (*box, chance))] for text, box, chance in block] for block in blocks]
    return zlib.compress(json.dumps(rows, separators=(",", ":")).encode()) if rows else b""


def _tokens(blocks: Blocks) -> list[tuple[str, Word]]:
    return [(token, word) for block in blocks for word in block for token in matching.tokens(word.text)]


def places_of(phrase: str, blocks: Blocks) -> list[Mark]:
    """Each place that says the phrase, labelled with the words as they were read, the likeliest first."""
    read, places = _tokens(blocks), []
    for chance, start, end in matching.matches(matching.tokens(phrase), [token for token, _ in read]):
        words = tuple(dict.fromkeys(word for _, word in read[start:end]))
        places.append(Mark(f"\u201c{text_of(words)}\u201d", box_around(words), chance))
    return sorted(places, key=lambda place: -place.score)


def _terms_holding(token: str, vocabulary: Vocabulary) -> Iterator[str]:
    """The library's terms that may be the token with a wrong letter, or the token run together with more."""
    if matching.may_be_misspelt(token):
        yield from (term for term in vocabulary.near(SOURCE, token) if not term.startswith(ENDING))
    if matching.may_be_part(token):
        yield from (*vocabulary.starting(SOURCE, token), *vocabulary.starting(SOURCE, ENDING + token))


def _terms_like(token: str, vocabulary: Vocabulary) -> Iterator[str]:
    """A photo in which the token may be found has one of these terms."""
    yield token
    yield from (max(token[:cut], token[cut:], key=len) for cut in range(1, len(token)))  # It was read as two.
    yield from _terms_holding(token, vocabulary)


class Text(PixelSource[Blocks]):
    name = SOURCE
    description = "text"
    in_first_pass = False
    pixels = OCR_PIXELS

    def version(self, perception: Perception) -> str:
        return f"1 {OCR}"

    def extract(self, photo: "Photo", layers: Mapping[str, Any], models: "Models") -> bytes:
        from nscl_nl.perception.ocr import TextReader

        return pack(models.shared("ocr", lambda: TextReader(models.threads)).read(photo.image))

    def unpack(self, packed: bytes) -> Blocks:
        try:
            rows = json.loads(zlib.decompress(packed)) if packed else []
        except zlib.error as error:
            raise ValueError("the text cannot be decompressed") from error
        return tuple(
            tuple(Word(text, (x1, y1, x2, y2), chance) for text, x1, y1, x2, y2, chance in block) for block in rows
        )

    def rules(self, vocabulary: Vocabulary) -> tuple[FactRule, ...]:
        from nscl_nl.parsers.english.written import split_written

        return (split_written,)

    def senses(self, phrase: str, vocabulary: Vocabulary) -> list[Sense]:
        from nscl_nl.parsers.english.written import is_unlike_any_word, may_mean_text

        tokens = matching.tokens(phrase)
        if len(tokens) != 1 or " " in phrase:
            return []
        word = tokens[0]
        is_read = vocabulary.has(SOURCE, word) and may_mean_text(word)
        is_telling = word.isalpha() and (len(word) >= SHORTEST_GUESSED or not word.isascii())
        if not is_read and is_telling and is_unlike_any_word(word):
            is_read = any(_terms_holding(word, vocabulary))
        return [Sense(saying(phrase), SenseKind.TEXT)] if is_read else []

    def fact(self, claim: str, values: Sequence[Blocks | None]) -> np.ndarray:
        phrase = phrase_in(claim)
        found = (places_of(phrase, blocks or ()) for blocks in values)
        return np.array([math.log(places[0].score) if places else -math.inf for places in found], np.float32)

    def marks(self, claim: str, value: Blocks) -> list[Mark]:
        places = places_of(phrase_in(claim), value)
        return [place for place in places if place.score == places[0].score]

    def details(self, value: Blocks) -> Details:
        return {"text": [text_of(block) for block in value]} if value else {}

    def terms(self, value: Blocks) -> set[str]:
        tokens = {token for token, _ in _tokens(value)}
        compounds = (token for token in tokens if not (token.isdigit() or matching.is_real_word(token)))
        endings = (token[cut:] for token in compounds for cut in range(1, len(token)))
        return tokens | {ENDING + ending for ending in endings if matching.may_be_part(ending)}

    def terms_needed(self, claim: str, vocabulary: Vocabulary) -> Sequence[Collection[str]]:
        phrase = matching.tokens(phrase_in(claim))
        longest = sorted(range(len(phrase)), key=lambda at: -len(phrase[at]))[:MOST_LOOKED_UP]
        return [
            {term for joined in matching.joinings(phrase, at) for term in _terms_like(joined, vocabulary)}
            for at in longest
        ]
