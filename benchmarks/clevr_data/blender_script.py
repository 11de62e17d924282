"""Runs inside Blender: `blender -b -P blender_script.py -- ASSETS JOBS.json FOLDER`.

Each scene is rendered in two layers, which `render.py` joins. The objects cover an eighth of the frame and get nearly
all the samples. The ground holds only soft shadows, so it is rendered at a third of the size.
"""

import json
import sys
from pathlib import Path
from typing import Any

import bpy

WIDTH, HEIGHT = 480, 320
GROUND_PERCENT = 33
OBJECT_SAMPLES, GROUND_SAMPLES = 12, 12
BOUNCES = 3  # Enough for a metal object to mirror its neighbour's lit side.
MESHES = {"cube": "SmoothCube_v2", "sphere": "Sphere", "cylinder": "SmoothCylinder"}
SHADERS = {"rubber": "Rubber", "metal": "MyMetal"}
MOST_OBJECTS = 10


def _append(path: Path, kind: str) -> Any:
    with bpy.data.libraries.load(str(path)) as (_, wanted):
        setattr(wanted, kind, [path.stem])
    return getattr(wanted, kind)[0]


def _material(shader: Any) -> Any:
    """It takes its colour from the object that wears it, so that no scene needs a shader compiled."""
    material = bpy.data.materials.new(shader.name)
    material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    group = nodes.new("ShaderNodeGroup")
    group.node_tree = shader
    links.new(nodes.new("ShaderNodeObjectInfo").outputs["Color"], group.inputs["Color"])
    links.new(group.outputs["Shader"], nodes["Material Output"].inputs["Surface"])
    return material


def _stock(assets: Path) -> dict[tuple[str, str], list[Any]]:
    """Spare objects of each shape and material. They share meshes, whose ray-tracing trees are then built once."""
    materials = {
        name: _material(_append(assets / f"materials/{file}.blend", "node_groups")) for name, file in SHADERS.items()
    }
    stock = {}
    for shape, file in MESHES.items():
        original = _append(assets / f"shapes/{file}.blend", "objects").data
        for name, material in materials.items():
            mesh = original.copy()
            mesh.materials.append(material)
            stock[shape, name] = [bpy.data.objects.new(shape, mesh) for _ in range(MOST_OBJECTS)]
            for spare in stock[shape, name]:
                bpy.context.scene.collection.objects.link(spare)
    return stock


def _arrange(job: dict[str, Any], stock: dict[tuple[str, str], list[Any]]) -> list[Any]:
    for spares in stock.values():
        for spare in spares:
            spare.location, spare.scale = (0, 0, -5), (0.1,) * 3  # Under the ground.
    placed = []
    for number, thing in enumerate(job["objects"]):
        body = stock[thing["shape"], thing["material"]][number]
        body.location, body.scale, body.color = thing["location"], (thing["location"][2],) * 3, (*thing["rgb"], 1)
        body.rotation_euler[2] = thing["rotation"]
        placed.append(body)
    for name, location in job["locations"].items():
        bpy.data.objects[name].location = location
    return placed


def _render(path: Path, samples: int, percent: int, border: list[float] | None) -> None:
    scene = bpy.context.scene
    render = scene.render
    scene.cycles.samples, render.resolution_percentage, render.filepath = samples, percent, str(path)
    render.use_border = border is not None
    if border:
        render.border_min_x, render.border_max_x = border[0], border[2]
        render.border_min_y, render.border_max_y = 1 - border[3], 1 - border[1]
    bpy.ops.render.render(write_still=True)


def main(assets: Path, jobs: Path, folder: Path) -> None:
    bpy.ops.wm.open_mainfile(filepath=str(assets / "base_scene.blend"))
    scene, ground = bpy.context.scene, bpy.data.objects["Ground"]
    render, cycles = scene.render, scene.cycles
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", WIDTH, HEIGHT
    render.use_persistent_data = render.film_transparent = True
    render.image_settings.color_mode, render.image_settings.compression = "RGBA", 0
    cycles.blur_glossy, cycles.max_bounces, cycles.sample_clamp_indirect = 2.0, BOUNCES, 3.0
    stock = _stock(assets)
    for number, job in enumerate(json.loads(jobs.read_text())):
        cycles.seed = number
        placed = _arrange(job, stock)
        for shows_ground in (True, False):
            ground.visible_camera = shows_ground
            for spares in stock.values():
                for spare in spares:
                    spare.visible_camera = spare in placed and not shows_ground
            if shows_ground:
                _render(folder / f"{job['name']}.ground.png", GROUND_SAMPLES, GROUND_PERCENT, None)
            else:
                _render(folder / f"{job['name']}.objects.png", OBJECT_SAMPLES, 100, job["border"])


if __name__ == "__main__":
    main(*map(Path, sys.argv[sys.argv.index("--") + 1 :]))
