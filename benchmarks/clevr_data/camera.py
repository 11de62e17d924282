"""CLEVR's camera, which each scene is rendered through again."""

from typing import Any

import numpy as np
from scipy.optimize import least_squares

WIDTH, HEIGHT = 480, 320
FOCAL_PIXELS = WIDTH * 35 / 32  # A 35 mm lens on a 32 mm sensor.
HOME = np.array([7.4811, -6.5076, 5.3437])  # Each scene moves the camera a little from here. It looks at the origin.
CORNER_RADII = 1.9  # A cube's corner is 1.73 radii from its centre, and perspective adds a little.

Scene = dict[str, Any]  # As in CLEVR's scene files.


def project(points: np.ndarray, camera: np.ndarray) -> np.ndarray:
    """[N, 3] in the world to [N, 3]: pixel x, pixel y and depth."""
    forward = -camera / np.linalg.norm(camera)
    right = np.cross(forward, [0, 0, 1])
    right /= np.linalg.norm(right)
    x, y, depth = ((points - camera) @ np.stack([right, np.cross(forward, right), forward], 1)).T
    return np.stack([WIDTH / 2 + FOCAL_PIXELS * x / depth, HEIGHT / 2 + FOCAL_PIXELS * y / depth, depth], 1)


def camera_of(scene: Scene) -> np.ndarray:
    """The files do not record where the camera stood, but they do record where it saw each object."""
    points, seen = (np.array([thing[key] for thing in scene["objects"]]) for key in ("3d_coords", "pixel_coords"))
    return least_squares(lambda camera: (project(points, camera) - seen).ravel(), HOME).x


def extent_of(scene: Scene) -> np.ndarray:
    """A box around all the objects, as fractions of the frame: x1 y1 x2 y2. An object's height is its radius."""
    seen = np.array([thing["pixel_coords"] for thing in scene["objects"]])
    radii = np.array([thing["3d_coords"][2] for thing in scene["objects"]])
    reaches = (CORNER_RADII * FOCAL_PIXELS * radii / seen[:, 2])[:, None]
    corners = np.concatenate([(seen[:, :2] - reaches).min(0), (seen[:, :2] + reaches).max(0)])
    return (corners / ([WIDTH, HEIGHT] * 2)).clip(0, 1)
