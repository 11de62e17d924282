"""Reads a concept file of format 1, which held both halves under one header. Nothing here may change with the code."""

from collections.abc import Mapping
from typing import Any, TypeVar

from nscl_nl.concepts.header import AnsweringHeader

Array = TypeVar("Array")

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
    "answerer.mixing": "mixer.weights",
    "answerer.blind": "mixer.blind_weights",
    "answerer.with_reader": "mixer.vote_weights",
    "baseline.": "baseline.",
}

# Format 1 named no rows or columns. These are the ones that it had, in its order.
FEATURES = {
    "operators.attributes": "name colour material shape size activity place",
    "corrections.concept_kinds": "detector_class other_noun modifier relation whole_photo",
    "corrections.naming_features": (
        "similarity photo_similarity best_similarity detected detected_anywhere colour_contrast photo_colour_contrast"
    ),
    "mixer.kinds": "no_program yes_or_no count either colour name whole_photo existence",
    "mixer.features": (
        "prior padding program program_if_found right_type program_probability is_yes is_zero "
        "program_if_words_unused photo_similarity best_similarity detected_anywhere"
    ),
    "mixer.blind_features": "prior padding",
    "mixer.votes": "ours vlm",
}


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


def answering_weights(stored: Mapping[str, Array]) -> dict[str, Array]:
    """All that `nscl train` learned. The file's copy of the search weights is left behind."""
    weights = {}
    for name, values in stored.items():
        if old := next((start for start in RENAMED if name.startswith(start)), None):
            weights[RENAMED[old] + name.removeprefix(old)] = values
    return weights
