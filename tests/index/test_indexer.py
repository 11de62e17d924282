"""Folders as people have them, with a stand-in for the models that records what it was asked to see."""

import hashlib
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

import made_up
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from nscl_nl.index import Library, UserError
from nscl_nl.index.indexer import Indexer
from nscl_nl.index.lock import sole_writer
from nscl_nl.index.store import Store
from nscl_nl.media.photo import open_photo
from nscl_nl.perception.perceiver import Perceiver
from nscl_nl.perception.settings import Perception
from nscl_nl.scene import Scene


class Rig(Perceiver):
    """A photo's colour seeds its scene, so each stored scene can be traced to its file."""

    labels, workers = made_up.LABELS, 2

    def __init__(self, folder):
        self.root, self.home = folder.resolve() / "photos", folder / "library"
        self.root.mkdir()
        self.home.mkdir()
        self.store, self.seen = Store(self.home), []

    def scene(self, path):
        colour = open_photo(path).image.getpixel((0, 0))[0]
        self.seen.append(colour)
        return made_up.scene(colour)

    def write(self, name, colour):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), colour).save(self.root / name, "BMP")

    def index(self, *excludes):
        return Indexer(self.store, Perception(), lambda: self, lambda *_: None).run({self.root: excludes})

    def holds(self, expected):
        ids = self.store.photos_in()
        scenes = self.store.scenes(ids)
        found = {
            str(path.relative_to(self.root)): scenes[k] for k, paths in self.store.paths(ids).items() for path in paths
        }
        assert found.keys() == expected.keys()
        assert all(found[name] == made_up.scene(colour).to_bytes() for name, colour in expected.items())


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


paths = st.sampled_from(["a.jpg", "b.JPG", "x/a.jpg", "x/y/c.png", "x y/d.jpg"])
changes = st.one_of(
    st.tuples(st.just("write"), paths, st.integers(1, 6)),
    st.tuples(st.sampled_from(["move", "copy", "delete"]), paths, paths),
    st.just(("index", None, None)),
)


@settings(max_examples=80)
@given(st.lists(changes, max_size=20))
def test_any_history_agrees_with_a_plain_model(history):
    with tempfile.TemporaryDirectory() as folder:
        rig, files, ever = Rig(Path(folder)), {"keep.jpg": 9}, set()
        rig.write("keep.jpg", 9)
        for change, name, other in [*history, ("index", None, None)]:
            if change == "write":
                rig.write(name, other)
                files[name] = other
            elif change == "index":
                report = rig.index()
                assert (report.indexed, report.indexed + report.reused) == (len(set(files.values()) - ever), len(files))
                ever |= set(files.values())
                rig.holds(files)
                assert sorted(rig.seen) == sorted(ever)
            elif name in files and change == "delete":
                (rig.root / name).unlink()
                del files[name]
            elif name in files and name != other:
                (rig.root / other).parent.mkdir(parents=True, exist_ok=True)
                (shutil.move if change == "move" else shutil.copy2)(rig.root / name, rig.root / other)
                files[other] = files.pop(name) if change == "move" else files[name]
        assert rig.store.problems() == []


@given(st.integers(0, 10_000), st.integers(0, 3), st.integers(0, 3))
def test_a_scene_survives_packing(seed, segments, features):
    scene = made_up.scene(seed, segments=segments, features=features)
    back = Scene.from_bytes(scene.to_bytes())
    assert (back.size, back.taken, back.detections) == (scene.size, scene.taken, scene.detections)
    assert all((getattr(back, name) == value).all() for name, value in vars(scene).items() if hasattr(value, "shape"))


