"""The evidence that a word fits a region, as columns for the small networks of `grounded`. Nothing here is trained."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nscl_nl import boxes
from nscl_nl.batch import Batch
from nscl_nl.concepts import terms
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.space import Space, prompt, similarities, text_vectors
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.tables import table, word_list

CLASS_CUES, WORD_CUES, MODIFIER_CUES, ACTION_CUES = 23, 15, 19, 5
BASIC_COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray")
PROBED = [row[0] for row in table("classes")]
PEOPLE = ("man", "woman", "boy", "girl")
SIZES = {"big": 1, "large": 1, "huge": 1, "giant": 1, "small": -1, "little": -1, "tiny": -1}


def _log_odds(scores: Tensor) -> Tensor:
    return torch.logit(scores.clamp(1e-3, 1 - 1e-4)) / 4


def _size(region_boxes: Tensor) -> Tensor:
    return boxes.areas(region_boxes).log() / 3 + 1


def class_cues(space: Space, batch: Batch, label: str, probes: Tensor | None) -> tuple[Tensor, Tensor]:
    """The regions that could be of one of the detector's classes, and their cues.

    The whole photo is one of them. It speaks for what the detector missed, and for many faint boxes together.
    `probes` [2, D + 1] are linear classifiers of the class, for a region and for a photo.
    """
    score, scores = batch.label_scores(label)
    rows = ((score > 0.01) | batch.is_photo).nonzero()[:, 0]
    scenes, is_photo, own = batch.scene_of[rows], batch.is_photo[rows], score[rows]
    raw = similarities(batch, prompt(label))
    looks = space.standard(raw, text_vectors(prompt(label)), batch.is_photo)[:, 0] / 3
    lead = 20 * (raw[:, 0] - space.word_level(batch)) + 1
    probed = looks - 1
    if probes is not None:
        found = rows[~is_photo]
        probed[found] = (batch.vectors(found) @ probes[0, :-1] + probes[0, -1]) / 4
        probed[batch.first] = (batch.photo_vectors @ probes[1, :-1] + probes[1, -1]) / 4
    photo, (strongest, at) = batch.first[scenes], scores.max(1)
    best = torch.where(is_photo, at[scenes] + photo, rows)  # a photo stands for its best box
    anywhere = (batch.pad(cue)[:, 1:].amax(1)[scenes] for cue in (looks, lead))
    seen = strongest[scenes] > 0  # most classes have no box in most photos, and so no rivals
    columns = (
        *(is_photo.float(), _log_odds(score[best]), _log_odds(batch.class_scores[best].sum(1))),
        *(_size(batch.boxes[best]), boxes.sizes(batch.boxes[best])[:, 1].log() / 2 + 1),
        *(cue[row] for cue in (looks, lead, probed) for row in (best, photo)),
        *(*anywhere, _log_odds(strongest[scenes]), scores.sum(1).log1p()[scenes]),
        batch.remember("crowding", lambda: batch.pad(batch.class_scores[:, 0], 0).sum(1) / 20)[scenes],
        *torch.zeros(len(rows), 6).index_put((seen,), _rival_cues(batch, rows[seen], own[seen], scores)).T,
        torch.full_like(own, PROBED.index(label) if label in PROBED else -1),
    )
    return rows, torch.stack(columns, 1)


def _rival_cues(batch: Batch, rows: Tensor, own: Tensor, scores: Tensor) -> Tensor:
    """[rows, 6]: whether other boxes claim the same thing, for this class, whose `scores` are [B, N], or another."""
    scenes = batch.scene_of[rows]
    around, best = batch.remember("around", lambda: (batch.pad(batch.boxes, 0), batch.pad(batch.class_scores[:, 0], 0)))
    box, around, scores = batch.boxes[rows, None], around[scenes], scores[scenes]
    stronger, shared = scores * (scores > own[:, None]), boxes.intersections(box, around)
    area, areas = boxes.areas(box), boxes.areas(around)
    overlap = shared / (area + areas - shared)
    columns = (
        *(stronger.sum(1).log1p(), (stronger * overlap).amax(1) * 2, (stronger * overlap).sum(1).log1p()),
        *((stronger * shared / area).amax(1), (scores * shared / areas).sum(1).log1p()),
        ((best[scenes] - scores) * overlap).amax(1),
    )
    return torch.stack(columns, 1)


def _kinds(batch: Batch) -> tuple[Tensor, ...]:
    return batch.remember(
        "kinds",
        lambda: (batch.is_photo.float(), batch.is_segment.float(), _size(batch.boxes), batch.class_scores[:, 0]),
    )


def word_cues(space: Space, batch: Batch, noun: str) -> Tensor:
    """[R, WORD_CUES], for a noun that the detector has no class for."""
    raw = similarities(batch, prompt(noun))
    standard = space.standard(raw, text_vectors(prompt(noun)), batch.is_photo)[:, 0] / 3
    lead = 20 * (raw[:, 0] - space.word_level(batch)) + 1
    photo = batch.first[batch.scene_of]
    own = (20 * raw[:, 0] - 1, standard, lead)
    best = [batch.best(cue.masked_fill(batch.is_photo, -5)) for cue in own]
    total, number = (batch.pad(cue, 0).sum(1) for cue in (standard * batch.is_segment, batch.is_segment.float()))
    segments = (total / number.clamp(min=1))[batch.scene_of]
    is_place = torch.full_like(lead, lexicon.noun_entry(noun).kind == "place")
    return torch.stack([*own, *(cue[photo] for cue in own), *best, segments, is_place, *_kinds(batch)]).T


def rivals(word: str) -> tuple[str, ...]:
    """The words that rule `word` out."""
    if lexicon.is_colour(word.split()[-1]):
        return tuple(colour for colour in BASIC_COLOURS if colour not in word.replace("grey", "gray").split())
    if word in word_list("material"):
        return tuple(other for other in ("wooden", "metal", "plastic", "stone", "fabric") if other[:4] != word[:4])
    return tuple(other for other in PEOPLE if other != word) if word in PEOPLE else ()


def tint(word: str) -> str:
    return prompt(f"{word} thing")


def phrases_for(truth: p.Node, labels: Sequence[str]) -> list[str]:
    """Most of what the cues will encode for a program. That is faster all at once than one by one."""
    links = {noun: detector_link(noun, labels) for noun in terms.nouns_of(truth)}
    found = [prompt(classes[0] if link == "same" else noun) for noun, (link, classes) in links.items()]
    for word, noun in terms.attributes_of(truth):
        found += [word, prompt(f"{word} {noun}"), *map(tint, (word, *rivals(word)) if rivals(word) else ())]
    for _, relation, _ in terms.triples_of(truth):
        if verb := terms.split_relation(relation)[0]:
            found += [relation, verb]
    return found


def modifier_cues(space: Space, batch: Batch, word: str, noun: str, is_kind: bool = False) -> Tensor:
    """[R, MODIFIER_CUES]: that a `noun` is `word` ("red"), or with `is_kind` is a `word` ("puppy")."""
    return batch.remember((word, noun, is_kind), lambda: _modifier_cues(space, batch, word, noun, is_kind))


def _modifier_cues(space: Space, batch: Batch, word: str, noun: str, is_kind: bool) -> Tensor:
    # "A red thing" against "a blue thing" names a bus's colour as well as "a red bus" does, and serves every noun.
    others = [*map(prompt if is_kind else tint, (word, *rivals(word)))] if rivals(word) else []
    phrases = prompt(word if is_kind else f"{word} {noun}"), prompt(noun), prompt(word) if is_kind else word
    raw, text = similarities(batch, *phrases, *others), text_vectors(*phrases)
    standard = space.standard(raw[:, :3], text, batch.is_photo) / 3
    change = text[:, :1] - text[:, 1:2]
    own = (
        40 * (raw[:, 0] - raw[:, 1]),
        space.standard(raw[:, :1] - raw[:, 1:2], change, batch.is_photo)[:, 0] / 3,
        *(standard[:, 0], standard[:, 2]),
        60 * (raw[:, 3] - raw[:, 4:].amax(1)) if others else torch.zeros(len(raw)),
    )
    photo = batch.first[batch.scene_of]
    flags = (is_kind, bool(others), lexicon.is_participle(word.split()[-1]))
    constants = (torch.full((len(raw),), float(flag)) for flag in flags)
    sized = SIZES.get(word, 0) * _size(batch.boxes)
    return torch.stack([*own, *(cue[photo] for cue in own), standard[:, 1], sized, *constants, *_kinds(batch)], 1)


def action_cues(space: Space, batch: Batch, relation: str, first: Tensor, second: Tensor) -> Tensor:
    """[pairs, ACTION_CUES + 2 * AXES]: how much both regions and the photo look like the verb, then their looks."""
    standard = space.standard(similarities(batch, relation), text_vectors(relation), batch.is_photo) / 3
    photo, segment = batch.first[batch.scene_of[first]], batch.is_segment.float()[:, None]
    rows, places = torch.cat([first, second]).unique(return_inverse=True)
    looks = 0.3 * space.components(batch.vectors(rows), 0)[places.view(2, -1)]
    ends = (standard[first], standard[second], standard[photo], segment[first], segment[second])
    return torch.cat([*ends, *looks], 1)


def answer_cues(space: Space, batch: Batch, noun: str | None, candidates: Sequence[str]) -> Tensor:
    """[R, candidates, 7]: how each answer fits a region and its photo, by look, by the detector, and with the noun."""
    text, photo = text_vectors(*candidates), batch.first[batch.scene_of]
    standard = space.standard(batch.project(text), text, batch.is_photo) / 2
    best = batch.pad(standard).amax(1)[batch.scene_of]
    classes = [detector_link(candidate, batch.labels)[1] for candidate in candidates]
    ids = [
        torch.tensor([k for k, label in enumerate(batch.labels) if label in names], dtype=torch.long)
        for names in classes
    ]
    scores = torch.stack([(batch.class_scores * torch.isin(batch.class_ids, own)).sum(1) for own in ids], 1)
    detected = 2 * scores**4 - torch.tensor([0.5 * bool(names) for names in classes])
    colours = [k for k, candidate in enumerate(candidates) if noun and lexicon.is_colour(candidate.split()[-1])]
    coloured = torch.zeros_like(standard)
    if colours:  # "a red shirt" against "a blue shirt" points at the shirt, even in a larger region
        raw = 50 * batch.project(text_vectors(*(prompt(f"{candidates[k]} {noun}") for k in colours)))
        coloured[:, colours] = raw - raw.mean(1, keepdim=True)
    anywhere = batch.pad(detected).amax(1)[batch.scene_of]
    return torch.stack([standard, standard[photo], best, detected, anywhere, coloured, coloured[photo]], -1)
