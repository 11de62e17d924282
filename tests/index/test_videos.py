"""Videos, from the file to the results. Their frames are plain greys, which seed the rig's made-up layers."""

import csv
import json
import os
import shutil
from datetime import date, datetime

import av
import made_up
import numpy as np
import pytest
from PIL import Image

from nscl_nl.evidence.regions import Regions
from nscl_nl.index import Scope, UserError, exports
from nscl_nl.media import video
from nscl_nl.media.formats import MOST_FRAMES, at_moment
from nscl_nl.media.photo import open_photo
from nscl_nl.parsers.english.videos import STILL, VIDEO, split_videos
from nscl_nl.ui.cli import main

RATE = 5
DOG, CAT, NOTHING = 40, 120, 200
ANY_DOG, ANY_CAT = (f'Exist(Filter(Scene(), "{noun}"))' for noun in ("dog", "cat"))


def film(path, pictures, codec="libx264", tags=None, rotation=0):
    """Two seconds of each picture, or of each grey."""
    path.parent.mkdir(exist_ok=True)
    options = {"movflags": "use_metadata_tags+faststart"} if path.suffix.lower() in (".mp4", ".mov") else {}
    with av.open(path, "w", options=options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, RATE, width=64, height=48)
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in pictures:
            image = Image.new("RGB", (64, 48), (picture,) * 3) if isinstance(picture, int) else picture
            for _ in range(2 * RATE):
                container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    return path


def seen(grey):
    """Layers with one sure dog, one sure cat or nothing."""
    label = {DOG: "dog", CAT: "cat"}.get(min((DOG, CAT, NOTHING), key=lambda each: abs(each - grey)))
    return made_up.layers(1, objects=int(bool(label)), label=label)


@pytest.fixture
def mixed(rig):
    rig.made = seen
    film(rig.root / "films/both.mp4", [NOTHING, DOG, CAT, NOTHING])
    film(rig.root / "films/dogs.mov", [DOG] * 5)
    rig.write("stills/dog.jpg", DOG)
    assert rig.index().indexed == 3
    return rig


def names(rig, text, **options):
    return sorted(hit.path.name for hit in rig.library.search(text, **options).hits)


def test_a_video_is_listed_once_with_the_moment_that_matched(mixed):
    hits = {hit.path.name: hit for hit in mixed.library.search(ANY_DOG, top=3).hits}
    assert hits.keys() == {"both.mp4", "dogs.mov", "dog.jpg"}
    assert (hits["both.mp4"].moment, hits["dog.jpg"].moment) == (3, None)
    assert open_photo(hits["both.mp4"].picture).image.getpixel((0, 0))[0] == pytest.approx(DOG, abs=4)
    results = mixed.library.search(ANY_CAT, explain=False)
    assert [found.label for found in mixed.library.why(results, results.hits[0])[0].objects] == ["cat"]
    assert names(mixed, ANY_CAT, scope=Scope(mixed.root / "films")) == ["both.mp4"]
    assert len(mixed.library.similar(hits["both.mp4"].picture, top=3).hits) == 3
    assert (mixed.library.status().photos, mixed.scan().reused, mixed.library.check()) == (3, 3, [])


def test_a_program_is_judged_within_one_frame(mixed):
    assert names(mixed, f"And({ANY_DOG}, {ANY_CAT})") == []
    assert names(mixed, f"And({ANY_CAT}, Not({ANY_DOG}))") == ["both.mp4"]


def test_words_narrow_to_videos_or_to_photos(mixed):
    assert names(mixed, "videos") == ["both.mp4", "dogs.mov"]
    assert names(mixed, "photos with exactly 1 dog") == ["dog.jpg"]
    shutil.rmtree(mixed.root / "films")
    mixed.scan()
    assert "videos" not in str(mixed.library.parse("photos with exactly 1 dog")[0].program)
    assert mixed.library.forget_folder() == 2
    assert mixed.store.database.column("SELECT count(*) FROM photos") == [1]


@pytest.mark.parametrize(
    ("text", "rest", "facts"),
    [
        ("videos of dogs", "photos of dogs", [VIDEO]),
        ("a video of a dog", "photos of a dog", [VIDEO]),
        ("dog videos from 2019", "dog photos from 2019", [VIDEO]),
        ("dogs, videos only", "dogs", [VIDEO]),
        ("dogs, no videos", "dogs", [STILL]),
        ("photos of dogs without videos", "photos of dogs", [STILL]),
        ("photos of dogs", "photos of dogs", [STILL]),
        ("stills of dogs", "photos of dogs", [STILL]),
        ("photos and videos of dogs", "photos of dogs", []),
        ("videos of a man taking photos", "photos of a man taking photos", [VIDEO]),
        *((text, text, []) for text in ("video games", "a video game controller", "a photo frame", "paper clips")),
        *((text, text, []) for text in ("kids watching a video", "a wall with photos", 'a sign saying "no videos"')),
    ],
)
def test_the_english_rule(text, rest, facts):
    assert split_videos(text, date.today(), has_videos=True) == (rest, facts)


def test_a_later_pass_sees_each_frame_again(mixed, monkeypatch):
    monkeypatch.setattr(Regions, "version", lambda *_: "better")
    before, mixed.seen = sorted(mixed.seen), []
    assert mixed.library.status().unfinished == {"regions": 3}
    assert mixed.scan().filled == 3
    assert sorted(mixed.seen) == before


