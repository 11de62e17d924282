"""Fits the nouns that the detector has no class for, and modifiers, so that their scores are probabilities."""

import random
from collections import Counter, defaultdict

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts import cues, geometry
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.learning.descent import cross_entropy, minimise
from nscl_nl.learning.grounding.corpus import ROWS, Corpus
from nscl_nl.logspace import NEVER, log_of
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p

UNMENTIONED = 0.25  # the weight of a photo whose captions lack a word, since captions leave out most of what is there
KIND_UNMENTIONED = 0.6
MOST_AGAINST = 12  # the longest odds against a kind of thing, such as "skier" among people


def _per_photo(batch: Batch, columns: Tensor, photos: list[int], fill: float = 0) -> Tensor:
    chosen = batch.pad(columns, fill)[photos]
    return pad(chosen, (0, 0) * (chosen.dim() - 2) + (0, ROWS - chosen.shape[1]), value=fill)


def fit_words(model: Grounded, corpus: Corpus) -> None:
    """Nouns from the look alone. Captions say which photos hold them; true boxes also say where."""
    batch, draw, everything = corpus.batch(), random.Random(0), range(len(corpus.scenes))
    examples: list[tuple[Tensor, ...]] = []
    for noun in corpus.nouns:
        link, classes = detector_link(noun, corpus.labels)
        truth = corpus.boxes.get(noun, {})
        said = corpus.mentions[noun]
        there = sorted(truth or (photo for photo, times in said.items() if times >= 2))
        if len(there) < 2 or (link and not truth and classes == ("person",)) or noun == "person":
            continue
        columns = cues.word_cues(model.space, batch, noun)
        absent = [
            k for k in columns[batch.first, 1].argsort(descending=True).tolist() if k not in said and k not in truth
        ]
        # All the likeliest absent photos, and a sample that stands for the rest.
        hard, easy, there = absent[:40], draw.sample(absent[40:], 20), draw.sample(there, min(30, len(there)))
        photos, weight = there + hard + easy, 2 * UNMENTIONED if truth else UNMENTIONED
        share = len(there) / max(len(there), len(truth) or sum(times >= 2 for times in said.values()))
        counted = [1] * len(there) + [weight * share] * 40 + [weight * share * (len(everything) - 40) / 20] * 20
        allowed = _per_photo(batch, (~batch.is_photo).float(), photos)
        for k, photo in enumerate(there if truth else []):
            region = batch.boxes[batch.scene_of == photo]
            allowed[k, 1 : len(region)] = (
                boxes.pairwise_ious(region, truth[photo]).amax(1)[1:].clamp(min=0.003, max=0.3) / 0.3
            )
        labels = torch.tensor([1.0] * len(there) + [0.0] * 60)
        examples.append((_per_photo(batch, columns, photos).half(), allowed, labels, torch.tensor(counted)))
    columns, allowed, labels, weights = map(torch.cat, zip(*examples, strict=True))

    def loss(chosen: Tensor) -> Tensor:
        logits = model.words(columns[chosen].float())[..., 0]
        regions = (logsigmoid(logits) + log_of(allowed[chosen])).amax(1)
        both = cross_entropy(logsigmoid(logits[:, 0]), labels[chosen]) + cross_entropy(regions, labels[chosen])
        # Most regions of a photo are not the thing, or nothing could be placed.
        spread = (logits.sigmoid() * (allowed[chosen] > 0))[:, 1:].mean(1)
        return (both * weights[chosen] + 2 * spread * labels[chosen]).mean()

    minimise("Open nouns", loss, len(columns), model.words.parameters(), steps=1500, decay=0.05)


def fit_modifiers(model: Grounded, corpus: Corpus) -> None:
    """A photo captioned "red bus" against others of buses; one captioned "woman" against others of people."""
    described: dict[tuple[str, str, bool], set[int]] = defaultdict(set)
    for caption in corpus.captions:
        for node in caption.program.walk():
            if isinstance(node, p.Filter) and node.concept not in geometry.PLACES:
                link, classes = detector_link(node.concept, corpus.labels)
                if noun := p.head_noun(node.objects):
                    described[node.concept, noun, False].add(caption.photo)
                elif link == "narrower":
                    described[node.concept, classes[0], True].add(caption.photo)
    draw, examples = random.Random(0), list[tuple[Tensor, ...]]()
    for (word, noun, is_kind), photos in sorted(described.items()):
        pool = corpus.boxes[noun] if is_kind else Counter({k: n for k, n in corpus.mentions[noun].items() if n >= 2})
        others = [photo for photo in pool if photo not in corpus.mentions[word.split()[0]] and photo not in photos]
        there = draw.sample(sorted(photos), min(len(photos), 120 if is_kind else 12))
        odds = len(others) / len(photos)
        others = draw.sample(others, min(len(others), 2 * len(there)))
        if not others or (len(photos) == 1 and draw.random() < 0.6):
            continue
        batch, every = corpus.batch(there + others), list(range(len(there) + len(others)))
        named = model.concept(batch, noun, None)
        likely = named - batch.best(named.masked_fill(batch.is_photo, NEVER))
        labels = torch.tensor([1.0] * len(there) + [0.0] * len(others))
        columns = _per_photo(batch, cues.modifier_cues(model.space, batch, word, noun, is_kind), every)
        # The sample stands for all the other photos, of which many would fit the word though no caption says so.
        # Captions do name a thing's kind, though, where the thing is plain to see.
        against = (
            min(max(KIND_UNMENTIONED * odds, 1.2), MOST_AGAINST) if is_kind else min(max(UNMENTIONED * odds, 1.2), 2.5)
        )
        against *= len(there) / len(others)
        weights = labels + (1 - labels) * against * (0.5 if lexicon.is_colour(word) else 1)
        examples.append((columns.half(), _per_photo(batch, likely.clamp(max=0), every, NEVER), labels, weights))
        if lexicon.is_colour(word) and not is_kind:  # nor is a "red bus" green
            wrong = draw.choice(cues.rivals(word))
            if rows := [k for k, photo in enumerate(there) if photo not in corpus.mentions[wrong]]:
                columns = _per_photo(batch, cues.modifier_cues(model.space, batch, wrong, noun), rows)
                examples.append(
                    (columns.half(), examples[-1][1][rows], torch.zeros(len(rows)), torch.full((len(rows),), 1.5))
                )
    columns, likely, labels, weights = map(torch.cat, zip(*examples, strict=True))

    def loss(chosen: Tensor) -> Tensor:
        log_p, truth = logsigmoid(model.modifiers(columns[chosen].float())[..., 0]), labels[chosen]
        regions = torch.minimum(log_p, likely[chosen])[:, 1:].amax(1)
        both = cross_entropy(log_p[:, 0], truth) + cross_entropy(regions, truth)
        return (both * weights[chosen]).mean()

    minimise("Modifiers", loss, len(columns), model.modifiers.parameters(), steps=1200, decay=0.2)
