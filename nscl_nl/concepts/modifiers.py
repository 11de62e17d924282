"""Words that narrow a noun: attributes ("red" of a bus), and kinds ("puppy" of a dog, "birthday cake" of a cake).

Both are judged by contrast. Any bus is like "a red bus", so what counts is how much more it is like that than "a bus".
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.hosts import is_worn
from nscl_nl.concepts.networks import network, size_feature
from nscl_nl.concepts.open_nouns import PROBE_SCALE, OpenNouns, best_region
from nscl_nl.concepts.space import CONTRAST_SCALE, COSINE_SCALE, Space, prompt, similarities
from nscl_nl.concepts.usual import UsualClaims, attribute_claim, claim_vectors
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.tables import meanings, word_list

BASIC_COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray")
MATERIALS = {"wooden": "wood", "metal": "metal", "plastic": "plastic", "stone": "stone", "fabric": "fabric"}
PEOPLE = ("man", "woman", "boy", "girl")
SIZES = {"big": 1, "large": 1, "huge": 1, "giant": 1, "small": -1, "little": -1, "tiny": -1}

USUAL_SCALE = 0.5  # Brings the logit that a claim is usual to a spread near 1.
INSIDE = 0.7  # A segment with this share of its box in a detection's may be a part of that thing.
PART_SHARPNESS = 100.0  # From a segment's cosine with the noun to its log-weight as a part.

# Each of these is a feature three times: for the region, for its parts, and for its whole photo.
CONTRASTS = ("contrast", "standard_contrast", "phrase_standard", "phrase_lead", "word_standard", "over_alternatives")
CONTRAST_FEATURES = Features(
    *CONTRASTS,
    *(f"{whose}_{name}" for whose in ("parts", "photo") for name in CONTRASTS),
    *("noun_standard", "noun_lead", "noun_behind_best"),
    *("has_alternatives", "is_photo", "is_segment", "size", "object_score"),
)
ATTRIBUTE_FEATURES = Features(
    *CONTRAST_FEATURES.names,
    *("is_colour", "is_participle", "fits_size", "is_worn", "is_animal", "usual"),
    # A thing that is called red need be red only in part, and white and black seldom lead the other colours by much.
    *(f"is_{colour}" for colour in BASIC_COLOURS),
)
KIND_FEATURES = Features(*CONTRAST_FEATURES.names, "presence", "commonness", "is_person", "is_compound")


def colours_in(word: str) -> list[str]:
    """The basic colours that an attribute names: two for "black and white", and one for "light grey"."""
    return [each for each in word.replace("grey", "gray").split() if each in BASIC_COLOURS]


def alternatives(word: str) -> tuple[str, ...]:
    """The words that rule `word` out."""
    if lexicon.is_colour(word.split()[-1]):
        return tuple(colour for colour in BASIC_COLOURS if colour not in colours_in(word))
    if word in word_list("material"):
        return tuple(other for other, stem in MATERIALS.items() if not word.startswith(stem))
    return tuple(other for other in PEOPLE if other != word) if word in PEOPLE else ()


def attribute_phrases(word: str, noun: str) -> list[str]:
    """The phrases that `contrast_columns` takes. "A red thing" against "a blue thing" serves for every noun."""
    rivals = [prompt(f"{each} thing") for each in (word, *alternatives(word))] if alternatives(word) else []
    return [prompt(f"{word} {noun}"), prompt(noun), word, *rivals]


def kind_phrases(kind: str, noun: str) -> list[str]:
    rivals = [prompt(each) for each in (kind, *alternatives(kind))] if alternatives(kind) else []
    return [prompt(kind), prompt(noun), prompt(kind), *rivals]


def _parts(batch: Batch) -> tuple[Tensor, Tensor]:
    """Pairs of a region and a part of it. Each region is its own part, and a detection has the segments inside it."""
    detections, own = batch.is_detection.nonzero()[:, 0], torch.arange(len(batch.boxes))
    scenes = batch.scene_of[detections]
    inside = boxes.shares_inside(batch.pad(batch.boxes, 0)[scenes], batch.boxes[detections, None]) >= INSIDE
    rows, places = (inside & batch.pad(batch.is_segment, False)[scenes]).nonzero(as_tuple=True)
    return torch.cat([own, detections[rows]]), torch.cat([own, batch.first[scenes[rows]] + places])


def _over_parts(batch: Batch, of_noun: Tensor, values: Tensor) -> Tensor:
    """[R, F] averaged over the parts most like the noun. A horse's box holds its rider too, but its segments do not."""
    wholes, parts = batch.remember("parts", lambda: _parts(batch))
    weights = (PART_SHARPNESS * (of_noun[parts] - of_noun[wholes])).exp()[:, None]
    total = torch.zeros(len(values), 1).index_add(0, wholes, weights)
    return torch.zeros_like(values).index_add(0, wholes, weights * values[parts]) / total


