"""Learns a new word from a few photos, as the direction in which they differ from ordinary ones."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from nscl_nl import boxes as geometry
from nscl_nl.batch import Batch
from nscl_nl.concepts.space import Space, prompt, text_vectors
from nscl_nl.concepts.taught import TaughtWord, region_at
from nscl_nl.concepts.whitening import PHOTOS, REGIONS
from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.words import is_function_word
from nscl_nl.scene import Box

MOST_EXAMPLES = 200
NAME = re.compile(r"[^\W\d_][\w'-]*(?: [\w'-]+){0,3}")  # Up to four words, starting with a letter.
LONGEST_NAME = 40  # In characters.

CONFIDENT_SCORE = 0.7  # From this score, a detection is taken to be of its class.
SUBJECT_AREA = 0.03  # A detected object with a smaller share of the frame is not what its photo is of.
SUBJECT_SHARE = 0.8  # Of the examples that must show one class, for the word to be a kind of it.

OFF_AXIS_SPREAD = 0.06  # The standard deviation assumed off the principal axes. A larger one whitens less.
ENGLISH_MEANING_FROM = 1.5  # The examples' mean standard score for the word, from which it has its English meaning.
TEXT_WEIGHT = 1.8  # Of such a word's text embedding, beside the examples' direction of unit length.
# The region's share of the direction, the rest being the photo's. It grows with how sure we are of the region.
SHARE_OF_BOX, SHARE_OF_DETECTION, SHARE_OF_GUESS = 0.75, 0.5, 0.25

# An example scores higher under a direction that it helped to make than a new photo will. These are a new photo's
# share of that score: the least that is believed, and the guess when there is no second example to try.
LEAST_UNSEEN_SHARE, LONE_UNSEEN_SHARE = 0.3, 0.6
# The threshold, as a share of a new example's typical score. A kind must be told from others of its class, which
# are nearer to it than ordinary regions are.
KIND_THRESHOLD, OTHER_THRESHOLD = 0.8, 0.68
# It is also above the best counter-example: by this share of the typical score where there is room, and always by
# this factor.
COUNTER_MARGIN, LEAST_COUNTER_FACTOR = 0.1, 1.08
LOGIT_RANGE = 12.0  # From an ordinary region to a typical example, so that both are far from doubt.


def checked_name(word: str, photos: int, boxes: int) -> str:
    if not word.strip():
        raise UserError("Give a word and some photos of it: nscl teach WORD PHOTO...")
    name = clean(word)
    if not NAME.fullmatch(name) or len(name) > LONGEST_NAME or is_function_word(name):
        raise UserError(f"Cannot teach {word!r}: use a name of up to four words that is not part of the grammar")
    if not 1 <= photos <= MOST_EXAMPLES:
        raise UserError(f"Give from 1 to {MOST_EXAMPLES} photos of {word}; about five is best")
    if boxes not in (0, photos):
        raise UserError(f"Give one box for each of the {photos} photos, or none")
    return name


def _whitened(space: Space, population: int, offset: Tensor) -> Tensor:
    """`offset` over the covariance of ordinary `REGIONS` or `PHOTOS`: Fisher's direction."""
    lengths = space.axes[population].norm(dim=0)
    axes = space.axes[population] / lengths
    return normalize(offset - axes @ ((offset @ axes) * lengths**2 / (lengths**2 + OFF_AXIS_SPREAD**2)), dim=0)


def _class_of(batch: Batch, region: int) -> str | None:
    return batch.labels[int(batch.class_ids[region, 0])] if batch.class_scores[region, 0] > CONFIDENT_SCORE else None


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
    centred, scenes = normalize(batch.vectors(rows) - space.means[REGIONS]), batch.scene_of[rows]
    alike = torch.stack([(centred @ centred[scenes == k].T).amax(1) * (scenes != k) for k in range(examples)]).sum(0)
    return [int(rows[scenes == k][alike[scenes == k].argmax()]) for k in range(examples)]


