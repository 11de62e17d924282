"""Layers that need no pixels, and the terms that they are filed under, with three small sources."""

import csv
import errno
import shutil
from pathlib import Path

import numpy as np
import pytest

from nscl_nl.evidence import sources
from nscl_nl.evidence.source import DerivedSource, FileSource, Mark, PathSource
from nscl_nl.index import exports, search, upkeep
from nscl_nl.index.terms import Terms
from nscl_nl.parsers.language import program as p


class Notes(PathSource[list[str]]):
    """The words of a photo's folders, and of the text file beside it."""

    name = description = "notes"

    def version(self, perception):
        return "1"

    def sidecars(self, names):
        return {name.removesuffix(".txt"): [name] for name in names if name.endswith(".txt")}

    def read(self, path):
        return " ".join([*path.relative.parent.parts, *(file.read_text() for file in path.sidecars)]).encode()

    def unpack_one(self, packed):
        return packed.decode().split()


class Length(FileSource[int]):
    name = description = "length"

    def version(self, perception):
        return "1"

    def read(self, file):
        return str(file.stat().st_size).encode()

    def unpack(self, packed):
        return int(packed or 0)


class Labels(DerivedSource[list[str]]):
    name = description = "labels"
    needs = ("notes", "length")

    def version(self, perception):
        return "1"

    def derive(self, layers):
        return " ".join(sorted({word for words in layers["notes"] for word in words})).encode()

    def unpack(self, packed):
        return packed.decode().split()

    def rules(self, vocabulary):
        def read(text, today):
            known = [word for word in text.split() if vocabulary.has(self.name, word)]
            return " ".join(word for word in text.split() if word not in known), [p.Fact(self.name, w) for w in known]

        return (read,)

    def fact(self, claim, values):
        return np.where([claim in (words or ()) for words in values], np.log(0.9), -np.inf)

    def terms(self, value):
        return value

    def terms_needed(self, claim, vocabulary):
        return [[claim]]

    def marks(self, claim, value):
        return [Mark(claim, (0, 0, 0.5, 0.25))]

    def details(self, value):
        return {"labels": value}


def add_sources(monkeypatch):
    monkeypatch.setattr(sources, "SOURCES", (*sources.SOURCES, Notes(), Length(), Labels()))


@pytest.fixture
def noted(rig, monkeypatch):
    add_sources(monkeypatch)
    rig.write("rome/a.jpg", 1)
    rig.write("oslo/b.jpg", 2)
    (rig.root / "rome/a.jpg.txt").write_text("emma")
    return rig


def labels(rig):
    hits = rig.library.search("Exist(Scene())").hits
    return {hit.path.name: " ".join(hit.details.get("labels", ())) for hit in hits}


def test_an_existing_library_is_filled_in_with_no_decode_and_no_new_search_index(rig, monkeypatch):
    rig.write("rome/a.jpg", 1)
    rig.index()
    add_sources(monkeypatch)
    revision = rig.store.revision()
    monkeypatch.setattr("PIL.Image.open", lambda *_, **__: pytest.fail("a photo was opened"))
    assert rig.library.status().unfinished == {"notes": 1, "length": 1, "labels": 1}
    assert (rig.scan().filled, rig.scan().filled, rig.seen) == (1, 0, [1])
    assert (labels(rig), rig.store.revision(), rig.library.check()) == ({"a.jpg": "rome"}, revision, [])


def test_every_path_speaks_for_a_photo_and_each_change_is_picked_up(noted):
    root = noted.root
    noted.index()
    for change, expected in (
        (lambda: (root / "rome/a.jpg.txt").write_text("emma rose"), "emma rome rose"),
        (lambda: shutil.copy(root / "rome/a.jpg", root / "oslo/a.jpg"), "emma oslo rome rose"),
        (lambda: (root / "oslo/a.jpg.txt").write_text("june"), "emma june oslo rome rose"),
        (lambda: (root / "rome/a.jpg.txt").unlink(), "june oslo rome"),
        (lambda: (root / "rome").rename(root / "pisa"), "june oslo pisa"),
        (lambda: (root / "oslo/a.jpg").unlink(), "pisa"),
    ):
        change()
        noted.scan()
        assert labels(noted) == {"a.jpg": expected, "b.jpg": "oslo"}
    assert sorted(noted.seen) == [1, 2]


def test_a_rescan_reads_only_the_photos_whose_sidecars_changed(noted, monkeypatch):
    noted.write("rome/c.jpg", 3)
    noted.index()
    read = []
    monkeypatch.setattr(Notes, "read", lambda self, path: read.append(path.file.name) or b"")
    noted.scan()
    (noted.root / "rome/c.jpg.txt").write_text("new")
    assert (noted.scan().filled, read) == (1, ["c.jpg"])


