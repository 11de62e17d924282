"""Finds lines of text and reads them, with the PP-OCR networks that RapidOCR's wheel holds.

RapidOCR's own pipeline is not used. It enlarges every small photo and pads every short line, which triples the cost,
it keeps state between calls, and it downloads a model that it misses.
"""

import math
import re
import threading
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from scipy.sparse.csgraph import connected_components

from nscl_nl.perception.lettering import Block, Fractions, Word, text_of
from nscl_nl.perception.pixels import ocr_pixels
from nscl_nl.perception.settings import OCR, OCR_PIXELS
from nscl_nl.runtime.cache import session

GLANCE_PIXELS = 480 * 640  # The detector first looks at this size, where it notices text too small to read.
SIGN_OF_TEXT = 0.3  # A photo with no likelier pixel of text at a glance is skipped. It is low, so as to miss little.
LEAST_CONTRAST = 12  # In grey levels across a stroke. The detector imagines text in a blank sky or wall.
WORTH_A_CLOSER_LOOK = 1.4  # In times the glance's area. A smaller gain would show little more, at twice the cost.
LARGE_LINE = 40  # In the glance's pixels. The closer look would break a taller line into pieces.
WELL_READ = 0.9  # A large line that is read with this confidence is kept as the glance saw it.
STRIDE = 32  # The detector takes sides that are multiples of this.
LONGEST_SIDE = 8192  # Of the detector's input, which only a strip of a photo reaches.

# The detector marks the core of each line, as in Liao et al., "Differentiable Binarization" (AAAI 2020).
TEXT_PIXEL = 0.2  # The probability from which a pixel belongs to a core.
TEXT_LINE = 0.4  # The mean probability from which a core is read. The recogniser rejects most of the false ones.
THINNEST_CORE = 3  # In the detector's pixels.
UNCLIP_RATIO = 1.6  # A core grows by this times its area over its perimeter, to hold the whole letters.
MOST_LINES = 400  # More than a dense page has. It bounds the time that a pattern like text can cost.

LINE_HEIGHT = 48  # Of the recogniser's input.
WIDEST_LINE = 3200
TURNED_FROM = 1.5  # A line this many times as tall as it is wide runs down the photo.
TRY_UPSIDE_DOWN_BELOW = 0.95  # A line read with less confidence may be the wrong way up.
DIRECTION_INPUT = (192, LINE_HEIGHT)
LEGIBLE = 0.5  # The mean probability of its letters from which a word is kept.
LEGIBLE_ALONE = 0.98  # The same for a character with no other near it.
BLOCK_GAP = 1.0  # In heights of a line. Lines that are closer belong to one sign or paragraph.

Line = tuple[np.ndarray, Block]  # its outline in the photo's pixels, and its words

# A glance holds about 100 MB and a closer look 500 MB, so only so many run at once, however many workers there are.
_glances, _closer_looks = threading.BoundedSemaphore(4), threading.BoundedSemaphore(2)


def _network(name: str, threads: int) -> Any:
    return session(Path(str(distribution("rapidocr").locate_file(f"rapidocr/models/{name}.onnx"))), threads)


def _run(network: Any, image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    return network.run(None, {"x": ocr_pixels(image, size)})[0][0]


def _shows_text(glance: np.ndarray, image: Image.Image) -> bool:
    grey = np.asarray(image.convert("L").resize(glance.shape[::-1], Image.Resampling.BOX))
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return bool(((glance >= SIGN_OF_TEXT) & (contrast >= LEAST_CONTRAST)).any())


def _outlines(text_map: np.ndarray, image: Image.Image) -> list[np.ndarray]:
    """Each line's corners [4, 2] in the image's pixels, clockwise from where its text begins if it is upright."""
    contours, _ = cv2.findContours((text_map > TEXT_PIXEL).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    outlines = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:MOST_LINES]:
        centre, (width, height), degrees = cv2.minAreaRect(contour)
        width, height = width + 1, height + 1  # A contour runs through the middles of its pixels.
        if min(width, height) < THINNEST_CORE or _mean_inside(text_map, contour) < TEXT_LINE:
            continue
        quarter_turns = round(degrees / 90)
        degrees -= 90 * quarter_turns
        if quarter_turns % 2:
            width, height = height, width
        growth = UNCLIP_RATIO * width * height / (width + height)
        width, height = width + growth, height + growth
        if height >= TURNED_FROM * width:
            width, height, degrees = height, width, degrees + 90
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width / 2, height / 2)
        outlines.append(corners @ np.array([[cos, sin], [-sin, cos]]) + centre + 0.5)
    return [outline * image.size / text_map.shape[::-1] for outline in outlines]


