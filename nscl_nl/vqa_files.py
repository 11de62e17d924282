"""The official VQA 1.0 files, and the VQS authors' lists."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from nscl_nl.errors import UserError
from nscl_nl.parsers.cleaning import MAX_CHARACTERS
from nscl_nl.textfiles import numbered_lines, open_text


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Question(_Record):
    question_id: int
    image_id: int
    question: Annotated[str, StringConstraints(pattern=r"[^\W_]", max_length=MAX_CHARACTERS)]
    multiple_choices: list[str] = []


class _Vote(_Record):
    answer: str


class _Annotation(_Record):
    question_id: int
    image_id: int | None = None
    multiple_choice_answer: str
    answer_type: str = "other"
    question_type: str | None = None
    answers: list[_Vote] = []


class _Questions(_Record):
    questions: list[_Question]


class _Annotations(_Record):
    annotations: list[_Annotation]


File = TypeVar("File", bound=_Record)
Subset = set[tuple[int, str]]  # photo ids with the wordings of their questions


@dataclass(frozen=True, slots=True)
class Question:
    id: int
    photo: Path
    text: str
    choices: tuple[str, ...]
    answer: str | None = None
    answer_type: str | None = None
    question_type: str | None = None
    votes: tuple[str, ...] = ()

    def is_answered_by(self, given: str) -> bool:
        """Exact match, but for letter case and spacing."""
        return self.answer is not None and given.lower().split() == self.answer.lower().split()


def _read(path: Path, shape: type[File]) -> File:
    with open_text(path) as file:
        try:
            return shape.model_validate_json(file.read())
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise UserError(f"{path} is not a VQA {shape.__name__[1:].lower()} file: {cause}") from None


def _wording(question: str) -> str:
    return "".join(re.findall(r"\w", question.lower()))


def narrow_to_vqs(photo_list: Path, question_list: Path) -> Subset:
    """Two line-aligned files, in either order: lines like `COCO_val2014_000000000074_2.jpg 0`, and the questions."""
    files = [list(numbered_lines(path)) for path in (photo_list, question_list)]
    if len(files[0]) != len(files[1]) or not files[0]:
        raise UserError(f"{photo_list} has {len(files[0])} lines and {question_list} {len(files[1])}; they must align")
    pattern = re.compile(r"(\d{6,})_\d+\.jpg", re.IGNORECASE)
    if pattern.search(files[1][0][1]) and not pattern.search(files[0][0][1]):
        return narrow_to_vqs(question_list, photo_list)
    subset = set()
    for (number, line), (_, question) in zip(*files, strict=True):
        if not (found := pattern.search(line)):
            raise UserError(f"{photo_list}, line {number}: expected a name like COCO_val2014_000000000074_2.jpg")
        subset.add((int(found[1]), _wording(question)))
    return subset


def _photos(folder: Path) -> dict[int, Path]:
    """By id, under the 2014 names (COCO_val2014_000000000074.jpg) or the 2017 ones (000000000074.jpg)."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}")
    found = {}
    for parent, _, names in sorted(os.walk(folder, followlinks=True), reverse=True):
        for name in names:
            if number := re.fullmatch(r"(?:coco_[a-z]+\d+_)?(\d+)\.(?:jpe?g|png)", name.lower()):
                found[int(number[1])] = Path(parent, name)
    return found


def read_vqa(
    questions: Path, annotations: Path | None, images: Path, subset: Subset | None = None, limit: int | None = None
) -> list[Question]:
    """From a multiple-choice file or an open-ended one. Only the photos of the first `limit` questions are needed."""
    asked = _read(questions, _Questions).questions
    asked = [q for q in asked if subset is None or (q.image_id, _wording(q.question)) in subset][:limit]
    if not asked:
        which = "questions" if subset is None else "questions that are in the VQS lists"
        raise UserError(f"{questions} holds no {which}")
    notes = {note.question_id: note for note in _read(annotations, _Annotations).annotations} if annotations else None
    photos, found, shared = _photos(images), dict[int, Question](), dict[str, str]()
    if missing := sorted({q.image_id for q in asked} - photos.keys()):
        raise UserError(
            f"{images} lacks {len(missing)} of the photos; the first has id {missing[0]} ({missing[0]:012d}.jpg)"
        )
    for q in asked:
        if q.question_id in found:
            raise UserError(f"{questions} has question id {q.question_id} twice")
        choices = tuple(shared.setdefault(choice, choice) for choice in q.multiple_choices)  # each string held once
        answers = ()
        if notes is not None:
            if not (note := notes.get(q.question_id)) or note.image_id not in (None, q.image_id):
                raise UserError(f"{annotations} has no answer to question {q.question_id} on photo {q.image_id}")
            votes = tuple(shared.setdefault(vote.answer, vote.answer) for vote in note.answers)
            answers = (note.multiple_choice_answer, note.answer_type, note.question_type, votes)  # type: ignore[assignment]
        found[q.question_id] = Question(q.question_id, photos[q.image_id], q.question, choices, *answers)
    return list(found.values())
