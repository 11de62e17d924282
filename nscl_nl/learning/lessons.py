"""Training questions, each with its candidate programs and answers."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from nscl_nl.answering.attempt import Attempt
from nscl_nl.answering.candidates import normalised
from nscl_nl.batch import Batch
from nscl_nl.errors import UserError
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.model import Model
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Additions, Parser, Reading
from nscl_nl.vqa_files import Question

HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 5000  # Of the photos. The paper holds out 5,000.
COMMON_ANSWERS = 18  # An open-ended question is asked against this many, the length of VQA's lists of choices.
RELATIONAL = p.Related | p.Relate | p.AERelate | p.AEQuery


@dataclass(frozen=True)
class Lesson:
    photo: Path
    text: str
    readings: list[Reading]  # In the parser's own order, since training changes their ranking.
    candidates: list[str]  # Normalised and sorted.
    answer: int
    has_choices: bool = True  # Otherwise the candidates are only the commonest answers.

    @property
    def has_relation(self) -> bool:
        return bool(self.readings) and any(isinstance(node, RELATIONAL) for node in self.readings[0].program.walk())

    def attempt(self, model: Model, cache: SceneCache) -> Attempt:
        return model.attempt(self.text, self.readings, Batch([cache[self.photo]]), self.candidates)


def lesson_of(question: Question, parser: Parser, otherwise: Sequence[str] = ()) -> Lesson:
    """An open-ended question is asked against the answers in `otherwise`."""
    answer = normalised(question.answer or "")
    choices = (normalised(choice) for choice in question.choices or otherwise if choice.strip())
    candidates = sorted({answer, *choices})
    readings = parser.read_question(question.text, Additions())
    return Lesson(question.photo, question.text, readings, candidates, candidates.index(answer), bool(question.choices))


def split_lessons(questions: Sequence[Question], parser: Parser, seed: int) -> tuple[list[Lesson], list[Lesson]]:
    """For training and for validation, with no photo in both."""
    questions = [question for question in questions if (question.answer or "").strip()]
    photos = sorted({question.photo for question in questions})
    if len(photos) < 2:
        raise UserError("Training needs answered questions about at least two photos, since some are held out")
    size = max(1, min(MOST_HELD_OUT, round(HELD_OUT_SHARE * len(photos))))
    held_photos = set(random.Random(seed).sample(photos, size))
    answers = Counter(normalised(question.answer or "") for question in questions)
    common = [answer for answer, _ in answers.most_common(COMMON_ANSWERS)]
    training, held_out = list[Lesson](), list[Lesson]()
    for question in tqdm(questions, "Reading questions", mininterval=1):
        (held_out if question.photo in held_photos else training).append(lesson_of(question, parser, common))
    return training, held_out
