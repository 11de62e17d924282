"""Shorthand and idioms, spelled out in the few forms that the grammar reads. This comes before the one parse."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.names import find_names
from nscl_nl.parsers.tables import meanings, word_list

Replacement = str | Callable[[re.Match[str]], str]
Rewrites = Sequence[tuple[str, Replacement]]

PHOTOS = f"(?:{'|'.join(word_list('photo'))})"
CLAUSE_START = r"(?:^|(?<=[,;.] )|(?<=\bbut )|(?<=\band ))"
DO_NOT = r"(?:(?:do|does|should|must|would) ?(?:not|n't)|never|won't)"
CANNOT = r"(?:can ?not|can't|could ?(?:not|n't))"
EXCEPT = r"(?:but not|except(?: for)?|excluding|other than|apart from|aside from|besides)"
THEY_ARE = r"(?:it|they|he|she)(?: is| are|'s|'re)"
A_DATE = r"(?:(?:taken|from|in|during|before|after|since) )*(?:(?:19|20)\d\d|(?:last|this) \w+|yesterday|today)\b"


def _inches(found: re.Match[str]) -> str:
    """The mark after a number closes a quotation if one is open."""
    return found[0] if found.string.count('"', 0, found.start()) % 2 else f"{found[1]} inch"


def _of_an_age(found: re.Match[str]) -> str:
    """With no noun of its own, "my 2 year old" is a person."""
    following = found.string[found.end() :].split()[:1]
    is_named = following and lexicon.noun_entry(following[0]).kind not in ("idea", "unknown")
    return found[0] if is_named else f"{found[1]} {'people' if found[2] else 'person'}"


SHORTHAND: Rewrites = (
    (r'(\d+)"', _inches),
    (r"\b(?:no[ -]one|nobody|noone)(?: else)?\b", "no person"),
    (r"\bwith nothing (?:on|in|inside) (?:it|them)\b", "that is empty"),
    (r"(?:,| and| with| but) nothing else\b", " only"),
    (r"\bnothing (?:other than|apart from|aside from|besides)\b", "nothing but"),
    (r"\bnothing\b(?! but| except)", "no thing"),
    (r"(?<=[a-z])-(?=[a-z])", " "),
    (r"(?<![\w-])(\d+)-(?=[a-z])", r"\1 "),
    (r"\b((?:year|month|week) old)(s?)\b", _of_an_age),
    (r"\b(?:to|on|at) (?:its|his|her|their) (left|right)(?: side)?(?=$|\W (?:and|but)|[,.])", r"\1 of it"),
    (r"\b(?:positioned|located|situated|placed|appearing|somewhere|directly) (?=\w)", ""),
    (r"\b(two|three|four|five|six|\d+) of us\b", r"\1 people"),
    (rf"\b(?:{'|'.join(meanings('abbreviations'))})\b", lambda found: meanings("abbreviations")[found[0]]),
    (r"\bwent (?=\w{3,}ing\b)", ""),
    (r"(?<=\d)\+", " +"),
    (r"([<>])(=?)", r" \1 \2 "),
    (r"(?<![\w-])[-!](?=[a-z])", "no "),
    (r"(?<=[a-z]{2})/(?=[a-z]{2})", " or "),
    (r"\bb ?(?:&|/|\+|and|n) ?w\b", "bw"),
    (r"(?<=[a-z])([,;+&])", r" \1 "),
)


def _besides(found: re.Match[str]) -> str:
    """People also write "besides" for "beside", after a verb or between two single things."""
    before, after = found.string[: found.start()].split(), found.string[found.end() :].split()
    after_verb = bool(before) and lexicon.is_participle(before[-1])
    both_single = bool(before and after) and {before[0], after[0]} <= {"a", "an", "the"}
    return "beside" if after_verb or both_single else "except"


DENIALS: Rewrites = (
    (r"\b(?:with[ -]out|w/out|wout)\b", "without"),
    # "a beach where you can't see people"
    (rf"\b(?:(?:where|in which|that) )?(?:you|i|we|one) (?:{CANNOT}|{DO_NOT}) see\b", "without"),
    (rf"\b{CANNOT}(?!\w)", "does not"),
    # "don't show me dogs", "I don't want to see any cats"
    (
        rf"\b(?:(?:i|we|that|which|it) )?(?:{DO_NOT} (?:show|want|wanna|need|include|give|like|find)|would rather not"
        r"|(?:am |'m )?not (?:interested in|looking for))(?: to)?(?: see)?(?: me| us)?(?: any)? ",
        "without ",
    ),
    (
        rf"{CLAUSE_START}(?:hide|skip|omit|ignore|avoid|remove|(?:leave|filter) out|get rid of) (?!and |rope)",
        "without ",
    ),
    (r"\bi (?:hate|dislike)\b", "without"),
    (r"(?<=\w), (?:just |only )?show(?: me| us)?\b", " but"),
    (r"(?<=\w\w )(?<!the )(?<!with )(?:is |are )?missing (?=(?:an?|its|their|\w+s)\b)", "without "),
    (r"\bwith few\b", "with hardly any"),
    (r"\bnot (?:only|just) (?=.* but )", ""),
    (r"\b(?:not anywhere|nowhere|no where) (?=near|close|next)", "not "),
    (r"\b(?:hardly any|barely any|scarcely any|almost no|next to no|very few|not (?:too |very )?many)\b", "hardly any"),
    (r"\b(?:hardly|barely|scarcely) any(?:one|body)\b", "hardly any people"),
    (
        rf"\b(?:anything|everything|anywhere|all|(?:any|all|every) {PHOTOS})(?: else)? "
        rf"(?:but(?! not?\b)|{EXCEPT})(?= )",
        "not",
    ),
    (r"\b(?:anyone|anybody|everyone|everybody)(?: else)? but(?! not?\b)", "a person except"),
    (rf",? (?:of |in )?any colou?r (?:but|{EXCEPT})\b", " that is not"),
    (r"\b((?:any|all|every) \w+) but(?! not?\b| with)", r"\1 except"),
    (r"(?<!nothing )\bbesides\b", _besides),
    # "dogs unless they are on a couch", "dogs but not the black ones", "dogs except those on beds"
    (rf",? (?:unless|{EXCEPT} (?:when|if|where))(?: {THEY_ARE}| (?=on |in |at |near |\w+ing\b)) ?", " that is not "),
    (rf"\b(?:unless|{EXCEPT} (?:when|if|where))(?: there(?: is| are|'s))?\b", "without"),
    (
        rf",? (?:{EXCEPT}|not|but no) (?:the |any )?(?:ones?|those|any)(?: (?:that|which|who) (?:is|are))? with\b",
        " without",
    ),
    (rf",? (?:{EXCEPT}|not) (?:the )?(?:ones|those)(?: (?:that|which|who) (?:is|are))? (?=\w)", " that is not "),
    (rf",? (?:{EXCEPT}|not|but no) (?:the |an? |any )?(\w+(?: or \w+)?) ones?\b", r" that is not \1"),
    (r"\bneither\b", "not"),
    (r"(?<=\w),? nor\b(?= )", lambda found: " or" if "not " in found.string[: found.start()] else found[0]),
    # The rules for dates know only "not".
    (rf"\b(?:without|no|nothing|none|not|{EXCEPT})(?: {PHOTOS}| anything| any)? (?={A_DATE})", "not "),
)
# "a people-free beach", "a cloudless sky"
SUFFIXED = r"\b([a-z]{3,}?)(?:[ -]?free\b(?! (?:of|from|range|kick|throw|standing)\b)|-?less\b)"


def _rewritten(text: str, rewrites: Rewrites, names: Sequence[str]) -> str:
    """Taught words and quoted text are left as they are."""

    def replaced(replacement: Replacement, found: re.Match[str]) -> str:
        in_name = any(start < found.end() and found.start() < end for start, end in find_names(found.string, names))
        in_quotes = found.string.count('"', 0, found.start()) % 2 and '"' in found.string[found.end() :]
        if in_name or in_quotes:
            return found[0]
        return found.expand(replacement) if isinstance(replacement, str) else replacement(found)

    for pattern, replacement in rewrites:
        text = re.sub(pattern, partial(replaced, replacement), text)
    return " ".join(text.split())


def without_shorthand(text: str, names: Sequence[str]) -> str:
    return _rewritten(text, SHORTHAND, names)


def with_plain_denials(search: str, names: Sequence[str]) -> str:
    """A search in which every way to deny something is "not", "without", "except" or "hardly any"."""
    absent: list[str] = []

    def take(found: re.Match[str]) -> str:
        is_thing = lexicon.noun_entry(found[1]).kind not in ("idea", "unknown")
        if (joined := re.sub("[ -]", "", found[0])) in word_list("not a denial"):
            return joined
        if not is_thing:
            return found[0]
        absent.append(found[1])
        return ""

    search = _rewritten(search, (*DENIALS, (SUFFIXED, take)), names)
    return " ".join([search, *(f"without {noun}" for noun in absent)]).strip()
