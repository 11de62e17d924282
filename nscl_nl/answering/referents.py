"""The things that a question takes for granted, and whether the photo has them."""

from collections.abc import Sequence

from nscl_nl.answering.answer import Answer
from nscl_nl.answering.findings import Finding
from nscl_nl.answering.inquiry import Inquiry
from nscl_nl.answering.needs import Needs, can_be_missing, checked_needs
from nscl_nl.answering.sources import METADATA
from nscl_nl.evidence.labels import is_given_name
from nscl_nl.explanation import Step
from nscl_nl.parsers.english.question_forms import definite_subject
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Reading


def granted(inquiry: Inquiry, readings: Sequence[Reading]) -> list[Needs]:
    """Of the fullest reading, since a likelier one may leave the owner out of "the dog's collar"."""
    if not inquiry.program:
        noun = definite_subject(inquiry.question)
        return [(noun,)] if noun and can_be_missing(noun, inquiry.question) else []
    program = min(readings, key=lambda reading: len(reading.unused)).program
    subjects = [node for node in program.walk() if isinstance(node, p.Unique)]
    needs = (need for subject in subjects for need in checked_needs(subject, inquiry.question, inquiry.batch.labels))
    return list(dict.fromkeys(needs))


def unknown_person(question: str, readings: Sequence[Reading]) -> Answer | None:
    """The answer about somebody whom the library does not know. The reader would take anyone for them."""
    unknown = readings[0].unknown if readings else ()
    # One who types capitals gives a name one too, so "tye dye" is only misspelt.
    names = (word for word in unknown if question.islower() or word.capitalize() in question)
    if not (name := next((word for word in names if is_given_name(word.lower())), None)):
        return None
    result = f"no {name.capitalize()} found"
    step = Step("Unique", f"someone tagged or taught as {name.capitalize()}", 1.0, result, source=METADATA)
    return Answer(question, None, result, 1.0, METADATA, (step,), referent="missing")


def first_missing(inquiry: Inquiry, needs: Sequence[Needs]) -> tuple[p.Objects, Finding] | None:
    """The first thing that the photo lacks, and the least sure of the findings that say so."""
    # People shorten a class's name, and say "the bear" of a teddy bear.
    shortened = {label.split()[-1] for label in inquiry.batch.scenes[0].likely_objects().values() if " " in label}
    for nouns in needs:
        if shortened.isdisjoint(nouns) and all(inquiry.presence(noun).is_missing for noun in nouns):
            objects = p.every(nouns[0]) if len(set(nouns)) == 1 else p.Union(*map(p.every, nouns))
            return objects, min(map(inquiry.presence, nouns), key=lambda finding: finding.confidence)
    return None
