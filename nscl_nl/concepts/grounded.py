"""The default concepts: any word, from the detector's classes and SigLIP 2's embeddings, calibrated by training."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl.batch import Batch
from nscl_nl.concepts import geometry, modifiers, terms
from nscl_nl.concepts.depiction import Depiction, shape_inputs
from nscl_nl.concepts.detected import DetectedClasses
from nscl_nl.concepts.hosts import host_phrases
from nscl_nl.concepts.nouns import can_count, detector_link
from nscl_nl.concepts.open_nouns import OpenNouns
from nscl_nl.concepts.relations import PLAINLY_HOLDS, Relations, Words, verb_phrases
from nscl_nl.concepts.roles import direction_log_probability
from nscl_nl.concepts.scan import text_scan_vector
from nscl_nl.concepts.space import Space, prompt, similarities, text_vectors
from nscl_nl.concepts.styles import Styles
from nscl_nl.concepts.usual import UsualClaims
from nscl_nl.executor import ANYWHERE
from nscl_nl.logspace import NEVER, log_not, log_of
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import conjuncts
from nscl_nl.perception.settings import ENCODER
from nscl_nl.runtime.cache import converted

UNPLACED = math.log(0.3)  # That a relation holds of a thing whose place is unknown. It is never enough for a match.
BOXED = math.log(0.05)  # A noun whose best region has less than this share of the photo's probability has no place.
ANIMALS_OWN_WAY = 0.3  # Verbs are learned mostly from people. A dog may catch what is near it in a way of its own.
NAMING_SHARPNESS = 2.0  # From standard scores to logits over the names of an attribute's values.
AGREEMENT_POWER = 3  # Makes "the same colour" need more than a shared second guess.
VALUES = {  # What "the same ..." compares.
    "colour": modifiers.BASIC_COLOURS,
    "material": ("wood", "metal", "plastic", "glass", "fabric", "stone", "paper", "ceramic", "leather"),
    "shape": ("round", "square", "rectangular", "triangular", "cylindrical"),
}


def phrases_for(program: p.Node, labels: Sequence[str]) -> list[str]:
    """Most of what scoring a program will encode. That is faster all at once than one by one."""
    phrases = [phrase for noun in _scored_nouns(program, labels) for phrase in (prompt(noun), *host_phrases(noun))]
    for word, noun in terms.attributes_of(program):
        phrases += modifiers.attribute_phrases(word, noun)
    for _, relation, other in terms.triples_of(program):
        if verb := terms.split_relation(relation)[0]:
            phrases += [verb, *verb_phrases(relation, other)]
    return phrases


def _scored_nouns(program: p.Node, labels: Sequence[str]) -> list[str]:
    """A program's nouns, and the detector's classes that they are scored through."""
    nouns: list[str] = []
    for noun in terms.nouns_of(program):
        link, classes = detector_link(noun, labels)
        nouns += classes if link == "same" else [lexicon.singular(noun.lower()), *classes]
    return nouns


class Grounded(nn.Module):
    """The arguments are what training counted. `Relations`, `Probes`, `Styles`, `Rivals` and `roles` describe them."""

    def __init__(
        self,
        verbs: Sequence[str],
        anchors: Sequence[str],
        styles: Sequence[str],
        noun_uses: Mapping[str, int],
        role_uses: Mapping[str, int],
    ) -> None:
        super().__init__()
        self.space, self.classes, self.open_nouns = Space(), DetectedClasses(), OpenNouns(anchors, noun_uses)
        self.modifiers, self.relations, self.depiction = modifiers.Modifiers(), Relations(verbs), Depiction()
        self.styles, self.usual, self.role_uses = Styles(styles), UsualClaims(), role_uses

    # What the search index asks.

    def stored_name(self, noun: str, labels: Sequence[str]) -> str:
        link, classes = detector_link(noun, labels)
        return classes[0] if link == "same" else noun

    def counted_name(self, noun: str, labels: Sequence[str]) -> str:
        link, classes = detector_link(noun, labels)
        return classes[0] if link in ("same", "narrower") else noun

    def is_only_truth(self, node: p.Depicts, labels: Sequence[str]) -> bool:
        return terms.is_plain(node.truth, labels)

    def scan_vector(self, program: p.Truth, labels: Sequence[str]) -> np.ndarray | None:
        return text_scan_vector(program, phrases_for(program, labels))

    def warm_up(self) -> None:
        converted("text", ENCODER)

    def prepare(self, batch: Batch, programs: Sequence[p.Node]) -> None:
        if nouns := [noun for program in programs for noun in _scored_nouns(program, batch.labels)]:
            similarities(batch, *(phrase for program in programs for phrase in phrases_for(program, batch.labels)))
            self.open_nouns.probes.logits(self.space, batch, *nouns)

    # What the executor asks.

    def can_count(self, noun: str, labels: Sequence[str]) -> bool:
        return can_count(noun, labels)

    def detected(self, batch: Batch, label: str) -> Tensor:
        if not batch.profile.is_calibrated:
            return batch.remember(("class", label), lambda: batch.plainly_detected(label))
        return batch.remember(("class", label), lambda: self.classes(self.space, self.open_nouns.probes, batch, label))

    def _noun(self, batch: Batch, noun: str) -> Tensor:
        link, classes = detector_link(noun, batch.labels)
        if link == "same":
            return self.detected(batch, classes[0])
        if not link:
            return self.open_nouns(self.space, batch, noun)
        detected = torch.stack([self.detected(batch, label) for label in classes]).amax(0)
        # The embeddings add what the detector has no class for (a monkey, for "animal") or has missed.
        undetected = log_not(batch.best(detected))
        if link == "broader":
            missed = self.open_nouns(self.space, batch, noun) + undetected
            return torch.maximum(detected, missed.masked_fill(batch.is_detection, NEVER))
        kind = self.modifiers.kind(self.space, self.open_nouns, batch, noun, classes[0])
        narrowed = detected + _bound_to(batch, detected, kind)
        if classes == ("person",):  # A detector hardly ever misses a person whose kind could be told.
            return narrowed
        missed = self.open_nouns.shown(self.space, batch, noun)[batch.scene_of] + undetected
        return torch.maximum(narrowed, missed.masked_fill(~batch.is_photo, NEVER))

    def _attribute(self, batch: Batch, word: str, noun: str) -> Tensor:
        fits = self.modifiers.attribute(self.space, self.usual, batch, word, noun)
        return _bound_to(batch, self.concept(batch, noun, None), fits)

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        word = word.lower()
        if word in geometry.PLACES:
            return logsigmoid(geometry.PLACES[word](batch.boxes)).masked_fill(batch.is_photo, NEVER)
        is_noun = detector_link(word, batch.labels)[0] and not lexicon.is_colour(word)
        if noun is None or is_noun or lexicon.is_modifier(noun):
            return batch.remember(("noun", word), lambda: self._noun(batch, word))
        return batch.remember(("fits", word, noun), lambda: self._attribute(batch, word, noun))

    def _direction(self, words: Words) -> float:
        subject, relation, other = words
        return direction_log_probability(self.role_uses, subject, relation, other) if subject and other else 0

    def relation(self, batch: Batch, words: Words, first: Tensor, second: Tensor) -> Tensor:
        verb, preposition = terms.split_relation(words[1])
        pairs = geometry.Pairs(batch.boxes[first], batch.boxes[second])
        both_detected = batch.is_detection[first] & batch.is_detection[second]
        if preposition in geometry.EXACT and not (verb and preposition == "with"):
            holds = logsigmoid(geometry.EXACT[preposition](pairs))
            if verb:  # In "flying above", the verb describes the subject.
                holds = holds + self.concept(batch, words[1].split()[0], words[0] or "thing")[first]
        else:
            holds = logsigmoid(self.relations(self.relations.inputs(self.space, batch, words, first, second, pairs)))
            if not verb:
                holds = (holds - PLAINLY_HOLDS).clamp(max=0)
            elif lexicon.noun_entry(words[0] or "thing").kind == "animal":
                own_way = ANIMALS_OWN_WAY * pairs.within(geometry.NEAR).sigmoid()
                holds = log_of(own_way + (1 - own_way) * holds.exp())
            holds = holds + self._direction(words)
        if preposition == "in":
            holds = holds + _contained(pairs, words, batch.is_detection[first]) * batch.is_detection[second]
        unplaced = (batch.is_photo[first] | batch.is_photo[second]) & (words[1] not in ANYWHERE)
        return (holds + logsigmoid(pairs.distinct) * both_detected).masked_fill(unplaced, UNPLACED)

    def same(self, batch: Batch, attribute: str, first: Tensor, second: Tensor) -> Tensor:
        pairs = geometry.Pairs(batch.boxes[first], batch.boxes[second])
        if attribute == "size":
            return logsigmoid(pairs.same_size) + logsigmoid(pairs.distinct)
        values = self.name(batch, attribute, None, VALUES.get(attribute) or [label for label in batch.labels if label])
        agreement = torch.cosine_similarity(values[first].exp(), values[second].exp()) ** AGREEMENT_POWER
        return log_of(agreement) + logsigmoid(pairs.distinct)

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        text = text_vectors(*candidates)
        return (NAMING_SHARPNESS * self.space.standard(batch.project(text), text, batch.is_photo)).log_softmax(1)

    def photo(self, batch: Batch, phrase: str) -> Tensor:
        return self.styles(self.space, batch, phrase)

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        if self.is_only_truth(node, batch.labels):
            return truth
        inputs = self.depiction.inputs(self, self.space, self.usual, batch, node, truth)
        styles = [self.photo(batch, part.phrase) for part in conjuncts(node.truth) if isinstance(part, p.Photo)]
        weighed = self.depiction(inputs, shape_inputs(node.truth, batch.labels), node, styles)
        # The wording's embedding is much the same both ways round, so it must not overrule the direction. In a longer
        # text, though, a relation that seems reversed has more likely been hung on the wrong noun.
        triples = terms.triples_of(node.truth)
        return weighed + sum(map(self._direction, triples)) / max(len(triples), 1) ** 2


def _contained(pairs: geometry.Pairs, words: Words, is_detected: Tensor) -> Tensor:
    """[P] log-probabilities of what "in" asks of a subject's box, where the container has a box of its own.

    Captions mostly use "in" for settings, so the learned meaning alone is little more than "near".
    """
    subject, _, container = words
    kind, holds = lexicon.noun_entry(container or "thing").kind, torch.zeros(len(is_detected))
    if kind == "clothing":
        return holds
    holds += logsigmoid(pairs.fits_inside) * is_detected
    if kind != "seat":  # Legs hang out of a chair.
        holds += logsigmoid(pairs.rests_inside) * is_detected
    # Flowers may stand out of their vase, but an unnamed thing must be seen inside.
    return holds if subject else holds + log_of(pairs.inside)


def _bound_to(batch: Batch, named: Tensor, fits: Tensor) -> Tensor:
    """A modifier's scores [R], in which the whole photo fits only as well as a region of the noun `named` does.

    Otherwise a blue sea would make any umbrella blue. The photo keeps its own score where the noun has no place.
    """
    regions = named.masked_fill(batch.is_photo, 2 * NEVER)
    best = batch.best(regions)
    bound = batch.best((regions - best + fits).masked_fill(batch.is_photo, NEVER))
    return torch.where(batch.is_photo & (best > named + BOXED), bound, fits)
