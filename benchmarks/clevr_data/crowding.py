"""Adds mostly hidden objects to a scene. CLEVR has few of them, and they cause nearly all errors of perception."""

import random
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from clevr_data.camera import HEIGHT, WIDTH, Scene, camera_of, project
from clevr_data.lessons import RELATIONS, VALUES

# CLEVR's own rules of placement.
RADII = {"large": 0.7, "small": 0.35}
MOST_OBJECTS, GROUND, GAP, LEAST_PIXELS = 10, 3.0, 0.25, 200
MARGIN = 0.25  # Between two objects along each axis. CLEVR's 0.4 leaves few places to hide.
MOST_SHOWN = 0.45  # Of an added object.
TRIES = 2000

Thing = dict[str, Any]


def _silhouette(thing: Thing, camera: np.ndarray) -> np.ndarray:
    """[HEIGHT, WIDTH]: the pixels that it would cover alone."""
    turns, rings = np.linspace(0, 2 * np.pi, 24), [(1.0, -1.0), (1.0, 1.0)]  # Each ring's radius and height.
    if thing["shape"] == "cube":
        turns = thing["rotation"] + np.pi / 4 + np.arange(4) * np.pi / 2  # CLEVR's "degrees" were used as radians.
        rings = [(np.sqrt(2), height) for _, height in rings]
    elif thing["shape"] == "sphere":
        rings = [(np.sin(latitude), np.cos(latitude)) for latitude in np.linspace(0, np.pi, 9)]
    surface = np.array([(r * np.cos(turn), r * np.sin(turn), height) for r, height in rings for turn in turns])
    points = project(thing["3d_coords"] + surface * thing["3d_coords"][2], camera)[:, :2]
    mask = Image.new("1", (WIDTH, HEIGHT))
    ImageDraw.Draw(mask).polygon(points[ConvexHull(points).vertices].ravel().tolist(), 1)
    return np.array(mask)


def _has_room(thing: Thing, scene: Scene) -> bool:
    others = np.array([other["3d_coords"] for other in scene["objects"]])
    offsets = (others - thing["3d_coords"]) * [1, 1, 0]
    along = offsets @ np.array([scene["directions"][side] for side in ("left", "front")]).T
    gaps = np.linalg.norm(offsets, axis=1) - others[:, 2] - thing["3d_coords"][2]
    return bool(gaps.min() > GAP and np.abs(along).min() > MARGIN)


def _shown(things: list[Thing], silhouettes: list[np.ndarray]) -> np.ndarray:
    """How many pixels of each thing can be seen."""
    owners = np.full((HEIGHT, WIDTH), len(things), np.uint8)
    for number in np.argsort([-thing["pixel_coords"][2] for thing in things]):
        owners[silhouettes[number]] = number
    return np.bincount(owners.ravel(), minlength=len(things) + 1)[:-1]


def crowded(scene: Scene) -> Scene:
    draw, camera, things = random.Random(scene["image_index"]), camera_of(scene), list(scene["objects"])
    scene, silhouettes = {**scene, "objects": things}, [_silhouette(thing, camera) for thing in things]
    for _ in range(TRIES):
        thing: Thing = {attribute: draw.choice(values) for attribute, values in VALUES.items()}
        thing["3d_coords"] = [draw.uniform(-GROUND, GROUND), draw.uniform(-GROUND, GROUND), RADII[thing["size"]]]
        if len(things) < MOST_OBJECTS and _has_room(thing, scene):
            thing["rotation"] = draw.uniform(0, 360)
            thing["pixel_coords"] = project(np.array([thing["3d_coords"]]), camera)[0].tolist()
            silhouette = _silhouette(thing, camera)
            shown = _shown([*things, thing], [*silhouettes, silhouette])
            if shown.min() >= LEAST_PIXELS and shown[-1] <= MOST_SHOWN * silhouette.sum():
                things.append(thing)
                silhouettes.append(silhouette)
    places = {
        side: np.array([thing["3d_coords"] for thing in things]) @ scene["directions"][side] for side in RELATIONS
    }
    related = {side: [(along > own).nonzero()[0].tolist() for own in along] for side, along in places.items()}
    return {**scene, "relationships": related}
