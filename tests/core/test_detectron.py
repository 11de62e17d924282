import pytest
import torch

from nscl_nl.index import Library, UserError
from nscl_nl.perception.detectron import Detectron2

config = pytest.importorskip("detectron2.config")
modeling = pytest.importorskip("detectron2.modeling")


@pytest.fixture
def settings(tmp_path):
    """Of a tiny model, saved as model.pth, whose box head is set to call every proposal a sofa."""
    settings = config.get_cfg()
    model = settings.MODEL
    model.DEVICE, model.RESNETS.DEPTH, model.RESNETS.RES2_OUT_CHANNELS, model.RPN.POST_NMS_TOPK_TEST = "cpu", 18, 64, 5
    model.RESNETS.OUT_FEATURES = model.RPN.IN_FEATURES = model.ROI_HEADS.IN_FEATURES = ["res2"]
    model.ROI_HEADS.NAME, model.ROI_HEADS.NUM_CLASSES, model.PIXEL_STD = "StandardROIHeads", 2, [255.0] * 3
    model.ROI_BOX_HEAD.NAME, model.ROI_BOX_HEAD.NUM_FC, model.ROI_BOX_HEAD.FC_DIM = "FastRCNNConvFCHead", 1, 16
    settings.INPUT.MIN_SIZE_TEST, settings.CLASS_NAMES = 96, ["dog", "Sofa"]
    torch.manual_seed(0)
    weights = modeling.build_model(settings).state_dict()
    weights["roi_heads.box_predictor.cls_score.bias"][1] = 20
    torch.save({"model": weights}, tmp_path / "model.pth")
    return settings


def test_a_config_and_weights_index_and_search(settings, photos, tmp_path):
    (tmp_path / "model.yaml").write_text(settings.dump())
    Library(tmp_path / "library", detector=f"{tmp_path / 'model.yaml'},{tmp_path / 'model.pth'}").index(photos)
    reopened = Library(tmp_path / "library")
    assert reopened.status().detector.startswith("detectron2:")
    couch, dog = (reopened.search(noun, top=1, near=True).hits[0] for noun in ("couch", "dog"))
    assert couch.score > dog.score


def test_loading_logs_nothing(settings, tmp_path, caplog):
    (tmp_path / "model.yaml").write_text(settings.dump())
    for _ in range(6):
        Detectron2(f"{tmp_path / 'model.yaml'},{tmp_path / 'model.pth'}")
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (["MODEL.WEIGHTS", ""], "names no weights"),
        (["CLASS_NAMES", []], "CLASS_NAMES list of its 2 classes"),
        (["MODEL.ROI_BOX_HEAD.FC_DIM", 32], "weights do not fit the config, at roi_heads.box_head"),
        (["MODEL.ROI_HEADS.NAME", "CascadeROIHeads"], "StandardROIHeads"),
    ],
)
def test_a_model_that_cannot_work_is_refused(settings, photos, tmp_path, change, cause):
    settings.merge_from_list(["MODEL.WEIGHTS", str(tmp_path / "model.pth"), *change])
    (tmp_path / "model.yaml").write_text(settings.dump())
    with pytest.raises(UserError, match=cause):
        Library(tmp_path / "library", detector=str(tmp_path / "model.yaml")).index(photos)
