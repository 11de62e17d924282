"""What decides a scene. Importing it loads no model code, so that opening a library is instant."""

import json
import os
from dataclasses import asdict, dataclass

DETECTOR = "facebook/detr-resnet-50"
DETECTRON2 = "detectron2:"
ENCODER = "google/siglip2-base-patch16-224"
READER = "HuggingFaceTB/SmolVLM-256M-Instruct"
REGIONS_VERSION = 1  # raise when the same photo and models would give another scene


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def best_device() -> str | None:
    import torch

    return "cuda" if torch.cuda.is_available() else None


@dataclass(frozen=True)
class Perception:
    """Scenes made under different settings are never mixed."""

    detector: str = DETECTOR
    own_features: bool = False  # keep the detector's features, for concepts that were trained on them
    encoder: str = ENCODER
    regions: int = REGIONS_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def __str__(self) -> str:
        return self.detector + " with its own features" * self.own_features


def detector_name(typed: str) -> str:
    """`--detector` as a library records it. Detectron2 needs no prefix when its zoo or a config file is named."""
    spec = typed.removeprefix(DETECTRON2)
    if spec == typed and not (".yaml" in spec or spec.startswith(("COCO-", "LVISv", "Cityscapes/", "PascalVOC-"))):
        return os.path.abspath(typed) if os.path.isdir(typed) else typed
    return DETECTRON2 + ",".join(os.path.abspath(part) if os.path.isfile(part) else part for part in spec.split(","))
