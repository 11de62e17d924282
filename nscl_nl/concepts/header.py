"""What each half of a concept file says of itself, ahead of its weights."""

from dataclasses import dataclass, field
from typing import Any

STORED_NOUNS = 60  # How many nouns a header lists. Each adds four bytes a photo to the search index.


@dataclass(frozen=True)
class SearchHeader:
    """Of the weights that score searches, which are fitted on boxes and captions."""

    arguments: dict[str, Any]  # The keyword arguments that `Grounded` is built with.
    nouns: list[str]  # The search index scores these for every photo, beside the detector's classes.
    features: dict[str, list[str]] = field(default_factory=dict)  # As `features.feature_names` gives them.


@dataclass(frozen=True)
class AnsweringHeader:
    """Of all that `nscl train` learns from questions and answers."""

    recipe: str
    concept_words: list[str]  # Each has a concept vector.
    prior_words: list[str]
    answers: list[str]  # The commonest comes first.
    parse_features: list[str]
    detector: str | None = None  # Set when the concepts read this detector's own object features.
    detector_features: int = 0  # How many of those an object has.
    nouns: list[str] = field(default_factory=list)  # As in `SearchHeader`, where these concepts serve search too.
    features: dict[str, list[str]] = field(default_factory=dict)
    # With a learned parser: the list of concept words. `prior_words` are then the other words that it reads.
    listed_words: dict[str, dict[str, list[str]]] = field(default_factory=dict)
