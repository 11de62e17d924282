"""The scene of any photo: the stored one where there is one, and else a new one."""

import os
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.concept_file import ConceptFile
from nscl_nl.evidence.sources import scene_of
from nscl_nl.index.files import real_path, stamp_of
from nscl_nl.index.store import DETECTIONS, Store, Version
from nscl_nl.media.formats import split_moment
from nscl_nl.perception.settings import Perception
from nscl_nl.scene import PhotoScene

if TYPE_CHECKING:
    from nscl_nl.evidence.cluster import Cluster
    from nscl_nl.evidence.perceiver import Perceiver


class Scenes:
    """`detector` is the one that the user named, if any. No model is imported until a photo must be read."""

    def __init__(self, store: Store, concepts: ConceptFile, detector: str | None) -> None:
        self._store, self._concepts, self._detector = store, concepts, detector
        self._perceivers: dict[tuple[Perception, bool], Perceiver] = {}
        self._loading = threading.Lock()

    @property
    def perception(self) -> Perception:
        """The detector to use: the named one, or else the library's."""
        version = self._store.detector() if self._store.database.exists else None
        if not version:
            return self._concepts.perception(self._detector)
        recorded = version.perception
        wanted = self._concepts.perception(self._detector or recorded.detector)
        # Features once stored are kept, so that two concept files do not undo each other's detections.
        return recorded if recorded == Perception(wanted.detector, own_features=True) else wanted

    def can_read(self, detections: Version) -> bool:
        """Concepts that were trained on one detector's features can read no other detections."""
        wanted = self.perception
        return detections.perception == wanted or not self._concepts.perception(wanted.detector).own_features

    def _perceiver(self, many: bool) -> "Perceiver":
        from nscl_nl.evidence.perceiver import Perceiver

        key = self.perception, many
        with self._loading:
            if key not in self._perceivers:
                self._perceivers[key] = Perceiver(*key)
            recorded = self._store.detector() if self._store.database.exists else None
            if recorded and recorded.profile and recorded.perception == key[0]:
                self._perceivers[key].models.recorded_labels = recorded.profile.labels
            return self._perceivers[key]

    def for_indexing(self, ray: str | None) -> "Perceiver | Cluster":
        from nscl_nl.evidence.cluster import Cluster

        return self._perceiver(many=True) if ray is None else Cluster(self.perception, ray)

    def _stored_photo(self, path: Path) -> int | None:
        from nscl_nl.media.photo import content_key

        if not self._store.database.exists:
            return None
        known = self._store.files.photo_at(path)
        if known and self._store.files.copies(known).get(os.fsencode(path)) == stamp_of(path):
            return known  # which saves hashing a long video
        with suppress(OSError):
            if path.is_file():
                return self._store.photo_with(content_key(path))
        # It may be on an unplugged drive.
        return known or self._store.files.photo_at(real_path(path))

    def of(self, path: Path, any_detector: bool = False, also: Collection[str] = ()) -> PhotoScene:
        """With `any_detector`, a photo that a change of detector has not yet reached is taken as it is stored.

        A new scene has the layers of the first pass. Those in `also` are made for any scene that lacks them, if the
        file can be read, but are not stored.
        """
        file, moment = split_moment(path)
        if photo := self._stored_photo(file):
            photo = next((frame for frame, at in self._store.frames(photo).items() if at == moment), None)
        if photo and (detections := self._store.versions_of(photo).get(DETECTIONS)):
            will_do = self.can_read(detections) if any_detector else detections.perception == self.perception
            if will_do and (stored := self._store.scenes([photo], detections)):
                if all(name in stored[photo].layers for name in also) or not os.access(file, os.R_OK):
                    return stored[photo]
                layers = self._perceiver(many=False).completed(path, also, self._store.layers(photo))
                return scene_of(layers, stored[photo].profile, stored[photo].key)
        from nscl_nl.media.photo import content_key

        return replace(self._perceiver(many=False).scene(path, also), key=content_key(file))
