"""The paper's concepts: attribute operators and concept vectors, learned from questions and answers alone.

    P(object is c) = sigmoid(sum_a b_c[a] * (cos(u_a(object), v_c) - shift) / scale)

`v_c` starts as the GloVe vector of the concept's words. `b_c` is read off `v_c`, so that every phrase has one.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, logsigmoid, normalize

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts import geometry
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.vocabulary import WIDTH, Vocabulary
from nscl_nl.logspace import NEVER
from nscl_nl.parsers.language import program as p

ATTRIBUTES = Features("name", "colour", "material", "shape", "size", "activity", "place")
SHIFT, SCALE = 0.2, 0.1  # The formula's: a concept holds from a cosine of SHIFT, and each SCALE more adds one logit.
SAME_SHIFT, SAME_SCALE = 0.6, 0.05  # Two objects' embeddings lie closer together than an object's and a word's do.
BELONGING_GAIN = 8.0  # A linear layer's output on a unit vector is too small to single out one attribute without it.
DISTINCT_IOU = 0.85  # Boxes that overlap more are one thing seen twice.
SCORE_MARGIN = 1e-4  # Keeps the logit of a detector's score finite.

CONFIDENCE_POWER = 4  # In the mean that stands for the whole photo, this power of its score weighs each object.
CONTEXT_WEIGHT = 0.3  # Of the photo's features beside an object's own, which should matter more.

PAIR_WIDTH, PAIR_HIDDEN = 16, 96
PAIR_OBJECT_WEIGHT = 0.1  # Small, so that a relation is learned from the two boxes before the objects' appearance.
# The signed offset between two boxes saturates at about a tenth of the frame, so that it mostly says which side.
OFFSET_SHARPNESS, OFFSET_WEIGHT = 12.0, 3.0


def attribute_number(attribute: str) -> int:
    """A sport, a room or a breed is a name."""
    attribute = attribute.replace("color", "colour")
    return ATTRIBUTES.names.index(attribute if attribute in ATTRIBUTES.names else "name")


def detector_features(batch: Batch) -> Tensor:
    """[R, 2 * F]: the detector's own features of each region, joined with their mean over its photo."""
    own = layer_norm(batch.features, batch.features.shape[1:])
    weight = batch.class_scores[:, 0, None] ** CONFIDENCE_POWER
    whole = (batch.pad(own * weight, 0).sum(1) / batch.pad(weight, 0).sum(1).clamp(min=1))[batch.scene_of]
    return torch.cat([torch.where(batch.is_detection[:, None], own, whole), CONTEXT_WEIGHT * whole], 1)


class SelfContained:
    """What is the same for all concepts that read a detector's objects alone, and no text embedding."""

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

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        return truth


class OperatorConcepts(SelfContained, nn.Module):
    """`region_features` gives [R, width]: what the operators see of each region."""

    def __init__(self, words: Sequence[str], region_features: Callable[[Batch], Tensor], width: int) -> None:
        super().__init__()
        self._features, self.attributes = region_features, ATTRIBUTES
        self.vocabulary = Vocabulary(words)
        self.attribute_operators = nn.Linear(width, len(ATTRIBUTES) * WIDTH)
        self.belonging = nn.Linear(WIDTH, len(ATTRIBUTES))
        self.presence = nn.Parameter(torch.tensor([1.0, 0.0]))  # A slope and a bias on the detector's logit.
        self.pair_projection = nn.Linear(width, PAIR_WIDTH)
        self.pair_operator = nn.Sequential(
            nn.Linear(2 * PAIR_WIDTH + geometry.FEATURES + 2, PAIR_HIDDEN), nn.GELU(), nn.Linear(PAIR_HIDDEN, WIDTH)
        )

    def _embeddings(self, batch: Batch) -> Tensor:
        """[R, attributes, WIDTH]: each region under each attribute's operator, as unit vectors."""

        def compute() -> Tensor:
            return normalize(self.attribute_operators(self._features(batch)).view(-1, len(ATTRIBUTES), WIDTH), dim=-1)

        return batch.remember((self, "embeddings"), compute)

    def _fits(self, batch: Batch, phrases: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Logits [R, phrases, attributes], and log b_c [phrases, attributes]."""
        vectors = normalize(self.vocabulary(phrases), dim=-1)
        cosines = torch.einsum("rad,cd->rca", self._embeddings(batch), vectors)
        return (cosines - SHIFT) / SCALE, (BELONGING_GAIN * self.belonging(vectors)).log_softmax(-1)

    def concept_logits(self, batch: Batch, word: str) -> Tensor:
        logits, belonging = self._fits(batch, [word])
        return (logits * belonging.exp()).sum(-1)[:, 0]

    def name_logits(self, batch: Batch, attribute: str, candidates: Sequence[str]) -> Tensor:
        logits, belonging = self._fits(batch, candidates)
        return (logits + belonging)[..., attribute_number(attribute)]

    def relation_logits(self, batch: Batch, relation: str, first: Tensor, second: Tensor) -> Tensor:
        pairs = geometry.Pairs(batch.boxes[first], batch.boxes[second])
        ends = PAIR_OBJECT_WEIGHT * self.pair_projection(self._features(batch))
        offsets = OFFSET_WEIGHT * (OFFSET_SHARPNESS * torch.stack([pairs.right, pairs.down], 1)).tanh()
        embeddings = self.pair_operator(torch.cat([ends[first], ends[second], pairs.features(), offsets], 1))
        return (torch.cosine_similarity(embeddings, self.vocabulary([relation])) - SHIFT) / SCALE

    # As concepts in their own right, over the detector's objects.

    def _present(self, batch: Batch) -> Tensor:
        """[R]: the log-probability that each region is an object at all."""
        slope, bias = self.presence
        logits = slope * torch.logit(batch.class_scores[:, 0], SCORE_MARGIN) + bias
        return logsigmoid(logits).masked_fill(~batch.is_detection, NEVER)

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        return logsigmoid(self.concept_logits(batch, word)) + self._present(batch)

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        present = self._present(batch)
        holds = 0 if words[1] == p.BESIDES else logsigmoid(self.relation_logits(batch, words[1], first, second))
        return holds + torch.minimum(present[first], present[second])

    def same(self, batch: Batch, attribute: str, first: Tensor, second: Tensor) -> Tensor:
        embeddings, present = self._embeddings(batch)[:, attribute_number(attribute)], self._present(batch)
        alike = ((embeddings[first] * embeddings[second]).sum(-1) - SAME_SHIFT) / SAME_SCALE
        apart = boxes.ious(batch.boxes[first], batch.boxes[second]) < DISTINCT_IOU
        return (logsigmoid(alike) + torch.minimum(present[first], present[second])).masked_fill(~apart, NEVER)

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        return self.name_logits(batch, attribute, candidates).log_softmax(1)

    def photo(self, batch: Batch, phrase: str) -> Tensor:
        return logsigmoid(self.concept_logits(batch, phrase)[batch.first])
