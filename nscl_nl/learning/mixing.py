"""Fits what surrounds the programs: the answer prior, the weights that mix it in, and the MLP baseline."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from nscl_nl.answering.answerer import executions, kind_of
from nscl_nl.answering.answers import UNSURE, reader_cues
from nscl_nl.answering.prior import QUESTION_WORDS, Prior
from nscl_nl.batch import Batch
from nscl_nl.learning.descent import minimise
from nscl_nl.learning.lessons import Lesson
from nscl_nl.model import Model
from nscl_nl.perception.scene_cache import SceneCache

MOST_FOR_MIXING = 3000
MOST_FOR_READER = 300
ABSENT = -1e4


def fit_prior(prior: Prior, pairs: Sequence[tuple[str, str]]) -> None:
    questions = prior.vocabulary.encode([question for question, _ in pairs], QUESTION_WORDS)
    answers, common = prior.encode_answers([answer for _, answer in pairs]), prior.encode_answers(prior.answers)
    start = prior.vocabulary.vectors.detach().clone()

    def loss(chosen: Tensor) -> Tensor:
        """Over the answer vocabulary, and the batch's own answers that are too rare for it."""
        own = answers[chosen]
        rare, places = own[own[:, 0] == 0].unique(dim=0, return_inverse=True)
        targets = (own[:, 0] - 1).masked_scatter(own[:, 0] == 0, len(common) + places)
        drift = (prior.vocabulary.vectors - start).square().sum()
        return cross_entropy(prior.logits(questions[chosen], torch.cat([common, rare])), targets) + 3e-4 * drift

    minimise("Answer prior", loss, len(pairs), prior.train().parameters(), 100 + len(pairs) // 32, decay=0)
    prior.eval()


def _padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Rows of different lengths, and what to add to their logits so that padding is never chosen."""
    return pad_sequence(list(rows), True), pad_sequence([torch.zeros(len(row)) for row in rows], True, ABSENT)


def _cues(model: Model, cache: SceneCache, lesson: Lesson) -> tuple[Tensor, int]:
    readings = model.answerer.ranked(lesson.readings)
    run = executions(model.for_question(readings), Batch([cache[lesson.photo]], cache.labels), lesson.candidates)
    cues = model.answerer.cues(run, lesson.text, readings, lesson.candidates)
    return cues, kind_of(readings[0].program if readings else None)


def fit_reader(model: Model, cache: SceneCache, held_out: Sequence[Lesson]) -> None:
    """How far to trust the reader against our own scores, on the questions that would go to it."""
    rows, answers = [], []
    for lesson in tqdm(held_out[:MOST_FOR_READER], "Reader", mininterval=1, leave=False):
        scores = model.answerer.mixed(*_cues(model, cache, lesson)).log_softmax(0)
        if scores.max().exp() < UNSURE:
            best, both = reader_cues(scores, lesson.photo, lesson.text, lesson.candidates)
            if lesson.answer in best:
                rows.append(both)
                answers.append(best.tolist().index(lesson.answer))
    if rows:
        (cues, padding), right, weights = _padded(rows), torch.tensor(answers), model.answerer.with_reader

        def loss(chosen: Tensor) -> Tensor:
            return cross_entropy(cues[chosen] @ weights + padding[chosen], right[chosen])

        minimise("Reader's weight", loss, len(rows), [weights], 300, rate=0.03, decay=0)


def fit_mixing(model: Model, cache: SceneCache, held_out: Sequence[Lesson]) -> float:
    """On questions that nothing else was trained on, so that the confidence is calibrated. Returns the accuracy."""
    answerer, lessons = model.answerer, held_out[:MOST_FOR_MIXING]
    rows, kinds = zip(
        *(_cues(model, cache, one) for one in tqdm(lessons, "Mixing", mininterval=1, leave=False)), strict=True
    )
    (cues, padding), kind, answers = _padded(rows), torch.tensor(kinds), torch.tensor([one.answer for one in lessons])
    start = torch.zeros_like(answerer.mixing).index_fill(1, torch.tensor([0, 2]), 0.7)
    answerer.mixing.copy_(start)

    def loss(chosen: Tensor) -> Tensor:
        logits = answerer.mixed(cues[chosen], kind[chosen]), cues[chosen, :, :2] @ answerer.blind
        apart, moved = answerer.mixing - answerer.mixing.mean(0), answerer.mixing - start
        drift = apart.square().sum() + 0.3 * moved.square().sum()
        return sum(cross_entropy(each + padding[chosen], answers[chosen]) for each in logits) + drift / len(lessons)

    minimise("Mixing", loss, len(lessons), [answerer.mixing, answerer.blind], 500, rate=0.05, decay=0)
    return 100 * float(((answerer.mixed(cues, kind) + padding).argmax(1) == answers).float().mean())


def fit_baseline(model: Model, cache: SceneCache, lessons: Sequence[Lesson]) -> None:
    words = model.answerer.prior.vocabulary
    vectors = {
        photo: torch.tensor(cache[photo].photo_vector).float() - model.space.means[1]
        for photo in {one.photo for one in lessons}
    }
    questions = words.encode([one.text for one in lessons], QUESTION_WORDS)
    candidates, padding = _padded([words.encode(one.candidates, 5) for one in lessons])
    answers = torch.tensor([one.answer for one in lessons])

    def loss(chosen: Tensor) -> Tensor:
        photos = torch.stack([vectors[lessons[k].photo] for k in chosen])
        logits = model.baseline(photos, words.mean(questions[chosen]).detach(), words.mean(candidates[chosen]).detach())
        return cross_entropy(logits + padding[chosen], answers[chosen])

    steps = 50 + len(lessons) // 8
    minimise("MLP baseline", loss, len(lessons), model.baseline.train().parameters(), steps, rate=0.004, size=64)
    model.baseline.eval()
