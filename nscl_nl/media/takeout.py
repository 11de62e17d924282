"""The JSON files that Google Takeout writes beside each photo, and in each album's folder."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from nscl_nl.media.metadata import Metadata, Position, plain_texts, position_at
from nscl_nl.media.timestamps import UNSET_CLOCKS, local_time

LARGEST_FILE = 2**20  # bytes; Takeout's own are about a thousand


def _inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _position(record: Any) -> Position | None:
    """The place that the owner set, and else the camera's."""
    places = (_inside(record, key) for key in ("geoData", "geoDataExif"))
    return next(filter(None, (position_at(_inside(at, "latitude"), _inside(at, "longitude")) for at in places)), None)


def _taken(record: Any, position: Position | None) -> str:
    with suppress(TypeError, ValueError, OverflowError, OSError):
        timestamp = float(_inside(record, "photoTakenTime", "timestamp"))
        if local_time(timestamp, 0) not in UNSET_CLOCKS:
            return local_time(timestamp, position[1] if position else None).isoformat(timespec="seconds")
    return ""


def _names(items: Any) -> tuple[str, ...]:
    return plain_texts(_inside(item, "name") or item for item in items) if isinstance(items, list) else ()


def read_takeout(file: Path) -> Metadata:
    """A photo's or an album's record. Any other JSON, and any malformed field, says nothing."""
    try:
        record = json.loads(file.read_bytes()) if file.stat().st_size <= LARGEST_FILE else None
    except (ValueError, RecursionError):
        return Metadata()
    if not isinstance(record, dict):
        return Metadata()
    if "photoTakenTime" not in record and "creationTime" not in record:
        album = record.get("albumData", record)  # older exports nest it
        return Metadata(albums=plain_texts([_inside(album, "title")]))
    position = _position(record)
    return Metadata(
        taken=_taken(record, position),
        position=position,
        keywords=_names(record.get("tags")),
        captions=plain_texts([record.get("description")]),
        people=_names(record.get("people")),
        is_favourite=record.get("favorited") is True,
    )
