"""Answers "Who is this?" with the names that the library was taught, which no other model can know."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nscl_nl.answering.attempt import Attempt
from nscl_nl.answering.candidates import normalised
from nscl_nl.explanation import Explanation, Step
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import things

ASKS_WHO = re.compile(r"\s*(?:please |(?:can you )?tell me )?who(?:m|\W?s)?\b", re.IGNORECASE)
NAMED_FROM = 0.4  # The probability from which a name is given, as it is for a search's match.


@dataclass(frozen=True)
class Named:
    program: p.Truth
    answer: str
    confidence: float
    trace: tuple[Step, ...]


def _is_there(name: str, program: p.Program | None) -> p.Truth | None:
    """That the one asked about has this name."""
    match program:
        case p.Query(p.Unique(objects), "name"):
            return p.Exist(p.Intersection(p.every(name), objects))
        case p.QueryPhoto("name"):
            return p.Exist(p.every(name))
    return None


def answer_who(attempt: Attempt, names: Sequence[str]) -> Named | None:
    """Everyone who fits, from left to right; or of the choices, the likeliest. None if nobody known does."""
    if not ASKS_WHO.match(attempt.question):
        return None
    offered = [name for name in names if not attempt.choices or normalised(name) in attempt.choices]
    truths = {name: truth for name in offered if (truth := _is_there(name, attempt.program))}
    chances = {name: float(attempt.run(truth).exp()) for name, truth in truths.items()}
    found = sorted((name for name in chances if chances[name] >= NAMED_FROM), key=lambda name: -chances[name])
    if not found:
        return None
    explanation = Explanation(attempt.run)
    found = found[:1] if attempt.choices else found
    found.sort(key=lambda name: min((each.box[0] for each in explanation.evidence(truths[name])[0]), default=0))
    program = truths[found[0]]
    for name in found[1:]:
        program = p.And(program, truths[name])
    *others, last = (attempt.choices.get(normalised(name)) or things(p.every(name)) for name in found)
    answer = f"{', '.join(others)} and {last}" if others else last
    return Named(program, answer, float(attempt.run(program).exp()), explanation.steps(program))
