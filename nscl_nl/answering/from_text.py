"""Answers a question about the words in a photo from its text layer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nscl_nl.answering.attempt import Attempt
from nscl_nl.evidence.text import Blocks, places_of
from nscl_nl.evidence.text_matching import ONE_LETTER_WRONG
from nscl_nl.explanation import Explanation, Found, Step
from nscl_nl.parsers.english.text_questions import read_text_question
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.written import SOURCE, has_letters
from nscl_nl.parsers.parser import Reading
from nscl_nl.perception.lettering import Block, Word, box_around, text_of
from nscl_nl.scene import Box

IS_THERE = 0.35  # The probability from which the thing that bears the words is taken to be in the photo.
MOST_OTHER_BLOCKS = 5  # Of the text that is not the answer, the asker is told this much.
PROMINENT = 0.3  # A block belongs to the answer if its words cover this share of the area that the largest one's do.


@dataclass(frozen=True)
class TextAnswer:
    answer: str
    confidence: float
    trace: tuple[Step, ...]
    notes: tuple[str, ...] = ()


def layers_needed(question: str, readings: Sequence[Reading]) -> set[str]:
    """The layers that a question reads, beyond those that every scene has."""
    named = {fact.source for reading in readings for fact in p.facts_in(reading.program)} & {SOURCE}
    return {SOURCE} if read_text_question(question) else named


def _pixels(box: Sequence[float], size: tuple[int, int]) -> Box:
    x1, y1, x2, y2 = (round(float(edge), 1) for edge in np.multiply(box, size * 2))
    return x1, y1, x2, y2


def _area(block: Block) -> float:
    return sum((x2 - x1) * (y2 - y1) for _, (x1, y1, x2, y2), _ in block)


def _confidence(words: Block) -> float:
    return float(np.mean([word.confidence for word in words]))


def _within(blocks: Blocks, box: Box, size: tuple[int, int]) -> Blocks:
    def is_inside(word: Word) -> bool:
        x1, y1, x2, y2 = _pixels(word.box, size)
        return box[0] <= (x1 + x2) / 2 <= box[2] and box[1] <= (y1 + y2) / 2 <= box[3]

    return tuple(kept for block in blocks if (kept := tuple(filter(is_inside, block))))


def _borne_by(bearer: p.Objects, blocks: Blocks, explanation: Explanation) -> Blocks:
    """The detector's box holds a thing's words. A region only hints at a sign or a label, so it just chooses blocks."""
    run, size, noun = explanation.run, explanation.scene.size, p.head_noun(bearer)
    things = explanation.evidence(p.Exist(bearer))[0]
    is_there = bool(things) and things[0].score >= IS_THERE
    if noun and run.concepts.can_count(noun, run.batch.labels):
        return _within(blocks, things[0].box, size) if is_there else ()
    return tuple(block for block in blocks if is_there and _within((block,), things[0].box, size)) or blocks


def _numbers(blocks: Blocks) -> Blocks:
    return tuple((word,) for block in blocks for word in block if any(map(str.isdigit, word.text)))


def _reading_step(blocks: Blocks, size: tuple[int, int]) -> Step:
    found = tuple(
        Found(f"\u201c{text_of(block)}\u201d", _pixels(box_around(block), size), round(_confidence(block), 4))
        for block in blocks
    )
    confidence = _confidence(sum(blocks, ()))
    return Step("Text", "the words read in the photo by OCR", confidence, " / ".join(map(text_of, blocks)), found)


def _chance(phrase: str, blocks: Blocks) -> float:
    places = places_of(phrase, blocks) if has_letters(phrase) else []
    return places[0].score if places else 0


def _what_it_says(blocks: Blocks, size: tuple[int, int], wants_number: bool) -> TextAnswer:
    largest_first = sorted(blocks, key=_area, reverse=True)
    least_area = _area(largest_first[0]) * (1 if wants_number else PROMINENT)
    step = _reading_step(tuple(block for block in blocks if _area(block) >= least_area), size)
    others = [text_of(block) for block in largest_first if _area(block) < least_area][:MOST_OTHER_BLOCKS]
    notes = (f"Smaller text includes: {' / '.join(others)}",) if others else ()
    return TextAnswer(step.result, step.probability or 0, (step,), notes)


def answer_from_text(attempt: Attempt) -> TextAnswer | None:
    """None where the question is about something else, or the text that was read does not answer it."""
    explanation = Explanation(attempt.run)
    size, blocks = explanation.scene.size, explanation.scene.layers.get(SOURCE)
    if not blocks or not (question := read_text_question(attempt.question)):
        return None
    if question.bearer:
        blocks = _borne_by(question.bearer, blocks, explanation)
    if question.wants_number:
        blocks = _numbers(blocks)
    if not blocks:
        return None
    step, choices = _reading_step(blocks, size), attempt.choices
    if question.phrase:
        chance = _chance(question.phrase, blocks)
        word, sure = ("yes", chance) if chance >= ONE_LETTER_WRONG else ("no", 1 - chance)
        is_offered = word in choices or not choices
        return TextAnswer(choices.get(word, word), sure * _confidence(sum(blocks, ())), (step,)) if is_offered else None
    if not choices:
        return _what_it_says(blocks, size, question.wants_number)
    chance, _, chosen = max((_chance(choice, blocks), len(choice), choice) for choice in choices.values())
    return TextAnswer(chosen, chance * _confidence(sum(blocks, ())), (step,)) if chance >= ONE_LETTER_WRONG else None
