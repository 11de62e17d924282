"""The rules, as a parser."""

from functools import partial

from nscl_nl.parsers.english import questions, readings
from nscl_nl.parsers.english.names import with_names
from nscl_nl.parsers.parser import Additions, Reading


class EnglishParser:
    def read_search(self, text: str, additions: Additions) -> list[Reading]:
        return with_names(partial(readings.read_search, rules=additions.rules), text, additions.names)

    def read_question(self, text: str, additions: Additions) -> list[Reading]:
        return with_names(questions.read_question, text, additions.names)

    def is_question(self, text: str) -> bool:
        return questions.is_question(text)
