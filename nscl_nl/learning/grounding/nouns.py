"""Fits whether a photo shows a noun beyond the detector's, and where it is."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.hosts import host_of, host_phrases
from nscl_nl.concepts.open_nouns import COMMON_USES, HOPELESS, SCREENING_FEATURES, OpenNouns
from nscl_nl.concepts.space import prompt, similarities
from nscl_nl.learning.descent import cross_entropy, minimise
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.learning.grounding.probes import SMALL_ONES, HeldOut
from nscl_nl.learning.grounding.reporting import ReportingRates, reported_loss
from nscl_nl.parsers import lexicon

LIKELIEST, OTHERS = (
    48,
    32,
)  # Of the photos without a noun: the likeliest are all kept, and a sample stands for the rest.
NOUNS_AT_ONCE = 128
# The reporting rates were measured on everyday things. Writers pass over a piano less often than a chair, so a
# noun's rate is raised to this power. It sets the balance of false matches and misses for uncommon nouns. A detail of
# something else, such as a beard or that a road is of dirt, is passed over however uncommon it is.
NOTABLE = 0.45
PROMINENT_WRITERS = 2  # A photo is of a thing if this many of its captions name it.
LABELLED_WEIGHT = 3.0  # Of a noun with full labels, against one that only captions speak of.
ON_THE_THING, PLACED_WEIGHT = 0.5, 6.0  # The share of a region that must lie in a true box, and the weight of one.
SAME_THING = 0.4  # The overlap that a detection needs instead, since a box inside a thing is of something else.


def _sample(likeness: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Some photos, and how many each stands for."""
    absent = (labels == 0).nonzero()[:, 0]
    absent = absent[likeness[absent].argsort(descending=True)]
    kept, rest = torch.cat([(labels == 1).nonzero()[:, 0], absent[:LIKELIEST]]), absent[LIKELIEST:]
    drawn = rest[torch.randperm(len(rest))[:OTHERS]]
    return torch.cat([kept, drawn]), torch.tensor([1.0] * len(kept) + [len(rest) / max(len(drawn), 1)] * len(drawn))


def _as_new_word(model: Grounded, held_out: HeldOut, noun: str) -> OpenNouns:
    """The model as it would be had the noun no labels."""
    nouns = copy(model.open_nouns)
    nouns._modules = nouns._modules | {"probes": held_out.words.get(noun, nouns.probes)}
    return nouns


class Examples(NamedTuple):
    """Of pairs of a noun and a photo."""

    inputs: Tensor
    margins: Tensor
    labels: Tensor
    weights: Tensor
    rates: Tensor  # At which the labels are reported.
    is_rare: Tensor
    is_prominent: Tensor


def _noun_examples(model: Grounded, corpus: Corpus, whole: Batch, nouns: OpenNouns, noun: str, rate: float) -> Examples:
    writers, is_labelled = corpus.writers(noun), noun in corpus.shown
    labels = corpus.shown[noun] if is_labelled else writers.clamp(max=1)
    inputs, best = nouns.screening_inputs(model.space, whole, noun)
    likeness = SCREENING_FEATURES.column(inputs, "photo_lead") + SCREENING_FEATURES.column(inputs, "best_lead")
    photos, weights = _sample(likeness, labels)
    if is_labelled:
        weights = LABELLED_WEIGHT * weights * torch.where(labels[photos] == 1, SMALL_ONES, 1)
    return Examples(
        inputs[photos],
        nouns.margin_inputs(whole, noun, best[photos]),
        labels[photos],
        weights,
        torch.full(photos.shape, 1.0 if is_labelled else rate),
        torch.full(photos.shape, nouns.rivals.uses.get(noun, 0) < COMMON_USES),
        (writers[photos] >= PROMINENT_WRITERS).float(),
    )


