"""The part of GloVe that training can use, which is quicker to read than its 2.2 million lines."""

from collections.abc import Iterable
from pathlib import Path

from nscl_nl.concepts.vocabulary import tokens
from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.textfiles import numbered_lines


def glove_subset(path: Path, texts: Iterable[str]) -> list[str]:
    """The lines for the texts' words, and for their singulars."""
    wanted = {word for text in texts for word in tokens(text)}
    wanted |= {lexicon.singular(word) for word in wanted}
    kept, width = [], 0
    for _, line in numbered_lines(path):
        width = width or line.count(" ")
        if line.partition(" ")[0] in wanted and line.count(" ") == width:  # A few of GloVe's "words" hold spaces.
            kept.append(line)
    if not kept:
        raise UserError(f"{path} holds no vectors for the questions' words; give glove.840B.300d.txt")
    return kept
