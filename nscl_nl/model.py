"""Everything that a concept file holds."""

from collections.abc import Sequence

from torch import nn

from nscl_nl.answering.answerer import Answerer, asks_existence, checks_a_look
from nscl_nl.answering.baseline import TripleMlp
from nscl_nl.concepts.blended import Blended
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.header import Header
from nscl_nl.concepts.paper import Paper
from nscl_nl.concepts.space import Space
from nscl_nl.parsers.parser import Reading


class Model(nn.Module):
    """Under the "glove" recipe only `grounded.space` is used of the grounded concepts: by `teach` and `--like`."""

    def __init__(self, header: Header) -> None:
        super().__init__()
        self.by_look = header.recipe == "default"
        self.grounded = Grounded(header.verbs)
        looks = self.space if self.by_look else None
        self.paper = Paper(header.concept_words, looks, header.own_features)
        self.blended = Blended(self.grounded, self.paper)
        self.answerer = Answerer(header.words, header.answers, header.parse_features, looks)
        self.baseline = TripleMlp()

    @property
    def space(self) -> Space:
        return self.grounded.space

    @property
    def for_search(self) -> Grounded | Paper:
        return self.grounded if self.by_look else self.paper

    def for_question(self, readings: Sequence[Reading]) -> Grounded | Blended | Paper:
        is_search = any(asks_existence(best.program) or checks_a_look(best.program) for best in readings[:1])
        return self.blended if self.by_look and not is_search else self.for_search
