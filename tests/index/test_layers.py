"""Layers that come, change and go, on a library that exists."""

import os
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import made_up
import numpy as np
import pytest
from made_up import MadeUpDates
from PIL import Image

from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.evidence import sources
from nscl_nl.evidence.regions import Regions
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.evidence.source import PixelSource
from nscl_nl.index import Library, UserError, shard_files
from nscl_nl.index.derived import Derived
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.tables import table
from nscl_nl.perception.models import Models
from nscl_nl.perception.settings import ENCODER, Perception
from nscl_nl.scene import Profile

RELEASED = Path(__file__).parents[1] / "released"
ANY_DOG = 'Exist(Filter(Scene(), "dog"))'


class Darkness(PixelSource[bool]):
    """All that a new source of evidence takes."""

    name, description, in_first_pass = "darkness", "brightness", False

    def version(self, perception):
        return "1"

    def extract(self, photo, layers, models):
        return b"dark" if np.mean(photo.image) < 60 else b""

    def unpack(self, packed):
        return bool(packed)

    def rules(self, vocabulary):
        def read(text, today):
            rest, found = re.subn(r"\bunderexposed\b", "", text)
            return rest, [p.Fact(self.name, "underexposed")] * found

        return (read,)

    def fact(self, claim, values):
        return np.where([bool(value) for value in values], 0.0, -np.inf)


@pytest.fixture
def no_detector(monkeypatch):
    monkeypatch.setattr(Models, "_load_detector", lambda self: pytest.fail("the detector was loaded"))


def add_source(monkeypatch, source):
    monkeypatch.setattr(sources, "SOURCES", (*sources.SOURCES, source))


def stems(results):
    return {hit.path.stem for hit in results.hits}


def test_a_new_source_is_filled_in_on_a_library_of_format_1(tmp_path, monkeypatch, no_detector):
    """The fixture's photos are not kept, so two others take their place, under their keys."""
    (folder := tmp_path.resolve() / "photos").mkdir()
    record = sqlite3.connect(shutil.copy(RELEASED / "library-1.sqlite", tmp_path / "library.sqlite"))
    keys = dict(record.execute("SELECT path, key FROM files JOIN photos ON photo = id"))
    record.close()
    for name, grey in (("coffee.jpg", 20), ("chelsea.png", 200)):
        Image.new("L", (32, 32), grey).save(folder / name)
    monkeypatch.setattr("nscl_nl.media.photo.content_key", lambda path: keys[b"/photos/" + os.fsencode(path.name)])
    monkeypatch.setattr(Regions, "version", lambda *_: f"1 {ENCODER}")  # the fixture's own, so that they stay
    add_source(monkeypatch, Darkness())
    library = Library(tmp_path)

    before = library.search("underexposed photos")
    assert (before.hits, before.notes) == (
        (),
        ("Some photos still lack their brightness; `nscl index` brings them up to date.",),
    )
    assert not any("brightness" in note for note in library.search("a cup").notes)
    report = library.index(folder)
    assert (report.indexed, report.reused, report.filled) == (0, 2, 2)
    results = library.search("a spoon right of a cup, underexposed")
    assert [hit.paths for hit in results.hits] == [(folder / "coffee.jpg",)]
    assert "underexposed" in results.reading
    assert results.notes == ()
    assert stems(library.search("underexposed cats")) == set()
    assert stems(library.search('Not(Fact("darkness", "underexposed"))')) == {"chelsea"}


def test_a_photo_can_be_searched_before_its_later_layers_are_made(rig, monkeypatch):
    add_source(monkeypatch, Darkness())
    rig.made = lambda colour: made_up.layers(colour) | {"darkness": b"dark"}
    for colour in (1, 2, 3):
        rig.write(f"{colour}.jpg", colour)

    def stop_in_the_later_pass(done, total):
        if done > 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rig.scan(".", progress=stop_in_the_later_pass)
    assert len(rig.library.search("Exist(Scene())").hits) == 3
    assert len(rig.library.search("underexposed").hits) == 1
    assert rig.library.status().unfinished == {"darkness": 2}
    assert rig.scan().filled == 2
    assert len(rig.library.search("underexposed").hits) == 3


def test_a_changed_layer_refreshes_the_search_index(rig, monkeypatch):
    """Photo 3 has no date at first. One drive is unplugged meanwhile, and keeps its older layer."""
    for colour in range(1, 10):
        rig.write(f"{'home' if colour == 3 else 'drive'}/{colour}.jpg", colour)
    rig.scan("home", "drive")
    assert stems(rig.library.search("in 2019")) == {"4"}
    (rig.root / "drive").rename(rig.root / "away")
    monkeypatch.setattr(MadeUpDates, "version", lambda *_: "better")
    rig.made = lambda colour: {"dates": b"2019-03-01T00:00:00"}
    report = rig.scan()
    assert (report.indexed, report.filled, report.unfinished) == (0, 1, 8)
    for library in (rig.library, Library(rig.home)):
        results = library.search("in 2019")
        assert stems(results) == {"3", "4"}
        assert "Some photos have older capture dates" in results.notes[0]
        assert len(library.search("Exist(Scene())").hits) == 9


def test_better_regions_need_no_detector(library, photos, monkeypatch, no_detector):
    before = library.search("a cat")
    monkeypatch.setattr(Regions, "version", lambda *_: "better")
    assert library.search("a cat").hits == before.hits
    assert "older region vectors" in library.search("a cat").notes[0]
    assert library.index().filled == 6
    assert library.search("a cat") == before


