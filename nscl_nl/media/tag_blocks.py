"""EXIF, IPTC and XMP, in a photo of any format or in an .xmp sidecar, read by Exiv2.

A damaged or oversized block says nothing, and leaves the others to be read.
"""

import json
import mmap
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import exiv2

from nscl_nl.media.formats import VIDEO_SUFFIXES
from nscl_nl.media.metadata import Face, Metadata, Position, plain_text, plain_texts, position_at
from nscl_nl.media.timestamps import written_time

# Each tuple lists the fields that hold one thing, the most trusted first. XMP's are named without their namespaces.
TAKEN = ("Exif.Photo.DateTimeOriginal", "Exif.Image.DateTimeOriginal", "exif.DateTimeOriginal", "photoshop.DateCreated")
DIGITISED = ("Exif.Photo.DateTimeDigitized", "exif.DateTimeDigitized", "xmp.CreateDate", "Exif.GPSInfo.GPSDateStamp")
KEYWORDS = ("dc.subject", "Iptc.Application2.Keywords")
KEYWORD_PATHS = {"lr.hierarchicalSubject": "|", "digiKam.TagsList": "/", "MicrosoftPhoto.LastKeywordXMP": "/",
                 "mediapro.CatalogSets": "|"}  # fmt: skip
TITLES = ("dc.title", "Iptc.Application2.ObjectName", "Exif.Image.XPTitle", "photoshop.Headline",
          "Iptc.Application2.Headline", "acdsee.caption", "iptcExt.Event")  # fmt: skip
CAPTIONS = ("dc.description", "Iptc.Application2.Caption", "Exif.Image.ImageDescription", "Exif.Image.XPComment",
            "Exif.Image.XPSubject", "acdsee.notes")  # fmt: skip
RATINGS = ("xmp.Rating", "Exif.Image.Rating", "acdsee.rating")
RATING_PERCENTS = ("MicrosoftPhoto.Rating", "Exif.Image.RatingPercent")  # 1, 25, 50, 75 and 99 for the five stars
PEOPLE_BRANCHES = ("people", "persons", "person", "faces", "who", "personen", "personnes", "personas", "persone")
# What cameras write where the owner's caption belongs.
CAMERA_CAPTION = re.compile(
    r".*digital (?:still )?camera.*|sony dsc|samsung(?: csc)?|default|dcim\W.*|exif_jpeg\w*|<.*>|\W*"
    r"|dav|[a-z]?hdr\w{0,3}|[cfnrs]of|[msf]de|sdr|mon|ptr|btr?|oznor\w*|[cfq]?rptnb\w*|nor|edf|cof|smart",
    re.IGNORECASE,
)
LARGEST_SIDECAR = 16 * 2**20  # bytes; develop settings with many masks reach a few megabytes
LARGEST_FIELD = 2**20  # bytes
SEARCHED_BYTES = 2 * 2**20  # at each end of a file, which is where every format keeps its metadata
PACKET_START, RDF_END = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">', b"</rdf:RDF>"

_WANTED_EXIF = re.compile(
    r"Exif\.(?:GPSInfo\.GPS[LD]|(?:Image|Photo)\.(?:DateTime|XP|Rating|Make$|Model|Lens|Orie|ImageD))"
)
_EXIF_BLOCK = re.compile(rb"(?:eXIf|Exif\0\0|EXIF.{4})(?=II\*\0|MM\0\*)", re.DOTALL)  # in PNG, JPEG or HEIC, and WebP
_exiv2_lock = threading.Lock()  # its XMP parser keeps a global table of namespaces


class Fields(defaultdict[str, list[str]]):
    """The texts of each field."""

    def all(self, *keys: str) -> tuple[str, ...]:
        return plain_texts(text for key in keys for text in self.get(key, ()))

    def first(self, *keys: str) -> str:
        return next(iter(self.all(*keys)), "")

    def numbers(self, key: str) -> list[float]:
        """There are none if any is malformed."""
        try:
            parts = re.findall(r"-?\d+(?:/\d+|\.\d+(?:[eE]-\d\d?)?)?", self.first(key))
            return [0.0 if part == "0/0" else float(Fraction(part)) for part in parts]
        except (ZeroDivisionError, OverflowError, ValueError):
            return []

    def time(self, *keys: str) -> str:
        return next((taken.isoformat() for text in self.all(*keys) if (taken := written_time(text))), "")


def _decoded(text: str) -> str:
    """Exiv2 passes on bytes that are not UTF-8. Older programs wrote IPTC and EXIF in the Windows code page."""
    written = text.encode(errors="surrogateescape")
    try:
        return written.decode()
    except UnicodeDecodeError:
        return written.decode("cp1252", errors="replace")


