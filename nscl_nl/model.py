"""A parser and the concepts that its programs run on, put together from the two halves of a concept file."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from nscl_nl.answering.answer import Answer
from nscl_nl.answering.answers import conclude
from nscl_nl.answering.attempt import Attempt
from nscl_nl.answering.candidates import own_candidates
from nscl_nl.answering.choices import as_typed, check_choices
from nscl_nl.answering.consulting import Consultation
from nscl_nl.answering.from_metadata import answer_from_metadata
from nscl_nl.answering.from_text import answer_from_text
from nscl_nl.answering.inquiry import Inquiry
from nscl_nl.answering.kinds import is_like_a_search
from nscl_nl.answering.referents import granted, unknown_person
from nscl_nl.answering.weights import AnsweringWeights
from nscl_nl.answering.who import answer_who
from nscl_nl.batch import Batch
from nscl_nl.concepts.blended import Blended
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.concepts.space import Space
from nscl_nl.concepts.taught import Taught
from nscl_nl.executor import Concepts, Execution
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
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

    def attempt(self, question: str, readings: Sequence[Reading], batch: Batch, candidates: Sequence[str]) -> Attempt:
        """For training, which changes the ranking of readings, and so keeps them in the parser's order."""
        ranking = self.answering.ranker(readings)
        concepts = self.for_question([readings[int(ranking.argmax())]] if readings else [])
        return Attempt(self.answering, concepts, batch, question, readings, ranking, candidates)

    def inquiry(
        self,
        question: str,
        readings: Sequence[Reading],
        batch: Batch,
        taught: Mapping[str, bytes] | None = None,
        consultation: Consultation | None = None,
    ) -> Inquiry:
        """Put a question to a batch of one scene. `readings` come ranked, and the best one is followed."""

        def concepts_for(node: p.Program | None) -> Taught:
            return Taught(self.for_question([Reading(node)] if node else []), taught or {})

        # A program would have to leave an unknown word out, while the reader may know it.
        reading = readings[0] if readings and not readings[0].unknown else None
        return Inquiry(self.answering, concepts_for, batch, question, reading, consultation)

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
        """The answer with its trace. The reader is consulted only if `photo` is given."""
        check_choices(choices)
        inquiry = self.inquiry(question, readings, batch, taught, Consultation(photo) if photo else None)
        if not looks_like_program(question):
            concepts = inquiry.concepts_for(None)
            direct = (
                unknown_person(question, readings)
                or answer_who(question, inquiry.program, concepts, batch, choices)
                or answer_from_text(question, Execution(concepts, batch), choices)
                or (None if choices else answer_from_metadata(question, batch.scenes[0]))
            )
            if direct:
                return direct
        return conclude(inquiry, granted(inquiry, readings), choices)

    @torch.no_grad()
    def evaluate(
        self, question: str, readings: Sequence[Reading], batch: Batch, choices: Sequence[str], photo: Path | None
    ) -> tuple[Answer, dict[str, str]]:
        """The answer to a benchmark's question, and the answer of each baseline by its name."""
        inquiry = self.inquiry(question, readings, batch, None, Consultation(photo, may_fail=False) if photo else None)
        answer = conclude(inquiry, granted(inquiry, readings), choices, must_choose=True)
        claim, typed = inquiry.claim(inquiry.program), as_typed(choices)
        candidates = sorted(typed) or own_candidates(self.answering.prior, batch, claim.kind, claim.node, question)
        ranking = torch.tensor([reading.probability for reading in readings]).log()
        attempt = Attempt(self.answering, self.for_question(readings), batch, question, readings, ranking, candidates)
        best = {name: candidates[int(scores.argmax())] for name, scores in attempt.baseline_scores().items()}
        return answer, {name: typed.get(each, each) for name, each in best.items()}


class GroundedModel(Model):
    """The search half serves search. Questions use it too, with the corrections that answers taught."""

    @property
    def for_search(self) -> SearchConcepts:
        return self.grounded

    def for_question(self, readings: Sequence[Reading]) -> Concepts:
        if readings and is_like_a_search(readings[0].program):
            return self.grounded
        return Blended(self.grounded, self.answering.operators, self.answering.corrections, self.answering.whitening)


class OperatorModel(Model):
    """The operators and concept vectors that answers taught serve searches and questions alike."""

    @property
    def for_search(self) -> SearchConcepts:
        return self.answering.operators

    def for_question(self, readings: Sequence[Reading]) -> Concepts:
        return self.answering.operators
