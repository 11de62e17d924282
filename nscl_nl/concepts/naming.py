"""The evidence that a candidate answer names a region. Nothing here is trained."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nscl_nl.batch import Batch
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.space import prompt, text_vectors
from nscl_nl.concepts.whitening import Whitening
from nscl_nl.parsers import lexicon

NAMING_FEATURES = Features(
    "similarity",  # Of the candidate's text embedding to the region's, as a standard score.
    "photo_similarity",
    "best_similarity",  # Of any region of the photo.
    "detected",  # The detector's score for the classes that the candidate names.
    "detected_anywhere",
    "colour_contrast",  # "A red shirt" against the other candidate colours of shirt.
    "photo_colour_contrast",
)

# These bring each feature to a spread of about 1, so that training can start from equal weights.
SIMILARITY_SCALE, DETECTED_SCALE, CONTRAST_SCALE = 0.5, 2.0, 50.0
CONFIDENCE_POWER = 4  # The detector's middling scores are mostly wrong, and this power takes them towards zero.
UNDETECTED_PENALTY = 0.5  # A candidate that the detector knows, and does not find, loses to one that it does not know.


def _detected(batch: Batch, candidate: str) -> Tensor:
    """[R]."""
    _, classes = detector_link(candidate, batch.labels)
    ids = torch.tensor([k for k, label in enumerate(batch.labels) if label in classes], dtype=torch.long)
    score = (batch.class_scores * torch.isin(batch.class_ids, ids)).sum(1)
    return DETECTED_SCALE * score**CONFIDENCE_POWER - (UNDETECTED_PENALTY if classes else 0)


def _colour_contrast(batch: Batch, noun: str | None, candidates: Sequence[str]) -> Tensor:
    """[R, candidates]. Naming the noun points the comparison at the shirt, even in a region that holds more."""
    contrast = torch.zeros(len(batch.boxes), len(candidates))
    colours = [k for k, candidate in enumerate(candidates) if lexicon.is_colour(candidate.split()[-1])]
    if noun and colours:
        raw = CONTRAST_SCALE * batch.project(text_vectors(*(prompt(f"{candidates[k]} {noun}") for k in colours)))
        contrast[:, colours] = raw - raw.mean(1, keepdim=True)
    return contrast


def naming_features(whitening: Whitening, batch: Batch, noun: str | None, candidates: Sequence[str]) -> Tensor:
    """[R, candidates, NAMING_FEATURES], for regions that are taken to be a `noun`."""
    text, photo = text_vectors(*candidates), batch.first[batch.scene_of]
    similarity = SIMILARITY_SCALE * whitening.standard(batch.project(text), text, batch.is_photo)
    detected = torch.stack([_detected(batch, candidate) for candidate in candidates], 1)
    contrast = _colour_contrast(batch, noun, candidates)
    return NAMING_FEATURES.stack(
        similarity=similarity,
        photo_similarity=similarity[photo],
        best_similarity=batch.best(similarity),
        detected=detected,
        detected_anywhere=batch.best(detected),
        colour_contrast=contrast,
        photo_colour_contrast=contrast[photo],
    )