def test_a_messy_folder(rig):
    kept = {
        "new\nline.jpg": 1,
        "\U0001f415 dog.JPEG": 2,
        os.fsdecode(b"caf\xe9.jpg"): 3,
        "no-extension": 4,
        "raw/a.jpg": 5,
    }
    hidden = (
        ".hidden.jpg",
        "._a.jpg",
        "@eaDir/a.jpg",
        "#recycle/a.jpg",
        "__MACOSX/a.jpg",
        "Screenshots/a.jpg",
        "raw/a.tmp.png",
        "lib/a.jpg",
    )
    for name, colour in {**kept, **dict.fromkeys(hidden, 7)}.items():
        rig.write(name, colour)
    for name, content in {
        "empty.jpg": "",
        "broken.jpg": "oops",
        "clip.MOV": "film",
        "notes.txt": "hi",
        "lib/library.sqlite": "",
    }.items():
        (rig.root / name).write_text(content)
    for name, target in {"loop": rig.root, "up": rig.root.parent, "dangling.jpg": "gone", "self": "self"}.items():
        (rig.root / name).symlink_to(target)
    os.mkfifo(rig.root / "pipe.jpg")
    for _ in range(2):
        report = rig.index("screenshots", "*.tmp.*")
        rig.holds(kept)
        assert {item.path.name: item.reason for item in report.skipped} == {
            "empty.jpg": "the file is empty",
            "broken.jpg": "damaged, or not in a photo format",
            "clip.MOV": "a video",
            "dangling.jpg": "a link that leads nowhere",
            "self": "a link that leads nowhere",
            "pipe.jpg": "not a regular file",
        }


def test_an_unreadable_folder_keeps_its_photos(rig, monkeypatch):
    rig.write("locked/a.jpg", 1)
    rig.index()
    rig.write("b.jpg", 2)
    scandir = os.scandir

    def refusing(path):
        if path.endswith(b"locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        assert [item.path.name for item in rig.index().skipped] == ["locked"]
    rig.holds({"locked/a.jpg": 1, "b.jpg": 2})
    assert rig.index().skipped == []


def test_an_unplugged_drive_keeps_its_scenes_until_told(rig):
    rig.write("a.jpg", 1)
    rig.index()
    rig.root.rename(rig.root.with_name("away"))
    assert rig.index().unplugged == [rig.root]
    rig.root.mkdir()
    assert rig.index().unplugged == [rig.root]
    rig.holds({"a.jpg": 1})
    assert Library(rig.home).forget_folder(rig.root) == 1
    assert Library(rig.home).status().photos == 0


def test_a_moved_folder_leaves_no_stale_paths(rig):
    rig.write("a.jpg", 1)
    rig.index()
    rig.root = rig.root.rename(rig.root.with_name("moved"))
    assert rig.index().reused == 1
    rig.holds({"a.jpg": 1})


def test_an_edit_that_keeps_size_and_time_is_seen(rig):
    rig.write("a.jpg", 1)
    rig.index()
    before = (rig.root / "a.jpg").stat()
    rig.write("a.jpg", 2)
    os.utime(rig.root / "a.jpg", ns=(before.st_atime_ns, before.st_mtime_ns))
    rig.index()
    rig.holds({"a.jpg": 2})


def test_the_newest_come_first(rig):
    for colour, age in ((1, 200), (2, 300), (3, 100)):
        rig.write(f"{colour}.jpg", colour)
        os.utime(rig.root / f"{colour}.jpg", (age, age))
    rig.index()
    assert [paths[0].stem for paths in rig.store.paths([1, 2, 3]).values()] == ["2", "1", "3"]


def test_a_full_disk_stops_cleanly_and_resumes(rig):
    files = {f"{colour}.jpg": colour for colour in range(1, 30)}
    for name, colour in files.items():
        rig.write(name, colour)
    rig.store._rows("PRAGMA max_page_count = 30")
    with pytest.raises(UserError, match="free some space"):
        rig.index()
    rig.store.close()
    assert 0 < rig.index().indexed < len(files)
    rig.holds(files)


def test_a_second_writer_is_told_who_holds_the_library(library, photos):
    with sole_writer(library.path):
        with pytest.raises(UserError, match=f"process {os.getpid()}"):
            Library(library.path).index(photos)
        assert Library(library.path).search("a cat").hits


def test_other_models_are_never_mixed_in(library, photos):
    with pytest.raises(UserError, match="start another library"):
        Library(library.path, detector="someone/another-detector").index(photos)
    assert library.status().photos == 6


def test_a_newer_library_is_refused_untouched(library, photos):
    file = library.path / "library.sqlite"
    (connection := sqlite3.connect(file)).execute("PRAGMA user_version = 99")
    connection.close()
    before = hashlib.sha256(file.read_bytes()).digest()
    with pytest.raises(UserError, match="newer nscl-nl"):
        library.index(photos)
    assert hashlib.sha256(file.read_bytes()).digest() == before
