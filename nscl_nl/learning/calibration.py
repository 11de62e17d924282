"""Fits the default concepts' nouns and modifiers, so that their scores are probabilities."""

import random
from collections import Counter, defaultdict
from itertools import product

import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor
from torch.nn.functional import logsigmoid, normalize, pad

from nscl_nl import boxes
from nscl_nl.batch import NEVER, Batch
from nscl_nl.concepts import cues, geometry, space
from nscl_nl.concepts.cues import PROBED
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.terms import nouns_of
from nscl_nl.learning.corpus import Corpus
from nscl_nl.learning.descent import cross_entropy, minimise
from nscl_nl.logspace import count_distribution, log_of
from nscl_nl.parsers import lexicon
from nscl_nl.parsers import program as p

SAME_BOX = 0.4  # looser than COCO's 0.5: a search needs the object, not its exact outline
UNMENTIONED = 0.25  # the weight of a photo whose captions lack a word, since captions leave out most of what is there
TINY, TINY_DISCOUNT = 0.003, 0.25  # as shares of the photo's area, and of the label
KIND_UNMENTIONED = 0.6
MOST_AGAINST = 12  # the longest odds against a kind of thing, such as "skier" among people
MOST_COUNTED = 8
FOLDS = 4
PROBE_SCALE = 8.0  # larger penalises the probes' weights less
ROWS = 50  # the most regions that a scene has, rounded up


def nouns(corpus: Corpus) -> list[str]:
    """The nouns that captions use for at least three photos."""
    named = {noun for caption in corpus.captions for noun in nouns_of(caption.program)}
    return sorted(noun for noun in named if len(corpus.mentions[noun]) >= 3)


def fit_space(model: Grounded, corpus: Corpus) -> None:
    batch = corpus.batch()
    vectors = batch.project(torch.eye(batch.photo_vectors.shape[1]))
    for k, rows in enumerate((vectors[~batch.is_photo], batch.photo_vectors)):
        variances, axes = torch.linalg.eigh(rows.T.cov())
        model.space.means[k] = rows.mean(0)
        model.space.axes[k] = (axes * variances.clamp(min=0).sqrt())[:, -space.AXES :]
    phrases = [space.prompt(noun) for noun in nouns(corpus)], [caption.text.lower() for caption in corpus.captions[::2]]
    for bank, texts in zip((model.space.word_bank, model.space.caption_bank), phrases, strict=True):
        centres, _ = kmeans2(space.text_vectors(*texts).T.numpy(), bank.shape[1], minit="points", seed=0)
        bank.copy_(normalize(torch.from_numpy(centres)).T)


def _presence(true: Tensor | None) -> Tensor:
    """Tiny objects count, but with a lower label, so that photos in which the thing can be seen come first."""
    return torch.tensor(0.0) if true is None else 1 - TINY_DISCOUNT * (boxes.areas(true).max() < TINY)


def _matched(found: Tensor, true: Tensor | None) -> Tensor:
    """Which of the found boxes, strongest first, each claim a true one."""
    labels = torch.zeros(len(found))
    if true is not None:
        overlaps = boxes.pairwise_ious(found, true)
        for k in range(len(found)):
            if overlaps[k].max() >= SAME_BOX:
                labels[k] = _presence(true[overlaps[k].argmax(), None])
                overlaps[:, overlaps[k].argmax()] = 0
    return labels


def _padded(rows: list[Tensor]) -> Tensor:
    return torch.stack([pad(row, (0, 0) * (row.dim() - 1) + (0, ROWS - len(row))) for row in rows])


