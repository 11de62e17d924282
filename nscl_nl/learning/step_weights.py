"""Fits the mixer: how far each kind of step trusts the scene, the prior and the reader.

It learns from questions that nothing else was trained on, asked both open-ended and with their lists, so that one set
of weights is calibrated for both.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import nll_loss
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from nscl_nl.answering.choices import results_meant
from nscl_nl.answering.consulting import Consultation
from nscl_nl.answering.evidence import Claim, Evidence
from nscl_nl.answering.inquiry import Inquiry
from nscl_nl.answering.kinds import PRESENCE, QUESTION_KINDS
from nscl_nl.answering.mixer import ANSWER_FEATURES, Mixer, starting_weights
from nscl_nl.batch import Batch
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.learning.descent import cross_entropy, minimise
from nscl_nl.learning.lessons import Lesson
from nscl_nl.model import Model
from nscl_nl.parsers.language import program as p

ABSENT = -1e4  # The logit of a candidate that only pads a row.
MOST_QUESTIONS, MOST_READ = 3000, 1200  # Each of the second number costs a pass of the reader.
STEPS, RATE, BATCH = 600, 0.05, 512  # It is a small linear model, which converges in a few hundred steps.
# Of a question asked with its list, against the same asked open-ended. A list has few near-synonyms, so at full weight
# it teaches too much trust in the embeddings, which prefer "hardwood" to "wood".
LIST_WEIGHT = 0.3
START_PENALTY = 2.0  # Holds a kind of step with few examples near its starting weights.


@dataclass(frozen=True)
class Example:
    features: Tensor  # [rows, ANSWER_FEATURES]
    kind: str
    answer: int  # The right row.
    weight: float = 1.0


def padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Rows of different lengths, and what to add to their logits so that padding is never chosen."""
    return pad_sequence(list(rows), True), pad_sequence([torch.zeros(len(row)) for row in rows], True, ABSENT)


def _evidence(inquiry: Inquiry, claim: Claim, also: Sequence[str] = ()) -> Evidence | None:
    read = inquiry.consultation(claim, also) if inquiry.consultation else None
    return Evidence(inquiry.weights, inquiry.batch, claim, also, read) if read or not inquiry.consultation else None


def _examples(inquiry: Inquiry, lesson: Lesson) -> Iterator[Example]:
    """A question that is one step teaches that step. One that is composed does not say which of its steps held."""
    node, answer = inquiry.whole, lesson.candidates[lesson.answer]
    claim = inquiry.claim(node)
    is_composed = isinstance(node, p.Truth) and any(inquiry.parts(node))
    if is_composed or claim.kind in PRESENCE or inquiry.is_for_the_program_alone(claim):
        return
    if inquiry.is_negated:
        answer = {"yes": "no", "no": "yes"}.get(answer, answer)
    if not (evidence := _evidence(inquiry, claim)):
        return
    if not claim.is_open:
        if answer in evidence.candidates:
            yield Example(evidence.features[:-1], claim.kind, evidence.candidates.index(answer))
        return
    yield Example(evidence.features, claim.kind, [*evidence.candidates, answer].index(answer))
    listed = sorted({*results_meant(lesson.candidates, claim.kind, claim).values()}) if lesson.has_choices else []
    if answer in listed and (evidence := _evidence(inquiry, claim, listed)):
        rows = [evidence.candidates.index(choice) for choice in listed]
        yield Example(evidence.features[rows], claim.kind, listed.index(answer), LIST_WEIGHT)


def collect(model: Model, cache: SceneCache, lessons: Sequence[Lesson], with_reader: bool) -> list[Example]:
    examples: list[Example] = []
    by_photo = sorted(lessons, key=lambda lesson: lesson.photo)  # The reader then encodes each photo once.
    for lesson in tqdm(by_photo, "Reader" if with_reader else "Mixing", mininterval=1, leave=False):
        readings, batch = model.answering.ranker.ranked(lesson.readings), Batch([cache[lesson.photo]])
        consultation = Consultation(lesson.photo, may_fail=False) if with_reader else None
        examples += _examples(model.inquiry(lesson.text, readings, batch, None, consultation), lesson)
    return examples


def fit(mixer: Mixer, examples: Sequence[Example], with_reader: bool) -> float:
    """Returns the accuracy on the examples, in percent."""
    weights, start = mixer.table(with_reader), starting_weights(with_reader)
    weights.copy_(start)
    if not examples:
        return 0
    features, padding = padded([each.features for each in examples])
    kinds, answers = torch.tensor([[QUESTION_KINDS.names.index(each.kind), each.answer] for each in examples]).T
    is_other = ANSWER_FEATURES.column(features, "is_other") > 0
    counted = torch.tensor([each.weight for each in examples])

    def loss(chosen: Tensor) -> Tensor:
        log_p = (mixer(features[chosen], kinds[chosen], with_reader) + padding[chosen]).log_softmax(1)
        # The answer that would be given also counts alone, since its probability is shown as the confidence.
        confidence, given = log_p.masked_fill(is_other[chosen], ABSENT).max(1)
        miscalibration = cross_entropy(confidence, (given == answers[chosen]).float())
        misfit = ((nll_loss(log_p, answers[chosen], reduction="none") + miscalibration) * counted[chosen]).mean()
        return misfit + START_PENALTY * (weights - start).square().sum() / len(examples)

    name = "Mixing with the reader" if with_reader else "Mixing"
    minimise(name, loss, len(examples), [weights], STEPS, rate=RATE, decay=0, size=min(BATCH, len(examples)))
    is_right = (mixer(features, kinds, with_reader) + padding).masked_fill(is_other, ABSENT).argmax(1) == answers
    return 100 * float(is_right.float().mean())


def fit_mixer(model: Model, cache: SceneCache, held_out: Sequence[Lesson], with_reader: bool) -> float:
    lessons = held_out[: MOST_READ if with_reader else MOST_QUESTIONS]
    return fit(model.answering.mixer, collect(model, cache, lessons, with_reader), with_reader)
