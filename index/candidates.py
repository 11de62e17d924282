"""The order in which a program's photos are worth running: by their bounds, or by their look."""

import math
from collections.abc import Collection, Iterable

import faiss
import numpy as np

from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.concepts.taught import TaughtSearch
from nscl_nl.index.bounds import Bounds
from nscl_nl.index.derived import Derived, Shard
from nscl_nl.index.faces import affirmed_photos, sightings
from nscl_nl.index.results import MATCH, Scope
from nscl_nl.index.terms import filed_facts
from nscl_nl.parsers.language import program as p

PLAUSIBLE = -4.0  # a photo whose stored concepts score below this is a candidate only if too few others are
LOOK_WEIGHT = 70.0  # of a cosine against a log-probability, about as `Depicts` weighs them


def _largest(parts: Iterable[tuple[np.ndarray, np.ndarray]], limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Of several lists of ids and values, the `limit` best whose values are finite. The first of equals wins."""
    heap = faiss.ResultHeap(1, limit, keep_max=True)
    for ids, values in parts:
        if len(ids):
            heap.add_result(values[None], ids[None])
    heap.finalize()
    return heap.I[heap.I >= 0], heap.D[heap.I >= 0]


class Candidates:
    """The photos in a scope, each with the most that it can score. `hopeful` is as for `Bounds`."""

    def __init__(
        self, derived: Derived, concepts: SearchConcepts, program: p.Truth, scope: Scope, hopeful: bool = False
    ) -> None:
        program = scope.narrowing(program)
        inside = np.array(derived.store.frames_in(scope.real_folder), np.int64) if scope.folder else None
        self._filed = filed_facts(derived.store, set(p.facts_in(program)))
        taught = concepts.used_by(program, derived.labels) if isinstance(concepts, TaughtSearch) else {}
        self._affirmed = [photo for each in taught.values() for photo in affirmed_photos(derived.store, each).tolist()]
        people = sightings(derived.store, taught)
        if hopeful and isinstance(concepts, TaughtSearch):
            concepts = concepts.uncorrected()
        self._shards: list[tuple[Shard, np.ndarray]] = []  # minus infinity for a photo outside the scope
        for shard in derived.shards():
            most = Bounds(derived.columns, shard.photos, concepts, hopeful, self._filed, people).most(program).numpy()
            is_wanted = shard.is_current if inside is None else shard.is_current & np.isin(shard.photos.ids, inside)
            self._shards.append((shard, most if is_wanted.all() else np.where(is_wanted, most, -np.inf)))

    def __len__(self) -> int:
        return sum(int(np.isfinite(most).sum()) for _, most in self._shards)

    def best(self, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """The photos with the highest bounds, and those bounds."""
        return _largest(((shard.photos.ids, most) for shard, most in self._shards), limit)

    def vouched(self, facts: Collection[p.Fact]) -> tuple[np.ndarray, np.ndarray]:
        """The photos for which terms say that one of these facts may hold, with their bounds, highest first."""
        filed = [self._filed[fact] for fact in facts if fact in self._filed]
        ids = np.concatenate([np.zeros(0, np.int64), *(fact.ids[fact.scores > fact.otherwise] for fact in filed)])
        parts = [
            (shard.photos.ids, np.where(np.isin(shard.photos.ids, ids), most, -np.inf)) for shard, most in self._shards
        ]
        return _largest(parts, max(len(ids), 1))

    def affirmed(self) -> list[int]:
        """The photos in the scope that a user said show one of the program's words."""
        found = (
            shard.photos.ids[np.isin(shard.photos.ids, self._affirmed) & np.isfinite(most)]
            for shard, most in self._shards
        )
        return [photo for ids in found for photo in ids.tolist()]

    def by_day(self, newest_first: bool) -> tuple[np.ndarray, np.ndarray]:
        """The photos that could match, in the order of their days, with a key that rises. The undated come last."""
        could_match = [(shard.photos, most >= math.log(MATCH)) for shard, most in self._shards]
        ids = np.concatenate([photos.ids[wanted] for photos, wanted in could_match])
        days = np.concatenate([photos.facts["dates"][wanted] for photos, wanted in could_match])
        keys = np.where(np.isnat(days), np.inf, days.astype(float) * (-1 if newest_first else 1))
        order = keys.argsort(kind="stable")
        return ids[order], keys[order]

    def nearest(self, look: np.ndarray, limit: int) -> list[int]:
        """The photos that best join a look with what the stored concepts say."""
        least, parts = self.best(2 * limit)[1].min(initial=PLAUSIBLE), []
        for shard, most in self._shards:
            rows, products = shard.vectors.nearest(look, 2 * limit, most >= least)
            parts.append((shard.photos.ids[rows], LOOK_WEIGHT * products + most[rows]))
        return _largest(parts, limit)[0].tolist()
