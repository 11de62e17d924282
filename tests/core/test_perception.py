"""The int8 models against the float ones, on real photos."""

import numpy as np
import pytest
import torch
import transformers

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.perception import cache
from nscl_nl.perception.detectors import Detr, HubDetector
from nscl_nl.perception.encoder import RegionEncoder
from nscl_nl.perception.perceiver import Perceiver
from nscl_nl.perception.photo import open_photo
from nscl_nl.perception.settings import DETECTOR, ENCODER, Perception
from nscl_nl.perception.text import text_encoder
from nscl_nl.scene import Scene

NAMES = ("astronaut.png", "chelsea.png", "coffee.png")


@torch.inference_mode()
def test_siglip_agrees_with_float(photos):
    model, processor = (
        cache.pretrained(loader, ENCODER) for loader in (transformers.AutoModel, transformers.AutoProcessor)
    )
    images, texts = [open_photo(photos / name).image for name in NAMES], ["a cat", "two dogs asleep on a red couch."]
    exact = model(**processor(images=images, text=texts, padding="max_length", max_length=64, return_tensors="pt"))
    encoder = RegionEncoder()
    ours = np.stack([encoder.encode(image, np.zeros((0, 4)))[1][0] for image in images])
    assert (ours * exact.image_embeds.numpy()).sum(1).min() > 0.97
    assert (text_encoder().encode([text.upper() for text in texts]) * exact.text_embeds.numpy()).sum(1).min() > 0.99


def test_detr_finds_what_the_float_model_is_sure_of(photos):
    ours, exact = Detr(DETECTOR), HubDetector(DETECTOR)
    for name in NAMES:
        found, true = (detector.detect(open_photo(photos / name).image) for detector in (ours, exact))
        sure = true.scores.max(1) > 0.97
        overlaps = boxes.pairwise_ious(torch.tensor(true.boxes_xyxy[sure]), torch.tensor(found.boxes_xyxy)).numpy()
        assert sure.any()
        assert ((overlaps > 0.7) & (found.scores[:, true.scores[sure].argmax(1)].T > 0.7)).any(1).all()


def test_a_stored_scene_keeps_its_vectors(photos):
    perceiver, photo = Perceiver(Perception()), open_photo(photos / "coffee.png")
    scene = Scene.from_bytes(perceiver.scene(photo).to_bytes())
    _, exact = RegionEncoder().encode(photo.image, scene.boxes[1 : 1 + scene.detections].astype(np.float32))
    stored = Batch([scene], perceiver.labels).vectors(torch.arange(len(exact)))
    assert torch.cosine_similarity(stored, torch.tensor(exact)).min() > 0.985
    assert len(scene.to_bytes()) < 16_000
    assert "hat" not in perceiver.labels  # DETR names it, but never finds it


def test_no_word_of_a_long_phrase_is_cut_off():
    start = " ".join(["a man in a grey coat walks down a quiet street in the early morning with his old brown dog"] * 4)
    first, second = text_encoder().encode([f"{start} to a {ending}" for ending in ("lighthouse", "pizza")])
    assert np.abs(first - second).max() > 1e-3


def test_an_interrupted_conversion_starts_again(tmp_path, monkeypatch):
    monkeypatch.setenv("NSCL_CACHE", str(tmp_path))
    (tmp_path / "no-such-model").mkdir()
    with pytest.raises(cache.UserError, match="Cannot prepare"):
        cache.converted("detr", str(tmp_path / "no-such-model"))
    (scratch,) = tmp_path.glob("*.partial")
    (scratch / "half.onnx").touch()
    monkeypatch.setattr(cache.subprocess, "run", lambda command, **_: cache.subprocess.CompletedProcess(command, 0))
    assert list(cache.converted("detr", str(tmp_path / "no-such-model")).iterdir()) == []
