"""Settles one step from its evidence, and says which source decided it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from nscl_nl.answering.evidence import Claim, Evidence
from nscl_nl.answering.kinds import TRUTHS
from nscl_nl.answering.sources import PRIOR, READER, source_of
from nscl_nl.executor import Execution
from nscl_nl.explanation import Opinion
from nscl_nl.parsers.language import program as p

# The prior may choose only a result that the scene or the reader holds at least this likely, against its own best.
TIE = math.log(1 / 4)
# Among words the margin is wider, since only the prior knows whether "tennis" or "racket" fits the question.
WORDS_TIE = math.log(1 / 50)
MISSING = 0.2  # People mostly ask about what is there, so a thing is missing only at odds well below even.
# The scene cannot tell which words could answer a question, so it gives its opinion of those this close to the best.
CONTENDING = math.log(1 / 10)
MARGIN = 1e-3  # In logits. It keeps the chosen result strictly ahead, so that a truth and its negation never tie.


@dataclass(frozen=True)
class Finding:
    claim: Claim
    run: Execution
    chances: Mapping[str, float]  # The probability of each result, likeliest first.
    source: str
    opinions: tuple[Opinion, ...] = ()
    is_ruled_out: bool = False  # It was never weighed, since a thing that it needs is missing.

    @property
    def result(self) -> str:
        return next(iter(self.chances))

    @property
    def confidence(self) -> float:
        return self.chances[self.result]

    @property
    def is_missing(self) -> bool:
        """Of a finding on whether a thing is there."""
        return self.chances["yes"] < MISSING

    @property
    def scene_agrees(self) -> bool:
        """Whether the program, run on the scene alone, gives the same result."""
        return all(each.result == self.result for each in self.opinions if each.source not in (READER, PRIOR))

    @property
    def used_reader(self) -> bool:
        return any(each.source == READER for each in self.opinions)


def _ranked(candidates: list[str], scores: Tensor) -> dict[str, float]:
    return {candidates[k]: float(scores[k].exp()) for k in scores.argsort(descending=True, stable=True).tolist()}


def _with_first(scores: Tensor, chosen: int) -> Tensor:
    """With no result ahead of the chosen one. It is no surer for that, unless there is only one other to be had."""
    capped = scores.clamp(max=float(scores[chosen]) - MARGIN)
    capped[chosen] = scores[chosen]
    return capped.log_softmax(0) if len(scores) == 2 else capped


def _seen(evidence: Evidence, mixed: Tensor) -> dict[str, Tensor]:
    """The log-probabilities of each source that looked at the photo."""
    claim, seen = evidence.claim, {}
    if claim.node is not None and claim.kind != "uncounted":
        scores = evidence.scene_scores()
        if claim.is_open:
            scores = scores.masked_fill(mixed < mixed.max() + CONTENDING, -math.inf)
        seen[source_of(claim.node, claim.concepts, evidence.batch.labels)] = scores.log_softmax(0)
    if evidence.read:
        seen[READER] = evidence.reader_scores
    return seen


def _allowed(seen: Mapping[str, Tensor], tie: float) -> Tensor:
    """The results among which the prior may choose. Where the scene and the reader agree, there is only one."""
    leads = torch.stack([scores - scores.max() for scores in seen.values()])
    agreed = (leads == 0).all(0)
    return agreed if len(seen) > 1 and agreed.any() else (leads >= tie).any(0)


def weighed(evidence: Evidence) -> Finding:
    claim, candidates, scores = evidence.claim, evidence.candidates, evidence.mixed_scores()
    seen = _seen(evidence, scores)
    tie = WORDS_TIE if claim.is_open and not evidence.read else TIE
    chosen = int(scores.masked_fill(~_allowed(seen, tie), -math.inf).argmax() if seen else scores.argmax())
    backers = [source for source in seen if int(seen[source].argmax()) == chosen]
    is_usual = not backers and (not seen or int(evidence.prior_scores.argmax()) == chosen or claim.kind in TRUTHS)
    spoken = seen | {PRIOR: evidence.prior_scores.log_softmax(0)} if is_usual else seen
    if not backers and not is_usual:  # It lies between the sources, as 3 does between 2 and 4, and is nobody's first.
        backers = list(seen)
    source = max(backers, key=lambda source: float(seen[source][chosen]), default=PRIOR)
    opinions = (Opinion(name, candidates[int(each.argmax())], float(each.max().exp())) for name, each in spoken.items())
    return Finding(claim, evidence.run, _ranked(candidates, _with_first(scores, chosen)), source, tuple(opinions))


def as_executed(evidence: Evidence) -> Finding:
    """The program's own result, for a step of which neither the prior nor the reader can know anything."""
    claim, scores = evidence.claim, evidence.program_scores.log_softmax(0)
    assert claim.node is not None
    chances = _ranked(evidence.candidates, _with_first(scores, int(scores.argmax())))
    return Finding(claim, evidence.run, chances, source_of(claim.node, claim.concepts, evidence.batch.labels))


def ruled_out(claim: Claim, absence: Finding, others: Sequence[str]) -> Finding:
    """A "no", or a count of 0, as sure as the absence that it follows from. The `others` share what is left."""
    result = "no" if isinstance(claim.node, p.Truth) else "0"
    rest = [other for other in others if other != result]
    chances = {result: absence.confidence} | dict.fromkeys(rest, (1 - absence.confidence) / len(rest))
    return Finding(claim, absence.run, chances, absence.source, is_ruled_out=True)
