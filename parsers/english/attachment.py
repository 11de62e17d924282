"""Which earlier noun each noun hangs on: in "a man on a horse holding a flag", the man holds it.

spaCy's dependency parse gives the first opinion. A learned ranker weighs it with the words on both sides.
"""

from dataclasses import dataclass, replace

from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.links import Gap, Link, read_gap
from nscl_nl.parsers.english.mentions import Mention, find_mentions
from nscl_nl.parsers.english.ranker import Features, Ranker
from nscl_nl.parsers.english.words import TaggedWord

REACH = 5  # how many nouns back a phrase may attach
BEAM = 3
MAX_MENTIONS = 20


def check_size(things: int) -> None:
    if things > MAX_MENTIONS:
        raise UserError(f"The text names {things} things; the limit is {MAX_MENTIONS}")


@dataclass(frozen=True)
class Sentence:
    words: list[TaggedWord]
    mentions: list[Mention]
    gaps: list[Gap]  # one before each mention, and one after the last

    @staticmethod
    def of(words: list[TaggedWord]) -> "Sentence":
        mentions = find_mentions(words)
        check_size(len(mentions))
        spans = zip([0, *(m.end for m in mentions)], [*(m.start for m in mentions), len(words)], strict=True)
        gaps = [read_gap(words[start:end], last=k == len(mentions)) for k, (start, end) in enumerate(spans)]
        for k, mention in enumerate(mentions):  # In "people are not visible" the denial comes after its noun.
            following = words[mention.end : mentions[k + 1].start if k + 1 < len(mentions) else None]
            if any(word.role == "absence" for word in following):
                gaps[k] = replace(gaps[k], link=gaps[k].link.denied())
        return Sentence(words, mentions, gaps)

    def link(self, mention: int) -> Link:
        return self.gaps[mention].link


def _governor(sentence: Sentence, child: int) -> int | None:
    """The earlier mention that spaCy's parse hangs `child` on: the first noun above it, or a verb's subject."""
    owner = {
        word.token.index: k for k, m in enumerate(sentence.mentions[:child]) for word in sentence.words[m.start : m.end]
    }
    governors = sentence.words[sentence.mentions[child].end - 1].token.governors
    return next((owner[index] for index in governors if index in owner), None)


def _key(link: Link) -> str:
    form = "ing" if link.verb.endswith("ing") else "s" if link.verb.endswith("s") else "v" * bool(link.verb)
    return f"{link.joint}|{'is' * link.copula}|{form}|{'p' * bool(link.preposition)}|{'s' * link.possessive}"


def _unfit_hosts(sentence: Sentence, child: int) -> set[int]:
    """The garments and features that cannot be the subject here.

    In "a man in a red jacket on skis" or "a man with red hair on skis" it is the man who is on the skis.
    """
    link, things = sentence.link(child), sentence.mentions
    is_of_wearer = link.verb.endswith(("ing", "s")) or (not link.verb and link.preposition not in ("", "with", "of"))
    if not is_of_wearer or things[child].kind in ("body", "clothing") or things[child].pronoun:
        return set()
    wearer = next((k for k in range(child) if things[k].is_alive or things[k].named), child)
    return {
        k
        for k in range(wearer + 1, child)
        if things[k].kind == "clothing" or (things[k].kind == "body" and things[k].modifiers)
    }


def parents(sentence: Sentence, child: int) -> list[int]:
    link = sentence.link(child)
    refers_back = sentence.mentions[child].pronoun and link.relation
    if (
        link.possessive
        or link.relation == "of"
        or (link.joint == "that" and link.relation)
        or refers_back
        or (link.joint == "or" and not link.relation)
    ):
        return [child - 1]
    owners = {k - 1 for k in range(1, child) if sentence.link(k).possessive}
    # What follows an absent thing describes the scene, not it: "a dog without a leash on a beach".
    absent = {k for k in range(1, child) if sentence.link(k).absent and link.relation and not link.verb}
    # In "left of a car and right of a bus" both relations are of one thing, which the car is not.
    is_parallel = link.joint in ("and", "or") and link.relation and sentence.link(child - 1).relation
    barred = owners | absent | _unfit_hosts(sentence, child) | ({child - 1} if is_parallel else set())
    nearby = [k for k in range(child - 1, max(-1, child - 1 - REACH), -1) if k not in barred]
    return [k for k in nearby if k == 0 or not sentence.mentions[k].pronoun] or [child - 1]


def options(sentence: Sentence, child: int) -> list[Features]:
    link, thing, governor = sentence.link(child), sentence.mentions[child], _governor(sentence, child)
    key, verb, preposition = _key(link), lexicon.verb_base(link.verb) or "", link.preposition
    relation, after = f"{verb} {preposition}", _key(sentence.link(child + 1))
    found: list[Features] = []
    for parent in parents(sentence, child):
        host, above, distance = sentence.mentions[parent], sentence.link(parent), child - parent
        place = f"{min(distance, 3)},{parent == 0}"
        name, held = host.noun.split()[-1], thing.noun.split()[-1]
        found.append((
            f"spacy={parent == governor}", f"spacy={parent == governor},{key}", f"spacy={parent == governor},{place}",
            f"p={place},{key}", f"p={place},{relation}", f"p={place},{preposition}", f"after={place},{key},{after}",
            f"above={_key(above)},{key}", f"above={above.preposition},{bool(above.verb)},{preposition},{key}",
            f"verbs={lexicon.verb_base(above.verb)},{preposition}", f"k={host.kind},{key}", f"k={host.kind},{relation}",
            f"kk={host.kind},{thing.kind},{preposition}", f"n={name},{relation}", f"nn={name},{held}",
            f"nk={name},{thing.kind}", f"kn={host.kind},{held}", f"held={place},{held}",
        ))  # fmt: skip
    return found


def attachments(sentence: Sentence, ranker: Ranker) -> list[tuple[float, tuple[int, ...]]]:
    """The likeliest few ways to give each mention a parent (-1 for the first), with their log-probabilities."""
    beam: list[tuple[float, tuple[int, ...]]] = [(0.0, (-1,))]
    for child in range(1, len(sentence.mentions)):
        choices = list(zip(ranker.log_probabilities(options(sentence, child)), parents(sentence, child), strict=True))
        grown = [(score + step, (*chosen, parent)) for score, chosen in beam for step, parent in choices]
        beam = sorted(grown, key=lambda way: -way[0])[:BEAM]
    return beam
