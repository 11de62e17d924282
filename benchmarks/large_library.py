"""Makes a large library by perturbing and recombining the real scenes of a small one. Its photo files do not exist.

    python benchmarks/large_library.py SOURCE_LIBRARY NEW_LIBRARY COUNT

Each scene is a real one, perhaps mirrored, with its boxes and scores shaken, some objects dropped, a few taken from
another scene, and its whole-photo vector moved toward that one's. `flat/` gets the same vectors, for the peer.
"""

import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import torch
from flat_search import write_index
from scale import FLAT
from scipy.special import expit, logit

from nscl_nl.concept_file import ConceptFile
from nscl_nl.evidence import dates, detections, regions
from nscl_nl.evidence.sources import Packed
from nscl_nl.index.derived import CHUNK, Derived
from nscl_nl.index.shard_files import SHARD
from nscl_nl.index.store import Store
from nscl_nl.scene import DIMENSIONS, PhotoScene, unit


def recombined(first: PhotoScene, second: PhotoScene, random: np.random.Generator) -> tuple[Packed, np.ndarray]:
    """The layers of a new photo, and its vector."""
    kept = (random.random(first.detections) > 0.15).nonzero()[0]
    added = random.permutation(second.detections)[: random.integers(3)]

    def of_detections(name: str) -> np.ndarray:
        return np.concatenate([getattr(first, name)[kept], getattr(second, name)[added]])

    def of_regions(name: str) -> np.ndarray:
        own, other = getattr(first, name), getattr(second, name)
        return np.concatenate([own[:1], own[1 + kept], other[1 + added], own[1 + first.detections :]])

    boxes, scores = of_regions("boxes").astype(np.float32), of_detections("class_scores").astype(np.float32)
    boxes[1:] = (boxes[1:] + np.tile(random.normal(0, 0.02, (len(boxes) - 1, 2)), 2)).clip(0, 1)
    if random.random() < 0.5:
        boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
    scores[:, 0] = expit(logit(scores[:, 0].clip(1e-3, 0.9995)) + random.normal(0, 0.4, len(scores)))
    moved = random.uniform(0, 0.3) * (second.photo_vector - first.photo_vector) + random.normal(0, 0.006, DIMENSIONS)
    taken = datetime(2005, 1, 1) + timedelta(int(random.integers(7300)))
    vector, centre = unit(first.photo_vector + moved).astype(np.float16), (first.centre + moved / 2).astype(np.float16)
    objects = boxes[1 : 1 + len(scores)]
    found = detections.Detected(first.size, objects, of_detections("class_ids"), scores, of_detections("features"))
    vectors = regions.RegionVectors(boxes.astype(np.float16), vector, centre, of_regions("scales"), of_regions("codes"))
    return {"dates": dates.pack(taken), "detections": detections.pack(found), "regions": regions.pack(vectors)}, vector


def write_record(source: Store, folder: Path, count: int) -> None:
    folder.mkdir(parents=True)
    store, random, vectors = Store(folder), np.random.default_rng(0), []
    detector = source.detector()
    assert detector
    real = list(source.scenes(source.files.photos_in(), detector).values())
    versions = source.versions_of(source.last_id()).values()
    version_ids = {each.source: store.add_version(each.source, each.version, each.profile) for each in versions}
    for start in range(0, count, CHUNK):
        pairs = random.integers(len(real), size=(min(CHUNK, count - start), 2))
        photos = [recombined(real[a], real[b], random) for a, b in pairs]
        with store.database.transaction():
            for k, (layers, _) in enumerate(photos, start):
                photo = store.add_photo(k.to_bytes(32), layers, version_ids)
                store.files.record(b"/made-up/%03d/%07d.jpg" % (k // 5000, k), (0, 0, 0), photo)
        vectors.append(np.stack([vector for _, vector in photos]))
    store.database.close()
    write_index(folder / FLAT, np.concatenate(vectors))


def write_shard(folder: Path, number: int) -> None:
    torch.set_num_threads(1)
    Derived(Store(folder), ConceptFile()).caught_up(number)


if __name__ == "__main__":
    folder, count = Path(sys.argv[2]), int(sys.argv[3])
    if not folder.exists():
        write_record(Store(Path(sys.argv[1])), folder, count)
    started = time.perf_counter()
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        list(pool.map(partial(write_shard, folder), range(count // SHARD + 1)))
    print(f"Built the search index in {time.perf_counter() - started:.0f} s")
