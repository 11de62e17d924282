"""The queries of `search.jsonl`: templates over COCO's boxes and captions, and V-COCO's actions."""

import random
from collections.abc import Iterator
from itertools import product

from .labels import Labels
from .queries import PAIRED, UNCOUNTED, Query, Truth, bare, choose, many, one

FAMILY_SIZE, CAPTIONS = 60, 500
# With fewer photos, one of them decides a query's score. V-COCO and exact counts cover few, so they need fewer.
LEAST_RELEVANT, LEAST_COUNTED, LEAST_ACTED, LEAST_HARD = 4, 3, 2, 3
USUAL_SHARE = 0.25  # Of a thing's photos. Ruling out something rarer ("a person without a bird") tests little.
CLEAR_OFFSET = 0.1  # Of the photo, between two centres. A smaller offset is left unjudged.
NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five"}
# Each has the axis of the photo that it speaks of, and the direction along it in which its subject lies.
POSITIONS = {"to the left of": (0, -1), "to the right of": (0, 1), "above": (1, -1), "below": (1, 1)}
# Places and things that COCO has no boxes for, and that its captions often name.
OPEN_WORDS = (
    "airport", "bathroom", "beach", "bedroom", "bridge", "building", "desk", "fence", "field", "flower", "forest",
    "grass", "hat", "helmet", "kitchen", "lake", "living room", "mirror", "mountain", "ocean", "office", "park",
    "plate", "restaurant", "river", "salad", "shower", "sidewalk", "snow", "street", "suit", "tennis court", "tower",
    "train station", "tree", "wave", "window",
)  # fmt: skip


def objects(labels: Labels, draw: random.Random) -> Iterator[Query]:
    for name, truth in labels.objects.items():
        yield Query(draw.choice([one(name), f"pictures of {many(name)}"]), truth)


def both_named(a: str, b: str, draw: random.Random) -> str:
    a, b = draw.sample([a, b], 2)
    return draw.choice([f"{one(a)} and {one(b)}", f"pictures with both {one(a)} and {one(b)}"])


def together(labels: Labels, draw: random.Random) -> Iterator[Query]:
    return (Query(both_named(a, b, draw), truth) for (a, b), truth in labels.pairs().items() if a < b)


def absent(labels: Labels, draw: random.Random) -> Iterator[Query]:
    """Two classes that are each in the split, but never in one photo."""
    for (a, b), truth in labels.pairs().items():
        if a < b and not truth.possible and min(len(labels.objects[name].sure) for name in (a, b)) >= LEAST_RELEVANT:
            yield Query(draw.choice([both_named(a, b, draw), f"{one(a)} beside {one(b)}"]))


def comes_with(first: Truth, second: Truth) -> bool:
    return len(first.both(second).sure) >= USUAL_SHARE * len(first.sure)


def negated(a: str, b: str, draw: random.Random) -> str:
    return draw.choice([f"{one(a)} without {one(b)}", f"{one(a)} and no {many(b)}"])


def negation(labels: Labels, draw: random.Random) -> Iterator[Query]:
    for (a, b), both in labels.pairs().items():
        if comes_with(labels.objects[a], labels.objects[b]):
            yield Query(negated(a, b, draw), labels.objects[a].without(labels.objects[b]), both.sure)


def at_least(labels: Labels, name: str, number: int) -> Truth:
    photos = labels.boxes[name].items()
    return Truth.of(
        (photo for photo, boxes in photos if sum(box.is_visible for box in boxes) >= number),
        (photo for photo, boxes in photos if len(boxes) >= number or any(box.is_crowd for box in boxes)),
    )


def count(labels: Labels, draw: random.Random) -> Iterator[Query]:
    for name, (number, word) in product(labels.objects, NUMBERS.items()):
        if name not in UNCOUNTED + PAIRED:
            enough, lookalikes = at_least(labels, name, number), labels.objects[name].sure
            counted = f"{draw.choice([word, str(number)])} {many(name)}"
            yield Query(f"at least {counted}", enough, lookalikes)
            yield Query(f"exactly {counted}", enough.without(at_least(labels, name, number + 1)), lookalikes)


def placed(labels: Labels, a: str, position: str, b: str) -> Truth:
    """Where some `a` lies that way from some `b`, as the viewer sees it."""
    axis, direction = POSITIONS[position]
    sure, possible = set(), set()
    for photo in labels.boxes[a].keys() & labels.boxes[b].keys():
        for first, second in product(labels.boxes[a][photo], labels.boxes[b][photo]):
            offset = direction * (first.centre[axis] - second.centre[axis])
            if offset > CLEAR_OFFSET and first.is_visible and second.is_visible:
                sure.add(photo)
            elif offset > 0 or first.is_crowd or second.is_crowd:
                possible.add(photo)
    return Truth.of(sure, possible)


def spatial(labels: Labels, draw: random.Random) -> Iterator[Query]:
    for ((a, b), both), position in product(labels.pairs().items(), POSITIONS):
        if both.sure:
            text = draw.choice([f"{one(a)} {position} {one(b)}", f"{bare(a)} {position} {bare(b)}"])
            yield Query(text, placed(labels, a, position, b), both.sure)


def action(labels: Labels, draw: random.Random) -> Iterator[Query]:
    for (verb, thing), (truth, lookalikes) in labels.deeds().items():
        yield Query(f"{draw.choice(['a person', 'somebody'])} {verb} {one(thing)}", truth, lookalikes)


def open_words(labels: Labels) -> Iterator[Query]:
    return (Query(one(word), labels.mentions.of(word)) for word in OPEN_WORDS)


def mixed(labels: Labels, draw: random.Random) -> Iterator[Query]:
    """An open word, with or without a class that it often comes with."""
    for word, (name, shown) in product(OPEN_WORDS, labels.objects.items()):
        said = labels.mentions.of(word)
        if comes_with(said, shown):
            yield Query(f"{one(word)} and {one(name)}", said.both(shown))
            yield Query(negated(word, name, draw), said.without(shown))


def captions(captioned: dict[str, list[str]], draw: random.Random) -> Iterator[Query]:
    return (Query(draw.choice(texts), Truth.of([photo])) for photo, texts in sorted(captioned.items()))


def template_queries(labels: Labels, draw: random.Random) -> dict[str, list[Query]]:
    """Actions are drawn last, so that the other families are the same with V-COCO or without it."""
    return {
        "object": choose(objects(labels, draw), FAMILY_SIZE, draw, LEAST_RELEVANT),
        "together": choose(together(labels, draw), FAMILY_SIZE, draw, LEAST_RELEVANT),
        "absent": choose(absent(labels, draw), FAMILY_SIZE, draw),
        "negation": choose(negation(labels, draw), FAMILY_SIZE, draw, LEAST_RELEVANT, LEAST_HARD),
        "count": choose(count(labels, draw), FAMILY_SIZE, draw, LEAST_COUNTED, LEAST_HARD),
        "spatial": choose(spatial(labels, draw), FAMILY_SIZE, draw, LEAST_RELEVANT, LEAST_HARD),
        "open": choose(open_words(labels), FAMILY_SIZE, draw, LEAST_RELEVANT),
        "mixed": choose(mixed(labels, draw), FAMILY_SIZE, draw, LEAST_RELEVANT),
        "caption": choose(captions(labels.captions, draw), CAPTIONS, draw),
        "action": choose(action(labels, draw), FAMILY_SIZE, draw, LEAST_ACTED, least_hard=1),
    }
