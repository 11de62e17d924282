"""What a source of evidence must say of itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from nscl_nl.errors import UserError
from nscl_nl.parsers.parser import FactRule
from nscl_nl.perception.settings import Perception

if TYPE_CHECKING:
    from nscl_nl.media.photo import Photo
    from nscl_nl.perception.models import Models

Value = TypeVar("Value")


class Source(ABC, Generic[Value]):
    """Owns one kind of evidence, from the file to the predicate.

    Opening a library imports every source, so a source imports its models and decoders only when it extracts.
    """

    name: str
    description: str  # for users, as in "Some photos still lack their capture dates"
    needs: tuple[str, ...] = ()  # the layers that `extract` reads; when one of them changes, this one is made again
    pixels = 0  # the size of decode that it needs, if that is more than the usual one
    in_first_pass = True  # otherwise it is filled in once every new photo can be searched
    is_read_by_concepts = False  # then every search depends on it, and not only those that name one of its facts
    blank_note = ""  # shown with a search for one of its facts, when it found nothing in some photo

    @abstractmethod
    def version(self, perception: Perception) -> str:
        """Changes whenever the same photo would give another layer, which `nscl index` then makes again."""

    @abstractmethod
    def extract(self, photo: "Photo", layers: Mapping[str, Any], models: "Models") -> bytes:
        """The packed layer, which is empty if there is nothing to find. Several threads call this at once."""

    @abstractmethod
    def unpack(self, packed: bytes) -> Value:
        """The value of a layer of this or any released version. Damage raises `ValueError`."""

    def rules(self) -> tuple[FactRule, ...]:
        """The English rules that turn words of a search into this source's facts."""
        return ()

    def fact(self, claim: str, values: Sequence[Value | None]) -> np.ndarray:
        """[B]: the log-probability of a claim for each photo. The value is None where the layer is not yet made."""
        raise UserError(f"The source {self.name} has no facts to search for")

    def column(self, values: Iterable[Value | None]) -> np.ndarray | None:
        """[..., n]: what the search index keeps of n photos. With none, a search for a fact runs on every photo."""
        return None

    def fact_from_column(self, claim: str, column: np.ndarray) -> np.ndarray:
        """[n]: exactly what `fact` gives. A source that has a column must define it."""
        raise NotImplementedError
