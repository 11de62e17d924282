"""`nscl train`: from questions, answers and photos to a concept file. It is seeded, and resumes after each epoch."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from nscl_nl.concept_file import ConceptFile, Half, read_halves, save_answering_half
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.header import STORED_NOUNS, AnsweringHeader, SearchHeader
from nscl_nl.concepts.vocabulary import tokens
from nscl_nl.concepts.whitening import AXES
from nscl_nl.errors import UserError
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.learning import curriculum, mixing
from nscl_nl.learning.checkpoint import Checkpoint, Point
from nscl_nl.learning.glove import RANDOM, starting_vectors
from nscl_nl.learning.lessons import Lesson, split_lessons
from nscl_nl.learning.prior_text import read_prior_text
from nscl_nl.learning.step_weights import fit_mixer
from nscl_nl.model import Model
from nscl_nl.outputs import claim_output
from nscl_nl.parsers import lexicon
from nscl_nl.perception.settings import DETECTOR, Perception
from nscl_nl.recipes import Recipe, recipe_named
from nscl_nl.vqa_files import Question

log = logging.getLogger(__name__)

MOST_WORDS, MOST_ANSWERS = 5000, 1500  # Of the prior. Rarer ones are seen too seldom to be learned.
SPARE_CONCEPT_WORDS = 2500  # The commonest words get concept vectors even if no program used them, for later questions.
UNKNOWN_WORD_START = 0.01  # In every dimension. It is not zero, since a vector of zeros has no direction.
CURVE_QUESTIONS = 500  # Enough to follow the curve, and quick beside an epoch.
SAMPLED_SCENES = 50  # The width of the detector's features is read from these, since a scene may hold no object.
SEEDS_A_RUN = 1000  # Each epoch has a seed of its own, and no two runs share one.


@dataclass(frozen=True)
class Plan:
    recipe: str = "default"
    detector: str | None = None
    glove: str | None = None  # A file, "random", or none for spaCy's vectors.
    prior_text: Path | None = None
    epochs: int | None = None
    seed: int = 0
    fits_reader: bool = False  # Also fit how far to trust the reader, which loads it.


def _header(
    recipe: Recipe, cache: SceneCache, lessons: Sequence[Lesson], pairs: Sequence[tuple[str, str]]
) -> AnsweringHeader:
    readings = [reading for lesson in lessons for reading in lesson.readings]
    nodes = (node for reading in readings for node in reading.program.walk())
    phrases = [argument for node in nodes for argument in node.arguments if isinstance(argument, str)]
    candidates = {candidate for lesson in lessons for candidate in lesson.candidates}
    used = {word for text in (*phrases, *candidates, *cache.labels) for word in tokens(text)}
    asked = Counter(word for pair in pairs for word in tokens(" ".join(pair)))
    prior_words = [word for word, _ in asked.most_common(MOST_WORDS)]
    header = AnsweringHeader(
        recipe=recipe.name,
        concept_words=sorted({*used, *map(lexicon.singular, used), *prior_words[:SPARE_CONCEPT_WORDS]}),
        prior_words=prior_words,
        answers=[answer for answer, _ in Counter(answer for _, answer in pairs).most_common(MOST_ANSWERS)],
        parse_features=sorted({feature for reading in readings for feature in reading.features}),
    )
    if recipe.reads_detector_features:
        detector = cache.perception.detector
        width = max(cache[lesson.photo].features.shape[1] for lesson in lessons[:SAMPLED_SCENES])
        if not width:
            raise UserError(f"{detector} gives no object features; use {DETECTOR} or a Detectron2 model")
        header = replace(header, detector=detector, detector_features=width)
    if recipe.serves_search:
        named = Counter(lexicon.singular(phrase) for phrase in phrases if len(phrase.split()) == 1)
        header = replace(header, nouns=[noun for noun, _ in named.most_common(STORED_NOUNS)])
    return header


def starting_model(recipe: Recipe, header: AnsweringHeader, grounded: Grounded, glove: str | None) -> Model:
    """Words start from GloVe, and the axes that the operators read are copied from the search half."""
    model, words = recipe.build(header, grounded), sorted({*header.prior_words, *header.concept_words})
    weights = model.answering
    weights.whitening.means.copy_(model.space.means)
    weights.whitening.axes.copy_(model.space.axes[..., :AXES])
    vectors = dict(zip(words, starting_vectors(words, glove), strict=True))
    for vocabulary in (weights.operators.vocabulary, weights.prior.vocabulary):
        vocabulary.vectors[0] = UNKNOWN_WORD_START
        vocabulary.vectors[1:] = torch.stack([vectors[word] for word in vocabulary.numbers])
    return model


def _search_to_keep(base: ConceptFile) -> Half[SearchHeader] | None:
    """A search half of the user's own goes into the result. The shipped one does not, so that a newer one applies."""
    is_shipped = base.search.fingerprint == ConceptFile().search.fingerprint
    return None if is_shipped else base.search