def test_the_scene_cache_makes_only_the_layers_that_it_lacks(photos, tmp_path, monkeypatch):
    monkeypatch.setattr("nscl_nl.evidence.scene_cache.cache_folder", lambda: tmp_path)
    photo = photos / "coffee.png"
    (first := SceneCache(Perception())).fill([photo])
    monkeypatch.setattr(Darkness, "is_read_by_concepts", True)
    add_source(monkeypatch, Darkness())
    monkeypatch.setattr(Models, "shared", lambda *_: pytest.fail("a model was loaded"))
    (second := SceneCache(Perception())).fill([photo])
    assert second[photo].layers["darkness"] is False
    assert (second[photo].codes == first[photo].codes).all()
    assert second.file_of(photo) != first.file_of(photo)


def test_every_photo_stays_searchable_while_the_detector_changes(rig, monkeypatch):
    """The new detector has over 100 classes, of which the dog is the last."""
    needy = Darkness()
    needy.needs = ("detections",)
    add_source(monkeypatch, needy)
    rig.made = lambda colour: made_up.layers(colour, objects=6) | {"darkness": b"dark"}
    for colour in range(1, 9):
        rig.write(f"{colour}.jpg", colour)
    rig.index()

    def seen_anew(colour):
        layers = made_up.layers(colour, objects=1)
        found = sources.source_named("detections").unpack(layers["detections"])
        found = found._replace(class_ids=[[299, 0, 1]], class_scores=[[0.99, 0, 0]])
        return layers | {"detections": made_up.detections.pack(found), "darkness": b""}

    def stop(done, total):
        if done == 3:
            raise KeyboardInterrupt

    others = sorted({*ConceptFile().stored_nouns, *(row[0] for row in table("classes"))} - {"dog"})
    assert len(others) > 100
    labels = (*others, *[""] * (299 - len(others)), "dog")
    rig.perception, rig.profile, rig.made = Perception("another"), Profile(labels, False, 0.5), seen_anew
    with pytest.raises(KeyboardInterrupt):
        rig.scan(progress=stop)
    results = rig.library.search("Exist(Scene())")
    assert len(results.hits) == 8
    assert "goes on with the change to another" in results.notes[0]
    assert len(rig.library.search("underexposed").hits) == 5  # what needed the old detections has gone with them
    assert rig.library.perception == rig.perception
    assert rig.scan().indexed == 5
    assert rig.library.search(ANY_DOG, near=True).notes == ()
    assert "dog" in Derived(rig.store, ConceptFile()).columns.classes
    assert rig.library.check() == []


def test_a_mistyped_detector_loses_nothing(library, tmp_path):
    before = library.search("a cat")
    with pytest.raises(UserError):
        Library(library.path, detector=str(tmp_path)).index()
    assert library.search("a cat") == before
    assert library.index().indexed == 0


def test_an_uncalibrated_box_is_as_likely_as_not_at_its_threshold():
    scene = replace(made_up.scene(1, objects=2), profile=Profile(made_up.LABELS, False, 0.75))
    scene.class_ids[:], scene.class_scores[:, 0] = [1, 0, 2], [0.75, 0.5]
    batch = Batch([scene])
    assert batch.plainly_detected("dog").exp().tolist() == pytest.approx([0.5, 0.5, 0.25, 0, 0], abs=1e-6)
    assert batch.plainly_detected("car").exp().max() < 1e-6


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ('Fact("moon", "full")', "no source"),
        ('Fact("dates", "soon")', "write it as"),
        ('Fact("regions", "x")', "no facts"),
    ],
)
def test_a_fact_that_no_source_reads_is_one_line(rig, program, cause):
    rig.write("a.jpg", 1)
    rig.index()
    with pytest.raises(UserError, match=cause):
        rig.library.search(program)


def test_searches_in_several_threads_agree_while_photos_arrive(rig):
    for colour in range(1, 41):
        rig.write(f"{colour}.jpg", colour)
    rig.index()
    texts = [ANY_DOG, 'Exactly(Filter(Scene(), "cat"), 1)', 'Taken("2016-01-01", "2019-12-31")'] * 6

    def scores(library, text):
        return {hit.path.stem: hit.score for hit in library.search(text, top=None, near=True, explain=False).hits}

    before = {text: scores(Library(rig.home), text) for text in set(texts)}
    for colour in range(41, 61):
        rig.write(f"{colour}.jpg", colour)
    with ThreadPoolExecutor(4) as pool:
        indexing = pool.submit(rig.index)
        during = list(pool.map(lambda text: scores(rig.library, text), texts))
    assert indexing.result().indexed == 20
    for text, found in zip(texts, during, strict=True):
        assert {stem: found[stem] for stem in before[text]} == pytest.approx(before[text], abs=1e-4)
    assert scores(rig.library, ANY_DOG).keys() == set(map(str, range(1, 61)))


def test_concept_files_keep_their_own_indexes_but_not_for_ever(rig, monkeypatch):
    rig.write("a.jpg", 1)
    rig.index()
    monkeypatch.setattr(shard_files, "INDEXES_KEPT", 2)
    made = []
    for age, name in enumerate(("first", "second", "third")):
        monkeypatch.setattr(ConceptFile, "search_fingerprint", name)
        Derived(rig.store, ConceptFile()).shards()
        (folder,) = {*rig.home.glob("derived/*")} - {*made}
        os.utime(folder, (folder.stat().st_mtime - 100 + age,) * 2)
        made.append(folder)
        assert {*rig.home.glob("derived/*")} == {*made[-2:]}
