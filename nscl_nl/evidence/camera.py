"""The camera that took a photo, and the shape of its frame."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from nscl_nl.evidence.file_metadata import WRITTEN, records
from nscl_nl.evidence.labels import Field, LabelledSource, knows
from nscl_nl.evidence.source import DerivedSource, Details, Vocabulary
from nscl_nl.media.metadata import merged
from nscl_nl.parsers.language import claims
from nscl_nl.parsers.language.program import Fact
from nscl_nl.parsers.parser import FactRule
from nscl_nl.perception.settings import Perception

SQUARE_RATIO = 1.02  # A square crop may be a few pixels out.
PANORAMA_RATIO = 2.0  # cameras stop at 16:9, and a full sphere is 2:1,
SCREEN_RATIOS = (19.5 / 9, 20 / 9)  # but phones' screenshots and full-screen photos have these shapes
SCREEN_TOLERANCE = 0.01
UPRIGHT_PANORAMA_RATIO = 2.4  # for a photo from a camera; without one, a tall picture is a scrolled screenshot
SHAPES = (claims.PORTRAIT, claims.LANDSCAPE, claims.SQUARE, claims.PANORAMA)
# What people call cameras whose own names do not say it.
ALSO_CALLED = (
    (r"iphone|pixel|nexus|\bsm-|\bgt-|galaxy|huawei|xiaomi|redmi|oneplus|motorola|nokia|oppo|vivo|realme|honor|htc|lge"
     r"|xperia|fairphone", ("phone", "smartphone")),
    (r"^samsung (?:sm|gt)-", ("samsung galaxy",)),
    (r"^dji|^parrot|^autel|^skydio", ("drone",)),
    (r"^fujifilm", ("fuji",)),
    (r"^panasonic", ("lumix",)),
    (r"^om digital", ("olympus",)),
)  # fmt: skip


class Shot(NamedTuple):
    make: str
    model: str
    lens: str
    shapes: list[str]  # the claims that hold of its frame

    @property
    def camera(self) -> str:
        """Some models repeat the maker, and some makers add "Corporation"."""
        maker = self.make.partition(" ")[0]
        return self.model if self.model.lower().startswith(maker.lower()) else f"{maker} {self.model}".strip()


def _names(shot: Shot) -> Iterator[str]:
    yield from filter(None, (shot.camera, shot.make, shot.lens))
    yield re.sub(r"(?i)\b(?:eos|powershot|coolpix|finepix) ", "", shot.camera)  # "Canon 600D"
    yield re.sub(r"(?i)\bilce-", "a", shot.camera)  # "Sony a6000"
    for pattern, names in ALSO_CALLED:
        if re.search(pattern, f"{shot.make} {shot.model}".lower()):
            yield from names


def _shapes(size: tuple[int, int], has_camera: bool, is_panorama: bool) -> Iterator[Fact]:
    width, height = size
    ratio = max(size) / min(size)
    yield claims.SQUARE if ratio <= SQUARE_RATIO else claims.PORTRAIT if height > width else claims.LANDSCAPE
    is_wide = width > height and ratio >= PANORAMA_RATIO and not _is_screen_shaped(size)
    if is_panorama or is_wide or (has_camera and ratio > UPRIGHT_PANORAMA_RATIO):
        yield claims.PANORAMA


def _is_screen_shaped(size: tuple[int, int]) -> bool:
    return any(abs(size[0] / size[1] - ratio) < SCREEN_TOLERANCE for ratio in SCREEN_RATIOS)


class Camera(DerivedSource[Shot], LabelledSource[Shot]):
    name = "camera"
    description = "cameras and shapes"
    needs = (*WRITTEN, "detections")
    fields = (Field("camera", claims.TAKEN_WITH, None, _names),)

    def version(self, perception: Perception) -> str:
        return "1"

    def derive(self, layers: Mapping[str, Any]) -> bytes:
        said = merged(records(layers))
        shapes = _shapes(layers["detections"].size, bool(said.model), said.is_panorama)
        return json.dumps(Shot(said.make, said.model, said.lens, [shape.claim for shape in shapes])).encode()

    def unpack(self, packed: bytes) -> Shot:
        return Shot(*json.loads(packed)) if packed else Shot("", "", "", [])

    def flags(self, value: Shot) -> Iterator[Fact]:
        return (shape for shape in SHAPES if shape.claim in value.shapes)

    def flags_meant(self, claim: str) -> Collection[Fact]:
        return [shape for shape in SHAPES if shape.claim == claim]

    def rules(self, vocabulary: Vocabulary) -> tuple[FactRule, ...]:
        from nscl_nl.parsers.english.file_facts import split_camera

        return (partial(split_camera, knows=partial(knows, vocabulary, self.fields)),)

    def details(self, value: Shot) -> Details:
        return {"camera": [value.camera, value.lens]}
