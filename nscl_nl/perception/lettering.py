"""Words as they stand in a photo. Importing it loads no model code."""

from typing import NamedTuple

Fractions = tuple[float, float, float, float]  # x1, y1, x2, y2 as fractions of the upright photo's size


class Word(NamedTuple):
    text: str
    box: Fractions
    confidence: float  # the mean probability of its letters


Block = tuple[Word, ...]  # the words of one sign or paragraph, in reading order


def text_of(words: Block) -> str:
    return " ".join(word.text for word in words)


def box_around(words: Block) -> Fractions:
    lefts, tops, rights, bottoms = zip(*(word.box for word in words), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
