"""The learned parser, as searches and questions use it."""

import math
import re
from dataclasses import replace

from nscl_nl.errors import UserError
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program, read_program
from nscl_nl.parsers.learned.grammar import MOST_SLOTS, Type, program_of, ways
from nscl_nl.parsers.learned.network import SequenceToTree
from nscl_nl.parsers.learned.words import ConceptWords, Form, Signature
from nscl_nl.parsers.parser import Additions, Reading

BEAM = 4
LEAST_PROBABILITY = 0.01  # A further reading is given only from here.


def can_parse(signature: Signature, wanted: Type = Type.PROGRAM) -> bool:
    return len(signature) <= MOST_SLOTS and ways((wanted,), signature) > 0


class LearnedParser:
    """It knows only the words that it was trained with, so a library's names and facts mean nothing to it."""

    def __init__(self, words: ConceptWords, network: SequenceToTree) -> None:
        self.words, self.network = words, network

    def _read(self, text: str, wanted: Type) -> tuple[list[Reading], tuple[str, ...]]:
        """The readings of the known words, and the unknown ones."""
        sentence, known = self.words.read(text), self.network.numbers
        form = Form(tuple(token for token in sentence.form.tokens if token in known))
        unknown = tuple(dict.fromkeys(token for token in sentence.form.tokens if token not in known))
        if not can_parse(form.signature, wanted):
            return [], unknown
        (found,) = self.network.decode([form], wanted, BEAM)
        readings = [Reading(program_of(sketch, sentence.slots), math.exp(log_p)) for sketch, log_p in found]
        return readings[:1] + [each for each in readings[1:] if each.probability >= LEAST_PROBABILITY], unknown

    def read_question(self, text: str, additions: Additions) -> list[Reading]:
        if looks_like_program(text):
            return [Reading(read_program(text))]
        readings, unknown = self._read(text, Type.PROGRAM)
        return [replace(reading, unused=unknown) for reading in readings]

    def read_search(self, text: str, additions: Additions) -> list[Reading]:
        """A search with an unknown word is refused, since that word may be what matters."""
        if looks_like_program(text):
            if not isinstance(program := read_program(text), p.Truth):
                raise UserError("A search must be a truth, such as Exist(...); ask a photo for a count or a word")
            return [Reading(program)]
        readings, unknown = self._read(text, Type.TRUTH)
        if unknown:
            raise UserError(
                f"The learned parser was trained on no sentence with {unknown[0]!r}, so cannot search for it"
            )
        if not readings:
            raise UserError('The learned parser has no program for that; try a search like "a cube left of a ball"')
        return readings

    def is_question(self, text: str) -> bool:
        return bool(re.search(r"^\s*(what|which|how|is|are|do|does)\b|\?\s*$", text, re.IGNORECASE))
