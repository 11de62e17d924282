"""Fits the default concepts' relations on pairs of regions: from V-COCO's actions, and from what captions say."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid
from torch.utils.data import default_collate

from nscl_nl import boxes
from nscl_nl.concepts import geometry
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.relations import OTHER_VERB, RelationInputs
from nscl_nl.concepts.terms import ORDERED, Triple, split_relation, triples_of
from nscl_nl.learning.descent import cross_entropy, minimise
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.logspace import NEVER

Example = tuple[RelationInputs, Tensor, float, float]  # A bag of pairs, their log-probabilities, a label and a weight.

BAG = 9  # Pairs of regions.
FOUND, LIKELY_PAIR = -3.0, -1.0  # Log-probabilities: of a bag's best pair, and of another pair against the best.
SAME_BOX = 0.4
LEAST_VERB_USES = 12  # For a verb to have weights of its own.
CAPTION_FACTS = 4000
# The weights of the examples, which say how sure each sort of label is.
PHOTO_WITH, PHOTO_WITHOUT, PAIR_WITH, PAIR_WITHOUT = 2.0, 1.0, 1.5, 0.5
CAPTIONED, REVERSED, MOVED, UNSAID = 1.0, 0.3, 0.5, 0.3
OUT_OF_REACH, OUT_OF_TOUCH = (
    0.2,
    0.03,
)  # How far an object must be moved to be no longer near, and in no other relation.
RIDGE, PREPOSITION_RIDGE, APPEARANCE_RIDGE = 0.0005, 3, 5  # The last two are multiples of the first.
ACTIONS = {  # V-COCO's names, as people say them
    "carry obj": "carrying", "catch obj": "catching", "cut instr": "cutting with", "cut obj": "cutting",
    "drink instr": "drinking from", "eat instr": "eating with", "eat obj": "eating", "hit instr": "swinging",
    "hit obj": "hitting", "hold obj": "holding", "jump instr": "jumping on", "kick obj": "kicking",
    "lay instr": "lying on", "look obj": "looking at", "read obj": "reading", "ride instr": "riding",
    "sit instr": "sitting on", "skateboard instr": "riding", "ski instr": "riding", "snowboard instr": "riding",
    "surf instr": "riding", "talk_on_phone instr": "talking on", "throw obj": "throwing",
    "work_on_computer instr": "working on",
}  # fmt: skip


def caption_triples(corpus: Corpus) -> dict[Triple, set[int]]:
    found: dict[Triple, set[int]] = defaultdict(set)
    for caption in corpus.captions:
        for triple in triples_of(caption.program):
            found[triple].add(caption.photo)
    return {triple: photos for triple, photos in found.items() if split_relation(triple[1])[1] not in geometry.EXACT}


def action_triples(corpus: Corpus) -> tuple[dict[Triple, set[int]], set[int]]:
    """The photos of each action, and all photos whose actions are known."""
    actions, found = corpus.read("actions"), defaultdict[Triple, set[int]](set)
    for name, notes in actions.items():
        for note in notes:
            found["person", ACTIONS[note["action"]], note["object"]].add(corpus.numbers[name])
    return found, {corpus.numbers[name] for name in actions}


def common_verbs(corpus: Corpus) -> list[str]:
    uses = Counter(
        split_relation(relation)[0] for (_, relation, _), photos in caption_triples(corpus).items() for _ in photos
    )
    return sorted(
        {verb for verb, times in uses.items() if verb and times >= LEAST_VERB_USES}
        | {split_relation(a)[0] for a in ACTIONS.values()}
    )


class Bag:
    """The likeliest pairs of regions for a triple's two nouns in one photo."""

    def __init__(self, model: Grounded, corpus: Corpus, photo: int, triple: Triple) -> None:
        self.model, self.triple, self.batch = model, triple, corpus.batch([photo])
        ends = [model.concept(self.batch, noun, None).masked_fill(self.batch.is_photo, NEVER) for noun in triple[::2]]
        both = (ends[0][:, None] + ends[1]).fill_diagonal_(2 * NEVER)
        best = both.flatten().topk(BAG)
        self.first, self.second = best.indices // len(both), best.indices % len(both)
        self.found = bool(best.values[0] > FOUND)
        self.likely = best.values - best.values[0]
        self.pairs = geometry.Pairs(self.batch.boxes[self.first], self.batch.boxes[self.second])

    def inputs(self, pairs: geometry.Pairs | None = None) -> RelationInputs:
        model, ends = self.model, (self.first, self.second)
        return model.relations.inputs(model.space, self.batch, self.triple, *ends, pairs or self.pairs)


