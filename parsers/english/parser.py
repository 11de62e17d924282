"""The rules, as a parser."""

from dataclasses import dataclass, replace
from functools import reduce

from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english import questions, readings
from nscl_nl.parsers.english.checking import Checked, check_words
from nscl_nl.parsers.english.quoting import with_quotation_marks
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
from nscl_nl.parsers.parser import Additions, Reading, WordJudge

ANY_PHOTO = p.Exist(p.Scene())


def _with_findings(reading: Reading, checked: Checked) -> Reading:
    """An unknown word stands at the top of a truth, where no negation around it can turn it into a match."""
    program = reading.program
    if checked.unknown and isinstance(program, p.Truth):
        rest = [] if program == ANY_PHOTO else [program]
        program = reduce(p.And, [*rest, *map(p.Unknown, checked.unknown)])
    return replace(reading, program=program, corrections=checked.corrections, unknown=checked.unknown)


@dataclass(frozen=True)
class EnglishParser:
    judge: WordJudge | None = None  # Without one, lists and frequencies alone decide, and nothing is translated.

    def _checked(self, text: str, additions: Additions, article: str) -> Checked:
        return Checked(text) if looks_like_program(text) else check_words(text, additions, self.judge, article)

    def read_search(self, text: str, additions: Additions) -> list[Reading]:
        text = text if looks_like_program(text) else with_quotation_marks(text)
        checked = self._checked(text, additions, article="a")
        if checked.is_foreign:
            return [Reading(p.Photo(clean(text)))]
        found = [Reading(ANY_PHOTO)]
        if checked.has_words:
            found = readings.read_search(checked.text, rules=additions.rules, names=additions.names)
        return [_with_findings(reading, checked) for reading in found]

    def read_question(self, text: str, additions: Additions) -> list[Reading]:
        checked = self._checked(text, replace(additions, rules=()), article="the")
        found = questions.read_question(checked.text, names=additions.names) if checked.has_words else []
        return [_with_findings(reading, checked) for reading in found]

    def is_question(self, text: str) -> bool:
        return questions.is_question(text)
