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
from nscl_nl.parsers import lexicon

# These were chosen on the training photos. All are in standard scores of a photo's similarity to a noun.
HIGHEST_USEFUL = 3.0  # One example that is very like a noun must not make up for another that is not.
DISAGREEMENT_COST = 0.6  # For each standard deviation among the examples' scores.
COMMONNESS_BONUS = 0.25  # For each e-fold in how often descriptions of photos use the noun.
COUNTER_EXAMPLE_COST = 1.5  # When all of many counter-examples fit the noun one unit better than the examples do.
CLASS_COST = 1.5  # For the name of a detected class, when the examples have been found not to be of one.
SHARPNESS = 7.0  # Of the softmax over the nouns.
ENGLISH_MEANING_FROM = 1.5  # The examples' mean score for the taught word itself, from which it is no mere name.


def _judged(examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    """[examples, D] embeddings of each chosen box or else of the whole photo, and which of them are whole photos'."""
    embeddings = torch.stack([example.embeddings[example.chosen or 0] for example in examples])
    return embeddings, torch.tensor([not example.chosen for example in examples])


class Nouns:
    """`uses` has each noun, with the number of times that descriptions of ordinary photos name it."""

    def __init__(self, space: Space, uses: Mapping[str, int]) -> None:
        self.space, self.words = space, list(uses)
        self._texts = text_vectors(*map(prompt, self.words))  # [D, nouns]
        # Standard scores are linear in the cosines. Row 0 of these is for regions, and row 1 for whole photos.
        is_photo, zeros = torch.tensor([False, True]), torch.zeros(2, len(uses))
        self._intercepts = space.standard(zeros, self._texts, is_photo)
        self._slopes = space.standard(zeros + 1, self._texts, is_photo) - self._intercepts
        self._is_class = torch.tensor([lexicon.noun_entry(noun).link == "same" for noun in uses])
        self._bonuses = COMMONNESS_BONUS * torch.tensor([*uses.values()]).log1p()

    def _standard(self, examples: Sequence[Example]) -> Tensor:
        """[examples, nouns]."""
        embeddings, is_photo = _judged(examples)
        return self._intercepts[is_photo.long()] + self._slopes[is_photo.long()] * (embeddings @ self._texts)

    def fits(self, examples: Sequence[Example]) -> Tensor:
        """[nouns]: how well each explains the examples."""
        shown = self._standard(positives(examples)).clamp(max=HIGHEST_USEFUL)
        level = shown.mean(0)
        fits = level - DISAGREEMENT_COST * shown.std(0, correction=int(len(shown) > 1)) + self._bonuses
        if unlike := negatives(examples):
            excess = softplus(self._standard(unlike) - level + 0.5, beta=2)
            fits -= COUNTER_EXAMPLE_COST * excess.sum(0) / (len(unlike) + 2)  # The first few count for less.
        return fits

    def guess(self, examples: Sequence[Example]) -> Tensor:
        """[D]: the nouns' text embeddings, mixed by their fit, for a word that is no kind of detected object."""
        return self._texts @ (SHARPNESS * (self.fits(examples) - CLASS_COST * self._is_class)).softmax(0)

    def own_meaning(self, word: str, examples: Sequence[Example]) -> Tensor | None:
        """The word's text embedding, if it has its English meaning here: "beach" for beaches, not "Spot" for a dog."""
        text, (embeddings, is_photo) = text_vectors(prompt(word)), _judged(positives(examples))
        fit = self.space.standard(embeddings @ text, text, is_photo).mean()
        return text[:, 0] if fit > ENGLISH_MEANING_FROM else None
