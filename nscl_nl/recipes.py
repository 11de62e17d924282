"""The ways to learn from questions and answers. Each is a parser, its concepts, what they read, and a curriculum."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from nscl_nl.answering.weights import AnsweringWeights
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.header import AnsweringHeader
from nscl_nl.concepts.word_judge import EncoderJudge
from nscl_nl.errors import UserError
from nscl_nl.model import GroundedModel, Model, OperatorModel
from nscl_nl.parsers.english.parser import EnglishParser
from nscl_nl.parsers.parser import Parser


@dataclass(frozen=True)
class Stage:
    """One stage of a curriculum: the weights that it trains, and the questions that it takes."""

    name: str
    trains: tuple[str, ...]  # Keys of `AnsweringWeights.parts`. All other weights are frozen.
    relational: bool | None = None  # Only questions with a relation, only those without one, or both.
    most_objects: float = math.inf  # That the detector is confident of, in the question's scene.
    fewest_readings: int = 1


@dataclass(frozen=True)
class Recipe:
    name: str
    parser: Callable[[], Parser]
    model: type[Model]
    reads_detector_features: bool  # Its scenes must then hold them, and it uses no text embedding.
    serves_search: bool  # Whether what it learns takes the place of the search half.
    curriculum: tuple[Stage, ...]
    epochs: int  # For each stage, unless the user says otherwise.

    def build(self, header: AnsweringHeader, grounded: Grounded) -> Model:
        """A model whose answering half is untrained."""
        answering = AnsweringWeights(header, uses_text_embeddings=not self.reads_detector_features)
        return self.model(self.parser(), grounded, answering.eval().requires_grad_(False))


# The paper's four stages. As there, the first takes sparse scenes, in which a word is easily tied to its object.
CURRICULUM = (
    Stage("objects", ("objects",), relational=False, most_objects=6),
    Stage("relations", ("relations",), relational=True),
    Stage("parsing", ("parsing",), fewest_readings=2),
    Stage("joint", ("objects", "relations", "parsing")),
)

DEFAULT = Recipe(
    "default",
    lambda: EnglishParser(EncoderJudge()),
    GroundedModel,
    reads_detector_features=False,
    serves_search=False,
    curriculum=CURRICULUM,
    epochs=1,  # It starts from concepts that already work.
)
GLOVE = Recipe(
    "glove",
    EnglishParser,
    OperatorModel,
    reads_detector_features=True,
    serves_search=True,
    curriculum=CURRICULUM,
    epochs=2,
)


class PaperRecipe:
    """It learns its detector and its parser too, so its curriculum has a module of its own: `learning.paper`."""

    name = "paper"
    serves_search = True

    def build(self, header: AnsweringHeader, grounded: Grounded) -> Model:
        from nscl_nl.paper_model import PaperModel, PaperWeights  # It imports torchvision, which a search does without.

        return PaperModel(PaperWeights(header), grounded)


PAPER = PaperRecipe()
RECIPES = (DEFAULT, GLOVE)


def recipe_named(name: str) -> Recipe:
    for recipe in RECIPES:
        if recipe.name == name:
            return recipe
    raise UserError(f"This nscl-nl has no recipe {name!r}, only {', '.join(recipe.name for recipe in RECIPES)}")
