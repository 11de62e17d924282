"""Detectron2's R-CNN models as detectors, with their box-head features."""

import warnings
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from nscl_nl.parsers.errors import UserError
from nscl_nl.perception.detectors import FAINTEST, Detections


class Detectron2:
    """`spec` is a model-zoo name, a config file, or `CONFIG,WEIGHTS`."""

    def __init__(self, spec: str, device: str | None = None) -> None:
        warnings.filterwarnings("ignore", "pkg_resources is deprecated|torch.meshgrid")  # of Detectron2's own code
        try:
            from detectron2 import model_zoo
            from detectron2.config import get_cfg
            from detectron2.data import MetadataCatalog
            from detectron2.engine import DefaultPredictor
        except ImportError:
            raise UserError("Detectron2 is not installed; run `conda install -c conda-forge detectron2`") from None

        name, _, weights = spec.partition(",")
        try:
            if Path(name).is_file():
                config = get_cfg()
                config.set_new_allowed(True)
                config.merge_from_file(name)
            else:
                config = model_zoo.get_config(name.removesuffix(".yaml") + ".yaml", trained=True)
            config.MODEL.WEIGHTS = weights or config.MODEL.WEIGHTS
            if not config.MODEL.WEIGHTS:
                raise ValueError("it names no weights; pass detectron2:CONFIG,WEIGHTS")
            config.MODEL.DEVICE = device or "cpu"
            config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = FAINTEST
            config.MODEL.MASK_ON = config.MODEL.KEYPOINT_ON = False
            self._predictor = DefaultPredictor(config)
        except Exception as error:  # yacs, iopath and torch each raise their own kinds
            raise UserError(f"Cannot load the Detectron2 model {spec}: {' '.join(str(error).split())}") from error
        if not hasattr(getattr(self._predictor.model, "roi_heads", None), "box_pooler"):
            raise UserError(f"{name} has no box head; use a Faster or Mask R-CNN with standard ROI heads")
        listed = config.get("CLASS_NAMES") or MetadataCatalog.get(config.DATASETS.TRAIN[0]).get("thing_classes")
        if not listed:
            raise UserError(f"{name} does not name its classes; add a CLASS_NAMES list to the config")
        self.labels = list(listed)

    @torch.inference_mode()
    def detect(self, image: Image.Image) -> Detections:
        model, heads = self._predictor.model, self._predictor.model.roi_heads
        pixels = np.asarray(image)[:, :, :: 1 if self._predictor.input_format == "RGB" else -1]
        pixels = self._predictor.aug.get_transform(pixels).apply_image(pixels)
        images = model.preprocess_image([{"image": torch.tensor(pixels.transpose(2, 0, 1).astype(np.float32))}])
        maps = model.backbone(images.tensor)
        (found,), _ = heads(images, maps, model.proposal_generator(images, maps)[0])
        # The boxes are still in the resized frame, which is the one that the pooler takes.
        features = heads.box_head(heads.box_pooler([maps[name] for name in heads.box_in_features], [found.pred_boxes]))
        scores = np.zeros((len(found), len(self.labels)), np.float32)
        scores[np.arange(len(found)), found.pred_classes.cpu().numpy()] = found.scores.cpu().numpy()
        boxes = found.pred_boxes.tensor.cpu().numpy() / np.tile(pixels.shape[1::-1], 2)
        return Detections(boxes.astype(np.float32), scores, features.flatten(1).cpu().numpy())
