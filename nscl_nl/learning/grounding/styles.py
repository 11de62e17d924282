"""Fits whether a whole photo is of a style: the listed styles from their descriptions, and any other from captions."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, normalize

from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.space import prompt, text_vectors
from nscl_nl.concepts.styles import style_inputs
from nscl_nl.learning.descent import minimise
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.learning.grounding.reporting import ReportingRates, reported_loss
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.tables import table

# A description is averaged over these, which leaves its style and cancels its subject.
SUBJECTS = ("a person", "people", "a dog", "food", "a street", "a room", "a car", "a landscape")
STYLE_WEIGHT = 3.0  # Of a style that captions name, against a noun that stands in for one.


def listed_styles() -> dict[str, list[str]]:
    """Each phrase of `data/styles.tsv`, with its other columns."""
    return {phrase: rest for phrase, *rest in table("styles", Path(__file__).parent / "data")}


def _embeddings(descriptions: str) -> Tensor:
    """[descriptions, D]."""
    means = [text_vectors(*map(each.format, SUBJECTS)).mean(1) for each in descriptions.split(",")]
    return normalize(torch.stack(means))


def _fit_listed(model: Grounded, corpus: Corpus) -> None:
    styles, whole = model.styles, corpus.batch()
    for phrase, (share, descriptions, opposites) in listed_styles().items():
        style, opposed = styles.listed[phrase], _embeddings(opposites)
        styles.described[style] = _embeddings(descriptions).mean(0)
        styles.opposed[style, : len(opposed)] = opposed
        styles.even_margins[style] = styles.margins(whole, style).quantile(1 - float(share))


def _fit_others(model: Grounded, corpus: Corpus) -> None:
    """On the styles that captions name, and on their nouns for things that fill a photo, such as a beach or rain."""
    styles = {
        node.phrase for caption in corpus.captions for node in caption.program.walk() if isinstance(node, p.Photo)
    }
    settings = [noun for noun in corpus.nouns if lexicon.noun_entry(noun).kind == "place"]
    phrases = {style: (style, STYLE_WEIGHT) for style in sorted(styles)} | {n: (prompt(n), 1.0) for n in settings}
    rate_of, whole, examples = ReportingRates(corpus), corpus.batch(), []
    for said, (phrase, weight) in phrases.items():
        labels, rate = corpus.writers(said).clamp(max=1), rate_of(corpus.mentions[said].values())
        examples.append(
            (style_inputs(model.space, whole, phrase), labels, *(torch.full_like(labels, x) for x in (rate, weight)))
        )
    inputs, labels, rates, weights = map(torch.cat, zip(*examples, strict=True))

    def loss(chosen: Tensor) -> Tensor:
        log_p = logsigmoid(model.styles.linear(inputs[chosen])[:, 0])
        return (reported_loss(log_p, labels[chosen], rates[chosen]) * weights[chosen]).mean()

    minimise("Styles", loss, len(inputs), model.styles.parameters(), steps=1000, rate=0.1, decay=0, size=8192)


def fit_styles(model: Grounded, corpus: Corpus) -> None:
    _fit_listed(model, corpus)
    _fit_others(model, corpus)
