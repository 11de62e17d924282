"""Scenes for training and evaluation, kept on disk so that no photo meets the models twice."""

import hashlib
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from nscl_nl.atomic import write_whole
from nscl_nl.media.photo import content_key
from nscl_nl.perception.perceiver import Perceiver
from nscl_nl.perception.settings import Perception
from nscl_nl.runtime.cache import cache_folder
from nscl_nl.scene import Scene


class SceneCache:
    def __init__(self, perception: Perception) -> None:
        self.perception = perception
        settings = hashlib.sha256(perception.to_json().encode()).hexdigest()[:16]
        self._folder = cache_folder() / "scenes" / settings
        self._folder.mkdir(parents=True, exist_ok=True)
        self._files: dict[Path, Path] = {}

    def fill(self, photos: Iterable[Path]) -> None:
        self._files |= {photo: self._folder / content_key(photo).hex() for photo in photos}
        missing = list({file: photo for photo, file in self._files.items() if not file.exists()}.values())
        if not missing and (self._folder / "labels.json").exists():
            return
        perceiver = Perceiver(self.perception, many=True)
        write_whole(self._folder / "labels.json", json.dumps(perceiver.labels).encode())
        for photo, scene in tqdm(perceiver.scenes(missing), "Scenes", len(missing), unit="photo", mininterval=1):
            if not isinstance(scene, Scene):
                raise scene
            write_whole(self._files[photo], scene.to_bytes())

    def file_of(self, photo: Path) -> str:
        """A name that changes with the photo's content and with the settings."""
        return f"{self._folder.name}/{self._files[photo].name}"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(json.loads((self._folder / "labels.json").read_text()))

    def __getitem__(self, photo: Path) -> Scene:
        return Scene.from_bytes(self._files[photo].read_bytes())
