"""Detectron2's R-CNN models as detectors, with their box-head features."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from nscl_nl.errors import UserError
from nscl_nl.perception.detectors import RawDetections
from nscl_nl.perception.settings import FAINTEST, USUAL_THRESHOLD


def _configuration(name: str, weights: str, device: str) -> Any:
    from detectron2 import model_zoo
    from detectron2.config import get_cfg

    if Path(name).is_file():
        config = get_cfg()
        config.set_new_allowed(True)
        config.merge_from_file(name)
    else:
        config = model_zoo.get_config(name.removesuffix(".yaml") + ".yaml", trained=True)
    config.MODEL.WEIGHTS, config.MODEL.DEVICE = weights or config.MODEL.WEIGHTS, device
    config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = FAINTEST
    config.MODEL.MASK_ON = config.MODEL.KEYPOINT_ON = False
    return config


def _labels(config: Any) -> list[str]:
    from detectron2.data import MetadataCatalog

    known = (MetadataCatalog.get(name).get("thing_classes") for name in config.DATASETS.TRAIN)
    labels = list(config.get("CLASS_NAMES") or next(known, None) or ())
    if len(labels) != config.MODEL.ROI_HEADS.NUM_CLASSES:
        raise ValueError(f"add a CLASS_NAMES list of its {config.MODEL.ROI_HEADS.NUM_CLASSES} classes to the config")
    return labels


def _model(config: Any) -> Any:
    from detectron2.checkpoint import DetectionCheckpointer
    from detectron2.modeling import build_model

    class Strict(DetectionCheckpointer):
        def _log_incompatible_keys(self, keys: Any) -> None:
            """Detectron2 only warns, and leaves such layers random."""
            if unfit := [key for key in keys.missing_keys if key.endswith(".weight") and "norm" not in key]:
                raise ValueError(f"the weights do not fit the config, at {unfit[0]}")

    if config.MODEL.META_ARCHITECTURE != "GeneralizedRCNN" or config.MODEL.ROI_HEADS.NAME != "StandardROIHeads":
        raise ValueError("use a Faster or Mask R-CNN with StandardROIHeads, which has one box head")
    if not config.MODEL.WEIGHTS:
        raise ValueError("it names no weights; pass detectron2:CONFIG,WEIGHTS")
    model = build_model(config).eval()
    Strict(model).load(config.MODEL.WEIGHTS)
    return model


class Detectron2:
    """`spec` is a model-zoo name, a config file, or `CONFIG,WEIGHTS`."""

    threshold = USUAL_THRESHOLD

    def __init__(self, spec: str, device: str | None = None) -> None:
        warnings.filterwarnings("ignore", "pkg_resources is deprecated|torch.meshgrid")  # of Detectron2's own code
        try:
            from detectron2.data.transforms import ResizeShortestEdge
            from detectron2.utils.file_io import PathManager
        except ImportError:
            raise UserError("Detectron2 is not installed; run `conda install -c conda-forge detectron2`") from None
        PathManager.set_logging(False)  # iopath's telemetry, which prints a traceback on the tenth file
        name, _, weights = spec.partition(",")
        try:
            config = _configuration(name, weights, device or "cpu")
            self.labels, self._model = _labels(config), _model(config)
        except Exception as error:  # yacs, iopath and torch each raise their own kinds
            raise UserError(f"Cannot load the Detectron2 model {spec}: {' '.join(str(error).split())}") from error
        self._resize = ResizeShortestEdge(config.INPUT.MIN_SIZE_TEST, config.INPUT.MAX_SIZE_TEST)
        self._is_rgb = config.INPUT.FORMAT == "RGB"

    @torch.inference_mode()
    def detect(self, image: Image.Image) -> RawDetections:
        model, heads = self._model, self._model.roi_heads
        pixels = np.asarray(image)[:, :, :: 1 if self._is_rgb else -1]
        pixels = self._resize.get_transform(pixels).apply_image(pixels)
        images = model.preprocess_image([{"image": torch.tensor(pixels.transpose(2, 0, 1).astype(np.float32))}])
        maps = model.backbone(images.tensor)
        (found,), _ = heads(images, maps, model.proposal_generator(images, maps)[0])
        # The boxes are still in the resized frame, which is the one that the pooler takes.
        features = heads.box_head(heads.box_pooler([maps[name] for name in heads.box_in_features], [found.pred_boxes]))
        scores = np.zeros((len(found), len(self.labels)), np.float32)
        scores[np.arange(len(found)), found.pred_classes.cpu().numpy()] = found.scores.cpu().numpy()
        boxes = found.pred_boxes.tensor.cpu().numpy() / np.tile(pixels.shape[1::-1], 2)
        return RawDetections(boxes.astype(np.float32), scores, features.flatten(1).cpu().numpy())
