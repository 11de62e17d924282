"""The models that the sources of evidence share."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from nscl_nl.parsers import lexicon
from nscl_nl.perception.detectors import DefaultDetector, Detector, HubDetector
from nscl_nl.perception.encoder import RegionEncoder
from nscl_nl.perception.settings import DETECTOR, DETECTRON2, LEARNED, Perception
from nscl_nl.scene import Profile

Model = TypeVar("Model")


def _class_name(label: str) -> str:
    """A detector's label in the lexicon's spelling, so that one that says "sofa" still finds couches."""
    name = label.lower().replace("_", " ").strip()
    return lexicon.entry(name).classes[0] if lexicon.entry(name).link == "same" else name


class Models:
    """Each loads when it is first used, so filling in one layer loads no other layer's model."""

    def __init__(self, perception: Perception, threads: int = 0, device: str | None = None) -> None:
        self.perception, self.threads, self.device = perception, threads, device
        self.recorded_labels: tuple[str, ...] = ()  # the detector's, if a library knows them already
        self._loaded: dict[str, Any] = {}
        self._loading = threading.RLock()

    def shared(self, name: str, load: Callable[[], Model]) -> Model:
        """What `load` gives, called once however many threads ask."""
        with self._loading:
            if name not in self._loaded:
                self._loaded[name] = load()
            return self._loaded[name]

    def _load_detector(self) -> Detector:
        name = self.perception.detector
        if self.perception.is_learned:
            from nscl_nl.perception.objects import LearnedDetector

            return LearnedDetector(name.removeprefix(LEARNED).partition(":")[2])
        if name.startswith(DETECTRON2):
            from nscl_nl.perception.detectron import Detectron2

            return Detectron2(name.removeprefix(DETECTRON2), self.device)
        return DefaultDetector(name, self.threads, self.device) if name == DETECTOR else HubDetector(name, self.device)

    def _profile(self) -> Profile:
        labels = tuple(map(_class_name, self.detector.labels))
        return Profile(labels, self.perception.detector == DETECTOR, self.detector.threshold)

    @property
    def detector(self) -> Detector:
        return self.shared("detector", self._load_detector)

    @property
    def profile(self) -> Profile:
        return self.shared("profile", self._profile)

    @property
    def labels(self) -> tuple[str, ...]:
        """For a layer that reads stored detections, and need not load the detector to know their classes."""
        return self.recorded_labels or self.profile.labels

    @property
    def encoder(self) -> RegionEncoder:
        return self.shared("encoder", lambda: RegionEncoder(self.threads, self.device))
