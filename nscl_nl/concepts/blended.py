"""The default concepts as questions use them: the grounded ones, with corrections that answers train.

People ask about things that are there, and search for things that mostly are not. So the two need other
probabilities from the same evidence, and search does not use these corrections.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl.batch import Batch
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.geometry import EXACT
from nscl_nl.concepts.naming import NAMING_FEATURES, naming_features
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.operators import ATTRIBUTES, SCALE, SHIFT, OperatorConcepts, attribute_number
from nscl_nl.concepts.whitening import Whitening
from nscl_nl.executor import Concepts
from nscl_nl.logspace import NEVER, log_of, logit
from nscl_nl.parsers.language import program as p

OPERATOR_SHARE = 0.3  # Of the operators' logit. A few thousand questions cannot outweigh what SigLIP saw.
UNTRAINED_LOGIT = -SHIFT / SCALE  # An operator's logit at a cosine of zero, which should correct nothing.
UNDETECTED_THING = 0.02  # That a segment is one whole thing. There are 24 of them, to a few detections.
CONCEPT_KINDS = Features("detector_class", "other_noun", "modifier", "relation", "whole_photo")
# Naming starts from the region's and the photo's embeddings, with the detector at half their weight.
NAMING_START = NAMING_FEATURES.weights(
    similarity=1, photo_similarity=1, detected=0.5, detected_anywhere=0.5, colour_contrast=1, photo_colour_contrast=1
)


class Corrections(nn.Module):
    """The blend's own weights."""

    def __init__(self) -> None:
        super().__init__()
        self.concept_kinds, self.naming_features = CONCEPT_KINDS, NAMING_FEATURES
        # For each kind of concept, a slope and a bias on the grounded logit.
        self.calibration = nn.Parameter(torch.tensor([1.0, 0.0]).repeat(len(CONCEPT_KINDS), 1))
        # For each attribute, the features' weights in a region and in the whole photo.
        self.naming = nn.Parameter(NAMING_START.repeat(len(ATTRIBUTES), 2, 1))

    def corrected(self, kind: str, log_p: Tensor, operator_logits: Tensor | float = UNTRAINED_LOGIT) -> Tensor:
        """What the grounded concepts rule out stays ruled out."""
        slope, bias = self.calibration[CONCEPT_KINDS.names.index(kind)]
        logits = slope * logit(log_p) + bias + OPERATOR_SHARE * (operator_logits - UNTRAINED_LOGIT)
        return logsigmoid(logits).masked_fill(log_p < NEVER / 2, NEVER)


class Blended:
    def __init__(
        self, grounded: Concepts, operators: OperatorConcepts, corrections: Corrections, whitening: Whitening
    ) -> None:
        self._grounded, self._operators = grounded, operators
        self._corrections, self._whitening = corrections, whitening
        self.can_count, self.same = grounded.can_count, grounded.same

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        fits = self._grounded.concept(batch, word, noun)
        if noun is None and detector_link(word, batch.labels)[0] in ("same", "broader"):
            return self._corrections.corrected("detector_class", fits)
        kind = "modifier" if noun else "other_noun"
        return self._corrections.corrected(kind, fits, self._operators.concept_logits(batch, word))

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        holds = self._grounded.relation(batch, words, first, second)
        if words[1] in EXACT:
            return holds
        logits = self._operators.relation_logits(batch, words[1], first, second)
        holds = self._corrections.corrected("relation", holds, logits)
        for noun, regions in ((words[0], first), (words[2], second)):
            if noun is None:  # No noun rules out the patch of sky beside a hand, or the detector's faint boxes.
                holds = holds + log_of(batch.class_scores[regions, 0].clamp(min=UNDETECTED_THING))
        return holds

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        weights = self._corrections.naming[attribute_number(attribute)][batch.is_photo.long()]  # [R, features]
        logits = (naming_features(self._whitening, batch, noun, candidates) * weights[:, None]).sum(-1)
        return (logits + OPERATOR_SHARE * self._operators.name_logits(batch, attribute, candidates)).log_softmax(1)

    def photo(self, batch: Batch, phrase: str) -> Tensor:
        return self._corrections.corrected("whole_photo", self._grounded.photo(batch, phrase))

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        return self._grounded.depicts(batch, node, truth)
