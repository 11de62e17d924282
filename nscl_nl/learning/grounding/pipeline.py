"""The stages that fit the search half, in order. Each one's examples are scored by the stages before it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import torch

from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.header import STORED_NOUNS, SearchHeader
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.terms import nouns_of, triples_of
from nscl_nl.learning.grounding import (
    claims,
    classes,
    modifiers,
    nouns,
    probes,
    relations,
    space,
    styles,
    vocabulary,
    weighing,
)
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.factual import read_factual


@dataclass(frozen=True)
class SearchHalf:
    header: SearchHeader
    model: Grounded
    phrases: list[str]  # Those whose embeddings are worth shipping.


def header_for(corpus: Corpus, facts: list[list[str]]) -> SearchHeader:
    """The search index keeps the captions' commonest nouns beyond the detector's."""
    uses = Counter(noun for caption in corpus.captions for noun in nouns_of(caption.program))
    others = [noun for noun, _ in uses.most_common() if detector_link(noun, corpus.labels)[0] != "same"]
    stored = [noun for noun in others if lexicon.noun_entry(noun).kind not in vocabulary.UNSEEN_KINDS][:STORED_NOUNS]
    triples = [
        (lexicon.singular(fact[0]), fact[1], lexicon.singular(fact[2]))
        for fact in facts
        if len(fact) == 3 and fact[1] != "is"
    ]
    triples += [triple for caption in corpus.captions for triple in triples_of(caption.program)]
    triples += [triple for triple, photos in relations.action_triples(corpus)[0].items() for _ in photos]
    arguments = {
        "verbs": relations.common_verbs(corpus),
        "anchors": list(corpus.shown),
        "styles": list(styles.listed_styles()),
        "noun_uses": vocabulary.noun_uses(corpus, facts),
        "role_uses": vocabulary.role_uses(triples),
    }
    return SearchHeader(arguments, stored)


@torch.no_grad()
def fit_search_half(folder: Path, factual: Path) -> SearchHalf:
    torch.manual_seed(0)
    corpus, facts = Corpus(folder), [fact for _, facts in read_factual(factual) for fact in facts if all(fact)]
    header = header_for(corpus, facts)
    model, usual = Grounded(**header.arguments), claims.usual_claims(facts)
    space.fit_space(model, corpus)
    held_out = probes.fit_probes(model, corpus)
    classes.fit_classes(model, corpus, held_out)
    nouns.fit_presence(model, nouns.presence_examples(model, corpus, held_out))
    nouns.fit_placing(model, corpus, held_out)
    styles.fit_styles(model, corpus)
    claims.fit_usual(model.usual, usual)
    modifiers.fit_modifiers(model, corpus, facts)
    relations.fit_relations(model, corpus)
    weighing.fit_weighing(model.depiction, *weighing.collect(model, corpus))
    return SearchHalf(header, model, claims.common_phrases(corpus, usual, model.open_nouns.rivals.nouns))
