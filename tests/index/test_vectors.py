from types import SimpleNamespace

import faiss
import numpy as np
import pytest

from nscl_nl.concept_file import ConceptFile
from nscl_nl.index.vectors import Vectors
from nscl_nl.scene import unit

ROWS = 5000


@pytest.fixture(scope="module")
def stored():
    space, random = ConceptFile().model.space, np.random.default_rng(0)
    offsets = random.normal(0, 0.02, (ROWS, 768)).astype("f")
    vectors = Vectors(space)
    vectors.add(offsets[:100] + space.means[1].numpy())
    vectors = Vectors(space, vectors.packed())
    vectors.add(offsets[100:] + space.means[1].numpy())
    return vectors, offsets


@pytest.mark.parametrize("share", [1, 0.3, 0.004, 0])
@pytest.mark.parametrize("gpus", [0, 1])
def test_the_nearest_are_found_and_filters_hold(stored, share, gpus, monkeypatch):
    vectors, offsets = stored
    if gpus and not faiss.get_num_gpus():  # a flat index that takes no filter stands in for the GPU's
        monkeypatch.setattr(faiss, "StandardGpuResources", object, raising=False)
        monkeypatch.setattr(faiss, "GpuClonerOptions", SimpleNamespace, raising=False)
        monkeypatch.setattr(faiss, "index_cpu_to_gpu", lambda resources, device, index, options: index, raising=False)
    monkeypatch.setattr("nscl_nl.index.vectors.GPU_AFTER", 0)
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: gpus)
    query, allowed = unit(offsets[:40].sum(0)), np.random.default_rng(1).random(ROWS) < share
    rows, products = vectors.nearest(query, 30, allowed)
    exact = np.where(allowed, offsets @ query, -np.inf)
    assert len(rows) == min(30, allowed.sum())
    assert products == pytest.approx(exact[rows], abs=0.015)
    assert set(np.argsort(-exact)[: len(rows) // 2]) <= set(rows)
