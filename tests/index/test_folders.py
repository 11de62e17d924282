"""Which folder and which patterns own a path, as folders overlap, move, go away and come back."""

import os
import shutil
import tempfile
import unicodedata
from fnmatch import fnmatch
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from rig import Rig

from nscl_nl.index import UserError, indexer, walk

patterns = st.lists(st.sampled_from(["private", "*.png", "b"]), max_size=2, unique=True)
choices = st.integers(0, 60)


def one_of(items, choice):
    return sorted(items)[choice % len(items)]


pytestmark = pytest.mark.usefixtures("made_up_sources")


class Folders(RuleBasedStateMachine):
    """The plain model is the rule of docs/library.md, on dictionaries of relative paths."""

    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        self.rig, self.count = Rig(self.scratch), 0
        self.disk, self.offline, self.away = {}, {}, {}
        self.roots, self.patterns = set(), {}
        for folder in ("p", "p/a", "p/a/b", "p/a/private", "q"):
            self.put(Path(folder, "kept.jpg"))  # never deleted, since an emptied folder counts as unplugged
            self.put(Path(folder, "shot.png"))

    def teardown(self):
        self.rig.store.database.close()
        self.rig.library.close()
        shutil.rmtree(self.scratch)

    def put(self, path):
        self.count += 1
        self.disk[path] = self.count
        self.rig.write(path, self.count)

    @property
    def folders(self):
        return {path.parent for path in self.disk}

    def owner(self, path):
        return max((root for root in self.roots if path.is_relative_to(root)), key=lambda r: len(r.parts), default=None)

    def is_covered(self, path):
        owner = self.owner(path)
        steps = [step for step in (path, *path.parents) if owner in step.parents]
        return bool(owner) and not any(
            fnmatch(step.name, pattern)
            for step in steps
            for folder in step.parents
            for pattern in self.patterns.get(folder, ())
        )

    def agree(self):
        if not self.roots:
            assert not self.rig.library.has_photos
            return
        report = self.rig.scan()
        self.offline = {path: colour for path, colour in self.offline.items() if self.is_covered(path)}
        online = {path: colour for path, colour in self.disk.items() if self.is_covered(path)}
        self.rig.holds({str(path): colour for path, colour in (online | self.offline).items()})
        assert set(self.rig.store.files.roots()) == {self.rig.root / root for root in self.roots}
        assert (report.offline, report.indexed + report.reused) == (len(self.offline), len(online))
        assert len(self.rig.seen) == len(set(self.rig.seen))

    @precondition(lambda self: self.disk)
    @rule(choice=choices, exclude=st.none() | patterns)
    def add(self, choice, exclude):
        folder = one_of(self.folders, choice)
        self.rig.scan(folder, exclude=exclude)
        self.roots.add(folder)
        if exclude is not None:
            self.patterns[folder] = exclude
        self.agree()

    @precondition(lambda self: self.roots)
    @rule(exclude=patterns)
    def exclude_everywhere(self, exclude):
        self.rig.scan(exclude=exclude)
        self.patterns |= {root: [*self.patterns.get(root, ()), *exclude] for root in self.roots}
        self.agree()

    @precondition(lambda self: self.disk)
    @rule(choice=choices)
    def replace_a_photo(self, choice):
        path = one_of(self.disk, choice)
        self.put(path.with_name(f"{self.count}.jpg"))
        if path.name != "kept.jpg":
            (self.rig.root / path).unlink()
            del self.disk[path]
        self.agree()

    @precondition(lambda self: self.disk and not self.away)
    @rule(choice=choices, leaves_a_link=st.booleans())
    def rename(self, choice, leaves_a_link):
        old = one_of(self.folders, choice)
        self.count += 1
        new = old.with_name(f"moved{self.count}")
        (self.rig.root / old).rename(self.rig.root / new)

        def moved(path):
            return new / path.relative_to(old) if path.is_relative_to(old) else path

        self.disk, self.patterns = ({moved(path): v for path, v in each.items()} for each in (self.disk, self.patterns))
        renamed, self.roots = [moved(root) for root in self.roots if root != moved(root)], {*map(moved, self.roots)}
        if leaves_a_link:
            (self.rig.root / old).symlink_to(new.name)
        elif renamed:
            self.rig.scan(*renamed)
        self.agree()

    @precondition(lambda self: self.roots & self.folders and not self.away)
    @rule(choice=choices, leaves=st.sampled_from(["nothing", "a mount point", "a stray file"]))
    def unplug(self, choice, leaves):
        root = one_of(self.roots & self.folders, choice)
        (self.rig.root / root).rename(self.scratch / "drive")
        self.away = {root: {path: self.disk.pop(path) for path in list(self.disk) if root in path.parents}}
        self.offline = dict(self.away[root])
        if leaves != "nothing":
            (self.rig.root / root).mkdir()
        if leaves == "a stray file":
            (self.rig.root / root / "notes.txt").write_text("stray")
        self.offline = {path: colour for path, colour in self.offline.items() if self.is_covered(path)}
        self.agree()

    @precondition(lambda self: self.away)
    @rule()
    def plug_in(self):
        root, files = self.away.popitem()
        shutil.rmtree(self.rig.root / root, ignore_errors=True)
        (self.scratch / "drive").rename(self.rig.root / root)
        self.disk, self.offline = self.disk | files, {}
        self.agree()

    @precondition(lambda self: self.roots)
    @rule(choice=choices)
    def forget(self, choice):
        root = one_of(self.roots, choice)
        before = {path for path in self.disk if self.is_covered(path)}
        owned = [path for path in self.offline if self.owner(path) == root]
        self.rig.library.forget_folder(self.rig.root / root)
        self.rig.seen.clear()
        self.roots.remove(root)
        for path in owned:
            if self.owner(path) not in self.roots - self.folders:  # an outer folder that is unplugged too keeps them
                del self.offline[path]
        self.patterns = {folder: kept for folder, kept in self.patterns.items() if self.owner(folder)}
        assert all(self.rig.store.files.photo_at(self.rig.root / path) for path in filter(self.is_covered, before))
        self.agree()


