"""What English words can be, from WordNet: parts of speech, base forms, and links to the detector's classes."""

import gzip
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from nscl_nl.parsers.tables import DATA, read_packed, table, word_list

# Only these sounds take "-es", so "capes" is no form of "cap".
S_ENDINGS = (("s", ""), *((f"{end}es", end) for end in ("s", "x", "z", "ch", "sh", "o")), ("ies", "y"))
NOUN_ENDINGS = (*S_ENDINGS, ("ves", "f"), ("men", "man"))
VERB_ENDINGS = (*S_ENDINGS, ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""))
LONGEST_COMPOUND = 5  # In words. No entry is longer, so only the end of a longer phrase is looked up.
OWN_WORD_RATIO = 3  # A word this many times commoner than its apparent singular is no plural: "gas" and "ga".


@dataclass(frozen=True)
class Entry:
    """The first four fields say how often the word is used as each part of speech."""

    noun: int = 0
    verb: int = 0
    adjective: int = 0
    adverb: int = 0
    kind: str = "unknown"  # person, animal, food, clothing, body, vehicle, seat, material, colour, place, thing or idea
    link: str = ""  # to `classes`: "same" (sofa), "narrower" (puppy) or "broader" (animal)
    classes: tuple[str, ...] = ()


@dataclass(frozen=True)
class DetectorClass:
    """One of COCO's classes: a row of `classes.tsv`, whose header explains the columns."""

    name: str
    senses: tuple[str, ...] = ()
    same: tuple[str, ...] = ()
    narrower: tuple[str, ...] = ()
    broader: tuple[str, ...] = ()
    counts_for: tuple[str, ...] = ()


@cache
def detector_classes() -> tuple[DetectorClass, ...]:
    classes = []
    for name, *cells in table("classes"):
        senses, *words = [tuple(filter(None, cell.split(","))) for cell in cells or [""]]
        classes.append(DetectorClass(name, () if senses == ("-",) else senses or (name,), *words))
    return tuple(classes)


@cache
def _lines() -> tuple[dict[str, str], dict[tuple[str, str], str]]:
    entries, irregular = {}, {("people", "noun"): "person"}
    for line in gzip.decompress((DATA / "lexicon.tsv.gz").read_bytes()).decode().splitlines():
        word, second, rest = line.split("\t", 2)
        if second in ("noun", "verb"):
            irregular[word, second] = rest
        else:
            entries[word] = line
    return entries, irregular


def headwords() -> Collection[str]:
    return _lines()[0].keys()


@lru_cache(maxsize=50_000)
def entry(word: str) -> Entry:
    """The entry under exactly this spelling."""
    if word not in _lines()[0]:
        return Entry()
    _, noun, verb, adjective, adverb, kind, link, classes = _lines()[0][word].split("\t")
    linked = tuple(classes.split(",")) if classes else ()
    return Entry(int(noun), int(verb), int(adjective), int(adverb), kind, link, linked)


def _bases(word: str, part: str, endings: tuple[tuple[str, str], ...]) -> list[str]:
    irregular = _lines()[1].get((word, part))
    regular = [word.removesuffix(end) + base for end, base in endings if word.endswith(end)]
    return [base for base in [*([irregular] if irregular else []), *regular] if getattr(entry(base), part)]


@lru_cache(maxsize=50_000)
def singular(phrase: str) -> str:
    """The singular of "computer mice" is "computer mouse"; "glasses" and "grass" are their own."""
    front, _, last = phrase.rpartition(" ")
    if listed := front and [base for base in _bases(phrase, "noun", NOUN_ENDINGS) if entry(base).link]:
        return listed[0]
    if last in word_list("plural only") or last.endswith("ss") or entry(last).classes == (last,):
        return phrase
    base = max(_bases(last, "noun", NOUN_ENDINGS), key=lambda word: entry(word).noun, default=last)
    keep = entry(last).noun > OWN_WORD_RATIO * entry(base).noun and not entry(base).link
    return phrase if keep else f"{front} {base}".strip()


def regular_plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return word.removesuffix("y") + "ies"
    if word.endswith(("ss", "us", "sh", "ch", "x")):
        return word + "es"
    return word if word.endswith("s") else word + "s"


