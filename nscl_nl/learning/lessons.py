"""Training questions, each with its candidate programs, and the stage of the curriculum that it belongs to."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from nscl_nl.answering.answerer import normalised
from nscl_nl.errors import UserError
from nscl_nl.parsers.english.questions import read_question
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Reading
from nscl_nl.vqa_files import Question

MOST_HELD_OUT = 5000  # photos, as in the paper
HELD_OUT_SHARE = 0.2
CANDIDATES = 18


@dataclass(frozen=True)
class Lesson:
    photo: Path
    text: str
    readings: list[Reading]
    candidates: list[str]
    answer: int

    @property
    def has_relation(self) -> bool:
        return any(
            isinstance(n, p.Related | p.Relate | p.AERelate | p.AEQuery)
            for r in self.readings[:1]
            for n in r.program.walk()
        )


def lesson_of(question: Question, otherwise: Sequence[str] = ()) -> Lesson:
    """An open-ended question is asked against the answers in `otherwise`."""
    answer = normalised(question.answer or "")
    candidates = sorted({answer, *filter(None, map(normalised, question.choices or otherwise))})
    return Lesson(question.photo, question.text, read_question(question.text), candidates, candidates.index(answer))


def split_lessons(questions: Sequence[Question], seed: int) -> tuple[list[Lesson], list[Lesson]]:
    """For training and for validation, with no photo in both."""
    draw, photos = random.Random(seed), sorted({question.photo for question in questions})
    if len(photos) < 2:
        raise UserError("Training needs questions about at least two photos, since some are held out")
    held = set(draw.sample(photos, max(1, min(MOST_HELD_OUT, round(HELD_OUT_SHARE * len(photos))))))
    common = [answer for answer, _ in Counter(normalised(q.answer or "") for q in questions).most_common(CANDIDATES)]
    halves: tuple[list[Lesson], list[Lesson]] = [], []
    for question in tqdm(questions, "Reading questions", mininterval=1):
        if normalised(question.answer or ""):
            halves[question.photo in held].append(lesson_of(question, common))
    return halves
