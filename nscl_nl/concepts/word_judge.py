"""What the text encoder makes of a word that the dictionary lacks: a visible thing, somebody's name, or nonsense."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import softmax

from nscl_nl.concepts.space import prompt
from nscl_nl.parsers import lexicon
from nscl_nl.perception.text import COMMON, text_encoder
from nscl_nl.scene import unit

CLASSES = ("thing", "name", "nonsense")
WEIGHTS = Path(__file__).parent / "data" / "word_judge.npz"
# Cosines between directions. Most foreign nouns reach this with their translation, and hardly any name with any noun.
SAME_MEANING = 0.5
LIKE_MEANING = 0.35  # Enough for an everyday thing. Names come this close only to people and to odd nouns.
NEAR_TIE = 0.08  # Of nouns this close to the nearest, the commonest is meant: "car", and not "suv".
CERTAIN_NAME = 0.95  # A foreign noun often passes for a name, but seldom with so high a probability.
OWN_THING = 0.8  # A word that is this surely a thing ("bento") is better kept than translated loosely.
EVERYDAY_USES = 10  # The lexicon's weight for a noun such as "flower" or "tree".


def _vector(phrase: str) -> np.ndarray:
    """Of the prompt that a search for this noun encodes anyway."""
    return text_encoder().encode([prompt(phrase)])[0]


def _is_everyday(noun: str) -> bool:
    """Whether a noun is a common plant or one of the detector's things, and not as vague as "food" or "part"."""
    entry = lexicon.entry(noun)
    if entry.link == "same":
        return entry.kind != "person"
    return entry.noun >= EVERYDAY_USES and lexicon.is_kind_of(noun, "plant life")


class EncoderJudge:
    """A parser's `WordJudge`. It loads nothing until it is first asked."""

    @cached_property
    def _classifier(self) -> tuple[np.ndarray, np.ndarray]:
        with np.load(WEIGHTS) as arrays:
            return arrays["weight"], arrays["bias"]

    @cached_property
    def _nouns(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The visible nouns whose vectors ship, the mean of those, and each one's direction from the mean."""
        with np.load(COMMON) as arrays:
            phrases = json.loads(arrays["phrases"].tobytes())
        nouns = [phrase.removeprefix(prompt("")) for phrase in phrases if phrase.startswith(prompt(""))]
        nouns = [noun for noun in nouns if lexicon.senses(noun)]
        vectors = text_encoder().encode([prompt(noun) for noun in nouns])
        mean = vectors.mean(0)
        return nouns, mean, unit(vectors - mean)

    def _direction(self, phrase: str) -> np.ndarray:
        """All text vectors lie close together, so their cosines tell little until the mean is taken off."""
        return unit(_vector(phrase) - self._nouns[1])

    def chances(self, phrase: str) -> dict[str, float]:
        weight, bias = self._classifier
        return dict(zip(CLASSES, softmax(weight @ _vector(phrase) + bias).tolist(), strict=True))

    def translation(self, word: str) -> str | None:
        chances = self.chances(word)
        if chances["name"] >= CERTAIN_NAME:
            return None
        nouns, _, directions = self._nouns
        cosines = directions @ self._direction(word)
        nearest = np.flatnonzero(cosines >= cosines.max() - NEAR_TIE)
        noun = max((nouns[k] for k in nearest), key=lambda noun: lexicon.entry(noun).noun)
        is_guess_safe = _is_everyday(noun) and chances["thing"] < OWN_THING
        return noun if cosines.max() >= (LIKE_MEANING if is_guess_safe else SAME_MEANING) else None

    def means_same(self, word: str, other: str) -> bool:
        return bool(self._direction(word) @ self._direction(other) >= SAME_MEANING)
