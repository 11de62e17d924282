"""Learns concepts, and which parse is right, by back-propagating the answer's loss through the executor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm

from nscl_nl.answering.answerer import executions
from nscl_nl.batch import Batch
from nscl_nl.learning.lessons import Lesson
from nscl_nl.logspace import NEVER
from nscl_nl.model import Model
from nscl_nl.perception.scene_cache import SceneCache

SPARSE = 6  # confident objects in a scene, at most
STEP = 16  # questions to an update
RATE, DECAY = 0.004, 0.05
FLOOR = 0.01  # of an answer's probability, so that a question that no parse can get right teaches nothing


@dataclass(frozen=True)
class Stage:
    name: str
    takes: Callable[[Lesson, int], bool]  # given the lesson and how many objects its scene has
    trains: tuple[str, ...]


STAGES = (
    Stage("objects", lambda lesson, objects: not lesson.has_relation and objects <= SPARSE, ("objects",)),
    Stage("relations", lambda lesson, _: lesson.has_relation, ("relations",)),
    Stage("parsing", lambda lesson, _: len(lesson.readings) > 1, ("parsing",)),
    Stage("joint", lambda *_: True, ("objects", "relations", "parsing")),
)


def _groups(model: Model) -> dict[str, list[torch.nn.Parameter]]:
    paper = model.paper
    own = [*paper.operators.parameters(), *paper.belonging.parameters(), paper.presence, paper.vocabulary.vectors]
    return {
        "objects": own + list(model.blended.parameters()),
        "relations": [*paper.pair_features.parameters(), *paper.pair_operator.parameters()],
        "words": [paper.vocabulary.vectors],
        "parsing": [model.answerer.parse_weights],
    }


def _scores(model: Model, cache: SceneCache, lesson: Lesson) -> Tensor:
    run = executions(model.for_question(lesson.readings), Batch([cache[lesson.photo]], cache.labels), lesson.candidates)
    return model.answerer.by_programs(run, lesson.readings, lesson.candidates)


def _losses(model: Model, cache: SceneCache, lessons: Sequence[Lesson], name: str) -> Iterator[Tensor]:
    """The summed probability of the candidate programs that give the right answer is raised."""
    for lesson in tqdm(lessons, name, mininterval=1, leave=False):
        score = _scores(model, cache, lesson)[lesson.answer]
        if score > NEVER + 1 and score.requires_grad:
            yield -(score.exp() + FLOOR).log() - FLOOR * score


def train_epoch(model: Model, cache: SceneCache, lessons: Sequence[Lesson], stage: Stage, name: str) -> float:
    """One pass over a stage's questions, with all other weights frozen. Returns the mean loss."""
    trained = [weights for group in stage.trains for weights in _groups(model)[group]]
    model.requires_grad_(False)
    for weights in trained:
        weights.requires_grad_(True)
    chosen = [
        one
        for one in lessons
        if one.readings and stage.takes(one, int((cache[one.photo].class_scores[:, 0] > 0.9).sum()))
    ]
    # The few numbers that set levels and rank parses have far to go, and cannot overfit.
    few, many = ([weights for weights in trained if (weights.numel() < 200) == small] for small in (True, False))
    groups: list[dict[str, Any]] = [{"params": few, "lr": 5 * RATE, "weight_decay": 0}, {"params": many}]
    optimiser = torch.optim.AdamW(groups, RATE, weight_decay=DECAY * ("objects" in stage.trains))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, len(chosen) // STEP + 1)
    total, count = 0.0, 0
    with torch.enable_grad():
        for count, loss in enumerate(_losses(model, cache, [chosen[k] for k in torch.randperm(len(chosen))], name), 1):
            loss.backward()
            total += loss.item()
            if count % STEP == 0 or count == len(chosen):
                torch.nn.utils.clip_grad_norm_(trained, STEP)
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
    model.zero_grad()
    return total / max(count, 1)


@torch.no_grad()
def programs_accuracy(model: Model, cache: SceneCache, lessons: Sequence[Lesson]) -> float:
    """In percent, of the programs alone, on the questions that have one."""
    right = [int(_scores(model, cache, one).argmax()) == one.answer for one in lessons if one.readings]
    return 100 * sum(right) / max(len(right), 1)
