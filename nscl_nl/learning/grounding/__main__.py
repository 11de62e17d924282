"""Rebuilds the search half of the shipped concepts, and the common phrases' vectors.

python -m nscl_nl.learning.grounding TRAIN_FOLDER factual_train.csv.gz OUT_FILE
"""

import logging
import sys
from collections import Counter
from pathlib import Path

import torch

from nscl_nl.concept_file import save_search_half
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.header import STORED_NOUNS, SearchHeader
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.terms import nouns_of
from nscl_nl.learning.grounding import claims, classes, relations, space, weighing, words
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.parsers import lexicon
from nscl_nl.perception.text import text_encoder


def header_for(corpus: Corpus, verbs: list[str]) -> SearchHeader:
    """The derived index keeps the commonest nouns beyond the detector's."""
    uses = Counter(noun for caption in corpus.captions for noun in nouns_of(caption.program))
    others = [noun for noun, _ in uses.most_common() if detector_link(noun, corpus.labels)[0] != "same"]
    visible = [noun for noun in others if lexicon.noun_entry(noun).kind not in ("idea", "unknown", "colour")]
    return SearchHeader({"verbs": verbs}, nouns=visible[:STORED_NOUNS])


@torch.no_grad()
def train(folder: Path, factual: Path, out: Path) -> None:
    torch.manual_seed(0)
    corpus = Corpus(folder)
    verbs = relations.common_verbs(corpus)
    model = Grounded(verbs)
    for fit in (space.fit_space, classes.fit_classes, words.fit_words, words.fit_modifiers, relations.fit_relations):
        fit(model, corpus)
    usual = claims.read_claims(factual)
    claims.fit_usual(model.depiction, usual)
    text_encoder().save(claims.common_phrases(corpus, usual))
    weighing.fit_weighing(model.depiction, *weighing.collect(model, corpus))
    save_search_half(out, header_for(corpus, verbs), model)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    train(*map(Path, sys.argv[1:]))
