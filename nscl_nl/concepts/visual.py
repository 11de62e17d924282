"""The concepts of `--recipe paper`, as the paper's appendix C gives them. All of them start from random weights.

    P(object is c) = sigmoid(sum_a b_c[a] * (cos(u_a(object), v_c) - SHIFT) / SCALE)

`u_a` is an attribute's operator, `v_c` a concept's vector, and `b_c` says to which attribute the concept belongs.
"""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, normalize

from nscl_nl.batch import Batch
from nscl_nl.concepts.metaconcepts import Metaconcepts
from nscl_nl.concepts.operators import SelfContained
from nscl_nl.errors import UserError
from nscl_nl.logspace import log_of
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.learned.words import THING, ConceptWords, Kind
from nscl_nl.perception.objects import BOX_FEATURES, FEATURES, box_features

WIDTH = 64  # Of every embedding space, as in the paper.
SHIFT, SCALE = 0.35, 0.06  # Eight colours can then all hold, or fail, by a logit of eight.
RELATION_SCALE = 0.04  # Relations have no shift, since each holds of about half of all pairs.
BELONGING_GAIN = 10.0  # `b_c` must become nearly one-hot in as many steps as move the other weights a little.
VECTOR_SPREAD = 0.1  # At the start. Only a vector's direction counts, and a short one turns quickly.


class VisualConcepts(nn.Module):
    """`answers` are the concepts that a `Query` may name. Superlatives are relations: "nearest" is "nearer than"."""

    def __init__(self, words: ConceptWords, answers: Sequence[str]) -> None:
        super().__init__()
        self.names = {kind: words.names(kind) for kind in Kind}
        self.names[Kind.RELATIONS] += self.names[Kind.SUPERLATIVES]
        self.answers = list(answers)
        objects, relations = len(self.names[Kind.OBJECTS]), len(self.names[Kind.RELATIONS])
        attributes = max(len(self.names[Kind.ATTRIBUTES]), 1)
        self.attribute_operators = nn.Linear(FEATURES, attributes * WIDTH)
        self.concept_vectors = nn.Parameter(VECTOR_SPREAD * torch.randn(objects, WIDTH))
        self.belonging = nn.Parameter(torch.zeros(objects, attributes))
        # A relation is read from the difference of two places, which leaves only the perspective to be learned.
        self.place = nn.Sequential(nn.Linear(BOX_FEATURES, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH))
        self.pair_operator = nn.Sequential(nn.GELU(), nn.Linear(WIDTH, WIDTH))
        self.relation_vectors = nn.Parameter(VECTOR_SPREAD * torch.randn(relations, WIDTH))
        self.metaconcepts = Metaconcepts(objects, len(self.names[Kind.METACONCEPTS]))

    def object_parameters(self) -> list[nn.Parameter]:
        return [*self.attribute_operators.parameters(), self.concept_vectors, self.belonging]

    def relation_parameters(self) -> list[nn.Parameter]:
        return [*self.place.parameters(), *self.pair_operator.parameters(), self.relation_vectors]

    def take_over(self, earlier: "VisualConcepts") -> None:
        """Start from what concepts with fewer words have learned."""
        for name in ("attribute_operators", "place", "pair_operator", "metaconcepts.operator"):
            self.get_submodule(name).load_state_dict(earlier.get_submodule(name).state_dict())
        objects, relations = (
            torch.tensor([self.number(kind, name) for name in earlier.names[kind]], dtype=torch.long)
            for kind in (Kind.OBJECTS, Kind.RELATIONS)
        )
        self.concept_vectors[objects], self.belonging[objects] = earlier.concept_vectors, earlier.belonging
        self.relation_vectors[relations] = earlier.relation_vectors
        self.metaconcepts.overlap[objects[:, None], objects] = earlier.metaconcepts.overlap

    def number(self, kind: Kind, name: str) -> int:
        names = self.names[Kind.RELATIONS if kind is Kind.SUPERLATIVES else kind]
        if name not in names:
            raise UserError(f"These concepts have not learned {name!r}; their {kind} are {', '.join(names) or 'none'}")
        return names.index(name)


