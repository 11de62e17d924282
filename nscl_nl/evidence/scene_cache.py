"""Scenes for training and evaluation, kept on disk a layer to a file, so that no photo meets a model twice."""

import hashlib
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from nscl_nl.atomic import write_whole
from nscl_nl.evidence import sources
from nscl_nl.evidence.perceiver import Job, Perceiver
from nscl_nl.evidence.sources import scene_of, with_dependants
from nscl_nl.media.photo import UnreadablePhoto, content_key
from nscl_nl.perception.settings import Perception
from nscl_nl.runtime.cache import cache_folder
from nscl_nl.scene import PhotoScene, Profile


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


class SceneCache:
    """It holds only the layers that concepts read."""

    def __init__(self, perception: Perception) -> None:
        self.perception = perception
        self._folders: dict[str, Path] = {}  # named by a layer's version, and by those of the layers that it needs
        read = [source for source in sources.SOURCES if source.is_read_by_concepts]
        for source in [sources.source_named("detections")] if perception.is_learned else read:
            version = _digest(source.version(perception), *(self._folders[need].name for need in source.needs))
            self._folders[source.name] = cache_folder() / "scenes" / f"{source.name}-{version}"
            self._folders[source.name].mkdir(parents=True, exist_ok=True)
        self._profile_file = self._folders["detections"] / "profile.json"
        self._keys: dict[Path, str] = {}

    def _file(self, photo: Path, layer: str) -> Path:
        return self._folders[layer] / self._keys[photo]

    def _missing(self, photo: Path) -> tuple[str, ...]:
        absent = [name for name in self._folders if not self._file(photo, name).exists()]
        return tuple(name for name in with_dependants(absent) if name in self._folders)

    def _job(self, photo: Path) -> Job:
        wanted = self._missing(photo)
        stored = {name: self._file(photo, name).read_bytes() for name in self._folders if name not in wanted}
        return Job(photo, wanted, stored)

    def fill(self, photos: Iterable[Path]) -> None:
        self._keys |= {photo: content_key(photo).hex() for photo in photos}
        distinct = {key: photo for photo, key in self._keys.items()}.values()
        unfinished = [photo for photo in distinct if self._missing(photo)]
        if not unfinished and self._profile_file.exists():
            return
        perceiver = Perceiver(self.perception, many=True)
        if not self._profile_file.exists():
            write_whole(self._profile_file, perceiver.profile.to_json().encode())
        outcomes = perceiver.outcomes(map(self._job, unfinished))
        for photo, layers in tqdm(outcomes, "Scenes", len(unfinished), unit="photo", mininterval=1):
            if isinstance(layers, UnreadablePhoto):
                raise layers
            for name, packed in layers.items():
                write_whole(self._file(photo, name), packed)

    def file_of(self, photo: Path) -> str:
        """A name that changes with the photo's content and with the version of any layer."""
        return f"{_digest(*(folder.name for folder in self._folders.values()))}/{self._keys[photo]}"

    @cached_property
    def profile(self) -> Profile:
        return Profile.from_json(self._profile_file.read_bytes())

    @property
    def labels(self) -> tuple[str, ...]:
        return self.profile.labels

    def __getitem__(self, photo: Path) -> PhotoScene:
        return scene_of({name: self._file(photo, name).read_bytes() for name in self._folders}, self.profile)