@dataclass(frozen=True)
class _Examples:
    """The examples' embeddings in one population: their regions', or their photos'."""

    space: Space
    population: int
    embeddings: Tensor  # [examples, D]
    counter_examples: Tensor  # [any number, D]
    text: Tensor  # [D]: what the word's English meaning adds to the direction.
    share: float

    def direction(self, without: int | None = None) -> Tensor:
        """[D], of length `share`: away from ordinary embeddings and counter-examples, and towards the examples."""
        kept = self.embeddings[[k for k in range(len(self.embeddings)) if k != without]]
        origin = self.space.means[self.population]
        if len(self.counter_examples):
            origin = (origin + self.counter_examples.mean(0)) / 2
        return self.share * normalize(_whitened(self.space, self.population, kept.mean(0) - origin) + self.text, dim=0)

    def scores(self, without: int | None = None) -> Tensor:
        """[examples]: how far each lies beyond the ordinary mean, along the direction."""
        return (self.embeddings - self.space.means[self.population]) @ self.direction(without)


def _typical_score(regions: _Examples, photos: _Examples) -> float:
    """How a new example will score: each of ours is tried under the direction learned from the others."""
    seen, count = float((regions.scores() + photos.scores()).mean()), len(regions.embeddings)
    if count == 1:
        return LONE_UNSEEN_SHARE * seen
    unseen = [float(regions.scores(without=k)[k] + photos.scores(without=k)[k]) for k in range(count)]
    return max(sum(unseen) / count, LEAST_UNSEEN_SHARE * seen)


def _example_regions(
    space: Space, batch: Batch, examples: int, boxes: Sequence[Box | None], entry: lexicon.Entry
) -> tuple[str | None, list[int], float]:
    """The class that the word is a kind of, the regions that show it, and their share of the direction."""
    if boxed := [int(batch.first[k]) + region_at(batch.scenes[k], box) for k, box in enumerate(boxes) if box]:
        ((label, votes),) = Counter(_class_of(batch, region) for region in boxed).most_common(1)
        return (label if votes >= SUBJECT_SHARE * len(boxed) else None), boxed, SHARE_OF_BOX
    label, detected = _subjects(batch, examples, entry)
    if label:
        return label, detected, SHARE_OF_DETECTION
    return None, _shared_regions(space, batch, examples), SHARE_OF_GUESS


def _counter_regions(batch: Batch, examples: int, kind_of: str | None) -> Tensor:
    """The counter-examples' regions; for a kind, only those of its class, if there are any."""
    regions = ((batch.scene_of >= examples) & ~batch.is_photo).nonzero()[:, 0].tolist()
    of_class = [region for region in regions if kind_of and _class_of(batch, region) == kind_of]
    return torch.tensor(of_class or regions, dtype=torch.long)


def learn_word(space: Space, word: str, batch: Batch, examples: int, boxes: Sequence[Box | None]) -> TaughtWord:
    """The first `examples` scenes of `batch` show the word, and the rest do not."""
    # Whether the word has its English meaning here: "beach" for beaches, but not "Spot" for a dog.
    text = text_vectors(prompt(word))
    fit = space.standard(batch.photo_vectors[:examples] @ text, text, torch.tensor([True])).mean()
    is_english = bool(fit > ENGLISH_MEANING_FROM)
    entry = lexicon.noun_entry(word) if is_english else lexicon.Entry()
    meaning = (TEXT_WEIGHT if is_english else 0) * text[:, 0]

    kind_of, found, share = _example_regions(space, batch, examples, boxes, entry)
    shown, unlike = torch.tensor(found), _counter_regions(batch, examples, kind_of)
    regions = _Examples(space, REGIONS, batch.vectors(shown), batch.vectors(unlike), meaning, share)
    whole = batch.photo_vectors
    photos = _Examples(space, PHOTOS, whole[batch.scene_of[shown]], whole[examples:], meaning, 1 - share)
    region_vector, photo_vector = regions.direction(), photos.direction()
    ordinary = float(space.means[REGIONS] @ region_vector + space.means[PHOTOS] @ photo_vector)

    typical = _typical_score(regions, photos)
    threshold = (KIND_THRESHOLD if kind_of else OTHER_THRESHOLD) * typical
    if len(unlike):  # No counter-example may match.
        unscaled = TaughtWord(None, region_vector.tolist(), photo_vector.tolist(), -ordinary)
        worst = float(unscaled.logits(batch)[unlike].max())
        clear = min((worst + typical) / 2, worst + COUNTER_MARGIN * typical)
        threshold = max(threshold, clear, LEAST_COUNTER_FACTOR * worst)
    slope = LOGIT_RANGE / typical
    return TaughtWord(
        kind_of, (slope * region_vector).tolist(), (slope * photo_vector).tolist(), -slope * (ordinary + threshold)
    )
