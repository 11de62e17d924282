"""Turns searches of a library into results that show their evidence."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.concepts.nouns import within_counting
from nscl_nl.concepts.taught import TaughtSearch, region_at
from nscl_nl.errors import UserError
from nscl_nl.executor import Execution
from nscl_nl.explanation import Explanation, Found, Step
from nscl_nl.index.candidates import Candidates
from nscl_nl.index.derived import Derived
from nscl_nl.index.results import Hit, Results
from nscl_nl.index.search import LOG_MATCH, Search
from nscl_nl.index.store import Scope, Store
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.readings import ANY_PHOTO
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import in_words
from nscl_nl.parsers.parser import Reading
from nscl_nl.scene import Box, Scene

LIKE_A_PHOTO, LIKE_A_PART = 96, 2000  # candidates; the index has whole-photo vectors, which only hint at a part


class Finder:
    def __init__(self, store: Store, concepts: ConceptFile) -> None:
        self.store, self.model = store, concepts.model
        self.derived = Derived(store, concepts)

    def _concepts(self) -> TaughtSearch:
        return TaughtSearch(self.model.for_search, self.store.words())

    def _check(self, top: int | None, scope: Scope) -> None:
        if top is not None and top < 1:
            raise UserError(f"The number of results must be at least 1, not {top}")
        if not self.store.has_photos():
            raise UserError(f"The library {self.store.path.parent} has no photos; add some with: nscl index FOLDER")
        if scope.folder and not self.store.has_photos(scope.folder):
            raise UserError(f"The library has no photos in {scope.folder}")

    def _runnable(self, reading: Reading, concepts: TaughtSearch) -> tuple[p.Truth, list[str]]:
        assert isinstance(reading.program, p.Truth)
        return within_counting(reading.program, lambda noun: concepts.can_count(noun, self.derived.labels))

    @torch.inference_mode()
    def score(self, reading: Reading, scene: Scene) -> float:
        concepts = self._concepts()
        return math.exp(Execution(concepts, Batch([scene], self.derived.labels))(self._runnable(reading, concepts)[0]))

    @torch.inference_mode()
    def search(self, reading: Reading, top: int | None, near: bool, scope: Scope, explain: bool) -> Results:
        self._check(top, scope)
        concepts = self._concepts()
        program, notes = self._runnable(reading, concepts)
        search = Search(self.derived, concepts, program, scope, top, near)
        scores = dict(search.run())
        paths, hits = self.store.paths(list(scores), scope.folder), {}
        for photo, run, at in search.executions(list(paths)):
            scene, evidence = run.batch.scenes[at], Explanation(run, at).evidence(program) if explain else ((), ())
            hits[photo] = Hit(tuple(paths[photo]), scores[photo], scene.size, scene.taken, *evidence)
        dated = scope.since or scope.until or any(isinstance(node, p.Taken | p.TakenInMonth) for node in program.walk())
        if dated and self.store.has_undated():
            notes.append("Some of the library's photos have no capture date, and so lie in no date range.")
        ranked = tuple(hits[photo] for photo in scores if photo in hits)
        return Results("", program, in_words(program), ranked, reading.unused, tuple(notes))

    @torch.inference_mode()
    def similar(self, photo: Path, scene: Scene, box: Box | None, top: int, scope: Scope) -> Results:
        """The score is a cosine about the mean of ordinary photos, so unrelated ones come out near zero."""
        self._check(top, scope)
        example, region = Batch([scene], self.derived.labels), region_at(scene, box) if box else 0
        mean = self.model.space.means[int(region == 0)]
        vector = torch.nn.functional.normalize(example.vectors(torch.tensor([region]))[0] - mean, dim=0)
        limit = max(LIKE_A_PART if region else LIKE_A_PHOTO, 2 * top)
        near = Candidates(self.derived, self.model.for_search, ANY_PHOTO, scope).nearest(vector.numpy(), limit)
        paths, hits = self.store.paths(near, scope.folder), []
        for ids, batch in self.derived.batches(list(paths)):
            rows = (~batch.is_photo if region else batch.is_photo).nonzero()[:, 0]
            likeness = torch.zeros(len(batch.boxes))
            likeness[rows] = torch.cosine_similarity(batch.vectors(rows) - mean, vector).clamp(0, 1)
            scores, bests = (each.tolist() for each in batch.pad(likeness, -1).max(1))
            for number, other, score, best in zip(ids, batch.scenes, scores, bests, strict=True):
                shown = (Found("similar", other.pixels(best), score),) if region else ()
                hits.append(Hit(tuple(paths[number]), score, other.size, other.taken, shown))
        reading = f"like {'a part of ' * bool(region)}{photo.name}"
        return Results(reading, None, reading, tuple(sorted(hits, key=lambda hit: -hit.score)[:top]))

    @torch.inference_mode()
    def explain(self, program: p.Program, hit: Hit, scene: Scene) -> tuple[Hit, tuple[Step, ...]]:
        explanation = Explanation(Execution(self._concepts(), Batch([scene], self.derived.labels)))
        steps, (objects, relations) = explanation.steps(program), explanation.evidence(program)
        return replace(hit, objects=objects, relations=relations), steps

    def commonest(self, limit: int) -> list[tuple[str, int]]:
        nouns, present = list(self.derived.columns.nouns), np.array(self.store.photos_in())
        counts = np.zeros(len(nouns), int)
        for photos in (shard.photos for shard in self.derived.shards()):
            counts += ((torch.from_numpy(photos.nouns[0]) >= LOG_MATCH).numpy() & np.isin(photos.ids, present)).sum(1)
        counts[[lexicon.noun_entry(noun).link == "narrower" for noun in nouns]] = 0  # "person" stands for "skier" too
        return [(nouns[k], int(counts[k])) for k in np.argsort(-counts, kind="stable")[:limit] if counts[k]]
