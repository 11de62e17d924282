"""Reads a concept file of format 1, which held both halves under one header. Nothing here may change with the code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nscl_nl.concepts.header import AnsweringHeader

# The start of each weight's name then, and now. The first that fits counts.
RENAMED = {
    "grounded.space.means": "whitening.means",  # The operators were trained on coordinates in these very axes.
    "grounded.space.axes": "whitening.axes",
    "paper.operators.": "operators.attribute_operators.",
    "paper.pair_features.": "operators.pair_projection.",
    "paper.": "operators.",
    "blended.levels": "corrections.calibration",
    "blended.naming": "corrections.naming",
    "answerer.parse_weights": "ranker.weights",
    "answerer.prior.reader.": "prior.encoder.",
    "answerer.prior.shift.": "prior.answer_projection.",
    "answerer.prior.": "prior.",
    "baseline.": "baseline.",
}

# Format 1 named no rows or columns. These are the ones that it had, in its order.
FEATURES = {
    "operators.attributes": "name colour material shape size activity place",
    "corrections.concept_kinds": "detector_class other_noun modifier relation whole_photo",
    "corrections.naming_features": (
        "similarity photo_similarity best_similarity detected detected_anywhere colour_contrast photo_colour_contrast"
    ),
}
MIXED_KINDS = "no_program yes_or_no count either colour name whole_photo existence"
MIXED_FEATURES = (
    "prior padding program program_if_found right_type program_probability is_yes is_zero "
    "program_if_words_unused photo_similarity best_similarity detected_anywhere"
)

# Format 2's mixer parts some of those kinds. Each of its own takes the weights of the one that it was part of. One
# with none was never mixed: the program's result stood.
KIND_THEN = {
    "existence": "existence",
    "plain_check": None,
    "yes_or_no": "yes_or_no",
    "unparsed_yes_or_no": "no_program",
    "count": "count",
    "described_count": "count",
    "uncounted": "count",
    "unparsed_count": "no_program",
    "either": "either",
    "colour": "colour",
    "name": "name",
    "whole_photo": "whole_photo",
    "no_program": "no_program",
}
# It has no `padding`, and no `right_type`, since it weighs only candidates of the right type.
FEATURES_NOW = (
    "prior is_yes is_zero is_echo program program_if_found program_probability program_if_words_unused count_distance "
    "photo_similarity best_similarity detected_anywhere is_around reader reader_probability is_other"
)
FEATURES |= {"mixer.kinds": " ".join(KIND_THEN), "mixer.features": FEATURES_NOW}
OTHER_ANSWER_LOGIT = -5.0


def answering_header(fields: Mapping[str, Any]) -> AnsweringHeader:
    return AnsweringHeader(
        recipe=fields["recipe"],
        concept_words=fields["concept_words"],
        prior_words=fields["words"],
        answers=fields["answers"],
        parse_features=fields["parse_features"],
        detector=fields["detector"],
        detector_features=fields["own_features"],
        nouns=fields["nouns"] if fields["recipe"] == "glove" else [],  # The default recipe's were the search half's.
        features={path: names.split() for path, names in FEATURES.items()},
    )


def _mixer(mixing: np.ndarray, votes: np.ndarray) -> dict[str, np.ndarray]:
    """The vote between our scores and the reader's becomes the weights of steps that the reader helps with."""
    then = {
        kind: dict(zip(MIXED_FEATURES.split(), row, strict=True))
        for kind, row in zip(MIXED_KINDS.split(), mixing.tolist(), strict=True)
    }
    rows = [(then[kind] if kind else {"program": 1}) | {"is_other": OTHER_ANSWER_LOGIT} for kind in KIND_THEN.values()]
    weights = np.array([[row.get(name, 0) for name in FEATURES_NOW.split()] for row in rows], np.float32)
    ours, readers = votes
    with_reader = ours * weights + readers * np.array([name == "reader" for name in FEATURES_NOW.split()])
    return {"mixer.weights": weights, "mixer.reader_weights": with_reader.astype(np.float32)}


def answering_weights(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """All that `nscl train` learned. The file's copy of the search weights is left behind."""
    weights = {}
    for name, values in stored.items():
        if old := next((start for start in RENAMED if name.startswith(start)), None):
            weights[RENAMED[old] + name.removeprefix(old)] = values
    if "answerer.mixing" in stored:
        weights |= _mixer(stored["answerer.mixing"], stored["answerer.with_reader"])
    return weights