def plural(noun: str) -> str:
    """The plural of "grey wolf" is "grey wolves". A noun that is plural already is its own."""
    front, _, last = noun.rpartition(" ")
    if entry(last).link == "same" and entry(last).classes == ("person",) and last != "human":  # "someone"
        last = "people"
    elif singular(last) == last or not entry(singular(last)).noun or entry(last).link:
        last = read_packed("noun_forms")["plurals"].get(last) or regular_plural(last)
    return f"{front} {last}".strip()


@cache
def _mass_nouns() -> frozenset[str]:
    return frozenset(read_packed("noun_forms")["mass"])


def is_mass_noun(noun: str) -> bool:
    """Whether a noun is usually said with no "a" and no plural: "snow", "furniture", "orange juice"."""
    return noun.rpartition(" ")[2] in _mass_nouns()


@lru_cache(maxsize=50_000)
def verb_base(word: str) -> str | None:
    bases = _bases(word, "verb", VERB_ENDINGS) + ([word] if entry(word).verb else [])
    return max(bases, key=lambda base: entry(base).verb, default=None)


@lru_cache(maxsize=50_000)
def noun_entry(phrase: str) -> Entry:
    """A noun or a compound, singular or plural. An unlisted compound is a narrower word than its head."""
    phrase = singular(" ".join(phrase.split()[-LONGEST_COMPOUND - 1 :]))
    if phrase in word_list("worn"):  # WordNet lacks these, or files them under armour, optics and the like.
        return replace(entry(phrase), kind="clothing")
    if entry(phrase).noun or " " not in phrase:
        found = entry(phrase)
        if found.link or " " not in phrase or noun_entry(phrase.split()[-1]).kind != found.kind:
            return found
    head = noun_entry(phrase.split(" ", 1)[1])
    return replace(head, link="narrower" if head.link else "")


def senses(noun: str) -> tuple[int, ...]:
    """What a noun can mean in a photo, commonest first, as nodes of WordNet's tree."""
    listed, noun = read_packed("taxonomy")["senses"], noun.replace("-", " ")
    return tuple(listed.get(singular(noun)) or listed.get(noun, ()))


@cache
def _sense_and_above(sense: int) -> frozenset[int]:
    return frozenset([sense]).union(*map(_sense_and_above, read_packed("taxonomy")["parents"][sense]))


@lru_cache(maxsize=50_000)
def ancestors(noun: str) -> frozenset[int]:
    """A noun's senses and all above them. An unlisted compound has its head's."""
    words = noun.split()[-LONGEST_COMPOUND:]
    endings = (senses(" ".join(words[start:])) for start in range(len(words)))
    return frozenset().union(*map(_sense_and_above, next(filter(None, endings), ())))


def is_kind_of(noun: str, other: str) -> bool:
    """Whether a `noun` is an `other`, in a main visible sense: poodle and dog, oak and tree, sofa and couch."""
    if f" {singular(noun)}".endswith(f" {singular(other)}") and not senses(noun):
        return True
    narrow, wide = noun_entry(noun), noun_entry(other)
    if narrow.link in ("same", "narrower") and wide.link in ("same", "broader") and {*narrow.classes} & {*wide.classes}:
        return True  # `classes.tsv` knows some kinds that WordNet does not: a kitten is a cat.
    return not ancestors(noun).isdisjoint(senses(other))


def is_colour(word: str) -> bool:
    return word in word_list("colour") or (entry(word).kind == "colour" and entry(word).adjective > 0)


def is_modifier(phrase: str) -> bool:
    """Whether a concept describes a thing ("red", "sleeping", "made of wood") rather than naming one."""
    last = phrase.split()[-1]
    found = noun_entry(phrase)
    return not found.link and (is_colour(last) or entry(last).adjective > found.noun or is_participle(last))


def is_inflected(word: str) -> bool:
    """Whether a word has a participle's form, as "sleeping", "ridden" and also "building" do."""
    return verb_base(word) not in (None, word) and not word.endswith("s")


def is_participle(word: str) -> bool:
    return is_inflected(word) and entry(word).kind in ("unknown", "idea")
