"""Scenes and questions in the manner of the paper's Minecraft experiment, whose own data cannot be had.

Each of three to six things is a few coloured boxes on level ground, and faces one of four ways.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

SIZE, SUPERSAMPLING = (480, 320), 2
CAMERA, PITCH, FOCAL_PIXELS = np.array([0, -11.0, 7.0]), 0.55, 620  # It looks along y, and down by this many radians.
GROUND = 3.3  # Things stand within this distance of the origin, along each axis,
APART, MARGIN = 1.6, 0.4  # this far from each other, and with this much between them along each axis.
TURN = 0.3  # A thing faces its way to within this many radians.
BOX_REACH = 0.85
TRIES = 50  # To find words that fit one thing alone.

Colour = tuple[int, int, int]
Block = tuple[tuple[float, float, float], tuple[float, float, float], Colour]  # Centre, size and colour. Ahead is +x.
DARK, WHITE, WOOD, LEAF, SKIN = (35, 30, 30), (235, 235, 230), (115, 80, 45), (45, 115, 40), (205, 155, 120)


def _head(x: float, z: float, colour: Colour, nose: Colour) -> list[Block]:
    eyes: list[Block] = [((x + 0.21, y, z + 0.08), (0.04, 0.08, 0.08), DARK) for y in (-0.11, 0.11)]
    return [((x, 0, z), (0.4, 0.4, 0.4), colour), ((x + 0.26, 0, z - 0.08), (0.14, 0.2, 0.14), nose), *eyes]


def _animal(coat: Colour, head: Colour, nose: Colour, length: float, width: float, legs: float) -> list[Block]:
    corners = product((-0.35 * length, 0.35 * length), (-0.3 * width, 0.3 * width))
    blocks: list[Block] = [((x, y, legs / 2), (0.16, 0.16, legs), head) for x, y in corners]
    body: Block = ((0, 0, legs + width / 2), (length, width, width), coat)
    return [*blocks, body, *_head(length / 2 + 0.12, legs + width, head, nose)]


def _upright(clothes: Colour, legs: Colour, head: Colour, arms: float) -> list[Block]:
    """`arms` is how far they reach ahead."""
    blocks: list[Block] = [((0, 0, 0.25), (0.24, 0.42, 0.5), legs), ((0, 0, 0.78), (0.26, 0.46, 0.56), clothes)]
    blocks += [((arms / 2, y, 0.92), (0.16 + arms, 0.15, 0.17), head) for y in (-0.31, 0.31)]
    return [*blocks, *_head(0, 1.27, head, legs)]


def _vehicle(hull: Colour, length: float, height: float, prow: Colour) -> list[Block]:
    blocks: list[Block] = [((0, 0, 0.1 + height / 2), (length, 0.7, height), hull)]
    blocks.append(((0, 0, 0.11 + height), (length - 0.2, 0.5, 0.02), DARK))
    return [*blocks, ((length / 2 + 0.1, 0, 0.35 + height / 2), (0.2, 0.3, 0.5 + height), prow)]


def _plant(stem: Colour, crown: Colour, width: float, fruit: Colour) -> list[Block]:
    """Its fruit hangs on the side that it faces."""
    blocks: list[Block] = [((0, 0, 0.35), (0.18, 0.18, 0.7), stem), ((0, 0, 0.95), (width, width, 0.5), crown)]
    return [*blocks, ((width / 2 + 0.12, 0, 1.2), (0.24, 0.24, 0.3), fruit)]


KINDS = {  # Each kind's blocks, and the wider kinds that it belongs to.
    "pig": (_animal((235, 160, 160), (240, 170, 170), (200, 110, 120), 0.8, 0.5, 0.22), ("animal", "creature")),
    "cow": (_animal((85, 60, 40), (95, 70, 50), WHITE, 0.95, 0.55, 0.42), ("animal", "creature")),
    "sheep": (_animal(WHITE, (190, 165, 145), (225, 170, 170), 0.85, 0.62, 0.35), ("animal", "creature")),
    "wolf": (_animal((185, 185, 190), (200, 200, 205), DARK, 0.8, 0.34, 0.35), ("animal", "creature")),
    "villager": (_upright((120, 85, 65), (90, 60, 45), SKIN, 0.15), ("human", "creature")),
    "miner": (_upright((0, 165, 170), (65, 60, 160), SKIN, 0.15), ("human", "creature")),
    "zombie": (_upright((0, 150, 155), (65, 60, 160), (85, 135, 70), 0.5), ("monster", "creature")),
    "skeleton": (_upright((175, 175, 175), (130, 130, 130), (205, 205, 205), 0.5), ("monster", "creature")),
    "boat": (_vehicle(WOOD, 1.1, 0.25, (170, 130, 75)), ("vehicle",)),
    "minecart": (_vehicle((120, 120, 130), 0.85, 0.5, (230, 190, 60)), ("vehicle",)),
    "tree": (_plant(WOOD, LEAF, 0.8, (200, 40, 35)), ("plant",)),
    "flower": (_plant(LEAF, (235, 205, 50), 0.4, WOOD), ("plant",)),
}
WIDER_KINDS = sorted({wider for _, wider_kinds in KINDS.values() for wider in wider_kinds})
FACINGS = {"facing right": 0, "facing away": 1, "facing left": 2, "facing forward": 3}  # In quarter turns.
RELATIONS = {"left of": (-1, 0), "right of": (1, 0), "in front of": (0, -1), "behind": (0, 1)}
SUPERLATIVES = {"closest": "in front of", "farthest": "behind"}
WORDS = {
    "objects": {"thing": ["things"]}
    | {word: [f"{word}s"] for word in (*KINDS, *WIDER_KINDS)}
    | {w: [] for w in FACINGS},
    "relations": {relation: [] for relation in RELATIONS},
    "attributes": {"class": [], "direction": []},
    "superlatives": {"nearest": ["closest"], "farthest": []},
}


@dataclass(frozen=True)
class Thing:
    kind: str
    facing: str
    place: tuple[float, float]

    def is_a(self, word: str) -> bool:
        return word in ("thing", self.kind, self.facing, *KINDS[self.kind][1])

    def stands(self, relation: str, other: "Thing") -> bool:
        return bool(np.subtract(self.place, other.place) @ RELATIONS[relation] > 0)

    @property
    def box(self) -> list[float]:
        """A square about its middle, which says nothing of its kind."""
        x, y, depth = _projected(np.array([[*self.place, 0.65]]))[0]
        reach = BOX_REACH * FOCAL_PIXELS / depth
        return [x - reach, y - reach, x + reach, y + reach]


def _projected(points: np.ndarray) -> np.ndarray:
    """[N, 3] in the world to pixel x, pixel y and depth."""
    sine, cosine = np.sin(PITCH), np.cos(PITCH)
    x, y, depth = ((points - CAMERA) @ np.array([[1, 0, 0], [0, -sine, -cosine], [0, cosine, -sine]]).T).T
    return np.stack([SIZE[0] / 2 + FOCAL_PIXELS * x / depth, SIZE[1] / 2 + FOCAL_PIXELS * y / depth, depth], 1)


def random_scene(draw: random.Random) -> list[Thing]:
    things, count = list[Thing](), draw.randint(3, 6)
    while len(things) < count:
        place = draw.uniform(-GROUND, GROUND), draw.uniform(-GROUND, GROUND)
        gaps = [np.abs(np.subtract(place, other.place)) for other in things]
        if all(np.hypot(*gap) > APART and gap.min() > MARGIN for gap in gaps):
            things.append(Thing(draw.choice(list(KINDS)), draw.choice(list(FACINGS)), place))
    return things


def _faces(thing: Thing, draw: random.Random) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The corners and the lit colour of each face that the camera sees, the farthest block's first."""
    angle = FACINGS[thing.facing] * np.pi / 2 + draw.uniform(-TURN, TURN)
    axes = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    light = np.array([draw.uniform(-0.5, 0.5), -0.5, 0.8])
    placed = [
        (np.array(centre) @ axes + [*thing.place, 0], size, colour) for centre, size, colour in KINDS[thing.kind][0]
    ]
    for centre, size, colour in sorted(placed, key=lambda block: -np.linalg.norm(block[0] - CAMERA)):
        halves = axes * np.array(size)[:, None] / 2
        for axis, sign in product(range(3), (-1, 1)):
            middle, along, across = centre + sign * halves[axis], halves[axis - 1], halves[axis - 2]
            if sign * axes[axis] @ (CAMERA - middle) > 0:
                corners = middle + np.array([along + across, along - across, -along - across, across - along])
                yield corners, np.array(colour) * (0.72 + 0.3 * sign * axes[axis] @ light)


