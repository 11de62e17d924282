"""Photos to scenes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np

from nscl_nl.parsers import lexicon
from nscl_nl.perception.detectors import FAINTEST, Detections, Detector, Detr, HubDetector
from nscl_nl.perception.encoder import RegionEncoder
from nscl_nl.perception.photo import Photo, open_photo
from nscl_nl.perception.settings import DETECTOR, DETECTRON2, Perception, cores
from nscl_nl.scene import CLASSES_KEPT, Scene

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_DETECTIONS = 36  # with the segments, about 15 KB for an average photo
FAINTEST_IN_A_CROWD = 0.25


def _load_detector(name: str, threads: int) -> Detector:
    if name.startswith(DETECTRON2):
        from nscl_nl.perception.detectron import Detectron2

        return Detectron2(name.removeprefix(DETECTRON2))
    return Detr(name, threads) if name == DETECTOR else HubDetector(name)


def _class_name(label: str) -> str:
    """A detector's label in the lexicon's spelling, so that one that says "sofa" still finds couches."""
    name = label.lower().replace("_", " ").strip()
    return lexicon.entry(name).classes[0] if lexicon.entry(name).link == "same" else name


def _kept(found: Detections) -> np.ndarray:
    """The boxes to keep, strongest first. Each class's best two go before a crowd of one class."""
    best, labels = found.scores.max(1), found.scores.argmax(1)
    ahead = ((labels[:, None] == labels) & (best[:, None] < best)).sum(1)
    worth = (best >= np.where(ahead < 2, FAINTEST, FAINTEST_IN_A_CROWD)).nonzero()[0]
    chosen = worth[np.argsort(-(best + 0.5 * (ahead < 2))[worth], kind="stable")[:MAX_DETECTIONS]]
    return chosen[np.argsort(-best[chosen], kind="stable")]


class Perceiver:
    """With `many`, it is set up to be called from `perception.workers` threads at once."""

    def __init__(self, perception: Perception, many: bool = False) -> None:
        threads = cores() // perception.workers if many else cores()
        self._own_features = perception.own_features
        self._detector = _load_detector(perception.detector, threads)
        self._encoder = RegionEncoder(threads)
        self.labels = tuple(map(_class_name, self._detector.labels))

    def scene(self, photo: Photo | Path) -> Scene:
        photo = open_photo(photo) if isinstance(photo, Path) else photo
        found = self._detector.detect(photo.image)
        kept = _kept(found)
        boxes, scores = found.boxes_xyxy[kept].clip(0, 1), np.pad(found.scores[kept], ((0, 0), (0, CLASSES_KEPT)))
        class_ids = np.argsort(-scores, axis=1, kind="stable")[:, :CLASSES_KEPT]
        segment_boxes, vectors = self._encoder.encode(photo.image, boxes)
        return Scene.build(
            photo.size,
            photo.taken,
            np.concatenate([[[0, 0, 1, 1]], boxes, segment_boxes]),
            vectors,
            class_ids,
            np.take_along_axis(scores, class_ids, 1),
            found.features[kept, : None if self._own_features else 0],
        )


def in_parallel(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Iterator[tuple[Job, Future[Result]]]:
    """Each job with its finished future, in order. Only a few jobs run ahead, so memory stays flat."""
    pool, running = ThreadPoolExecutor(workers), deque[tuple[Job, Future[Result]]]()
    try:
        for job in jobs:
            running.append((job, pool.submit(work, job)))
            if len(running) > 2 * workers:
                yield running.popleft()
        while running:
            yield running.popleft()
    finally:
        pool.shutdown(cancel_futures=True)
