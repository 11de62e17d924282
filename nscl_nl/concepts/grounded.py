"""The default concepts: any word, from the detector's classes and SigLIP 2's text vectors, calibrated by training."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts import cues, geometry
from nscl_nl.concepts.cues import PROBED
from nscl_nl.concepts.depiction import Depiction, shape_of
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.scan import text_scan_vector
from nscl_nl.concepts.space import AXES, Space, similarities, text_vectors
from nscl_nl.concepts.terms import is_plain, split_relation
from nscl_nl.executor import ANYWHERE
from nscl_nl.logspace import NEVER, log_not, log_of, logit
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.perception.settings import ENCODER
from nscl_nl.runtime.cache import converted
from nscl_nl.scene import DIMENSIONS

NOTICED = 0.01  # of the frame: in counts and relations, a smaller thing's odds fall in step with its area
SURPLUS_SHARE = 0.7  # of the photo's lead over its best box, which goes to all its boxes
RELATION_WIDTH = 24
SUREST_RELATION = 5.0  # as a logit, so that boxes alone never outweigh everything that is learned
# A preposition that is this likely simply holds. Such pairs then rank by their two objects alone, as the index does,
# so that a search of a million photos can stop after a few.
SURE = math.log(0.9)
UNPLACED = math.log(0.3)  # that a relation holds of a thing whose place is unknown; never enough for a match
VALUES = {  # what "the same ..." compares
    "colour": cues.BASIC_COLOURS,
    "material": ("wood", "metal", "plastic", "glass", "fabric", "stone", "paper", "ceramic", "leather"),
    "shape": ("round", "square", "rectangular", "triangular", "cylindrical"),
}


def network(inputs: int, outputs: int = 1, width: int = 32) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Linear(width, outputs)
    )


class Grounded(nn.Module):
    def __init__(self, verbs: Sequence[str]) -> None:
        super().__init__()
        self.verbs = {verb: k for k, verb in enumerate(verbs, 2)}  # 0 is no verb, and 1 any other verb
        self.space = Space()
        self.probes = nn.Parameter(torch.zeros(len(PROBED), 2, DIMENSIONS + 1))  # for a region and a photo, with biases
        self.habits = nn.Parameter(torch.zeros(len(PROBED) + 1, 3))
        self.classes = network(cues.CLASS_CUES + 2)
        self.words, self.modifiers = network(cues.WORD_CUES), network(cues.MODIFIER_CUES)
        self.layouts = network(geometry.FEATURES + 3, RELATION_WIDTH)
        self.preposition_vectors = nn.Parameter(torch.zeros(len(geometry.STARTS), RELATION_WIDTH))
        self.verb_vectors = nn.Parameter(torch.zeros(len(verbs) + 2, RELATION_WIDTH))
        self.actions = nn.Parameter(torch.zeros(cues.ACTION_CUES))
        self.verb_looks = nn.Parameter(torch.zeros(len(verbs) + 2, 2 * AXES))  # of a verb's subject and its object
        self.depiction = Depiction()

    def stored_name(self, noun: str, labels: Sequence[str]) -> str:
        link, classes = detector_link(noun, labels)
        return classes[0] if link == "same" else noun

    def counted_name(self, noun: str, labels: Sequence[str]) -> str:
        link, classes = detector_link(noun, labels)
        return classes[0] if link in ("same", "narrower") else noun

    def is_only_truth(self, node: p.Depicts, labels: Sequence[str]) -> bool:
        return is_plain(node.truth, labels)

    def scan_vector(self, program: p.Truth, labels: Sequence[str]) -> np.ndarray | None:
        return text_scan_vector(program, cues.phrases_for(program, labels))

    def warm_up(self) -> None:
        converted("text", ENCODER)

    def prepare(self, batch: Batch, programs: Sequence[p.Node]) -> None:
        if phrases := [phrase for program in programs for phrase in cues.phrases_for(program, batch.labels)]:
            similarities(batch, *phrases)

    def can_count(self, noun: str, labels: Sequence[str]) -> bool:
        link, classes = detector_link(noun, labels)
        # Stop signs are too few of all signs for their number to say much.
        return link in ("same", "narrower") or len(classes) > 1 or any(name == f"dining {noun}" for name in classes)

    def detected(self, batch: Batch, label: str) -> Tensor:
        def compute() -> Tensor:
            probes = self.probes[PROBED.index(label)] if label in PROBED else None
            rows, columns = cues.class_cues(self.space, batch, label, probes)
            scores, photo = logsigmoid(self.class_logits(columns)), batch.first[batch.scene_of[rows]]
            found = torch.full((len(batch.boxes),), NEVER).index_put((rows,), scores)
            # A box is doubted for its outline too, but if the thing is in the photo, it is most likely in a box.
            surplus = (found[photo] - batch.best(found.masked_fill(batch.is_photo, NEVER))[rows]).clamp(min=0)
            tiny = (boxes.areas(batch.boxes[rows]) / NOTICED).log().clamp(max=0)
            placed = logsigmoid(logit(scores + SURPLUS_SHARE * surplus) + tiny)
            return found.index_put((rows,), torch.where(rows == photo, scores, placed))

        return batch.remember(("class", label), compute)

    def class_logits(self, columns: Tensor) -> Tensor:
        """The last of `class_cues` numbers the class, whose habits are learned: DETR overrates some and not others."""
        return self.classes(torch.cat([columns[:, :-1], self.habits[columns[:, -1].long()]], 1))[:, 0]

    def _noun(self, batch: Batch, noun: str) -> Tensor:
        link, classes = detector_link(noun, batch.labels)
        if link == "same":
            return self.detected(batch, classes[0])
        seen = logsigmoid(self.words(cues.word_cues(self.space, batch, noun))[:, 0])
        if not link:
            return seen
        detected = torch.stack([self.detected(batch, label) for label in classes]).amax(0)
        # The look of a region adds what the detector has no class for ("animal": a monkey) or has missed.
        missed = seen + log_not(batch.best(detected))
        if link == "broader":
            return torch.maximum(detected, missed.masked_fill(batch.is_detection, NEVER))
        kind = logsigmoid(self.modifiers(cues.modifier_cues(self.space, batch, noun, classes[0], is_kind=True))[:, 0])
        return torch.maximum(detected + kind, missed.masked_fill(~batch.is_photo, NEVER))

    def concept(self, batch: Batch, word: str, noun: str | None) -> Tensor:
        word = word.lower()
        if word in geometry.PLACES:
            return logsigmoid(geometry.PLACES[word](batch.boxes)).masked_fill(batch.is_photo, NEVER)
        is_noun = detector_link(word, batch.labels)[0] and not lexicon.is_colour(word)
        if noun is None or is_noun or lexicon.is_modifier(noun):
            return batch.remember(("noun", word), lambda: self._noun(batch, word))
        return logsigmoid(self.modifiers(cues.modifier_cues(self.space, batch, word, noun))[:, 0])

    def relation_cues(
        self,
        batch: Batch,
        words: tuple[str | None, str, str | None],
        first: Tensor,
        second: Tensor,
        pairs: geometry.Pairs,
    ) -> Tensor:
        """[pairs, ...]: the starting logit, the verb's and preposition's numbers, the layout and the look."""
        verb, preposition = split_relation(words[1])
        name = preposition if preposition in geometry.STARTS else ""
        start = geometry.STARTS[name](pairs).clamp(-2 * SUREST_RELATION, SUREST_RELATION)
        is_setting = torch.full((len(first),), lexicon.noun_entry(words[2] or "thing").kind in ("place", "idea"))
        segments = torch.stack([batch.is_segment[first], batch.is_segment[second], is_setting], 1).float()
        looks = (
            cues.action_cues(self.space, batch, words[1], first, second)
            if verb
            else torch.zeros(len(first), cues.ACTION_CUES + 2 * AXES)
        )
        numbers = torch.tensor([self.verbs.get(verb, bool(verb)), list(geometry.STARTS).index(name)])
        return torch.cat([start[:, None], numbers.expand(len(first), 2), pairs.features(), segments, looks], 1)

    def relation_logits(self, columns: Tensor) -> Tensor:
        start, verb, preposition = columns[..., 0], columns[..., 1].long(), columns[..., 2].long()
        layout, words, looks = columns[..., 3:].split([geometry.FEATURES + 3, cues.ACTION_CUES, 2 * AXES], -1)
        meaning = (
            self.preposition_vectors[preposition]
            + self.verb_vectors[verb]
            + (verb > 1)[..., None] * self.verb_vectors[1]
        )
        seen = words @ self.actions + (looks * self.verb_looks[verb]).sum(-1)
        return torch.where(verb > 0, start / 2, start) + (self.layouts(layout) * meaning).sum(-1) + seen

    def relation(
        self, batch: Batch, words: tuple[str | None, str, str | None], first: Tensor, second: Tensor
    ) -> Tensor:
        verb, preposition = split_relation(words[1])
        pairs = geometry.Pairs(batch.boxes[first], batch.boxes[second])
        if preposition in geometry.EXACT and not (verb and preposition == "with"):
            holds = logsigmoid(geometry.EXACT[preposition](pairs))
            if verb:  # "flying above": the verb describes the subject
                holds = holds + self.concept(batch, words[1].split()[0], words[0] or "thing")[first]
        else:
            holds = logsigmoid(self.relation_logits(self.relation_cues(batch, words, first, second, pairs)))
            holds = holds if verb else (holds - SURE).clamp(max=0)
        both_detected = batch.is_detection[first] & batch.is_detection[second]
        unplaced = (batch.is_photo[first] | batch.is_photo[second]) & (words[1] not in ANYWHERE)
        return (holds + logsigmoid(pairs.distinct) * both_detected).masked_fill(unplaced, UNPLACED)

    def same(self, batch: Batch, attribute: str, first: Tensor, second: Tensor) -> Tensor:
        pairs = geometry.Pairs(batch.boxes[first], batch.boxes[second])
        if attribute == "size":
            return logsigmoid((0.5 - pairs.larger.abs()) / 0.12) + logsigmoid(pairs.distinct)
        values = self.name(batch, attribute, None, VALUES.get(attribute) or [label for label in batch.labels if label])
        agreement = torch.cosine_similarity(values[first].exp(), values[second].exp()) ** 3
        return log_of(agreement) + logsigmoid(pairs.distinct)

    def name(self, batch: Batch, attribute: str, noun: str | None, candidates: Sequence[str]) -> Tensor:
        text = text_vectors(*candidates)
        return (2 * self.space.standard(batch.project(text), text, batch.is_photo)).log_softmax(1)

    def photo(self, batch: Batch, phrase: str) -> Tensor:
        return logsigmoid(self.words(cues.word_cues(self.space, batch, phrase)[batch.first])[:, 0])

    def depicts(self, batch: Batch, node: p.Depicts, truth: Tensor) -> Tensor:
        if self.is_only_truth(node, batch.labels):
            return truth
        return logsigmoid(self.depiction(self.depiction_cues(batch, node), truth, shape_of(node.truth, batch.labels)))

    def depiction_cues(self, batch: Batch, node: p.Depicts) -> Tensor:
        return self.depiction.cues(self.space, batch, node, lambda noun: self.concept(batch, noun, None))
