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
from nscl_nl.concepts.terms import Triple, split_relation, triples_of
from nscl_nl.learning.descent import cross_entropy, minimise
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.logspace import NEVER

Example = tuple[Tensor, Tensor, float, float]  # a bag of pairs' cues, their log-probabilities, a label and a weight

BAG = 9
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
        {verb for verb, times in uses.items() if verb and times >= 12}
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
        self.found = bool(best.values[0] > -3)
        self.likely = best.values - best.values[0]
        self.pairs = geometry.Pairs(self.batch.boxes[self.first], self.batch.boxes[self.second])

    def cues(self, pairs: geometry.Pairs | None = None) -> Tensor:
        return self.model.relation_cues(self.batch, self.triple, self.first, self.second, pairs or self.pairs)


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
                boxes.pairwise_ious(found, torch.stack([corpus.fractions(photo, note[end]) for note in notes])) > 0.4
                for found, end in ((bag.pairs.subject, "person_xyxy"), (bag.pairs.other, "object_xyxy"))
            )
            same = torch.tensor([("person", ACTIONS[note["action"]], note["object"]) == triple for note in notes])
            holds, columns = (is_person & is_thing & same).any(1), bag.cues()
            yield from [(columns, bag.likely, float(same.any()), 2 if same.any() else 1)] * bag.found
            for k in range(BAG):
                if bag.found and bag.likely[k] > -1 and is_person[k].any():
                    yield columns, _only(k), float(holds[k]), 1.5 if holds[k] else 0.5


def _from_captions(model: Grounded, corpus: Corpus) -> Iterator[Example]:
    """A caption's relation holds of some pair, but not the other way round, nor once the object is moved away."""
    draw = random.Random(0)
    facts = [(triple, photo) for triple, photos in sorted(caption_triples(corpus).items()) for photo in sorted(photos)]
    for triple, photo in draw.sample(facts, min(len(facts), 4000)):
        bag, (verb, preposition) = Bag(model, corpus, photo, triple), split_relation(triple[1])
        if not bag.found:
            continue
        yield bag.cues(), bag.likely, 1, 1
        subject, other = bag.pairs.subject, bag.pairs.other
        if preposition in ("on", "in", "under", "behind", "in front of") or (verb and not preposition):
            yield bag.cues(geometry.Pairs(other, subject)), _only(0), 0, 0.3
        moved = geometry.Pairs(subject, other + (torch.rand(2) - boxes.centres(other[0])).repeat(2))
        if moved.distance[0] > (0.2 if preposition in ("near", "next to", "facing") else 0.03):
            yield bag.cues(moved), _only(0), 0, 0.5
        said = [corpus.mentions[word].keys() for word in (triple[0], triple[2], triple[1].split()[0])]
        if verb and (others := sorted((said[0] & said[1]) - said[2])):  # both nouns, but no caption has the verb
            bag = Bag(model, corpus, draw.choice(others), triple)
            yield from [(bag.cues(), bag.likely, 0, 0.3)] * bag.found


def fit_relations(model: Grounded, corpus: Corpus) -> None:
    examples = [*_from_actions(model, corpus), *_from_captions(model, corpus)]
    columns, likely, labels, weights = (part.float() for part in default_collate(examples))

    def loss(chosen: Tensor) -> Tensor:
        holds = (logsigmoid(model.relation_logits(columns[chosen])) + likely[chosen]).amax(1)
        drift = model.preposition_vectors.square().sum() * 3 + model.verb_vectors[2:].square().sum()
        drift = drift + 5 * model.verb_looks.square().sum()
        return (cross_entropy(holds, labels[chosen]) * weights[chosen]).mean() + 0.0005 * drift

    meanings = [model.preposition_vectors, model.verb_vectors, model.actions, model.verb_looks]
    parameters = [*model.layouts.parameters(), *meanings]
    minimise("Relations", loss, len(examples), parameters, steps=1500, rate=0.008, decay=0.2, size=512)
