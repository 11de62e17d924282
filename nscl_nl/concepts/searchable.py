"""What the search index needs to know of concepts, beyond the scores that the executor asks them for."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from nscl_nl.batch import Batch
from nscl_nl.executor import Concepts
from nscl_nl.parsers.language import program as p


class SearchConcepts(Concepts, Protocol):
    """The index stores scores under the names of nouns. `labels` are always the detector's."""

    def stored_name(self, noun: str, labels: Sequence[str]) -> str | None:
        """The word that always scores as `noun` does ("couch" for "sofa"). None if no stored score can stand for it."""

    def counted_name(self, noun: str, labels: Sequence[str]) -> str | None:
        """A word that scores at least as high as `noun` on every detection ("person" for "skier"), to bound counts."""

    def is_only_truth(self, node: p.Depicts, labels: Sequence[str]) -> bool:
        """Whether a `Depicts` scores exactly as its truth does, so that the truth's bound holds for it."""

    def prepare(self, batch: Batch, programs: Sequence[p.Node]) -> None:
        """Compute at once what these programs will ask of a batch. It saves time, and changes no score."""

    def scan_vector(self, program: p.Truth, labels: Sequence[str]) -> np.ndarray | None:
        """A unit vector near the embeddings of the matching photos. Without one, every photo is a candidate."""

    def warm_up(self) -> None:
        """Fetch and convert the models that searches will need, so that no search waits for that."""
