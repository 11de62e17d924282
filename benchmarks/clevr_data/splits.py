"""Which scenes are rendered: official ones as they are, or painted as in CLEVR-CoGenT, or with objects added."""

import random
from collections.abc import Sequence

from clevr_data.camera import Scene
from clevr_data.crowding import crowded

PLAIN, SEEN_PAIRS, UNSEEN_PAIRS, CROWDED = 900, 270, 60, 220  # How many scenes of each kind.
ROOMY = 7  # A scene with no more objects than this has room for others.
PALETTES = ("gray", "blue", "brown", "yellow"), ("red", "green", "purple", "cyan")


def _painted(scene: Scene, cubes: Sequence[str], cylinders: Sequence[str]) -> Scene:
    draw, palettes = random.Random(scene["image_index"]), {"cube": cubes, "cylinder": cylinders}
    objects = [
        {**thing, "color": draw.choice(palettes.get(thing["shape"], [thing["color"]]))} for thing in scene["objects"]
    ]
    return {**scene, "objects": objects}


def _large_objects(scene: Scene) -> int:
    return sum(thing["size"] == "large" for thing in scene["objects"])


def _numbered(scene: Scene, number: int) -> Scene:
    return {**scene, "image_index": number, "image_filename": f"rendered_{number:06}.jpg"}


def _crowded(scene: Scene, number: int) -> Scene:
    """It is painted anew too, so as to share little with the scene that it is made from."""
    colours = (*PALETTES[0], *PALETTES[1])
    return crowded(_painted(_numbered(scene, number), colours, colours))


def to_render(official: Sequence[Scene]) -> dict[str, list[Scene]]:
    """`seen_pairs` and `unseen_pairs` are CoGenT's splits A and B: their cubes and cylinders swap palettes."""
    scenes = [_numbered(scene, number) for number, scene in enumerate(official)]  # Their own numbers overlap.
    plain, rest = scenes[:PLAIN], scenes[PLAIN:]
    roomy = sorted((scene for scene in plain if len(scene["objects"]) <= ROOMY), key=_large_objects)[-CROWDED:]
    return {
        "crowded": [_crowded(scene, number) for number, scene in enumerate(roomy, len(scenes))],
        "plain": plain,
        "seen_pairs": [_painted(scene, *PALETTES) for scene in rest[:SEEN_PAIRS]],
        "unseen_pairs": [_painted(scene, *PALETTES[::-1]) for scene in rest[SEEN_PAIRS:][:UNSEEN_PAIRS]],
    }
