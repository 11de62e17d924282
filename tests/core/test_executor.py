"""The soft executor against a plain one on sets, where every concept is certain."""

import itertools
import math

import made_up
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from nscl_nl.batch import Batch
from nscl_nl.concepts.operators import OperatorConcepts
from nscl_nl.executor import Execution
from nscl_nl.logspace import NEVER, count_distribution
from nscl_nl.parsers.language import program as p

COLOURS = ("red", "blue")
KEYS = {
    "largest": lambda b: (b[2] - b[0]) * (b[3] - b[1]),
    "smallest": lambda b: -(b[2] - b[0]) * (b[3] - b[1]),
    "tallest": lambda b: b[3] - b[1],
    "shortest": lambda b: b[1] - b[3],
    "leftmost": lambda b: -b[0] - b[2],
    "rightmost": lambda b: b[0] + b[2],
    "highest": lambda b: -b[1] - b[3],
    "lowest": lambda b: b[1] + b[3],
    "nearest": lambda b: b[3],
    "farthest": lambda b: -b[3],
}


class Plain:
    """Python sets of region numbers."""

    def __init__(self, scene):
        self.scene, self.boxes, self.objects = scene, scene.boxes.astype(float), set(range(1, scene.detections + 1))

    def colour(self, i):
        return COLOURS[self.scene.class_ids[i - 1, 1] % 2]

    def is_a(self, i, word):
        return i in self.objects and word in (made_up.LABELS[self.scene.class_ids[i - 1, 0]], self.colour(i))

    def holds(self, i, relation, j):
        if i == j or not {i, j} <= self.objects:
            return False
        if isinstance(relation, p.Inverse):
            return self.holds(j, relation.relation, i)
        if isinstance(relation, p.Same):
            return self.colour(i) == self.colour(j)
        key = KEYS[{"left of": "leftmost", "right of": "rightmost", "above": "highest", "below": "lowest"}[relation]]
        return key(self.boxes[i]) > key(self.boxes[j])

    def __call__(self, node):
        run, a = self, node.arguments
        operations = {
            p.Scene: lambda: self.objects,
            p.Filter: lambda: {i for i in run(a[0]) if self.is_a(i, a[1])},
            p.Related: lambda: {i for i in run(a[0]) if any(self.holds(i, a[1], j) for j in run(a[2]))},
            p.Relate: lambda: {i for i in self.objects if self.holds(i, a[1], run(a[0]))},
            p.AERelate: lambda: run(p.Relate(a[0], p.Same(a[1]))),
            p.Intersection: lambda: run(a[0]) & run(a[1]),
            p.Union: lambda: run(a[0]) | run(a[1]),
            p.Exclude: lambda: run(a[0]) - run(a[1]),
            p.FilterMost: lambda: self.most(run(a[0]), KEYS[a[1]]),
            p.Unique: lambda: min(run(a[0])),
            p.Count: lambda: len(run(a[0])),
            p.Exist: lambda: bool(run(a[0])),
            p.Exactly: lambda: len(run(a[0])) == a[1],
            p.AtLeast: lambda: len(run(a[0])) >= a[1],
            p.AtMost: lambda: len(run(a[0])) <= a[1],
            p.CGreaterThan: lambda: run(a[0]) > run(a[1]),
            p.CLessThan: lambda: run(a[0]) < run(a[1]),
            p.CEqual: lambda: run(a[0]) == run(a[1]),
            p.Not: lambda: not run(a[0]),
            p.And: lambda: run(a[0]) and run(a[1]),
            p.Or: lambda: run(a[0]) or run(a[1]),
            p.BelongTo: lambda: run(a[0]) in run(a[1]),
            p.AEQuery: lambda: self.holds(run(a[0]), p.Same(a[2]), run(a[1])),
            p.Query: lambda: self.colour(run(a[0])),
            p.Taken: lambda: bool(self.scene.taken) and a[0] <= self.scene.taken.isoformat()[:10] <= a[1],
            p.TakenInMonth: lambda: bool(self.scene.taken) and self.scene.taken.month == a[0],
        }
        return operations[type(node)]()

    def most(self, members, key):
        return {i for i in members if not any(key(self.boxes[j]) > key(self.boxes[i]) for j in members)}


class Certain:
    """Concepts that are exactly true or false."""

    @staticmethod
    def _logs(truths):
        return torch.tensor([0.0 if truth else NEVER for truth in truths])

    @staticmethod
    def _regions(batch):
        return [(Plain(scene), i) for scene in batch.scenes for i in range(len(scene.boxes))]

    def concept(self, batch, word, noun):
        return self._logs([plain.is_a(i, word) for plain, i in self._regions(batch)])

    def relation(self, batch, words, first, second):
        regions = self._regions(batch)
        return self._logs(
            [regions[i][0].holds(regions[i][1], words[1], regions[j][1]) for i, j in zip(first, second, strict=True)]
        )

    def same(self, batch, attribute, first, second):
        return self.relation(batch, (None, p.Same(attribute), None), first, second)

    def name(self, batch, attribute, noun, candidates):
        return torch.stack([self.concept(batch, word, noun) for word in candidates], 1).log_softmax(1)


