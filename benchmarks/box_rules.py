"""The rules peer: DETR's labels with one threshold, and fixed rules on boxes. Nothing in it is trained.

It is given our parser, our executor and our geometry. A word that DETR has no label for is judged as the flat peer
would judge it, on the whole photo.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from nscl_nl.batch import SCORE_EPSILON, Batch
from nscl_nl.concepts import geometry, nouns
from nscl_nl.concepts.space import LOGIT_SCALE, prompt, similarities
from nscl_nl.concepts.terms import is_plain, split_relation
from nscl_nl.logspace import NEVER
from nscl_nl.parsers.language import program as p


@dataclass(frozen=True)
class BoxRules:
    """The executor's `Concepts`. Each threshold is soft, which ranks photos better than a hard one does."""

    least_score: float  # DETR's
    least_cosine: float  # SigLIP's

    def can_count(self, noun: str, labels: Sequence[str]) -> bool:
        return nouns.can_count(noun, labels)

    def photo(self, batch: Batch, phrase: str) -> Tensor:
        return logsigmoid(LOGIT_SCALE * (similarities(batch, phrase)[batch.first, 0] - self.least_cosine))

    def _detected(self, batch: Batch, labels: Sequence[str]) -> Tensor:
        scores = torch.stack([batch.label_scores(label)[0] for label in labels]).amax(0)
        logits = scores.logit(SCORE_EPSILON) - torch.tensor(self.least_score).logit()
        return logsigmoid(logits).masked_fill(~batch.is_detection, NEVER)

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        if word in geometry.PLACES:
            return logsigmoid(geometry.PLACES[word](batch.boxes))
        if noun:
            return self.photo(batch, prompt(f"{word} {noun}"))[batch.scene_of]
        link, labels = nouns.detector_link(word, batch.labels)
        if link in ("same", "broader"):
            return self._detected(batch, labels)
        by_look = self.photo(batch, prompt(word))[batch.scene_of]
        return by_look + self._detected(batch, labels) if link else by_look.masked_fill(~batch.is_photo, NEVER)

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        """A verb asks only that the two touch. Of a thing with no box, any relation holds."""
        preposition = split_relation(words[1])[1]
        rule = geometry.EXACT.get(preposition) or geometry.STARTS.get(preposition, geometry.STARTS[""])
        holds = logsigmoid(rule(geometry.Pairs(batch.boxes[first], batch.boxes[second])))
        return holds.masked_fill(batch.is_photo[first] | batch.is_photo[second], 0)

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        """An action or a description must fit the whole photo too."""
        return truth if is_plain(node.truth, batch.labels) else truth + self.photo(batch, node.phrase)

    def same(self, batch: Batch, attribute: str, first: Tensor, second: Tensor) -> Tensor:
        return torch.zeros(len(first))

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        return (LOGIT_SCALE * similarities(batch, *candidates)).log_softmax(1)
