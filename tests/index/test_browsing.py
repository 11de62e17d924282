"""The library with no search: its timeline, trees, near-duplicates and thumbnails."""

import io
from datetime import date, timedelta

import album
import numpy as np
import pytest
from PIL import Image

from nscl_nl.index import Library, Scope, UserError, entries, exports, near_duplicates, thumbnails
from nscl_nl.index.store import Store
from nscl_nl.index.trees import short_names
from nscl_nl.scene import DIMENSIONS, unit


def names(library, listed):
    return [hit.path.name for hit in library.browse.photos([entry.id for entry in listed])]


def flattened(branches):
    return [each for branch in branches for each in (branch, *flattened(branch.branches))]


def unrelated(times):
    """Entries of which no two have one shape."""
    return [entries.Entry(k, (1.1**k, 1), taken) for k, taken in enumerate(times)]


def cat(library):
    return library.search("a cat", top=1).hits[0]


def test_the_timeline_is_newest_first_with_the_undated_last(album_library):
    browse, dated = album_library.browse, [name.rpartition("/")[2] for name, *_ in album.PHOTOS]
    dated[60] = "copy.jpg"  # the first of that photo's two paths
    assert names(album_library, browse.timeline()) == [*dated, "clip.avi"]
    assert names(album_library, browse.timeline(oldest_first=True)) == [*reversed(dated), "clip.avi"]
    assert browse.timeline()[0][1:] == ((741, 500), album.NEWEST)
    assert names(album_library, browse.timeline(Scope(since=date(2024, 6, 11), until=date(2024, 6, 20)))) == dated[:2]


def test_the_saved_timeline_is_trusted_only_where_it_is_current(album_library, album_folder, monkeypatch):
    monkeypatch.setattr(entries, "WORTH_SAVING", 1)
    newest, *others = album_library.browse.timeline()
    store, file = Store(album_library.path), album_library.path / entries.FILE
    store.replace_layers(newest.id, {"dates": b""}, {"dates": store.versions_of(newest.id)["dates"].id})
    assert file.exists()
    for _ in ("from the file", "with the file damaged"):
        assert Library(album_library.path).browse.timeline() == [*others[:-1], newest._replace(taken=None), others[-1]]
        file.write_bytes(file.read_bytes()[:-500])
    album_library.forget_folder(album_folder / "drive")
    assert not file.exists()


def test_an_empty_library_has_nothing_to_browse_and_is_not_made(tmp_path):
    browse = Library(tmp_path / "none").browse
    assert not any((browse.timeline(), browse.folders(), browse.places(), browse.near_duplicates(), browse.photos([1])))
    assert not (tmp_path / "none").exists()


def test_each_branch_leads_to_as_many_photos_as_it_counts(album_library):
    browse = album_library.browse
    branches = flattened([*browse.folders(), *browse.places()])
    counts = {branch.name: branch.photos for branch in branches}
    assert {"home": 97, "drive": 3, "trips": 35, "day 1": 5, "France": 30, "Italy": 5}.items() <= counts.items()
    assert [len(browse.timeline(each.scope)) for each in branches] == [each.photos for each in branches]


def test_a_place_narrows_a_search(album_library):
    found = [len(album_library.search("a cup", scope=Scope(place=place)).hits) for place in ("Rome, Italy", "France")]
    assert found == [5, 0]


def test_folders_that_end_alike_are_told_apart(tmp_path):
    folders = [tmp_path / name for name in ("a/DCIM/Camera", "b/DCIM/Camera", "a/Scans")]
    assert [*short_names(folders).values()] == ["a/DCIM/Camera", "b/DCIM/Camera", "Scans"]


def test_a_raw_file_is_shown_as_its_jpeg_and_the_timeline_follows_changes(rig):
    for colour, name in enumerate(("a.JPG", "a.nef", "a.b.nef", "b.nef")):
        rig.write(name, colour)
    rig.index()
    browse = rig.library.browse
    assert sorted(names(rig.library, browse.timeline())) == ["a.JPG", "a.b.nef", "b.nef"]
    assert [browse.raw_files(hit) for hit in browse.photos([rig.store.files.photo_at(rig.root / "a.JPG")])] == [
        [rig.root / "a.nef"]
    ]
    (rig.root / "a.JPG").unlink()
    rig.write("c.jpg", 9)
    rig.index()
    assert sorted(names(rig.library, browse.timeline())) == ["a.b.nef", "a.nef", "b.nef", "c.jpg"]


