"""Generated scenes of coloured shapes, and questions about them with their true answers."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from PIL import Image, ImageDraw

from nscl_nl.vqa_files import Question

SIDE, CELLS = 160, 8
COLOURS = {
    "red": (215, 45, 45),
    "green": (45, 165, 70),
    "blue": (50, 85, 220),
    "yellow": (235, 210, 45),
    "white": (240, 240, 240),
}
NEW_COLOUR = {"purple": (150, 60, 190)}
SHAPES = ("circle", "square", "triangle")
PAIRS = [(colour, shape) for colour in COLOURS for shape in SHAPES]
UNSEEN_PAIRS = [("red", "triangle"), ("green", "square"), ("blue", "circle")]
SEEN_PAIRS = [pair for pair in PAIRS if pair not in UNSEEN_PAIRS]
CHOICES = ("yes", "no", *map(str, range(9)), *COLOURS, *NEW_COLOUR, *SHAPES)


@dataclass(frozen=True)
class Thing:
    colour: str
    shape: str
    x: float
    y: float
    radius: float

    @property
    def box(self) -> list[float]:
        return [self.x - self.radius, self.y - self.radius, self.x + self.radius, self.y + self.radius]

    def fits(self, words: str) -> bool:
        return set(words.split()) <= {self.colour, self.shape, "object"}


RELATIONS: dict[str, Callable[[Thing, Thing], bool]] = {
    "left of": lambda a, b: a.x < b.x,
    "right of": lambda a, b: a.x > b.x,
    "above": lambda a, b: a.y < b.y,
    "below": lambda a, b: a.y > b.y,
}


def draw_scene(path: Path, draw: random.Random, kinds: Sequence[tuple[str, str]]) -> list[Thing]:
    """No two things share a row or a column, so every relation is plain."""
    step, things = SIDE / (CELLS + 0.4), []
    image = Image.new("RGB", (2 * SIDE, 2 * SIDE), (draw.randint(70, 110),) * 3)
    pen, places = ImageDraw.Draw(image), [draw.sample(range(CELLS), len(kinds)) for _ in "xy"]
    for (colour, shape), *cell in zip(kinds, *places, strict=True):
        x, y = ((k + 0.7) * step + draw.uniform(-1.5, 1.5) for k in cell)
        things.append(Thing(colour, shape, x, y, draw.uniform(8, 10.5)))
        x1, y1, x2, y2 = (2 * edge for edge in things[-1].box)
        fill = tuple(value + draw.randint(-12, 12) for value in (COLOURS | NEW_COLOUR)[colour])
        if shape == "triangle":
            pen.polygon([(x1, y2), (x2, y2), (2 * x, y1)], fill)
        else:
            (pen.ellipse if shape == "circle" else pen.rectangle)((x1, y1, x2, y2), fill)
    image.reduce(2).save(path)
    return things


def _question(things: list[Thing], draw: random.Random, depth: int, words: Sequence[str]) -> tuple[str, str] | None:
    """`depth` relations deep. None when a "the" would not pick out exactly one thing."""

    def name(thing: Thing) -> str:
        return draw.choice([f"{thing.colour} {thing.shape}", f"{thing.colour} object", thing.shape])

    pool, clause = things, ""
    for _ in range(depth):
        wording, relation = name(draw.choice(pool)) if pool else "", draw.choice(list(RELATIONS))
        anchors = [thing for thing in things if thing.fits(wording)]
        if len(anchors) != 1 or anchors[0] not in pool or not pool:
            return None
        related = [thing for thing in things if RELATIONS[relation](thing, anchors[0])]
        clause = f" {relation} the {wording}" + f" that is{clause}" * bool(clause)
        pool = related
    wording = name(draw.choice(things)) if draw.random() < 0.6 else draw.choice(words)
    found, kind = [thing for thing in pool if thing.fits(wording)], draw.choice(["exist", "count", "color", "shape"])
    if kind == "exist":
        return f"Is there a {wording}{clause}?", "yes" if found else "no"
    if kind == "count":
        return f"How many {wording}s are{clause or ' there'}?", str(len(found))
    answer = getattr(found[0], kind.replace("color", "colour")) if found else ""
    return (f"What {kind} is the {wording}{clause}?", answer) if len(found) == 1 and answer not in wording else None


def make_split(
    folder: Path,
    scenes: int,
    sizes: range,
    pairs: Sequence[tuple[str, str]],
    depths: Sequence[int],
    each: int,
    always: Sequence[tuple[str, str]] = (),
) -> tuple[dict[Path, list[Thing]], list[Question]]:
    """Every scene holds one of `always`, if that is given."""
    folder.mkdir(parents=True, exist_ok=True)
    draw, made, questions = random.Random(folder.name), {}, list[Question]()
    words = sorted(
        {wording for colour, shape in (*pairs, *always) for wording in (f"{colour} {shape}", f"{colour} object", shape)}
    )
    for number in range(scenes):
        kinds = draw.choices(pairs, k=draw.choice(sizes))
        path = folder / f"{number:012d}.png"
        made[path] = draw_scene(path, draw, [draw.choice(always), *kinds[1:]] if always else kinds)
        for depth in islice(cycle(depths), each):
            if asked := next(filter(None, (_question(made[path], draw, depth, words) for _ in range(50))), None):
                questions.append(Question(len(questions), path, asked[0], CHOICES, asked[1], "other"))
    return made, questions
