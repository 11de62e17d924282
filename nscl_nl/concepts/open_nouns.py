"""Nouns that the detector has no class for: whether one is in a photo, and then where.

Similarities alone mean other things for "tree" and for "monkey". Trees are in most photos and are seldom their
subject, so faint evidence is enough. A monkey is rare, so it must beat its rivals. The networks learn that from how
common each noun is, over thousands of nouns, so that a probability means the same for any of them.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.hosts import host_of, is_worn
from nscl_nl.concepts.networks import network, size_feature
from nscl_nl.concepts.probes import Probes
from nscl_nl.concepts.rivals import Rivals
from nscl_nl.concepts.space import CONTRAST_SCALE, COSINE_SCALE, Space, prompt, similarities
from nscl_nl.logspace import NEVER
from nscl_nl.parsers import lexicon

HOST_FEATURES = Features(  # All are zero for a noun with no host.
    *("is_worn", "is_compound", "host_probe", "host_commonness", "host_size"),
    *("photo_host_contrast", "best_host_contrast", "photo_host_gain", "best_host_gain"),
)
SCREENING_FEATURES = Features(
    *("probe", "best_probe", "photo_similarity", "photo_standard", "photo_lead"),
    *("best_similarity", "best_standard", "best_lead", "best_size", "commonness", "is_place", "is_abstract"),
    *HOST_FEATURES.names,
)
MARGIN_FEATURES = Features("photo_margin", "best_margin", "photo_rival_likeness", "best_rival_likeness")
PLACING_FEATURES = Features(
    *("probe", "probe_behind_best", "similarity", "similarity_behind_best", "standard", "lead", "lead_behind_best")
)
PROBE_SCALE, LIKENESS_SCALE = 0.25, 4.0  # These bring a probe's logits, and two texts' cosine, to a spread near 1.
# Rivals are costly to ask. They are not asked of a photo whose screening logit is below `HOPELESS`, nor for a noun with
# `COMMON_USES`, for which they were found to add nothing.
HOPELESS = -6.0
COMMON_USES = 150
# The training photos were chosen to show common things, so they teach too much doubt that a photo is of a rare one. A
# noun that comes this close to the best rival for the whole photo gains so many logits for each unit beyond.
CLOSE_MARGIN, SUBJECT_GAIN = 0.65, 2.0
# What a photo loses if nobody who described it would name the noun. It is little enough that such a photo is still a
# match, and still fails a search for the noun's absence.
IN_PASSING = 0.3


class OpenNouns(nn.Module):
    def __init__(self, anchors: Sequence[str], uses: Mapping[str, int]) -> None:
        super().__init__()
        self.screening_features, self.margin_features = SCREENING_FEATURES, MARGIN_FEATURES
        self.placing_features = PLACING_FEATURES
        self.probes, self.rivals = Probes(anchors), Rivals(uses)
        self.screening = network(len(SCREENING_FEATURES))
        self.against_rivals = network(len(SCREENING_FEATURES) + len(MARGIN_FEATURES))
        self.prominence = network(len(SCREENING_FEATURES))
        self.placing = network(len(PLACING_FEATURES))
        # An anchor had labels of its own, so its probe needs only a slope and a bias.
        self.anchor_slopes = nn.Parameter(torch.ones(len(anchors)))
        self.anchor_biases = nn.Parameter(torch.zeros(len(anchors)))

    def screening_inputs(self, space: Space, batch: Batch, noun: str) -> tuple[Tensor, Tensor]:
        """[B, SCREENING_FEATURES], and [B]: the region of each photo that is most like the noun."""
        return batch.remember((self.probes, "screening", noun), lambda: self._screening_inputs(space, batch, noun))

    def _screening_inputs(self, space: Space, batch: Batch, noun: str) -> tuple[Tensor, Tensor]:
        probe = PROBE_SCALE * self.probes.logits(space, batch, noun)[:, 0]
        similarity = COSINE_SCALE * similarities(batch, prompt(noun))[:, 0] - 1
        standard, lead = space.standard_scores(batch, prompt(noun))[:, 0], space.leads(batch, prompt(noun))[:, 0]
        photo, best = batch.first, best_region(batch, similarity + lead)
        kind = lexicon.noun_entry(noun).kind
        inputs = SCREENING_FEATURES.stack(
            probe=probe[photo],
            best_probe=probe[best_region(batch, probe)],
            photo_similarity=similarity[photo],
            photo_standard=standard[photo],
            photo_lead=lead[photo],
            best_similarity=similarity[best],
            best_standard=standard[best],
            best_lead=lead[best],
            best_size=size_feature(batch.boxes[best]),
            commonness=self.rivals.commonness(noun),
            is_place=kind == "place",
            is_abstract=kind == "idea",
            **self._host_columns(space, batch, noun, best),
        )
        return inputs, best

    def _host_columns(self, space: Space, batch: Batch, noun: str, best: Tensor) -> dict[str, Tensor | float]:
        """`HOST_FEATURES`, given the region of each photo that is most like the noun."""
        if not (host := host_of(noun)):
            return dict.fromkeys(HOST_FEATURES.names, 0.0)
        contrast = space.standard_contrast(batch, host.phrase, prompt(host.noun))
        detailed, plain = similarities(batch, host.phrase, prompt(host.noun)).T
        gain = CONTRAST_SCALE * (detailed - plain)
        sizes = batch.label_scores(host.noun)[0] * boxes.areas(batch.boxes).sqrt()
        return {
            "is_worn": is_worn(noun),
            "is_compound": " " in noun,
            "host_probe": PROBE_SCALE * self.probes.logits(space, batch, host.noun)[batch.first, 0],
            "host_commonness": self.rivals.commonness(host.noun),
            "host_size": batch.pad(sizes, 0).amax(1),
            "photo_host_contrast": contrast[batch.first],
            "best_host_contrast": contrast[best],
            "photo_host_gain": gain[batch.first],
            "best_host_gain": gain[best],
        }

    def margin_inputs(self, batch: Batch, noun: str, best: Tensor) -> Tensor:
        """[len(best), MARGIN_FEATURES], for the photos whose likeliest regions are `best`."""
        margins, rivals = self.rivals.margins(batch, noun, torch.cat([batch.first[batch.scene_of[best]], best]))
        likeness = LIKENESS_SCALE * torch.cosine_similarity(rivals - self.probes.text_mean, self.probes.texts([noun]))
        (photo_margin, best_margin), (photo_likeness, best_likeness) = (
            (COSINE_SCALE * margins + 1).chunk(2),
            likeness.chunk(2),
        )
        return MARGIN_FEATURES.stack(
            photo_margin=photo_margin,
            best_margin=best_margin,
            photo_rival_likeness=photo_likeness,
            best_rival_likeness=best_likeness,
        )

    def presence_logits(self, space: Space, batch: Batch, noun: str) -> Tensor:
        """[B]: that each photo shows the noun."""
        return batch.remember((self, noun), lambda: self._presence_logits(space, batch, lexicon.singular(noun)))

    def _presence_logits(self, space: Space, batch: Batch, noun: str) -> Tensor:
        if (anchor := self.probes.anchors.get(noun)) is not None:
            probe = self.probes.logits(space, batch, noun)[batch.first, 0]
            return self.anchor_slopes[anchor] * probe + self.anchor_biases[anchor]
        inputs, best = self.screening_inputs(space, batch, noun)
        logits = self.screening(inputs)[:, 0]
        hopeful = logits > HOPELESS
        if self.rivals.uses.get(noun, 0) >= COMMON_USES or not hopeful.any():
            return logits
        margins = self.margin_inputs(batch, noun, best[hopeful])
        weighed = self.against_rivals(torch.cat([inputs[hopeful], margins], 1))[:, 0]
        as_subject = SUBJECT_GAIN * (MARGIN_FEATURES.column(margins, "photo_margin") - CLOSE_MARGIN).clamp(min=0)
        return logits.index_put((hopeful,), weighed + as_subject)

    def placing_inputs(self, space: Space, batch: Batch, noun: str) -> Tensor:
        """[R, PLACING_FEATURES]."""

        def behind_best(values: Tensor) -> Tensor:
            return values - values[best_region(batch, values)][batch.scene_of]

        probe = PROBE_SCALE * self.probes.logits(space, batch, noun)[:, 0]
        similarity = COSINE_SCALE * similarities(batch, prompt(noun))[:, 0] - 1
        lead = space.leads(batch, prompt(noun))[:, 0]
        return PLACING_FEATURES.stack(
            probe=probe,
            probe_behind_best=behind_best(probe),
            similarity=similarity,
            similarity_behind_best=behind_best(similarity),
            standard=space.standard_scores(batch, prompt(noun))[:, 0],
            lead=lead,
            lead_behind_best=behind_best(lead),
        )

    def shown(self, space: Space, batch: Batch, noun: str) -> Tensor:
        """[B] log-probabilities that a photo answers a search for the noun. Those that are of it come first."""
        prominent = self.prominence(self.screening_inputs(space, batch, lexicon.singular(noun))[0])[:, 0].sigmoid()
        return logsigmoid(self.presence_logits(space, batch, noun)) + torch.log1p(-IN_PASSING * (1 - prominent))

    def forward(self, space: Space, batch: Batch, noun: str) -> Tensor:
        """[R] log-probabilities. A region is the noun if the photo shows one, and this is where it is."""
        here = logsigmoid(self.placing(self.placing_inputs(space, batch, lexicon.singular(noun)))[:, 0])
        return self.shown(space, batch, noun)[batch.scene_of] + here * ~batch.is_photo


def best_region(batch: Batch, values: Tensor) -> Tensor:
    """[B]: in each scene, the region with the largest of `values` [R]. It is the whole photo only if that is all."""
    return batch.first + batch.pad(values.masked_fill(batch.is_photo, 2 * NEVER), 3 * NEVER).argmax(1)
