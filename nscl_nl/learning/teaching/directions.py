"""Learns a word as a direction among SigLIP 2's embeddings: first from its examples' mean, then from each answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mean

import torch
from torch import Tensor
from torch.nn.functional import normalize

from nscl_nl.concepts.meanings import Direction
from nscl_nl.concepts.modifiers import BASIC_COLOURS
from nscl_nl.concepts.space import Space, prompt, text_vectors
from nscl_nl.concepts.whitening import PHOTOS, REGIONS
from nscl_nl.learning.teaching.classes import class_looks
from nscl_nl.learning.teaching.examples import Example, negatives, positives
from nscl_nl.learning.teaching.nouns import Nouns
from nscl_nl.scene import DIMENSIONS

# The numbers here were chosen on the training photos.
OFF_AXIS_SPREAD = 0.08  # The standard deviation assumed off the principal axes. A larger one whitens less.
MOST_HELD_OUT = 8  # How many examples are each scored by what the others teach, to see how a new one will score.
INHERITED_EXAMPLES = 5  # A word of format 1 kept no examples. It counts for as many as users were told to give.

# A look. The weights are those of a unit direction from the examples, and of a noun's text embedding.
PHOTO_TEXT_WEIGHT, REGION_TEXT_WEIGHT = 4.5, 3.5
BOXED_REGION_WEIGHT, BOXED_PHOTO_SHARE = 1.5, 0.3  # With chosen boxes, the word is about those more than the photos.
BEST_REGION_LEAD = 2.0  # In standard deviations: how far an ordinary photo's best region lies above the mean region.
LEAST_UNSEEN_SHARE, LONE_UNSEEN_SHARE = 0.3, 0.5  # Of an example's own score: a new one's least, and its likeliest.
LOOK_THRESHOLD = 0.8  # As a share of a new example's typical score.
LOOK_LOGIT_RANGE = 10.0  # From an ordinary photo to a typical example.

# A kind. A separation is how far a new example lies from its class's mean, in the class's standard deviations.
LONE_SEPARATION = 4.0  # The guess when there is no second example to try.
WIDEST_SEPARATION = 6.0  # A wider one only says that the examples are one burst of shots.
KIND_THRESHOLD = 0.7  # As a share of the separation.
WHOLE_CLASS_BELOW = 3.5  # With less separation, the examples are ordinary ones, and more and more of the class match.
WHOLE_CLASS_THRESHOLD = -3.5  # At no separation, which lets in nearly all of it.
KIND_SLOPE = 2.0  # Logits for each standard deviation.
KIND_TEXT_WEIGHT = 2.0  # Of the unit direction that the word's English meaning, or else its colour, adds.
COLOUR_FROM = 0.7  # The standard score within their class, less half its spread, from which examples share a colour.

# The prior standard deviations, in logits, of what single answers may change: the direction, and the threshold.
LOOK_FREEDOM, KIND_FREEDOM, THRESHOLD_FREEDOM = 1.2, 3.0, 1.2
NEWTON_STEPS = 12


@dataclass(frozen=True)
class _Linear:
    """A `Direction`, as tensors."""

    region: Tensor
    photo: Tensor
    bias: float = 0.0

    def logits(self, example: Example) -> Tensor:
        """[regions]."""
        return example.embeddings @ self.region + example.embeddings[0] @ self.photo + self.bias

    def best(self, example: Example, among: Sequence[int]) -> int:
        return among[int(self.logits(example)[list(among)].argmax())]

    def mixed(self, other: "_Linear", share: float) -> "_Linear":
        """`share` is the other's."""
        bias = self.bias + share * (other.bias - self.bias)
        return _Linear(self.region.lerp(other.region, share), self.photo.lerp(other.photo, share), bias)


def _whitened(offsets: Tensor, axes: Tensor) -> Tensor:
    """[..., D] offsets over the covariance that has these principal axes, which gives Fisher's direction."""
    lengths = axes.norm(dim=0)
    units = axes / lengths
    return offsets - ((offsets @ units) * lengths**2 / (lengths**2 + OFF_AXIS_SPREAD**2)) @ units.T


def _towards(embeddings: Sequence[Tensor], origin: Tensor, axes: Tensor) -> Tensor:
    return normalize(_whitened(torch.stack(list(embeddings)).mean(0) - origin, axes), dim=0)


