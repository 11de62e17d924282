"""The evidence that a candidate answer names a region. Nothing here is trained."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from nscl_nl.batch import Batch
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.modifiers import colours_in
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.space import prompt, text_vectors
from nscl_nl.concepts.whitening import Whitening

ANSWER_EMBEDDINGS = Path(__file__).parent / "data" / "answer_embeddings.npz"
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


@cache
def _shipped_embeddings() -> dict[str, np.ndarray]:
    with np.load(ANSWER_EMBEDDINGS) as arrays:
        return dict(zip(arrays["answers"].tolist(), arrays["vectors"], strict=True))


def answer_vectors(answers: Sequence[str]) -> Tensor:
    """[D, answers]. Those of the usual answers ship with the package, since a question tries a hundred of them."""
    known = _shipped_embeddings()
    if new := [answer for answer in answers if answer not in known]:
        known = known | dict(zip(new, text_vectors(*new).T.numpy(), strict=True))
    return torch.from_numpy(np.stack([known[answer] for answer in answers], 1, dtype=np.float32))


def detected_scores(batch: Batch, candidate: str) -> Tensor:
    """[R]: the detector's score for the classes that a candidate names."""

    def compute() -> Tensor:
        classes = detector_link(candidate, batch.labels)[1]
        return sum((batch.label_scores(label)[0] for label in classes), torch.zeros(len(batch.boxes)))

    return batch.remember(("named by detector", candidate), compute)


def _detected(batch: Batch, candidate: str) -> Tensor:
    """[R]."""
    penalty = UNDETECTED_PENALTY if detector_link(candidate, batch.labels)[1] else 0
    return DETECTED_SCALE * detected_scores(batch, candidate) ** CONFIDENCE_POWER - penalty


def _colour_contrast(batch: Batch, noun: str | None, candidates: Sequence[str]) -> Tensor:
    """[R, candidates]. Naming the noun points the comparison at the shirt, even in a region that holds more."""
    contrast = torch.zeros(len(batch.boxes), len(candidates))
    colours = [*map(colours_in, candidates)]
    if noun and (used := sorted({word for words in colours for word in words})):
        raw = CONTRAST_SCALE * batch.project(text_vectors(*(prompt(f"{colour} {noun}") for colour in used)))
        centred = raw - raw.mean(1, keepdim=True)
        for k, words in enumerate(colours):  # Each phrase costs a text embedding, so "red and white" is a mean.
            if words:
                contrast[:, k] = centred[:, [used.index(word) for word in words]].mean(1)
    return contrast


def naming_features(whitening: Whitening, batch: Batch, noun: str | None, candidates: Sequence[str]) -> Tensor:
    """[R, candidates, NAMING_FEATURES], for regions that are taken to be a `noun`."""
    text, photo = answer_vectors(candidates), batch.first[batch.scene_of]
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
