"""Detectors other than the default, and the choice of device."""

import torch
import transformers

from nscl_nl.index import Library
from nscl_nl.perception.settings import best_device


def test_a_library_changes_to_a_detector_saved_in_half_precision(library, tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    config = transformers.YolosConfig(**sizes, image_size=[64, 64], num_detection_tokens=2, id2label={0: "Lion"})
    model = transformers.YolosForObjectDetection(config)
    model.class_labels_classifier.layers[-1].bias.data = torch.tensor([9.0, 0.0])  # it sees lions everywhere
    model.half().save_pretrained(folder := tmp_path / "lions")
    transformers.YolosImageProcessor(size={"shortest_edge": 64, "longest_edge": 96}).save_pretrained(folder)
    assert Library(library.path, detector=str(folder)).index().indexed == 6
    assert library.status().detector == str(folder)
    assert len(library.search("a lion").hits) == 6


def test_a_gpu_that_cannot_run_is_not_used(monkeypatch, caplog):
    def no_kernels(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nand more")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernels)
    assert best_device() is None
    assert "no kernel image" in caplog.text
