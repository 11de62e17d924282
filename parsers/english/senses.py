"""Words that one library knows: its people, places, tags, albums, folders and files, and the words in its photos.

Such a word takes one of three routes into a program. Somebody's name is a noun to the grammar. A word with no
ordinary meaning, such as a town, is taken out of the text as a fact. An ordinary word stays, and `either_sense`
then adds what the library knows of it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english import given_names
from nscl_nl.parsers.english.checking import check_words
from nscl_nl.parsers.english.fact_phrases import DENIAL, FactPhrase, is_quoted, take_facts
from nscl_nl.parsers.english.frequencies import zipf
from nscl_nl.parsers.english.given_names import NameUse
from nscl_nl.parsers.english.names import find_names
from nscl_nl.parsers.english.spelling import PHOTOS
from nscl_nl.parsers.english.statements import any_of
from nscl_nl.parsers.english.styles import is_style
from nscl_nl.parsers.english.typed import (
    TypedWord,
    is_derived,
    is_dictionary_word,
    is_plain_noun,
    neighbours,
    opens_noun_phrase,
    typed_words,
)
from nscl_nl.parsers.english.words import is_function_word
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Additions, Sense, SenseKind, WordJudge
from nscl_nl.parsers.place_names import is_mainly_place
from nscl_nl.parsers.tables import read_packed, word_list

LONGEST_PHRASE = 12  # words
THING_ZIPF = 2.5  # A word outside the dictionary names a thing only if it is this common ("selfie", "shiba")
SURE_THING = 0.8  # and the text encoder is this sure of it.
ABSTRACT = ("idea", "unknown", "place")  # the kinds of noun that a whole folder can be about

_WORD = re.compile(r"\w+(?:\.\w\b)+\.?|\w+(?:'(?!s\b)\w+)?")
_WITHIN_PHRASE = re.compile(r"(?:'s?)?[ &+./()-]*")
_OUTING = r"(?:trips?|holidays?|vacations?|visits?|travels?)"
_ARTICLE = r"(?:(?:the|my|our|an?) )?"
_AT = r"(?:in|at|from|near|around|inside|across|over|during)"
# The words that tie a place or an event to the rest: "taken in", "from our trip to".
_BEFORE = re.compile(
    rf"(?<![\w'])(?:(?:taken|shot|made) )?(?:(?:(?:{_AT}|of|on|to|with|about|visiting) )?{_ARTICLE}"
    rf"(?P<outing>{_OUTING}) (?:to|in|around) |(?:(?P<at>{_AT})|of|on|to|with|about|visiting) )?{_ARTICLE}$"
)
_AFTER = re.compile(rf"(?:'s)?(?: (?:national park|area|region)\b)?(?: {_OUTING}\b)?")
_CLAUSE_OPENS = re.compile(
    rf"(?:^|[,;] |\b(?:{_AT}|on|with|and|but|or|{DENIAL}|{PHOTOS} of|me|find|for) )(?:(?:the|my|our|an?) )?\"?$"
)
_CLAUSE_CLOSES = re.compile(
    rf"\W*$|\"?(?:[,;]| (?:{_AT}|with|and|but|or|before|after|since|taken|{DENIAL}|{PHOTOS}|\d{{4}})\b)"
)


@cache
def proper_nouns() -> frozenset[str]:
    return frozenset(read_packed("proper_nouns")["proper"])


def is_abstract(word: str) -> bool:
    return lexicon.noun_entry(word).kind in ABSTRACT and not lexicon.is_colour(word)


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """Each run of words with no comma inside, the longest first."""
    words, found = list(_WORD.finditer(text)), []
    for first, start in enumerate(words):
        for last in range(first, min(first + LONGEST_PHRASE, len(words))):
            if last > first and not _WITHIN_PHRASE.fullmatch(text, words[last - 1].end(), words[last].start()):
                break
            if not any(text.endswith("'s", 0, edge.end()) for edge in (start, words[last])):
                found.append((first - last, start.start(), words[last].end()))
    return ((start, end) for _, start, end in sorted(found))


def facts_of(senses: Sequence[Sense]) -> p.Truth:
    return any_of(list(dict.fromkeys(sense.fact for sense in senses)))


@dataclass(frozen=True)
class Label:
    """Several words that the owner wrote together, which the grammar could also read: "road trip", "Christmas 2019"."""

    words: str
    truth: p.Truth

    def take(self, text: str, _: date) -> tuple[str, list[p.Truth]]:
        found = re.search(rf"(?<!\w)\"?{re.escape(self.words)}(?!\w)\"?", text)
        return take_facts(text, [_with_links(text, *found.span(), self.truth)] if found else [])


def _with_links(text: str, start: int, end: int, truth: p.Truth, is_exclusive: bool = False) -> FactPhrase:
    before, after = _BEFORE.search(text[:start]), _AFTER.match(text, end)
    return FactPhrase(before.start() if before else start, after.end() if after else end, truth, is_exclusive)


class KnownWords:
    """What the library knows of the words of one search."""

    def __init__(self, text: str, additions: Additions, judge: WordJudge | None) -> None:
        self.senses, self._judge = cache(additions.senses), judge
        self.taught = tuple(additions.names)
        self._as_typed, self._typed = text, typed_words(text)
        self._text = "".join(character.lower()[0] for character in text).replace("\u2019", "'")
        self.beings = tuple(dict.fromkeys(self._beings()))  # the names of people and pets that were not taught

    @cached_property
    def _unreadable(self) -> set[str]:
        """The words that would be unknown, or taken for typos, if the library did not know them."""
        checked = check_words(self._as_typed, Additions(self.taught), self._judge)
        typed = (*checked.unknown, *(word for word, _ in checked.corrections))
        return {word for each in typed for word in _WORD.findall(each.lower())}

    def kinds(self, phrase: str) -> set[SenseKind]:
        return {sense.kind for sense in self.senses(phrase)}

    def is_ordinary(self, word: str) -> bool:
        """Whether a word means something apart from this library."""
        if is_function_word(word) or word.isdigit() or is_style(word):
            return True
        is_one_of_many = re.search(rf"\ban? {re.escape(word)}\b(?!'s| \w)", self._text)  # "a buddha"
        if (word in proper_nouns() and not is_one_of_many) or given_names.name_use(word) is NameUse.ONLY:
            return False
        if is_mainly_place(word) and self.is_bare(word):
            return False
        if is_dictionary_word(word) or is_derived(word):
            return True
        if not (self._judge and word.isalpha() and word.isascii()) or word in read_packed("names"):
            return False
        if SenseKind.PLACE in self.kinds(word) or SenseKind.PERSON in self.kinds(word):
            return False
        return zipf(word) >= THING_ZIPF and self._judge.chances(word)["thing"] >= SURE_THING

    def is_bare(self, phrase: str) -> bool:
        """Whether it is typed as a name is, with no article or adjective: "turkey", but not "a turkey"."""
        found = re.search(rf"(?:(\w+) )?(?<!\w){re.escape(phrase)}(?!\w)", self._text)
        return bool(found and not opens_noun_phrase(found[1] or ""))

    def is_name_only(self, word: str) -> bool:
        """Whether a dictionary word is hardly ever the thing, as "tom" is hardly ever a cat."""
        return given_names.name_use(word) in (NameUse.MOSTLY, NameUse.OBSCURE, NameUse.RARE, NameUse.ALSO_PLACE)

    def _is_somebody(self, word: TypedWord, at: int) -> bool:
        senses, kinds = self.senses(word.text), self.kinds(word.text)
        before, after = neighbours(self._typed, at, at)
        if not kinds - {SenseKind.TIME, SenseKind.PLACE, SenseKind.TEXT} or word.text in word_list("photo"):
            return False
        if SenseKind.PERSON not in kinds:
            is_given = given_names.is_name(self._typed, at) or read_packed("names").get(word.text)
            return bool(is_given) and SenseKind.PLACE not in kinds
        if not self.is_ordinary(word.text) or given_names.is_name(self._typed, at):
            return True
        if lexicon.singular(word.text) != word.text:  # "roses"
            return False
        is_first_name = any(sense.is_whole for sense in senses if sense.kind is SenseKind.PERSON)
        is_common_noun = (opens_noun_phrase(before) and before not in ("my", "our")) or lexicon.is_colour(word.text)
        is_compound = is_plain_noun(after) and lexicon.entry(lexicon.singular(f"{word.text} {after}")).noun
        return is_first_name and not (is_function_word(word.text) or is_common_noun or is_compound)

    def _beings(self) -> Iterator[str]:
        text = self._text
        taken = list(find_names(text, self.taught))
        places = {word.start: at for at, word in enumerate(self._typed)}
        for start, end in _stretches(text):
            phrase = text[start:end]
            if is_quoted(text, start) or any(start < last and first < end for first, last in taken):
                continue
            if start in places and self._typed[places[start]].end == end:
                is_being = self._is_somebody(self._typed[places[start]], places[start])
            else:
                has_edges = not any(map(is_function_word, (phrase.split()[0], phrase.split()[-1])))
                is_being = any(s.kind is SenseKind.PERSON and (has_edges or s.is_whole) for s in self.senses(phrase))
                if not is_being and SenseKind.PLACE in self.kinds(phrase):  # There is no Diego in "San Diego".
                    taken.append((start, end))
            if is_being:
                taken.append((start, end))
                yield phrase

    def _is_setting(self, text: str, start: int, end: int, is_name: bool) -> bool:
        """Whether the words can only be a fact about the whole photo."""
        phrase, kinds = text[start:end], self.kinds(text[start:end])
        before, after = _BEFORE.search(text[:start]), _AFTER.match(text, end)
        following = text[end:].split()[:1] or [""]
        if following[0] and lexicon.senses(f"{phrase} {following[0]}"):  # "Boston terrier"
            return False
        if SenseKind.TIME in kinds and not is_name and phrase != "march":  # "Soldiers march" keeps both senses.
            is_verb = phrase == "may" and not _CLAUSE_CLOSES.match(text, end)
            return self.is_bare(phrase) and not is_verb
        if SenseKind.PLACE in kinds and before and after:
            has_article = before[0].split()[-1:] in (["the"], ["my"], ["our"], ["a"], ["an"])
            if phrase == "us":
                return has_article or text == phrase or before["at"] == "in"
            stands_alone = not (has_article or is_plain_noun(following[0]) or lexicon.is_colour(phrase))
            if not is_function_word(phrase) and (before["outing"] or after[0] or (before["at"] and stands_alone)):
                return True
            if " " in phrase and not is_name and not lexicon.senses(phrase) and not phrase.startswith("the "):
                return True
        words = _WORD.findall(phrase)
        if kinds == {SenseKind.TEXT}:  # One sign that says "Eiffel" must not hide the photos of the tower.
            is_obscure = len(words) == 1 and zipf(phrase) < THING_ZIPF and not self.is_ordinary(phrase)
            return not is_name and (is_obscure or phrase in self._unreadable)
        if len(words) > 1 and " " in phrase:
            return False
        return not is_name and not all(map(self.is_ordinary, words))

    def _settings(self, text: str) -> Iterator[FactPhrase]:
        names = find_names(text, [*self.taught, *self.beings])
        codes = [(word.start, word.end) for word in typed_words(text) if word.is_code]  # "IMG_2034.png" is one name
        for start, end in _stretches(text):
            senses = self.senses(text[start:end])
            overlapped = [span for span in (*names, *codes) if start < span[1] and span[0] < end]
            if not senses or is_quoted(text, start) or any(first < start or end < last for first, last in overlapped):
                continue
            if self._is_setting(text, start, end, is_name=(start, end) in names):
                is_place = any(sense.kind is SenseKind.PLACE for sense in senses)
                if is_place and (start, end) in names:  # "in Paris" is not about her
                    senses = [sense for sense in senses if sense.kind is not SenseKind.PERSON]
                if is_place and re.search(rf"\b{_AT} (?:the )?$", text[:start]):  # nor about a sign with that word
                    senses = [sense for sense in senses if sense.kind is not SenseKind.TEXT]
                if text[start:end] == "us":  # nor about a caption with "us" in it
                    senses = [sense for sense in senses if sense.is_whole]
                is_month = any(sense.kind is SenseKind.TIME for sense in senses)
                yield _with_links(text, start, end, facts_of(senses), is_exclusive=is_place or is_month)

    def take_settings(self, text: str, _: date) -> tuple[str, list[p.Truth]]:
        """The rule for places, and for known words that mean nothing else."""
        return take_facts(text, self._settings(text))

    def label_in(self, text: str) -> Label | None:
        """The longest clause that is also a tag, a caption, an album or a name of a file or a folder."""
        names = find_names(text, [*self.taught, *self.beings])
        for start, end in _stretches(text):
            phrase, words = text[start:end], _WORD.findall(text[start:end])
            if is_quoted(text, start):
                if text[start - 1] + text[end : end + 1] != '""':
                    continue
            elif len(words) == 1 or (start, end) in names or SenseKind.PLACE in self.kinds(phrase):
                continue
            is_clause = _CLAUSE_OPENS.search(text[:start]) and _CLAUSE_CLOSES.match(text, end)
            if is_clause and (senses := [sense for sense in self.senses(phrase) if _fits_label(sense, words)]):
                return Label(phrase, facts_of(senses))
        return None


def _fits_label(sense: Sense, words: list[str]) -> bool:
    """A folder called "cats and dogs" says nothing of any one photo in it, whereas "dog show" does."""
    content = [word for word in words if not is_function_word(word) and word not in word_list("photo")]
    is_loose_end = is_function_word(words[0]) or is_function_word(words[-1])
    is_denial = any(word in word_list("negation") for word in words)
    if sense.kind is SenseKind.TEXT or not content or ((is_loose_end or is_denial) and not sense.is_whole):
        return False
    if sense.kind is SenseKind.COLLECTION:
        return any(is_abstract(word) and not lexicon.is_modifier(word) for word in content)
    return True
