"""Rebuilds `concepts/data/word_judge.npz`: `python -m nscl_nl.learning.word_judge /usr/share/wordnet`.

The examples are WordNet's rarer things and places, Faker's names, and made-up strings.
"""

import random
import string
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn
from wordfreq import zipf_frequency

from nscl_nl.concepts.space import prompt, text_vectors
from nscl_nl.concepts.word_judge import CLASSES, WEIGHTS
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.word_lists import faker_names
from nscl_nl.parsers.wordnet import WordNet

EXAMPLES = {"things": 650, "places": 200, "given names": 600, "full names": 80, "random keys": 120, "non-words": 280}
ZIPF_RANGE = (2.4, 3.6)  # About as rare as the words that WordNet lacks, and still known to the encoder.
PENALTY = 0.02  # On the squared weights, against the summed loss. The vectors are of unit length and close together.
STEPS = 200


def _is_place_name(net: WordNet, word: str) -> bool:
    return any("place" in map(net.kind, sense.instance_hypernyms()) for sense in net.senses(word)[:1])


def _random_keys(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 8)))


def _non_word(chance: random.Random, words: list[str]) -> str:
    """A string that could be English: each letter follows the last as it does in some real word."""
    made = chance.choice(words)[0]
    for _ in range(chance.randint(3, 7)):
        source = next(word for word in iter(lambda: chance.choice(words), None) if made[-1] in word[:-1])
        made += source[source.index(made[-1]) + 1]
    return made


def examples(net: WordNet) -> dict[str, list[str]]:
    """Phrases for each of the judge's classes."""
    chance, given, family = random.Random(0), faker_names("first"), sorted(faker_names("last"))
    words = [word for word in lexicon.headwords() if word.isalpha()]
    rare = [word for word in words if ZIPF_RANGE[0] <= zipf_frequency(word, "en") <= ZIPF_RANGE[1]]
    rare = [word for word in rare if word not in given and len(word) > 3]
    kinds = ("animal", "food", "clothing", "vehicle", "seat", "place", "thing")
    things = [word for word in rare if lexicon.entry(word).kind in kinds and not lexicon.is_inflected(word)]
    places = [word for word in rare if _is_place_name(net, word)]
    # Names that are in use, so that the encoder has met them. It takes the others for non-words, which is as good.
    names = sorted(name for name in given if name not in lexicon.headwords() and zipf_frequency(name, "en") > 0)
    surnames = [name for name in family if name.isascii()]
    keys = [_random_keys(chance) for _ in range(EXAMPLES["random keys"])]
    non_words = [_non_word(chance, words) for _ in range(EXAMPLES["non-words"])]
    return {
        "thing": chance.sample(things, EXAMPLES["things"]) + chance.sample(places, EXAMPLES["places"]),
        "name": chance.sample(names, EXAMPLES["given names"])
        + [f"{chance.choice(names)} {chance.choice(surnames)}" for _ in range(EXAMPLES["full names"])],
        "nonsense": [word for word in keys + non_words if word not in lexicon.headwords()],
    }


def fit(phrases: dict[str, list[str]]) -> nn.Linear:
    """Multinomial logistic regression on the phrases' text vectors."""
    vectors = text_vectors(*(prompt(phrase) for name in CLASSES for phrase in phrases[name])).T
    labels = torch.tensor([number for number, name in enumerate(CLASSES) for _ in phrases[name]])
    model = nn.Linear(vectors.shape[1], len(CLASSES))
    nn.init.zeros_(model.weight)
    nn.init.zeros_(model.bias)
    optimizer = torch.optim.LBFGS(model.parameters(), max_iter=STEPS, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = nn.functional.cross_entropy(model(vectors), labels, reduction="sum")
        total = total + PENALTY * model.weight.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return model.requires_grad_(False)


if __name__ == "__main__":
    fitted = fit(examples(WordNet(Path(sys.argv[1]))))
    np.savez(WEIGHTS, weight=fitted.weight.numpy(), bias=fitted.bias.numpy())
