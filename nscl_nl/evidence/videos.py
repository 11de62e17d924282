"""Whether a scene is a frame of a video, and at which moment. The library knows that, so no layer of it is made."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from nscl_nl.errors import UserError
from nscl_nl.evidence.source import Source, Vocabulary
from nscl_nl.parsers.english.videos import SOURCE, STILL, VIDEO, split_videos
from nscl_nl.parsers.parser import FactRule
from nscl_nl.perception.settings import Perception

NAME = SOURCE
TERM = "video"  # every video is filed under it, which tells the English rule whether a library has any


def pack(moment: float) -> bytes:
    return str(moment).encode()


class Videos(Source[float]):
    name = NAME
    description = "moments"

    def version(self, perception: Perception) -> str:
        return "1"

    def unpack(self, packed: bytes) -> float:
        return float(packed)

    def rules(self, vocabulary: Vocabulary) -> tuple[FactRule, ...]:
        return (partial(split_videos, has_videos=vocabulary.has(NAME, TERM)),)

    def fact(self, claim: str, values: Sequence[float | None]) -> np.ndarray:
        return self.fact_from_column(claim, self.column(values))

    def column(self, values: Iterable[float | None]) -> np.ndarray:
        return np.array([moment is not None for moment in values], bool)

    def fact_from_column(self, claim: str, column: np.ndarray) -> np.ndarray:
        if claim not in (VIDEO.claim, STILL.claim):
            raise UserError(f'Cannot read {claim!r}; write it as "{VIDEO.claim}" or "{STILL.claim}"')
        return np.where(column == (claim == VIDEO.claim), np.float32(0), np.float32(-np.inf))
