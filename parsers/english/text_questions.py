"""Questions about the words in a photo: "What does the sign say?" and its kind."""

import re
from dataclasses import dataclass

from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.passage import Passage
from nscl_nl.parsers.english.quoting import WRITTEN
from nscl_nl.parsers.english.readings import objects_of
from nscl_nl.parsers.english.words import read_words
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.written import has_letters

WHAT = r"(?:(?:can|could) you )?(?:please )?(?:tell me )?(?:what|which)"
TEXT = r"(?:words?|text|writing|lettering|letters?|message|phrase|slogan|inscription|(?P<number>numbers?))"
SHOWN = rf"(?:{WRITTEN}|shown|displayed|visible|spell(?:ed|t)(?: out)?|seen)"
IS = r"(?:'s| is| are| was| appears?| can be)"
PLACE = r"(?:on|in|across|at)"
PATTERNS = (
    rf"{WHAT}(?: {TEXT})? (?:does|do|did) (?:it|they) (?:say|read) {PLACE} (?P<bearer>.+)",
    rf"{WHAT}(?: {TEXT})? (?:does|do|did) (?P<bearer>.+?) (?:say|read|spell)(?: {PLACE} (?:it|them))?",
    rf"{WHAT} (?P<bearer>(?:the|this|that|it)\b.*?) says",
    rf"{WHAT}{IS} (?:written|printed)(?: {PLACE} (?P<bearer>.+)| here| there)?",
    rf"{WHAT} {TEXT}{IS}(?: {SHOWN})?(?: {PLACE} (?P<bearer>.+)| here| there)?",
    rf"{WHAT}{IS} the {TEXT}(?: {SHOWN})?(?: {PLACE} (?P<bearer>.+))?",
    r"(?:(?:can|could) you )?(?:please )?(?:read|transcribe)(?: me| out)? (?P<bearer>(?:the|this|that|it)\b.*)",
    r"(?:does|do) (?P<bearer>.+?) (?:say|read)(?: the words?)? (?!anything|something|what |where |wh?ether )"
    rf"(?P<phrase>.+?)(?: {PLACE} (?:it|them))?",
    rf'(?:is|are) (?:the words? |(?="))(?P<phrase>.+?)(?: {SHOWN})?(?: {PLACE} (?P<bearer>(?:the|this|that|an?) .+))?',
)
# "the words on the bus" are borne by the bus.
TEXT_ON = re.compile(rf"^(?:the|this|that) {TEXT}(?: {PLACE} |$)")
THE_WHOLE_PHOTO = re.compile(r"(?:it|they|this|that|(?:the|this) (?:photo|picture|image|screenshot))?")
# A clock says the time with its hands, and a face says how someone feels.
UNLETTERED = re.compile(r"\b(?:clock|watch|time|face|expression|body language)s?$")


@dataclass(frozen=True)
class TextQuestion:
    bearer: p.Objects | None  # what the words stand on; None for the whole photo
    phrase: str = ""  # the words that a yes-or-no question asks about
    wants_number: bool = False


def read_text_question(question: str) -> TextQuestion | None:
    text = clean(question).rstrip("?.! ")
    if not (found := next(filter(None, (re.fullmatch(pattern, text) for pattern in PATTERNS)), None)):
        return None
    parts = found.groupdict("")
    bearer, phrase = TEXT_ON.sub("", parts["bearer"]), parts.get("phrase", "").strip("\"' ")
    is_choice = " or " in phrase
    if UNLETTERED.search(bearer) or is_choice or ("phrase" in parts and not has_letters(phrase)):
        return None
    objects = None if THE_WHOLE_PHOTO.fullmatch(bearer) else objects_of(read_words(Passage.parse(bearer)))
    return TextQuestion(objects, phrase, wants_number=bool(parts.get("number")))
