"""The rules, as a parser."""

from dataclasses import dataclass, replace
from functools import reduce

from nscl_nl.errors import UserError
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english import questions, readings
from nscl_nl.parsers.english.checking import Checked, check_words
from nscl_nl.parsers.english.either_sense import EitherSense
from nscl_nl.parsers.english.file_facts import with_star_counts
from nscl_nl.parsers.english.quoting import with_quotation_marks
from nscl_nl.parsers.english.senses import KnownWords, Label
from nscl_nl.parsers.english.statements import all_of
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
from nscl_nl.parsers.language.wording import conjuncts, disjuncts
from nscl_nl.parsers.parser import Additions, Reading, WordJudge

ANY_PHOTO = p.Exist(p.Scene())


def _with_findings(reading: Reading, checked: Checked) -> Reading:
    """An unknown word stands at the top of a truth, where no negation around it can turn it into a match."""
    program = reading.program
    if checked.unknown and isinstance(program, p.Truth):
        rest = [] if program == ANY_PHOTO else [program]
        program = reduce(p.And, [*rest, *map(p.Unknown, checked.unknown)])
    return replace(reading, program=program, corrections=checked.corrections, unknown=checked.unknown)


def _truth(reading: Reading) -> p.Truth:
    assert isinstance(reading.program, p.Truth)
    return reading.program


def _either(as_label: Reading, plain: Reading, label: Label) -> Reading:
    """Some words as the owner's label for a photo, or as plain English. A denial of them denies both."""
    if label.truth not in as_label.program.walk():
        return plain
    if set(plain.unknown) - set(as_label.unknown) or set(plain.corrections) - set(as_label.corrections):
        return as_label
    ours, theirs = conjuncts(as_label.program), conjuncts(plain.program)
    if p.Not(label.truth) in ours:
        return replace(plain, program=all_of([*theirs, p.Not(label.truth)]))
    only_ours, only_theirs = [t for t in ours if t not in theirs], [t for t in theirs if t not in ours]
    is_covered = any({*disjuncts(label.truth)} <= {*disjuncts(truth)} for truth in theirs)
    if is_covered or not (only_ours and only_theirs):
        return plain
    either = p.Or(all_of(only_ours), all_of(only_theirs))
    return replace(plain, program=all_of([either, *(t for t in ours if t in theirs)]), unused=as_label.unused)


@dataclass(frozen=True)
class EnglishParser:
    judge: WordJudge | None = None  # Without one, lists and frequencies alone decide, and nothing is translated.

    def _checked(self, text: str, additions: Additions, article: str) -> Checked:
        return Checked(text) if looks_like_program(text) else check_words(text, additions, self.judge, article)

    def _read(self, text: str, additions: Additions, known: KnownWords) -> list[Reading]:
        checked = self._checked(text, additions, article="a")
        if checked.is_foreign:
            return [Reading(p.Photo(clean(text)))]
        found = [Reading(ANY_PHOTO)]
        if checked.has_words:
            found = readings.read_search(checked.text, rules=additions.rules, names=additions.names)
        either = EitherSense(known)
        found = [replace(each, program=either.rewritten(_truth(each))) for each in found]
        return [_with_findings(reading, checked) for reading in found]

    def read_search(self, text: str, additions: Additions) -> list[Reading]:
        if looks_like_program(text):
            return readings.read_search(text)
        text = with_star_counts(with_quotation_marks(text))
        known = KnownWords(text, additions, self.judge)
        additions = Additions([*additions.names, *known.beings], [*additions.rules, known.take_settings], known.senses)
        if not (label := known.label_in(clean(text))):
            return self._read(text, additions, known)
        as_label = self._read(text, replace(additions, rules=[label.take, *additions.rules]), known)[0]
        try:
            best, *others = self._read(text, additions, known)
        except UserError:  # The label only looks like a date: "Party 03/04/2020".
            return [as_label]
        return [_either(as_label, best, label), *others]

    def read_question(self, text: str, additions: Additions) -> list[Reading]:
        checked = self._checked(text, Additions(additions.names), article="the")
        found = questions.read_question(checked.text, names=additions.names) if checked.has_words else []
        return [_with_findings(reading, checked) for reading in found]

    def is_question(self, text: str) -> bool:
        return questions.is_question(text)
