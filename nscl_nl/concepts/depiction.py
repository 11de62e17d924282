"""`Depicts`: weighs a program's truth with the whole photo's fit to its wording, and with how usual its claims are.

A truth multiplies all its doubts, so each true detail that is hard to see lowers it. The network here sees the
weakest claim of each sort and the length of the text too, and learns how much one doubt among many should cost.
A long description nearly always has a word that is misread or a detail that is missed, so there a close enough fit of
the wording is a weak match by itself.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, softplus

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts import modifiers, terms
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.geometry import Edge
from nscl_nl.concepts.networks import network
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.open_nouns import best_region
from nscl_nl.concepts.space import LOGIT_SCALE, Space, similarities, text_vectors
from nscl_nl.concepts.usual import UsualClaims, attribute_claim, relation_claim
from nscl_nl.concepts.whitening import PHOTOS
from nscl_nl.executor import Concepts
from nscl_nl.logspace import log_not, logit
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p

# The fit of the wording to the photo. The first has a weight of 1, and the others correct it.
GIST_FEATURES = Features("similarity", "hubness", "phrase_level", "best_region", "mean_region")
# Log-probabilities of a truth and its parts. A photo never scores lower for a rise in one of these.
EVIDENCE_FEATURES = Features(
    *("truth", "truth_odds", "weakest_class", "classes", "weakest_noun", "nouns", "weakest_colour", "attributes"),
    "relations",
)
DETAIL_FEATURES = Features(
    *("photo_contrast", "region_contrast", "over_alternatives", "named_size", "unnamed_person", "unnamed_thing"),
    *("usual_attributes", "usual_relations"),
)
# What the text asks for, on which the weights of all the above depend.
SHAPE_FEATURES = Features("length", "share_detected", "attributes", "relations", "has_verb", "has_count")
DEPICTION_FEATURES = Features(
    *(f"gist_{name}" for name in GIST_FEATURES.names),
    *(f"evidence_{name}" for name in EVIDENCE_FEATURES.names),
    *DETAIL_FEATURES.names,
)

USUAL_SIMILARITY, USUAL_HUBNESS = 0.1, 0.16  # These only centre the features.
FLOOR = -10.0  # Below this log-probability, a thing is equally absent.
STARTING_SHIFT, BIAS_SCALE = 2.0, 3.0  # The weights start small, and the bias can move fast.
SURE_POWER = 4  # A detector's score to this power is about the chance that its box is real.
NAMED, PERSON = 0.3, 0.5  # The detector's scores from which a box counts as a named class, and as a person.
ALTERNATIVES_RANGE = -2, 1
# A fit of the wording alone gives at most `WEAK_MATCH`, and gives a match from `close_fit` on.
WEAK_MATCH, AT_CLOSE_FIT, FIT_SHARPNESS = math.log(0.5), 1.4, 2.0
# In a description such a fit stands in for any detail. In a terse text it stands in only for a verb: a doubt of a
# thing, an attribute or a style counts against the fit with this weight, and no fit makes up for one that is ruled out.
DESCRIPTION_WORDS, DOUBTED_THING, RULED_OUT = 9, 0.5, math.log(0.04)
THINGS = Features("evidence_weakest_class", "evidence_weakest_noun", "evidence_attributes")
# The weighing is fitted on captions above all, which forgive a missed detail. In a terse text each word is meant, so
# its score is the geometric mean of the weighing and the truth. The truth's share falls to none for a wordy one.
TERSE_WORDS, WORDY, TRUTH_SHARE = 6, 8, 0.5
# A truth multiplies its doubts. So a short text gains this chance where each of its parts is about a match by itself.
PART_HOLDS, ALL_PARTS_HOLD = Edge(0.35, 0.03), 0.25
PARTS = Features(*THINGS.names, "evidence_weakest_colour", "evidence_relations")
USUAL_LENGTH = 1.5  # The log of the number of terms in a caption.


def shape_inputs(truth: p.Node, labels: Sequence[str]) -> Tensor:
    """[SHAPE_FEATURES]."""
    nodes, nouns, triples = set(truth.walk()), terms.nouns_of(truth), terms.triples_of(truth)
    detected = [detector_link(noun, labels)[0] in ("same", "narrower") for noun in nouns]
    return SHAPE_FEATURES.stack(
        length=math.log(max(sum(isinstance(node, p.Filter | p.Related | p.Photo) for node in nodes), 1)) - USUAL_LENGTH,
        share_detected=sum(detected) / max(len(nouns), 1),
        attributes=math.log1p(len(terms.attributes_of(truth))),
        relations=math.log1p(len(triples)),
        has_verb=any(terms.split_relation(relation)[0] for _, relation, _ in triples),
        has_count=any(isinstance(node, p.Tally) for node in nodes),
    )


def gist_columns(space: Space, batch: Batch, phrase: str) -> dict[str, Tensor]:
    regions = similarities(batch, phrase)[:, 0] - USUAL_SIMILARITY
    columns = {
        "similarity": regions[batch.first],
        "hubness": USUAL_HUBNESS - batch.remember("hubness", lambda: space.hubness(batch.photo_vectors)),
        "phrase_level": -(space.means[PHOTOS] @ text_vectors(phrase)),
        "best_region": batch.pad(regions).amax(1),
        "mean_region": batch.pad(regions, 0).sum(1) / batch.scene_of.bincount(),
    }
    return {f"gist_{name}": LOGIT_SCALE * values for name, values in columns.items()}


def _evidence_columns(concepts: Concepts, batch: Batch, node: p.Node, truth: Tensor) -> dict[str, Tensor]:
    certain = torch.zeros(len(batch.scenes))
    classes, nouns, colours, attributes = ([certain] for _ in range(4))
    for noun in terms.nouns_of(node):
        there = batch.pad(concepts.concept(batch, noun, None)).amax(1).clamp(min=FLOOR)
        if detector_link(noun, batch.labels)[0] in ("same", "narrower"):
            classes.append(there)
        elif lexicon.noun_entry(noun).kind != "idea":  # "Front" and "day" cannot be seen as things are.
            nouns.append(there)
    for word, noun in terms.attributes_of(node):
        attributes.append(concepts.concept(batch, word, noun)[batch.first].clamp(min=FLOOR))
        if lexicon.is_colour(word.split()[-1]):
            colours.append(attributes[-1])
    parts = torch.stack([*classes, *nouns, *attributes]).sum(0)
    columns = {
        "truth": truth.clamp(min=FLOOR),
        "truth_odds": logit(truth).clamp(min=-2),
        "weakest_class": torch.stack(classes).amin(0),
        "classes": torch.stack(classes).sum(0),
        "weakest_noun": torch.stack(nouns).amin(0),
        "nouns": torch.stack(nouns).sum(0),
        "weakest_colour": torch.stack(colours).amin(0),
        "attributes": torch.stack(attributes).sum(0) / max(len(attributes) - 1, 1),
        "relations": (truth - parts).clamp(FLOOR / 2, 0),  # The doubt that the parts alone do not explain.
    }
    return {f"evidence_{name}": values for name, values in columns.items()}


def _contrast_columns(concepts: Concepts, space: Space, batch: Batch, node: p.Node) -> dict[str, Tensor]:
    """The mean of the attributes' own features. They tell apart photos in which every attribute is likely."""
    columns, attributes = torch.zeros(3, len(batch.scenes)), terms.attributes_of(node)
    for word, noun in attributes:
        own = modifiers.contrast_columns(space, batch, modifiers.attribute_phrases(word, noun))
        contrast, margin = own["standard_contrast"], own["over_alternatives"].clamp(*ALTERNATIVES_RANGE)
        best = best_region(batch, concepts.concept(batch, noun, None))
        columns += torch.stack([contrast[batch.first], contrast[best], margin[best]]) / len(attributes)
    return dict(zip(("photo_contrast", "region_contrast", "over_alternatives"), columns, strict=True))


