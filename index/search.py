"""Runs a program on its candidates until the best photos are known."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch

from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.evidence.sources import Layers
from nscl_nl.executor import Execution
from nscl_nl.index.bounds import is_stored
from nscl_nl.index.candidates import Candidates
from nscl_nl.index.derived import Derived
from nscl_nl.index.results import MATCH, Scope, Sort, date_order
from nscl_nl.index.summaries import LARGEST_STORED_COUNT
from nscl_nl.parsers.language import program as p

FIRST_BATCH, LARGEST_BATCH = 48, 1024
SCENES_AT_ONCE = 256  # in one execution; more are no faster, and a caption needs a megabyte for each
SPARE = 4  # photos run beyond the top where the bounds are the scores themselves, but for rounding
RUN_IN_FULL = 2000  # photos, for words that are not stored; a larger library gives them this many candidates
SHRINKS_FROM, FEWEST_CANDIDATES = 20_000, 256  # Past so many photos they start with fewer, down to this.
LOG_MATCH = math.log(MATCH)
TIE = 1e-6  # scores closer than this are equal, up to the executor's rounding
HOPELESS = -15.0  # no near miss is worth looking for below this


def _with_fewer(node: p.Truth) -> p.Truth:
    """The program with each count that it asks for lowered."""
    match node:
        case p.Exactly(objects, number) | p.AtLeast(objects, number) if number:
            return p.AtLeast(objects, min(number - 1, LARGEST_STORED_COUNT)) if number > 1 else p.Exist(objects)
        case p.And() | p.Or():
            return node.with_children(_with_fewer)
    return node


@dataclass(frozen=True)
class Search:
    derived: Derived
    concepts: SearchConcepts
    program: p.Truth
    scope: Scope
    top: int | None
    near: bool
    exact: bool = False  # Every photo that could be listed is run, however many that is.
    _kept: dict[int, tuple[Execution, int]] = field(default_factory=dict, init=False)
    _items: dict[int, int] = field(default_factory=dict, init=False)  # what each photo that was run is listed as

    @property
    def is_stored(self) -> bool:
        return is_stored(self.program, self.derived.columns, self.concepts)

    def _candidates(self, hopeful: bool = False) -> Candidates:
        return Candidates(self.derived, self.concepts, self.program, self.scope, hopeful)

    def _execute(self, ids: list[int]) -> Iterator[tuple[list[int], Execution]]:
        for found, batch in self.derived.batches(ids, SCENES_AT_ONCE):
            self.concepts.prepare(batch, [self.program])
            yield found, Execution(self.concepts, batch)

    @torch.inference_mode()
    def score(self, ids: list[int]) -> dict[int, float]:
        """Log-probabilities for those of the photos that are still in a folder."""
        scores: dict[int, float] = {}
        self._items.update(items := self.derived.store.items(ids))
        for found, run in self._execute([photo for photo in ids if photo in items]):
            scores |= zip(found, run(self.program).tolist(), strict=True)
            if len(self._kept) + len(found) <= LARGEST_BATCH:
                self._kept.update({photo: (run, at) for at, photo in enumerate(found)})
        return scores

    def executions(self, ids: list[int]) -> Iterator[tuple[int, Execution, int]]:
        """Each photo with an execution and its place in that, which is the search's own where that was kept."""
        yield from ((photo, *self._kept[photo]) for photo in ids if photo in self._kept)
        for found, run in self._execute([photo for photo in ids if photo not in self._kept]):
            yield from ((photo, run, at) for at, photo in enumerate(found))

    def _once_each(self, scores: dict[int, float]) -> dict[int, float]:
        """Best first, with only the best frame of each video."""
        best: dict[int, int] = {}
        for photo in sorted(scores, key=lambda photo: (-scores[photo], photo)):
            best.setdefault(self._items[photo], photo)
        return {photo: scores[photo] for photo in best.values()}

    def _floor(self, scores: dict[int, float]) -> float:
        """What a photo must beat to be listed."""
        floor = -math.inf if self.near else LOG_MATCH - TIE
        if self.top and len(listed := [*self._once_each(scores).values()]) >= self.top:
            return max(floor, HOPELESS, listed[self.top - 1] + TIE)
        return floor

    def _first_batch(self) -> int:
        if not self.top:
            return LARGEST_BATCH
        sets = (node for node in self.program.walk() if isinstance(node, p.Objects))
        is_tight = all(isinstance(node, p.Scene | p.Filter) for node in sets) and self.is_stored
        return self.top + SPARE if is_tight else max(self.top, FIRST_BATCH)

    def _by_bound(self, candidates: Candidates) -> dict[int, float]:
        """Run candidates until no remaining bound can beat the floor, which gives what running them all would."""
        limit, size = 2 * LARGEST_BATCH, min(self._first_batch(), LARGEST_BATCH)
        scores, seen = dict[int, float](), np.zeros(0, np.int64)
        while True:
            ids, most = candidates.best(limit)
            waiting = ~np.isin(ids, seen)
            seen, ids, most = ids, ids[waiting], most[waiting]
            while len(ids):
                if not (chosen := ids[:size][most[:size] > self._floor(scores)].tolist()):
                    return scores
                scores |= self.score(chosen)
                ids, most, size = ids[len(chosen) :], most[len(chosen) :], min(2 * size, LARGEST_BATCH)
            if len(seen) < limit:
                return scores
            limit *= 8

    def _by_scan(self, candidates: Candidates, vector: np.ndarray, size: int) -> dict[int, float]:
        """Approximate. The candidates are doubled for as long as their further half holds a photo that is listed."""
        limit = min(max(FEWEST_CANDIDATES, RUN_IN_FULL * SHRINKS_FROM**2 // size**2), RUN_IN_FULL)
        limit, scores, seen = max(limit, 3 * self.top) if self.top else RUN_IN_FULL, dict[int, float](), set[int]()
        while True:
            ids = candidates.nearest(vector, limit)
            scores |= self.score([photo for photo in ids if photo not in seen])
            seen.update(ids)
            best = self._once_each(scores)
            listed = [photo for photo in best if self.near or best[photo] >= LOG_MATCH][: self.top]
            # Where most photos tie, as for "a man", further candidates would never stop gaining.
            is_enough = len(listed) == self.top and limit >= 2 * RUN_IN_FULL
            if len(ids) < limit or is_enough or set(listed).isdisjoint(ids[len(ids) // 2 :]):
                return scores
            limit *= 2

    def _with_vouched(self, candidates: Candidates, scores: dict[int, float]) -> dict[int, float]:
        """A scan goes by the look, so it would miss a photo that is only tagged as the thing, or only says it."""
        choices = (node for node in self.program.walk() if isinstance(node, p.Or | p.Weighed))
        if not (facts := {fact for node in choices for fact in p.facts_in(node)}):
            return scores
        ids, most = candidates.vouched(facts)
        for start in range(0, len(ids), LARGEST_BATCH):
            batch = slice(start, start + LARGEST_BATCH)
            if not (chosen := ids[batch][most[batch] > self._floor(scores)].tolist()):
                break
            scores |= self.score([photo for photo in chosen if photo not in scores])
        return scores

    def _first_days(self, sort: Sort, top: int) -> dict[int, float]:
        """Run candidates day by day, until whole days have given enough matches."""
        ids, days = self._candidates().by_day(newest_first=sort == "date")
        scores, start, size = dict[int, float](), 0, FIRST_BATCH
        while start < len(ids) and sum(score >= LOG_MATCH for score in self._once_each(scores).values()) < top:
            last = min(start + size, len(ids)) - 1
            end = last + 1 if math.isinf(days[last]) else int(days.searchsorted(days[last], "right"))
            scores |= self.score(ids[start:end].tolist())
            start, size = end, min(2 * size, LARGEST_BATCH)
        return scores

    def run_by_date(self, sort: Sort) -> list[tuple[int, float]]:
        """As `run`, but of all the matches it gives the newest or the oldest."""
        if self.top and self.is_exact and self.derived.shards():
            found = self._once_each(self._first_days(sort, self.top))
            matches = {photo: math.exp(score) for photo, score in found.items() if score >= LOG_MATCH}
        else:
            matches = dict(replace(self, top=None, near=False).run())
        if self.near and not (self.top and len(matches) >= self.top):
            return self.run()  # every match is listed, with room to spare
        packed = self.derived.store.layer_of_each("dates", [*matches])
        taken = {photo: Layers({"dates": layer})["dates"] for photo, layer in packed.items()}
        return sorted(matches.items(), key=lambda match: date_order(taken.get(match[0]), sort))[: self.top]

    def _is_large(self) -> bool:
        return sum(len(shard.photos.ids) for shard in self.derived.shards()) > RUN_IN_FULL

    @cached_property
    def _scan(self) -> tuple[Candidates, np.ndarray] | None:
        """The photos to scan and the look to scan for, if there are too many to run."""
        if self.exact or self.is_stored or not self._is_large():
            return None
        if (vector := self.concepts.scan_vector(self.program, self.derived.labels)) is None:
            return None
        hopes = self._candidates(hopeful=True)
        return (hopes, vector) if len(hopes) > RUN_IN_FULL else None

    @property
    def is_exact(self) -> bool:
        return self._scan is None

    def _scores(self) -> dict[int, float]:
        if not self._scan:
            return self._by_bound(self._candidates())
        hopes, vector = self._scan
        return self._with_vouched(hopes, self._by_scan(hopes, vector, len(hopes)) | self.score(hopes.affirmed()))

    def run(self) -> list[tuple[int, float]]:
        """Photo ids with their probabilities, best first."""
        scores = self._once_each(self._scores())
        ranked = [photo for photo in scores if self.near or scores[photo] >= LOG_MATCH][: self.top]
        hopeful = [photo for photo in ranked if scores[photo] > HOPELESS]
        if self.top and hopeful != ranked and (fewer := _with_fewer(self.program)) != self.program:
            # Four cars cannot be five any more than none can, but they are the nearer miss.
            ranked = [*dict.fromkeys(hopeful + [photo for photo, _ in replace(self, program=fewer).run()])][: self.top]
            return [(photo, math.exp(scores[photo]) if k < len(hopeful) else 0.0) for k, photo in enumerate(ranked)]
        return [(photo, math.exp(scores[photo])) for photo in ranked]
