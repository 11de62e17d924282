"""Words that a user taught: a direction among region embeddings, and perhaps the detector's class that it narrows."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.errors import UserError
from nscl_nl.executor import Concepts
from nscl_nl.logspace import NEVER
from nscl_nl.parsers.language import program as p
from nscl_nl.scene import Box, PhotoScene, unit

NO_REGION = -1e4  # The whole photo's logit is its best region's. This finite one stands in where it has none.
DETECTION_PREFERENCE = 1.5  # A detection's overlap with a drawn box counts this much more than a segment's.


@dataclass(frozen=True)
class TaughtWord:
    """A region's logit is `region . region_vector + photo . photo_vector + bias`.

    It holds only SigLIP directions and a class name, so it keeps its meaning under any concept file.
    """

    kind_of: str | None
    region_vector: list[float]
    photo_vector: list[float]
    bias: float

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def logits(self, batch: Batch) -> Tensor:
        whole = batch.photo_vectors @ torch.tensor(self.photo_vector)
        regions = batch.project(torch.tensor(self.region_vector)[:, None])[:, 0].masked_fill(batch.is_photo, NO_REGION)
        return torch.where(batch.is_photo, batch.best(regions), regions) + whole[batch.scene_of] + self.bias


def region_at(scene: PhotoScene, box: Box) -> int:
    """The stored region that best fits a box in pixels."""
    wanted = torch.tensor(box, dtype=torch.float32) / torch.tensor(scene.size * 2)
    top_left, bottom_right = wanted.view(2, 2)
    if not (top_left < bottom_right).all() or (top_left >= 1).any() or (bottom_right <= 0).any():
        raise UserError(f"The box {box} is not x1,y1,x2,y2 within a photo of {scene.size[0]} by {scene.size[1]} pixels")
    overlaps = boxes.ious(torch.tensor(scene.boxes).float(), wanted)
    overlaps[1 : 1 + scene.detections] *= DETECTION_PREFERENCE
    return int(overlaps[1:].argmax()) + 1


class Taught:
    """Other concepts, with a library's taught words added. Every other word scores exactly as it did."""

    def __init__(self, concepts: Concepts, stored: Mapping[str, bytes]) -> None:
        self._concepts = concepts
        self._words = {word: TaughtWord(**json.loads(packed)) for word, packed in stored.items()}
        self.same, self.photo = concepts.same, concepts.photo

    def __contains__(self, word: object) -> bool:
        return str(word).lower() in self._words

    def _noun(self, noun: str | None) -> str | None:
        return (self._words[noun.lower()].kind_of or "thing") if noun and noun in self else noun

    def _used(self, program: p.Node) -> list[TaughtWord]:
        concepts = (node.concept for node in program.walk() if isinstance(node, p.Filter))
        return [self._words[concept.lower()] for concept in concepts if concept in self]

    def can_count(self, noun: str, labels: Sequence[str]) -> bool:
        return self._concepts.can_count(self._noun(noun) or noun, labels)

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        if word not in self:
            return self._concepts.concept(batch, word, self._noun(noun))
        taught = self._words[word.lower()]
        fits = logsigmoid(taught.logits(batch))
        if taught.kind_of is None:
            return fits
        return (fits + self._concepts.concept(batch, taught.kind_of, None)).masked_fill(batch.is_photo, NEVER)

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        return self._concepts.relation(batch, (self._noun(words[0]), words[1], self._noun(words[2])), first, second)

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        return self._concepts.name(batch, attribute, self._noun(noun), candidates)

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        """The text tower has never heard of a taught word, so its view of such a phrase is worth nothing."""
        return truth if self._used(node) else self._concepts.depicts(batch, node, truth)


class TaughtSearch(Taught):
    """The same, for the index, which stores nothing of a taught word, even one that shadows a stored noun."""

    _concepts: SearchConcepts

    def __init__(self, concepts: SearchConcepts, stored: Mapping[str, bytes]) -> None:
        super().__init__(concepts, stored)
        self.prepare, self.warm_up = concepts.prepare, concepts.warm_up

    def stored_name(self, noun: str, labels: Sequence[str]) -> str | None:
        return None if noun in self else self._concepts.stored_name(noun, labels)

    def counted_name(self, noun: str, labels: Sequence[str]) -> str | None:
        return None if noun in self else self._concepts.counted_name(noun, labels)

    def is_only_truth(self, node: p.Depicts, labels: Sequence[str]) -> bool:
        return bool(self._used(node)) or self._concepts.is_only_truth(node, labels)

    def scan_vector(self, program: p.Truth, labels: Sequence[str]) -> np.ndarray | None:
        vectors = [vector for word in self._used(program) for vector in (word.region_vector, word.photo_vector)]
        return unit(np.array(vectors, np.float32).sum(0)) if vectors else self._concepts.scan_vector(program, labels)
