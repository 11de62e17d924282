"""Runs programs on a batch of scenes, differentiably and in log space. Search, questions and training all use it.

A set is [B, N] log-probabilities, an object a log-distribution over N, a truth [B], a word [B, candidates].
docs/architecture.md maps the paper's Table 9 to this module, and says where it departs from it.
"""

import math
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from nscl_nl import boxes
from nscl_nl.batch import SCORE_EPSILON, Batch
from nscl_nl.errors import UserError
from nscl_nl.evidence.sources import fact_on, marks_on
from nscl_nl.logspace import NEVER, count_distribution, log_not, log_of, logit
from nscl_nl.parsers.language import program as p

LIKELY_PAIR = math.log(0.01)  # a relation is scored on pairs likelier than this, and on the best few of each side
BEST_FEW = 3
UNCAUGHT = 8  # as a power: even a faint box most likely is where the thing is
PHOTO_AS_REFERENT = math.log(0.1)  # the whole photo stands in for "the dog" only when no region is one
UNKNOWN = math.log(0.1)  # too low for a match, but it leaves the rest of a search to rank the near misses
MARK_INSIDE = 0.6  # the share of a tagged face that must lie in a box; programs draw faces with a wide margin
COUNT_MARGIN = 0.5  # counts are whole, so two that differ by less than this are equal
EQUAL_SOFTNESS, UNEQUAL_SOFTNESS = 0.125, 0.25  # the paper's temperatures for its comparisons, in objects
FAINT_BOX_SHARPNESS = 3  # how fast a box that no noun vouches for stops counting, as the detector's logit falls
DETR_EVEN_LOGIT = 1  # such a box of DETR's is as likely as not to be an object at this logit
ANYWHERE = (p.BESIDES, "with", p.Inverse(p.BESIDES), p.Inverse("with"))  # these ask only that both things are there
ORDERINGS = {
    "largest": lambda box: boxes.areas(box).log(),
    "smallest": lambda box: -boxes.areas(box).log(),
    "tallest": lambda box: boxes.sizes(box)[..., 1],
    "shortest": lambda box: -boxes.sizes(box)[..., 1],
    "leftmost": lambda box: -boxes.centres(box)[..., 0],
    "rightmost": lambda box: boxes.centres(box)[..., 0],
    "highest": lambda box: -boxes.centres(box)[..., 1],
    "lowest": lambda box: boxes.centres(box)[..., 1],
    "nearest": lambda box: box[..., 3],  # on level ground, nearer things stand lower in the frame
    "farthest": lambda box: -box[..., 3],
}


class Concepts(Protocol):
    """What words mean. Every method returns log-probabilities; `first` and `second` index the batch's regions."""

    def can_count(self, noun: str, labels: Sequence[str]) -> bool:
        """Whether a detector with these labels finds such things one by one."""

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        """[R]: each region is a `word`; or, given `noun`, each such thing is `word`."""

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        """[pairs], for (subject noun, relation, object noun)."""

    def same(self, batch: Batch, attribute: str, first: Tensor, second: Tensor) -> Tensor:
        """[pairs]."""

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        """[R, candidates], normalised over the candidates: each region's value of `attribute`."""

    def photo(self, batch: Batch, phrase: str) -> Tensor:
        """[B]."""

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        """[B], given the log-probability of the node's own truth."""


@runtime_checkable
class LearnedLanguage(Protocol):
    """What the paper's recipe learns beyond other concepts, which take superlatives from the boxes alone."""

    def outranks(self, batch: Batch, superlative: str, first: Tensor, second: Tensor) -> Tensor:
        """[pairs]: the first goes further than the second."""

    def metaconcept(self, batch: Batch, node: p.Metaconcept) -> Tensor:
        """[B]."""


def compared(node: p.Comparison, difference: Tensor) -> Tensor:
    """The paper's soft comparisons, given the first count less the second."""
    if isinstance(node, p.CEqual):
        return logsigmoid((COUNT_MARGIN - difference.abs()) / EQUAL_SOFTNESS)
    lead = difference if isinstance(node, p.CGreaterThan) else -difference
    return logsigmoid((lead - COUNT_MARGIN) / UNEQUAL_SOFTNESS)


def weighed(node: p.Weighed, first: Tensor, second: Tensor) -> Tensor:
    """The mixture of two readings' log-probabilities."""
    share = node.percent / 100
    return torch.logaddexp(first + math.log(share), second + math.log(1 - share))


def _photo_if_uncaught(members: Tensor) -> Tensor:
    """The whole photo stands in only for a thing that it shows but that no region has caught."""
    photo, regions = members[:, :1], members[:, 1:]
    caught = pad(regions, (0, 1), value=NEVER).amax(1, keepdim=True)
    return torch.cat([photo + UNCAUGHT * log_not(caught), regions], 1)


