"""One question put to one scene. Asking, evaluation and training all take their scores from here."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from nscl_nl.answering.candidates import as_typed, open_candidates
from nscl_nl.answering.kinds import QUESTION_KINDS, kind_of
from nscl_nl.answering.mixer import ANSWER_FEATURES
from nscl_nl.answering.prior import QUESTION_WORDS
from nscl_nl.answering.results import candidate_scores, has_right_type, is_word
from nscl_nl.answering.weights import AnsweringWeights
from nscl_nl.batch import Batch
from nscl_nl.concepts.naming import NAMING_FEATURES, naming_features
from nscl_nl.concepts.whitening import PHOTOS
from nscl_nl.executor import Concepts, Execution
from nscl_nl.logspace import NEVER
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Reading

# Floors on two log-probabilities, so that neither a program nor the prior can veto an answer alone.
PROGRAM_FLOOR, PRIOR_FLOOR = -6.0, -14.0
# VQA pads every list of choices with its ten commonest answers. Ours differ a little, so seven mark a list as padded.
PADDING_ANSWERS, PADDED_FROM = 10, 7


class Attempt:
    """Each score is computed when first asked for, and each program is executed once. `readings` come ranked."""

    def __init__(
        self,
        weights: AnsweringWeights,
        concepts: Concepts,
        batch: Batch,
        question: str,
        readings: Sequence[Reading],
        choices: Sequence[str],
    ) -> None:
        self.weights, self.question, self.readings = weights, question, readings
        self.program = readings[0].program if readings else None
        self.choices = as_typed(choices)
        self.candidates = sorted(self.choices) or open_candidates(weights.prior, batch, question, self.program)
        # A `Query` cannot be executed with no word to choose.
        self.run = Execution(concepts, batch, list(filter(is_word, self.candidates)) or ["nothing"])

    @property
    def kind(self) -> int:
        return QUESTION_KINDS.names.index(kind_of(self.program))

    @cached_property
    def program_scores(self) -> Tensor:
        """[candidates]: each one's log-probability, summed over the readings that give it."""
        if not self.readings:
            return torch.full((len(self.candidates),), NEVER)
        each = torch.stack([candidate_scores(self.run, reading.program, self.candidates) for reading in self.readings])
        return (each + self.weights.ranker(self.readings)[:, None]).logsumexp(0)

    def _referents_found(self) -> float:
        """The probability of the least certain thing that the question takes for granted."""
        nodes = self.program.walk() if self.program else ()
        chances = (float(self.run(node.objects).max().exp()) for node in nodes if isinstance(node, p.Unique))
        return min(chances, default=1.0)

    def _among(self, answers: Sequence[str]) -> Tensor:
        return torch.tensor([candidate in answers for candidate in self.candidates])

    def _photo_features(self) -> Tensor:
        """[candidates, NAMING_FEATURES] of the whole photo. They are zero for truths and numbers."""
        features = torch.zeros(len(self.candidates), len(NAMING_FEATURES))
        rows = [k for k, candidate in enumerate(self.candidates) if is_word(candidate)]
        if rows and self.weights.uses_text_embeddings:
            features[rows] = naming_features(self.weights.whitening, self.run.batch, None, self.run.candidates)[0]
        return features

    @cached_property
    def features(self) -> Tensor:
        """[candidates, ANSWER_FEATURES]."""
        prior, photo = self.weights.prior, self._photo_features()
        right_type, program = has_right_type(self.program_scores), self.program_scores.clamp(min=PROGRAM_FLOOR)
        common = self._among(prior.answers[:PADDING_ANSWERS])
        has_unused_words = bool(self.readings and self.readings[0].unused)
        return ANSWER_FEATURES.stack(
            prior=prior(self.question, self.candidates).clamp(min=PRIOR_FLOOR),
            padding=common if common.sum() >= PADDED_FROM else 0,
            program=program,
            program_if_found=program * self._referents_found() * right_type,
            right_type=right_type,
            program_probability=self.program_scores.exp(),
            is_yes=self._among(["yes"]),
            is_zero=self._among(["0"]),
            program_if_words_unused=program * right_type if has_unused_words else 0,
            photo_similarity=NAMING_FEATURES.column(photo, "photo_similarity"),
            best_similarity=NAMING_FEATURES.column(photo, "best_similarity"),
            detected_anywhere=NAMING_FEATURES.column(photo, "detected_anywhere"),
        )

    def mixed_scores(self) -> Tensor:
        """[candidates]: log-probabilities from the programs and the prior together."""
        return self.weights.mixer(self.features, self.kind).log_softmax(0)

    def baseline_scores(self) -> dict[str, Tensor]:
        """The candidates' logits under each comparison that an evaluation reports."""
        words = self.weights.prior.vocabulary
        photo = self.run.batch.photo_vectors - self.weights.whitening.means[PHOTOS]
        question = words.mean(words.encode([self.question], QUESTION_WORDS))
        return {
            "blind prior": self.weights.mixer.blind(self.features),
            "MLP": self.weights.baseline(photo, question, words(self.candidates)[None])[0],
            "prior off": ANSWER_FEATURES.column(self.features, "program"),
        }
