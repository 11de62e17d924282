"""Weighs the evidence for each possible result of one step: a log-linear model, with weights for each kind of step."""

import torch
from torch import Tensor, nn

from nscl_nl.answering.kinds import QUESTION_KINDS
from nscl_nl.concepts.features import Features

PRIOR_FEATURES = Features(
    "prior",  # The candidate's log-probability from the question alone.
    "is_yes",
    "is_zero",
    "is_echo",  # It repeats a word of the question, as "table" does of "What is on the table?".
)
SCENE_FEATURES = Features(
    "program",  # Its log-probability under the program.
    "program_if_found",  # The same, times the probability that what the question refers to is there.
    "program_probability",
    "program_if_words_unused",  # The program's log-probability again, where it leaves words out.
    "count_distance",  # From a number to the detector's expected count, in standard deviations of a Poisson.
    "photo_similarity",  # This and the next two are as in `NAMING_FEATURES`, for the whole photo.
    "best_similarity",
    "detected_anywhere",
    "is_around",  # It names a detected thing that the subject of a "where" lies on or in.
)
READER_FEATURES = Features("reader", "reader_probability")  # The first is a log-probability.
# The last feature marks one more candidate, which stands for all answers that were not thought of.
ANSWER_FEATURES = Features(*PRIOR_FEATURES.names, *SCENE_FEATURES.names, *READER_FEATURES.names, "is_other")

STARTING_TRUST = 0.7  # Below 1, since the sources' evidence overlaps, and would count twice.
STARTING_OTHER = -3.0  # The logit of an answer that was not thought of.


# Whether a thing is there. The search concepts are calibrated for searches, in which few photos have it, while a thing
# that is asked about is there at least half the time. Questions seldom ask of absent things, so they cannot teach
# these weights: they come from a logistic fit to labelled photos. The second of each pair is with the reader.
PRESENCE_WEIGHTS = {
    "detected_noun": ({"program": 1.1, "is_yes": 2.4}, {"program": 0.9, "reader": 0.25, "is_yes": 2.1}),
    "open_noun": ({"program": 0.65, "is_yes": 1.8}, {"program": 0.4, "reader": 0.65, "is_yes": 1.6}),
}


def starting_weights(with_reader: bool) -> Tensor:
    """[kinds, features]: equal trust in each source, but no prior where the search concepts judge."""
    trust, reader = (STARTING_TRUST, STARTING_TRUST) if with_reader else (1, 0)
    usual = {"program": trust * STARTING_TRUST, "prior": trust * STARTING_TRUST, "reader": reader}
    own = {"plain_check": {"program": trust, "reader": reader}}
    rows = (ANSWER_FEATURES.weights(**own.get(kind, usual), is_other=STARTING_OTHER) for kind in QUESTION_KINDS.names)
    return torch.stack([*rows])


class Mixer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.kinds, self.features = QUESTION_KINDS, ANSWER_FEATURES
        self.weights = nn.Parameter(starting_weights(with_reader=False))
        self.reader_weights = nn.Parameter(starting_weights(with_reader=True))

    def table(self, with_reader: bool) -> nn.Parameter:
        return self.reader_weights if with_reader else self.weights

    def forward(self, features: Tensor, kinds: Tensor, with_reader: bool) -> Tensor:
        """[..., candidates, ANSWER_FEATURES] and the numbers [...] of the steps' kinds, to logits."""
        return (features * self.table(with_reader)[kinds][..., None, :]).sum(-1)

    def weights_of(self, kind: str, with_reader: bool) -> Tensor:
        if kind in PRESENCE_WEIGHTS:
            return ANSWER_FEATURES.weights(**PRESENCE_WEIGHTS[kind][with_reader])
        return self.table(with_reader)[QUESTION_KINDS.names.index(kind)]

    def scene_logits(self, features: Tensor, kind: str) -> Tensor:
        """What the photo's regions alone say."""
        weights = ANSWER_FEATURES.select(self.weights_of(kind, with_reader=False), SCENE_FEATURES)
        return ANSWER_FEATURES.select(features, SCENE_FEATURES) @ weights