class Percepts:
    """What the concepts make of a batch, as tables of log-probabilities.

    Each has B scenes by N objects. Object 0 is no object: it stands for the whole photo, segments and padding.
    """

    def __init__(self, concepts: VisualConcepts, batch: Batch, features: Tensor) -> None:
        """`features` is [R, FEATURES]."""
        self.concepts, width = concepts, 1 + max(scene.detections for scene in batch.scenes)
        self._features, self._boxes = (batch.pad(values, 0)[:, :width] for values in (features, batch.boxes))
        self.present = batch.pad(log_of(batch.class_scores[:, 0]))[:, :width]

    @cached_property
    def _belonging(self) -> Tensor:
        return (BELONGING_GAIN * self.concepts.belonging).log_softmax(1)

    @cached_property
    def _holds(self) -> Tensor:
        concepts = self.concepts
        embeddings = normalize(concepts.attribute_operators(self._features).unflatten(2, (-1, WIDTH)), dim=-1)
        cosines = embeddings @ normalize(concepts.concept_vectors).T  # [B, N, attributes, concepts]
        holds = logsigmoid(((cosines - SHIFT) / SCALE * self._belonging.exp().T).sum(2))
        return holds.index_fill(2, torch.tensor(concepts.number(Kind.OBJECTS, THING)), 0)

    @cached_property
    def fits(self) -> Tensor:
        """[B, N, concepts]: the paper's ObjClassify."""
        return self._holds + self.present[..., None]

    @cached_property
    def names(self) -> Tensor:
        """[B, N, attributes, answers]: each object's value of each attribute."""
        answers = [self.concepts.number(Kind.OBJECTS, answer) for answer in self.concepts.answers]
        return (self._holds[:, :, None, answers] + self._belonging[answers].T).log_softmax(3)

    def _of_both(self, pairs: Tensor) -> Tensor:
        return torch.minimum(pairs, torch.minimum(self.present[:, :, None], self.present[:, None])[..., None])

    @cached_property
    def same(self) -> Tensor:
        """[B, N, N, attributes]: AEClassify, as the chance that two objects would be given the same name."""
        return self._of_both(log_of(torch.einsum("biaw,bjaw->bija", self.names.exp(), self.names.exp())))

    @cached_property
    def related(self) -> Tensor:
        """[B, N, N, relations]: RelClassify."""
        places = self.concepts.place(box_features(self._boxes))
        offsets = places[:, :, None] - places[:, None]
        embeddings = normalize(offsets + self.concepts.pair_operator(offsets), dim=-1)
        return self._of_both(logsigmoid(embeddings @ normalize(self.concepts.relation_vectors).T / RELATION_SCALE))


class LearnedConcepts(SelfContained):
    """Answers the executor from percepts, for questions and for searches.

    Training puts a subclass in its place, for which a word is a slot that holds other concepts in each scene.
    """

    def __init__(self, concepts: VisualConcepts) -> None:
        self.concepts = concepts

    def _percepts(self, batch: Batch) -> tuple[Percepts, Tensor]:
        """With the percepts' scene [B] for each of the batch's."""
        percepts = batch.remember((self, Percepts), lambda: Percepts(self.concepts, batch, batch.features))
        return percepts, torch.arange(len(batch.scenes))

    def _numbers(self, batch: Batch, kind: Kind, word: str) -> Tensor:
        """[B, K]: the concepts that a word stands for in each scene."""
        return torch.full((len(batch.scenes), 1), self.concepts.number(kind, word))

    def _cells(self, batch: Batch) -> tuple[Percepts, Tensor, Tensor]:
        """With the percepts' scene [R] and object [R] for each region."""
        percepts, scenes = self._percepts(batch)
        return batch.remember(self, lambda: (percepts, scenes[batch.scene_of], batch.position * batch.is_detection))

    def _pairs(self, batch: Batch, kind: Kind, word: str, first: Tensor, second: Tensor) -> Tensor:
        percepts, scenes, objects = self._cells(batch)
        table = percepts.same if kind is Kind.ATTRIBUTES else percepts.related
        numbers = self._numbers(batch, kind, word)[batch.scene_of[first], 0]
        return table[scenes[first], objects[first], objects[second], numbers]

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        def compute() -> Tensor:
            """A slot's several words are as many filters in a row."""
            percepts, scenes, objects = self._cells(batch)
            numbers = self._numbers(batch, Kind.OBJECTS, word)[batch.scene_of]
            return percepts.fits[scenes[:, None], objects[:, None], numbers].amin(1)

        return batch.remember((self, word), compute)

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        return self._pairs(batch, Kind.RELATIONS, words[1], first, second)

    def outranks(self, batch: Batch, superlative: str, first: Tensor, second: Tensor) -> Tensor:
        return self._pairs(batch, Kind.SUPERLATIVES, superlative, first, second)

    def same(self, batch: Batch, attribute: str, first: Tensor, second: Tensor) -> Tensor:
        return self._pairs(batch, Kind.ATTRIBUTES, attribute, first, second)

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        """The candidates are always the concepts' own answers."""
        percepts, scenes, objects = self._cells(batch)
        return percepts.names[scenes, objects, self._numbers(batch, Kind.ATTRIBUTES, attribute)[batch.scene_of, 0]]

    def metaconcept(self, batch: Batch, node: p.Metaconcept) -> Tensor:
        first, second = (self._numbers(batch, Kind.OBJECTS, word)[:, 0] for word in (node.first, node.second))
        return self.concepts.metaconcepts(self._numbers(batch, Kind.METACONCEPTS, node.name)[:, 0], first, second)

    def photo(self, batch: Batch, phrase: str) -> Tensor:
        raise UserError("These concepts are of objects, and say nothing of a whole photo")
