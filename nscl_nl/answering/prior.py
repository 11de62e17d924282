"""How likely an answer is from the question alone."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from nscl_nl.concepts.vocabulary import WIDTH, Vocabulary

QUESTION_WORDS, ANSWER_WORDS = 16, 3  # Few questions or answers are longer, and those are cut.
OPENING = 4  # The first words, which say what kind of question it is, are read in their order.
HIDDEN, DROPOUT = 256, 0.15
MEAN_GAIN = 3.0  # The mean of a question's word vectors is about a third as long as one of them.
ECHO_GAIN = 3.0  # Lets one output of the encoder compete with a dot product of many.


class Prior(nn.Module):
    def __init__(self, words: Sequence[str], answers: Sequence[str]) -> None:
        super().__init__()
        self.answers, self.numbers = list(answers), {answer: k for k, answer in enumerate(answers, 1)}
        self.vocabulary = Vocabulary(words)
        self.encoder = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear((OPENING + 2) * WIDTH, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, WIDTH + 1)
        )
        self.answer_projection = nn.Linear(WIDTH, WIDTH)
        self.bias = nn.Parameter(torch.zeros(len(answers) + 1))  # Number 0 is any other answer.

    def encode_answers(self, answers: Sequence[str]) -> Tensor:
        """[answers, 1 + ANSWER_WORDS]: each answer's own number, then its words'."""
        own = torch.tensor([self.numbers.get(answer, 0) for answer in answers])
        return torch.cat([own[:, None], self.vocabulary.encode(answers, ANSWER_WORDS)], 1)

    def logits(self, questions: Tensor, answers: Tensor) -> Tensor:
        """[B, QUESTION_WORDS] and [C, 1 + ANSWER_WORDS] to [B, C]."""
        words, last = self.vocabulary.each(questions), (questions >= 0).sum(1) - 1
        opening, last_word = words[:, :OPENING].flatten(1), words[torch.arange(len(last)), last]
        encoded = self.encoder(torch.cat([opening, MEAN_GAIN * self.vocabulary.mean(questions), last_word], 1))
        echo_weight, wanted = encoded.split([1, WIDTH], 1)
        numbers, answer_words = answers[:, 0], answers[:, 1:]
        # "Red or blue?" is answered with one of its own words.
        asked = torch.zeros(len(questions), len(self.vocabulary.vectors)).scatter(1, questions.clamp(min=0), 1)
        first_words = answer_words[:, 0]
        echoed = asked[:, first_words] * (first_words > 0)
        fit = wanted @ self.answer_projection(self.vocabulary.mean(answer_words)).T
        return fit + self.bias[numbers] + ECHO_GAIN * echo_weight * echoed

    @cached_property
    def _known(self) -> Tensor:
        return self.encode_answers(self.answers)

    def _known_logits(self, question: str) -> Tensor:
        return self.logits(self.vocabulary.encode([question], QUESTION_WORDS), self._known)[0]

    def likeliest(self, question: str) -> list[str]:
        """All the answers that it knows, likeliest first."""
        return [self.answers[k] for k in self._known_logits(question).argsort(descending=True, stable=True).tolist()]

    def forward(self, question: str, candidates: Sequence[str]) -> Tensor:
        """Each candidate's log-probability among all known answers, so that it does not depend on the others."""
        logits = self.logits(self.vocabulary.encode([question], QUESTION_WORDS), self.encode_answers(candidates))
        return (logits[0] - self._known_logits(question).logsumexp(0)).clamp(max=0)
