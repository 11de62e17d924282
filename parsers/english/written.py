"""The parts of a search that ask for words in the photo: quotations, "that says ...", "with the word ..."."""

import re
from datetime import date
from functools import reduce

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.frequencies import zipf
from nscl_nl.parsers.english.given_names import NameUse, name_use
from nscl_nl.parsers.english.passage import Passage
from nscl_nl.parsers.english.quoting import HAVING, QUOTATION, THE_WORDS, VERB, WRITTEN
from nscl_nl.parsers.english.readings import statement_readings
from nscl_nl.parsers.english.senses import proper_nouns
from nscl_nl.parsers.english.spelling import PHOTOS
from nscl_nl.parsers.english.typed import is_derived, is_dictionary_word
from nscl_nl.parsers.english.typos import correction
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.written import has_letters, saying

DOES_NOT = r"(?:do(?:es)?(?: not|n't)|not)"
# The words that lead up to a quotation: "that does not say", "with the word".
LEAD = (
    rf"\b(?:(?:that|which|where it|and) )?(?:(?:is|are) )?(?P<denied>{DOES_NOT} |(?=without ))?"
    rf"(?:(?:{HAVING} )?(?:{THE_WORDS}|text)(?: (?:that )?{VERB})?|{VERB}(?: {THE_WORDS})?|{HAVING}):? ?"
)
QUOTED = re.compile(
    rf"(?P<lead>{LEAD})?(?P<quotations>{QUOTATION}(?:,? (?:(?:and|or|nor) )?{QUOTATION})*)"
    rf"(?: {WRITTEN})?(?: (?:on|in|across) (?:it|them)\b)?"
)
# What is said just before the words, where that is denied: "a street with no sign [that says stop]".
DENIED = re.compile(
    r"(?:\b(?:and|but|with) )?(?<!\ba )(?<!\bthe )\b(?:no|not|without|except)(?: an?| any| the)?"
    r"(?P<what>(?: (?!(?:and|but|or|with) )[\w-]+){0,3}) ?$"
)
DETERMINER = r"(?:(?:an?|the|any|some|all|my) )"
# Any lettering in a scene is a sign of some kind, so the words are proof enough of these.
IMPLIED = rf"(?:signs?|signage|text|writing|lettering|words?|something|anything|everything|{PHOTOS})"
IMPLIED_BEFORE = re.compile(rf"(?:^|(?<=,)|\b(?:with|and|of) ) ?{DETERMINER}*{IMPLIED} ?$")
ON_A_SIGN = re.compile(rf"^ on {DETERMINER}?signs?(?=$|,)")
ALTERNATIVE = re.compile(r"^ or (?P<other>[^,]+)")
NO_THINGS = re.compile(rf"(?:(?:and|but|with|of|all|any|the|my|{PHOTOS})\b|\W)*")

LOOK_PERCENT = 30  # Too little for a match: a photo that only looks like the quoted words is a near miss.
RARE_ZIPF = 4.3  # "Invoice" and "warranty" are rarer than this; "sale" and "open" stand on too many stray signs.
SHORTEST_TRUSTED = 4  # In letters. Patterns are often read as shorter strings, which must not override a typo.
INVISIBLE = ("idea", "unknown")  # kinds of noun


def may_mean_text(word: str) -> bool:
    """Whether a word with no quotation marks may be sought as text: "Zorvanto" or "invoice", but never "pizza"."""
    if len(word) < SHORTEST_TRUSTED:
        return (len(word) > 2 or not word.isascii()) and is_unlike_any_word(word)
    is_name = name_use(word) is NameUse.ONLY or word in proper_nouns()
    if is_name or not is_dictionary_word(word):
        return not word.isdigit()
    is_thing = lexicon.senses(word) or lexicon.noun_entry(word).kind not in INVISIBLE
    is_action = word.endswith("ing") and lexicon.verb_base(word)
    return not (is_thing or is_action or lexicon.is_colour(word)) and zipf(word) < RARE_ZIPF


