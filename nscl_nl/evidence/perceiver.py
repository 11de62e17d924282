"""Makes photos' layers, each photo's from one decode."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from nscl_nl.evidence import videos
from nscl_nl.evidence.metadata import MetadataReader, Surroundings
from nscl_nl.evidence.source import PixelSource
from nscl_nl.evidence.sources import Layers, Packed, first_pass, names_of, scene_of, source_named, with_needs
from nscl_nl.media.formats import split_moment
from nscl_nl.media.photo import USUAL_PIXELS, UnreadablePhoto, open_photo
from nscl_nl.perception.models import Models
from nscl_nl.perception.settings import DETECTOR, Perception, best_device, usable_cores
from nscl_nl.scene import PhotoScene, Profile

Outcome = Packed | UnreadablePhoto

CPU_WORKERS, GPU_WORKERS = 6, 16  # each holds a photo, on a CPU its activations too, and all must fit in 3 GB


@dataclass(frozen=True)
class Job:
    """The layers to make from the pixels of one photo, or of one frame."""

    path: Path
    wanted: tuple[str, ...]  # each comes after those that it needs
    stored: Packed = field(default_factory=dict)  # the layers that it has already


class Perceiver:
    """With `many`, it is set up for `outcomes`: on a GPU if there is one, and else with a photo on each core."""

    def __init__(self, perception: Perception, many: bool = False, cores: int | None = None) -> None:
        cores, device = cores or usable_cores(), best_device() if many else None
        # The torch detectors spread themselves over the cores. A GPU needs many photos waiting, to fill its batches.
        most = min(2 * cores, GPU_WORKERS) if device else min(cores, CPU_WORKERS)
        self.workers = most if many and perception.detector == DETECTOR else 1
        self.models = Models(perception, max(cores // self.workers, 1), device)

    @property
    def profile(self) -> Profile:
        return self.models.profile

    def layers(self, job: Job) -> Packed:
        """The wanted layers alone."""
        wanted = [source for source in map(source_named, job.wanted) if isinstance(source, PixelSource)]
        photo = open_photo(job.path, max(USUAL_PIXELS, *(source.pixels for source in wanted)))
        layers = Layers({name: packed for name, packed in job.stored.items() if name not in job.wanted})
        for source in wanted:
            layers.packed[source.name] = source.extract(photo, layers, self.models)
        return {name: layers.packed[name] for name in job.wanted}

    def completed(self, path: Path, wanted: Collection[str], stored: Packed) -> Packed:
        """The stored layers of one photo or frame, with the wanted ones and all that those need."""
        layers, (file, moment) = dict(stored), split_moment(path)
        lacking = [name for name in with_needs(wanted) if name not in stored]
        if from_pixels := tuple(name for name in lacking if name in names_of(PixelSource)):
            layers |= self.layers(Job(path, from_pixels, stored))
        if moment is not None:
            layers[videos.NAME] = videos.pack(moment)
        try:
            return layers | MetadataReader([file.absolute()], (), Surroundings()).layers(lacking, layers)
        except OSError as error:
            raise UnreadablePhoto(file, str(error.strerror), lasting=False) from error

    def scene(self, path: Path, also: Collection[str] = ()) -> PhotoScene:
        """With the layers of the first pass, and `also` these."""
        return scene_of(self.completed(path, [*first_pass(), *also], {}), self.profile)

    def _outcome(self, job: Job) -> tuple[Path, Outcome]:
        try:
            return job.path, self.layers(job)
        except UnreadablePhoto as error:
            return job.path, error

    def outcomes(self, jobs: Iterable[Job]) -> Iterator[tuple[Path, Outcome]]:
        """In order. Only a few photos run ahead, so memory stays flat."""
        pool, running = ThreadPoolExecutor(self.workers), deque[Future[tuple[Path, Outcome]]]()
        try:
            for job in jobs:
                running.append(pool.submit(self._outcome, job))
                if len(running) > 2 * self.workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
