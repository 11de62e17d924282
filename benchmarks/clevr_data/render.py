"""Renders CLEVR scenes again with Blender, from the authors' `.blend` files."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from clevr_data.camera import HEIGHT, WIDTH, Scene, camera_of, extent_of

LAMPS = {"Lamp_Key": (6.447, -2.905, 4.258), "Lamp_Back": (-1.169, 2.646, 5.816), "Lamp_Fill": (-4.671, -4.014, 3.011)}
LAMP_JITTER = 1.0  # As in CLEVR.
GROUND_BLUR = 1.0  # In the ground layer's own pixels. It takes out the grain and leaves the shadows.
JPEG_QUALITY = 95
SCENES_PER_RUN = 50  # An interrupted render loses no more than these.


def _job(scene: Scene, colours: dict[str, list[int]]) -> dict[str, Any]:
    draw = np.random.default_rng(scene["image_index"])
    lamps = {name: (home + draw.uniform(-LAMP_JITTER, LAMP_JITTER, 3)).tolist() for name, home in LAMPS.items()}
    return {
        "name": scene["image_filename"],
        "locations": {"Camera": camera_of(scene).tolist(), **lamps},
        "border": extent_of(scene).tolist(),
        "objects": [
            {**thing, "location": thing["3d_coords"], "rgb": [value / 255 for value in colours[thing["color"]]]}
            for thing in scene["objects"]
        ],
    }


def _joined(layers: Path, name: str) -> Image.Image:
    ground = Image.open(layers / f"{name}.ground.png").filter(ImageFilter.GaussianBlur(GROUND_BLUR))
    ground = ground.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC)
    return Image.alpha_composite(ground, Image.open(layers / f"{name}.objects.png")).convert("RGB")


def render(scenes: Sequence[Scene], generator: Path, folder: Path) -> None:
    """Write the images that `folder` lacks. `generator` is a checkout of facebookresearch/clevr-dataset-gen."""
    folder.mkdir(parents=True, exist_ok=True)
    assets = generator / "image_generation" / "data"
    colours = json.loads((assets / "properties.json").read_text())["colors"]
    missing = [scene for scene in scenes if not (folder / scene["image_filename"]).exists()]
    for start in range(0, len(missing), SCENES_PER_RUN):
        jobs = [_job(scene, colours) for scene in missing[start : start + SCENES_PER_RUN]]
        with tempfile.TemporaryDirectory() as layers:
            (job_file := Path(layers, "jobs.json")).write_text(json.dumps(jobs))
            script = Path(__file__).with_name("blender_script.py")
            command = [
                "blender",
                "-b",
                "-t",
                "1",
                "--python-exit-code",
                "1",
                "-P",
                script,
                "--",
                assets,
                job_file,
                layers,
            ]
            subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
            for job in jobs:
                _joined(Path(layers), job["name"]).save(folder / job["name"], quality=JPEG_QUALITY, subsampling=0)
