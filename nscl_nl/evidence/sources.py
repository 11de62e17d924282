"""The sources of evidence, and what follows from having several."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from nscl_nl.errors import UserError
from nscl_nl.evidence.camera import Camera
from nscl_nl.evidence.dates import Dates
from nscl_nl.evidence.detections import Detections
from nscl_nl.evidence.faces import Faces
from nscl_nl.evidence.file_metadata import Embedded, Sidecars
from nscl_nl.evidence.names import Names
from nscl_nl.evidence.places import Places
from nscl_nl.evidence.regions import WHOLE_PHOTO, Regions, quantised
from nscl_nl.evidence.source import DerivedSource, FileSource, Mark, PathSource, PixelSource, Source, Vocabulary
from nscl_nl.evidence.tags import Tags
from nscl_nl.evidence.text import Text
from nscl_nl.evidence.videos import Videos
from nscl_nl.parsers.language.program import Fact
from nscl_nl.parsers.parser import FactRule, Sense
from nscl_nl.perception.settings import Perception
from nscl_nl.scene import DIMENSIONS, PhotoScene, Profile

# Each comes after those that it needs. Their English rules run in this order.
SOURCES: tuple[Source[Any], ...] = (
    Videos(),
    Detections(),
    Regions(),
    Faces(),
    Embedded(),
    Sidecars(),
    Names(),
    Text(),
    Tags(),
    Camera(),
    Places(),
    Dates(),
)

Packed = dict[str, bytes]  # a photo's layers as they are stored, by the names of their sources


def source_named(name: str) -> Source[Any]:
    for source in SOURCES:
        if source.name == name:
            return source
    raise UserError(f"There is no source of evidence {name!r}; there are {', '.join(each.name for each in SOURCES)}")


def names_of(*kinds: type) -> tuple[str, ...]:
    return tuple(source.name for source in SOURCES if isinstance(source, kinds))


def wanted_versions(perception: Perception) -> dict[str, str]:
    """Of every layer that is stored, and that can be made here."""
    stored = names_of(PixelSource, FileSource, PathSource, DerivedSource)
    return {
        source.name: source.version(perception) for source in SOURCES if source.name in stored and source.is_installed()
    }


def with_dependants(names: Sequence[str]) -> tuple[str, ...]:
    """These layers and all that need them, in the order in which they can be made."""
    found: list[str] = []
    for source in SOURCES:
        if source.name in names or any(need in found for need in source.needs):
            found.append(source.name)
    return tuple(found)


def with_needs(names: Collection[str]) -> tuple[str, ...]:
    """These layers and all that they are made from, in the order in which they can be made."""
    found = set(names)
    for source in reversed(SOURCES):
        if source.name in found:
            found.update(source.needs)
    return tuple(source.name for source in SOURCES if source.name in found)


def to_make(stored: Mapping[str, str], wanted: Mapping[str, str]) -> tuple[str, ...]:
    """The layers that a photo lacks, given the version of each one that it has."""
    outdated = with_dependants([name for name, version in wanted.items() if stored.get(name) != version])
    return tuple(name for name in outdated if name in wanted)


def first_pass() -> tuple[str, ...]:
    return tuple(source.name for source in SOURCES if source.in_first_pass)


def in_search_index() -> tuple[str, ...]:
    """The layers from which the search index is built."""
    return tuple(each.name for each in SOURCES if each.is_read_by_concepts or each.column([None]) is not None)


def fact_rules(vocabulary: Vocabulary) -> tuple[FactRule, ...]:
    return tuple(rule for source in SOURCES for rule in source.rules(vocabulary))


def senses_of(vocabulary: Vocabulary, phrase: str) -> list[Sense]:
    return [sense for source in SOURCES for sense in source.senses(phrase, vocabulary)]


def fact_on(fact: Fact, scenes: Sequence[PhotoScene]) -> np.ndarray:
    """[B]: a fact's log-probability on each scene."""
    return source_named(fact.source).fact(fact.claim, [scene.layers.get(fact.source) for scene in scenes])


def marks_on(fact: Fact, scene: PhotoScene) -> Iterable[Mark]:
    if fact.source not in scene.layers:
        return ()
    return source_named(fact.source).marks(fact.claim, scene.layers[fact.source])


def details_of(scene: PhotoScene) -> dict[str, tuple[str, ...]]:
    """What the sources tell of a photo, each text once under its heading."""
    found: dict[str, tuple[str, ...]] = {}
    for source in SOURCES:
        if type(source).details is not Source.details and source.name in scene.layers:  # others are not unpacked
            for heading, texts in source.details(scene.layers[source.name]).items():
                found[heading] = tuple(dict.fromkeys([*found.get(heading, ()), *filter(None, texts)]))
    return {heading: texts for heading, texts in found.items() if texts}


class Layers(Mapping[str, Any]):
    """A photo's layers, each unpacked when it is first read, since most searches read few of them."""

    __slots__ = ("_values", "packed")

    def __init__(self, packed: Packed) -> None:
        self.packed = packed
        self._values: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            packed = self.packed[name]
            try:
                self._values[name] = source_named(name).unpack(packed)
            except (TypeError, ValueError) as error:
                advice = "run `nscl status --check`, then `nscl index`"
                raise UserError(f"A photo's stored {name} are damaged; {advice}") from error
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self.packed

    def __iter__(self) -> Iterator[str]:
        return iter(self.packed)

    def __len__(self) -> int:
        return len(self.packed)


def scene_of(packed: Packed, profile: Profile, key: bytes = b"") -> PhotoScene:
    """Concepts that read only the detector's features need no regions, whose vectors are then zero."""
    layers = Layers(packed)
    size, boxes, class_ids, class_scores, features = layers["detections"]
    if "regions" in layers:
        regions = layers["regions"]
    else:
        regions = quantised(np.concatenate([[WHOLE_PHOTO], boxes]), np.zeros((1 + len(boxes), DIMENSIONS)))
    arrays = class_ids, class_scores, features, *regions
    return PhotoScene(profile, layers, size, len(class_ids), *arrays, key=key)  # type: ignore[misc]