def _candidates(example: Example, kind_of: str | None) -> Sequence[int]:
    """The regions that the word may mean in an example. There are none if it lacks the class."""
    if example.chosen:
        return [example.chosen]
    return example.objects.get(kind_of, []) if kind_of else range(1, len(example.scene.boxes))


def _held_out(examples: Sequence[Example]) -> list[tuple[Example, list[Example]]]:
    """Some of the positive examples, each with all the other examples."""
    shown = positives(examples)
    tried = shown[:MOST_HELD_OUT] if len(shown) > 1 else []
    return [(example, [other for other in examples if other is not example]) for example in tried]


def _raw_look(nouns: Nouns, examples: Sequence[Example], own_text: Tensor | None) -> _Linear:
    """It scores an ordinary photo zero, and has no scale yet."""
    space, shown = nouns.space, positives(examples)
    text = nouns.guess(examples) if own_text is None else own_text
    photo = _towards([example.embeddings[0] for example in shown], space.means[PHOTOS], space.axes[PHOTOS])
    photo, region = photo + PHOTO_TEXT_WEIGHT * text, REGION_TEXT_WEIGHT * text
    if boxed := [example.embeddings[example.chosen] for example in shown if example.chosen]:
        share = len(boxed) / len(shown)
        region = region + share * BOXED_REGION_WEIGHT * _towards(boxed, space.means[REGIONS], space.axes[REGIONS])
        photo = photo * (1 - share * (1 - BOXED_PHOTO_SHARE))
    best_region = space.means[REGIONS] @ region + BEST_REGION_LEAD * (region @ space.axes[REGIONS]).norm()
    return _Linear(region, photo, -float(best_region + space.means[PHOTOS] @ photo))


def _look(nouns: Nouns, examples: Sequence[Example], own_text: Tensor | None) -> _Linear:
    def score(look: _Linear, example: Example) -> float:
        return float(look.logits(example)[list(_candidates(example, None))].max())

    raw = _raw_look(nouns, examples, own_text)
    # An example scores higher under a direction that it helped to make than a new photo will.
    seen = max(mean(score(raw, example) for example in positives(examples)), 0.01)
    unseen = [score(_raw_look(nouns, others, own_text), example) for example, others in _held_out(examples)]
    typical = max(mean(unseen), LEAST_UNSEEN_SHARE * seen) if unseen else LONE_UNSEEN_SHARE * seen
    slope = LOOK_LOGIT_RANGE / typical
    return _Linear(slope * raw.region, slope * raw.photo, slope * raw.bias - LOOK_LOGIT_RANGE * LOOK_THRESHOLD)


def _shared_objects(examples: Sequence[Example], kind_of: str, origin: Tensor) -> list[Tensor]:
    """In each example that has the class, the object that is most like those in the others, or else the largest."""
    options = [(example, list(found)) for example in positives(examples) if (found := _candidates(example, kind_of))]
    centred = [normalize(example.embeddings[found] - origin) for example, found in options]
    chosen = []
    for (example, found), own in zip(options, centred, strict=True):
        likeness = sum((own @ other.T).amax(1) for other in centred if other is not own)
        size = torch.tensor([example.area(region) for region in found]).sqrt()
        chosen.append(example.embeddings[found[int((likeness + size).argmax())]])
    return chosen


def _colour(kind_of: str, origin: Tensor, objects: Sequence[Tensor]) -> Tensor:
    """[D]: from the class's text embedding to that of its colour ("a black cat"), if the objects all have one."""
    texts = text_vectors(*(prompt(f"{colour} {kind_of}") for colour in BASIC_COLOURS))
    texts = normalize(texts - texts.mean(1, keepdim=True), dim=0).T
    scores = (torch.stack(list(objects)) - origin) @ texts.T / torch.tensor([*map(class_looks().spread, texts)])
    agreed = scores.mean(0) - scores.std(0, correction=int(len(objects) > 1)) / 2
    return texts[agreed.argmax()] * float(agreed.max() > COLOUR_FROM)


