"""Rebuilds the search half of the shipped concepts: `python -m nscl_nl.learning.defaults TRAIN_FOLDER OUT_FILE`."""

import logging
import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

import torch

from nscl_nl.concepts.file import Header, save_concepts
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.learning import calibration, relations, weighing
from nscl_nl.learning.corpus import Corpus
from nscl_nl.parsers import lexicon

STORED_NOUNS = 60
STORED_PAIRS = 24


def header_for(corpus: Corpus, verbs: list[str]) -> Header:
    """The derived index keeps the commonest nouns beyond the detector's, and directions between the commonest pairs."""
    nouns = [noun for noun in calibration.nouns(corpus) if detector_link(noun, corpus.labels)[0] != "same"]
    visible = [noun for noun in nouns if lexicon.noun_entry(noun).kind not in ("idea", "unknown", "colour")]
    common = sorted(visible, key=lambda noun: -sum(times >= 2 for times in corpus.mentions[noun].values()))
    together = Counter(
        {(a, b): len(corpus.boxes[a].keys() & corpus.boxes[b].keys()) for a, b in permutations(sorted(corpus.boxes), 2)}
    )
    triples = [
        [a, relation, b] for (a, b), _ in together.most_common(2 * STORED_PAIRS) for relation in ("left of", "above")
    ]
    return Header("default", verbs=verbs, nouns=common[:STORED_NOUNS], triples=triples)


@torch.no_grad()
def train(folder: Path, out: Path) -> None:
    torch.manual_seed(0)
    corpus = Corpus(folder)
    verbs = relations.common_verbs(corpus)
    model = Grounded(verbs)
    for fit in (calibration.fit_space, calibration.fit_classes, calibration.fit_words, calibration.fit_modifiers):
        fit(model, corpus)
    relations.fit_relations(model, corpus)
    weighing.fit_weighing(model, *weighing.collect(model, corpus))
    save_concepts(out, header_for(corpus, verbs), model.state_dict(prefix="grounded."))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    train(Path(sys.argv[1]), Path(sys.argv[2]))
