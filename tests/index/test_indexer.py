"""Folders as people have them, with a stand-in for the models that records what it was asked to see."""

import hashlib
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import Rig

from nscl_nl.index import Library, UserError
from nscl_nl.index.lock import sole_writer
from nscl_nl.index.store import Store

paths = st.sampled_from(["a.jpg", "b.JPG", "x/a.jpg", "x/y/c.png", "x y/d.jpg"])
changes = st.one_of(
    st.tuples(st.just("write"), paths, st.integers(1, 6)),
    st.tuples(st.sampled_from(["move", "copy", "delete"]), paths, paths),
    st.just(("index", None, None)),
)


@pytest.mark.usefixtures("made_up_sources")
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
        assert rig.library.check() == []


def test_a_messy_folder(rig):
    kept = {
        "new\nline.jpg": 1,
        "\U0001f415 dog.JPEG": 2,
        os.fsdecode(b"caf\xe9.jpg"): 3,
        "no-extension": 4,
        "raw/a.jpg": 5,
        "lib/a.jpg": 6,
        "Photos Library.photoslibrary/originals/a.jpg": 8,
    }
    hidden = (
        ".hidden.jpg",
        "._a.jpg",
        "@eaDir/a.jpg",
        "#recycle/a.jpg",
        "__MACOSX/a.jpg",
        "Screenshots/a.jpg",
        "raw/a.tmp.png",
        "$Recycle.Bin/a.jpg",
        "@Recently-Snapshot/a.jpg",
        "Catalog Previews.lrdata/a.jpg",
        "Photos Library.photoslibrary/resources/derivatives/a.jpg",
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
            "clip.MOV": "damaged, or not in a video format",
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
    assert rig.index().moved == 1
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
    assert [paths[0].stem for paths in rig.store.files.paths([1, 2, 3]).values()] == ["2", "1", "3"]


def test_a_full_disk_stops_cleanly_and_resumes(rig):
    files = {f"{colour}.jpg": colour for colour in range(1, 30)}
    for name, colour in files.items():
        rig.write(name, colour)
    rig.store.database.rows("PRAGMA max_page_count = 50")
    with pytest.raises(UserError, match="free some space"):
        rig.index()
    rig.store.database.close()
    assert 0 < rig.index().indexed < len(files)
    rig.holds(files)


def test_a_second_writer_is_told_who_holds_the_library(library, photos):
    with sole_writer(Store(library.path)):
        with pytest.raises(UserError, match=f"process {os.getpid()}"):
            Library(library.path).index(photos)
        assert Library(library.path).search("a cat").hits


def test_a_newer_library_is_refused_untouched(library, photos):
    file = library.path / "library.sqlite"
    (connection := sqlite3.connect(file)).execute("PRAGMA user_version = 99")
    connection.close()
    before = hashlib.sha256(file.read_bytes()).digest()
    with pytest.raises(UserError, match="newer nscl-nl"):
        library.index(photos)
    assert hashlib.sha256(file.read_bytes()).digest() == before
