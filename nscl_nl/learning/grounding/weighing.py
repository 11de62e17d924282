"""Fits how `Depicts` weighs a program's truth against the whole photo's fit to its wording."""

import random
from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid
from torch.utils.data import default_collate

from nscl_nl.concepts.depiction import GIST_FEATURES, Depiction, shape_inputs
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.space import text_vectors
from nscl_nl.executor import Execution
from nscl_nl.learning.descent import minimise
from nscl_nl.learning.grounding.corpus import Corpus, likeliest_program
from nscl_nl.learning.grounding.searches import CAPTION, Searches
from nscl_nl.logspace import NEVER
from nscl_nl.parsers.language import program as p

LISTED, MOST_RIGHT = 64, 6  # Photos for each search. The wrong ones are those that its wording fits best.
PAIRS_OF_A_KIND = 225
LEVEL_WEIGHT = 0.3  # Of the probabilities' own level, against their order.
LOOSE_CAPTIONS = 0.07  # The share of captions that fit their own photo less than closely.
REGION_RIDGE, WEIGHING_RIDGE = 0.03, 0.001  # The second keeps the weights sane for a shape of text that is rare.


class Lists(NamedTuple):
    """S searches, each with a list of photos in which the right ones come first."""

    inputs: Tensor  # [S, LISTED, DEPICTION_FEATURES]
    shapes: Tensor  # [S, SHAPE_FEATURES]
    labels: Tensor  # [S, LISTED]
    ranking_weights: Tensor  # [S]
    wrong_weights: Tensor  # [S]
    is_caption: Tensor  # [S]


class CaptionPairs(NamedTuple):
    """A true and a false caption, each on their one photo."""

    inputs: Tensor  # [pairs, 2, DEPICTION_FEATURES]
    shapes: Tensor  # [pairs, 2, SHAPE_FEATURES]


def _inputs(model: Grounded, corpus: Corpus, node: p.Depicts, photos: list[int]) -> tuple[Tensor, Tensor]:
    batch = corpus.batch(photos)
    model.prepare(batch, [node])
    truth = Execution(model, batch)(node.truth)
    return model.depiction.inputs(model, model.space, model.usual, batch, node, truth), shape_inputs(
        node.truth, batch.labels
    )


def _depicts(model: Grounded, corpus: Corpus, text: str) -> p.Depicts | None:
    program = likeliest_program(text)
    return program if isinstance(program, p.Depicts) and not model.is_only_truth(program, corpus.labels) else None


def _lists(model: Grounded, corpus: Corpus) -> Iterator[Lists]:
    photos, draw = corpus.batch().photo_vectors, random.Random(0)
    hubness = GIST_FEATURES.column(model.depiction.gist, "hubness") * model.space.hubness(photos)
    rare_nouns = [noun for noun in model.open_nouns.rivals.nouns if not corpus.mentions[noun]]
    for search in Searches(corpus, rare_nouns):
        if not (node := _depicts(model, corpus, search.text)):
            continue
        order = (photos @ text_vectors(node.phrase)[:, 0] - hubness).argsort(descending=True).tolist()
        right = draw.sample(sorted(search.right), min(len(search.right), MOST_RIGHT))
        if wrong := [k for k in order if k not in search.right and k not in search.unjudged]:
            listed, labels = [*right, *islice(cycle(wrong), LISTED - len(right))], torch.arange(LISTED) < len(right)
            weights = map(torch.tensor, (search.sort.ranking, search.sort.wrong, search.sort is CAPTION))
            yield Lists(*_inputs(model, corpus, node, listed), labels.float(), *weights)


def _pairs(model: Grounded, corpus: Corpus) -> Iterator[CaptionPairs]:
    """As many of each of SugarCrepe's kinds, repeating those of the rare kinds."""
    pairs = corpus.read("sugarcrepe")
    for kind in sorted({pair["kind"] for pair in pairs}):
        found = []
        for pair in islice((pair for pair in pairs if pair["kind"] == kind), PAIRS_OF_A_KIND):
            true, false = (_depicts(model, corpus, pair[side]) for side in ("caption", "negative"))
            if true and false:
                sides = [_inputs(model, corpus, node, [corpus.numbers[pair["photo"]]]) for node in (true, false)]
                inputs, shapes = zip(*sides, strict=True)
                found.append(CaptionPairs(torch.cat(inputs), torch.stack(shapes)))
        yield from islice(cycle(found), PAIRS_OF_A_KIND)


def collect(model: Grounded, corpus: Corpus) -> tuple[Lists, CaptionPairs]:
    return default_collate(list(_lists(model, corpus))), default_collate(list(_pairs(model, corpus)))


def _only(*names: str) -> Tensor:
    return GIST_FEATURES.weights(**dict.fromkeys(names, 1.0))


def _fit_gist(model: Depiction, lists: Lists) -> None:
    """On captions, which alone have one sure answer. A phrase's level is the same all down its list, so it waits."""
    captions, scale, regions = lists.inputs[lists.is_caption], torch.ones(1), _only("best_region", "mean_region")

    def loss(chosen: Tensor) -> Tensor:
        ranked = (scale * model.gist_logits(captions[chosen])).log_softmax(1)[:, 0]
        return -ranked.mean() + REGION_RIDGE * (regions * model.gist).square().sum()

    hook = model.gist.requires_grad_(True).register_hook(lambda gradient: gradient * (regions + _only("hubness")))
    minimise("Gist", loss, len(captions), [model.gist, scale], steps=300, rate=0.03, decay=0)
    hook.remove()


def fit_weighing(model: Depiction, lists: Lists, pairs: CaptionPairs) -> None:
    _fit_gist(model, lists)

    def loss(chosen: Tensor) -> Tensor:
        logits, right = model.logits(lists.inputs[chosen], lists.shapes[chosen, None]), lists.labels[chosen]
        rights = right.sum(1, keepdim=True).clamp(min=1)
        wrongs = logits.masked_fill(right > 0, 2 * NEVER).logsumexp(1, keepdim=True)
        order = -(logsigmoid(logits - wrongs) * right / rights).sum(1) * lists.ranking_weights[chosen]
        weights = (right + (1 - right) * lists.wrong_weights[chosen, None]) / rights.sqrt()
        level = binary_cross_entropy_with_logits(logits, right, weights, reduction="none").sum(1)
        ridge = sum(each.square().sum() for each in model.weighing.parameters() if each.dim() > 1)
        true, false = model.logits(pairs.inputs, pairs.shapes).unbind(1)
        return (order + LEVEL_WEIGHT * level).mean() - logsigmoid(true - false).mean() + WEIGHING_RIDGE * ridge

    hook = model.gist.register_hook(lambda gradient: gradient * _only("phrase_level"))
    minimise("Weighing", loss, len(lists.labels), [*model.weighing.parameters(), model.gist], 2000, decay=0)
    hook.remove()
    model.close_fit.copy_(model.gist_logits(lists.inputs[lists.is_caption][:, 0]).quantile(LOOSE_CAPTIONS))
