"""What a file says of its photo, whichever standard it says it in. All of it is untrusted text."""

import json
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

LONGEST_TEXT = 2000  # characters, which is IPTC's limit for a caption; the rest is cut off
MOST_TEXTS = 200  # of one kind, such as keywords

Position = tuple[float, float]  # latitude and longitude, in degrees


class Face(NamedTuple):
    name: str
    box: tuple[float, float, float, float]  # x1 y1 x2 y2, as fractions of the upright photo's size


@dataclass(frozen=True)
class Metadata:
    taken: str = ""  # local time, in ISO format
    digitised: str = ""  # when the file was made, which for a scan is long after the photo was taken
    position: Position | None = None
    city: str = ""
    region: str = ""
    country: str = ""
    country_code: str = ""
    locations: tuple[str, ...] = ()  # spots within a city, or outside any: "South Bank"
    keywords: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    albums: tuple[str, ...] = ()
    people: tuple[str, ...] = ()  # with or without a face's box
    faces: tuple[Face, ...] = ()
    rating: int | None = None  # stars from 0 to 5, or -1 for a rejected photo
    is_favourite: bool = False
    make: str = ""
    model: str = ""
    lens: str = ""
    is_panorama: bool = False
    orientation: int = 1  # EXIF's number for how the stored pixels are turned

    def _stated(self) -> dict[str, Any]:
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) != field.default}

    def pack(self) -> bytes:
        """Empty, if nothing is stated."""
        stated = self._stated()
        return json.dumps(stated, separators=(",", ":")).encode() if stated else b""

    @staticmethod
    def unpack(packed: bytes) -> "Metadata":
        stated = dict(json.loads(packed)) if packed else {}
        stated["faces"] = [Face(name, tuple(box)) for name, box in stated.get("faces", ())]
        stated |= {name: tuple(value) for name, value in stated.items() if isinstance(value, list)}
        return Metadata(**stated)


def merged(records: Iterable[Metadata]) -> Metadata:
    """Lists are joined. For a single value, the first record that states one wins."""
    stated: dict[str, Any] = {}
    for record in records:
        for name, value in record._stated().items():
            if isinstance(value, tuple) and name != "position":
                stated[name] = tuple(dict.fromkeys((*stated.get(name, ()), *value)))
            else:
                stated.setdefault(name, value)
    return Metadata(**stated)


def plain_text(value: object) -> str:
    """One printable line of bounded length, with no control characters. What is not text gives nothing."""
    if not isinstance(value, str):
        return ""
    text = unicodedata.normalize("NFC", value[:LONGEST_TEXT])
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def plain_texts(values: Iterable[object]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(plain_text, values))))[:MOST_TEXTS]


def position_at(latitude: Any, longitude: Any) -> Position | None:
    """None unless these are coordinates. Devices write two zeros when they have no fix."""
    try:
        latitude, longitude = float(latitude), float(longitude)
    except (TypeError, ValueError, OverflowError):
        return None
    is_on_earth = abs(latitude) <= 90 and abs(longitude) <= 180
    return (latitude, longitude) if is_on_earth and (latitude or longitude) else None
