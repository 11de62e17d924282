"""What decides a scene. Importing it loads no model code, so that opening a library is instant."""

import json
import logging
import os
import warnings
from dataclasses import asdict, dataclass

log = logging.getLogger(__name__)

DETECTOR = "facebook/detr-resnet-50"
DETECTRON2 = "detectron2:"
LEARNED = "learned:"  # Then a concept file's fingerprint, a colon and its path. The file holds the detector.
ENCODER = "google/siglip2-base-patch16-224"
OCR = "PP-OCRv6"
OCR_PIXELS = 1200 * 1600  # Text is looked for at this size, at which the body of a whole page can be read.
FAINTEST = 0.1  # boxes below this score are almost never objects
# The scores from which the detectors' own examples show a box. DETR and its kin score a softmax against "no object",
# which is far surer of itself than the others' scores are.
USUAL_THRESHOLD, SOFTMAX_THRESHOLD = 0.5, 0.9


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def best_device() -> str | None:
    """The GPU, if it can run what the models need. torch calls a card available even when it has no kernels for it."""
    import torch

    with warnings.catch_warnings(action="ignore"):  # torch warns at length of an old card or driver
        if not torch.cuda.is_available():
            return None
        try:
            pixels = torch.ones(1, 1, 2, 2, dtype=torch.half, device="cuda")
            (torch.conv2d(pixels, pixels) + pixels @ pixels).sum().item()
        except RuntimeError as error:
            log.warning("Using the CPU, since the GPU cannot run: %s", str(error).strip().partition("\n")[0])
            return None
    return "cuda"


@dataclass(frozen=True)
class Perception:
    """The choice of detector."""

    detector: str = DETECTOR
    own_features: bool = False  # keep the detector's features, for concepts that were trained on them

    @property
    def is_learned(self) -> bool:
        return self.detector.startswith(LEARNED)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def __str__(self) -> str:
        return f"{self.detector} with its own features" if self.own_features else self.detector


def detector_name(typed: str) -> str:
    """`--detector` as a library records it. Detectron2 needs no prefix when its zoo or a config file is named."""
    spec = typed.removeprefix(DETECTRON2)
    if spec == typed and not (".yaml" in spec or spec.startswith(("COCO-", "LVISv", "Cityscapes/", "PascalVOC-"))):
        return os.path.abspath(typed) if os.path.isdir(typed) else typed
    return DETECTRON2 + ",".join(os.path.abspath(part) if os.path.isfile(part) else part for part in spec.split(","))