def is_unlike_any_word(word: str) -> bool:
    """Whether it is neither English nor a typo, so that text which differs from it a little is the best guess."""
    return not (word.isdigit() or is_dictionary_word(word) or is_derived(word) or correction(word))


def _by_text_or_look(phrase: str) -> p.Truth:
    """Quotation marks also hold a phrase together, as in "hot dog", so a photo of the thing is found as well."""
    look = p.Photo(phrase)
    is_thing, has_several_words = lexicon.noun_entry(phrase).kind not in INVISIBLE, " " in phrase
    if is_thing and has_several_words:
        return p.Or(saying(phrase), look)
    return p.Weighed(100 - LOOK_PERCENT, saying(phrase), look) if is_thing or has_several_words else saying(phrase)


def _claim(quotations: str, may_be_look: bool) -> p.Truth:
    phrases = [quotation.strip('" ') for quotation in re.findall(QUOTATION, quotations)]
    is_either = re.search(r"\bn?or\b", re.sub(QUOTATION, "", quotations))
    return reduce(p.Or if is_either else p.And, map(_by_text_or_look if may_be_look else saying, phrases))


def _truth_of(description: str, *claims: p.Truth) -> p.Truth:
    """That of a part of the search, with some more claims."""
    rest, own_claims = split_written(description.strip(), date.today())
    described = [statement_readings(Passage.parse(rest))[0].program] if has_letters(rest) else []
    return reduce(p.And, [*(truth for truth in described if isinstance(truth, p.Truth)), *own_claims, *claims])


def _in_context(found: re.Match[str]) -> tuple[str, p.Truth, str]:
    """The claim, joined with any words around it that deny it or offer another, between the text that is left."""
    before, after = found.string[: found.start()], ON_A_SIGN.sub("", found.string[found.end() :])
    stands_alone = not found["lead"] and NO_THINGS.fullmatch(before + after.partition(",")[0])
    claim = _claim(found["quotations"], may_be_look=bool(stands_alone))
    if bearer := re.match(r" signs?\b", after):  # a "stop" sign
        before, after = before.rstrip() + bearer[0] + " ", after[bearer.end() :]
    if found["denied"] is not None:
        return before, p.Not(claim), after
    if denial := DENIED.search(before):
        return before[: denial.start()], p.Not(_truth_of(IMPLIED_BEFORE.sub("", denial["what"]), claim)), after
    earlier, _, clause = before.rpartition(",")
    if alternative := ALTERNATIVE.match(after):  # "a bus that says school or a taxi"
        ours = _truth_of(IMPLIED_BEFORE.sub("", clause), claim)
        return earlier, p.Or(ours, _truth_of(alternative["other"])), after[alternative.end() :]
    other, _, bearer_words = clause.rpartition(" or ")
    if has_letters(other) and not IMPLIED_BEFORE.sub("", bearer_words):  # a taxi or "school"
        return earlier, p.Or(_truth_of(other), claim), after
    return IMPLIED_BEFORE.sub("", before), claim, after


def split_written(text: str, today: date) -> tuple[str, list[p.Truth]]:
    """The search without the quoted words, which must stand in the photo, and a claim for each run of them."""
    readable = (found for found in QUOTED.finditer(text) if all(map(has_letters, re.findall(QUOTATION, found[0]))))
    if not (found := next(readable, None)):
        return text, []
    before, claim, after = _in_context(found)
    if NO_THINGS.fullmatch(before):  # What joined the words to the rest now joins nothing.
        before, after = "", re.sub(r"^[ ,.]*(?:(?:and|but|with|on(?= an? )) )?", "", after)
    before = re.sub(r"\b(?:and|but) $", "", before)
    rest, others = split_written(f"{before.rstrip()} {after.lstrip()}".strip(" ,"), today)
    return rest, [claim, *others]
