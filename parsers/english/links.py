"""The words between two noun phrases: what they add to the one before, and how they join the one after."""

from dataclasses import dataclass, replace

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.words import TaggedWord
from nscl_nl.parsers.tables import word_list

BREAKS = ("conjunction", "comma", "relative")
DESCRIBING = ("adjective", "noun", "verb", "place", "alone", "only")
RESTING = ("park", "seat", "place", "stand", "sit")  # "parked by a tree" says where, not who did it


@dataclass(frozen=True)
class Link:
    verb: str = ""
    preposition: str = ""  # its meaning: "next to" for "beside"
    passive: bool = False  # "ridden by"
    negated: bool = False  # "not on"
    absent: bool = False  # "without", "but no"
    without: bool = False  # which, unlike "no", reaches over "and"
    excepting: bool = False  # "except", which after a denial affirms
    contrasting: bool = False  # "but", which ends a list of denials
    joint: str = ""  # "and", "or", ",", "that" or "while"
    copula: bool = False
    possessive: bool = False

    @property
    def relation(self) -> str:
        return f"{self.verb} {self.preposition}".strip()

    def denied(self) -> "Link":
        """ "Without a dog" and "with no dog" deny the dog; "not on a couch" and "holding no cup" deny the relation."""
        if self.relation in ("", "with"):
            return replace(self, absent=not self.absent, preposition="")
        return replace(self, negated=not self.negated)


@dataclass(frozen=True)
class Gap:
    predicates: tuple[tuple[TaggedWord, ...], ...]  # "is red", "and smiling", "on the left"
    link: Link


def _read_link(words: list[TaggedWord], joint: str) -> Link:
    link = Link(joint=joint, copula=any(word.role == "auxiliary" for word in words))
    excepting, negative = any(word.text in word_list("except") for word in words), False
    link = replace(link, excepting=excepting, without=excepting or any(word.text == "without" for word in words))
    link = replace(link, contrasting=any(word.text in ("but", "yet") for word in words))
    for word in words:
        if word.role == "negation":
            negative = not negative
        elif word.role == "possessive":
            link = replace(link, possessive=True)
        elif word.role == "verb":
            link = replace(link, verb=word.text, preposition="")
        elif word.role == "have" or word.meaning == "with":
            if not (link.preposition or (word.role == "have" and link.verb)):
                link = replace(link, preposition="with")
        elif word.role == "preposition":
            passive = word.text == "by" and bool(link.verb) and not link.verb.endswith(("ing", "s"))
            passive = passive and lexicon.verb_base(link.verb) not in (link.verb, *RESTING)
            vague = word.meaning in ("through", "for") or word.text == "at"  # the typed word says more
            link = replace(link, preposition="" if passive else word.text if vague else word.meaning, passive=passive)
    return link.denied() if negative else link


def _starts_link(piece: list[TaggedWord]) -> int:
    """Where the link starts within the last piece of a gap: in "is red and next to", "smiling on the left near"."""
    at = len(piece)
    while at > 0 and piece[at - 1].role not in ("adjective", "noun", "place", "alone"):
        if piece[at - 1].text in ("with", "without") and at > 1 and any(w.role == "negation" for w in piece[at - 1 :]):
            return at - 1  # "running without a leash" still runs
        at -= 1
        if piece[at].role == "verb":
            while at > 0 and piece[at - 1].role not in (*DESCRIBING, "preposition"):
                at -= 1
            break
    return at


def _joint(word: TaggedWord) -> str:
    if word.role == "relative":
        return "that" if word.text in ("that", "which", "who", "whom") else "while"
    if word.text in ("or", "nor", "and/or"):
        return "or"
    return {"comma": ",", "conjunction": "and"}.get(word.role, "")


def _with_particle(words: list[TaggedWord]) -> list[TaggedWord]:
    """A closing particle is part of its verb ("taking off"), or else describes the noun ("the lid up")."""
    match words:
        case [*earlier, verb, last] if verb.role == "verb" and last.text in word_list("particle"):
            return [*earlier, replace(verb, text=f"{verb.text} {last.text}")]
        case [last] if last.text in word_list("particle") and last.text != "on":  # "a hat on" adds nothing
            return [replace(last, role="adjective", meaning="")]
    return words


def read_gap(words: list[TaggedWord], last: bool = False) -> Gap:
    """`last` is for the words after the last noun phrase, which join nothing."""
    words = _with_particle(words) if last else words
    pieces: list[list[TaggedWord]] = [[]]
    for k, word in enumerate(words):
        between_adjectives = 0 < k < len(words) - 1 and words[k - 1].role == words[k + 1].role == "adjective"
        if (word.role in BREAKS or word.text == "nor") and not between_adjectives:
            pieces.append([])
        pieces[-1].append(word)
    link = Link()
    if not last:
        start = _starts_link(pieces[-1])
        link = _read_link(pieces[-1][start:], _joint(pieces[-1][0]) if pieces[-1] else "")
        link = replace(link, copula=link.copula or any(word.role == "auxiliary" for word in words))
        pieces[-1] = pieces[-1][:start]
    return Gap(tuple(tuple(piece) for piece in pieces if any(word.role in DESCRIBING for word in piece)), link)
