"""Photos to scenes."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from nscl_nl.media.photo import Photo, UnreadablePhoto, open_photo
from nscl_nl.parsers import lexicon
from nscl_nl.perception.detectors import FAINTEST, Detections, Detector, Detr, HubDetector
from nscl_nl.perception.encoder import RegionEncoder
from nscl_nl.perception.settings import DETECTOR, DETECTRON2, Perception, best_device, usable_cores
from nscl_nl.scene import CLASSES_KEPT, Scene

Outcome = Scene | UnreadablePhoto

MAX_DETECTIONS = 36  # with the segments, about 15 KB for an average photo
FAINTEST_IN_A_CROWD = 0.25
CPU_WORKERS, GPU_WORKERS = 6, 16  # each holds a photo, on a CPU its activations too, and all must fit in 3 GB


def _load_detector(name: str, threads: int, device: str | None) -> Detector:
    if name.startswith(DETECTRON2):
        from nscl_nl.perception.detectron import Detectron2

        return Detectron2(name.removeprefix(DETECTRON2), device)
    return Detr(name, threads, device) if name == DETECTOR else HubDetector(name, device)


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
    """With `many`, it is set up for `scenes`: on a GPU if there is one, and else with a photo on each core."""

    def __init__(self, perception: Perception, many: bool = False, cores: int | None = None) -> None:
        cores, device = cores or usable_cores(), best_device() if many else None
        # The torch detectors spread themselves over the cores. A GPU needs many photos waiting, to fill its batches.
        most = min(2 * cores, GPU_WORKERS) if device else min(cores, CPU_WORKERS)
        self.workers = most if many and perception.detector == DETECTOR else 1
        threads = max(cores // self.workers, 1)
        self._own_features = perception.own_features
        self._detector = _load_detector(perception.detector, threads, device)
        self._encoder = RegionEncoder(threads, device)
        self.labels: Sequence[str] = tuple(map(_class_name, self._detector.labels))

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

    def _outcome(self, path: Path) -> tuple[Path, Outcome]:
        try:
            return path, self.scene(path)
        except UnreadablePhoto as error:
            return path, error

    def scenes(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Outcome]]:
        """In order. Only a few photos run ahead, so memory stays flat."""
        pool, running = ThreadPoolExecutor(self.workers), deque[Future[tuple[Path, Outcome]]]()
        try:
            for path in paths:
                running.append(pool.submit(self._outcome, path))
                if len(running) > 2 * self.workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
