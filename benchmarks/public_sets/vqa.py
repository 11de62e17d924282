"""VQA 1.0's questions, each with its commonest answer and 18 rebuilt choices."""

import math
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from typing_extensions import TypedDict

from nscl_nl.concepts.vocabulary import tokens
from nscl_nl.errors import UserError
from nscl_nl.vqa_files import narrow_to_vqs, read_vqa

from .files import read_json, write_json

# VQA's own recipe has as many of each sort, but its plausible answers were written by people.
CHOICES, PLAUSIBLE, POPULAR = 18, 3, 10
NEIGHBOURS = 200  # The similar questions in which to look for plausible answers.
HEADER = {"data_type": "mscoco", "data_subtype": "val2014"}


class _Asked(TypedDict):
    question_id: int
    image_id: int
    question: str


class _Answered(TypedDict):
    question_id: int
    multiple_choice_answer: str
    answer_type: str


class _QuestionsFile(TypedDict):
    questions: list[_Asked]


class _AnnotationsFile(TypedDict):
    annotations: list[_Answered]


@dataclass(frozen=True)
class Question:
    id: int
    photo_id: int
    text: str
    answer: str
    answer_type: str


def read_questions(folder: Path) -> list[Question]:
    asked = read_json(folder / "MultipleChoice_mscoco_val2014_questions.json", _QuestionsFile)["questions"]
    path = folder / "mscoco_val2014_annotations.json"
    answers = {note["question_id"]: note for note in read_json(path, _AnnotationsFile)["annotations"]}
    found = []
    for question in asked:
        if not (note := answers.get(question["question_id"])):
            raise UserError(f"{path} has no answer to question {question['question_id']}")
        text, answer = (" ".join(each.split()) for each in (question["question"], note["multiple_choice_answer"]))
        found.append(Question(question["question_id"], question["image_id"], text, answer, note["answer_type"]))
    return found


class Choices:
    """Takes wrong answers from questions on other photos. Similarity is the cosine of TF-IDF vectors."""

    def __init__(self, others: list[Question]) -> None:
        self.answers = [question.answer for question in others]
        if len(set(self.answers)) < CHOICES:
            raise UserError(f"VQA's questions on other photos have under {CHOICES} answers; give the whole files")
        self.popular = [answer for answer, _ in Counter(self.answers).most_common(POPULAR)]
        rows = defaultdict(list)
        for row, question in enumerate(others):
            for word in sorted(set(tokens(question.text))):
                rows[word].append(row)
        self.rows = {word: np.array(found) for word, found in rows.items()}
        self.weights = {word: math.log(1 + len(others) / len(found)) ** 2 for word, found in rows.items()}
        self.lengths = np.sqrt(self._overlaps(list(rows))).clip(min=np.finfo(float).eps)

    def _overlaps(self, words: list[str]) -> np.ndarray:
        sums = np.zeros(len(self.answers))
        for word in words:
            sums[self.rows[word]] += self.weights[word]
        return sums

    def _plausible(self, question: Question) -> list[str]:
        similarity = self._overlaps(sorted(self.rows.keys() & tokens(question.text))) / self.lengths
        cutoff = np.sort(similarity)[-NEIGHBOURS:][0]
        nearest = np.flatnonzero(similarity >= cutoff)
        ranked = nearest[np.argsort(-similarity[nearest], kind="stable")]
        answers = dict.fromkeys(self.answers[row] for row in ranked)
        return [answer for answer in answers if answer != question.answer][:PLAUSIBLE]

    def of(self, question: Question, draw: random.Random) -> list[str]:
        choices = {question.answer, *self._plausible(question), *self.popular}
        while len(choices) < CHOICES:
            choices.add(draw.choice(self.answers))
        return draw.sample(sorted(choices), CHOICES)


def write_questions(folder: Path, questions: list[Question], choices: Choices, draw: random.Random) -> None:
    asked = [
        {"question_id": q.id, "image_id": q.photo_id, "question": q.text, "multiple_choices": choices.of(q, draw)}
        for q in questions
    ]
    answered = [
        {"question_id": q.id, "image_id": q.photo_id, "multiple_choice_answer": q.answer, "answer_type": q.answer_type}
        for q in questions
    ]
    header = HEADER | {"task_type": "Multiple-Choice", "num_choices": CHOICES}
    write_json(folder / "questions.json", header | {"questions": asked})
    write_json(folder / "annotations.json", HEADER | {"annotations": answered})


def write_vqs_questions(folder: Path, lists: Path) -> None:
    """Those of the folder's questions that `nscl eval --vqs` would keep."""
    subset = narrow_to_vqs(lists / "regionValList.txt", lists / "regionValQuestionList.txt")
    kept = {question.id for question in read_vqa(folder / "questions.json", None, folder / "photos", subset)}
    content = read_json(folder / "questions.json", dict)
    content["questions"] = [question for question in content["questions"] if question["question_id"] in kept]
    write_json(folder / "vqs_questions.json", content)
