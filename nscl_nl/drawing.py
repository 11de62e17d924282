"""Boxes and relations drawn on a photo."""

import io
import math
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from font_source_sans_pro import SourceSansProSemibold  # Pillow's own font lacks accented letters
from PIL import Image, ImageDraw, ImageFont

from nscl_nl.media.photo import open_photo
from nscl_nl.scene import Box

if TYPE_CHECKING:
    from nscl_nl.explanation import Arrow, Found

COLOURS = ("#ffd23f", "#4cc9f0", "#ff7eb6", "#80ed99", "#ff9f45", "#c8b6ff")
INK = "#14181f"
TEXT_LINES, PEN_WIDTHS = 42, 280  # how many of each fit along the longer side
BARB_WIDTHS, BARB_RADIANS = 6, 0.45  # an arrowhead's length, in pen widths, and its half angle
CROP_REACH = 0.75  # from the middle of a crop to its edge, in lengths of the box
CROPPED_FROM_PIXELS = 1_500_000  # a face in a group is still clear in a decode of this size


def drawn(path: Path, side: int, objects: Sequence["Found"] = (), arrows: Sequence["Arrow"] = ()) -> Image.Image:
    """The photo within `side` pixels each way."""
    photo = open_photo(path, side * side)
    return with_boxes(photo.image, photo.size, side, objects, arrows)


def cropped(path: Path, box: Box, side: int) -> Image.Image:
    photo = open_photo(path, CROPPED_FROM_PIXELS)
    return square_around(photo.image, photo.size, box, side)


def square_around(picture: Image.Image, size: tuple[int, int], box: Box, side: int) -> Image.Image:
    """A square of `side` pixels from within a picture, centred as nearly as it can be on a box in pixels of `size`."""
    x1, y1, x2, y2 = (edge * picture.width / size[0] for edge in box)
    reach = min(max(CROP_REACH * max(x2 - x1, y2 - y1), 1), min(picture.size) / 2)
    x = min(max((x1 + x2) / 2, reach), picture.width - reach)
    y = min(max((y1 + y2) / 2, reach), picture.height - reach)
    square = picture.crop((round(x - reach), round(y - reach), round(x + reach), round(y + reach)))
    return square.resize((side, side), Image.Resampling.LANCZOS)


def with_boxes(
    picture: Image.Image,
    size: tuple[int, int],
    side: int,
    objects: Sequence["Found"] = (),
    arrows: Sequence["Arrow"] = (),
) -> Image.Image:
    """A picture of a photo within `side` pixels each way. The boxes are in pixels of the photo's own `size`."""
    scale = side / max(size)
    image = picture.resize([max(1, round(length * scale)) for length in size], Image.Resampling.LANCZOS)
    pen, font = ImageDraw.Draw(image), ImageFont.truetype(SourceSansProSemibold, max(12, side // TEXT_LINES))
    width = max(2, side // PEN_WIDTHS)

    def tag(x: float, y: float, text: str, colour: str) -> None:
        _, _, right, bottom = pen.textbbox((0, 0), text, font)
        x, y = max(0, min(x, image.width - right - 10)), max(0, min(y, image.height - bottom - 6))
        pen.rounded_rectangle((x, y, x + right + 10, y + bottom + 6), 3, colour)
        pen.text((x + 5, y + 2), text, INK, font)

    labels = list(dict.fromkeys(found.label for found in objects))
    for found in objects:
        x1, y1, x2, y2 = (edge * scale for edge in found.box)
        colour = COLOURS[labels.index(found.label) % len(COLOURS)]
        pen.rectangle((x1, y1, min(x2, image.width), min(y2, image.height)), outline=colour, width=width)
        tag(x1, y1 - side // TEXT_LINES - 8, found.label, colour)
    for arrow in arrows:
        (x1, y1), (x2, y2) = (
            ((box[0] + box[2]) * scale / 2, (box[1] + box[3]) * scale / 2) for box in (arrow.subject, arrow.object)
        )
        angle = math.atan2(y2 - y1, x2 - x1)
        length, turns = BARB_WIDTHS * width, (angle - BARB_RADIANS, angle + BARB_RADIANS)
        barbs = [(x2 - length * math.cos(turn), y2 - length * math.sin(turn)) for turn in turns]
        pen.line((x1, y1, x2, y2), "white", width)
        pen.polygon([(x2, y2), *barbs], "white")
        tag((x1 + x2) / 2 + 8, (y1 + y2) / 2 + 4, arrow.relation, "white")
    return image


def jpeg(image: Image.Image) -> bytes:
    image.save(packed := io.BytesIO(), "JPEG", quality=85)
    return packed.getvalue()


def inline_jpeg(packed: bytes) -> str:
    """An address that holds the picture itself."""
    return f"data:image/jpeg;base64,{b64encode(packed).decode()}"