def certain_scene(seed):
    scene = made_up.scene(seed)
    scene.class_scores[:, 0] = 1
    return scene


directions = st.sampled_from(made_up.DIRECTIONS)
relations = directions | st.builds(p.Inverse, directions) | st.just(p.Same("colour"))
sets = made_up.sets(st.sampled_from(made_up.LABELS[:3]), relations, st.sampled_from(COLOURS))
batches = st.lists(st.integers(0, 10_000).map(certain_scene), min_size=1, max_size=5)


@settings(max_examples=300)
@given(made_up.truths(sets), batches)
def test_truths_agree_with_sets(program, scenes):
    soft = Execution(Certain(), Batch(scenes))(program).exp()
    assert (soft > 0.5).tolist() == [Plain(scene)(program) for scene in scenes]


@given(sets, batches)
def test_sets_and_counts_agree(objects, scenes):
    run = Execution(Certain(), Batch(scenes))
    for members, count, scene in zip(run(objects).exp(), run(p.Count(objects)), scenes, strict=True):
        assert set((members > 0.5).nonzero()[:, 0].tolist()) == Plain(scene)(objects)
        assert count == pytest.approx(len(Plain(scene)(objects)), abs=1e-3)


@given(st.integers(0, 10_000), relations, sets)
def test_operations_on_one_object_agree(seed, relation, objects):
    scene = made_up.scene(seed, objects=5)
    scene.class_scores[:, 0] = 1
    anything = p.Union(p.every("red"), p.every("blue"))
    first, second = (p.Unique(p.FilterMost(anything, side)) for side in ("leftmost", "rightmost"))
    plain, run = Plain(scene), Execution(Certain(), Batch([scene]), COLOURS)
    assume(len(plain(first.objects)) == len(plain(second.objects)) == 1)
    for members in (p.Relate(first, relation), p.AERelate(second, "colour")):
        assert set((run(members)[0].exp() > 0.5).nonzero()[:, 0].tolist()) == plain(members)
    for truth in (
        p.BelongTo(first, objects),
        p.BelongTo(first, p.Filter(first.objects, "red")),
        p.AEQuery(first, second, "colour"),
    ):
        assert bool(run(truth).exp() > 0.5) == plain(truth)
    assert COLOURS[run(p.Query(first, "colour")).argmax()] == plain(p.Query(first, "colour"))


@given(st.lists(st.floats(0.01, 0.99), min_size=1, max_size=6))
def test_count_distribution_is_the_poisson_binomial(chances):
    expected = [0.0] * 4
    for outcome in itertools.product((0, 1), repeat=len(chances)):
        expected[min(sum(outcome), 3)] += math.prod(
            c if there else 1 - c for c, there in zip(chances, outcome, strict=True)
        )
    assert count_distribution(torch.tensor([chances]).log(), 3)[0].tolist() == pytest.approx(expected, abs=1e-5)


DOG, CAT = p.every("dog"), p.every("cat")


@pytest.mark.parametrize(
    "program",
    [
        p.Not(p.Exist(DOG)),
        p.Exactly(DOG, 2),
        p.CGreaterThan(p.Count(DOG), p.Count(CAT)),
        p.Exist(p.Related(DOG, "near", CAT)),
        p.Exist(p.Relate(p.Unique(DOG), "near")),
        p.Exist(p.FilterMost(DOG, "largest")),
        p.Query(p.Unique(DOG), "colour"),
        p.AEQuery(p.Unique(DOG), p.Unique(CAT), "colour"),
        p.BelongTo(p.Unique(DOG), p.Filter(DOG, "red")),
    ],
    ids=str,
)
def test_gradients_reach_the_concept_vectors(program):
    torch.manual_seed(0)
    paper = OperatorConcepts(["dog", "cat", "near", "red", "blue", "unused"], lambda batch: batch.features, 8)
    torch.nn.init.normal_(paper.vocabulary.vectors)
    batch = Batch([made_up.scene(seed, objects=4, features=8) for seed in range(3)])
    Execution(paper, batch, COLOURS)(program).flatten()[0].backward()
    gradient, numbers = paper.vocabulary.vectors.grad, paper.vocabulary.numbers
    assert gradient.isfinite().all()
    assert gradient[numbers["dog"]].abs().sum() > 0
    assert gradient[numbers["unused"]].abs().sum() == 0
