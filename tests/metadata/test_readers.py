"""What is read from a file's tags, its sidecars and its name."""

import json
import random
from datetime import datetime

import exiv2
import pillow_heif
import pytest
from PIL import ExifTags, Image
from xmp import bag, microsoft_face, mwg_face, packet

from nscl_nl.media.exif import UPRIGHT
from nscl_nl.media.metadata import LONGEST_TEXT, MOST_TEXTS, Metadata
from nscl_nl.media.sidecars import sidecars_in
from nscl_nl.media.tag_blocks import read_embedded, read_xmp
from nscl_nl.media.takeout import read_takeout
from nscl_nl.media.timestamps import time_in_name, written_time

pillow_heif.register_heif_opener()


def saved(path, xmp=b"", orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Model], exif[ExifTags.Base.Orientation] = "iPhone 12", orientation
    exif[ExifTags.Base.DateTimeOriginal] = "2019:05:04 24:10:00"  # in IFD0, where some phones put it
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (33, 51, 0), 3: "W", 4: (70, 30, 0)}
    if path.suffix == ".tif":
        exif[ExifTags.Base.XMLPacket] = xmp
    Image.new("RGB", (64, 48)).save(path, exif=exif.tobytes(), xmp=xmp)
    return path


@pytest.mark.parametrize("suffix", ["jpg", "heic", "webp", "avif", "tif"])
def test_every_format_gives_the_same_tags(tmp_path, suffix):
    xmp = packet(bag("dc:subject", "Zoë") + bag("lr:hierarchicalSubject", "People|Family|Tom"), 'xmp:Rating="4"')
    found = read_embedded(saved(tmp_path / f"a.{suffix}", xmp))
    assert (found.keywords, found.people, found.rating) == (("Zoë", "People", "Family", "Tom"), ("Tom",), 4)
    assert (found.taken, found.position, found.model) == ("2019-05-04T00:10:00", (-33.85, -70.5), "iPhone 12")


def test_iptc_in_the_windows_code_page_and_windows_own_fields(tmp_path):
    image = exiv2.ImageFactory.open(str(saved(tmp_path / "a.jpg")))
    image.readMetadata()
    image.iptcData()["Iptc.Application2.City"] = "M#nchen"
    image.exifData()["Exif.Image.XPKeywords"] = " ".join(map(str, "lake;Zoë\0".encode("utf-16-le")))
    image.exifData()["Exif.Image.ImageDescription"] = "OLYMPUS DIGITAL CAMERA"
    image.writeMetadata()
    (tmp_path / "b.jpg").write_bytes((tmp_path / "a.jpg").read_bytes().replace(b"M#nchen", b"M\xfcnchen"))
    found = read_embedded(tmp_path / "b.jpg")
    assert (found.city, found.keywords, found.captions) == ("München", ("lake", "Zoë"), ())


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("face", [mwg_face, microsoft_face])
def test_a_face_turns_with_its_photo(tmp_path, orientation, face):
    stored = Image.new("L", (100, 100))
    stored.paste(255, (10, 20, 40, 30))
    upright = stored.transpose(UPRIGHT[orientation]) if orientation in UPRIGHT else stored
    (tmp_path / "a.xmp").write_bytes(packet(face("Emma", 0.1, 0.2, 0.3, 0.1)))
    (found,) = read_xmp(tmp_path / "a.xmp", saved(tmp_path / "a.jpg", orientation=orientation)).faces
    assert (found.name, tuple(round(100 * edge) for edge in found.box)) == ("Emma", upright.getbbox())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sidecar_in_any_encoding_with_stray_characters(tmp_path, encoding):
    text = "<!-- exported -->\n" + packet(bag("dc:subject", "Zoë\0")).decode() + "junk"
    (tmp_path / "a.xmp").write_text(text, encoding)
    assert read_xmp(tmp_path / "a.xmp", tmp_path / "a.jpg").keywords == ("Zoë",)


def test_entities_are_never_expanded_and_long_texts_are_cut(tmp_path):
    (tmp_path / "other.txt").write_text("private")
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'.encode()
    (tmp_path / "a.xmp").write_bytes(entity + packet(bag("dc:subject", "&e;")))
    assert read_xmp(tmp_path / "a.xmp", tmp_path / "a.jpg") == Metadata()
    (tmp_path / "a.xmp").write_bytes(packet(bag("dc:subject", "x" * 9000, *map(str, range(900)))))
    keywords = read_xmp(tmp_path / "a.xmp", tmp_path / "a.jpg").keywords
    assert (len(keywords), len(keywords[0])) == (MOST_TEXTS, LONGEST_TEXT)