def _probes(corpus: Corpus, photos: list[int], means: Tensor) -> Tensor:
    """Logistic regression for each class, on detected regions and on whole photos: [classes, 2, D + 1]."""
    batch, found = corpus.batch(photos), []
    regions = batch.is_detection.nonzero()[:, 0]
    in_region, in_photo = torch.zeros(len(batch.boxes), len(PROBED)), torch.zeros(len(photos), len(PROBED))
    for k, name in enumerate(PROBED):
        for at, photo in enumerate(photos):
            if (true := corpus.boxes.get(name, {}).get(photo)) is not None:
                rows = slice(batch.first[at], batch.first[at] + len(batch.scenes[at].boxes))
                in_region[rows, k], in_photo[at, k] = (
                    boxes.pairwise_ious(batch.boxes[rows], true).amax(1) >= SAME_BOX,
                    1,
                )
    for mean, vectors, labels in zip(
        means, (batch.vectors(regions), batch.photo_vectors), (in_region[regions], in_photo), strict=True
    ):
        weights, bias = torch.zeros(len(mean), len(PROBED)), torch.logit(labels.mean(0), 1e-4)
        centred = PROBE_SCALE * (vectors - mean)

        def loss(
            chosen: Tensor, x: Tensor = centred, y: Tensor = labels, w: Tensor = weights, b: Tensor = bias
        ) -> Tensor:
            return cross_entropy(logsigmoid(x[chosen] @ w + b), y[chosen]).sum(1).mean() + w.square().sum() / len(x)

        minimise("Probes", loss, len(centred), [weights, bias], steps=400, rate=0.05, decay=0, size=1024)
        found.append(torch.cat([PROBE_SCALE * weights, (bias - PROBE_SCALE * mean @ weights)[None]]).T.detach())
    return torch.stack(found, 1)


def fit_classes(model: Grounded, corpus: Corpus) -> None:
    """Each box must be right, and so must the photo's count and whether the class is there at all."""
    everything = range(len(corpus.scenes))
    model.probes.copy_(_probes(corpus, list(everything), model.space.means))
    groups, labels, counts, undetected, present = [], [], [], [], []
    # The network must learn how far to trust the probes on photos that they have not seen.
    folds = [
        (everything[k::FOLDS], _probes(corpus, [n for n in everything if n % FOLDS != k], model.space.means))
        for k in range(FOLDS)
    ]
    batches = [(photos, corpus.batch(photos), probes) for photos, probes in folds]
    for (photos, batch, probes), (name, truth) in product(batches, corpus.boxes.items()):
        rows, columns = cues.class_cues(model.space, batch, name, probes[PROBED.index(name)])
        sizes = batch.scene_of[rows].bincount().tolist()
        for photo, own, group in zip(photos, rows.split(sizes), columns.split(sizes), strict=True):
            if len(own) == 1:
                undetected.append(group[0])
                present.append(float(_presence(truth.get(photo))))
                continue
            order = torch.cat([torch.zeros(1).long(), 1 + group[1:, 1].argsort(descending=True)])
            groups.append(group[order])
            labels.append(
                torch.cat([_presence(truth.get(photo))[None], _matched(batch.boxes[own[order[1:]]], truth.get(photo))])
            )
            counts.append(min(len(truth.get(photo, ())), MOST_COUNTED))
    columns, targets, real = _padded(groups), _padded(labels), _padded([torch.ones(len(g)) for g in groups]).bool()
    numbers, alone, there = torch.tensor(counts), torch.stack(undetected), torch.tensor(present)

    def loss(chosen: Tensor) -> Tensor:
        mask = real[chosen]
        log_p = torch.full(mask.shape, NEVER).masked_scatter(
            mask, logsigmoid(model.class_logits(columns[chosen][mask]))
        )
        each = (cross_entropy(log_p, targets[chosen]) * mask).sum(1) / mask.sum(1).sqrt()
        exists = cross_entropy(log_p.amax(1), targets[chosen, 0])
        count = -log_of(1e-3 + count_distribution(log_p[:, 1:], MOST_COUNTED).gather(1, numbers[chosen, None]))[:, 0]
        others = torch.randint(len(alone), (len(chosen) * len(alone) // len(columns),))
        missed = cross_entropy(logsigmoid(model.class_logits(alone[others])), there[others]).sum() / len(chosen)
        return (each + exists + count).mean() + 2 * missed + 0.003 * model.habits.square().sum()

    minimise(
        "Detector classes", loss, len(columns), [*model.classes.parameters(), model.habits], steps=3000, decay=0.05
    )


def _per_photo(batch: Batch, columns: Tensor, photos: list[int], fill: float = 0) -> Tensor:
    chosen = batch.pad(columns, fill)[photos]
    return pad(chosen, (0, 0) * (chosen.dim() - 2) + (0, ROWS - chosen.shape[1]), value=fill)


def fit_words(model: Grounded, corpus: Corpus) -> None:
    """Nouns from the look alone. Captions say which photos hold them; true boxes also say where."""
    batch, draw, everything = corpus.batch(), random.Random(0), range(len(corpus.scenes))
    examples: list[tuple[Tensor, ...]] = []
    for noun in nouns(corpus):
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
