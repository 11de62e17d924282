"""The GPU's code, in half precision and in batches. Without a GPU it runs on the CPU."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from nscl_nl import boxes
from nscl_nl.evidence.perceiver import Job, Perceiver
from nscl_nl.evidence.sources import scene_of
from nscl_nl.perception import cuda
from nscl_nl.perception.settings import Perception, best_device

DEVICE = best_device() or "cpu"


class Doubler(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.sizes, self.go = [], threading.Event()

    def forward(self, rows):
        self.go.wait()
        self.sizes.append(len(rows))
        if rows.min() < 0:
            raise RuntimeError("out of memory")
        return 2 * rows


def test_waiting_inputs_of_one_shape_run_together():
    network, inputs = Doubler(), [np.full((1, 2 + k % 2), k, np.float32) for k in range(9)]
    batched = cuda.Batched(network, DEVICE)
    with ThreadPoolExecutor(len(inputs)) as pool:
        results = [pool.submit(batched.run, None, {"input": rows}) for rows in inputs]
        while len(batched._waiting) < 4:
            time.sleep(0.01)
        time.sleep(0.1)
        network.go.set()
    assert [result.result()[0].tolist() for result in results] == [(2 * rows).tolist() for rows in inputs]
    assert max(network.sizes) > 1
    with pytest.raises(RuntimeError, match="out of memory"):
        batched.run(None, {"input": -np.ones((1, 2), np.float32)})


def test_half_precision_sees_what_int8_sees(photos, monkeypatch):
    monkeypatch.setattr("nscl_nl.evidence.perceiver.best_device", lambda: DEVICE)
    monkeypatch.setattr("nscl_nl.perception.pixels.DETECTOR_PIXELS", 256 * 352)  # a CPU is slow in half precision
    exact, half = Perceiver(Perception()), Perceiver(Perception(), many=True)
    assert half.profile == exact.profile
    for path, layers in half.outcomes(
        Job(photos / name, ("detections", "regions")) for name in ("coffee.png", "chelsea.png")
    ):
        scene, other = scene_of(layers, half.profile), exact.scene(path)
        assert scene.photo_vector.astype("f") @ other.photo_vector > 0.97
        assert scene.class_ids[0, 0] == other.class_ids[0, 0]
        assert boxes.ious(*(torch.tensor(each.boxes[1]).float() for each in (scene, other))) > 0.9
