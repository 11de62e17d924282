"""Answers when and where a photo was taken from its metadata, which no look at it can better."""

import re

from nscl_nl.answering.answer import Answer, stated
from nscl_nl.answering.sources import METADATA
from nscl_nl.explanation import Step
from nscl_nl.parsers.cleaning import clean
from nscl_nl.scene import PhotoScene

THIS = r"(?:it|this|that|(?:the|this|that) (?:photo|picture|image|photograph|pic|shot|video))"
WAS_TAKEN = rf"(?:(?:is|was) {THIS}(?: taken| shot| made| from)?(?: in| on)?|did (?:i|we) (?:take|shoot) {THIS})"
ASKS_WHEN = re.compile(rf"(?:when|(?:on |in )?(?:what|which) (?:date|day|(?P<year>year))) {WAS_TAKEN}")
ASKS_WHERE = re.compile(rf"(?:where|(?:in )?(?:what|which) (?:city|town|place|(?P<country>country))) {WAS_TAKEN}")


def answer_from_metadata(question: str, scene: PhotoScene) -> Answer | None:
    """None where the question is about something else, or the metadata does not say."""
    text = clean(question).rstrip("?.! ")
    if (found := ASKS_WHEN.fullmatch(text)) and scene.taken:
        result = str(scene.taken.year if found["year"] else scene.taken.date())
        return stated(question, None, [Step("Fact", "when it was taken", None, result, source=METADATA)])
    if (found := ASKS_WHERE.fullmatch(text)) and (place := scene.layers.get("places")):
        result = place.address.rpartition(", ")[2] if found["country"] else place.address
        return stated(question, None, [Step("Fact", "where it was taken", None, result, source=METADATA)])
    return None
