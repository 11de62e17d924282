"""The default concepts as questions use them: the grounded ones, corrected by the paper's, which answers train.

People ask about things that are there, and search for things that mostly are not. So the two need other
probabilities from the same evidence, and search does not use this correction.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl.batch import Batch
from nscl_nl.concepts.cues import answer_cues
from nscl_nl.concepts.geometry import EXACT
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.paper import ATTRIBUTES, Paper, attribute_number
from nscl_nl.logspace import NEVER, logit
from nscl_nl.parsers.language import program as p

PAPER_SHARE = 0.3  # a few thousand questions cannot outweigh what SigLIP saw
CLASS, OPEN, MODIFIER, RELATION, WHOLE = range(5)


class Blended(nn.Module):
    def __init__(self, grounded: Grounded, paper: Paper) -> None:
        super().__init__()
        self._parts = grounded, paper  # in a tuple, so that their weights are not stored twice
        self.levels = nn.Parameter(torch.tensor([[1.0, 0.0]] * 5))  # a slope and a bias for each kind of concept
        start = torch.tensor([1.0, 1.0, 0.0, 0.5, 0.5, 1.0, 1.0])
        self.naming = nn.Parameter(start.repeat(len(ATTRIBUTES), 2, 1))  # for a region, and for the whole photo
        self.can_count, self.same = grounded.can_count, grounded.same

    def _corrected(self, kind: int, log_p: Tensor, correction: Tensor | float = 0) -> Tensor:
        slope, bias = self.levels[kind]
        return logsigmoid(slope * logit(log_p) + bias + PAPER_SHARE * correction).masked_fill(log_p < NEVER / 2, NEVER)

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        grounded, paper = self._parts
        if noun is None and detector_link(word, batch.labels)[0] in ("same", "broader"):
            return self._corrected(CLASS, grounded.concept(batch, word, noun))
        kind, fits = MODIFIER if noun else OPEN, grounded.concept(batch, word, noun)
        return self._corrected(kind, fits, paper.concept_logits(batch, word) + 2)

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        grounded, paper = self._parts
        holds = grounded.relation(batch, words, first, second)
        if words[1] in EXACT:
            return holds
        return self._corrected(RELATION, holds, paper.relation_logits(batch, words[1], first, second) + 2)

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        grounded, paper = self._parts
        weights = self.naming[attribute_number(attribute)][batch.is_photo.long()]  # [R, cues]
        seen = (answer_cues(grounded.space, batch, noun, candidates) * weights[:, None]).sum(-1)
        return (seen + PAPER_SHARE * paper.name_logits(batch, attribute, candidates)).log_softmax(1)

    def photo(self, batch: Batch, phrase: str) -> Tensor:
        return self._corrected(WHOLE, self._parts[0].photo(batch, phrase))

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        return self._parts[0].depicts(batch, node, truth)
