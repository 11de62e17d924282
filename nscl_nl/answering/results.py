"""From a program's result on one scene to the log-probability of each candidate answer."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from nscl_nl.executor import Execution
from nscl_nl.logspace import NEVER, log_not, log_of
from nscl_nl.parsers.language import program as p

LARGEST_COUNT = 40  # No scene holds this many detections, so all larger numbers are equally unlikely.
NO_OPINION = -math.log(10)  # For what cannot be counted, as though ten numbers were equally likely.
LONGEST_NUMBER = 9  # In digits. A longer one is no count, and is treated as a word.


def is_number(answer: str) -> bool:
    return answer.isdecimal() and len(answer) <= LONGEST_NUMBER


def is_word(answer: str) -> bool:
    """Whether an answer is one that a `Query` could give: neither a truth nor a number."""
    return answer not in ("yes", "no") and not is_number(answer)


def has_right_type(log_p: Tensor) -> Tensor:
    """Which candidates some program could give at all. The margin allows for the weights of several readings."""
    return log_p > NEVER + 1


def _counts(run: Execution, program: p.Count, candidates: Sequence[str]) -> tuple[Tensor, dict[str, int]]:
    places = {answer: min(int(answer), LARGEST_COUNT) for answer in candidates if is_number(answer)}
    values = log_of(run.counts(program.objects, max(places.values(), default=0) + 1)[0])
    noun = p.head_noun(program.objects)
    if noun and not run.concepts.can_count(noun, run.batch.labels):
        values = torch.full_like(values, NO_OPINION)
    return values, places


def option_meant(answer: str, options: Sequence[str]) -> str | None:
    """Which option an answer means: "left side" is the first of "on the left" and "on the right"."""
    if answer in options:
        return answer
    shared = set.intersection(*(set(option.split()) for option in options))
    meant = [option for option in options if (set(option.split()) - shared) & set(answer.split())]
    return meant[0] if len(meant) == 1 else None


def candidate_scores(run: Execution, program: p.Program, candidates: Sequence[str]) -> Tensor:
    """[candidates]. A candidate of another type than the program's result gets NEVER."""
    if isinstance(program, p.Truth):
        values, places = torch.cat([run(program), log_not(run(program))]), {"yes": 0, "no": 1}
    elif isinstance(program, p.Count):
        values, places = _counts(run, program, candidates)
    else:
        assert isinstance(program, p.Word)
        values, places = run(program)[0], {word: k for k, word in enumerate(run.words(program))}
        if isinstance(program, p.Choose):
            meant = {answer: option_meant(answer, run.words(program)) for answer in candidates}
            places = {answer: places[option] for answer, option in meant.items() if option}
    return torch.cat([values, torch.tensor([NEVER])])[[places.get(answer, -1) for answer in candidates]]
