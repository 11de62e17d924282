"""Puts the question of one step to the reader, about one photo."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nscl_nl.answering.candidates import fixed_options, normalised
from nscl_nl.answering.evidence import Claim
from nscl_nl.answering.kinds import COUNTS, TRUTHS
from nscl_nl.answering.reader import reader
from nscl_nl.answering.results import is_number
from nscl_nl.errors import UserError


class Consultation:
    """With `may_fail`, a reader that cannot be had is only noted in `failure`, and the program answers alone."""

    def __init__(self, photo: Path, may_fail: bool = True) -> None:
        self.photo, self.may_fail = photo, may_fail
        self.failure: UserError | None = None

    def _scores(self, claim: Claim, also: Sequence[str]) -> dict[str, float]:
        if claim.kind in TRUTHS:
            return reader().score(self.photo, claim.wording, ["no", "yes"])
        if not claim.is_open and claim.kind not in COUNTS:
            return reader().score(self.photo, claim.wording, [*fixed_options(claim.node, claim.wording), *also])
        scores: dict[str, float] = {}
        for written, score in reader().write(self.photo, claim.wording).items():
            answer = normalised(written)
            if claim.kind not in COUNTS or is_number(answer):
                scores[answer] = float(np.logaddexp(scores.get(answer, -np.inf), score))
        if unwritten := [answer for answer in also if answer not in scores]:
            scores |= reader().score(self.photo, claim.wording, unwritten)
        return scores

    def __call__(self, claim: Claim, also: Sequence[str] = ()) -> dict[str, float] | None:
        """The log-probabilities of its likeliest results and of `also`. None if it has nothing to say."""
        if self.failure is None:
            try:
                return self._scores(claim, also) or None
            except UserError as error:
                self.failure = error
            except OSError as error:
                self.failure = UserError(f"Cannot read {error.filename}: {error.strerror}")
        # Without a program there would be only the prior's guess.
        if claim.node is None or not self.may_fail:
            raise self.failure
        return None
