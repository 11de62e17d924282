"""The model of `--recipe paper`: a learned parser and learned concepts, with no prior and no other model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor, nn

from nscl_nl.answering.answer import SHOWN_ANSWERS, Answer
from nscl_nl.answering.choices import as_typed, check_choices
from nscl_nl.batch import Batch
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.header import AnsweringHeader
from nscl_nl.concepts.searchable import SearchConcepts
from nscl_nl.concepts.visual import LearnedConcepts, VisualConcepts
from nscl_nl.errors import UserError
from nscl_nl.executor import Concepts, Execution
from nscl_nl.explanation import Explanation
from nscl_nl.logspace import NEVER, log_not, log_of
from nscl_nl.model import Model
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import things, unused_note
from nscl_nl.parsers.learned.network import SequenceToTree
from nscl_nl.parsers.learned.parser import LearnedParser
from nscl_nl.parsers.learned.words import ConceptWords
from nscl_nl.parsers.parser import Additions, Reading
from nscl_nl.perception.objects import ObjectPerception

TRUTHS = ("no", "yes")


class PaperWeights(nn.Module):
    """All that the recipe learns."""

    def __init__(self, header: AnsweringHeader) -> None:
        super().__init__()
        self.header, self.words = header, ConceptWords(header.listed_words)
        self.perception = ObjectPerception()
        self.concepts = VisualConcepts(self.words, header.answers)
        self.parser = SequenceToTree(header.prior_words)
        self.eval().requires_grad_(False)


def answer_scores(run: Execution, program: p.Program) -> tuple[Sequence[str], Tensor]:
    """The answers that a program can give, and their log-probabilities [B, answers]."""
    if isinstance(program, p.Truth):
        return TRUTHS, torch.stack([log_not(run(program)), run(program)], 1)
    if isinstance(program, p.Count):
        most = max(scene.detections for scene in run.batch.scenes) + 1
        return [str(number) for number in range(most + 1)], log_of(run.counts(program.objects, most))
    assert isinstance(program, p.Word)
    return run.words(program), run(program)


class PaperModel(Model):
    def __init__(self, weights: PaperWeights, grounded: Grounded) -> None:
        super().__init__(LearnedParser(weights.words, weights.parser), grounded, weights)  # type: ignore[arg-type]
        self.concepts, self._answers = LearnedConcepts(weights.concepts), weights.header.answers

    @property
    def for_search(self) -> SearchConcepts:
        return self.concepts

    def for_question(self, readings: Sequence[Reading]) -> Concepts:
        return self.concepts

    def read_question(self, text: str, additions: Additions | None = None) -> list[Reading]:
        return self.parser.read_question(text, additions or Additions())

    def _answer(self, question: str, reading: Reading, batch: Batch, choices: Sequence[str], guess: bool) -> Answer:
        """Unless it is to `guess`, it says so when the photo lacks something that the question takes for granted."""
        program, run = reading.program, Execution(self.concepts, batch, self._answers)
        explanation, notes = Explanation(run), unused_note(reading.unused)
        trace, referent = explanation.steps(program), ""
        for node in reversed([node for node in program.walk() if isinstance(node, p.Unique)]):  # The innermost first.
            problem = explanation.referent_problem(node)
            if problem == "missing" and not guess:
                chance = 1 - float(run(node.objects).max().exp())
                steps = explanation.steps(node)
                return Answer(question, program, steps[-1].result, chance, "program", steps, {}, problem)
            if problem:
                referent, how_many = problem, "no" if problem == "missing" else "several"
                notes.append(f"There are {how_many} {things(node, many=True)}; the answer is a guess.")
        answers, log_p = answer_scores(run, program)
        scores = dict(zip(answers, log_p[0].tolist(), strict=True))
        if choices:
            scores = {typed: scores.get(choice, NEVER) for choice, typed in as_typed(choices).items()}
        chances = zip(scores, torch.tensor(list(scores.values())).softmax(0).tolist(), strict=True)
        ranked = sorted(chances, key=lambda pair: (-pair[1], pair[0]))[: len(choices) or SHOWN_ANSWERS]
        return Answer(question, program, *ranked[0], "program", trace, dict(ranked), referent, tuple(notes))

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
        check_choices(choices)
        if not readings:
            raise UserError('The learned parser has no program for that; try a question like "What color is the cube?"')
        return self._answer(question, readings[0], batch, choices, guess=bool(choices))

    @torch.no_grad()
    def evaluate(
        self, question: str, readings: Sequence[Reading], batch: Batch, choices: Sequence[str], photo: Path | None
    ) -> tuple[Answer, dict[str, str]]:
        """A question with no program that can be run gets an empty answer, which is scored as wrong."""
        if readings:
            with suppress(UserError):
                return self._answer(question, readings[0], batch, choices, guess=True), {}
        return Answer(question, None, "", 0.0, "program", (), {}), {}
