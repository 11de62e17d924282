"""Learns concepts, and which parse is right, by back-propagating the answer's loss through the executor."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from nscl_nl.answering.results import has_right_type
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.learning.lessons import Lesson
from nscl_nl.model import Model
from nscl_nl.recipes import Stage

CONFIDENT_SCORE = 0.9  # A detection counts towards a scene's objects from here.
BATCH = 16  # Questions to an update. Their gradients are summed, and clipped to a norm of one for each.
RATE, WEIGHT_DECAY = 0.004, 0.05
FINAL_RATE_SHARE = 0.05  # The rate falls in a line over each epoch, to this share of its start.
# The few numbers that calibrate concepts and rank parses have far to go, and cannot overfit. So a tensor of fewer
# numbers than this learns faster, with no decay.
FEW_WEIGHTS, FEW_WEIGHTS_RATE = 200, 0.02
FLOOR = 0.01  # Added to an answer's probability, so that a question that no parse can get right teaches little.


def _takes(stage: Stage, lesson: Lesson, cache: SceneCache) -> bool:
    if len(lesson.readings) < stage.fewest_readings or stage.relational not in (None, lesson.has_relation):
        return False
    return int((cache[lesson.photo].class_scores[:, 0] > CONFIDENT_SCORE).sum()) <= stage.most_objects


def _losses(model: Model, cache: SceneCache, lessons: Sequence[Lesson], name: str) -> Iterator[Tensor]:
    """The summed probability of the candidate programs that give the right answer is raised.

    A lesson is skipped if no program can give its answer, or if its programs use none of the weights in training.
    """
    for lesson in tqdm(lessons, name, mininterval=1, leave=False):
        log_p = lesson.attempt(model, cache).program_scores[lesson.answer]
        if has_right_type(log_p) and log_p.requires_grad:
            yield -(log_p.exp() + FLOOR).log() - FLOOR * log_p  # The second term keeps a slope far below the floor.


def _optimiser(trained: Sequence[Tensor], stage: Stage) -> torch.optim.Optimizer:
    few = [weights for weights in trained if weights.numel() < FEW_WEIGHTS]
    many = [weights for weights in trained if weights.numel() >= FEW_WEIGHTS]
    groups: list[dict[str, Any]] = [{"params": few, "lr": FEW_WEIGHTS_RATE, "weight_decay": 0}, {"params": many}]
    return torch.optim.AdamW(groups, RATE, weight_decay=WEIGHT_DECAY if "objects" in stage.trains else 0)


def train_epoch(model: Model, cache: SceneCache, lessons: Sequence[Lesson], stage: Stage, name: str) -> float:
    """One pass over a stage's questions, with all other weights frozen. Returns the mean loss."""
    parts = model.answering.parts()
    model.answering.requires_grad_(False)
    trained = [weights.requires_grad_(True) for part in stage.trains for weights in parts[part]]
    chosen = [lesson for lesson in lessons if _takes(stage, lesson, cache)]
    optimiser = _optimiser(trained, stage)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, FINAL_RATE_SHARE, len(chosen) // BATCH + 1)

    def update() -> None:
        nn.utils.clip_grad_norm_(trained, BATCH)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()

    total, count = 0.0, 0
    with torch.enable_grad():
        for loss in _losses(model, cache, [chosen[k] for k in torch.randperm(len(chosen))], name):
            loss.backward()
            total, count = total + loss.item(), count + 1
            if count % BATCH == 0:
                update()
    if count % BATCH:
        update()
    return total / max(count, 1)


@torch.no_grad()
def programs_accuracy(model: Model, cache: SceneCache, lessons: Sequence[Lesson]) -> float:
    """In percent, of the programs alone, on the questions that have one."""
    parsed = [lesson for lesson in lessons if lesson.readings]
    right = sum(int(lesson.attempt(model, cache).program_scores.argmax()) == lesson.answer for lesson in parsed)
    return 100 * right / max(len(parsed), 1)
