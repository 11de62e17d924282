"""The stock pipeline that indexing is timed beside: SigLIP 2, and DETR at its own size, on transformers in float32."""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from nscl_nl.perception.settings import DETECTOR, ENCODER
from nscl_nl.runtime.cache import pretrained

BATCH = 8


class Flat:
    def __init__(self) -> None:
        self.model = pretrained(transformers.AutoModel, ENCODER).eval()
        self.processor = pretrained(transformers.AutoProcessor, ENCODER)

    @torch.inference_mode()
    def photos(self, paths: Sequence[Path]) -> Tensor:
        groups = (
            [Image.open(path).convert("RGB") for path in paths[k : k + BATCH]] for k in range(0, len(paths), BATCH)
        )
        inputs = (self.processor(images=group, return_tensors="pt") for group in groups)
        return normalize(torch.cat([self.model.vision_model(**batch).pooler_output for batch in inputs]))


class StockDetector:
    def __init__(self) -> None:
        self.model = pretrained(transformers.AutoModelForObjectDetection, DETECTOR).eval()
        self.processor = pretrained(transformers.AutoImageProcessor, DETECTOR)

    @torch.inference_mode()
    def photos(self, paths: Sequence[Path]) -> None:
        for path in paths:  # padding a batch is slower on a CPU
            self.model(**self.processor(images=Image.open(path).convert("RGB"), return_tensors="pt"))
