"""How likely an answer is from the question alone."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nscl_nl.concepts.vocabulary import WIDTH, Vocabulary

QUESTION_WORDS, ANSWER_WORDS, OPENING = 16, 3, 4
HIDDEN = 256


class Prior(nn.Module):
    def __init__(self, words: Sequence[str], answers: Sequence[str]) -> None:
        super().__init__()
        self.answers, self.numbers = list(answers), {answer: k for k, answer in enumerate(answers, 1)}
        self.vocabulary = Vocabulary(words)
        self.reader = nn.Sequential(
            nn.Dropout(0.15), nn.Linear((OPENING + 2) * WIDTH, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, WIDTH + 1)
        )
        self.shift = nn.Linear(WIDTH, WIDTH)
        self.bias = nn.Parameter(torch.zeros(len(answers) + 1))  # 0 is any other answer

    def encode_answers(self, answers: Sequence[str]) -> Tensor:
        """[answers, 1 + ANSWER_WORDS]: each answer's own number, then its words'."""
        own = torch.tensor([self.numbers.get(answer, 0) for answer in answers])
        return torch.cat([own[:, None], self.vocabulary.encode(answers, ANSWER_WORDS)], 1)

    def logits(self, questions: Tensor, answers: Tensor) -> Tensor:
        """[B, QUESTION_WORDS] and [C, 1 + ANSWER_WORDS] to [B, C]."""
        words, last = self.vocabulary.each(questions), (questions >= 0).sum(1) - 1
        parts = [
            words[:, :OPENING].flatten(1),
            3 * self.vocabulary.mean(questions),
            words[torch.arange(len(last)), last],
        ]
        wanted = self.reader(torch.cat(parts, 1))
        repeats = torch.zeros(len(questions), len(self.vocabulary.vectors)).scatter(1, questions.clamp(min=0), 1)
        echoed = repeats[:, answers[:, 1]] * (answers[:, 1] > 0)  # "red or blue?" is answered with its own words
        return (
            wanted[:, 1:] @ self.shift(self.vocabulary.mean(answers[:, 1:])).T
            + self.bias[answers[:, 0]]
            + 3 * wanted[:, :1] * echoed
        )

    def forward(self, question: str, candidates: Sequence[str]) -> Tensor:
        """Log-probabilities over the candidates."""
        logits = self.logits(self.vocabulary.encode([question], QUESTION_WORDS), self.encode_answers(candidates))
        return logits[0].log_softmax(0)
