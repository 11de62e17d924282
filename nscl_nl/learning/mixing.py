"""Fits what surrounds the programs: the answer prior, the weights that mix it in, and the MLP baseline."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from nscl_nl.answering.answers import CONSULT_VLM_BELOW, vlm_votes
from nscl_nl.answering.mixer import ANSWER_FEATURES
from nscl_nl.answering.prior import QUESTION_WORDS, Prior
from nscl_nl.answering.weights import AnsweringWeights
from nscl_nl.concepts.vocabulary import PHRASE_WORDS
from nscl_nl.concepts.whitening import PHOTOS
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.learning.descent import minimise
from nscl_nl.learning.lessons import Lesson
from nscl_nl.model import Model

ABSENT = -1e4  # The logit of a candidate that only pads a row.

# The prior and the baseline take a few steps on any data, and then enough to see each example eight times.
EPOCHS = 8
PRIOR_LEAST_STEPS, PRIOR_BATCH = 100, 256
PRIOR_DRIFT_PENALTY = 3e-4  # Holds word vectors near GloVe's, so that rare words keep their meaning.
BASELINE_LEAST_STEPS, BASELINE_BATCH, BASELINE_RATE = 50, 64, 0.004

# The mixer and the vote are small linear models, which converge in a few hundred steps at a high rate.
MIXER_QUESTIONS, MIXER_STEPS, MIXER_RATE = 3000, 500, 0.05
VOTE_QUESTIONS, VOTE_STEPS, VOTE_RATE = 300, 300, 0.03  # Each question costs a pass of the vision-language model.
MIXER_START = ANSWER_FEATURES.weights(prior=0.7, program=0.7)  # Equal trust, below 1 as their evidence overlaps.
# A kind of question with few examples keeps near the other kinds' weights and, with this strength, near its start.
MIXER_START_PENALTY = 0.3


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


def _padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Rows of different lengths, and what to add to their logits so that padding is never chosen."""
    return pad_sequence(list(rows), True), pad_sequence([torch.zeros(len(row)) for row in rows], True, ABSENT)


def fit_vlm_vote(model: Model, cache: SceneCache, held_out: Sequence[Lesson]) -> None:
    """How far to trust the vision-language model against our own scores, on the questions that would go to it."""
    mixer, rows, places = model.answering.mixer, [], []
    for lesson in tqdm(held_out[:VOTE_QUESTIONS], "Reader", mininterval=1, leave=False):
        scores = lesson.attempt(model, cache).mixed_scores()
        if scores.max().exp() < CONSULT_VLM_BELOW:
            best, votes = vlm_votes(scores, lesson.photo, lesson.text, lesson.candidates)
            if lesson.answer in best:
                rows.append(votes)
                places.append(best.tolist().index(lesson.answer))
    if not rows:
        return
    (votes, padding), answers = _padded(rows), torch.tensor(places)

    def loss(chosen: Tensor) -> Tensor:
        return cross_entropy(mixer.voted(votes[chosen]) + padding[chosen], answers[chosen])

    minimise("Reader's weight", loss, len(rows), [mixer.vote_weights], VOTE_STEPS, rate=VOTE_RATE, decay=0)


def fit_mixing(model: Model, cache: SceneCache, held_out: Sequence[Lesson]) -> float:
    """On questions that nothing else was trained on, so that the confidence is calibrated. Returns the accuracy."""
    mixer, lessons = model.answering.mixer, held_out[:MIXER_QUESTIONS]
    attempts = (lesson.attempt(model, cache) for lesson in tqdm(lessons, "Mixing", mininterval=1, leave=False))
    rows, numbers = zip(*((attempt.features, attempt.kind) for attempt in attempts), strict=True)
    (features, padding), kinds = _padded(rows), torch.tensor(numbers)
    answers = torch.tensor([lesson.answer for lesson in lessons])
    mixer.weights.copy_(MIXER_START)

    def loss(chosen: Tensor) -> Tensor:
        apart, moved = mixer.weights - mixer.weights.mean(0), mixer.weights - MIXER_START
        penalty = (apart.square().sum() + MIXER_START_PENALTY * moved.square().sum()) / len(lessons)
        mixed, blind = mixer(features[chosen], kinds[chosen]), mixer.blind(features[chosen])
        return sum(cross_entropy(logits + padding[chosen], answers[chosen]) for logits in (mixed, blind)) + penalty

    minimise("Mixing", loss, len(lessons), [mixer.weights, mixer.blind_weights], MIXER_STEPS, rate=MIXER_RATE, decay=0)
    return 100 * float(((mixer(features, kinds) + padding).argmax(1) == answers).float().mean())


def fit_baseline(weights: AnsweringWeights, cache: SceneCache, lessons: Sequence[Lesson]) -> None:
    baseline, words = weights.baseline, weights.prior.vocabulary
    embeddings = {
        photo: torch.tensor(cache[photo].photo_vector).float() - weights.whitening.means[PHOTOS]
        for photo in {lesson.photo for lesson in lessons}
    }
    questions = words.encode([lesson.text for lesson in lessons], QUESTION_WORDS)
    candidates, padding = _padded([words.encode(lesson.candidates, PHRASE_WORDS) for lesson in lessons])
    answers = torch.tensor([lesson.answer for lesson in lessons])

    def loss(chosen: Tensor) -> Tensor:
        photos = torch.stack([embeddings[lessons[k].photo] for k in chosen])
        logits = baseline(photos, words.mean(questions[chosen]).detach(), words.mean(candidates[chosen]).detach())
        return cross_entropy(logits + padding[chosen], answers[chosen])

    steps = BASELINE_LEAST_STEPS + EPOCHS * len(lessons) // BASELINE_BATCH
    trained = baseline.train().parameters()
    minimise("MLP baseline", loss, len(lessons), trained, steps, rate=BASELINE_RATE, size=BASELINE_BATCH)
    baseline.eval()
