"""What a concept file says of itself, ahead of its weights."""

from dataclasses import dataclass, field

FORMAT = 1
STORED_NOUNS = 60  # how many a header lists


@dataclass(frozen=True)
class Header:
    recipe: str  # "default" or "glove"
    detector: str | None = None  # set when the concepts read one detector's own features
    own_features: int = 0  # how many numbers those are
    verbs: list[str] = field(default_factory=list)  # with a layout of their own
    nouns: list[str] = field(default_factory=list)  # scored for every photo in the derived index
    concept_words: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # the prior's
    answers: list[str] = field(default_factory=list)  # commonest first
    parse_features: list[str] = field(default_factory=list)
    format: int = FORMAT
