"""Checks a model's parses and concepts against CLEVR's programs and labels, which training never sees."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment

from clevr_data.camera import Scene
from clevr_data.lessons import MEANINGS, RELATIONS, VALUES
from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.executor import Concepts
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.learned.words import THING
from nscl_nl.scene import PhotoScene

FOUND_IOU = 0.5
PLAIN = {
    "scene": p.Scene,
    "unique": p.Unique,
    "count": p.Count,
    "exist": p.Exist,
    "union": p.Union,
    "intersect": p.Intersection,
    "equal_integer": p.CEqual,
    "less_than": p.CLessThan,
    "greater_than": p.CGreaterThan,
}


def true_program(steps: Sequence[dict[str, Any]]) -> p.Node:
    """One of CLEVR's programs, in our language."""
    built: list[Any] = []
    for step in steps:
        inputs = [built[number] for number in step["inputs"]]
        match step["function"].split("_"):
            case _ if step["function"] in PLAIN:
                built.append(PLAIN[step["function"]](*inputs))
            case ["filter", _]:
                built.append(p.Filter(inputs[0], step["value_inputs"][0]))
            case ["relate"]:
                built.append(p.Relate(inputs[0], RELATIONS[step["value_inputs"][0]]))
            case ["same", attribute]:
                built.append(p.AERelate(inputs[0], attribute))
            case ["query", attribute]:
                built.append(p.Query(inputs[0], attribute))
            case ["equal", attribute]:
                built.append(p.AEQuery(inputs[0].object, inputs[1].object, attribute))
            case _:
                raise ValueError(step["function"])
    return built[-1]


def normal_form(node: Any) -> Hashable:
    """Equal for programs that differ only in synonyms, in the order of filters, or in an order that does not matter."""
    match node:
        case p.Filter():
            values: set[Hashable] = set()
            while isinstance(node, p.Filter):
                values, node = values | {MEANINGS.get(node.concept)}, node.objects
            return (frozenset(values - {None}), normal_form(node)) if values - {None} else normal_form(node)
        case p.CLessThan(first, second):
            return normal_form(p.CGreaterThan(second, first))
        case p.Union() | p.Intersection() | p.CEqual() | p.AEQuery():
            return type(node).__name__, frozenset(map(normal_form, node.arguments))
        case p.Node():
            return type(node).__name__, *map(normal_form, node.arguments)
    return node


def _regions(scene: PhotoScene, true_boxes: np.ndarray) -> dict[int, int]:
    """The region of each true object that was found."""
    found = torch.tensor([scene.pixels(region) for region in scene.likely_objects()]).view(-1, 4)
    overlaps = boxes.pairwise_ious(torch.tensor(true_boxes).float(), found).numpy()
    pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
    return {int(i): list(scene.likely_objects())[j] for i, j in pairs if overlaps[i, j] > FOUND_IOU}


def concept_checks(
    concepts: Concepts, scene: PhotoScene, truth: Scene, true_boxes: np.ndarray
) -> dict[str, list[bool]]:
    """An attribute is right if its true value is the likeliest. An object that was not found has all of them wrong."""
    batch, regions, objects = Batch([scene]), _regions(scene, true_boxes), truth["objects"]
    checks = {
        "objects found": [number in regions for number in range(len(objects))],
        "boxes that are objects": [region in regions.values() for region in scene.likely_objects()],
    }
    for attribute, values in VALUES.items():
        best = torch.stack([concepts.concept(batch, value, THING) for value in values]).argmax(0)
        checks[attribute] = [
            k in regions and values[best[regions[k]]] == each[attribute] for k, each in enumerate(objects)
        ]
    checks["attributes"] = [right for attribute in VALUES for right in checks[attribute]]
    pairs, checks["relations"] = [(i, j) for i in regions for j in regions if i != j], []
    for relation, name in RELATIONS.items():
        first, second = (torch.tensor([regions[number] for number in side]) for side in zip(*pairs, strict=True))
        holds = (concepts.relation(batch, (None, name, None), first, second).exp() > 0.5).tolist()
        related = truth["relationships"][relation]
        checks["relations"] += [said == (i in related[j]) for said, (i, j) in zip(holds, pairs, strict=True)]
    return checks
