"""What a source of evidence must say of itself. The four kinds differ only in what they make their layer from."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from nscl_nl.errors import UserError
from nscl_nl.parsers.parser import FactRule, Sense
from nscl_nl.perception.settings import Perception

if TYPE_CHECKING:
    from nscl_nl.media.photo import Photo
    from nscl_nl.perception.models import Models

Value = TypeVar("Value")

Details = Mapping[str, Sequence[str]]  # texts under headings, such as {"place": ["Rome, Lazio, Italy"]}

_LENGTH_BYTES = 4


class Vocabulary:
    """The terms that a library's photos have, by source. This one is an empty library's."""

    def has(self, source: str, term: str) -> bool:
        return False

    def starting(self, source: str, prefix: str) -> list[str]:
        """The terms that begin so, in order."""
        return []

    def near(self, source: str, term: str) -> list[str]:
        """The terms that differ from this one by at most one wrong, extra or missing letter."""
        return []


class Mark(NamedTuple):
    """Where in a photo a fact holds."""

    label: str
    box: Sequence[float]  # x1 y1 x2 y2, as fractions of the upright photo's size
    score: float = 1.0


class Source(ABC, Generic[Value]):
    """Owns one kind of evidence, from the file to the predicate.

    Opening a library imports every source, so a source imports its models and decoders only when it makes a layer.
    A layer in which there was nothing to find is empty.
    """

    name: str
    description: str  # for users, as in "Some photos still lack their capture dates"
    needs: tuple[str, ...] = ()  # the layers that it is made from; when one of them changes, this one is made again
    in_first_pass = True  # otherwise it is filled in once every new photo can be searched
    is_read_by_concepts = False  # then every search depends on it, and not only those that name one of its facts
    blank_note = ""  # shown with a search for one of its facts, when it found nothing in some photo

    @abstractmethod
    def version(self, perception: Perception) -> str:
        """Changes whenever the same photo would give another layer or other terms. `nscl index` then makes it again."""

    @abstractmethod
    def unpack(self, packed: bytes) -> Value:
        """The value of a layer of this or any released version. Damage raises `ValueError`."""

    def is_installed(self) -> bool:
        """Whether the libraries that make it are there. If not, no photo is held to lack it."""
        return True

    def rules(self, vocabulary: Vocabulary) -> tuple[FactRule, ...]:
        """The English rules that turn words of a search into this source's facts."""
        return ()

    def senses(self, phrase: str, vocabulary: Vocabulary) -> Iterable[Sense]:
        """The facts that a plain word or phrase of a search may mean in this library."""
        return ()

    def fact(self, claim: str, values: Sequence[Value | None]) -> np.ndarray:
        """[B]: the log-probability of a claim for each photo. The value is None where the layer is not yet made."""
        raise UserError(f"The source {self.name} has no facts to search for")

    def marks(self, claim: str, value: Value) -> Iterable[Mark]:
        """The boxes that show why a claim holds."""
        return ()

    def details(self, value: Value) -> Details:
        """What results tell of the photo. Sources that use the same heading share it."""
        return {}

    # A fact is indexed by a column or by terms. With neither, a search for it runs on every photo.

    def column(self, values: Iterable[Value | None]) -> np.ndarray | None:
        """[..., n]: what the search index keeps of n photos."""
        return None

    def fact_from_column(self, claim: str, column: np.ndarray) -> np.ndarray:
        """[n]: exactly what `fact` gives. A source that has a column must define it."""
        raise NotImplementedError

    def terms(self, value: Value) -> Iterable[str]:
        """The words or phrases under which the library files a photo."""
        return ()

    def terms_needed(self, claim: str, vocabulary: Vocabulary) -> Sequence[Collection[str]] | None:
        """Groups of terms. Unless a photo has a term from each, `fact` gives it just what it gives for None."""
        return None


class PixelSource(Source[Value]):
    """Made from the decoded photo, or from each sampled frame of a video. It can need only other pixel sources."""

    pixels = 0  # the size of decode that it needs, if that is more than the usual one

    @abstractmethod
    def extract(self, photo: "Photo", layers: Mapping[str, Any], models: "Models") -> bytes:
        """The packed layer. Several threads call this at once."""


class FileSource(Source[Value]):
    """Made from the bytes of a photo's or a video's file, with no decode and no model."""

    @abstractmethod
    def read(self, file: Path) -> bytes:
        """The packed layer. After a failure of the disk it is tried again by the next scan."""


@dataclass(frozen=True)
class PhotoPath:
    """One of the places at which a photo is."""

    file: Path
    relative: PurePath  # below the outermost indexed folder; the name alone for a photo that is in none
    sidecars: tuple[Path, ...] = ()


class PathSource(Source[tuple[Value, ...]]):
    """Made from each path of a photo and the files beside it. Its value has one item for each path that says anything.

    It is made again when a path or a sidecar comes, changes or goes.
    """

    def sidecars(self, names: Collection[str]) -> Mapping[str, Sequence[str]]:
        """Given the names of a folder's files, the others that are read for each. It must not look at the disk."""
        return {}

    @abstractmethod
    def read(self, path: PhotoPath) -> bytes:
        """What one path says, packed."""

    @abstractmethod
    def unpack_one(self, packed: bytes) -> Value:
        """What `read` packed, which is never empty."""

    def unpack(self, packed: bytes) -> tuple[Value, ...]:
        return tuple(map(self.unpack_one, split_by_path(packed).values()))


class DerivedSource(Source[Value]):
    """Made from the layers that it needs, which may be of any kind, and from nothing else."""

    @abstractmethod
    def derive(self, layers: Mapping[str, Any]) -> bytes:
        """The packed layer."""


def certainly(holds: Sequence[bool] | np.ndarray) -> np.ndarray:
    """The log-probabilities of a fact that is either true or false of each photo."""
    return np.where(holds, np.float32(0), np.float32(-np.inf))


def join_by_path(parts: Mapping[bytes, bytes]) -> bytes:
    """The layer of a `PathSource`. It names each path, so that one on an unplugged drive can keep its part."""
    fields = (field for path, packed in sorted(parts.items()) if packed for field in (path, packed))
    return b"".join(len(field).to_bytes(_LENGTH_BYTES, "little") + field for field in fields)


def split_by_path(packed: bytes) -> dict[bytes, bytes]:
    fields, end = [], 0
    while end < len(packed):
        start = end + _LENGTH_BYTES
        end = start + int.from_bytes(packed[end:start], "little")
        fields.append(bytes(packed[start:end]))
    if end != len(packed):
        raise ValueError("the layer is cut short")
    return dict(zip(fields[::2], fields[1::2], strict=True))