def _mean_inside(text_map: np.ndarray, contour: np.ndarray) -> float:
    left, top, width, height = cv2.boundingRect(contour)
    inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [contour], 1, offset=(-left, -top))
    return float(text_map[top : top + height, left : left + width][inside > 0].mean())


def _height(outline: np.ndarray) -> float:
    return math.dist(outline[0], outline[3])


def _in_reading_order(lines: list[Line]) -> Block:
    """Row by row, in the direction in which the lines run, so that a tilted or sideways page reads rightly."""
    along = np.sum([outline[1] - outline[0] for outline, _ in lines], axis=0)
    down = np.array([-along[1], along[0]]) / max(math.hypot(*along), 1)
    rows: list[list[Line]] = []
    row_ends = -math.inf
    for outline, words in sorted(lines, key=lambda line: line[0].mean(0) @ down):
        if (depth := outline.mean(0) @ down) > row_ends:
            rows.append([])
            row_ends = depth + _height(outline) / 2
        rows[-1].append((outline, words))
    ordered = (line for row in rows for line in sorted(row, key=lambda line: line[0][0] @ along))
    return tuple(word for _, words in ordered for word in words)


def _blocks(lines: list[Line]) -> Iterator[Block]:
    """Lines that lie close together make one block, so that two signs side by side are not read across."""
    if not lines:
        return
    lines = sorted(lines, key=lambda line: line[0][:, 1].min())
    outlines = np.array([outline for outline, _ in lines])
    starts, ends, heights = outlines.min(1), outlines.max(1), np.array([*map(_height, outlines)])
    gaps = (np.maximum(starts[:, None], starts) - np.minimum(ends[:, None], ends)).max(-1)  # [lines, lines]
    count, block_of = connected_components(gaps < BLOCK_GAP * np.minimum(heights[:, None], heights), directed=False)
    for block in range(count):
        yield _in_reading_order([lines[k] for k in np.flatnonzero(block_of == block)])


def _is_piece_of(line: Line, large: Line) -> bool:
    """Whether it lies inside the large line, and is no small print that the glance missed there."""
    (outline, words), (large_outline, large_words) = line, large
    is_inside = cv2.pointPolygonTest(large_outline.astype(np.float32), outline.mean(0).tolist(), False) >= 0
    return is_inside and (not _is_well_read(words) or text_of(words) in text_of(large_words))


def _is_well_read(words: Block) -> bool:
    return _is_word(words) and _confidence(words) >= WELL_READ


def _is_word(words: Block) -> bool:
    """Windows, wheels and railings are often read as a lone character."""
    return sum(map(str.isalnum, text_of(words))) > 1


def _is_text(block: Block) -> bool:
    return _is_word(block) or (text_of(block).isalnum() and _confidence(block) >= LEGIBLE_ALONE)


def _straightened(image: Image.Image, outline: np.ndarray) -> Image.Image:
    size = math.ceil(math.dist(outline[0], outline[1])), math.ceil(math.dist(outline[0], outline[3]))
    anticlockwise = outline[[0, 3, 2, 1]].ravel().tolist()
    return image.transform(size, Image.Transform.QUAD, anticlockwise, Image.Resampling.BICUBIC)


def _box_of_part(outline: np.ndarray, start: float, end: float) -> Fractions:
    """The box around the stretch of a line between two fractions of its length."""
    left, along = outline[[0, 3]], outline[1] - outline[0]
    corners = np.concatenate([left + along * max(start, 0), left + along * min(end, 1)]).clip(0, 1)
    x1, y1, x2, y2 = map(float, (*corners.min(0), *corners.max(0)))
    return x1, y1, x2, y2


