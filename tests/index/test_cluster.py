"""Indexing on a Ray cluster of one machine, on loopback."""

import os
import shutil
import signal
import socket
from unittest.mock import Mock

import pytest
import ray
import torch

from nscl_nl.batch import Batch
from nscl_nl.evidence import cluster
from nscl_nl.index import Library, UserError
from nscl_nl.index.store import Store
from nscl_nl.media.photo import UnreadablePhoto
from nscl_nl.runtime.cache import cache_folder


@pytest.fixture
def address(indexed, tmp_path, monkeypatch):
    """`indexed` has fetched the models, which the workers then find."""
    monkeypatch.setenv("NSCL_CACHE", str(cache_folder()))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Even with reporting off, Ray asks cloud metadata servers where it is running, unless it finds this file.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    with monkeypatch.context() as starting:
        starting.setenv("HOME", str(tmp_path))
        starting.setenv("RAY_worker_niceness", "0")  # or on a busy machine the workers starve
        starting.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps Ray to loopback
        starting.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        started = ray.init("local", num_cpus=2, num_gpus=0, include_dashboard=False, object_store_memory=2**28)
    assert started.address_info["node_ip_address"] == "127.0.0.1"
    yield started.address_info["gcs_address"]
    ray.shutdown()


def record(library):
    store = Store(library.path)
    ids = store.files.photos_in()
    return store.files.paths(ids), store.files.skipped(), store.versions()


def scenes(library):
    """Boxes, classes and vectors, in the order of the ids. A worker's BLAS has fewer threads, and rounds otherwise."""
    store = Store(library.path)
    batch = Batch(list(store.scenes(store.files.photos_in(), store.detector()).values()))
    return batch.boxes, batch.class_ids, batch.class_scores, batch.vectors(torch.arange(len(batch.boxes)))


def workers():
    actors = ray._private.state.actors().values()
    return [actor["Pid"] for actor in actors if "MapWorker" in actor["ActorClassName"] and actor["State"] == "ALIVE"]


def test_a_cluster_makes_the_same_library_though_a_worker_is_killed(address, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "BATCH_PER_CORE", 1)
    folder = shutil.copytree(photos, tmp_path / "photos")
    for copy in range(3):
        for photo in photos.iterdir():
            (folder / f"{copy}{photo.name}").write_bytes(photo.read_bytes() + bytes(copy + 1))
    (folder / os.fsdecode(b"broken\xe9.jpg")).write_bytes(b"no photo")
    killed = []

    def kill_a_worker(done, total):
        if done and not killed:
            killed.append(workers()[0])
            os.kill(killed[0], signal.SIGKILL)

    spread, local = Library(tmp_path / "spread"), Library(tmp_path / "local")
    assert spread.index(folder, ray=address, progress=kill_a_worker) == local.index(folder)
    assert killed
    assert record(spread) == record(local)
    torch.testing.assert_close(scenes(spread), scenes(local), atol=1e-4, rtol=0)
    assert spread.search("a cat") == local.search("a cat")


def test_a_node_that_sees_another_file_gives_no_scene(photos):
    outcome = cluster._checked(photos / "coffee.png", b"the key of another photo", "a scene")
    assert isinstance(outcome, UnreadablePhoto)
    assert not outcome.lasting


@pytest.mark.parametrize("address", ["local", "", "127.0.0.1:99999"])
def test_a_wrong_address_is_one_line(address, photos, tmp_path):
    with pytest.raises(UserError, match="Cannot reach Ray"):
        Library(tmp_path / "library").index(photos, ray=address)


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("Version mismatch: The cluster was started with:\n    Ray: 2.1.0"),
        ConnectionError("No node info found matching attributes"),
    ],
)
def test_a_cluster_that_refuses_this_process_says_why(photos, tmp_path, monkeypatch, error):
    monkeypatch.setattr(ray, "init", Mock(side_effect=error))
    with socket.create_server(("127.0.0.1", 0)) as head, pytest.raises(UserError) as refusal:
        Library(tmp_path / "library").index(photos, ray=f"127.0.0.1:{head.getsockname()[1]}")
    assert " ".join(str(error).split()) in str(refusal.value)
    assert "Cannot reach" not in str(refusal.value)
