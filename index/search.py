"""FAISS puts the photos in order, and the executor decides."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import torch

from nscl_nl.concepts.space import prompt
from nscl_nl.executor import Concepts, Execution
from nscl_nl.index.bounds import Bound
from nscl_nl.index.derived import UNLISTED, Derived, Shard, nearest
from nscl_nl.index.results import MATCH
from nscl_nl.index.store import Scope
from nscl_nl.parsers import program as p
from nscl_nl.parsers.wording import things
from nscl_nl.perception.text import text_encoder
from nscl_nl.scene import unit

FIRST_BATCH, LARGEST_BATCH = 64, 1024
OPEN_CANDIDATES = 2000  # a library up to this size is run in full for words that are not stored
TOLERANCE = 1e-5
LOG_MATCH = math.log(MATCH)


def conjuncts(truth: p.Truth) -> list[p.Truth]:
    return [*conjuncts(truth.first), *conjuncts(truth.second)] if isinstance(truth, p.And) else [truth]


def _wanted_phrases(node: p.Node) -> Iterator[str]:
    """What a matching photo should look like. What must be absent says nothing about that."""
    match node:
        case p.Depicts(phrase) | p.Photo(phrase):
            yield phrase
        case p.Exist(objects) | p.Exactly(objects) | p.AtLeast(objects) | p.Count(objects):
            yield prompt(things(objects.objects if isinstance(objects, p.Exclude) else objects))
        case p.And() | p.Or() | p.Comparison():
            yield from (phrase for part in node.arguments for phrase in _wanted_phrases(part))


@dataclass(frozen=True)
class Search:
    derived: Derived
    concepts: Concepts
    program: p.Truth
    scope: Scope
    top: int | None
    near: bool
    taught_look: torch.Tensor | None = None  # set when the program has taught words, of which the index knows nothing

    def _allowed(self) -> np.ndarray | None:
        scope = self.scope
        for part in conjuncts(self.program):
            if isinstance(part, p.Taken):
                first, last = date.fromisoformat(part.first), date.fromisoformat(part.last)
                scope = replace(scope, since=max(first, scope.since or first), until=min(last, scope.until or last))
        return None if scope == Scope() else np.array(self.derived.store.ids_in(scope), np.int64)

    @torch.no_grad()
    def score(self, ids: list[int]) -> dict[int, float]:
        """Log-probabilities for those of the photos that are still in a folder."""
        found, batch = self.derived.batch(list(self.derived.store.paths(ids, self.scope.folder)))
        return dict(zip(found, Execution(self.concepts, batch)(self.program).tolist(), strict=True)) if batch else {}

    def _bound(self) -> Bound:
        """A taught word may shadow a stored one, whose column then says nothing about it."""
        return self.derived.columns.bound(self.program if self.taught_look is None else p.Exist(p.Scene()))

    def _floor(self, scores: dict[int, float]) -> float:
        """What a photo must beat to be listed."""
        floor = -math.inf if self.near else LOG_MATCH
        return max(floor, sorted(scores.values())[-self.top]) if self.top and len(scores) >= self.top else floor

    def _by_bound(self, shards: list[Shard], allowed: np.ndarray | None, scores: dict[int, float]) -> None:
        """Run candidates until no remaining bound can beat the floor, which gives what running them all would."""
        weights = self.derived.weights(self._bound())
        limit, size, seen = 4 * LARGEST_BATCH, max(FIRST_BATCH, min(self.top or 0, LARGEST_BATCH)), set[int]()
        while True:
            ids, bounds = nearest(shards, "scores", weights, limit, allowed)
            waiting = [
                (photo, bound) for photo, bound in zip(ids.tolist(), bounds.tolist(), strict=True) if photo not in seen
            ]
            while waiting:
                floor = self._floor(scores)
                if self.top and len(scores) >= self.top and floor >= 0:  # "photos from 2019": all are certain
                    return
                chosen = [photo for photo, bound in waiting[:size] if bound + TOLERANCE >= floor]
                if not chosen:
                    return
                seen.update(chosen)
                scores |= self.score(chosen)
                waiting, size = waiting[len(chosen) :], min(2 * size, LARGEST_BATCH)
            if len(ids) < limit:
                return
            limit *= 8

    def _by_look(
        self, shards: list[Shard], allowed: np.ndarray | None, look: np.ndarray, scores: dict[int, float]
    ) -> None:
        """Approximate: the photos that look most like the words, among those that the stored concepts allow."""
        bound, total = self._bound(), sum(len(shard.ids) for shard in shards)
        if all(bound):
            ids, bounds = nearest(shards, "scores", self.derived.weights(bound), total, allowed)
            allowed = ids[(bounds >= LOG_MATCH) | (np.arange(len(ids)) < (self.top or 0))]
        limit, done = max(OPEN_CANDIDATES, 2 * (self.top or 0)), 0
        while True:
            ids, before = nearest(shards, "vectors", look[None], limit, allowed)[0].tolist(), len(scores)
            for start in range(done, len(ids), LARGEST_BATCH):
                scores |= self.score(ids[start : start + LARGEST_BATCH])
            # With no limit on the list, go on for as long as the furthest candidates still hold matches.
            furthest = list(scores.values())[(before + len(scores)) // 2 :]
            if self.top or len(ids) < limit or max(furthest, default=0) < LOG_MATCH:
                return
            limit, done = 2 * limit, limit

    def run(self) -> list[tuple[int, float]]:
        """Photo ids with their probabilities, best first."""
        (shards, unlisted), allowed = self.derived.update(UNLISTED), self._allowed()
        scores = self.score(unlisted if allowed is None else np.intersect1d(unlisted, allowed).astype(int).tolist())
        size = sum(len(shard.ids) for shard in shards) if allowed is None else len(allowed)
        phrases = list(_wanted_phrases(self.program))
        if (
            size <= OPEN_CANDIDATES
            or not phrases
            or (self.taught_look is None and self.derived.columns.covers(self.program))
        ):
            self._by_bound(shards, allowed, scores)
        else:
            look = unit(text_encoder().encode(phrases).sum(0)) if self.taught_look is None else self.taught_look.numpy()
            self._by_look(shards, allowed, look, scores)
        ranked = sorted(
            ((photo, math.exp(score)) for photo, score in scores.items()), key=lambda hit: (-hit[1], hit[0])
        )
        return [hit for hit in ranked if self.near or hit[1] >= MATCH][: self.top]