def test_near_duplicates_are_grouped(album_library):
    assert [len(group) for group in album_library.browse.near_duplicates()] == [60, 5, 31, 3]


def test_a_small_compressed_copy_is_a_near_duplicate(library, photos, tmp_path):
    (folder := tmp_path / "sent").mkdir()
    Image.open(photos / "coffee.png").resize((450, 300)).save(folder / "small.jpg", quality=75)
    library.index(folder)
    assert [names(library, group) for group in library.browse.near_duplicates()] == [["coffee.png", "small.jpg"]]


def test_exact_copies_are_a_group_and_one_row_of_an_export(rig):
    for name, colour in (("a.jpg", 1), ("b.jpg", 1), ("c.jpg", 2)):
        rig.write(name, colour)
    rig.index()
    ((entry,),) = rig.library.browse.near_duplicates()
    _, row = exports.as_csv(exports.once_each(rig.library.browse.photos([entry.id]))).splitlines()
    assert b"a.jpg" in row and b"b.jpg" in row


def test_clusters_find_the_pairs_that_comparing_all_would(monkeypatch):
    random = np.random.default_rng(0)
    originals = random.normal(size=(600, DIMENSIONS)) + random.normal(size=(30, DIMENSIONS)).repeat(20, 0)
    vectors = unit(np.concatenate([originals, originals[::6] + 0.3 * random.normal(size=(100, DIMENSIONS))]))
    monkeypatch.setattr(near_duplicates, "ALL_PAIRS_UP_TO", 100)
    numbers = near_duplicates.group_numbers(vectors.astype(np.float16), unrelated([None] * len(vectors)), None)
    assert (numbers[600:] == numbers[:600:6]).all() and len(set(numbers)) == 600


def test_photos_that_are_only_alike_must_be_taken_together():
    shared, *own = np.eye(5, DIMENSIONS)
    vectors = np.sqrt(0.85) * shared + np.sqrt(0.15) * np.array(own)
    taken = [album.NEWEST, album.NEWEST + timedelta(seconds=5), album.NEWEST - timedelta(days=1), None]
    assert near_duplicates.group_numbers(vectors, unrelated(taken), None).tolist() == [0, 0, 1, 2]


def test_a_missing_photo_is_offline_or_deleted_with_no_scan(album_library, album_folder, move_away):
    browse, hit = album_library.browse, cat(album_library)
    assert browse.absence(hit) is None
    put_back = move_away(hit.path)
    assert browse.absence(browse.photo(hit.id)) == "deleted"
    put_back()
    move_away(album_folder / "drive")
    assert browse.absence(browse.photo(hit.id)) == "offline"
    (album_folder / "drive").mkdir()  # as a mount point is left
    assert browse.absence(browse.photo(hit.id)) == "offline"


def test_a_photo_opens_from_a_copy(album_library, album_folder, move_away):
    browse = album_library.browse
    photo = browse.timeline()[60].id
    move_away(album_folder / album.COPY)
    assert browse.photo(photo).paths == (album_folder / album.COPIED,)


def test_a_thumbnail_keeps_its_shape_outlasts_its_drive_and_goes_with_its_folder(
    album_library, album_folder, move_away
):
    browse, hit = album_library.browse, cat(album_library)
    browse.make_thumbnails()
    move_away(album_folder / "drive")
    assert Image.open(io.BytesIO(browse.thumbnail(hit.id))).size == (151, 100)
    album_library.forget_folder(album_folder / "drive")
    assert len([*(album_library.path / thumbnails.FOLDER).rglob("*.webp")]) == album.COUNT - 3
    with pytest.raises(UserError, match="no longer in the library"):
        browse.thumbnail(hit.id)


def test_thumbnails_inside_an_indexed_folder_are_not_indexed(rig):
    rig.write("a.jpg", 1)
    rig.index()
    rig.library.browse.make_thumbnails()
    assert rig.scan("..").indexed == 0
