"""A pass over the typed words before the grammar reads them: it mends typos, translates, and finds unknown words."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english import given_names, typos
from nscl_nl.parsers.english.emoji import EMOJI, emoji_noun
from nscl_nl.parsers.english.frequencies import ATTESTED_ZIPF, LANGUAGES, foreign_zipf, zipf
from nscl_nl.parsers.english.given_names import WIDESPREAD_NAME, NameUse
from nscl_nl.parsers.english.names import find_names
from nscl_nl.parsers.english.spelling import with_plain_denials, without_shorthand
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
from nscl_nl.parsers.parser import Additions, SenseKind, WordJudge
from nscl_nl.parsers.tables import read_packed, word_list

# Words that stand in the photo may be spelt in any way: "a sign that says boerien".
_INTRODUCES_TEXT = r"\b(?:says?|saying|reads|labell?ed|(?:the|with) (?:words?|text)) "
QUOTED = re.compile(f'["\u201c][^"\u201d]*["\u201d]|{_INTRODUCES_TEXT}.*')
CONTRACTION = re.compile(r"['\u2019](?:t|re|m|d|ll|ve|all|am|clock|n)$")

# Zipf frequencies: 3 is once in a million words, and each step is ten times as often.
EVERYDAY_ZIPF = 3.3  # No typo is this common in English.
OWN_WORD_ZIPF = 1.5  # A rarer string that is one slip from a common word is far more often a typo than not.
GRAMMAR_ZIPF = 5.0  # Words this common are a language's articles and prepositions.
FOREIGN_LEAD = 1.0  # A name is about as common in one language as in the next; a word is far commoner in its own.
SHORTEST_FOREIGN_NOUN = 4  # In Latin letters. Shorter strings are mostly initials: "atv".
ARTICLES = ("a", "an", "the")

# Limits on the judge's probabilities.
SURE_NAME = 0.75  # Above this a word is a name, even one that the dictionary has.
MOST_NONSENSE = 0.1  # Below this a word has a meaning of its own, and so is no typo.
CERTAIN_THING = 0.95  # For a listed name that is typed with a capital, and for a string that nobody is known to write.
SURE_THING = 0.8  # For a listed given name, and for a very rare word.
LIKELY_THING = 0.5  # For a listed surname.
DOUBTED_THING = 0.1  # For a word that people do write, and that no list has as a name.


@dataclass(frozen=True)
class Change:
    """`text[start:end]`, which holds `typed`, is read as `meant`. For an unknown word, that is a harmless stand-in."""

    start: int
    end: int
    typed: str
    meant: str
    is_unknown: bool = False


@dataclass(frozen=True)
class Checked:
    text: str  # For the grammar. It may be blank, if there were only unknown words.
    corrections: tuple[tuple[str, str], ...] = ()
    unknown: tuple[str, ...] = ()
    is_foreign: bool = False  # The text is a sentence in another language, which the grammar cannot read.

    @property
    def has_words(self) -> bool:
        return any(c.isalnum() or unicodedata.category(c) == "So" for c in self.text)


def _is_english(word: str) -> bool:
    from spacy.lang.en.stop_words import STOP_WORDS

    return is_dictionary_word(word) or is_derived(word) or word in STOP_WORDS or bool(CONTRACTION.search(word))


def _popularity(word: str) -> int | None:
    """In how many locales a word outside the dictionary is a given name: 0 for a surname, None for no name."""
    return read_packed("names").get(word)


def _is_doubtful(words: list[TypedWord], at: int) -> bool:
    word = words[at]
    if word.is_code:
        return True
    may_be_name = given_names.name_use(word.text) is not None
    doubtful = given_names.is_name(words, at) if may_be_name else not _is_english(word.text)
    return doubtful and not given_names.is_in_set_phrase(words, at)


def _is_foreign(word: str) -> bool:
    return not word.isascii() or foreign_zipf(word) - zipf(word) >= FOREIGN_LEAD


def _is_foreign_sentence(words: list[TypedWord]) -> bool:
    """Whether one other language has every word, some of them its grammar: "un perro negro"."""
    texts = [word.text for word in words]
    if len(texts) < 2 or any(_is_known_name(text) for text in texts):
        return False
    english = sum(map(zipf, texts))
    for language in LANGUAGES:
        found = [zipf(text, language) for text in texts]
        if min(found) > 0 and max(found) >= GRAMMAR_ZIPF and sum(found) - english >= FOREIGN_LEAD * len(texts):
            return True
    return False


def _is_known_name(word: str) -> bool:
    use = given_names.name_use(word)
    return use in (NameUse.ONLY, NameUse.ALSO_PLACE, NameUse.MOSTLY) or (_popularity(word) or 0) >= WIDESPREAD_NAME


def _meant(word: TypedWord, judge: WordJudge | None) -> str | None:
    """The English word that a typo or a foreign word stands for."""
    text = word.text
    if "_" in text and all(len(part) > 1 and part.isalpha() and _is_english(part) for part in text.split("_")):
        return text.replace("_", " ")
    if word.is_code or _is_english(text) or _is_known_name(text) or zipf(text) >= EVERYDAY_ZIPF:
        return None
    plain = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    if plain != text and lexicon.senses(plain):  # "café"
        return plain
    is_name_in_use = _popularity(text) is not None and (word.typed.istitle() or zipf(text) >= OWN_WORD_ZIPF)
    typo_of = None if is_name_in_use else typos.correction(text)
    if typo_of and sorted(typo_of) == sorted(text) and is_function_word(typo_of):
        return typo_of  # "Teh" is "the", though it is also Malay for tea.
    if _is_foreign(text):
        if judge is None or (text.isascii() and len(text) < SHORTEST_FOREIGN_NOUN):
            return None
        return typo_of if typo_of and judge.means_same(text, typo_of) else judge.translation(text)
    if typo_of and judge and zipf(text) > 0 and not is_function_word(typo_of) and not judge.means_same(text, typo_of):
        chances = judge.chances(text)
        if word.typed.istitle() and chances["name"] >= SURE_NAME:
            return None
        is_own_word = chances["nonsense"] <= MOST_NONSENSE and zipf(text) >= OWN_WORD_ZIPF
        return None if is_own_word else typo_of
    return typo_of


def _is_short_term(code: str) -> bool:
    """Whether letters and digits make a word that people use: "ps5", "4x4", "a380"."""
    listed_as = re.sub(r"\d\d+", lambda digits: "0" * len(digits[0]), code)  # The list spells all long numbers so.
    return bool(re.fullmatch(r"[a-z\d]{2,4}", code)) and zipf(listed_as) >= ATTESTED_ZIPF


def _least_thing_chance(run: list[TypedWord], is_given: bool, is_listed: bool, is_attested: bool) -> float:
    """The more that the lists speak against some words, the surer the judge must be that they name a thing."""
    if is_listed and len(run) == 1 and run[0].typed.istitle():
        return CERTAIN_THING
    if is_attested and not is_given:
        return LIKELY_THING if is_listed else DOUBTED_THING
    return SURE_THING if any(zipf(word.text) for word in run) else CERTAIN_THING


def _unknown_kind(run: list[TypedWord], before: str, judge: WordJudge | None) -> str | None:
    """Whether some doubtful words in a row are a "name" or "nonsense". None if they name a visible thing after all."""
    texts = [word.text for word in run]
    phrase, uses = " ".join(texts), [given_names.name_use(text) for text in texts]
    if any(word.is_code for word in run):
        return None if all(_is_short_term(word.text) for word in run if word.is_code) else "nonsense"
    if all(map(typos.is_run_of_keys, texts)):
        return "nonsense"
    if uses == [NameUse.OBSCURE] or (judge and before in ARTICLES and _is_known_name(phrase)):  # "a Mercedes"
        return "name" if judge and judge.chances(phrase)["name"] >= SURE_NAME else None
    if len(run) == 1 and (uses[0] not in (None, NameUse.RARE) or _is_known_name(phrase)):
        return "name"
    is_given = any(uses) or any(map(_popularity, texts))
    is_listed = is_given or any(_popularity(text) is not None for text in texts)
    is_attested = all(zipf(text) >= ATTESTED_ZIPF or _is_foreign(text) for text in texts)
    if judge is None:
        return "name" if is_listed else None if is_attested else "nonsense"
    chances = judge.chances(phrase)
    if chances["name"] < SURE_NAME and chances["thing"] >= _least_thing_chance(run, is_given, is_listed, is_attested):
        return None
    if is_listed or chances["name"] > chances["nonsense"]:
        return "name"
    return None if min(map(zipf, texts)) >= EVERYDAY_ZIPF else "nonsense"  # "pls", "etc"


def _stand_in(kind: str, before: str, after: str, article: str) -> str:
    """What keeps the sentence whole without an unknown word, so that near misses rank by the rest of it."""
    if is_plain_noun(before) or (is_plain_noun(after) and (kind != "name" or opens_noun_phrase(before))):
        return ""  # "my dog Max", "a fnord car"
    if opens_noun_phrase(before):
        return "person" if kind == "name" else "thing"
    if kind == "name":
        return f"{article} person"
    return "something" if before or after else ""


def _unknown(words: list[TypedWord], run: list[int], kind: str, article: str) -> Change:
    first, last = words[run[0]], words[run[-1]]
    before, after = neighbours(words, run[0], run[-1])
    typed = " ".join(words[at].typed for at in run)
    if kind != "name" and before in word_list("negation") and not is_plain_noun(after):
        # "Without fnord" rules out nothing that we can see, whereas "without something" rules out every photo.
        return Change(words[run[0] - 1].start, last.end, typed, "", is_unknown=True)
    return Change(first.start, last.end, typed, _stand_in(kind, before, after, article), is_unknown=True)


def _runs(words: list[TypedWord], places: list[int]) -> Iterator[list[int]]:
    """Doubtful words in a row are judged as one: "Priya Sharma", "shiba inu"."""
    run: list[int] = []
    for at in places:
        if run and not (at == run[-1] + 1 and words[at].joined):
            yield run
            run = []
        run.append(at)
    if run:
        yield run


def _changes(words: list[TypedWord], doubtful: list[int], judge: WordJudge | None, article: str) -> Iterator[Change]:
    for run in _runs(words, doubtful):
        meant = {at: found for at in run if (found := _meant(words[at], judge))}
        may_be_pair = len(meant) < len(run) > 1 and all(zipf(words[at].text) >= ATTESTED_ZIPF for at in meant)
        if may_be_pair and not _unknown_kind([words[at] for at in run], "", judge):
            continue  # Half of a known pair is no typo: "burj khalifa".
        yield from (Change(words[at].start, words[at].end, words[at].typed, found) for at, found in meant.items())
        for rest in _runs(words, [at for at in run if at not in meant]):
            if kind := _unknown_kind([words[at] for at in rest], neighbours(words, rest[0], rest[-1])[0], judge):
                yield _unknown(words, rest, kind, article)


def _taken_spans(text: str, additions: Additions) -> list[tuple[int, int]]:
    """Where quoted words and taught names stand."""
    lower = "".join(character.lower()[0] for character in text)  # Every character keeps its place.
    return [*(found.span() for found in QUOTED.finditer(lower)), *find_names(lower, additions.names)]


def _left_by_rules(text: str, additions: Additions) -> str:
    """The text without the words that a source of evidence reads ("sept 2019"), or the grammar ("bnw")."""
    rest = clean(text)
    for rule in additions.rules:
        rest, _ = rule(rest, date.today())
    return with_plain_denials(without_shorthand(rest, additions.names), additions.names)


def _is_known(word: str, additions: Additions) -> bool:
    """Whether the owner wrote it. A sign in some photo does not make "Rose" anybody's name."""
    return any(sense.kind is not SenseKind.TEXT for sense in additions.senses(word))


