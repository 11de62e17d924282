"""Turns searches of a library into results that show their evidence."""

import math
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import torch

from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.concepts.nouns import within_counting
from nscl_nl.concepts.taught import TaughtSearch, region_at
from nscl_nl.errors import UserError
from nscl_nl.evidence import videos
from nscl_nl.evidence.faces import FACES
from nscl_nl.evidence.sources import details_of, source_named, to_make
from nscl_nl.executor import Execution
from nscl_nl.explanation import Explanation, Found, Step
from nscl_nl.index.candidates import Candidates
from nscl_nl.index.derived import Derived
from nscl_nl.index.people import faces_note
from nscl_nl.index.results import Hit, Results, Scope, Sort, hit_at, in_order
from nscl_nl.index.scenes import Scenes
from nscl_nl.index.search import LOG_MATCH, Search
from nscl_nl.index.store import DETECTIONS, Store, Version
from nscl_nl.index.terms import Terms
from nscl_nl.media.formats import MOST_FRAMES
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import conjuncts, in_words
from nscl_nl.parsers.parser import Reading
from nscl_nl.scene import Box, PhotoScene

LIKE_A_PHOTO, LIKE_A_PART = 96, 2000  # candidates; the index has whole-photo vectors, which only hint at a part

Layouts = Iterable[Mapping[str, Version]]


def _with_evidence(hit: Hit, explanation: Explanation, program: p.Program) -> Hit:
    objects, relations = explanation.evidence(program)
    instances, details = explanation.instances(program), details_of(explanation.scene)
    return replace(hit, objects=objects, relations=relations, instances=instances, details=details)


def _runnable(reading: Reading, concepts: TaughtSearch, labels: Sequence[str]) -> tuple[p.Truth, list[str]]:
    assert isinstance(reading.program, p.Truth)
    return within_counting(concepts.as_taught(reading.program), lambda noun: concepts.can_count(noun, labels))


