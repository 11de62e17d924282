"""Everything that a concept file holds, as each recipe puts it together."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import nn

from nscl_nl.answering.answerer import Answerer, asks_existence, checks_a_look
from nscl_nl.answering.baseline import TripleMlp
from nscl_nl.concepts.blended import Blended
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.header import Header
from nscl_nl.concepts.paper import Paper
from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.concepts.space import Space
from nscl_nl.executor import Concepts
from nscl_nl.parsers.english.parser import EnglishParser
from nscl_nl.parsers.parser import Parser, Reading


class Model(nn.Module, ABC):
    """A parser, and the concepts that its programs run on."""

    def __init__(self, header: Header, parser: Parser, reads_embeddings: bool) -> None:
        super().__init__()
        self.parser = parser
        self.grounded = Grounded(header.verbs)
        space = self.space if reads_embeddings else None
        self.paper = Paper(header.concept_words, space, header.own_features)
        self.blended = Blended(self.grounded, self.paper)
        self.answerer = Answerer(header.words, header.answers, header.parse_features, space)
        self.baseline = TripleMlp()

    @property
    def space(self) -> Space:
        return self.grounded.space

    @property
    @abstractmethod
    def for_search(self) -> SearchConcepts: ...

    @abstractmethod
    def for_question(self, readings: Sequence[Reading]) -> Concepts: ...


class DefaultModel(Model):
    def __init__(self, header: Header) -> None:
        super().__init__(header, EnglishParser(), reads_embeddings=True)

    @property
    def for_search(self) -> Grounded:
        return self.grounded

    def for_question(self, readings: Sequence[Reading]) -> Concepts:
        is_search = any(asks_existence(best.program) or checks_a_look(best.program) for best in readings[:1])
        return self.grounded if is_search else self.blended


class GloveModel(Model):
    def __init__(self, header: Header) -> None:
        super().__init__(header, EnglishParser(), reads_embeddings=False)

    @property
    def for_search(self) -> Paper:
        return self.paper

    def for_question(self, readings: Sequence[Reading]) -> Concepts:
        return self.paper


MODELS = {"default": DefaultModel, "glove": GloveModel}
