"""Object detectors: DETR in int8 or on a GPU, and any other detector on the Hugging Face hub in float."""

import json
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PIL import Image

from nscl_nl.perception.pixels import detector_pixels
from nscl_nl.perception.settings import FAINTEST, SOFTMAX_THRESHOLD, USUAL_THRESHOLD
from nscl_nl.runtime.cache import converted, pretrained, session

# Models with COCO's 91 ids name these too, but COCO has no boxes for them, so they are never found.
UNUSED_COCO_IDS = (0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
SOFTMAX_MODELS = ("detr", "table-transformer", "yolos")  # as transformers names their types


@dataclass(frozen=True)
class RawDetections:
    """Every box that a detector proposes for a photo."""

    boxes_xyxy: np.ndarray  # [N, 4], fractions of the photo's size
    scores: np.ndarray  # [N, labels]
    features: np.ndarray  # [N, F]


class Detector(Protocol):
    labels: list[str]
    threshold: float  # as in `Profile`

    def detect(self, image: Image.Image) -> RawDetections: ...


def _trained(labels: list[str]) -> list[str]:
    is_coco = len(labels) == 91 and labels[1] == "person" and labels[90] == "toothbrush"
    return ["" if is_coco and k in UNUSED_COCO_IDS else label for k, label in enumerate(labels)]


class DefaultDetector:
    """DETR, through our own conversion of it."""

    threshold = SOFTMAX_THRESHOLD

    def __init__(self, name: str, threads: int = 0, device: str | None = None) -> None:
        if device:
            from nscl_nl.perception import cuda

            self._session, labels = cuda.detr(name, device)
        else:
            folder = converted("detr", name)
            self._session = session(folder / "detr.onnx", threads)
            labels = json.loads((folder / "labels.json").read_text())
        self.labels = _trained(labels)

    def detect(self, image: Image.Image) -> RawDetections:
        scores, boxes, features = self._session.run(None, {"input": detector_pixels(image)})
        centres, halves = boxes[:, :2], boxes[:, 2:] / 2
        return RawDetections(np.concatenate([centres - halves, centres + halves], 1), scores, features)


class HubDetector:
    """It has no features of its own, since transformers' post-processing does not say which query made a box."""

    def __init__(self, name: str, device: str | None = None) -> None:
        import torch
        import transformers

        # Weights saved in half precision would otherwise load in it, and refuse the processor's float pixels.
        model = pretrained(transformers.AutoModelForObjectDetection, name, dtype=torch.float32)
        self._model = model.eval().to(device or "cpu")
        self.threshold = SOFTMAX_THRESHOLD if model.config.model_type in SOFTMAX_MODELS else USUAL_THRESHOLD
        self._processor = pretrained(transformers.AutoImageProcessor, name)
        names = self._model.config.id2label
        self.labels = _trained([names.get(k, "") for k in range(max(names) + 1)])

    def detect(self, image: Image.Image) -> RawDetections:
        import torch

        with torch.inference_mode():
            output = self._model(**self._processor(images=image, return_tensors="pt").to(self._model.device))
            (found,) = self._processor.post_process_object_detection(output, FAINTEST, target_sizes=[(1, 1)])
        scores = np.zeros((len(found["labels"]), len(self.labels)), np.float32)
        scores[np.arange(len(scores)), found["labels"].tolist()] = found["scores"].tolist()
        return RawDetections(found["boxes"].cpu().numpy(), scores, scores[:, :0])