def _texts(key: str, datum: Any) -> list[str]:
    if key.startswith("Exif.Image.XP"):  # Windows keeps UTF-16 in an array of bytes
        return [bytes(map(int, datum.toString().split())).decode("utf-16-le", errors="replace")]
    if datum.typeId() == exiv2.TypeId.langAlt:
        return list(datum.value().values())
    if datum.typeId() in (exiv2.TypeId.xmpBag, exiv2.TypeId.xmpSeq, exiv2.TypeId.xmpAlt):
        return [datum.toString(k) for k in range(datum.count())] if datum.toString()[:5] != "type=" else []
    return [_decoded(datum.toString())]


def _read_into(found: Fields, content: Any, only_xmp: bool = False) -> bool:
    """Adds the fields that Exiv2 finds in a file's bytes, and says whether it read them to the end."""
    is_whole = False
    with _exiv2_lock, suppress(exiv2.Exiv2Error):
        exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
        image = exiv2.ImageFactory.open(content)
        with suppress(Exception):  # the blocks before the damaged one are kept
            image.readMetadata()
            is_whole = True
        for block in (image.xmpData(),) if only_xmp else (image.xmpData(), image.iptcData(), image.exifData()):
            for datum in block:
                with suppress(Exception):  # any field may have any type
                    key = datum.key()
                    if (not key.startswith("Exif.") or _WANTED_EXIF.match(key)) and datum.size() <= LARGEST_FIELD:
                        found[re.sub(r"^Xmp\.|(?<=/)[\w-]+:", "", key)] += _texts(key, datum)
    return is_whole


def _read_packet_into(found: Fields, content: bytes) -> None:
    """An XMP packet, whatever surrounds it. Exiv2 would also make up EXIF from it, in this machine's time zone."""
    start, end = content.find(b"<rdf:RDF"), content.rfind(RDF_END)
    if 0 <= start < end:
        packet = re.sub(rb"[\0-\x08\x0b\x0c\x0e-\x1f]", b"", content[start:end])  # XML allows no control characters
        _read_into(found, PACKET_START + packet + RDF_END + b"</x:xmpmeta>", only_xmp=True)


def _degrees(fields: Fields, axis: str) -> float | None:
    """EXIF has "37/1 52/1 16/1" and a field for "N"; XMP has "37,52.27N"."""
    for key in (f"Exif.GPSInfo.GPS{axis}", f"exif.GPS{axis}"):
        if parts := fields.numbers(key)[:3]:
            side = (fields.first(f"{key}Ref") or fields.first(key)[-1]).upper()
            degrees = sum(abs(part) / 60**k for k, part in enumerate(parts))
            return -degrees if side.startswith(("S", "W")) or parts[0] < 0 else degrees
    return None


def _position(fields: Fields) -> Position | None:
    return position_at(_degrees(fields, "Latitude"), _degrees(fields, "Longitude"))


def _rating(fields: Fields) -> int | None:
    stars = [round(number) for key in RATINGS for number in fields.numbers(key)]
    stars += [round(percent / 25) + 1 for key in RATING_PERCENTS for percent in fields.numbers(key) if percent > 0]
    return next((number for number in stars if -1 <= number <= 5), None)


def _upright(box: tuple[float, float, float, float], orientation: int) -> tuple[float, float, float, float]:
    """Both standards place a region in the stored pixels, before EXIF's orientation turns them."""
    x1, y1, x2, y2 = (min(max(edge, 0.0), 1.0) for edge in box)
    if orientation >= 5:
        x1, y1, x2, y2 = y1, x1, y2, x2
    if orientation in (2, 3, 6, 7):
        x1, x2 = 1 - x2, 1 - x1
    if orientation in (3, 4, 7, 8):
        y1, y2 = 1 - y2, 1 - y1
    return round(x1, 4), round(y1, 4), round(x2, 4), round(y2, 4)


def _regions(fields: Fields) -> Iterator[tuple[str, list[float]]]:
    """Each named face, with its left, top, width and height if it has them."""
    for key in fields:
        region, _, part = key.rpartition("/")
        if part == "PersonDisplayName" and key.startswith("MP."):
            yield fields.first(key), fields.numbers(f"{region}/Rectangle")
        is_listed = part == "Name" and re.fullmatch(r"(?:mwg-rs|acdsee-rs)\.Regions/RegionList\[\d+\]", region)
        if is_listed and fields.first(f"{region}/Type").lower() in ("face", "pet", ""):
            area = [number for edge in "xywh" for number in fields.numbers(f"{region}/Area/{edge}")]
            if len(area) == 4:  # these give the centre
                area[:2] = area[0] - area[2] / 2, area[1] - area[3] / 2
            yield fields.first(key), area


