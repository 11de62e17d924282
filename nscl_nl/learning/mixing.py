"""Fits what surrounds the programs: the answer prior and the MLP baseline."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from nscl_nl.answering.prior import QUESTION_WORDS, Prior
from nscl_nl.answering.weights import AnsweringWeights
from nscl_nl.concepts.vocabulary import PHRASE_WORDS
from nscl_nl.concepts.whitening import PHOTOS
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.learning.descent import minimise
from nscl_nl.learning.lessons import Lesson
from nscl_nl.learning.step_weights import padded

# The prior and the baseline take a few steps on any data, and then enough to see each example eight times.
EPOCHS = 8
PRIOR_LEAST_STEPS, PRIOR_BATCH = 100, 256
PRIOR_DRIFT_PENALTY = 3e-4  # Holds word vectors near GloVe's, so that rare words keep their meaning.
BASELINE_LEAST_STEPS, BASELINE_BATCH, BASELINE_RATE = 50, 64, 0.004


def fit_prior(prior: Prior, pairs: Sequence[tuple[str, str]]) -> None:
    questions = prior.vocabulary.encode([question for question, _ in pairs], QUESTION_WORDS)
    answers, common = prior.encode_answers([answer for _, answer in pairs]), prior.encode_answers(prior.answers)
    start = prior.vocabulary.vectors.detach().clone()

    def loss(chosen: Tensor) -> Tensor:
        """Over the answer vocabulary, and the batch's own answers that are too rare for it."""
        own = answers[chosen]
        numbers = own[:, 0]  # From 1, and 0 for an answer outside the vocabulary.
        rare, places = own[numbers == 0].unique(dim=0, return_inverse=True)
        targets = (numbers - 1).masked_scatter(numbers == 0, len(common) + places)
        logits = prior.logits(questions[chosen], torch.cat([common, rare]))
        return cross_entropy(logits, targets) + PRIOR_DRIFT_PENALTY * (prior.vocabulary.vectors - start).square().sum()

    steps = PRIOR_LEAST_STEPS + EPOCHS * len(pairs) // PRIOR_BATCH
    minimise("Answer prior", loss, len(pairs), prior.train().parameters(), steps, decay=0, size=PRIOR_BATCH)
    prior.eval()


def fit_baseline(weights: AnsweringWeights, cache: SceneCache, lessons: Sequence[Lesson]) -> None:
    baseline, words = weights.baseline, weights.prior.vocabulary
    embeddings = {
        photo: torch.tensor(cache[photo].photo_vector).float() - weights.whitening.means[PHOTOS]
        for photo in {lesson.photo for lesson in lessons}
    }
    questions = words.encode([lesson.text for lesson in lessons], QUESTION_WORDS)
    candidates, padding = padded([words.encode(lesson.candidates, PHRASE_WORDS) for lesson in lessons])
    answers = torch.tensor([lesson.answer for lesson in lessons])

    def loss(chosen: Tensor) -> Tensor:
        photos = torch.stack([embeddings[lessons[k].photo] for k in chosen])
        logits = baseline(photos, words.mean(questions[chosen]).detach(), words.mean(candidates[chosen]).detach())
        return cross_entropy(logits + padding[chosen], answers[chosen])

    steps = BASELINE_LEAST_STEPS + EPOCHS * len(lessons) // BASELINE_BATCH
    trained = baseline.train().parameters()
    minimise("MLP baseline", loss, len(lessons), trained, steps, rate=BASELINE_RATE, size=BASELINE_BATCH)
    baseline.eval()