def check_words(text: str, additions: Additions, judge: WordJudge | None, article: str = "a") -> Checked:
    """An unknown name stands in the checked text as `article` and "person"."""
    clean(text)  # This refuses an empty or overlong text before any work is done on it.
    text = unicodedata.normalize("NFKC", text)
    text = "".join(c for c in text if c == "\u200d" or unicodedata.category(c) != "Cf")
    words, taken = typed_words(text), _taken_spans(text, additions)

    def is_free(position: int) -> bool:
        return not any(start <= position < end for start, end in taken)

    doubtful = [at for at, word in enumerate(words) if is_free(word.start) and _is_doubtful(words, at)]
    if doubtful:
        left = {word.text for word in typed_words(_left_by_rules(text, additions))}
        doubtful = [at for at in doubtful if words[at].text in left and not _is_known(words[at].text, additions)]
    if judge and any(not _is_english(words[at].text) for at in doubtful) and _is_foreign_sentence(words):
        if denial := next((word.typed for word in words if word.text in word_list("foreign denial")), None):
            raise UserError(f'Negations such as "{denial}" are read only in English, as in "a beach without people"')
        return Checked(text, is_foreign=True)
    changes = list(_changes(words, doubtful, judge, article))
    for found in EMOJI.finditer(text):
        if is_free(found.start()) and (noun := emoji_noun(found[1])):
            changes.append(Change(*found.span(), found[0], noun))
    return _applied(text, sorted(changes, key=lambda change: change.start))


def _applied(text: str, changes: list[Change]) -> Checked:
    for change in reversed(changes):
        gap = " " if EMOJI.match(change.typed) else ""
        text = f"{text[: change.start]}{gap}{change.meant}{gap}{text[change.end :]}"
    corrections = dict.fromkeys((change.typed, change.meant) for change in changes if not change.is_unknown)
    unknown = dict.fromkeys(change.typed for change in changes if change.is_unknown)
    return Checked(text, tuple(corrections), tuple(unknown))
