"""A parser and the concepts that its programs run on, put together from the two halves of a concept file."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from nscl_nl.answering.answers import Answer, conclude
from nscl_nl.answering.attempt import Attempt
from nscl_nl.answering.candidates import check_choices
from nscl_nl.answering.kinds import asks_existence, checks_place_or_colour
from nscl_nl.answering.weights import AnsweringWeights
from nscl_nl.answering.who import answer_who
from nscl_nl.batch import Batch
from nscl_nl.concepts.blended import Blended
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.concepts.space import Space
from nscl_nl.concepts.taught import Taught
from nscl_nl.executor import Concepts
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Additions, Parser, Reading


class Model(ABC):
    """Each recipe says which concepts serve a search, and which a question."""

    def __init__(self, parser: Parser, grounded: Grounded, answering: AnsweringWeights) -> None:
        self.parser, self.grounded, self.answering = parser, grounded, answering

    @property
    def space(self) -> Space:
        """Under any recipe, `teach`, `--like` and the index's vectors use the search half's statistics."""
        return self.grounded.space

    @property
    @abstractmethod
    def for_search(self) -> SearchConcepts: ...

    @abstractmethod
    def for_question(self, readings: Sequence[Reading]) -> Concepts:
        """`readings` come ranked."""

    def read_question(self, text: str, additions: Additions | None = None) -> list[Reading]:
        """The readings, best first. There are none for a question outside the language."""
        return self.answering.ranker.ranked(self.parser.read_question(text, additions or Additions()))

    def attempt(
        self,
        question: str,
        readings: Sequence[Reading],
        batch: Batch,
        choices: Sequence[str] = (),
        taught: Mapping[str, bytes] | None = None,
    ) -> Attempt:
        """Put a question to a batch of one scene. The readings may come in any order, as training keeps them."""
        ranked = self.answering.ranker.ranked(readings)
        concepts = Taught(self.for_question(ranked), taught or {})
        return Attempt(self.answering, concepts, batch, question, ranked, choices)

    @torch.no_grad()
    def ask(
        self,
        question: str,
        readings: Sequence[Reading],
        batch: Batch,
        choices: Sequence[str] = (),
        taught: Mapping[str, bytes] | None = None,
        photo: Path | None = None,
    ) -> Answer:
        """The answer with its trace. The vision-language model is consulted only if `photo` is given."""
        check_choices(choices)
        attempt = self.attempt(question, readings, batch, choices, taught)
        concepts = attempt.run.concepts
        assert isinstance(concepts, Taught)
        if named := answer_who(attempt, concepts.individuals()):
            scores = {named.answer: named.confidence}
            return Answer(question, named.program, named.answer, named.confidence, "program", named.trace, scores)
        if attempt.program and concepts.is_needed_for(attempt.program, batch):
            # Neither the usual answers nor the vision-language model knows what this library was taught.
            return conclude(attempt, None, by_program=isinstance(attempt.program, p.Truth | p.Count))
        return conclude(attempt, photo)

    @torch.no_grad()
    def evaluate(
        self, question: str, readings: Sequence[Reading], batch: Batch, choices: Sequence[str], photo: Path | None
    ) -> tuple[Answer, dict[str, str]]:
        """The answer to a benchmark's question, and the answer of each baseline by its name."""
        check_choices(choices)
        attempt = self.attempt(question, readings, batch, choices)
        best = {name: attempt.candidates[int(scores.argmax())] for name, scores in attempt.baseline_scores().items()}
        return conclude(attempt, photo), {name: attempt.choices.get(each, each) for name, each in best.items()}


class GroundedModel(Model):
    """The search half serves search. Questions use it too, with the corrections that answers taught."""

    @property
    def for_search(self) -> SearchConcepts:
        return self.grounded

    def for_question(self, readings: Sequence[Reading]) -> Concepts:
        if readings and (asks_existence(readings[0].program) or checks_place_or_colour(readings[0].program)):
            return self.grounded
        return Blended(self.grounded, self.answering.operators, self.answering.corrections, self.answering.whitening)


class OperatorModel(Model):
    """The operators and concept vectors that answers taught serve searches and questions alike."""

    @property
    def for_search(self) -> SearchConcepts:
        return self.answering.operators

    def for_question(self, readings: Sequence[Reading]) -> Concepts:
        return self.answering.operators
