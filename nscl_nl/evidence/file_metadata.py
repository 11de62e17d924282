"""What is written in a photo's file and beside it. Dates, tags, places and cameras are derived from these layers."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, NamedTuple

from nscl_nl.evidence.source import FileSource, PathSource, PhotoPath
from nscl_nl.media.formats import VIDEO_SUFFIXES
from nscl_nl.media.metadata import Metadata, merged, plain_text
from nscl_nl.media.sidecars import sidecars_in
from nscl_nl.media.takeout import read_takeout
from nscl_nl.perception.settings import Perception


class Embedded(FileSource[Metadata]):
    name = "embedded"
    description = "embedded metadata"

    def version(self, perception: Perception) -> str:
        return "1"

    def read(self, file: Path) -> bytes:
        from nscl_nl.media.tag_blocks import read_embedded

        tags = read_embedded(file)
        if file.suffix.lower() in VIDEO_SUFFIXES:
            from nscl_nl.media.video import recording

            taken, position, make, model = astuple(recording(file))
            recorded = Metadata(taken.isoformat() if taken else "", position=position)
            tags = merged([tags, replace(recorded, make=plain_text(make), model=plain_text(model))])
        return tags.pack()

    def unpack(self, packed: bytes) -> Metadata:
        return Metadata.unpack(packed)


class Beside(NamedTuple):
    """What the sidecars at one path say."""

    xmp: Metadata
    takeout: Metadata


class Sidecars(PathSource[Beside]):
    name = "sidecars"
    description = "sidecars"

    def version(self, perception: Perception) -> str:
        return "1"

    def sidecars(self, names: Collection[str]) -> Mapping[str, Sequence[str]]:
        return sidecars_in(names)

    def read(self, path: PhotoPath) -> bytes:
        if not path.sidecars:
            return b""
        from nscl_nl.media.tag_blocks import read_xmp

        files = [file for file in path.sidecars if file.is_file()]
        xmp = merged(read_xmp(file, path.file) for file in files if file.suffix.lower() == ".xmp")
        takeout = merged(read_takeout(file) for file in files if file.suffix.lower() == ".json")
        parts = [xmp.pack().decode(), takeout.pack().decode()]
        return json.dumps(parts).encode() if any(parts) else b""

    def unpack_one(self, packed: bytes) -> Beside:
        return Beside(*(Metadata.unpack(part.encode()) for part in json.loads(packed)))


WRITTEN = (Embedded.name, Sidecars.name)


def records(layers: Mapping[str, Any]) -> list[Metadata]:
    """The most trusted first. Programs put their owner's corrections in a sidecar, and leave the file as it was."""
    beside: Sequence[Beside] = layers[Sidecars.name]
    return [*(each.xmp for each in beside), *(each.takeout for each in beside), layers[Embedded.name]]
