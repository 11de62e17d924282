"""The English noun that a word's examples come nearest to.

Five photos are too few to say what they share. A noun's text embedding has seen millions, so where the examples all
fit one, it stands in for most of what they cannot teach.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.functional import softplus

from nscl_nl.concepts.space import Space, prompt, text_vectors
from nscl_nl.learning.teaching.examples import Example, negatives, positives

# These were chosen on the training photos. All are in standard scores of a photo's similarity to a noun.
HIGHEST_USEFUL = 3.0  # One example that is very like a noun must not make up for another that is not.
DISAGREEMENT_COST = 0.6  # For each standard deviation among the examples' scores.
COMMONNESS_BONUS = 0.25  # For each e-fold in how often descriptions of photos use the noun.
COUNTER_EXAMPLE_COST = 1.5  # When all of many counter-examples fit the noun one unit better than the examples do.
SHARPNESS = 7.0  # Of the softmax over the nouns.
ENGLISH_MEANING_FROM = 1.5  # The examples' mean score for the taught word itself, from which it is no mere name.


class Nouns:
    """`uses` has each noun, with the number of times that descriptions of ordinary photos name it."""

    def __init__(self, space: Space, uses: Mapping[str, int]) -> None:
        self.space, self.words = space, list(uses)
        self._texts = text_vectors(*map(prompt, self.words))  # [D, nouns]
        self._bonuses = COMMONNESS_BONUS * torch.tensor([*uses.values()]).log1p()

    def _standard(self, examples: Sequence[Example], texts: Tensor) -> Tensor:
        """[examples, texts]. An example with a chosen box is judged by that, and any other by its whole photo."""
        embeddings = torch.stack([example.embeddings[example.chosen or 0] for example in examples])
        is_photo = torch.tensor([not example.chosen for example in examples])
        return self.space.standard(embeddings @ texts, texts, is_photo)

    def fits(self, examples: Sequence[Example]) -> Tensor:
        """[nouns]: how well each explains the examples."""
        shown = self._standard(positives(examples), self._texts).clamp(max=HIGHEST_USEFUL)
        level = shown.mean(0)
        fits = level - DISAGREEMENT_COST * shown.std(0, correction=int(len(shown) > 1)) + self._bonuses
        if unlike := negatives(examples):
            excess = softplus(self._standard(unlike, self._texts) - level + 0.5, beta=2)
            fits -= COUNTER_EXAMPLE_COST * excess.sum(0) / (len(unlike) + 2)  # The first few count for less.
        return fits

    def guess(self, examples: Sequence[Example]) -> Tensor:
        """[D]: the nouns' text embeddings, mixed by their fit. It is short where no noun stands out."""
        return self._texts @ (SHARPNESS * self.fits(examples)).softmax(0)

    def own_meaning(self, word: str, examples: Sequence[Example]) -> Tensor | None:
        """The word's text embedding, if it has its English meaning here: "beach" for beaches, not "Spot" for a dog."""
        text = text_vectors(prompt(word))
        return text[:, 0] if self._standard(positives(examples), text).mean() > ENGLISH_MEANING_FROM else None