@pytest.mark.parametrize("suffix", ["jpg", "webp", "heic"])
def test_damage_to_one_block_leaves_the_others_and_never_raises(tmp_path, suffix):
    assert read_embedded(saved(tmp_path / f"a.{suffix}", b"<rdf:RDF><broken")).model == "iPhone 12"
    sound, chance = saved(tmp_path / f"a.{suffix}", packet(mwg_face("A", 0, 0, 1, 1))).read_bytes(), random.Random(0)
    for place in chance.sample(range(len(sound)), 100):
        (tmp_path / "b").write_bytes(sound[:place] + chance.randbytes(2) + sound[place + 2 :])
        found = read_embedded(tmp_path / "b")
        assert Metadata.unpack(found.pack()) == found


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2019:05:04 24:10:00", "2019-05-04 00:10"),
        ("19:05:04", "2019-05-04"),
        ("98:05:04 10:11:12", "1998-05-04 10:11:12"),
        ("2019-05-04T10:11:12.69+02:00", "2019-05-04 10:11:12"),
        ("2019:05:04 99:99:99", "2019-05-04"),
        ("1965", "1965-01-01"),
        ("2019:02:30 10:00:00", None),
        ("1970:01:01 00:00:00", None),
    ],
)
def test_written_times(written, expected):
    assert written_time(written) == (expected and datetime.fromisoformat(expected))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IMG-20190504-WA0001", "2019-05-04"),
        ("PXL_20210704_101500123", "2021-07-04 10:15"),
        ("Screenshot_2021-03-02", "2021-03-02"),
        ("Screen Shot 2021-03-02 at 1.02.03 PM", "2021-03-02 13:02:03"),
        ("scans/1985/12/24", "1985-12-24"),
        ("party 24.12.2018", "2018-12-24"),
        ("party 03.04.2018", None),
        ("COCO_val2014_000020190504", None),
        ("a3f20190504b77", None),
        ("IMG_20990101", None),
    ],
)
def test_times_in_names(name, expected):
    assert time_in_name(name) == (expected and datetime.fromisoformat(expected))


LONG = "a_name_that_is_much_too_long_for_takeout_to_keep_whole"


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.xmp"),
        ("a.JPG", "a.jpg.XMP"),
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a.jpg", "a.jpg.supplemental-me.json"),
        ("a.jpg", "a.jpg..json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(2).jpg", "a.jpg.suppl(2).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-modifie\u0301(1).jpg", "a.jpg(1).json"),
        ("a-edited.jpg", "a.HEIC.json"),
        ("a.MP4", "a.HEIC.json"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json"),
        (f"{LONG[:44]}.jpg", f"{LONG[:44]}.j.json"),
        ("a.jpg", "métadonnées.json"),
    ],
)
def test_a_sidecar_is_found_and_no_neighbours_is(photo, sidecar):
    assert sidecars_in([photo, sidecar, "a.jpg(7).json", "ab.jpg.json", "ab.xmp"]) == {photo: [sidecar]}


def test_a_duplicate_never_takes_the_originals_json():
    assert sidecars_in(["a.jpg", "a(1).jpg", "a.png", "a.jpg.json"]) == {"a.jpg": ["a.jpg.json"]}


def test_takeout_records(tmp_path):
    def read(record):
        (tmp_path / "a.json").write_text(record if isinstance(record, str) else json.dumps(record))
        return read_takeout(tmp_path / "a.json")

    photo = {
        "title": "a.jpg",
        "description": "By the\nlake",
        "photoTakenTime": {"timestamp": "1577822400"},  # 20:00 on New Year's Eve in UTC, which is morning in Sydney
        "geoData": {"latitude": 0.0, "longitude": 0.0},
        "geoDataExif": {"latitude": "-33.9", "longitude": 151.2},
        "people": [{"name": "Tom"}, {"name": 7}, None],
        "favorited": True,
    }
    assert read(photo) == Metadata(
        "2020-01-01T06:00:00", position=(-33.9, 151.2), captions=("By the lake",), people=("Tom",), is_favourite=True
    )
    assert read({"title": "Italy"}) == read({"albumData": {"title": "Italy"}}) == Metadata(albums=("Italy",))
    for malformed in ("", "[" * 100_000, "[1]", {"photoTakenTime": {"timestamp": "1e99"}, "people": 3}):
        assert read(malformed) == Metadata()