def test_names_count_from_the_outermost_indexed_folder(noted):
    noted.scan("rome")
    assert labels(noted) == {"a.jpg": "emma"}
    noted.scan(".")
    assert labels(noted)["a.jpg"] == "emma rome"
    upkeep.forget(noted.store, noted.root)
    assert labels(noted) == {"a.jpg": "emma"}


def test_an_unplugged_copy_keeps_its_say_until_it_is_forgotten(noted):
    shutil.copy(noted.root / "rome/a.jpg", noted.root / "oslo/a.jpg")
    noted.scan("rome", "oslo")
    (noted.root / "rome").rename(noted.root / "away")
    (noted.root / "oslo/a.jpg.txt").write_text("june")
    noted.scan()
    assert labels(noted)["a.jpg"] == "emma june"
    noted.library.close()
    upkeep.forget(noted.store, noted.root / "rome")
    assert labels(noted)["a.jpg"] == "june"
    assert not any(b"emma" in file.read_bytes() for file in noted.home.rglob("*") if file.is_file())


def test_a_bad_sidecar_costs_nothing_and_a_failing_disk_is_tried_again(noted, monkeypatch):
    (noted.root / "oslo/b.jpg.txt").write_bytes(b"\xff")
    read_text = Path.read_text

    def failing(file, *arguments, **options):
        if file.name == "a.jpg.txt":
            raise OSError(errno.EIO, "Input/output error")
        return read_text(file, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_text", failing)
        assert noted.index().indexed == 2
    assert labels(noted) == {"a.jpg": "", "b.jpg": ""}
    noted.scan()
    assert labels(noted)["a.jpg"] == "emma rome"


def test_a_word_is_a_fact_only_where_some_photo_has_it_and_shows_its_evidence(noted):
    noted.index()
    (hit,) = noted.library.search("emma").hits
    assert [(found.label, found.box) for found in hit.objects] == [("emma", (0, 0, 320, 120))]
    assert next(csv.DictReader(exports.as_csv([hit]).decode("utf-8-sig").splitlines()))["labels"] == "emma, rome"
    (noted.root / "rome/a.jpg").unlink()
    noted.scan()
    assert "labels" not in str(noted.library.parse("emma")[0].program)


def test_terms_spare_a_run_over_every_photo_and_reach_those_that_a_scan_would_miss(noted, monkeypatch):
    for colour in range(3, 60):
        noted.write(f"oslo/{colour}.jpg", colour)
    noted.index()
    run, score = [], search.Search.score
    monkeypatch.setattr(search.Search, "score", lambda self, ids: run.extend(ids) or score(self, ids))
    for text in ('Fact("labels", "rome")', 'Not(Fact("labels", "oslo"))'):
        assert [hit.path.name for hit in noted.library.search(text).hits] == ["a.jpg"]
    assert len(run) == 2
    monkeypatch.setattr(search, "RUN_IN_FULL", 1)
    monkeypatch.setattr(search.Search, "_by_scan", lambda *_: {})
    assert [hit.path.name for hit in noted.library.search('Or(Fact("labels", "emma"), Photo("sunset"))').hits] == [
        "a.jpg"
    ]


def test_the_vocabulary_finds_terms_within_one_letter_in_any_alphabet(noted):
    (noted.root / "rome/a.jpg.txt").write_text("stop shop top stops step atop strip spot стоп a\0b", "utf-8")
    noted.index()
    terms = Terms(noted.store)
    assert terms.near("labels", "stop") == ["atop", "shop", "step", "stop", "stops", "top"]
    assert terms.near("labels", "cтоп") == ["стоп"]  # noqa: RUF001
    assert terms.starting("labels", "stop") == ["stop", "stops"]
    assert [terms.has("labels", term) for term in ("a\0b", "a", "\ud800")] == [True, False, False]


@pytest.mark.parametrize("sort", ["date", "oldest"])
@pytest.mark.parametrize("top", [3, 25, None])
def test_sorted_by_date_the_top_are_the_first_of_all_matches(rig, monkeypatch, sort, top):
    monkeypatch.setattr(search, "FIRST_BATCH", 2)
    for colour in range(1, 41):
        rig.write(f"{colour}.jpg", colour)
    rig.index()
    text = 'AtMost(Filter(Scene(), "dog"), 0)'
    dates = [hit.taken for hit in rig.library.search(text, top=None).hits]
    expected = sorted(filter(None, dates), reverse=sort == "date") + [None] * dates.count(None)
    assert 3 < len(dates) < 40
    assert [hit.taken for hit in rig.library.search(text, top=top, sort=sort).hits] == expected[:top]
    assert [hit.taken for hit in rig.library.search(text, top=top, near=True, sort=sort).hits if hit.match] == expected[
        :top
    ]
