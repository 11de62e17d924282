"""The index's candidates against running the program on every photo, with the shipped concepts on made-up scenes."""

import math
from datetime import date

import made_up
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nscl_nl.concept_file import ConceptFile
from nscl_nl.index import Scope, derived, search, shard_files
from nscl_nl.index.bounds import Bounds
from nscl_nl.index.store import Store
from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language import program as p

PHOTOS = 250
nouns = st.sampled_from([*made_up.LABELS, "sofa", "man", "lighthouse"])
programs = made_up.truths(
    made_up.sets(nouns, st.sampled_from([*made_up.DIRECTIONS, "on", "with", p.Inverse("in"), p.Same("size")]))
)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("made-up"))
    versions = made_up.version_ids(store)
    for seed in range(PHOTOS):
        store.files.record(b"/%d.jpg" % seed, (0, 0, 0), store.add_photo(b"%d" % seed, made_up.layers(seed), versions))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shard_files, "SHARD", 100)
        patch.setattr(search, "FIRST_BATCH", 4)
        patch.setattr(search, "LARGEST_BATCH", 16)
        made = derived.Derived(store, ConceptFile())
        made.update(0)
        yield made


def searching(index, program, top, near, **scope):
    return search.Search(index, index.concepts.model.for_search, program, Scope(**scope), top, near)


@settings(max_examples=100)
@given(programs)
def test_candidates_lose_nothing(index, program):
    scores = searching(index, program, None, True).score(list(range(1, PHOTOS + 1)))
    concepts = index.concepts.model.for_search
    most = np.concatenate([Bounds(index.columns, shard.photos, concepts).most(program) for shard in index.shards()])
    assert (np.exp(most) >= np.exp(list(scores.values())) - 2e-6).all()
    best = [math.exp(score) for score in sorted(scores.values(), reverse=True)[:5]]
    found = [score for _, score in searching(index, program, 5, True).run()]
    assert [*found, *[0] * (5 - len(found))] == pytest.approx(best, abs=1e-4)  # a date leaves photos out altogether
    matches = {photo for photo, score in scores.items() if score >= search.LOG_MATCH}
    assert dict(searching(index, program, None, False).run()).keys() == matches


@pytest.mark.parametrize(
    "text", ["a sofa but no cat", "a dog left of a cat", "exactly two cars", "more cats than dogs", "a dog in 2019"]
)
def test_most_photos_are_never_run(index, monkeypatch, text):
    run, score = [], search.Search.score
    monkeypatch.setattr(search.Search, "score", lambda self, ids: run.extend(ids) or score(self, ids))
    assert len(searching(index, read_search(text)[0].program, 3, True).run()) == 3
    assert len(run) < PHOTOS / 5


def test_other_words_take_their_candidates_from_inside_the_scope(index, monkeypatch):
    program, since = read_search("a striped lighthouse")[0].program, date(2019, 1, 1)
    exact = dict(searching(index, program, None, True, since=since).run())
    monkeypatch.setattr(search, "RUN_IN_FULL", 10)
    found = searching(index, program, 3, True, since=since).run()
    assert len(found) == 3
    assert all(made_up.scene(photo - 1).taken.year >= 2019 for photo in exact)
    assert [score for _, score in found] == pytest.approx([exact[photo] for photo, _ in found], rel=1e-3)
    assert dict(searching(index, program, None, True, since=since).run()).keys() == exact.keys()


def test_a_search_for_what_is_absent_runs_few_photos(index, monkeypatch):
    run, score = [], search.Search.score
    monkeypatch.setattr(search.Search, "score", lambda self, ids: run.extend(ids) or score(self, ids))
    monkeypatch.setattr(search, "RUN_IN_FULL", 10)
    assert len(searching(index, read_search("photos with no lighthouse")[0].program, 3, False).run()) == 3
    assert len(run) < PHOTOS / 10


def test_new_and_forgotten_photos_touch_only_their_shard(index):
    files = {file.name: file.stat().st_mtime_ns for file in index.store.folder.rglob("*.npy")}
    index.store.add_photo(b"new", made_up.layers(1000), made_up.version_ids(index.store))
    index.update()
    changed = [f.name for f in index.store.folder.rglob("*.npy") if f.stat().st_mtime_ns != files[f.name]]
    assert (len(files), changed) == (3, ["2.npy"])
    shard_files.drop_shards(index.store.folder, index.store.discard(None))
    assert sorted(file.name for file in index.store.folder.rglob("*.npy")) == ["0.npy", "1.npy"]
