"""Learns a new word from a few photos, as the direction in which they differ from ordinary ones."""

import re
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from nscl_nl import boxes as geometry
from nscl_nl.batch import Batch
from nscl_nl.concepts.space import Space, prompt, text_vectors
from nscl_nl.concepts.taught import TaughtWord, region_at
from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.words import is_function_word
from nscl_nl.scene import Box

MOST_EXAMPLES = 200
REST = 0.02  # the standard deviation that is assumed off the principal axes; larger trusts the whitening less
WORD_SHARE = 0.6  # of an English word's own text vector, where the examples bear it out
SUBJECT_AREA = 0.03  # a detected object smaller than this is not what its photo is of
SUBJECT_SHARE = 0.8  # of the examples that must show one class, for the word to be a kind of it


def checked_name(word: str, photos: int, boxes: int) -> str:
    if not word.strip():
        raise UserError("Give a word and some photos of it: nscl teach WORD PHOTO...")
    name = clean(word)
    if not re.fullmatch(r"[^\W\d_][\w'-]*(?: [\w'-]+){0,3}", name) or len(name) > 40 or is_function_word(name):
        raise UserError(f"Cannot teach {word!r}: use a name of up to four words that is not part of the grammar")
    if not 1 <= photos <= MOST_EXAMPLES:
        raise UserError(f"Give from 1 to {MOST_EXAMPLES} photos of {word}; about five is best")
    if boxes not in (0, photos):
        raise UserError(f"Give one box for each of the {photos} photos, or none")
    return name


def _whitened(space: Space, which: int, offset: Tensor) -> Tensor:
    """`offset` over the covariance of ordinary regions (0) or photos (1): Fisher's direction."""
    lengths = space.axes[which].norm(dim=0)
    axes = space.axes[which] / lengths
    return normalize(offset - axes @ ((offset @ axes) * lengths**2 / (lengths**2 + (3 * REST) ** 2)), dim=0)


def _class_of(batch: Batch, region: int) -> str | None:
    return batch.labels[int(batch.class_ids[region, 0])] if batch.class_scores[region, 0] > 0.7 else None


def _subjects(batch: Batch, examples: int, entry: lexicon.Entry) -> tuple[str | None, list[int]]:
    """The class that the examples are photos of, and its largest object in each.

    People stand about in all kinds of photo, so they are the subject only when the word is a word for people.
    """
    largest: dict[str, dict[int, int]] = {}
    areas = geometry.areas(batch.boxes)
    for region in areas.argsort().tolist():
        if (label := _class_of(batch, region)) and areas[region] > SUBJECT_AREA and batch.scene_of[region] < examples:
            largest.setdefault(label, {})[int(batch.scene_of[region])] = region
    shared = [label for label, found in largest.items() if len(found) >= SUBJECT_SHARE * examples]
    fitting = [label for label in shared if label in entry.classes or (label != "person" and entry.kind != "place")]
    label = max(fitting, key=lambda name: float(areas[list(largest[name].values())].sum()), default=None)
    return label, list(largest[label].values()) if label else []


def _shared_regions(space: Space, batch: Batch, examples: int) -> list[int]:
    """In each example, the region most like the other examples."""
    rows = (~batch.is_photo & (batch.scene_of < examples)).nonzero()[:, 0]
    looks, scenes = normalize(batch.vectors(rows) - space.means[0]), batch.scene_of[rows]
    alike = torch.stack([(looks @ looks[scenes == k].T).amax(1) * (scenes != k) for k in range(examples)]).sum(0)
    return [int(rows[scenes == k][alike[scenes == k].argmax()]) for k in range(examples)]


def learn_word(space: Space, word: str, batch: Batch, examples: int, boxes: Sequence[Box | None]) -> TaughtWord:
    """The first `examples` scenes of `batch` show the word, and the rest do not."""
    chosen = [int(batch.first[k]) + region_at(batch.scenes[k], box) for k, box in enumerate(boxes) if box]
    # Whether the word has its English meaning here: "beach" for beaches, but not "Spot" for a dog.
    text = text_vectors(prompt(word))
    means_it = bool(space.standard(batch.photo_vectors[:examples] @ text, text, torch.tensor([True])).mean() > 1.5)
    kind_of, found = _subjects(batch, examples, lexicon.noun_entry(word) if means_it else lexicon.Entry())
    if chosen:
        ((kind_of, votes),) = Counter(_class_of(batch, region) for region in chosen).most_common(1)
        kind_of = kind_of if votes >= SUBJECT_SHARE * len(chosen) else None
    regions = torch.tensor(chosen or found or _shared_regions(space, batch, examples))
    looks = batch.vectors(regions), batch.photo_vectors[batch.scene_of[regions]]
    unlike = (batch.scene_of >= examples) & ~batch.is_photo
    same_class = unlike & torch.tensor([_class_of(batch, k) == kind_of for k in range(len(unlike))])
    if kind_of and same_class.any():
        unlike = same_class
    against = [batch.vectors(unlike.nonzero()[:, 0]), batch.photo_vectors[examples:]]
    means = [(space.means[k] + against[k].mean(0)) / 2 if len(against[k]) else space.means[k] for k in (0, 1)]
    shares = (0.75, 0.25) if chosen else (0.5, 0.5) if kind_of else (0.25, 0.75)

    def directions(kept: Tensor) -> list[Tensor]:
        own = [_whitened(space, k, looks[k][kept].mean(0) - means[k]) for k in (0, 1)]
        return [shares[k] * normalize(own[k] + 3 * WORD_SHARE * means_it * text[:, 0], dim=0) for k in (0, 1)]

    everyone = torch.arange(len(regions))
    region_vector, photo_vector = directions(everyone)
    ordinary = float(space.means[0] @ region_vector + space.means[1] @ photo_vector)
    # How an unseen example scores: each one, under the direction learned from the others.
    unseen = [
        sum(float((looks[k][n] - space.means[k]) @ d) for k, d in enumerate(directions(everyone != n)))
        for n in everyone[: len(everyone) * (len(everyone) > 1)]
    ]
    seen = float(looks[0].mean(0) @ region_vector + looks[1].mean(0) @ photo_vector) - ordinary
    typical = max(sum(unseen) / len(unseen), 0.3 * seen) if unseen else 0.6 * seen
    threshold = (0.8 if kind_of else 0.68) * typical
    if len(against[0]):  # no counter-example may match
        scores = TaughtWord(None, region_vector.tolist(), photo_vector.tolist(), -ordinary).logits(batch)[unlike]
        worst = float(scores.max())
        threshold = max(threshold, min((worst + typical) / 2, worst + 0.1 * typical), 1.08 * worst)
    slope = 12 / typical
    return TaughtWord(
        kind_of, (slope * region_vector).tolist(), (slope * photo_vector).tolist(), -slope * (ordinary + threshold)
    )
