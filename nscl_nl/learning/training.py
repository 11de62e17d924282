"""`nscl train`: from questions, answers and photos to a concept file. It is seeded, and resumes after each epoch."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save

from nscl_nl.answering.answerer import normalised
from nscl_nl.atomic import write_whole
from nscl_nl.concept_file import ConceptFile, save_concepts
from nscl_nl.concepts.header import STORED_NOUNS, Header
from nscl_nl.concepts.vocabulary import tokens
from nscl_nl.errors import UserError
from nscl_nl.learning import curriculum, mixing
from nscl_nl.learning.glove import RANDOM, starting_vectors
from nscl_nl.learning.lessons import Lesson, split_lessons
from nscl_nl.model import MODELS, Model
from nscl_nl.parsers import lexicon
from nscl_nl.perception.scene_cache import SceneCache
from nscl_nl.perception.settings import DETECTOR, Perception
from nscl_nl.textfiles import numbered_lines
from nscl_nl.vqa_files import Question

log = logging.getLogger(__name__)

MOST_WORDS, MOST_ANSWERS = 5000, 1500
CURVE_QUESTIONS = 500
EPOCHS = {"default": 1, "glove": 2}  # the default recipe starts from concepts that already work


@dataclass(frozen=True)
class Plan:
    recipe: str = "default"
    detector: str | None = None
    glove: str | None = None  # a file, "random", or none for spaCy's
    prior_text: Path | None = None
    epochs: int | None = None
    seed: int = 0
    reader: bool = False  # also calibrate the weight of the reader model, which loads it


@dataclass(frozen=True)
class Point:
    """Of the validation curve. The accuracy is of the programs alone, except at the last point."""

    stage: str
    epoch: int
    loss: float
    accuracy: float

    def __str__(self) -> str:
        return f"{self.stage:12} epoch {self.epoch}: loss {self.loss:.3f}, validation accuracy {self.accuracy:.1f}"


def _text_pairs(path: Path) -> list[tuple[str, str]]:
    pairs = []
    for number, line in numbered_lines(path):
        question, tab, answer = line.rpartition("\t")
        if not tab:
            raise UserError(f"{path}, line {number}: expected a question, a tab and its answer")
        pairs.append((question, normalised(answer)))
    return pairs


def _header(
    base: Header, plan: Plan, cache: SceneCache, lessons: Sequence[Lesson], pairs: Sequence[tuple[str, str]]
) -> Header:
    asked = Counter(word for pair in pairs for word in tokens(" ".join(pair)))
    texts = [
        a for one in lessons for r in one.readings for n in r.program.walk() for a in n.arguments if isinstance(a, str)
    ]
    seen = {
        word
        for text in (*texts, *{a for one in lessons for a in one.candidates}, *cache.labels)
        for word in tokens(text)
    }
    words = [word for word, _ in asked.most_common(MOST_WORDS)]
    header = replace(
        base,
        recipe=plan.recipe,
        concept_words=sorted(seen | {lexicon.singular(word) for word in seen} | set(words[: MOST_WORDS // 2])),
        words=words,
        answers=[answer for answer, _ in Counter(answer for _, answer in pairs).most_common(MOST_ANSWERS)],
        parse_features=sorted({feature for one in lessons for reading in one.readings for feature in reading.features}),
    )
    if plan.recipe == "default":
        return replace(header, detector=None, own_features=0)
    if not (width := max(cache[one.photo].features.shape[1] for one in lessons[:50])):
        raise UserError(f"{cache.perception.detector} gives no object features; use {DETECTOR} or a Detectron2 model")
    named = Counter(lexicon.singular(text) for text in texts if len(text.split()) == 1)
    nouns = [noun for noun, _ in named.most_common(STORED_NOUNS)]
    return replace(header, detector=cache.perception.detector, own_features=width, nouns=nouns)


def _start(header: Header, base: ConceptFile, glove: str | None) -> Model:
    model, words = MODELS[header.recipe](header).eval(), sorted({*header.words, *header.concept_words})
    stored = load_file(base.path)
    model.grounded.load_state_dict({name: stored[f"grounded.{name}"] for name in model.grounded.state_dict()})
    vectors = dict(zip(words, starting_vectors(words, glove), strict=True))
    for vocabulary in (model.paper.vocabulary, model.answerer.prior.vocabulary):
        vocabulary.vectors[0] = 0.01  # any other word
        vocabulary.vectors[1:] = torch.stack([vectors[word] for word in vocabulary.numbers])
    return model


@torch.no_grad()
def train_concepts(
    questions: Sequence[Question], plan: Plan, base: ConceptFile, out: Path, show: Callable[[Point], None] = log.info
) -> list[Point]:
    """The result keeps `base`'s search half, and replaces everything that answers teach. `show` gets each new point."""
    if out.is_dir():
        raise UserError(f"{out} is a folder; --out takes a file name")
    out.parent.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(plan.seed)
    extra = _text_pairs(plan.prior_text) if plan.prior_text else []
    if plan.glove not in (None, RANDOM) and not Path(plan.glove or "").is_file():
        raise UserError(f"There is no GloVe file {plan.glove}")
    lessons, held_out = split_lessons(questions, plan.seed)
    cache = SceneCache(Perception(plan.detector or DETECTOR, own_features=plan.recipe == "glove"))
    cache.fill(dict.fromkeys(question.photo for question in questions))
    pairs = [(one.text, one.candidates[one.answer]) for one in lessons] + extra
    header = _header(base.header, plan, cache, lessons, pairs)
    model, curve = _start(header, base, plan.glove), list[Point]()

    checkpoint = out.with_name(f"{out.name}.checkpoint")
    inputs = (plan, base.fingerprint, extra, [(q.text, q.choices, q.answer, cache.file_of(q.photo)) for q in questions])
    run = hashlib.sha256(repr(inputs).encode()).hexdigest()
    if checkpoint.exists():
        with safe_open(checkpoint, "pt") as file:
            if file.metadata()["run"] == run:
                model.load_state_dict(load_file(checkpoint))
                curve = [Point(**point) for point in json.loads(file.metadata()["curve"])]
                log.info("Resuming after %s, epoch %d", curve[-1].stage, curve[-1].epoch)
    epochs = [(stage, k) for stage in curriculum.STAGES for k in range(1, 1 + (plan.epochs or EPOCHS[plan.recipe]))]
    for stage, epoch in epochs[len(curve) :]:
        torch.manual_seed(1000 * plan.seed + len(curve))  # so that a resumed run draws what an unbroken one does
        loss = curriculum.train_epoch(model, cache, lessons, stage, f"{stage.name} {epoch}")
        accuracy = curriculum.programs_accuracy(model, cache, held_out[:CURVE_QUESTIONS])
        curve.append(Point(stage.name, epoch, round(loss, 4), round(accuracy, 2)))
        show(curve[-1])
        write_whole(checkpoint, save(model.state_dict(), {"run": run, "curve": json.dumps(list(map(asdict, curve)))}))

    torch.manual_seed(plan.seed)
    mixing.fit_prior(model.answerer.prior, pairs)
    mixing.fit_baseline(model, cache, lessons)
    curve.append(Point("with prior", 1, curve[-1].loss, round(mixing.fit_mixing(model, cache, held_out), 2)))
    show(curve[-1])
    if plan.reader:
        mixing.fit_reader(model, cache, held_out)
    save_concepts(out, header, model.state_dict())
    checkpoint.unlink()
    return curve
