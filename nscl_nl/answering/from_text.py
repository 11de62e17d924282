"""Answers a question about the words in a photo from its text layer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nscl_nl.answering.answer import Answer, stated
from nscl_nl.answering.choices import as_typed
from nscl_nl.answering.inquiry import JUST_OVER_EVEN
from nscl_nl.answering.sources import LOGIC, TEXT
from nscl_nl.answering.trace import logic_step
from nscl_nl.evidence.text import Blocks, places_of
from nscl_nl.evidence.text_matching import ONE_LETTER_WRONG
from nscl_nl.executor import Execution
from nscl_nl.explanation import Explanation, Found, Step
from nscl_nl.parsers.english.question_forms import affirmative
from nscl_nl.parsers.english.text_questions import read_text_question
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
from nscl_nl.parsers.language.written import SOURCE, has_letters
from nscl_nl.parsers.parser import Reading
from nscl_nl.perception.lettering import Block, Word, box_around, text_of
from nscl_nl.scene import Box

IS_THERE = 0.35  # The probability from which the thing that bears the words is taken to be in the photo.
MOST_OTHER_BLOCKS = 5  # Of the text that is not the answer, the asker is told this much.
PROMINENT = 0.3  # A block belongs to the answer if its words cover this share of the area that the largest one's do.


def layers_needed(question: str, readings: Sequence[Reading]) -> set[str]:
    """The layers that a question reads, beyond those that every scene has."""
    named = {fact.source for reading in readings for fact in p.facts_in(reading.program)} & {SOURCE}
    return {SOURCE} if not looks_like_program(question) and read_text_question(affirmative(question).text) else named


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
    confidence, words = _confidence(sum(blocks, ())), " / ".join(map(text_of, blocks))
    return Step("Text", "the words read in the photo by OCR", confidence, words, found, TEXT)


def _chance(phrase: str, blocks: Blocks) -> float:
    places = places_of(phrase, blocks) if has_letters(phrase) else []
    return places[0].score if places else 0


def _what_it_says(question: str, blocks: Blocks, size: tuple[int, int], wants_number: bool) -> Answer:
    largest_first = sorted(blocks, key=_area, reverse=True)
    least_area = _area(largest_first[0]) * (1 if wants_number else PROMINENT)
    step = _reading_step(tuple(block for block in blocks if _area(block) >= least_area), size)
    others = [text_of(block) for block in largest_first if _area(block) < least_area][:MOST_OTHER_BLOCKS]
    notes = (f"Smaller text includes: {' / '.join(others)}",) if others else ()
    return stated(question, None, [step], notes)


def _whether_it_says(phrase: str, blocks: Blocks, is_negated: bool) -> list[Step]:
    """However badly the words were read, the result is at least as likely as its opposite."""
    chance = _chance(phrase, blocks)
    holds = chance >= ONE_LETTER_WRONG
    sureness = max((chance if holds else 1 - chance) * _confidence(sum(blocks, ())), JUST_OVER_EVEN)
    chance = sureness if holds else 1 - sureness
    step = logic_step("Says", f"those words include \u201c{phrase}\u201d", chance)
    return [step, logic_step("Not", "the opposite, as the question is negated", 1 - chance)] if is_negated else [step]


def _chosen(answer: Answer, chosen: str, confidence: float, choices: Sequence[str]) -> Answer:
    """The other choices share what probability is left."""
    others = [choice for choice in choices if choice != chosen]
    confidence = max(confidence, 1 / len(choices))
    scores = {chosen: confidence} | {choice: (1 - confidence) / len(others) for choice in others}
    step = Step("Choice", "the choice that fits those words", confidence, chosen, source=LOGIC)
    return replace(answer, answer=chosen, confidence=confidence, trace=(*answer.trace, step), scores=scores)


def answer_from_text(question: str, run: Execution, choices: Sequence[str]) -> Answer | None:
    """None where the question is about something else, or the text that was read does not answer it."""
    explanation, wording, typed = Explanation(run), affirmative(question), as_typed(choices)
    size, blocks = explanation.scene.size, explanation.scene.layers.get(SOURCE)
    if not blocks or not (asked := read_text_question(wording.text)):
        return None
    if asked.bearer:
        blocks = _borne_by(asked.bearer, blocks, explanation)
    if asked.wants_number:
        blocks = _numbers(blocks)
    if not blocks:
        return None
    step = _reading_step(blocks, size)
    if asked.phrase:
        answer = stated(question, None, [step, *_whether_it_says(asked.phrase, blocks, wording.was_negated)])
        if answer.answer in typed:
            return _chosen(answer, typed[answer.answer], answer.confidence, [*typed.values()])
        return None if choices else answer
    if not choices:
        return _what_it_says(question, blocks, size, asked.wants_number)
    chance, _, chosen = max((_chance(choice, blocks), len(choice), choice) for choice in typed.values())
    if chance < ONE_LETTER_WRONG:
        return None
    return _chosen(stated(question, None, [step]), chosen, chance * _confidence(sum(blocks, ())), [*typed.values()])