def test_a_video_that_an_older_release_skipped_is_indexed(rig):
    rig.write("a.jpg", 1)
    rig.index()
    path = film(rig.root / "b.mp4", [DOG])
    info = path.stat()
    rig.store.files.record(bytes(path), (info.st_size, info.st_mtime_ns, info.st_ctime_ns), reason="a video")
    rig.store.set_setting("decoder", "2")
    assert rig.scan().indexed == 1


def test_a_live_photo_is_one_item_whichever_half_comes_or_goes(rig, tmp_path):
    film(rig.root / "IMG_1.MOV", [DOG])
    film(rig.root / "IMG_2.MOV", [DOG] * 4)
    rig.write("IMG_2.jpg", 2)
    rig.index()
    rig.write("IMG_1.jpg", 1)
    assert rig.scan().skipped == []
    assert names(rig, "Exist(Scene())") == ["IMG_1.jpg", "IMG_2.MOV", "IMG_2.jpg"]
    exports.copy_photos(rig.library.search("photos").hits, tmp_path / "out")
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["IMG_1.MOV", "IMG_1.jpg", "IMG_2.jpg"]
    (rig.root / "IMG_1.jpg").unlink()
    rig.scan()
    assert names(rig, "videos") == ["IMG_1.MOV", "IMG_2.MOV"]


def test_exports_give_the_moment_or_leave_the_video_out(mixed):
    hits = mixed.library.search(ANY_CAT).hits
    (row,) = csv.DictReader(exports.as_csv(hits).decode("utf-8-sig").splitlines())
    assert (row["path"], float(row["moment"])) == (str(hits[0].path), 5)
    assert json.loads(exports.as_coco(hits))["images"] == []


def test_the_command_line_gives_the_moment_and_sorts_by_date(mixed, capsys):
    mixed.made = lambda seed: made_up.layers(seed, objects=0)
    mixed.write("newest.jpg", 7)
    mixed.scan()
    for arguments, expected in (
        ([ANY_CAT], ("both.mp4", 5)),
        (["Exist(Scene())", "--sort", "date"], ("newest.jpg", None)),
    ):
        main(["search", *arguments, "--top", "1", "--json", "--library", str(mixed.home)])
        (result,) = json.loads(capsys.readouterr().out)["results"]
        assert (os.path.basename(result["path"]), result["moment"]) == expected


def test_what_takes_one_picture_asks_for_a_moment(mixed):
    with pytest.raises(UserError, match=r"name a moment.*both\.mp4#t="):
        mixed.library.similar(mixed.root / "films/both.mp4")


@pytest.mark.parametrize(
    ("name", "codec"), [("a.webm", "libvpx"), ("a.avi", "mpeg4"), ("a.mts", "libx264"), ("a.mkv", "libx264")]
)
def test_each_container_gives_the_frames_at_its_moments(tmp_path, name, codec):
    path = film(tmp_path / name, [DOG, CAT, NOTHING], codec)
    greys = [open_photo(at_moment(path, moment)).image.getpixel((0, 0))[0] for moment in video.moments(path)]
    assert greys == pytest.approx([DOG, CAT, NOTHING], abs=5)


def test_a_name_is_only_a_name(tmp_path):
    path = film(tmp_path / "a.mp4", [DOG]).rename(tmp_path / os.fsdecode(b"pipe:0 %d #t=1 \xff.mp4"))
    assert open_photo(at_moment(path, video.moments(path)[0])).size == (64, 48)


def test_a_frame_is_turned_as_a_player_turns_it(tmp_path):
    """A phone held upright writes a rotation of -90 degrees, which takes the stored left side to the top."""
    picture = Image.new("RGB", (64, 48))
    picture.paste("white", (0, 0, 16, 48))
    photo = open_photo(at_moment(film(tmp_path / "a.mp4", [picture], rotation=-90), 1))
    assert photo.size == photo.image.size == (48, 64)
    assert np.asarray(photo.image)[:12].min() > 200


def test_a_long_video_gives_few_frames_and_a_cut_one_gives_its_first(rig):
    whole = film(rig.root.parent / "whole.mp4", range(10, 250, 6), "mpeg4")
    assert len(video.moments(whole)) == MOST_FRAMES
    (rig.root / "cut.mp4").write_bytes(whole.read_bytes()[: whole.stat().st_size * 3 // 4])
    (rig.root / "list.mp4").write_text("ffconcat version 1.0\nfile cut.mp4\n")
    report = rig.index()
    assert (report.indexed, [each.path.name for each in report.skipped]) == (1, ["list.mp4"])


@pytest.mark.parametrize(
    ("tags", "taken", "position"),
    [
        ({"creation_time": "2023-10-06T06:39:09Z", "location": "+48.8+002.4/"}, (2023, 10, 6, 6, 39, 9), (48.8, 2.4)),
        ({"com.apple.quicktime.creationdate": "2021-04-10T23:43:59-0700"}, (2021, 4, 10, 23, 43, 59), None),
        ({"creation_time": "1970-01-01T00:00:01Z", "location": "+00.0+000.0/"}, None, None),
    ],
)
def test_the_container_says_when_and_where(tmp_path, tags, taken, position):
    found = video.recording(film(tmp_path / "a.mov", [DOG], tags=tags))
    assert (found.taken, found.position) == (taken and datetime(*taken), position)