def claim_concept_file(out: Path, kept: Half[SearchHeader] | None) -> None:
    """Training may replace an earlier answering half, but never a search half, which it could not make again."""

    def is_replaceable(path: Path) -> bool:
        try:
            search, _ = read_halves(path)
        except UserError:
            return False
        if search and not (kept and kept.fingerprint == search.fingerprint):
            raise UserError(f"{path} holds search weights that the result would not; give --out another name")
        return True

    claim_output(out, "a concept file", is_replaceable, "--out")


@torch.no_grad()
def train_concepts(
    questions: Sequence[Question], plan: Plan, base: ConceptFile, out: Path, show: Callable[[Point], None] = log.info
) -> list[Point]:
    """Learn a new answering half on `base`'s search half. `show` gets each new point of the curve."""
    recipe, grounded, kept_search = recipe_named(plan.recipe), base.grounded, _search_to_keep(base)
    claim_concept_file(out, kept_search)
    checkpoint = Checkpoint(out)
    extra = read_prior_text(plan.prior_text) if plan.prior_text else []
    if plan.glove and plan.glove != RANDOM and not Path(plan.glove).is_file():
        raise UserError(f"There is no GloVe file {plan.glove}")

    lessons, held_out = split_lessons(questions, recipe.parser(), plan.seed)
    cache = SceneCache(Perception(plan.detector or DETECTOR, own_features=recipe.reads_detector_features))
    cache.fill(dict.fromkeys(question.photo for question in questions))
    pairs = [(lesson.text, lesson.candidates[lesson.answer]) for lesson in lessons] + extra
    header = _header(recipe, cache, lessons, pairs)
    torch.manual_seed(plan.seed)
    model = starting_model(recipe, header, grounded, plan.glove)

    asked = [(each.text, each.choices, each.answer, cache.file_of(each.photo)) for each in questions]
    run = hashlib.sha256(repr((plan, header, base.search.fingerprint, extra, asked)).encode()).hexdigest()
    if curve := checkpoint.restore(run, model.answering):
        log.info("Resuming after %s, epoch %d", curve[-1].stage, curve[-1].epoch)
    epochs = [(stage, k + 1) for stage in recipe.curriculum for k in range(plan.epochs or recipe.epochs)]
    for stage, epoch in epochs[len(curve) :]:
        torch.manual_seed(SEEDS_A_RUN * plan.seed + len(curve))  # A resumed run draws what an unbroken one does.
        loss = curriculum.train_epoch(model, cache, lessons, stage, f"{stage.name} {epoch}")
        accuracy = curriculum.programs_accuracy(model, cache, held_out[:CURVE_QUESTIONS])
        curve.append(Point(stage.name, epoch, round(loss, 4), round(accuracy, 2)))
        show(curve[-1])
        checkpoint.save(run, model.answering, curve)

    torch.manual_seed(plan.seed)
    mixing.fit_prior(model.answering.prior, pairs)
    mixing.fit_baseline(model.answering, cache, lessons)
    accuracy = fit_mixer(model, cache, held_out, with_reader=False)
    curve.append(Point("with prior", 1, curve[-1].loss, round(accuracy, 2)))
    show(curve[-1])
    if plan.fits_reader:
        fit_mixer(model, cache, held_out, with_reader=True)
    save_answering_half(out, header, model.answering, kept_search)
    checkpoint.remove()
    return curve
