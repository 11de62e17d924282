"""What the index keeps of each photo: the scores of a few thousand simple programs, a column to each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nscl_nl.batch import Batch
from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.evidence import sources
from nscl_nl.executor import Execution
from nscl_nl.logspace import count_distribution, log_of
from nscl_nl.parsers.language import program as p

LARGEST_STORED_COUNT = 10
EXPECTED = 2 * LARGEST_STORED_COUNT  # the place of the expected count, after exactly 0 to 9 and at least 1 to 10
UNSEEN = 1e-9  # a class whose expected count is below this has no counts stored

_OWN_ARRAYS = ("ids", "nouns", "counted_rows", "counted_classes", "counts")
_FACTS = "facts of "


@dataclass(frozen=True)
class Summaries:
    """Of n photos. Scores are log-probabilities in half precision."""

    ids: np.ndarray  # [n]
    nouns: np.ndarray  # [2, nouns, n]: that a noun is anywhere in the photo, and that it is in a region
    counted_rows: np.ndarray  # [m]: with `counted_classes`, each photo and class for which the detector has a box
    counted_classes: np.ndarray  # [m]
    counts: np.ndarray  # [EXPECTED + 1, m]
    facts: dict[str, np.ndarray]  # [..., n]: the column of each source that has one

    def arrays(self) -> dict[str, np.ndarray]:
        own = {name: getattr(self, name) for name in _OWN_ARRAYS}
        return own | {_FACTS + source: column for source, column in self.facts.items()}

    @staticmethod
    def from_arrays(arrays: Mapping[str, np.ndarray]) -> "Summaries":
        facts = {name.removeprefix(_FACTS): column for name, column in arrays.items() if name.startswith(_FACTS)}
        return Summaries(**{name: arrays[name] for name in _OWN_ARRAYS}, facts=facts)

    @staticmethod
    def joined(parts: Sequence["Summaries"]) -> "Summaries":
        starts = np.cumsum([0, *(len(part.ids) for part in parts[:-1])]).tolist()
        each = [part.arrays() for part in parts]
        for arrays, start in zip(each, starts, strict=True):
            arrays["counted_rows"] = arrays["counted_rows"] + start
        return Summaries.from_arrays({name: np.concatenate([arrays[name] for arrays in each], -1) for name in each[0]})

    def count_column(self, number: int, column: int, otherwise: float) -> Tensor:
        """[n], for the class of this number; `otherwise` in the photos that have no box for it."""
        entries = (self.counted_classes == number).nonzero()[0]
        rows, values = torch.from_numpy(self.counted_rows[entries]), torch.from_numpy(self.counts[column, entries])
        return torch.full((len(self.ids),), otherwise).index_put_((rows,), values.float())


class Columns:
    """Which nouns are stored: the detector's classes, which are also counted, and then the commonest others."""

    def __init__(self, concepts: SearchConcepts, nouns: Sequence[str], labels: Sequence[str]) -> None:
        self.labels, self._concepts = labels, concepts
        self.classes = {name: k for k, name in enumerate(dict.fromkeys(filter(None, labels)))}
        names = dict.fromkeys([*self.classes, *(concepts.stored_name(noun, labels) or noun for noun in nouns)])
        self.nouns = {name: k for k, name in enumerate(names)}

    @torch.inference_mode()
    def summarise(self, ids: Sequence[int], batch: Batch) -> Summaries:
        run, sets = Execution(self._concepts, batch), [*map(p.every, self.nouns)]
        self._concepts.prepare(batch, sets)
        members = torch.stack([run.countable(objects) for objects in sets[: len(self.classes)]])  # [classes, B, N]
        expected = members.exp().sum(2)
        classes, rows = (expected > UNSEEN).nonzero(as_tuple=True)
        exactly = count_distribution(members[classes, rows], LARGEST_STORED_COUNT)
        at_least = exactly.flip(1).cumsum(1).flip(1)
        counts = torch.cat([log_of(exactly[:, :-1]), log_of(at_least[:, 1:]), expected[classes, rows, None]], 1)
        scores = [(run(objects).amax(1), run.located(objects).amax(1)) for objects in sets]
        facts = {
            source.name: source.column(scene.layers.get(source.name) for scene in batch.scenes)
            for source in sources.SOURCES
        }
        return Summaries(
            np.array(ids),
            np.array(scores, np.float16).transpose(1, 0, 2).copy(),
            rows.int().numpy(),
            classes.short().numpy(),
            counts.T.half().numpy(),
            {name: column for name, column in facts.items() if column is not None},
        )
