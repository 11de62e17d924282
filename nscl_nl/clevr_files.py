"""CLEVR's official question and scene files, and CLEVR-Humans'."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, StringConstraints, ValidationError, model_validator

from nscl_nl.errors import UserError
from nscl_nl.parsers.cleaning import MAX_CHARACTERS
from nscl_nl.textfiles import open_text
from nscl_nl.vqa_files import Question

FOCAL_PIXELS = 525  # CLEVR's camera has a 35 mm lens on a 32 mm sensor, and its images are 480 pixels wide.
BOX_RADII = 1.3  # From an object's centre to its box: a sphere needs one radius, and a turned cube one and a half.
SNIFFED_CHARACTERS = 100_000  # Enough to reach past the first question of any file.
QUESTION_TYPES = {
    "count": "count",
    "exist": "exist",
    "equal_integer|less_than|greater_than": "compare number",
    "query_.*": "query attribute",
    "equal_.*": "compare attribute",
}


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _Step(_Record):
    function: str = ""
    type: str = ""  # The authors' generator writes the function under this name.


class _Question(_Record):
    question_index: int | None = None  # CLEVR-Humans numbers no questions.
    image_filename: str
    question: Annotated[str, StringConstraints(pattern=r"[^\W_]", max_length=MAX_CHARACTERS)]
    answer: str | bool | None = None
    program: list[_Step] | None = None


class _Questions(_Record):
    questions: list[_Question]


class _Object(_Record):
    """Where an object is. What it is, which the file says too, is never read."""

    box: tuple[float, float, float, float] | None = None
    pixel_coords: tuple[float, float, PositiveFloat] | None = None
    world_coords: tuple[float, float, PositiveFloat] | None = Field(None, alias="3d_coords")

    @model_validator(mode="after")
    def _boxed(self) -> Self:
        """CLEVR gives no boxes. Its objects rest on the ground, so the height of a centre is a radius."""
        if not self.box and self.pixel_coords and self.world_coords:
            x, y, depth = self.pixel_coords
            reach = BOX_RADII * FOCAL_PIXELS * self.world_coords[2] / depth
            self.box = (x - reach, y - reach, x + reach, y + reach)
        if not self.box or self.box[0] >= self.box[2] or self.box[1] >= self.box[3]:
            raise ValueError("an object needs a box [x1, y1, x2, y2], or pixel_coords and 3d_coords")
        return self


class _Scene(_Record):
    image_filename: str
    objects: list[_Object]


class _Scenes(_Record):
    scenes: list[_Scene]


def _refusal(path: Path, kind: str, error: ValidationError) -> UserError:
    first = error.errors()[0]
    return UserError(f"{path} is not a CLEVR {kind} file: {'.'.join(map(str, first['loc'])) or 'JSON'}: {first['msg']}")


def is_clevr(questions: Path) -> bool:
    """CLEVR names each question's image, where VQA numbers it."""
    with open_text(questions) as file:
        return '"image_filename"' in file.read(SNIFFED_CHARACTERS)


def _images(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """Each is found anywhere below the folder. A JPEG may stand in for a PNG of the same name, or the reverse."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}")
    present = [Path(parent, name) for parent, _, files in sorted(os.walk(folder, followlinks=True)) for name in files]
    by_name = {path.name: path for path in reversed(present)}
    by_stem = {path.stem: path for path in reversed(present) if path.suffix.lower() in (".png", ".jpg", ".jpeg")}
    found = {name: by_name.get(Path(name).name) or by_stem.get(Path(name).stem) for name in names}
    if missing := sorted(name for name, path in found.items() if not path):
        raise UserError(f"{folder} lacks {len(missing)} of the images; the first is {missing[0]}")
    return {name: path for name, path in found.items() if path}


def _question_type(question: _Question) -> str | None:
    """The paper's five types, for reports. Nothing else is read from a program."""
    last = (question.program[-1].function or question.program[-1].type) if question.program else ""
    return next((name for pattern, name in QUESTION_TYPES.items() if re.fullmatch(pattern, last)), None)


def _answer(question: _Question) -> str | None:
    if isinstance(question.answer, bool):  # As the authors' generator writes it.
        return "yes" if question.answer else "no"
    return question.answer


def read_clevr(questions: Path, images: Path, limit: int | None = None) -> list[Question]:
    """The answers and the programs may be absent, as in the test split."""
    try:
        with open_text(questions) as file:
            asked = _Questions.model_validate_json(file.read()).questions[:limit]
    except ValidationError as error:
        raise _refusal(questions, "questions", error) from None
    if not asked:
        raise UserError(f"{questions} holds no questions")
    paths, found = _images(images, {each.image_filename for each in asked}), dict[int, Question]()
    for place, each in enumerate(asked):
        number = place if each.question_index is None else each.question_index
        if number in found:
            raise UserError(f"{questions} has question_index {number} twice")
        found[number] = Question(
            number, paths[each.image_filename], each.question, (), _answer(each), _question_type(each)
        )
    return list(found.values())


def read_boxes(scenes: Path, images: Iterable[Path]) -> dict[Path, np.ndarray]:
    """[N, 4] in pixels, for each of the images in which the file places an object."""
    try:
        with open_text(scenes) as file:
            listed = {Path(each.image_filename).stem: each for each in _Scenes.model_validate_json(file.read()).scenes}
    except ValidationError as error:
        raise _refusal(scenes, "scenes", error) from None
    matched = {path: listed[path.stem].objects for path in images if path.stem in listed}
    if not any(matched.values()):
        raise UserError(f"{scenes} has no objects for any of the questions' images")
    return {path: np.array([thing.box for thing in objects]) for path, objects in matched.items() if objects}
