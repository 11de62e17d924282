"""A text's words as they were typed, with their capitals and their places, before any parsing."""

import re
from dataclasses import dataclass

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.words import is_function_word
from nscl_nl.parsers.tables import word_list

# Python's \w leaves out accents that stand alone, and the vowel signs of Indian and Thai scripts.
_LETTERS = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0e7f])+"
# A file's name or a code: "DSC04417.JPG", "IMG_2034", "IMG-20230101-WA0003", "P1010233", "x7f3k".
_CODE = (
    r"[\w-]+\.(?i:jpe?g|png|hei[cf]|avif|webp|gif|bmp|tiff?|dng|cr[23]|nef|arw|raw|mov|mp4)\b"
    r"|_*[^\W_]+_+[^\W_][\w-]*|\d{6,}\w*|[A-Za-z]+-\d{5,}[\w-]*|\w*[A-Za-z]\d\w*|\d{5,}[A-Za-z]\w*"
)
_WORD = re.compile(rf"(?<!\w)(?P<code>{_CODE})|(?<!\w){_LETTERS}(?:['\u2019](?!s\b){_LETTERS})?(?!\w)")
ENDINGS = r"(?:i?er|i?est|ish|i?ly|less|like)$"
SHORTEST_STEM = 3
LONGEST_DOUBLING = 4  # Longer verbs double their last letter only in some countries: "traveling".


@dataclass(frozen=True)
class TypedWord:
    typed: str
    start: int
    end: int
    is_code: bool = False
    joined: bool = False  # Only a space or a hyphen parts it from the word before.
    possessive: bool = False

    @property
    def text(self) -> str:
        return self.typed.lower()


def typed_words(text: str) -> list[TypedWord]:
    words: list[TypedWord] = []
    for found in _WORD.finditer(text):
        if words and words[-1].possessive and found.start() == words[-1].end + 1:
            continue  # This is the "s" of "'s".
        joined = bool(words) and bool(re.fullmatch(r"\s+|-", text[words[-1].end : found.start()]))
        possessive = bool(re.match(r"['\u2019]s\b", text[found.end() :]))
        words.append(TypedWord(found[0], *found.span(), bool(found["code"]), joined, possessive))
    return words


def neighbours(words: list[TypedWord], first: int, last: int) -> tuple[str, str]:
    """The words just before `first` and just after `last`. Punctuation or an end of the text gives ""."""
    before = words[first - 1].text if words[first].joined else ""
    after = words[last + 1].text if last + 1 < len(words) and words[last + 1].joined else ""
    return before, after


def is_dictionary_word(word: str) -> bool:
    """Whether the grammar or the lexicon has this word, as it stands or with a plural's or a verb's ending."""
    if len(word) == 1 and word.isascii():
        return True
    if is_function_word(word) or word in word_list("plural only") or lexicon.singular(word) in lexicon.headwords():
        return True
    base = lexicon.verb_base(word)
    return base is not None and not _lacks_double_letter(word, base)


def _lacks_double_letter(word: str, base: str) -> bool:
    """As "runing" does. "Hoping" is right, since it is also a form of "hope"."""
    doubles = len(base) <= LONGEST_DOUBLING and lexicon.verb_base(f"{base}{base[-1]}ing") == base
    return doubles and word in (f"{base}ing", f"{base}ed") and not lexicon.entry(f"{base}e").verb


def is_derived(word: str) -> bool:
    """Whether it is a dictionary word with a regular ending: "hatless", "greenish", "happiest", "biggest"."""
    if not (ending := re.search(ENDINGS, word)) or ending.start() < SHORTEST_STEM:
        return False
    stem = word[: ending.start()]
    if ending[0] in ("less", "like"):
        return lexicon.entry(stem).noun > 0
    stems = (stem, f"{stem}e", f"{stem}y", stem[:-1] if stem[-1] == stem[-2] else stem)
    return any(lexicon.entry(each).adjective for each in stems)


def is_plain_noun(word: str) -> bool:
    """Whether a word most likely names something visible, and is no verb form or modifier."""
    if not word or is_function_word(word) or lexicon.is_modifier(word) or word.endswith("ing"):
        return False
    entry, verb = lexicon.noun_entry(word), lexicon.entry(lexicon.verb_base(word) or "").verb
    return entry.kind not in ("idea", "unknown") and entry.noun >= verb


def opens_noun_phrase(word: str) -> bool:
    """Whether a common noun is due after this word: "a", "my", "two", "red"."""
    if not word:
        return False
    if is_function_word(word):
        return word in word_list("article") or word in word_list("number") or word in word_list("several")
    return lexicon.is_modifier(word) and not lexicon.is_inflected(word)