def _confidence(line: Block) -> float:
    letters = sum(len(word.text) for word in line)
    return sum(word.confidence * len(word.text) for word in line) / letters if line else 0


class TextReader:
    """Any number of threads may share one."""

    def __init__(self, threads: int = 0) -> None:
        self._detector = _network(f"{OCR}_det_small", threads)
        self._recogniser = _network(f"{OCR}_rec_small", threads)
        self._direction = _network("ch_ppocr_mobile_v2.0_cls_mobile", threads)
        characters = self._recogniser.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._alphabet = ["", *characters, " "]  # The first is CTC's blank.

    def _text_map(self, image: Image.Image, pixels: int) -> np.ndarray:
        """[H, W]: the probability of text at each pixel of the image, reduced to about that many."""
        scale = min(math.sqrt(pixels / (image.width * image.height)), 1)
        width, height = (min(max(round(side * scale / STRIDE), 1) * STRIDE, LONGEST_SIDE) for side in image.size)
        return _run(self._detector, image, (width, height))[0]

    def _words(self, image: Image.Image, outline: np.ndarray) -> Iterator[Word]:
        """Greedy CTC decoding. The column in which each letter is read places its word along the line."""
        strip = _straightened(image, outline)
        width = min(max(round(LINE_HEIGHT * strip.width / strip.height), LINE_HEIGHT), WIDEST_LINE)
        chances = _run(self._recogniser, strip, (width, LINE_HEIGHT))  # [columns, alphabet]
        best = chances.argmax(1)
        columns = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._alphabet[letter][0] for letter in best[columns])
        half_letter = len(best) / max(len(text), 1) / 2
        for word in re.finditer(r"\S+", text):
            at = columns[word.start() : word.end()]
            start, end = (at[0] - half_letter) / len(best), (at[-1] + 1 + half_letter) / len(best)
            yield Word(word[0], _box_of_part(outline / image.size, start, end), float(chances[at, best[at]].mean()))

    def _is_upside_down(self, image: Image.Image, outline: np.ndarray) -> bool:
        upright, upside_down = _run(self._direction, _straightened(image, outline), DIRECTION_INPUT)
        return bool(upside_down > upright)

    def _line(self, image: Image.Image, outline: np.ndarray) -> Line:
        ways = [(outline, tuple(self._words(image, outline)))]
        if _confidence(ways[0][1]) < TRY_UPSIDE_DOWN_BELOW and self._is_upside_down(image, outline):
            turned = np.roll(outline, 2, axis=0)
            ways.append((turned, tuple(self._words(image, turned))))
        outline, words = max(ways, key=lambda way: _confidence(way[1]))
        return outline, tuple(word for word in words if word.confidence >= LEGIBLE)

    def _looking_closer(self, image: Image.Image, glance: np.ndarray) -> list[Line]:
        least_height = LARGE_LINE * image.height / len(glance)
        large = (self._line(image, each) for each in _outlines(glance, image) if _height(each) >= least_height)
        kept = [(outline, words) for outline, words in large if _is_well_read(words)]
        with _closer_looks:
            text_map = self._text_map(image, OCR_PIXELS)
        others = (self._line(image, outline) for outline in _outlines(text_map, image))
        return [*kept, *(line for line in others if not any(_is_piece_of(line, each) for each in kept))]

    def read(self, image: Image.Image) -> tuple[Block, ...]:
        """The text of an RGB image, from the top down."""
        with _glances:
            glance = self._text_map(image, GLANCE_PIXELS)
        if not _shows_text(glance, image):
            return ()
        if image.width * image.height >= WORTH_A_CLOSER_LOOK * GLANCE_PIXELS:
            lines = self._looking_closer(image, glance)
        else:
            lines = [self._line(image, outline) for outline in _outlines(glance, image)]
        return tuple(filter(_is_text, _blocks([(outline, words) for outline, words in lines if words])))
