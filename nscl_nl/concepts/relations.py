"""Relations between two regions. Each starts from geometry; training adds a layout, and for a verb an appearance."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts import geometry
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.networks import network
from nscl_nl.concepts.space import Space, prompt
from nscl_nl.concepts.terms import split_relation
from nscl_nl.concepts.whitening import AXES, REGIONS
from nscl_nl.parsers import lexicon

LAYOUT_FEATURES = Features(*geometry.PAIR_FEATURES.names, "subject_is_segment", "object_is_segment", "is_setting")
# How much each end, what touches the object, and the whole photo are like the verb. A contrast is how much more
# they are like the verb with its object ("holding a cup") than like the object alone.
VERB_FEATURES = Features(
    *("subject_standard", "object_standard", "photo_standard", "subject_is_segment", "object_is_segment"),
    *("subject_contrast", "object_contrast", "photo_contrast", "touching_contrast", "touching_lead", "subject_lead"),
)
PREPOSITIONS = list(geometry.STARTS)
NO_VERB, OTHER_VERB = 0, 1  # Rows of the verbs' tables. The row for any other verb is shared by every verb.
WIDTH = 24
SUREST_START = 5.0  # As a logit, so that boxes alone never outweigh everything that is learned.
COMPONENT_SCALE = 0.3  # There are many components and few examples, so each starts with little say.
# A preposition that is this likely simply holds. Such pairs then rank by their two objects alone, as the index does,
# so that a search of a million photos can stop after a few.
PLAINLY_HOLDS = math.log(0.9)

Words = tuple[str | None, str, str | None]  # The subject's noun, the relation and the object's noun.


class RelationInputs(NamedTuple):
    """Of P pairs. Training stacks many of these, which adds a first dimension to each."""

    start: Tensor  # [P]: geometry's logit.
    verb: Tensor  # [P]
    preposition: Tensor  # [P]
    layout: Tensor  # [P, LAYOUT_FEATURES]
    verb_fit: Tensor  # [P, VERB_FEATURES]
    appearance: Tensor  # [P, 2 * AXES]: the principal components of both ends.


def verb_phrases(relation: str, other: str | None) -> list[str]:
    """The relation alone, with its object, and the object alone."""
    thing = prompt(other or "thing")
    return [relation, f"{relation} {thing}", thing]


def _verb_columns(space: Space, batch: Batch, words: Words, first: Tensor, second: Tensor) -> dict[str, Tensor]:
    verb, action, thing = verb_phrases(*words[1:])
    standard, lead = space.standard_scores(batch, verb)[:, 0], space.leads(batch, action)[:, 0]
    contrast, scenes = space.standard_contrast(batch, action, thing), batch.scene_of[first]
    touches = boxes.gaps(batch.pad(batch.boxes, -1)[scenes], batch.boxes[second, None]).amax(-1) < 0
    touches &= batch.pad(batch.is_segment, False)[scenes]

    def best_touching(values: Tensor) -> Tensor:
        return torch.where(touches, batch.pad(values)[scenes], values[second, None]).amax(1)

    return {
        "subject_standard": standard[first],
        "object_standard": standard[second],
        "photo_standard": standard[batch.first[scenes]],
        "subject_contrast": contrast[first],
        "object_contrast": contrast[second],
        "photo_contrast": contrast[batch.first[scenes]],
        "touching_contrast": best_touching(contrast),
        "touching_lead": best_touching(lead),
        "subject_lead": lead[first],
    }


class Relations(nn.Module):
    """`verbs` have weights of their own."""

    def __init__(self, verbs: Sequence[str]) -> None:
        super().__init__()
        self.layout_features, self.verb_features = LAYOUT_FEATURES, VERB_FEATURES
        self.prepositions = Features(*PREPOSITIONS)
        self.verbs = {verb: k for k, verb in enumerate(verbs, OTHER_VERB + 1)}
        self.layouts = network(len(LAYOUT_FEATURES), WIDTH)
        self.preposition_vectors = nn.Parameter(torch.zeros(len(PREPOSITIONS), WIDTH))
        self.verb_vectors = nn.Parameter(torch.zeros(len(verbs) + 2, WIDTH))
        self.verb_fit = nn.Parameter(torch.zeros(len(VERB_FEATURES)))
        self.verb_appearances = nn.Parameter(torch.zeros(len(verbs) + 2, 2 * AXES))

    def inputs(
        self, space: Space, batch: Batch, words: Words, first: Tensor, second: Tensor, pairs: geometry.Pairs
    ) -> RelationInputs:
        verb, preposition = split_relation(words[1])
        preposition = preposition if preposition in geometry.STARTS else ""
        segments = {"subject_is_segment": batch.is_segment[first], "object_is_segment": batch.is_segment[second]}
        layout = LAYOUT_FEATURES.stack(
            **pairs.columns(), **segments, is_setting=lexicon.noun_entry(words[2] or "thing").kind in ("place", "idea")
        )
        verb_fit, appearance = torch.zeros(len(first), len(VERB_FEATURES)), torch.zeros(len(first), 2 * AXES)
        if verb:
            verb_fit = VERB_FEATURES.stack(**_verb_columns(space, batch, words, first, second), **segments)
            regions, places = torch.cat([first, second]).unique(return_inverse=True)
            components = COMPONENT_SCALE * space.components(batch.vectors(regions), REGIONS)
            appearance = torch.cat([*components[places.view(2, len(first))]], 1)
        return RelationInputs(
            geometry.STARTS[preposition](pairs).clamp(-2 * SUREST_START, SUREST_START),
            torch.full_like(first, self.verbs.get(verb, OTHER_VERB if verb else NO_VERB)),
            torch.full_like(first, PREPOSITIONS.index(preposition)),
            layout,
            verb_fit,
            appearance,
        )

    def forward(self, inputs: RelationInputs) -> Tensor:
        """[P] logits. Geometry counts for half where a verb has a say too."""
        meaning = self.preposition_vectors[inputs.preposition] + self.verb_vectors[inputs.verb]
        meaning = meaning + (inputs.verb > OTHER_VERB)[..., None] * self.verb_vectors[OTHER_VERB]
        return (
            torch.where(inputs.verb == NO_VERB, inputs.start, inputs.start / 2)
            + (self.layouts(inputs.layout) * meaning).sum(-1)
            + inputs.verb_fit @ self.verb_fit
            + (inputs.appearance * self.verb_appearances[inputs.verb]).sum(-1)
        )
