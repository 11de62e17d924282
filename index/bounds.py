"""The truths that are stored for every photo, and the upper bound that they put on any program's score.

Scores are stored as logs, so a bound on a product is a sum, and FAISS's inner product computes it.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product

from nscl_nl.concepts.file import Header
from nscl_nl.concepts.grounded import is_plain
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.parsers import program as p

Bound = list[Counter[int]]  # the largest of several sums of columns; the empty sum says nothing

MOST_CLASSES = 100  # so that a detector with a thousand classes keeps the index small
MOST_SUMS = 8
AT_LEAST = (1, 2, 3, 5)
EXACTLY = (1, 2, 3)
MIRRORED = {"right of": "left of", "below": "above"}


class Columns:
    def __init__(self, header: Header, labels: Sequence[str]) -> None:
        self.labels, self.by_look = labels, header.recipe == "default"
        classes = list(dict.fromkeys(filter(None, labels)))[:MOST_CLASSES]
        self.nouns = list(dict.fromkeys([*classes, *map(self._noun, header.nouns)]))
        present = [p.Exist(p.every(noun)) for noun in self.nouns]
        self.truths: list[p.Truth] = [*present, *map(p.Not, present)]
        for objects in map(p.every, classes):
            self.truths += [*(p.AtLeast(objects, n) for n in AT_LEAST), *(p.Exactly(objects, n) for n in EXACTLY)]
        for subject, relation, other in header.triples:
            if subject in classes and other in classes:
                self.truths.append(p.Exist(p.Related(p.every(subject), relation, p.every(other))))
        self._numbers = {truth: k for k, truth in enumerate(self.truths)}

    def _noun(self, noun: str) -> str:
        link, classes = detector_link(noun, self.labels)
        return classes[0] if link == "same" and self.by_look else noun

    def _canonical(self, node: p.Node) -> p.Node:
        """The stored form of a node that always scores the same: "couch" for "sofa"."""
        match node := node.with_children(self._canonical):
            case p.Filter(p.Scene(), noun):
                return p.every(self._noun(noun))
            case p.Exist(p.Related(subjects, str(relation), objects)) if relation in MIRRORED and self.by_look:
                return p.Exist(p.Related(objects, MIRRORED[relation], subjects))
            case p.Depicts(_, truth) if is_plain(truth, self.labels) or not self.by_look:
                return truth
        return node

    def covers(self, program: p.Truth) -> bool:
        """Whether every concept of a program is stored, which makes its search exact at any size."""
        nodes = list(self._canonical(program).walk())
        filters = [node for node in nodes if isinstance(node, p.Filter)]
        stored = all(node.objects == p.Scene() and node.concept in self.nouns for node in filters)
        return not self.by_look or (stored and not any(isinstance(node, p.Depicts | p.Photo) for node in nodes))

    def bound(self, program: p.Truth) -> Bound:
        return self._truth(self._canonical(program))

    def _column(self, truth: p.Node) -> Bound:
        return [Counter([self._numbers[truth]] if truth in self._numbers else [])]

    def _truth(self, node: p.Node) -> Bound:
        match node:
            case _ if node in self._numbers:
                return self._column(node)
            case p.And(first, second):
                return self._truth(first) if first == second else _both(self._truth(first), self._truth(second))
            case p.Or(first, second):
                return _either(self._truth(first), self._truth(second))
            case p.Exist(p.Related(subjects, _, objects)):
                return _both(self._truth(p.Exist(subjects)), self._truth(p.Exist(objects)))
            case p.Exist(p.Union(first, second)):
                return _either(self._truth(p.Exist(first)), self._truth(p.Exist(second)))
            case p.Exist(p.Filter(inner) | p.Exclude(inner) | p.FilterMost(inner) | p.Intersection(inner)):
                return self._truth(p.Exist(inner))
            case p.Exactly(objects, number) | p.AtLeast(objects, number) if number and (noun := p.head_noun(objects)):
                if not any(isinstance(part, p.Intersection) for part in objects.walk()):
                    return self._column(p.AtLeast(p.every(noun), max(n for n in AT_LEAST if n <= number)))
        return [Counter()]


def _both(first: Bound, second: Bound) -> Bound:
    return first if len(first) * len(second) > MOST_SUMS else [a + b for a, b in product(first, second)]


def _either(first: Bound, second: Bound) -> Bound:
    return [Counter()] if len(first) + len(second) > MOST_SUMS else first + second