def presence_examples(model: Grounded, corpus: Corpus, held_out: HeldOut) -> Iterator[Examples]:
    rate_of, probes, whole = ReportingRates(corpus), model.open_nouns.probes, corpus.batch()
    every = dict.fromkeys([*corpus.shown, *corpus.nouns, *model.open_nouns.rivals.nouns])
    # Kinds of people are told apart by `Modifiers`, and captions name any one person in a dozen ways.
    nouns = [noun for noun in every if lexicon.noun_entry(noun).kind != "person"]
    for group in (nouns[start : start + NOUNS_AT_ONCE] for start in range(0, len(nouns), NOUNS_AT_ONCE)):
        for kept in ("similarities", (probes, "logits")):  # Those of all the nouns would fill the memory.
            whole.remember(kept, dict).clear()
        similarities(whole, *(phrase for noun in group for phrase in (prompt(noun), *host_phrases(noun))))
        probes.logits(model.space, whole, *group)
        for noun in group:
            rate = rate_of(corpus.mentions[noun].values()) ** (1 if host_of(noun) else NOTABLE)
            yield _noun_examples(model, corpus, whole, _as_new_word(model, held_out, noun), noun, rate)


def fit_presence(model: Grounded, examples: Iterable[Examples]) -> None:
    nouns, each = model.open_nouns, Examples(*map(torch.cat, zip(*examples, strict=True)))

    def fit(name: str, network: nn.Module, inputs: Tensor, labels: Tensor, rates: Tensor, kept: Tensor) -> None:
        inputs, labels, rates, weights = inputs[kept], labels[kept], rates[kept], each.weights[kept]

        def loss(chosen: Tensor) -> Tensor:
            log_p = logsigmoid(network(inputs[chosen])[:, 0])
            return (reported_loss(log_p, labels[chosen], rates[chosen]) * weights[chosen]).mean()

        minimise(name, loss, len(inputs), network.parameters(), steps=2000, decay=0.05, size=2048)

    fit("Screening nouns", nouns.screening, each.inputs, each.labels, each.rates, each.weights > 0)
    hopeful = each.is_rare & (nouns.screening(each.inputs)[:, 0] > HOPELESS)
    with_margins = torch.cat([each.inputs, each.margins], 1)
    fit("Nouns against rivals", nouns.against_rivals, with_margins, each.labels, each.rates, hopeful)
    fit("Prominence", nouns.prominence, each.inputs, each.is_prominent, torch.ones_like(each.rates), each.labels == 1)


def fit_placing(model: Grounded, corpus: Corpus, held_out: HeldOut) -> None:
    """On the detector's classes, which have true boxes, treated as new words."""
    examples = []
    for noun, true in corpus.boxes.items():
        if noun not in corpus.shown or noun == "person":
            continue
        photos = (corpus.shown[noun] == 1).nonzero()[:, 0].tolist()
        batch = corpus.batch(photos)
        inputs = _as_new_word(model, held_out, noun).placing_inputs(model.space, batch, noun)
        for at, photo in enumerate(photos):
            rows = ((batch.scene_of == at) & ~batch.is_photo).nonzero()[:, 0]
            is_inside = boxes.shares_inside(batch.boxes[rows, None], true[photo]).amax(1) >= ON_THE_THING
            is_same = boxes.pairwise_ious(batch.boxes[rows], true[photo]).amax(1) >= SAME_THING
            examples.append((inputs[rows], (is_same | (is_inside & batch.is_segment[rows])).float()))
    inputs, labels = map(torch.cat, zip(*examples, strict=True))

    def loss(chosen: Tensor) -> Tensor:
        each = cross_entropy(logsigmoid(model.open_nouns.placing(inputs[chosen])[:, 0]), labels[chosen])
        return (each * torch.where(labels[chosen] == 1, PLACED_WEIGHT, 1)).mean()

    minimise("Placing nouns", loss, len(inputs), model.open_nouns.placing.parameters(), 1000, decay=0.1, size=1024)