class Finder:
    """While a change of detector is half done, each photo is searched as the detector that saw it last saw it."""

    def __init__(self, store: Store, concepts: ConceptFile, scenes: Scenes) -> None:
        self._store, self._file, self._model, self._scenes = store, concepts, concepts.model, scenes
        self._derived: dict[Version, Derived] = {}
        self._lock = threading.Lock()

    def _concepts(self) -> TaughtSearch:
        return TaughtSearch(self._model.for_search, self._store.words.meanings())

    def _indexes(self, layouts: Layouts) -> list[Derived]:
        """One for each detector that has photos here, the one in use first."""
        wanted = self._scenes.perception
        detectors = {layout[DETECTIONS] for layout in layouts if DETECTIONS in layout}
        if not detectors:
            raise UserError(f"The library {self._store.folder} is damaged; run `nscl index` to mend it")
        usable = sorted(filter(self._scenes.can_read, detectors), key=lambda each: (each.perception != wanted, each.id))
        if not usable:
            raise UserError(f"{self._file.path} reads {wanted}; first run: nscl index --concepts {self._file.path}")
        with self._lock:
            self._derived = {each: self._derived.get(each) or Derived(self._store, self._file, each) for each in usable}
            return list(self._derived.values())

    def _check(self, top: int | None, scope: Scope) -> None:
        if top is not None and top < 1:
            raise UserError(f"The number of results must be at least 1, not {top}")
        if scope.folder and not self._store.files.has_photos(scope.real_folder):
            raise UserError(f"The library has no photos in {scope.folder}")

    def _layer_notes(self, program: p.Truth, layouts: Layouts) -> Iterator[str]:
        """What the layers that a search depends on could not tell it."""
        named = dict.fromkeys(fact.source for fact in p.facts_in(program))
        if any(meaning.kind_of == "person" for meaning in self._concepts().names_in(program).values()):
            named[FACES] = None
            yield from filter(None, [faces_note(self._store)])
        perception = self._scenes.perception
        wanted = self._store.wanted_versions(perception)
        for layout in layouts:
            lacking = to_make({name: each.version for name, each in layout.items()}, wanted)
            if DETECTIONS not in layout:
                yield "Some photos were left out, since what is stored of them is damaged; `nscl index` mends that."
            elif layout[DETECTIONS].perception != perception:
                other = layout[DETECTIONS]
                fate = "were searched as seen by" if self._scenes.can_read(other) else "were left out, as seen only by"
                yield f"Some photos {fate} {other.perception}; `nscl index` goes on with the change to {perception}."
                lacking = tuple(name for name in lacking if name not in layout)
            for source in map(source_named, lacking if DETECTIONS in layout else ()):
                if source.is_read_by_concepts or source.name in named:
                    state = "have older" if source.name in layout else "still lack their"
                    yield f"Some photos {state} {source.description}; `nscl index` brings them up to date."
        for source in map(source_named, named):
            if source.blank_note and self._store.count_blank(source.name, most=1):
                yield source.blank_note
        terms = Terms(self._store)
        for fact in (truth for truth in conjuncts(program) if isinstance(truth, p.Fact)):
            groups = source_named(fact.source).terms_needed(fact.claim, terms) or ()
            if not all(any(terms.has(fact.source, term) for term in group) for group in groups):
                yield f"The library knows of no photo {fact.claim}."

    @torch.inference_mode()
    def score(self, reading: Reading, scene: PhotoScene) -> float:
        concepts = self._concepts()
        return math.exp(Execution(concepts, Batch([scene]))(_runnable(reading, concepts, scene.profile.labels)[0]))

    def _hits(self, search: Search, explain: bool, sort: Sort) -> list[Hit]:
        scores = dict(search.run() if sort == "score" else search.run_by_date(sort))
        paths, hits = self._store.files.paths(list(scores), search.scope.real_folder), {}
        for photo, run, at in search.executions(list(paths)):
            hit = hit_at(paths[photo], scores[photo], run.batch.scenes[at], photo)
            hits[photo] = _with_evidence(hit, Explanation(run, at), search.program) if explain else hit
        return [hits[photo] for photo in scores if photo in hits]

    @torch.inference_mode()
    def search(
        self, reading: Reading, top: int | None, near: bool, scope: Scope, explain: bool, sort: Sort, exact: bool
    ) -> Results:
        self._check(top, scope)
        if sort not in get_args(Sort):
            raise UserError(f"Results are sorted by one of {', '.join(get_args(Sort))}, not {sort!r}")
        concepts, revision, layouts = self._concepts(), self._store.revision(), self._store.layouts().values()
        main, *others = self._indexes(layouts)
        program, notes = _runnable(reading, concepts, main.labels)
        searches = [Search(main, concepts, program, scope, top, near, exact)]
        for other in others:
            with suppress(UserError):  # the detector on its way out may not count what the new one does
                its_program = _runnable(reading, concepts, other.labels)[0]
                searches.append(replace(searches[0], derived=other, program=its_program))
        hits = [hit for search in searches for hit in self._hits(search, explain, sort)]
        if self._store.revision() != revision:  # the search itself may have met a damaged photo
            layouts = self._store.layouts().values()
        notes = list(dict.fromkeys([*notes, *self._layer_notes(scope.narrowing(program), layouts)]))
        listed = tuple(in_order(hits, sort)[:top])
        is_exact = all(search.is_exact for search in searches)
        return Results("", program, in_words(program), listed, reading.unused, (*notes,), reading.corrections, is_exact)

    @torch.inference_mode()
    def similar(self, photo: Path, scene: PhotoScene, box: Box | None, top: int, scope: Scope) -> Results:
        """The score is a cosine about the mean of ordinary photos, so unrelated ones come out near zero."""
        self._check(top, scope)
        example, region = Batch([scene]), region_at(scene, box) if box else 0
        mean = self._model.space.means[int(region == 0)]
        vector = torch.nn.functional.normalize(example.vectors(torch.tensor([region]))[0] - mean, dim=0)
        enough = top * MOST_FRAMES if Terms(self._store).has(videos.NAME, videos.TERM) else top
        limit, hits = max(LIKE_A_PART if region else LIKE_A_PHOTO, 2 * enough), []
        for derived in self._indexes(self._store.layouts().values()):
            candidates = Candidates(derived, self._model.for_search, p.Exist(p.Scene()), scope)
            paths = self._store.files.paths(candidates.nearest(vector.numpy(), limit), scope.real_folder)
            for ids, batch in derived.batches(list(paths)):
                rows = (~batch.is_photo if region else batch.is_photo).nonzero()[:, 0]
                likeness = torch.zeros(len(batch.boxes))
                likeness[rows] = torch.cosine_similarity(batch.vectors(rows) - mean, vector).clamp(0, 1)
                scores, bests = batch.pad(likeness, -1).max(1)
                for at in scores.argsort(descending=True, stable=True)[:enough].tolist():
                    other, score = batch.scenes[at], float(scores[at])
                    shown = (Found("similar", other.pixels(int(bests[at])), score),) if region else ()
                    hit = hit_at(paths[ids[at]], score, other, ids[at])
                    hits.append(replace(hit, objects=shown, details=details_of(other)))
        reading = f"like a part of {photo.name}" if region else f"like {photo.name}"
        return Results(reading, None, reading, tuple(in_order(hits)[:top]))

    @torch.inference_mode()
    def explain(self, program: p.Program, hit: Hit, scene: PhotoScene) -> tuple[Hit, tuple[Step, ...]]:
        explanation = Explanation(Execution(self._concepts(), Batch([scene])))
        steps = explanation.steps(program)
        return _with_evidence(hit, explanation, program), steps

    @torch.inference_mode()
    def judge(self, reading: Reading, hit: Hit, scene: PhotoScene) -> tuple[Hit, tuple[Step, ...]]:
        program = _runnable(reading, self._concepts(), scene.profile.labels)[0]
        return self.explain(program, replace(hit, score=self.score(reading, scene)), scene)

    @torch.inference_mode()
    def bound_objects(self, reading: Reading, scene: PhotoScene) -> tuple[Found, ...]:
        concepts = self._concepts()
        program = _runnable(reading, concepts, scene.profile.labels)[0]
        return Explanation(Execution(concepts, Batch([scene]))).evidence(program)[0]

    def commonest(self, limit: int) -> list[tuple[str, int]]:
        present, counts = np.array(self._store.files.photos_in()), Counter[str]()
        for derived in self._indexes(self._store.layouts().values()):
            for shard in derived.shards():
                matches = (torch.from_numpy(shard.photos.nouns[0]) >= LOG_MATCH).numpy()
                totals = (matches & shard.is_current & np.isin(shard.photos.ids, present)).sum(1)
                counts.update(dict(zip(derived.columns.nouns, totals.tolist(), strict=True)))
        # "person" stands for "skier" too.
        found = [(noun, count) for noun, count in counts.most_common() if lexicon.noun_entry(noun).link != "narrower"]
        return [(noun, count) for noun, count in found[:limit] if count]
