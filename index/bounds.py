"""From the stored scores, the most that a program can score on each photo. All values are log-probabilities."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import torch
from torch import Tensor

from nscl_nl.concepts.geometry import PLACES
from nscl_nl.concepts.grounded import UNPLACED
from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.evidence.sources import source_named
from nscl_nl.executor import ANYWHERE, UNKNOWN, compared, weighed
from nscl_nl.index.faces import Sightings
from nscl_nl.index.summaries import EXPECTED, LARGEST_STORED_COUNT, UNSEEN, Columns, Summaries
from nscl_nl.index.terms import FiledFact
from nscl_nl.logspace import NEVER, log_not
from nscl_nl.parsers.language import program as p

ROUNDING = 2**-10  # twice the relative error of half precision, which must never make a bound too tight
EXECUTOR_ROUNDING = 1e-6  # of a log-probability next to certainty
UNSEEN_COUNT = -20.0  # the most that one or more can score, of a class whose counts are not stored


def _column_name(node: p.Node, columns: Columns, concepts: SearchConcepts) -> str | None:
    match node:
        case p.Filter(p.Scene(), noun):
            return concepts.stored_name(noun, columns.labels)
    return None


def is_stored(program: p.Truth, columns: Columns, concepts: SearchConcepts) -> bool:
    """Whether every concept of a program has its columns, which makes its search exact at any size."""
    for node in program.walk():
        match node:
            case p.Filter(_, word) if word not in PLACES and _column_name(node, columns, concepts) not in columns.nouns:
                return False
            case p.Tally(objects) | p.Count(objects) if noun := p.head_noun(objects):
                if _column_name(p.every(noun), columns, concepts) not in columns.classes:
                    return False
            case p.Photo():
                return False
            case p.Depicts() if not concepts.is_only_truth(node, columns.labels):
                return False
    return True


@dataclass(frozen=True)
class Bounds:
    """`Depicts` can outscore its own truth, so it has no bound. With `hopeful`, its truth's is taken as a guide."""

    columns: Columns
    photos: Summaries
    concepts: SearchConcepts
    hopeful: bool = False
    filed: Mapping[p.Fact, FiledFact] = field(default_factory=dict)
    people: Mapping[str, Sightings] = field(default_factory=dict)  # by their names

    def _all(self, value: float) -> Tensor:
        return torch.full((len(self.photos.ids),), float(value))

    def _name(self, node: p.Node) -> str | None:
        return _column_name(node, self.columns, self.concepts)

    def _members(self, node: p.Objects) -> Tensor:
        """[2, n]: the most for any member of a set, and for any member but the whole photo."""
        match node:
            case _ if (name := self._name(node)) in self.columns.nouns:
                return torch.from_numpy(self.photos.nouns[:, self.columns.nouns[name]]).float() * (1 - ROUNDING)
            case p.Filter(inner, word) if word in self.people:
                return self._members(inner).minimum(torch.from_numpy(self.people[word].on(self.photos.ids)))
            case p.Filter(inner):
                return self._members(inner)
            case p.Marked(inner, truth):
                return (self._members(inner) + self.most(truth)).clamp(min=NEVER)
            case p.Exclude(inner) | p.FilterMost(inner):
                return self._members(inner)[1].expand(2, -1)
            case p.Intersection(first, second):
                return torch.minimum(self._members(first), self._members(second))
            case p.Union(first, second):
                return torch.maximum(self._members(first), self._members(second))
            case p.Related(subjects, relation, objects):
                left, right = self._members(subjects), self._members(objects)
                if relation in ANYWHERE or isinstance(relation, p.Same):
                    return left + right[0]
                return torch.maximum(left[1] + right[1], UNPLACED + left + right[0])
        return self._all(0).expand(2, -1)

    def _counted(self, objects: p.Node, column: int) -> Tensor | None:
        if (name := self._name(objects)) not in self.columns.classes:
            return None
        otherwise = 0.0 if column in (0, EXPECTED) else UNSEEN_COUNT
        return self.photos.count_column(self.columns.classes[name], column, otherwise)

    def _stored(self, node: p.Node) -> Tensor | None:
        """A truth's own score, if that is stored."""
        match node:
            case p.Exist(objects) if (name := self._name(objects)) in self.columns.nouns:
                return torch.from_numpy(self.photos.nouns[0, self.columns.nouns[name]]).float()
            case p.Exactly(objects, number) if number < LARGEST_STORED_COUNT:
                return self._counted(objects, number)
            case p.AtLeast(objects, number) if 0 < number <= LARGEST_STORED_COUNT:
                return self._counted(objects, LARGEST_STORED_COUNT + number - 1)
            case p.Fact():
                return self._fact(node)
            case p.Shorthand():
                return self._fact(node.fact)
        return None

    def _enough(self, objects: p.Objects, number: int) -> Tensor:
        """For a set to have `number` members, its class must, and there must be a partner for them."""
        noun = p.head_noun(objects)
        if noun in self.people:
            return self._members(objects)[0] * (1 - ROUNDING)
        if not noun or not (counted := self.concepts.counted_name(noun, self.columns.labels)):
            return self._all(0)
        whole = p.every(counted)
        if (expected := self._counted(whole, EXPECTED)) is None:
            return self._all(0)
        most = self.most(p.AtLeast(whole, min(number, LARGEST_STORED_COUNT)))
        if isinstance(objects, p.Related):  # Markov's inequality
            return most.minimum(self._members(objects.objects)[0] + (expected * (1 + ROUNDING) / number + UNSEEN).log())
        return most

    def _compared(self, node: p.Comparison) -> Tensor:
        first, second = (self._counted(side.arguments[0], EXPECTED) for side in (node.first, node.second))
        if first is None or second is None:
            return self._all(0)
        low, high = (first - second + sign * ROUNDING * (first + second) for sign in (-1, 1))
        return compared(node, torch.stack([low, high, self._all(0).clamp(low, high)])).amax(0)

    def _fact(self, fact: p.Fact) -> Tensor | None:
        if fact in self.filed:
            return torch.from_numpy(self.filed[fact].on(self.photos.ids))
        if fact.source not in self.photos.facts:
            return None
        return torch.from_numpy(source_named(fact.source).fact_from_column(fact.claim, self.photos.facts[fact.source]))

    def most(self, node: p.Truth) -> Tensor:
        """[n]. It is minus infinity only where a fact rules a photo out."""
        if (stored := self._stored(node)) is not None:
            return stored * (1 - ROUNDING)
        match node:
            case p.Exist(objects):
                return self._members(objects)[0].clamp(min=NEVER)
            case p.Exactly(objects, number) | p.AtLeast(objects, number) if number:
                return self._enough(objects, number)
            case p.AtMost(objects, number) if number < LARGEST_STORED_COUNT:
                return log_not(self._least(p.AtLeast(objects, number + 1)))
            case p.Comparison():
                return self._compared(node)
            case p.And(first, second):
                return self.most(first) if first == second else self.most(first) + self.most(second)
            case p.Or(first, second):
                return torch.maximum(self.most(first), self.most(second))
            case p.Weighed(_, first, second):
                return weighed(node, self.most(first), self.most(second))
            case p.Unknown():
                return self._all(UNKNOWN)
            case p.Not(truth):
                return log_not(self._least(truth))
            case p.Depicts(_, truth) if self.hopeful or self.concepts.is_only_truth(node, self.columns.labels):
                return self.most(truth)
        return self._all(0)

    def _least(self, node: p.Truth) -> Tensor:
        if (stored := self._stored(node)) is not None:
            return stored * (1 + ROUNDING) - EXECUTOR_ROUNDING
        match node:
            case p.Exist(p.Union(first, second)):
                return self._least(p.Or(p.Exist(first), p.Exist(second)))
            case p.Or(first, second):
                return torch.maximum(self._least(first), self._least(second))
            case p.And(first, second):
                return self._least(first) + self._least(second)
        return self._all(-math.inf)