def _faces(fields: Fields, orientation: int) -> tuple[Face, ...]:
    """One for each name, since programs often write the same face under both standards."""
    faces: dict[str, Face] = {}
    for name, area in _regions(fields):
        if name and len(area) == 4 and max(area) <= 1:
            left, top, width, height = area
            x1, y1, x2, y2 = box = _upright((left, top, left + width, top + height), orientation)
            if x1 < x2 and y1 < y2:
                faces.setdefault(name, Face(name, box))
    return tuple(faces[name] for name in plain_texts(faces))


def _place(fields: Fields, older: str, iptc: str, newer: str) -> tuple[str, ...]:
    structures = (f"iptcExt.Location{kind}[1]/{newer}" for kind in ("Created", "Shown"))
    return fields.all(older, *structures, f"Iptc.Application2.{iptc}") or ("",)


def _metadata(fields: Fields, orientation: int) -> Metadata:
    paths = [text.split(mark) for key, mark in KEYWORD_PATHS.items() for text in fields.all(key)]
    keywords = [*fields.all(*KEYWORDS), *fields.first("Exif.Image.XPKeywords").split(";")]
    keywords += [level for path in paths for level in path]
    people = [*(name for name, _ in _regions(fields)), *fields.all("iptcExt.PersonInImage")]
    people += [path[-1] for path in paths if len(path) > 1 and path[0].lower() in PEOPLE_BRANCHES]
    make, model = fields.first("Exif.Image.Make", "tiff.Make"), fields.first("Exif.Image.Model", "tiff.Model")
    iptc_day, iptc_time = (fields.first(f"Iptc.Application2.{part}Created") for part in ("Date", "Time"))
    fields["iptc time"] = [f"{iptc_day} {iptc_time}"]
    return Metadata(
        taken=fields.time(*TAKEN, "iptc time"),
        digitised=fields.time(*DIGITISED),
        position=_position(fields),
        city=_place(fields, "photoshop.City", "City", "City")[0],
        region=_place(fields, "photoshop.State", "ProvinceState", "ProvinceState")[0],
        country=_place(fields, "photoshop.Country", "CountryName", "CountryName")[0],
        country_code=_place(fields, "iptc.CountryCode", "CountryCode", "CountryCode")[0],
        locations=plain_texts(_place(fields, "iptc.Location", "SubLocation", "Sublocation")),
        keywords=plain_texts(keywords),
        titles=fields.all(*TITLES),
        captions=tuple(
            text for text in fields.all(*CAPTIONS) if not CAMERA_CAPTION.fullmatch(text) and text not in (make, model)
        ),
        people=plain_texts(people),
        faces=_faces(fields, orientation),
        rating=_rating(fields),
        make=make,
        model=model,
        lens=plain_text(fields.first("Exif.Photo.LensModel", "exifEX.LensModel", "aux.Lens")),
        is_panorama=bool(fields.first("GPano.ProjectionType")),
        orientation=orientation,
    )


def _orientation(fields: Fields, otherwise: int) -> int:
    written = (number for key in ("Exif.Image.Orientation", "tiff.Orientation") for number in fields.numbers(key))
    return next((int(number) for number in written if 1 <= number <= 8), otherwise)


def read_embedded(photo: Path) -> Metadata:
    """Exiv2 is given the bytes and never the path, which it might take for an address."""
    fields = Fields(list)
    with photo.open("rb") as file:
        if not photo.stat().st_size:
            return Metadata()
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    is_video = photo.suffix.lower() in VIDEO_SUFFIXES
    if is_video or not _read_into(fields, content):  # Exiv2 stops at a damaged block, so the others are looked for.
        ends = content[:SEARCHED_BYTES] + content[max(len(content) - SEARCHED_BYTES, SEARCHED_BYTES) :]
        _read_packet_into(fields, ends)
        if not is_video and (exif := _EXIF_BLOCK.search(ends)):
            _read_into(fields, ends[exif.end() :])
    return _metadata(fields, _orientation(fields, 1))


def read_xmp(sidecar: Path, photo: Path) -> Metadata:
    if sidecar.stat().st_size > LARGEST_SIDECAR:
        return Metadata()
    content, fields = sidecar.read_bytes(), Fields(list)
    _read_packet_into(fields, content.decode(json.detect_encoding(content), errors="replace").encode())
    has_faces = any(_regions(fields))
    return _metadata(fields, _orientation(fields, read_embedded(photo).orientation if has_faces else 1))
