"""The rules, as a parser."""

from nscl_nl.parsers.english import questions, readings
from nscl_nl.parsers.parser import Additions, Reading


class EnglishParser:
    def read_search(self, text: str, additions: Additions) -> list[Reading]:
        return readings.read_search(text, rules=additions.rules, names=additions.names)

    def read_question(self, text: str, additions: Additions) -> list[Reading]:
        return questions.read_question(text, names=additions.names)

    def is_question(self, text: str) -> bool:
        return questions.is_question(text)
