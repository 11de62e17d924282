"""The index puts the photos in order, and the executor decides."""

import math
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import faiss
import numpy as np
import torch

from nscl_nl.concepts.cues import phrases_for
from nscl_nl.concepts.space import prompt
from nscl_nl.executor import Concepts, Execution
from nscl_nl.index.bounds import Bounds
from nscl_nl.index.derived import Derived, Shard
from nscl_nl.index.results import MATCH
from nscl_nl.index.store import Scope
from nscl_nl.index.summaries import MOST_COUNTED
from nscl_nl.parsers import program as p
from nscl_nl.parsers.wording import things
from nscl_nl.perception.text import text_encoder
from nscl_nl.scene import unit

FIRST_BATCH, LARGEST_BATCH = 48, 1024
RUN_IN_FULL = 2000  # photos, for words that are not stored; a larger library gives them this many candidates
SHRINKS_FROM = 20_000  # photos; past this size they get fewer, down to what keeps pace with flat search:
STEPS_RUN, FEWEST_CANDIDATES = 768, 96  # that is a number of candidates times the program's steps, with a floor
LOG_MATCH = math.log(MATCH)
TIE = 1e-6  # scores closer than this are equal, up to the executor's rounding
HOPELESS = -15.0  # no near miss is worth looking for below this
PLAUSIBLE = -4.0  # a photo whose stored concepts score below this is a candidate only if too few others are
LOOK_WEIGHT = 70.0  # of a cosine against a log-probability, about as `Depicts` weighs them


def _wanted_phrases(node: p.Node) -> Iterator[str]:
    """What a matching photo should look like. What must be absent says nothing about that."""
    match node:
        case p.Depicts(phrase) | p.Photo(phrase):
            yield phrase
        case p.Exist(objects) | p.Exactly(objects) | p.AtLeast(objects) | p.Count(objects):
            yield prompt(things(objects.objects if isinstance(objects, p.Exclude) else objects))
        case p.And() | p.Or() | p.Comparison():
            yield from (phrase for part in node.arguments for phrase in _wanted_phrases(part))


def _with_fewer(node: p.Truth) -> p.Truth:
    """The program with each count that it asks for lowered."""
    match node:
        case p.Exactly(objects, number) | p.AtLeast(objects, number) if number:
            return p.AtLeast(objects, min(number - 1, MOST_COUNTED)) if number > 1 else p.Exist(objects)
        case p.And() | p.Or():
            return node.with_children(_with_fewer)
    return node


