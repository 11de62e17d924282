"""What the index keeps of each photo: the scores of a few thousand simple programs, a column to each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.executor import Execution
from nscl_nl.logspace import count_distribution, log_of
from nscl_nl.parsers.language import program as p

MOST_CLASSES = 100  # so that a detector with a thousand classes keeps the index small
MOST_COUNTED = 10
EXPECTED = 2 * MOST_COUNTED  # the place of the expected count, after exactly 0 to 9 and at least 1 to 10
UNSEEN = 1e-9  # a class whose expected count is below this has no counts stored


@dataclass(frozen=True)
class Summaries:
    """Of n photos. Scores are log-probabilities in half precision."""

    ids: np.ndarray  # [n], rising
    days: np.ndarray  # [n] datetime64: when each was taken, or NaT
    nouns: np.ndarray  # [2, nouns, n]: that a noun is anywhere in the photo, and that it is in a region
    counted_rows: np.ndarray  # [m]: with `counted_classes`, each photo and class for which the detector has a box
    counted_classes: np.ndarray  # [m]
    counts: np.ndarray  # [EXPECTED + 1, m]

    @staticmethod
    def joined(parts: Sequence["Summaries"]) -> "Summaries":
        starts = np.cumsum([0, *(len(part.ids) for part in parts[:-1])]).tolist()
        shifted = [
            vars(part) | {"counted_rows": part.counted_rows + start} for part, start in zip(parts, starts, strict=True)
        ]
        return Summaries(**{name: np.concatenate([part[name] for part in shifted], -1) for name in shifted[0]})

    def count_column(self, number: int, column: int, otherwise: float) -> Tensor:
        """[n], for the class of this number; `otherwise` in the photos that have no box for it."""
        entries = (self.counted_classes == number).nonzero()[0]
        rows, values = torch.from_numpy(self.counted_rows[entries]), torch.from_numpy(self.counts[column, entries])
        return torch.full((len(self.ids),), otherwise).index_put_((rows,), values.float())


class Columns:
    """Which nouns are stored: the detector's classes, which are also counted, and then the commonest others."""

    def __init__(self, concepts: ConceptFile, labels: Sequence[str]) -> None:
        self.labels, self.by_look, self._concepts = labels, concepts.header.recipe == "default", concepts
        self.classes = {name: k for k, name in enumerate(list(dict.fromkeys(filter(None, labels)))[:MOST_CLASSES])}
        names = dict.fromkeys([*self.classes, *map(self.stored_name, concepts.header.nouns)])
        self.nouns = {name: k for k, name in enumerate(names)}

    def stored_name(self, noun: str) -> str:
        """The word that always scores the same: "couch" for "sofa"."""
        link, classes = detector_link(noun, self.labels)
        return classes[0] if link == "same" and self.by_look else noun

    @torch.inference_mode()
    def summarise(self, ids: Sequence[int], batch: Batch) -> Summaries:
        model = self._concepts.model.for_search
        run, sets = Execution(model, batch), [*map(p.every, self.nouns)]
        model.prepare(batch, sets)
        members = torch.stack([run.countable(objects) for objects in sets[: len(self.classes)]])  # [classes, B, N]
        expected = members.exp().sum(2)
        classes, rows = (expected > UNSEEN).nonzero(as_tuple=True)
        exactly = count_distribution(members[classes, rows], MOST_COUNTED)
        at_least = exactly.flip(1).cumsum(1).flip(1)
        counts = torch.cat([log_of(exactly[:, :-1]), log_of(at_least[:, 1:]), expected[classes, rows, None]], 1)
        scores = [(run(objects).amax(1), run.located(objects).amax(1)) for objects in sets]
        return Summaries(
            np.array(ids),
            np.array([scene.taken for scene in batch.scenes], "datetime64[D]"),
            np.array(scores, np.float16).transpose(1, 0, 2).copy(),
            rows.int().numpy(),
            classes.byte().numpy(),
            counts.T.half().numpy(),
        )