def _kind(origin: Tensor, objects: Sequence[Tensor], text: Tensor) -> _Linear:
    """Tells some objects from the rest of their class, whose mean is `origin`."""
    looks = class_looks()

    def standardised(kept: Sequence[Tensor]) -> Tensor:
        direction = _towards(kept, origin, looks.axes) + text
        return direction / looks.spread(direction)

    tried = range(min(len(objects), MOST_HELD_OUT) if len(objects) > 1 else 0)
    unseen = [float((objects[k] - origin) @ standardised([*objects[:k], *objects[k + 1 :]])) for k in tried]
    separation = min(max(mean(unseen), 0), WIDEST_SEPARATION) if unseen else LONE_SEPARATION
    threshold = KIND_THRESHOLD * separation
    if not text.any():  # Nothing but the examples says that they are special.
        threshold += WHOLE_CLASS_THRESHOLD * max(1 - separation / WHOLE_CLASS_BELOW, 0)
    region = KIND_SLOPE * standardised(objects)
    return _Linear(region, torch.zeros(DIMENSIONS), -float(origin @ region) - KIND_SLOPE * threshold)


def _refined(prior: _Linear, space: Space, answers: dict[Example, int], origin: Tensor | None) -> _Linear:
    """Bayesian logistic regression on each example's region, about the prior. `origin` is a kind's class mean."""
    if origin is None:
        origin, axes, freedom = space.means[PHOTOS], space.axes[PHOTOS], LOOK_FREEDOM
        embeddings, is_kind = torch.stack([example.embeddings[0] for example in answers]), False
    else:
        axes, freedom = class_looks().axes, KIND_FREEDOM
        embeddings, is_kind = torch.stack([example.embeddings[region] for example, region in answers.items()]), True
    features = _whitened(embeddings - origin, axes)
    scale = freedom**2 / features.square().sum(1).mean()
    kernel = scale * features @ features.T + THRESHOLD_FREEDOM**2
    start = torch.stack([prior.logits(example)[region] for example, region in answers.items()])
    labels = torch.tensor([float(example.is_positive) for example in answers])
    weights = torch.zeros(len(answers))  # Of each example's column of the kernel.
    for _ in range(NEWTON_STEPS):
        change = kernel @ weights
        chances = (start + change).sigmoid()
        curvature = chances * (1 - chances)
        system = torch.eye(len(answers)) + curvature[:, None] * kernel
        # Half steps, since whole ones can overshoot for ever where the logistic curve is flat.
        weights = weights.lerp(torch.linalg.solve(system, curvature * change + labels - chances), 0.5)
    vector = scale * _whitened(weights @ features, axes)
    bias = prior.bias + float(THRESHOLD_FREEDOM**2 * weights.sum() - origin @ vector)
    if is_kind:
        return replace(prior, region=prior.region + vector, bias=bias)
    return replace(prior, photo=prior.photo + vector, bias=bias)


def learn_direction(
    nouns: Nouns, examples: Sequence[Example], kind_of: str | None, own_text: Tensor | None, inherited: Direction | None
) -> Direction:
    """`own_text` is the word's text embedding, if it has its English meaning. `inherited` is its format 1 meaning."""
    space, learned, origin = nouns.space, None, None
    if kind_of:
        origin = class_looks().means.get(kind_of, space.means[REGIONS])
        if objects := _shared_objects(examples, kind_of, origin):
            if own_text is None:
                text = _colour(kind_of, origin, objects)
            else:
                text = normalize(own_text - text_vectors(prompt(kind_of))[:, 0], dim=0)
            learned = _kind(origin, objects, KIND_TEXT_WEIGHT * text)
    elif positives(examples):
        learned = _look(nouns, examples, own_text)
    if inherited:
        old, count = inherited, len(positives(examples))
        before = _Linear(torch.tensor(old.region_vector), torch.tensor(old.photo_vector), old.bias)
        learned = before.mixed(learned, count / (count + INHERITED_EXAMPLES)) if learned else before
    assert learned, "a word has an example that shows it, or an inherited meaning"

    # A counter-example teaches by the region that came nearest to matching.
    answers = {each: learned.best(each, found) for each in examples if (found := _candidates(each, kind_of))}
    if any(example in answers for example in negatives(examples)):
        learned = _refined(learned, space, answers, origin)
    everywhere = {each: learned.best(each, _candidates(each, None)) for each in examples}
    return Direction(
        kind_of=kind_of,
        region_vector=learned.region.tolist(),
        photo_vector=learned.photo.tolist(),
        bias=learned.bias,
        pins=[example.pin((everywhere | answers)[example]) for example in examples],
    )