def _only(pair: int) -> Tensor:
    return torch.full((BAG,), NEVER).index_fill(0, torch.tensor(pair), 0)


def _from_actions(model: Grounded, corpus: Corpus) -> Iterator[Example]:
    """Each photo is labelled, and so is each pair, among the people whose actions are listed."""
    known = action_triples(corpus)[0]
    for name, notes in corpus.read("actions").items():
        photo = corpus.numbers[name]
        for triple in (triple for triple in known if notes and photo in corpus.boxes[triple[2]]):
            bag = Bag(model, corpus, photo, triple)
            is_person, is_thing = (
                boxes.pairwise_ious(found, torch.stack([corpus.fractions(photo, note[end]) for note in notes]))
                > SAME_BOX
                for found, end in ((bag.pairs.subject, "person_xyxy"), (bag.pairs.other, "object_xyxy"))
            )
            same = torch.tensor([("person", ACTIONS[note["action"]], note["object"]) == triple for note in notes])
            holds, inputs = (is_person & is_thing & same).any(1), bag.inputs()
            if not bag.found:
                continue
            yield inputs, bag.likely, float(same.any()), PHOTO_WITH if same.any() else PHOTO_WITHOUT
            for k in range(BAG):
                if bag.likely[k] > LIKELY_PAIR and is_person[k].any():
                    yield inputs, _only(k), float(holds[k]), PAIR_WITH if holds[k] else PAIR_WITHOUT


def _from_captions(model: Grounded, corpus: Corpus) -> Iterator[Example]:
    """A caption's relation holds of some pair, but not the other way round, nor once the object is moved away."""
    draw = random.Random(0)
    facts = [(triple, photo) for triple, photos in sorted(caption_triples(corpus).items()) for photo in sorted(photos)]
    for triple, photo in draw.sample(facts, min(len(facts), CAPTION_FACTS)):
        bag, (verb, preposition) = Bag(model, corpus, photo, triple), split_relation(triple[1])
        if not bag.found:
            continue
        yield bag.inputs(), bag.likely, 1.0, CAPTIONED
        subject, other = bag.pairs.subject, bag.pairs.other
        if preposition in ORDERED or (verb and not preposition):
            yield bag.inputs(geometry.Pairs(other, subject)), _only(0), 0.0, REVERSED
        moved = geometry.Pairs(subject, other + (torch.rand(2) - boxes.centres(other[0])).repeat(2))
        if moved.distance[0] > (OUT_OF_REACH if preposition in ("near", "next to", "facing") else OUT_OF_TOUCH):
            yield bag.inputs(moved), _only(0), 0.0, MOVED
        said = [corpus.mentions[word].keys() for word in (triple[0], triple[2], triple[1].split()[0])]
        if verb and (others := sorted((said[0] & said[1]) - said[2])):  # both nouns, but no caption has the verb
            bag = Bag(model, corpus, draw.choice(others), triple)
            if bag.found:
                yield bag.inputs(), bag.likely, 0.0, UNSAID


def fit_relations(model: Grounded, corpus: Corpus) -> None:
    examples = [*_from_actions(model, corpus), *_from_captions(model, corpus)]
    (inputs, likely, labels, weights), relations = default_collate(examples), model.relations

    def loss(chosen: Tensor) -> Tensor:
        logits = relations(RelationInputs(*(part[chosen] for part in inputs)))
        each = cross_entropy((logsigmoid(logits) + likely[chosen]).amax(1), labels[chosen].float())
        drift = (
            relations.verb_vectors[OTHER_VERB + 1 :].square().sum()
            + PREPOSITION_RIDGE * relations.preposition_vectors.square().sum()
            + APPEARANCE_RIDGE * relations.verb_appearances.square().sum()
        )
        return (each * weights[chosen].float()).mean() + RIDGE * drift

    minimise("Relations", loss, len(examples), relations.parameters(), steps=1500, rate=0.008, decay=0.2, size=512)
