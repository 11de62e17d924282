"""The perception that `--recipe paper` trains: a detector that learns from boxes, and an encoder of what is in each.

Both are small, and start from random weights. They are stored in the concept file, as plain tensors.
"""

import warnings
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn.functional import interpolate
from torchvision.ops import roi_align

from nscl_nl import boxes
from nscl_nl.errors import UserError
from nscl_nl.parsers.learned.words import THING
from nscl_nl.perception.detectors import RawDetections

FINDER_SIZE = (240, 160)  # Half of CLEVR's size, at which its smallest objects are still about twelve pixels wide.
STRIDE = 4  # Of the one feature map. It is fine enough to part an object from another that half hides it.
DUPLICATE_IOU = 0.55  # Two objects of one size overlap more only when one is all but hidden.
# FCOS's scores are not probabilities. A box is as likely as not to be an object at the first score, and each further
# step of the second adds one logit. They were chosen on held-out training images.
EVEN_SCORE, SCORE_STEP = 0.58, 0.025
LOWEST_SCORE = EVEN_SCORE - SCORE_STEP  # A scene keeps no box that is less likely than this one.
MOST_OBJECTS = 20
THRESHOLD = 0.5  # Of the probabilities that the scores are turned into.

CROP_SIDE = 32
CROP_MARGIN = 1.15  # A crop is this many times its box, so that it holds the whole outline.
COVER_RADIUS = 0.8  # Of the disc that marks a nearer object in a crop, as a share of that object's box.
COVER_SHARPNESS = 8.0
FEATURES = 128
BOX_FEATURES = 4
STORED_UNDER = "answering.perception."  # The start of the weights' names in a concept file.


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))


def _halving(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_convolution(inputs, outputs, stride=2), _convolution(outputs, outputs))


class _Pyramid(nn.Module):
    """A Detectron2 backbone: down to a sixteenth of the size for context, and back up to a quarter."""

    size_divisibility = 16
    widths = (32, 64, 96)

    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = self.widths
        self.padding_constraints: dict[str, int] = {}
        self.fine = nn.Sequential(_convolution(3, fine // 2, stride=2), _halving(fine // 2, fine))
        self.middle, self.coarse = _halving(fine, middle), _halving(middle, coarse)
        self.from_coarse = nn.Conv2d(coarse, middle, 1)
        self.from_middle = nn.Sequential(_convolution(middle, middle), nn.Conv2d(middle, fine, 1))
        self.merged = _convolution(fine, fine)

    def output_shape(self) -> dict[str, Any]:
        from detectron2.layers import ShapeSpec

        return {"merged": ShapeSpec(channels=self.widths[0], stride=STRIDE)}

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        fine = self.fine(images.contiguous(memory_format=torch.channels_last))
        middle = self.middle(fine)
        middle = middle + interpolate(self.from_coarse(self.coarse(middle)), scale_factor=2)
        return {"merged": self.merged(fine + interpolate(self.from_middle(middle), scale_factor=2))}


def object_finder() -> nn.Module:
    """Detectron2's FCOS, with the one class "object"."""
    warnings.filterwarnings("ignore", "pkg_resources is deprecated|torch.meshgrid")  # Of Detectron2's own code.
    try:
        from detectron2.modeling.meta_arch.fcos import FCOS, FCOSHead
    except ImportError:
        raise UserError("Detectron2 is not installed; run `conda install -c conda-forge detectron2`") from None
    backbone = _Pyramid()
    shapes = backbone.output_shape()
    head = FCOSHead(input_shape=list(shapes.values()), num_classes=1, conv_dims=[backbone.widths[0]])
    nn.init.constant_(head.bbox_pred.bias, 3.0)  # In strides. A box that starts empty gets no gradient.
    return FCOS(
        backbone=backbone,
        head=head,
        head_in_features=list(shapes),
        num_classes=1,
        center_sampling_radius=1.0,
        focal_loss_alpha=0.5,
        test_score_thresh=LOWEST_SCORE,
        test_nms_thresh=DUPLICATE_IOU,
        max_detections_per_image=MOST_OBJECTS,
        pixel_mean=[115.0] * 3,
        pixel_std=[40.0] * 3,
    )


def _pixels(image: Image.Image) -> Tensor:
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)


def finder_pixels(image: Image.Image) -> Tensor:
    """[3, height, width], as bytes."""
    return _pixels(image.resize(FINDER_SIZE, Image.Resampling.BILINEAR))


@torch.no_grad()
def find_objects(finder: nn.Module, image: Image.Image) -> tuple[Tensor, Tensor]:
    """Boxes [N, 4] in fractions of the image, and the probability [N] that each is an object."""
    found = finder([{"image": finder_pixels(image)}])[0]["instances"]
    boxes_xyxy = found.pred_boxes.tensor / torch.tensor(FINDER_SIZE * 2)
    return boxes_xyxy, torch.sigmoid((found.scores - EVEN_SCORE) / SCORE_STEP)


def crops_of(image: Image.Image, boxes_xyxy: Tensor) -> Tensor:
    """[N, 4, side, side], as bytes: red, green, blue, and where nearer objects stand.

    The last channel tells the encoder which pixels are not the object's own, when another hides most of it.
    """
    centres, halves = boxes.centres(boxes_xyxy), boxes.sizes(boxes_xyxy) / 2
    windows = torch.cat([centres - CROP_MARGIN * halves, centres + CROP_MARGIN * halves], 1)
    in_pixels = windows * torch.tensor(image.size * 2)
    colours = roi_align(_pixels(image)[None].float(), [in_pixels], CROP_SIDE, aligned=True)

    steps = torch.linspace(-CROP_MARGIN, CROP_MARGIN, CROP_SIDE)
    grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)
    points = centres[:, None, None] + grid * halves[:, None, None]  # [N, side, side, 2]
    distances = ((points[..., None, :] - centres) / halves).norm(dim=-1)  # [N, side, side, N]
    is_nearer = boxes_xyxy[None, :, 3] > boxes_xyxy[:, None, 3]  # On level ground, nearer things stand lower.
    covers = torch.sigmoid(COVER_SHARPNESS * (COVER_RADIUS - distances)) * is_nearer[:, None, None]
    return torch.cat([colours, 255 * covers.sum(-1).clamp(max=1)[:, None]], 1).round().byte()