def picture(things: list[Thing], draw: random.Random) -> Image.Image:
    noise = np.random.default_rng(draw.getrandbits(32))
    grass = noise.normal((105, 150, 75), 10) * noise.normal(1, 0.07, (SIZE[1] // 8, SIZE[0] // 12, 1))
    large = (SIZE[0] * SUPERSAMPLING, SIZE[1] * SUPERSAMPLING)
    image = Image.fromarray(grass.clip(0, 255).astype(np.uint8)).resize(large, Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(image)
    for thing in sorted(things, key=lambda each: -each.place[1]):
        for corners, colour in _faces(thing, draw):
            pen.polygon((SUPERSAMPLING * _projected(corners)[:, :2]).ravel().tolist(), tuple(colour.astype(int)))
    return image.reduce(SUPERSAMPLING)


class NothingToAsk(Exception):
    """The scene has no question of the wanted type."""


class Asker:
    """Each of the paper's four types of question is a method, which gives a question and its answer."""

    def __init__(self, things: list[Thing], draw: random.Random) -> None:
        self.things, self.draw = things, draw

    def _words(self) -> list[str]:
        """A noun, and perhaps a facing. Most often they fit something in the scene."""
        invented = Thing(self.draw.choice(list(KINDS)), self.draw.choice(list(FACINGS)), (0, 0))
        thing = self.draw.choice([invented, *self.draw.sample(self.things, 2)])
        noun = self.draw.choice(["thing", thing.kind, thing.kind, *KINDS[thing.kind][1]])
        return [noun, thing.facing] if self.draw.random() < 0.35 else [noun]

    def _set(self, links: int, plural: bool = False) -> tuple[str, list[Thing]]:
        words = self._words()
        members = [thing for thing in self.things if all(map(thing.is_a, words))]
        text = " ".join([f"{words[0]}s" if plural else words[0], *words[1:]])
        if not links:
            return text, members
        relation, (named, anchor) = self.draw.choice(list(RELATIONS)), self._one(links - 1)
        return f"{text} {relation} {named}", [thing for thing in members if thing.stands(relation, anchor)]

    def _one(self, links: int) -> tuple[str, Thing]:
        """A link is a relation or a superlative."""
        for _ in range(TRIES):
            if links and self.draw.random() < 0.5:
                superlative, (text, members) = self.draw.choice(list(SUPERLATIVES)), self._set(links - 1)
                if len(members) > 1:
                    return f"the {superlative} {text}", max(members, key=self._along(SUPERLATIVES[superlative]))
            else:
                text, members = self._set(links)
                if len(members) == 1:
                    return f"the {text}", members[0]
        raise NothingToAsk

    @staticmethod
    def _along(relation: str) -> Callable[[Thing], float]:
        return lambda thing: float(np.dot(thing.place, RELATIONS[relation]))

    def count(self, links: int) -> tuple[str, Any]:
        text, members = self._set(links, plural=True)
        return f"How many {text} are there?", len(members)

    def exist(self, links: int) -> tuple[str, Any]:
        text, members = self._set(links, plural=True)
        return f"Are there any {text}?", bool(members)

    def belong(self, links: int) -> tuple[str, Any]:
        text, thing = self._one(links)
        kinds = [thing.kind, *KINDS[thing.kind][1]] if self.draw.random() < 0.4 else [*KINDS, *WIDER_KINDS]
        kind = self.draw.choice(kinds)
        return f"Is {text} {'an' if kind == 'animal' else 'a'} {kind}?", thing.is_a(kind)

    def query(self, links: int) -> tuple[str, Any]:
        """It never asks for what its own words give away."""
        for _ in range(TRIES):
            text, thing = self._one(links)
            attribute, answer = self.draw.choice([("class", thing.kind), ("direction", thing.facing)])
            if answer not in text:
                return f"What is the {attribute} of {text}?", answer
        raise NothingToAsk