class Execution:
    """One batch. `values` keeps every step's result, for traces and evidence."""

    def __init__(self, concepts: Concepts, batch: Batch, candidates: Sequence[str] = ()) -> None:
        self.concepts, self.batch, self.candidates = concepts, batch, candidates
        self.values: dict[p.Node, Tensor] = {}
        self.partners: dict[p.Node, Tensor] = {}  # [B, N]: the region that each subject of a relation is related to

    def __call__(self, node: p.Node) -> Tensor:
        if node not in self.values:
            if isinstance(node, p.Objects):
                self.values[node] = self._objects(node).clamp(min=NEVER)
            else:
                self.values[node] = self._truth(node) if isinstance(node, p.Truth) else self._value(node)
        return self.values[node]

    def words(self, node: p.Word) -> Sequence[str]:
        """What the columns of a word's value stand for."""
        return (node.first, node.second) if isinstance(node, p.Choose) else self.candidates

    def _only(self, kept: Tensor, members: Tensor) -> Tensor:
        return members.masked_fill(~self.batch.pad(kept, False), NEVER)

    def located(self, node: p.Objects) -> Tensor:
        """A set without the whole photo, which can vouch that a thing is there but not where."""
        return self._only(~self.batch.is_photo, self(node))

    def countable(self, node: p.Objects) -> Tensor:
        """A set's detected members. Segments overlap them and split things up, so they are never counted."""
        members = self._only(self.batch.is_detection, self(node))
        if p.head_noun(node) is None:  # no noun weeds out the detector's faint boxes, so its own score must
            profile = self.batch.profile
            even = DETR_EVEN_LOGIT if profile.is_calibrated else profile.threshold_logit
            real = logsigmoid(FAINT_BOX_SHARPNESS * (self.batch.class_scores[:, 0].logit(SCORE_EPSILON) - even))
            members = torch.minimum(members, self.batch.pad(real))
        return members

    def _objects(self, node: p.Objects) -> Tensor:
        batch = self.batch
        match node:
            case p.Scene():
                return batch.pad(torch.zeros(len(batch.boxes)))
            case p.Filter(objects, word):
                return torch.minimum(self(objects), self._fits(word, objects))
            case p.Intersection(first, second):
                return torch.minimum(self(first), self(second))
            case p.Union(first, second):
                return torch.maximum(self(first), self(second))
            case p.Exclude(objects, unwanted):
                return torch.minimum(self.located(objects), log_not(self(unwanted)))
            case p.Marked(objects, truth):
                return self._only(self._holds_a_mark(truth), self(objects)) + self(truth)[:, None]
            case p.FilterMost(objects, superlative):
                members = self.located(objects)
                return members + log_not(members[:, None, :] + self._outranked(superlative)).sum(-1)
            case p.Related(subjects):
                return self._related(node, self(subjects))
            case p.Relate(anchor, relation):
                pairs = self._pairs(self.located(p.Scene()), relation, self(anchor), p.Scene(), anchor)
                self.partners[node] = pairs.argmax(2)
                return pairs.logsumexp(2).clamp(max=0) + self._exists(anchor)[:, None]
            case p.AERelate(anchor, attribute):
                return self(p.Relate(anchor, p.Same(attribute)))
        raise TypeError(node)

    def _outranked(self, superlative: str) -> Tensor:
        """[B, N, N]: j goes further than i."""
        batch = self.batch
        if isinstance(self.concepts, LearnedLanguage):
            regions = batch.pad(torch.arange(len(batch.boxes)), 0)
            i, j = torch.broadcast_tensors(regions[:, :, None], regions[:, None, :])
            beaten = self.concepts.outranks(batch, superlative, j.flatten(), i.flatten()).view(i.shape)
            return beaten.masked_fill(i == j, NEVER)
        rank = batch.pad(ORDERINGS[superlative](batch.boxes))
        return torch.where(rank[:, None, :] > rank[:, :, None], 0, NEVER)

    def _holds_a_mark(self, truth: p.Truth) -> Tensor:
        """[R]: the regions around the boxes of a truth's facts. In a scene with no such box, all are kept."""
        batch, kept = self.batch, torch.ones(len(self.batch.boxes), dtype=torch.bool)
        for first, scene in zip(batch.first.tolist(), batch.scenes, strict=True):
            if marks := [mark.box for fact in p.facts_in(truth) for mark in marks_on(fact, scene)]:
                rows = slice(first, first + len(scene.boxes))
                regions, marked = batch.boxes[rows, None], torch.tensor(marks, dtype=torch.float32)
                kept[rows] = (boxes.shares_inside(marked, regions) >= MARK_INSIDE).any(1) & ~batch.is_photo[rows]
        return kept

    def _exists(self, anchor: p.Object) -> Tensor:
        assert isinstance(anchor, p.Unique)
        return self(p.Exist(anchor.objects))

    def _given(self, known: p.Objects, node: p.Objects) -> Tensor:
        """A set, for an object known to be in `known`: doubt that it is the dog is no doubt that the dog is brown."""
        if node == known:
            return self(p.Scene())
        match node:
            case p.Filter(inner, word):
                return torch.minimum(self._given(known, inner), self._fits(word, inner))
            case p.Related(inner):
                return self._related(node, self._given(known, inner))
            case p.Intersection(first, second):
                return torch.minimum(self._given(known, first), self._given(known, second))
            case p.Union(first, second):
                return torch.maximum(self._given(known, first), self._given(known, second))
            case p.Exclude(inner, unwanted):
                return torch.minimum(self._given(known, inner), log_not(self._given(known, unwanted)))
        return self(node)

    def _fits(self, word: str, objects: p.Objects) -> Tensor:
        return self.batch.pad(self.concepts.concept(self.batch, word, p.head_noun(objects)))

    def _related(self, node: p.Related, subjects: Tensor) -> Tensor:
        ends = [subjects, self(node.objects)]
        if node.relation not in ANYWHERE:
            ends = [_photo_if_uncaught(end) for end in ends]
        values, self.partners[node] = self._pairs(ends[0], node.relation, ends[1], node.subjects, node.objects).max(2)
        return values

    def _pairs(self, left: Tensor, relation: p.Relation, right: Tensor, subjects: p.Node, objects: p.Node) -> Tensor:
        """[B, N, N]: i is in `left`, j is in `right`, they differ, and i stands in `relation` to j."""
        batch, both = self.batch, left[:, :, None] + right[:, None, :]
        few = [side >= side.topk(min(BEST_FEW, side.shape[1])).values[:, -1:] for side in (left, right)]
        worth = (both > LIKELY_PAIR) | (few[0][:, :, None] & few[1][:, None, :] & (both > NEVER / 2))
        scene, i, j = (worth & ~torch.eye(batch.shape[1], dtype=torch.bool)).nonzero(as_tuple=True)
        first, second = batch.first[scene] + i, batch.first[scene] + j
        nouns = p.head_noun(subjects), p.head_noun(objects)
        match relation:
            case p.Same(attribute):
                holds = self.concepts.same(batch, attribute, first, second)
            case p.Inverse(name):
                holds = self.concepts.relation(batch, (nouns[1], name, nouns[0]), second, first)
            case _:
                holds = self.concepts.relation(batch, (nouns[0], relation, nouns[1]), first, second)
        return torch.full_like(both, 2 * NEVER).index_put((scene, i, j), both[scene, i, j] + holds)

    def _truth(self, node: p.Truth) -> Tensor:
        match node:
            case p.Exist(objects):
                return self(objects).amax(1)
            case p.Tally(objects, number):
                counts = self.counts(objects, number + 1)
                wanted = {
                    p.Exactly: slice(number, number + 1),
                    p.AtLeast: slice(number, None),
                    p.AtMost: slice(number + 1),
                }
                return log_of(counts[:, wanted[type(node)]].sum(1))
            case p.Comparison(first, second):
                return compared(node, self(first) - self(second))
            case p.Not(truth):
                return log_not(self(truth))
            case p.And(first, second):
                return self(first) if first == second else self(first) + self(second)
            case p.Or(first, second):
                return torch.maximum(self(first), self(second))
            case p.BelongTo(member, objects):
                assert isinstance(member, p.Unique)
                return (self(member) + self._given(member.objects, objects)).logsumexp(1).clamp(max=0)
            case p.AEQuery(first, second, attribute):
                pairs = self._pairs(self(first), p.Same(attribute), self(second), first, second)
                return pairs.logsumexp((1, 2)).clamp(max=0)
            case p.Metaconcept():
                if not isinstance(self.concepts, LearnedLanguage):
                    raise UserError("Metaconcept is for questions, with concepts from `nscl train --recipe paper`")
                return self.concepts.metaconcept(self.batch, node)
            case p.Photo(phrase):
                return self.concepts.photo(self.batch, phrase)
            case p.Depicts(_, truth):
                return self.concepts.depicts(self.batch, node, self(truth))
            case p.Weighed(_, first, second):
                return weighed(node, self(first), self(second))
            case p.Unknown():
                return torch.full((len(self.batch.scenes),), UNKNOWN)
            case p.Fact():
                return torch.from_numpy(fact_on(node, self.batch.scenes)).float().clamp(min=NEVER)
            case p.Shorthand():
                return self(node.fact)
        raise TypeError(node)

    def counts(self, node: p.Objects, largest: int) -> Tensor:
        """[B, largest + 1]: the probability of each size of the set, the last for `largest` or more."""
        return count_distribution(self.countable(node), largest)

    def _value(self, node: p.Node) -> Tensor:
        batch = self.batch
        match node:
            case p.Unique(objects):
                odds = logit(self(objects)) + batch.pad(batch.is_photo * PHOTO_AS_REFERENT, 2 * NEVER)
                return odds.log_softmax(1)
            case p.Count(objects):
                return self.countable(objects).exp().sum(1)
            case p.Query(subject, attribute):
                names = batch.pad(self.concepts.name(batch, attribute, p.head_noun(subject), self.candidates))
                return (self(subject)[:, :, None] + names).logsumexp(1)
            case p.QueryPhoto(attribute):
                return self.concepts.name(batch, attribute, None, self.candidates)[batch.first]
            case p.Choose(subject, first, second):
                noun = p.head_noun(subject)
                fits = torch.stack([self.concepts.concept(batch, word, noun) for word in (first, second)], 1)
                return (self(subject)[:, :, None] + batch.pad(logit(fits).log_softmax(1))).logsumexp(1)
        raise TypeError(node)