def largest(parts: Iterable[tuple[np.ndarray, np.ndarray]], limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Of several lists of ids and values, the `limit` best whose values are finite. The first of equals wins."""
    heap = faiss.ResultHeap(1, limit, keep_max=True)
    for ids, values in parts:
        if len(ids):
            heap.add_result(values[None], ids[None])
    heap.finalize()
    return heap.I[heap.I >= 0], heap.D[heap.I >= 0]


@dataclass(frozen=True)
class Search:
    derived: Derived
    concepts: Concepts
    program: p.Truth
    scope: Scope
    top: int | None
    near: bool
    taught: Container[str] = ()
    taught_look: torch.Tensor | None = None  # set when the program has taught words, of which the index knows nothing
    _kept: dict[int, tuple[Execution, int]] = field(default_factory=dict, init=False)

    @cached_property
    def _shards(self) -> list[Shard]:
        return self.derived.shards()

    def _bounds(self, hopeful: bool = False) -> list[np.ndarray]:
        """For each shard, the most that each photo can score; minus infinity for one outside the scope."""
        scope, program, found = self.scope, self.program, []
        if scope.since or scope.until:
            program = p.And(program, p.Taken(str(scope.since or date.min), str(scope.until or date.max)))
        inside = np.array(self.derived.store.photos_in(scope.folder), np.int64) if scope.folder else None
        for shard in self._shards:
            most = Bounds(self.derived.columns, shard.photos, self.taught, hopeful).most(program).numpy()
            found.append(most if inside is None else np.where(np.isin(shard.photos.ids, inside), most, -np.inf))
        return found

    def _best(self, bounds: list[np.ndarray], limit: int) -> tuple[np.ndarray, np.ndarray]:
        return largest(zip((shard.photos.ids for shard in self._shards), bounds, strict=True), limit)

    @property
    def is_stored(self) -> bool:
        columns = self.derived.columns
        return all(Bounds(columns, shard.photos, self.taught).covers(self.program) for shard in self._shards[:1])

    def _execute(self, ids: list[int]) -> Iterator[tuple[list[int], Execution]]:
        for found, batch in self.derived.batches(ids):
            self.derived.concepts.model.for_search.prepare(batch, [self.program])
            yield found, Execution(self.concepts, batch)

    @torch.inference_mode()
    def score(self, ids: list[int]) -> dict[int, float]:
        """Log-probabilities for those of the photos that are still in a folder."""
        scores: dict[int, float] = {}
        for found, run in self._execute(self.derived.store.with_files(ids)):
            scores |= zip(found, run(self.program).tolist(), strict=True)
            if len(self._kept) + len(found) <= LARGEST_BATCH:
                self._kept.update({photo: (run, at) for at, photo in enumerate(found)})
        return scores

    def executions(self, ids: list[int]) -> Iterator[tuple[int, Execution, int]]:
        """Each photo with an execution and its place in that, which is the search's own where that was kept."""
        yield from ((photo, *self._kept[photo]) for photo in ids if photo in self._kept)
        for found, run in self._execute([photo for photo in ids if photo not in self._kept]):
            yield from ((photo, run, at) for at, photo in enumerate(found))

    def _floor(self, scores: dict[int, float]) -> float:
        """What a photo must beat to be listed."""
        floor = -math.inf if self.near else LOG_MATCH - TIE
        if self.top and len(scores) >= self.top:
            return max(floor, HOPELESS, sorted(scores.values())[-self.top] + TIE)
        return floor

    def _by_bound(self, bounds: list[np.ndarray]) -> dict[int, float]:
        """Run candidates until no remaining bound can beat the floor, which gives what running them all would."""
        limit, size = 2 * LARGEST_BATCH, max(FIRST_BATCH, min(self.top or LARGEST_BATCH, LARGEST_BATCH))
        scores, seen = dict[int, float](), np.zeros(0, np.int64)
        while True:
            ids, most = self._best(bounds, limit)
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

    def nearest(self, look: np.ndarray, limit: int) -> np.ndarray:
        """The photos that best join a look with what the stored concepts say."""
        return self._nearest(look, self._bounds(hopeful=True), limit)

    def _nearest(self, look: np.ndarray, hopes: list[np.ndarray], limit: int) -> np.ndarray:
        least, parts = self._best(hopes, 2 * limit)[1].min(initial=PLAUSIBLE), []
        for shard, hope in zip(self._shards, hopes, strict=True):
            rows, products = shard.vectors.nearest(look, 2 * limit, hope >= least)
            parts.append((shard.photos.ids[rows], LOOK_WEIGHT * products + hope[rows]))
        return largest(parts, limit)[0]

    def _by_look(self, hopes: list[np.ndarray], look: np.ndarray, size: int) -> dict[int, float]:
        """Approximate. While the list is not full, it goes on for as long as the furthest candidates hold matches."""
        fewest = max(FEWEST_CANDIDATES, STEPS_RUN // len(set(self.program.walk())))
        limit = min(max(fewest, RUN_IN_FULL * SHRINKS_FROM**2 // size**2), RUN_IN_FULL)
        limit, scores, seen = max(limit, 3 * self.top) if self.top else RUN_IN_FULL, dict[int, float](), set[int]()
        while True:
            ids = self._nearest(look, hopes, limit).tolist()
            scores |= self.score([photo for photo in ids if photo not in seen])
            seen.update(ids)
            listed = sum(self.near or score >= LOG_MATCH for score in scores.values())
            furthest = max((scores[photo] for photo in ids[3 * len(ids) // 4 :] if photo in scores), default=0)
            wanting = self.near or furthest >= LOG_MATCH
            if len(ids) < limit or not wanting or (self.top and listed >= self.top):
                return scores
            limit *= 2

    def _look(self) -> np.ndarray | None:
        if self.taught_look is not None:
            return unit(self.taught_look.numpy())
        wanted, denied = [*_wanted_phrases(self.program)], (n for n in self.program.walk() if isinstance(n, p.Not))
        phrases = wanted or [phrase for node in denied for phrase in _wanted_phrases(node.truth)]
        if not phrases or not self.derived.columns.by_look:
            return None
        text_encoder().begin(phrases + phrases_for(self.program, self.derived.labels))  # they run beside the scan
        return unit(text_encoder().encode(phrases).sum(0)) * (1 if wanted else -1)  # "no hats": the least like a hat

    def _scores(self) -> dict[int, float]:
        is_large = sum(len(shard.photos.ids) for shard in self._shards) > RUN_IN_FULL
        if is_large and not self.is_stored and (look := self._look()) is not None:
            hopes = self._bounds(hopeful=True)
            size = sum(int(np.isfinite(hope).sum()) for hope in hopes)
            if size > RUN_IN_FULL:
                return self._by_look(hopes, look, size)
        return self._by_bound(self._bounds())

    def run(self) -> list[tuple[int, float]]:
        """Photo ids with their probabilities, best first."""
        scores = self._scores()
        ranked = sorted(scores, key=lambda photo: (-scores[photo], photo))
        ranked = [photo for photo in ranked if self.near or scores[photo] >= LOG_MATCH][: self.top]
        hopeful = [photo for photo in ranked if scores[photo] > HOPELESS]
        if self.top and hopeful != ranked and (fewer := _with_fewer(self.program)) != self.program:
            # Four cars cannot be five any more than none can, but they are the nearer miss.
            ranked = [*dict.fromkeys(hopeful + [photo for photo, _ in replace(self, program=fewer).run()])][: self.top]
            return [(photo, math.exp(scores[photo]) if k < len(hopeful) else 0.0) for k, photo in enumerate(ranked)]
        return [(photo, math.exp(scores[photo])) for photo in ranked]
