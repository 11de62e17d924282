"""FAISS's candidates against running the program on every photo, with the shipped concepts on made-up scenes."""

import math

import made_up
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nscl_nl.concepts.file import ConceptFile
from nscl_nl.index import Scope, derived, search
from nscl_nl.index.store import Store
from nscl_nl.parsers import program as p
from nscl_nl.perception.settings import Perception

PHOTOS = 250
nouns = st.sampled_from([*made_up.LABELS, "sofa", "man"])
programs = made_up.truths(made_up.sets(nouns, st.sampled_from([*made_up.DIRECTIONS, "on", "with"])))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("made-up"))
    store.record_perception(Perception(), made_up.LABELS)
    for seed in range(PHOTOS):
        scene = made_up.scene(seed)
        store.set_file(b"/%d.jpg" % seed, (0, 0, 0), store.add_photo(b"%d" % seed, scene.taken, scene.to_bytes()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(derived, "SHARD", 100)
        patch.setattr(search, "FIRST_BATCH", 4)
        patch.setattr(search, "LARGEST_BATCH", 16)
        made = derived.Derived(store, ConceptFile())
        made.update(0)
        yield made


def searching(index, program, top, near):
    return search.Search(index, index.concepts.model.for_search, program, Scope(), top, near)


@settings(max_examples=60)
@given(programs)
def test_candidates_lose_nothing(index, program):
    scores = searching(index, program, None, True).score(list(range(1, PHOTOS + 1)))
    best = [math.exp(score) for score in sorted(scores.values(), reverse=True)[:5]]
    assert [score for _, score in searching(index, program, 5, True).run()] == pytest.approx(best, abs=1e-4)
    matches = {photo for photo, score in scores.items() if score >= search.LOG_MATCH}
    assert dict(searching(index, program, None, False).run()).keys() == matches


def test_most_photos_are_never_run(index, monkeypatch):
    run, score = [], search.Search.score
    monkeypatch.setattr(search.Search, "score", lambda self, ids: run.extend(ids) or score(self, ids))
    assert len(searching(index, p.And(p.Exist(p.every("sofa")), p.Not(p.Exist(p.every("cat")))), 3, True).run()) == 3
    assert len(run) < PHOTOS / 10
