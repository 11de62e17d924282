"""A Faster R-CNN small enough to train on a CPU in minutes, with Detectron2."""

import random
from pathlib import Path

import numpy as np
import shape_scenes as shapes
import torch
from detectron2.config import CfgNode, get_cfg
from detectron2.modeling import build_model
from detectron2.structures import Boxes, Instances
from detectron2.utils.events import EventStorage
from PIL import Image
from tqdm import trange

STEPS, BATCH = 500, 4
SETTINGS = {
    "MODEL.DEVICE": "cpu",
    "MODEL.PIXEL_MEAN": [110.0] * 3,
    "MODEL.PIXEL_STD": [60.0] * 3,
    "MODEL.BACKBONE.FREEZE_AT": 0,
    "MODEL.RESNETS.DEPTH": 18,
    "MODEL.RESNETS.NORM": "BN",
    "MODEL.RESNETS.RES2_OUT_CHANNELS": 64,
    "MODEL.RESNETS.STEM_OUT_CHANNELS": 32,
    "MODEL.RESNETS.OUT_FEATURES": ["res2"],
    "MODEL.ANCHOR_GENERATOR.SIZES": [[18]],
    "MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS": [[1.0]],
    "MODEL.RPN.IN_FEATURES": ["res2"],
    "MODEL.RPN.PRE_NMS_TOPK_TRAIN": 200,
    "MODEL.RPN.PRE_NMS_TOPK_TEST": 200,
    "MODEL.RPN.POST_NMS_TOPK_TRAIN": 48,
    "MODEL.RPN.POST_NMS_TOPK_TEST": 48,
    "MODEL.ROI_HEADS.NAME": "StandardROIHeads",
    "MODEL.ROI_HEADS.IN_FEATURES": ["res2"],
    "MODEL.ROI_HEADS.NUM_CLASSES": 1,
    "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE": 32,
    "MODEL.ROI_HEADS.NMS_THRESH_TEST": 0.2,
    "MODEL.ROI_BOX_HEAD.NAME": "FastRCNNConvFCHead",
    # One convolution keeps the layout of the box. Fully connected layers trained only to say "object" would lose it.
    "MODEL.ROI_BOX_HEAD.NUM_CONV": 1,
    "MODEL.ROI_BOX_HEAD.CONV_DIM": 32,
    "MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION": 4,
    "INPUT.MIN_SIZE_TEST": shapes.SIDE,
}


def configuration(weights: Path) -> CfgNode:
    config = get_cfg()
    config.merge_from_list([item for pair in SETTINGS.items() for item in pair])
    config.MODEL.WEIGHTS, config.CLASS_NAMES = str(weights), ["object"]
    return config


def _example(path: Path, draw: random.Random) -> dict[str, object]:
    things = shapes.draw_scene(path, draw, draw.choices(shapes.SEEN_PAIRS, k=draw.randint(3, 8)))
    truth = Instances(
        (shapes.SIDE,) * 2, gt_boxes=Boxes([t.box for t in things]), gt_classes=torch.zeros(len(things)).long()
    )
    return {
        "image": torch.tensor(np.asarray(Image.open(path))[:, :, ::-1].transpose(2, 0, 1).copy()),
        "instances": truth,
    }


def train_detector(folder: Path, steps: int = STEPS) -> str:
    """Returns the detector's name, as `--detector` takes it."""
    folder.mkdir(parents=True, exist_ok=True)
    config, draw = configuration(folder / "model.pth"), random.Random(0)
    if not (folder / "config.yaml").exists():
        torch.manual_seed(0)
        model = build_model(config)
        optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=steps)
        with EventStorage():
            for _ in trange(steps, desc="Detector", mininterval=1):
                optimiser.zero_grad()
                losses = model([_example(folder / "scene.png", draw) for _ in range(BATCH)])
                torch.stack(list(losses.values())).sum().backward()
                optimiser.step()
                schedule.step()
        torch.save({"model": model.state_dict()}, folder / "model.pth")
        (folder / "config.yaml").write_text(config.dump())
    return f"detectron2:{folder / 'config.yaml'}"
