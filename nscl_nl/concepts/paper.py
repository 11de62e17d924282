"""The paper's concepts: attribute operators and concept vectors, learned from questions and answers alone.

    P(object is c) = sigmoid(sum_a b_c[a] * (cos(u_a(object), v_c) - shift) / scale)

`v_c` starts as the GloVe vector of the concept's words. `b_c` is read off `v_c`, so that every phrase has one.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, logsigmoid, normalize

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts import geometry
from nscl_nl.concepts.space import AXES, Space
from nscl_nl.concepts.vocabulary import WIDTH, Vocabulary
from nscl_nl.logspace import NEVER
from nscl_nl.parsers.language import program as p

ATTRIBUTES = ("name", "colour", "material", "shape", "size", "activity", "place")
SHIFT, SCALE = 0.2, 0.1
PAIR_WIDTH = 16


def attribute_number(attribute: str) -> int:
    """A sport, a room or a breed is a name."""
    attribute = attribute.replace("color", "colour")
    return ATTRIBUTES.index(attribute) if attribute in ATTRIBUTES else 0


class Paper(nn.Module):
    """Objects are read from SigLIP's region vectors given a `space`, else from `own_features` of the detector's."""

    def __init__(self, words: Sequence[str], space: Space | None, own_features: int = 0) -> None:
        super().__init__()
        self._space = [space]  # in a list, so that its weights are not stored twice
        features = 2 * AXES if space else 2 * own_features
        self.vocabulary = Vocabulary(words)
        self.operators = nn.Linear(features, len(ATTRIBUTES) * WIDTH)
        self.belonging = nn.Linear(WIDTH, len(ATTRIBUTES))
        self.presence = nn.Parameter(torch.tensor([1.0, 0.0]))  # slope and bias on the detector's score
        self.pair_features = nn.Linear(features, PAIR_WIDTH)
        self.pair_operator = nn.Sequential(
            nn.Linear(2 * PAIR_WIDTH + geometry.FEATURES + 2, 96), nn.GELU(), nn.Linear(96, WIDTH)
        )

    def _features(self, batch: Batch) -> Tensor:
        """[R, F]: each region's features joined with its photo's."""
        if space := self._space[0]:
            return space.coordinates(batch)
        own, weight = layer_norm(batch.features, batch.features.shape[1:]), batch.class_scores[:, :1] ** 4
        whole = (batch.pad(own * weight, 0).sum(1) / batch.pad(weight, 0).sum(1).clamp(min=1))[batch.scene_of]
        return torch.cat([torch.where(batch.is_detection[:, None], own, whole), 0.3 * whole], 1)

    def _operated(self, batch: Batch) -> Tensor:
        """[R, attributes, WIDTH], unit vectors."""
        return batch.remember(
            "operated",
            lambda: normalize(self.operators(self._features(batch)).view(-1, len(ATTRIBUTES), WIDTH), dim=-1),
        )

    def _fits(self, batch: Batch, phrases: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Logits [R, phrases, attributes], and log b_c [phrases, attributes]."""
        vectors = normalize(self.vocabulary(phrases), dim=-1)
        cosines = torch.einsum("rad,cd->rca", self._operated(batch), vectors)
        return (cosines - SHIFT) / SCALE, (8 * self.belonging(vectors)).log_softmax(-1)

    def concept_logits(self, batch: Batch, word: str) -> Tensor:
        logits, belonging = self._fits(batch, [word])
        return (logits * belonging.exp()).sum(-1)[:, 0]

    def name_logits(self, batch: Batch, attribute: str, candidates: Sequence[str]) -> Tensor:
        logits, belonging = self._fits(batch, candidates)
        return (logits + belonging)[..., attribute_number(attribute)]

    def relation_logits(self, batch: Batch, relation: str, first: Tensor, second: Tensor) -> Tensor:
        pairs = geometry.Pairs(batch.boxes[first], batch.boxes[second])
        ends = 0.1 * self.pair_features(self._features(batch))
        offsets = (12 * torch.stack([pairs.right, pairs.down], 1)).tanh() * 3
        operated = self.pair_operator(torch.cat([ends[first], ends[second], pairs.features(), offsets], 1))
        return (torch.cosine_similarity(operated, self.vocabulary([relation])) - SHIFT) / SCALE

    # As concepts in their own right, over the detector's objects.

    def _present(self, batch: Batch) -> Tensor:
        odds = torch.logit(batch.class_scores[:, 0].clamp(1e-4, 1 - 1e-4))
        return logsigmoid(self.presence[0] * odds + self.presence[1]).masked_fill(~batch.is_detection, NEVER)

    def stored_name(self, noun: str, labels: Sequence[str]) -> str:
        return noun

    def counted_name(self, noun: str, labels: Sequence[str]) -> str:
        return noun

    def is_only_truth(self, node: p.Depicts, labels: Sequence[str]) -> bool:
        return True

    def scan_vector(self, program: p.Truth, labels: Sequence[str]) -> None:
        """These concepts do not lie in the space of the photos' embeddings."""

    def warm_up(self) -> None:
        """These concepts need no other model."""

    def prepare(self, batch: Batch, programs: Sequence[p.Node]) -> None:
        """These concepts have nothing to work out ahead."""

    def can_count(self, noun: str, labels: Sequence[str]) -> bool:
        return True

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        return logsigmoid(self.concept_logits(batch, word)) + self._present(batch)

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        present = self._present(batch)
        holds = 0 if words[1] == p.BESIDES else logsigmoid(self.relation_logits(batch, words[1], first, second))
        return holds + torch.minimum(present[first], present[second])

    def same(self, batch: Batch, attribute: str, first: Tensor, second: Tensor) -> Tensor:
        operated, present = self._operated(batch)[:, attribute_number(attribute)], self._present(batch)
        alike = ((operated[first] * operated[second]).sum(-1) - 0.6) / (SCALE / 2)
        apart = boxes.ious(batch.boxes[first], batch.boxes[second]) < 0.85
        return (logsigmoid(alike) + torch.minimum(present[first], present[second])).masked_fill(~apart, NEVER)

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        return self.name_logits(batch, attribute, candidates).log_softmax(1)

    def photo(self, batch: Batch, phrase: str) -> Tensor:
        return logsigmoid(self.concept_logits(batch, phrase)[batch.first])

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        return truth
