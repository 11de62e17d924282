"""Weighs what the programs, the prior and the vision-language model say of each candidate answer."""

import torch
from torch import Tensor, nn

from nscl_nl.answering.kinds import QUESTION_KINDS
from nscl_nl.concepts.features import Features

ANSWER_FEATURES = Features(
    "prior",  # The candidate's log-probability from the question alone.
    "padding",  # It is one of the commonest answers, on a list that is padded with those.
    "program",  # Its log-probability under the programs.
    "program_if_found",  # The same, times the probability that what the question refers to is there.
    "right_type",  # Some program could give it.
    "program_probability",
    "is_yes",
    "is_zero",
    "program_if_words_unused",  # The programs' log-probability again, where the best one leaves words out.
    "photo_similarity",  # This and the rest are as in `NAMING_FEATURES`, for the whole photo.
    "best_similarity",
    "detected_anywhere",
)
BLIND_FEATURES = Features("prior", "padding")  # Those that need no photo.
VOTES = Features("ours", "vlm")  # Two log-probabilities of a candidate.
STARTING_VOTE = 0.6  # Below 1, since the two voters see the same photo and would count its evidence twice.


class Mixer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.kinds, self.features = QUESTION_KINDS, ANSWER_FEATURES
        self.blind_features, self.votes = BLIND_FEATURES, VOTES
        self.weights = nn.Parameter(torch.zeros(len(QUESTION_KINDS), len(ANSWER_FEATURES)))
        self.blind_weights = nn.Parameter(BLIND_FEATURES.weights(prior=1))
        self.vote_weights = nn.Parameter(VOTES.weights(ours=STARTING_VOTE, vlm=STARTING_VOTE))

    def forward(self, features: Tensor, kinds: Tensor | int) -> Tensor:
        """[..., candidates, ANSWER_FEATURES] and the numbers [...] of the questions' kinds, to logits."""
        return (features * self.weights[kinds][..., None, :]).sum(-1)

    def blind(self, features: Tensor) -> Tensor:
        """The logits of a comparison that never sees the photo."""
        return ANSWER_FEATURES.select(features, BLIND_FEATURES) @ self.blind_weights

    def voted(self, votes: Tensor) -> Tensor:
        """[..., candidates, VOTES] to logits."""
        return votes @ self.vote_weights
