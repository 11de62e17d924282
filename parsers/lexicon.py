"""What English words can be, from WordNet: parts of speech, base forms, and links to the detector's classes."""

import gzip
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from nscl_nl.parsers.tables import DATA, word_list

NOUN_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("men", "man"))
VERB_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""))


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
    keep = entry(last).noun > 3 * entry(base).noun and not entry(base).link  # "gas" is not many of "ga"
    return phrase if keep else f"{front} {base}".strip()


@lru_cache(maxsize=50_000)
def verb_base(word: str) -> str | None:
    bases = _bases(word, "verb", VERB_ENDINGS) + ([word] if entry(word).verb else [])
    return max(bases, key=lambda base: entry(base).verb, default=None)


@lru_cache(maxsize=50_000)
def noun_entry(phrase: str) -> Entry:
    """A noun or a compound, singular or plural. An unlisted compound is a narrower word than its head."""
    phrase = singular(phrase)
    if entry(phrase).noun or " " not in phrase:
        found = entry(phrase)
        if found.link or " " not in phrase or noun_entry(phrase.split()[-1]).kind != found.kind:
            return found
    head = noun_entry(phrase.split(" ", 1)[1])
    return replace(head, link="narrower" if head.link else "")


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