def _salience_columns(concepts: Concepts, batch: Batch, node: p.Node) -> dict[str, Tensor]:
    """How large the named things are, and the largest thing that is not named. People describe what stands out."""
    size, named_size = boxes.areas(batch.boxes).sqrt() * batch.is_detection, torch.zeros(len(batch.scenes))
    unnamed = 2 * size * batch.class_scores[:, 0] ** SURE_POWER
    for noun in terms.nouns_of(node):
        named_size += batch.pad(concepts.concept(batch, noun, None).exp() * size, 0).amax(1)
        for label in detector_link(noun, batch.labels)[1]:
            unnamed = unnamed * (batch.label_scores(label)[0] < NAMED)
    is_person = batch.label_scores("person")[0] > PERSON
    return {
        "named_size": named_size,
        "unnamed_person": batch.pad(unnamed * is_person, 0).amax(1),
        "unnamed_thing": batch.pad(unnamed * ~is_person, 0).amax(1),
    }


class Depiction(nn.Module):
    close_fit: Tensor  # The gist logit that nearly every caption reaches on its own photo.

    def __init__(self) -> None:
        super().__init__()
        self.features, self.shape_features = DEPICTION_FEATURES, SHAPE_FEATURES
        self.gist = nn.Parameter(GIST_FEATURES.weights(similarity=1, hubness=0.5, best_region=0.1, mean_region=0.1))
        self.register_buffer("close_fit", torch.zeros(()))
        # From the text's shape to the weights of the gist, of each piece of evidence and of each detail, and a bias.
        self.weighing = network(len(SHAPE_FEATURES), 1 + len(EVIDENCE_FEATURES) + len(DETAIL_FEATURES) + 1)

    def inputs(
        self, concepts: Concepts, space: Space, usual: UsualClaims, batch: Batch, node: p.Depicts, truth: Tensor
    ) -> Tensor:
        """[B, DEPICTION_FEATURES], given the log-probability of the node's own truth."""
        return DEPICTION_FEATURES.stack(
            **gist_columns(space, batch, node.phrase),
            **_evidence_columns(concepts, batch, node.truth, truth),
            **_contrast_columns(concepts, space, batch, node.truth),
            **_salience_columns(concepts, batch, node.truth),
            usual_attributes=usual.log_probability(
                [attribute_claim(*pair) for pair in terms.attributes_of(node.truth)]
            ),
            usual_relations=usual.log_probability([relation_claim(*triple) for triple in terms.triples_of(node.truth)]),
        )

    def gist_logits(self, inputs: Tensor) -> Tensor:
        return inputs[..., : len(GIST_FEATURES)] @ self.gist

    def logits(self, inputs: Tensor, shape: Tensor) -> Tensor:
        """[...], from inputs [..., DEPICTION_FEATURES] and a shape that broadcasts to them."""
        _, evidence, details = inputs.split([len(GIST_FEATURES), len(EVIDENCE_FEATURES), len(DETAIL_FEATURES)], -1)
        softened = evidence.sign() * evidence.abs().log1p()  # Parts are misjudged more often than they say.
        rising = torch.cat([self.gist_logits(inputs)[..., None], softened], -1)
        of_rising, of_details, bias = self.weighing(shape).split([rising.shape[-1], len(DETAIL_FEATURES), 1], -1)
        weighed = (softplus(of_rising - STARTING_SHIFT) * rising).sum(-1) + (of_details * details).sum(-1)
        return weighed + BIAS_SCALE * bias[..., 0]

    def forward(self, inputs: Tensor, shape: Tensor, node: p.Depicts, styles: Sequence[Tensor]) -> Tensor:
        """[B] log-probabilities. `styles` are those of the styles that the node names."""
        words = len(node.phrase.split())
        terseness = _terseness(words, DESCRIPTION_WORDS)
        weakest = torch.stack([*DEPICTION_FEATURES.select(inputs, THINGS).unbind(-1), *styles]).amin(0)
        colour = DEPICTION_FEATURES.column(inputs, "evidence_weakest_colour")
        beyond = self.gist_logits(inputs) - self.close_fit + colour + terseness * DOUBTED_THING * weakest
        by_fit = WEAK_MATCH + logsigmoid(AT_CLOSE_FIT + FIT_SHARPNESS * beyond)
        weighed = logsigmoid(self.logits(inputs, shape))
        if words < DESCRIPTION_WORDS:
            weighed = _for_short_text(weighed, inputs, words)
        lost = (weakest - RULED_OUT).clamp(max=0)
        if terms.places_things(node.truth):  # The fit cannot tell a cup on a table from a table on a cup.
            lost = lost + DEPICTION_FEATURES.column(inputs, "evidence_relations")
        return torch.maximum(weighed, by_fit + terseness * lost)


def _terseness(words: int, none_from: int) -> float:
    """1 for a terse text, falling evenly to 0."""
    return min(max((none_from - words) / (none_from - TERSE_WORDS), 0), 1)


def _for_short_text(weighed: Tensor, inputs: Tensor, words: int) -> Tensor:
    share = TRUTH_SHARE * _terseness(words, WORDY)
    blended = torch.lerp(weighed, DEPICTION_FEATURES.column(inputs, "evidence_truth"), share)
    weakest = DEPICTION_FEATURES.select(inputs, PARTS).amin(-1).exp()
    by_parts = math.log(ALL_PARTS_HOLD) + logsigmoid(PART_HOLDS.above(weakest))
    return torch.logaddexp(blended + log_not(by_parts), by_parts)
