"""All readings of a question, run on one scene against given candidates. Training and the baselines score with it."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from nscl_nl.answering.prior import QUESTION_WORDS
from nscl_nl.answering.results import candidate_scores, is_word
from nscl_nl.answering.weights import AnsweringWeights
from nscl_nl.batch import Batch
from nscl_nl.concepts.whitening import PHOTOS
from nscl_nl.executor import Concepts, Execution
from nscl_nl.logspace import NEVER
from nscl_nl.parsers.parser import Reading


class Attempt:
    """`ranking` has each reading's log-probability. Each program is executed once."""

    def __init__(
        self,
        weights: AnsweringWeights,
        concepts: Concepts,
        batch: Batch,
        question: str,
        readings: Sequence[Reading],
        ranking: Tensor,
        candidates: Sequence[str],
    ) -> None:
        self.weights, self.question, self.candidates = weights, question, candidates
        self.readings, self.ranking = readings, ranking
        # A `Query` cannot be executed with no word to choose.
        self.run = Execution(concepts, batch, list(filter(is_word, candidates)) or ["nothing"])

    @cached_property
    def program_scores(self) -> Tensor:
        """[candidates]: each one's log-probability, summed over the readings that give it."""
        if not self.readings:
            return torch.full((len(self.candidates),), NEVER)
        each = torch.stack([candidate_scores(self.run, reading.program, self.candidates) for reading in self.readings])
        return (each + self.ranking[:, None]).logsumexp(0)

    def baseline_scores(self) -> dict[str, Tensor]:
        """The candidates' logits under each comparison that an evaluation reports."""
        words = self.weights.prior.vocabulary
        photo = self.run.batch.photo_vectors - self.weights.whitening.means[PHOTOS]
        question = words.mean(words.encode([self.question], QUESTION_WORDS))
        return {
            "blind prior": self.weights.prior(self.question, self.candidates),
            "MLP": self.weights.baseline(photo, question, words(self.candidates)[None])[0],
            "prior off": self.program_scores,
        }