TestFolders = Folders.TestCase
TestFolders.settings = settings(max_examples=40, stateful_step_count=12)


def test_the_report_tells_moves_from_additions_and_removals(rig):
    for colour in range(1, 6):
        rig.write(f"old/{colour}.jpg", colour)
    rig.index()
    (rig.root / "old").rename(rig.root / "new")
    (rig.root / "new" / "1.jpg").unlink()
    rig.write("copy.jpg", 2)
    rig.write("fresh.jpg", 9)
    assert str(rig.index()) == "1 indexed, 5 already known, 0 skipped, 2 added, 4 moved, 1 removed"


def test_a_copy_elsewhere_does_not_take_the_place_of_an_offline_photo(rig):
    for name, colour in {"drive/a.jpg": 1, "drive/b.jpg": 2, "home/c.jpg": 3}.items():
        rig.write(name, colour)
    rig.scan("drive", "home")
    shutil.copy2(rig.root / "drive/a.jpg", rig.root / "home")
    (rig.root / "drive").rename(rig.root / "elsewhere")
    rig.write("drive/stray.jpg", 4)
    for _ in range(2):
        report = rig.scan()
        assert (report.offline, report.removed, report.unplugged) == (2, 0, [rig.root / "drive"])
    rig.holds({"drive/a.jpg": 1, "drive/b.jpg": 2, "drive/stray.jpg": 4, "home/a.jpg": 1, "home/c.jpg": 3})
    hits = rig.library.search("Exist(Scene())").hits
    assert {(hit.paths, hit.offline) for hit in hits} == {
        ((rig.root / name,), name == "drive/b.jpg")
        for name in ("drive/b.jpg", "drive/stray.jpg", "home/a.jpg", "home/c.jpg")
    }


