"""An answer, with the one account of how it was reached."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from nscl_nl.answering.sources import LOGIC, METADATA, PRIOR, READER, TEXT
from nscl_nl.explanation import Step
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Reading

SHOWN_ANSWERS = 5  # When there are no choices, the scores of this many answers are returned.


@dataclass(frozen=True)
class Answer:
    """The result of the last step of `trace` is `answer`."""

    question: str
    program: p.Program | None
    answer: str
    confidence: float
    answered_by: str  # "program", or the source that decided it: "reader", "text", "metadata" or "prior"
    trace: tuple[Step, ...]
    scores: dict[str, float] = field(default_factory=dict)  # of each choice, or of the likeliest answers
    referent: str = ""  # "missing" or "ambiguous"
    notes: tuple[str, ...] = ()
    reading: Reading | None = field(default=None, repr=False, compare=False)  # with its corrected and unknown words
    photo: Path | None = field(default=None, repr=False, compare=False)

    @property
    def by_line(self) -> str:
        """`answered_by` in words that follow "Answered by"."""
        if self.answered_by == READER:
            return "the program, on the reader model's evidence" if self.program else "the reader model alone"
        if self.answered_by == PRIOR:
            return "the usual answer to such a question, since what was seen did not settle it"
        return {TEXT: "the text read in the photo", METADATA: "the photo's metadata"}.get(
            self.answered_by, "the program"
        )

    def as_json(self) -> dict[str, Any]:
        fields = asdict(replace(self, program=None, reading=None)) | {"program": str(self.program or "")}
        return {name: value for name, value in fields.items() if name not in ("reading", "photo")}

    def _repr_html_(self) -> str:
        from nscl_nl.notebook import trace

        account = f"Confidence {self.confidence:.2f}, answered by {self.by_line}."
        return trace(f"{self.question} {self.answer}", [account, *self.notes], self.photo, self.trace)


def credited(source: str) -> str:
    """The value of `answered_by` for an answer that a source decided."""
    return source if source in (READER, PRIOR, TEXT, METADATA) else "program"


def stated(question: str, program: p.Program | None, trace: Sequence[Step], notes: Sequence[str] = ()) -> Answer:
    """The answer that a trace ends in."""
    last = trace[-1]
    chance = 1.0 if last.probability is None else last.probability
    confidence = 1 - chance if last.result == "no" else chance
    source = next(step.source for step in reversed(trace) if step.source != LOGIC)
    scores = {last.result: confidence}
    return Answer(question, program, last.result, confidence, credited(source), (*trace,), scores, notes=(*notes,))