def box_features(boxes_xyxy: Tensor) -> Tensor:
    """[..., BOX_FEATURES]: the centre and the log of the size, each with a spread near one."""
    return torch.cat([5 * (boxes.centres(boxes_xyxy) - 0.5), 2 * (6 * boxes.sizes(boxes_xyxy)).log()], -1)


class ObjectEncoder(nn.Module):
    """An object's features, from its crop and its box. Only answers train it.

    The paper joins a region's features with the whole image's, to tell size and place. The box says that directly.
    """

    def __init__(self) -> None:
        super().__init__()
        self.appearance = nn.Sequential(
            _convolution(4, 32),
            _halving(32, 48),
            _halving(48, 96),
            _convolution(96, 96, stride=2),
            nn.Flatten(),
            nn.Linear(96 * (CROP_SIDE // 8) ** 2, FEATURES),
            nn.BatchNorm1d(FEATURES),
        )
        self.layout = nn.Linear(BOX_FEATURES, FEATURES)

    def forward(self, crops: Tensor, boxes_xyxy: Tensor) -> Tensor:
        """[N, FEATURES], from crops with values from 0 to 255."""
        pixels = (crops / 64 - 2).contiguous(memory_format=torch.channels_last)
        return nn.functional.gelu(self.appearance(pixels) + self.layout(box_features(boxes_xyxy))).float()


class ObjectPerception(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.finder, self.encoder = object_finder(), ObjectEncoder()


class LearnedDetector:
    """The perception that a concept file holds."""

    threshold = THRESHOLD

    def __init__(self, path: str) -> None:
        self.labels, self._perception = [THING], ObjectPerception().eval()
        try:
            with safe_open(path, "pt") as file:
                names = self._perception.state_dict()
                self._perception.load_state_dict({name: file.get_tensor(STORED_UNDER + name) for name in names})
        except (OSError, SafetensorError, RuntimeError):
            raise UserError(f"Cannot load the detector of {path}; name that file anew with --concepts") from None

    @torch.inference_mode()
    def detect(self, image: Image.Image) -> RawDetections:
        found, chances = find_objects(self._perception.finder, image)
        features = self._perception.encoder(crops_of(image, found).float(), found)
        return RawDetections(found.numpy(), chances[:, None].numpy(), features.numpy())
