"""`Depicts`: weighs a program's truth with the look of the whole photo, and with how usual its claims are."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, softplus

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts import cues, terms
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.space import Space, prompt, similarities, text_vectors
from nscl_nl.logspace import logit
from nscl_nl.parsers.language import program as p
from nscl_nl.scene import DIMENSIONS

SIZES = (0, 3, 4, 6, 9)
GIST_CUES, DETAIL_CUES, SHAPE_CUES = 5, 13, len(SIZES) + 3

Claim = tuple[str, str, str, str]  # a noun, a verb or a modifier, a preposition and a noun; the last three may be empty


def attribute_claim(word: str, noun: str) -> Claim:
    return prompt(noun), word, "", ""


def relation_claim(subject: str, relation: str, other: str) -> Claim:
    return prompt(subject), *terms.split_relation(relation), prompt(other)


def claim_vectors(claims: Sequence[Claim]) -> Tensor:
    """[claims, 4, D], less the vector of "a", which stands for an empty part."""
    parts = [part or "a" for claim in claims for part in claim]
    return (text_vectors(*parts) - text_vectors("a")).T.view(-1, 4, DIMENSIONS)


def shape_of(truth: p.Node, labels: Sequence[str]) -> Tensor:
    """What the weighing depends on: how much the truth asks for, and how much of that the detector can vouch for."""
    nodes = set(truth.walk())
    size = sum(isinstance(node, p.Filter | p.Related | p.Photo) for node in nodes)
    detected = all(detector_link(noun, labels)[0] == "same" for noun in terms.nouns_of(truth))
    counts = any(isinstance(node, p.Tally) for node in nodes)
    is_action = detected and size == 3 and bool(terms.triples_of(truth))
    return torch.tensor([*(size >= least for least in SIZES), counts, detected, is_action]).float()


class Depiction(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gist = nn.Parameter(torch.tensor([0.5, 0.0, 0.1, 0.1]))  # the weights of all gist cues but the first
        self.details = nn.Parameter(torch.zeros(2, DETAIL_CUES))  # for any truth, and what a long one adds
        self.weighing = nn.Parameter(torch.zeros(SHAPE_CUES, 4))  # from `shape_of` to the weights in `forward`
        # The logit that people would make a claim: high for a man riding a horse, low for a horse riding a man.
        self.usual = nn.Sequential(nn.Flatten(-2), nn.Linear(4 * DIMENSIONS, 64), nn.GELU(), nn.Linear(64, 1))

    def _how_usual(self, claims: Sequence[Claim]) -> float:
        return float(logsigmoid(self.usual(claim_vectors(claims))).sum()) if claims else 0

    def cues(self, space: Space, batch: Batch, node: p.Depicts, noun: Callable[[str], Tensor]) -> Tensor:
        """[B, GIST_CUES + DETAIL_CUES]. `noun` gives each region's log-probability of being a noun."""
        nouns, attributes = terms.nouns_of(node.truth), terms.attributes_of(node.truth)
        triples = terms.triples_of(node.truth)
        # A set keeps only the weaker of a noun and its modifier, so the modifiers' evidence is also summed here.
        looks = torch.zeros(len(batch.scenes), 3)
        for word, name in attributes:
            best = batch.first + batch.pad(noun(name))[:, 1:].argmax(1) + 1
            change, margin = cues.modifier_cues(space, batch, word, name)[:, [1, 4]].T
            looks += torch.stack([change[batch.first], change[best], margin[best].clamp(-2, 1)], 1)
        said = (
            *(len(attributes), len(triples), len(nouns)),
            self._how_usual([attribute_claim(*pair) for pair in attributes]),
            self._how_usual([relation_claim(*triple) for triple in triples]),
        )
        seen = gist_cues(space, batch, node.phrase), looks, _noun_cues(batch, nouns, noun)
        return torch.cat([*seen, torch.tensor(said).expand(len(looks), -1)], 1)

    def gist_logits(self, columns: Tensor) -> Tensor:
        return columns[..., 0] + columns[..., 1:GIST_CUES] @ self.gist

    def forward(self, columns: Tensor, truth: Tensor, shape: Tensor) -> Tensor:
        """A logit. It rises with the log of the truth, so that a missing thing rules a photo out."""
        of_gist, of_odds, of_log, bias = (shape @ self.weighing).unbind(-1)
        return (
            softplus(of_gist - 1) * self.gist_logits(columns)
            + (columns[..., GIST_CUES:] * (shape[..., [0, 2]] @ self.details)).sum(-1)
            + softplus(of_odds - 1) * logit(truth).clamp(min=-2)
            + softplus(of_log - 1) * truth.clamp(min=-10)
            + 3 * bias
        )


def _noun_cues(batch: Batch, nouns: Sequence[str], noun: Callable[[str], Tensor]) -> Tensor:
    """[B, 5]: how surely the nouns are there, and how large; and the largest thing that none of them names."""
    size, sums = boxes.areas(batch.boxes).sqrt() * batch.is_detection, torch.zeros(3, len(batch.scenes))
    unnamed = size * batch.class_scores[:, 0] ** 4
    for name in nouns:
        classes = detector_link(name, batch.labels)[1]
        sums[int(bool(classes))] += batch.pad(noun(name)).amax(1).clamp(min=-5) / 2
        sums[2] += batch.pad(noun(name).exp() * size, 0).amax(1)
        for label in classes:
            unnamed = unnamed * (batch.label_scores(label)[0] < 0.3)
    person = batch.label_scores("person")[0] > 0.5
    return torch.stack([*sums, *(2 * batch.pad(unnamed * kind, 0).amax(1) for kind in (person, ~person))], 1)


def gist_cues(space: Space, batch: Batch, phrase: str) -> Tensor:
    """[B, GIST_CUES]: a phrase's similarity to the photo, the usual levels of both, and its best and mean region's."""
    level = batch.remember("caption level", lambda: space.caption_level(batch.photo_vectors))
    usual = (space.means[1] @ text_vectors(phrase)).expand_as(level)
    regions = similarities(batch, phrase)[:, 0] - 0.1
    best, mean = batch.pad(regions).amax(1), batch.pad(regions, 0).sum(1) / batch.scene_of.bincount()
    return 100 * torch.stack([regions[batch.first], 0.16 - level, -usual, best, mean], 1)
