"""Words about the photo itself and not about a thing in it: "black and white", "close-up", "at night"."""

import re
from dataclasses import dataclass
from functools import cache

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.passage import Passage, Token
from nscl_nl.parsers.english.spelling import PHOTOS
from nscl_nl.parsers.english.words import ARTICLES, is_function_word
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.tables import table

ANY_PHOTOS = Passage((Token("photos", "NNS"),))
LINKING = r"(?:(?:that|which|who) )?(?:(?:is|are|was|were) ?)?"
DENIAL = r"(?:(?:but|and) )?" + LINKING + r"(?P<denial>(?:not|n't|no|non|never|without|except|excluding) )?"
END = r"(?=$| [,;]| but\b| with| no\b| not\b)"


@dataclass(frozen=True)
class Style:
    phrase: str
    negated: bool

    @property
    def truth(self) -> p.Truth:
        return p.Not(p.Photo(self.phrase)) if self.negated else p.Photo(self.phrase)


@cache
def _patterns() -> list[tuple[str, str, str]]:
    """Each style's phrase, the part of speech of some of its wordings, and the pattern that finds them."""
    rows = [(phrase, part, f"(?:{wordings.replace(',', '|')})") for phrase, part, wordings in table("styles")]
    any_style = "|".join(wordings for _, part, wordings in rows if part != "ambiguous")
    forms = {
        "adverbial": r"(?:(?:taken|shot|seen|viewed) )?(?P<style>{})\b",
        "adjective": r"(?:(?:taken |shot )?in )?(?:(?:too|very|really) )?(?P<style>{})\b(?! background)",
        "noun": r"(?:(?:taken |shot )?in )?(?P<article>(?:an?|the|any) )?(?P<style>{}s?)\b(?! to\b| sticks?\b)",
        # "A black and white dog" has a colour. "A black and white photo" and "dogs, black and white" have a style.
        "ambiguous": r"(?:(?:taken |shot )?(?P<in>in ))?(?P<style>{})"
        + rf"(?:{END}|(?P<photo>(?= (?:{PHOTOS}|{any_style})\b)))",
    }
    ordered = sorted(rows, key=lambda row: row[1] != "ambiguous")  # while the other styles are still beside them
    return [
        (phrase, part, rf"(?<!\w){DENIAL}{forms[part].replace('{}', wordings)}") for phrase, part, wordings in ordered
    ]


def is_style(word: str) -> bool:
    return any(re.fullmatch(f"(?:{wordings.replace(',', '|')})s?", word) for _, _, wordings in table("styles"))


def _is_about_photo(found: re.Match[str], part: str) -> bool:
    before, after = found.string[: found.start()].split(), found.string[found.end() :].split()
    previous = before[-1] if before else ""
    if previous == "or" or after[:1] == ["or"] or "".join(before).count('"') % 2:
        return False
    if part == "noun":  # "a man taking a selfie"
        return lexicon.verb_base(previous) != "take"
    if part == "adjective" and previous in ARTICLES and "blur" in found["style"]:  # "a blurry man" may be the only one
        return any(re.fullmatch(PHOTOS, word) for word in after)
    if part != "ambiguous" or found["photo"] is not None:
        return True
    is_predicate = re.search(r"\b(?:is|are|was|were)\b", found[0]) and not re.fullmatch(PHOTOS, previous)
    is_worn = found["in"] and (previous == "dressed" or lexicon.noun_entry(previous).kind == "person")
    return not (is_predicate or is_worn or previous in ("wearing", "painted") or is_function_word(previous))


def split_styles(passage: Passage) -> tuple[Passage, Passage, list[Style]]:
    """The passage without its styles; the passage without only those that it denies; and the styles."""
    styles, affirmed = [], passage
    for phrase, part, pattern in _patterns():
        for found in re.finditer(pattern, passage.text):
            taken = passage.between(*found.span())
            if any(token.name for token in taken.tokens) or not _is_about_photo(found, part):
                continue
            styles.append(Style(phrase, negated=bool(found["denial"])))
            if found["denial"]:
                affirmed = Passage(tuple(token for token in affirmed.tokens if token not in taken.tokens))
            after = passage.between(found.end(), len(passage.text))
            # In "a close-up of a flower" the style is also the word for the photo.
            is_head = part == "noun" and after.match(r"(?:of|with|at|in|on|from) .*")
            passage = passage.between(0, found.start()) + (ANY_PHOTOS if is_head else Passage()) + after
            break
    return passage, affirmed, styles