def test_a_linked_drive_goes_offline_but_a_deleted_link_goes_for_good(rig):
    rig.write("p/a.jpg", 1)
    rig.write("mount/b.jpg", 2)
    (rig.root / "p/nas").symlink_to(rig.root / "mount")
    rig.scan("p")
    (rig.root / "mount").rename(rig.root / "away")
    assert rig.scan().offline == 1
    (rig.root / "mount").mkdir()
    assert rig.scan().unplugged == [rig.root / "p/nas"]
    rig.holds({"p/a.jpg": 1, "p/nas/b.jpg": 2})
    (rig.root / "p/nas").unlink()
    rig.scan()
    rig.holds({"p/a.jpg": 1})


def test_a_folder_that_is_emptied_and_used_again_lets_its_old_photos_go(rig):
    rig.write("a.jpg", 1)
    rig.index()
    (rig.root / "a.jpg").unlink()
    assert rig.index().offline == 1
    rig.write("b.jpg", 2)
    assert rig.index().removed == 1
    rig.holds({"b.jpg": 2})


def test_a_folder_can_be_forgotten_by_the_name_of_its_link(rig):
    rig.write("old/a.jpg", 1)
    rig.scan("old")
    (rig.root / "old").rename(rig.root / "new")
    (rig.root / "old").symlink_to("new")
    assert rig.library.forget_folder(rig.root / "old") == 1
    assert rig.library.status().folders == {}


def test_a_part_of_a_folder_is_not_forgotten_only_to_come_back(rig):
    rig.write("a/b.jpg", 1)
    rig.index()
    with pytest.raises(UserError, match="--exclude"):
        rig.library.forget_folder(rig.root / "a")
    rig.holds({"a/b.jpg": 1})


@pytest.mark.parametrize(
    ("folder", "pattern"),
    [
        ("[2019] Private", "[2019] Private"),
        ("ÉTÉ", "été"),
        (unicodedata.normalize("NFD", "Privé"), "Privé"),
        ("Privé", unicodedata.normalize("NFD", "priv?")),
        ("a/[b]", "./a/[b]/"),
        ("a/b", "{root}/a/b"),
    ],
)
def test_a_pattern_matches_a_name_however_it_is_written(rig, folder, pattern):
    rig.write("kept.jpg", 1)
    rig.write(f"{folder}/a.jpg", 2)
    assert rig.index(pattern.format(root=rig.root), "mistyped").unmatched == ["mistyped"]
    rig.holds({"kept.jpg": 1})


def test_folders_are_told_apart_without_inode_numbers(rig, monkeypatch):
    files = {"a.jpg": 1, "x/b.jpg": 2, "y/c.jpg": 3}
    for name, colour in files.items():
        rig.write(name, colour)
    (rig.root / "x/loop").symlink_to(rig.root)
    without_inodes = SimpleNamespace(**vars(os) | {"stat": lambda path: SimpleNamespace(st_dev=1, st_ino=0)})
    monkeypatch.setattr(walk, "os", without_inodes)
    rig.index()
    rig.holds(files)


def test_a_file_may_bear_any_date(rig):
    rig.write("a.jpg", 1)
    (rig.root / "notes.txt").write_text("hi")
    for name in ("a.jpg", "notes.txt"):
        os.utime(rig.root / name, (10**10, 10**10))  # the year 2286
    assert rig.index().indexed == 1
    reads = []
    rig.scan(progress=lambda *counts: reads.append(counts))
    assert reads == []


def test_a_skipped_file_is_tried_again_after_an_upgrade(rig, monkeypatch):
    rig.write("a.jpg", 1)
    with monkeypatch.context() as older:
        older.setattr(indexer, "DECODER_VERSION", 0)
        older.setattr("nscl_nl.media.photo.FORMATS", ("JPEG",))
        assert len(rig.index().skipped) == 1
    assert rig.index().skipped == []
    rig.holds({"a.jpg": 1})