def contrast_columns(space: Space, batch: Batch, phrases: list[str]) -> dict[str, Tensor]:
    """`CONTRAST_FEATURES`, each [R]."""
    return batch.remember(("contrasts", *phrases), lambda: _contrast_columns(space, batch, phrases))


def _contrast_columns(space: Space, batch: Batch, phrases: list[str]) -> dict[str, Tensor]:
    whole, noun, word, *rivals = phrases
    of_whole, of_noun, _, *of_rivals = similarities(batch, *phrases).T
    whole_standard, noun_standard, word_standard = space.standard_scores(batch, whole, noun, word).T
    over_rivals = of_rivals[0] - torch.stack(of_rivals[1:]).amax(0) if rivals else torch.zeros_like(of_whole)
    own = {
        "contrast": CONTRAST_SCALE * (of_whole - of_noun),
        "standard_contrast": space.standard_contrast(batch, whole, noun),
        "phrase_standard": whole_standard,
        "phrase_lead": space.leads(batch, whole)[:, 0],
        "word_standard": word_standard,
        "over_alternatives": CONTRAST_SCALE * over_rivals,
    }
    photo, parts = batch.first[batch.scene_of], _over_parts(batch, of_noun, torch.stack(list(own.values()), 1)).T
    return {
        **own,
        **{f"parts_{name}": values for name, values in zip(own, parts, strict=True)},
        **{f"photo_{name}": values[photo] for name, values in own.items()},
        "noun_standard": noun_standard,
        # Red trousers are much like "a red jacket", but another region is more like a jacket than they are.
        "noun_lead": space.leads(batch, noun)[:, 0],
        "noun_behind_best": COSINE_SCALE * (of_noun - of_noun[best_region(batch, of_noun)][batch.scene_of]),
        "has_alternatives": torch.tensor(bool(rivals)),
        "is_photo": batch.is_photo,
        "is_segment": batch.is_segment,
        "size": batch.remember("size feature", lambda: size_feature(batch.boxes)),
        "object_score": batch.class_scores[:, 0],
    }


def attribute_inputs(space: Space, usual: UsualClaims, batch: Batch, word: str, noun: str) -> Tensor:
    """[R, ATTRIBUTE_FEATURES]."""
    columns = contrast_columns(space, batch, attribute_phrases(word, noun))
    return ATTRIBUTE_FEATURES.stack(
        **columns,
        is_colour=lexicon.is_colour(word.split()[-1]),
        is_participle=any(map(lexicon.is_participle, word.split())),
        fits_size=SIZES.get(word, 0) * columns["size"],
        is_worn=is_worn(noun),
        is_animal=lexicon.noun_entry(noun).kind == "animal",
        usual=USUAL_SCALE * usual(claim_vectors([attribute_claim(word, noun)]))[0],
        **{f"is_{colour}": colour in colours_in(word) for colour in BASIC_COLOURS},
    )


def kind_inputs(space: Space, open_nouns: OpenNouns, batch: Batch, kind: str, noun: str) -> Tensor:
    """[R, KIND_FEATURES]."""
    return KIND_FEATURES.stack(
        **contrast_columns(space, batch, kind_phrases(kind, noun)),
        presence=PROBE_SCALE * open_nouns.presence_logits(space, batch, kind)[batch.scene_of],
        commonness=open_nouns.rivals.commonness(kind),
        is_person=noun == "person",
        is_compound=" " in kind,
    )


class Modifiers(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attribute_features, self.kind_features = ATTRIBUTE_FEATURES, KIND_FEATURES
        self.attributes, self.kinds = network(len(ATTRIBUTE_FEATURES)), network(len(KIND_FEATURES))

    def attribute(self, space: Space, usual: UsualClaims, batch: Batch, word: str, noun: str) -> Tensor:
        """[R]: the log-probability that each region is `word`, if it is a `noun`."""
        return logsigmoid(self.attributes(attribute_inputs(space, usual, batch, word, noun))[:, 0])

    def kind(self, space: Space, open_nouns: OpenNouns, batch: Batch, kind: str, noun: str) -> Tensor:
        """[R]: the log-probability that each region is a `kind`, if it is a `noun`."""
        kind = meanings("plain_nouns").get(lexicon.singular(kind), kind)
        return logsigmoid(self.kinds(kind_inputs(space, open_nouns, batch, kind, noun))[:, 0])
