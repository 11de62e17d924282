"""The queries of `everyday.jsonl`: words beyond the detector's, worded as people type them."""

import random
from collections.abc import Iterator
from itertools import product

from nscl_nl.learning.grounding.stuff import STUFF
from nscl_nl.parsers import lexicon

from .labels import Labels
from .queries import PAIRED, Query, Truth, bare, choose, many, one, with_article
from .templates import FAMILY_SIZE, LEAST_ACTED, LEAST_HARD, LEAST_RELEVANT, comes_with, negated

STUFF_SHARE = 0.02  # Of a photo's area. Whether it "shows" a smaller patch is left unjudged.
LEAST_CAPTIONED = 3  # Few captions give a thing's kind or colour.
# Stuff that training has no labels for, laid out like `STUFF`.
UNTRAINED_STUFF = {
    "curtain": ("curtain", "window-blind cloth textile-other"),
    "door": ("door-stuff", "cabinet cupboard"),
    "fence": ("fence", "cage net railing"),
    "mirror": ("mirror-stuff", ""),
    "mountain": ("mountain", "hill rock"),
    "shelf": ("shelf", "cabinet cupboard furniture-other"),
}
COLOURS = ("black", "blue", "brown", "green", "gray", "orange", "pink", "purple", "red", "white", "yellow")
CLOTHES = ("coat", "dress", "hat", "jacket", "shirt")  # These may be in any photo of a person.
NOT_KINDS = ("a", "an", "at", "decker", "in")  # WordNet lists these as nouns. One is half of "double decker".
RARE_THINGS = (
    "accordion", "anvil", "armadillo", "bagpiper", "camel", "cannon", "canyon", "chessboard", "dolphin", "drum kit",
    "flamingo", "glacier", "gorilla", "hammock", "harp", "hedgehog", "igloo", "jellyfish", "koala", "lobster",
    "octopus", "pyramid", "saxophone", "sewing machine", "submarine", "telescope", "trampoline", "volcano", "walrus",
    "windmill",
)  # fmt: skip
UNKNOWN = (
    "Ingrid", "Mateo", "Oluwaseun", "Aunt Marjorie", "Yusuf with a dog", "Keiko on a bicycle", "Dmitri surfing",
    "Leila in the kitchen", "PXL_7781", "DSCF0912.JPG", "scan0043", "qwpo zxmn", "fghfgh", "blorvex",
)  # fmt: skip
# What only a living thing does. A bench can be said to hold someone, so seats and vehicles are left out too.
ANIMATE_VERBS = ("catching", "cutting", "eating", "holding", "kicking", "reading", "riding", "swinging", "throwing")
COULD_ACT = ("animal", "seat", "vehicle")


def stuff_truths(shares: dict[str, dict[str, float]]) -> dict[str, Truth]:
    found = {}
    for nouns, (showing, doubtful) in (STUFF | UNTRAINED_STUFF).items():
        classes, related = showing.split(), {*showing.split(), *doubtful.split()}
        found[nouns.split(", ")[0]] = Truth.of(
            (photo for photo in shares if sum(shares[photo].get(name, 0) for name in classes) >= STUFF_SHARE),
            (photo for photo in shares if not related.isdisjoint(shares[photo])),
        )
    return found


def without(labels: Labels, stuff: dict[str, Truth], draw: random.Random) -> Iterator[Query]:
    for (name, shown), (noun, around) in product(labels.objects.items(), stuff.items()):
        if comes_with(shown, around):
            yield Query(negated(name, noun, draw), shown.without(around), shown.both(around).sure)


def keywords(labels: Labels, stuff: dict[str, Truth], draw: random.Random) -> Iterator[Query]:
    for (name, shown), (noun, around) in product(labels.objects.items(), stuff.items()):
        yield Query(" ".join(draw.sample([bare(name), noun], 2)), shown.both(around), shown.sure)


def names_a_kind(word: str) -> bool:
    entry = lexicon.entry(word)
    is_noun = entry.noun > entry.verb + entry.adjective + entry.adverb
    return is_noun and word not in NOT_KINDS and not lexicon.is_colour(word) and not lexicon.is_inflected(word)


def kinds(labels: Labels) -> Iterator[Query]:
    """A noun before a class, as in "passenger train". Other trains count as wrong, or finding any would do."""
    classes = {bare(name): shown for name, shown in labels.objects.items() if name != "person"}
    for phrase, writers in sorted(labels.mentions.writers.items()):
        first, _, head = phrase.partition(" ")
        if head in classes and names_a_kind(first) and lexicon.entry(phrase).link != "same":
            yield Query(phrase, Truth.of(classes[head].sure.intersection(writers), labels.mentions.of(first).possible))


def colours(labels: Labels) -> Iterator[Query]:
    """A photo is a hard negative if its captions give the thing another colour, and never use this one."""
    hosts = {name: shown for name, shown in labels.objects.items() if name not in ("person", *PAIRED)}
    hosts |= dict.fromkeys(CLOTHES, labels.objects["person"])
    for name, shown in hosts.items():
        said = {colour: labels.mentions.of(f"{colour} {name}").possible for colour in COLOURS}
        coloured = shown.sure & frozenset().union(*said.values())
        for colour in COLOURS:
            blended = labels.mentions.of(f"and {colour} {name}").possible  # As in "a black and white cat".
            other = coloured - labels.mentions.of(colour).possible
            truth = Truth.of((said[colour] & shown.sure) - blended, (shown.possible | said[colour]) - other)
            yield Query(with_article(f"{colour} {bare(name)}"), truth, coloured)


def unseen(labels: Labels) -> Iterator[Query]:
    return (Query(one(noun)) for noun in RARE_THINGS if not labels.mentions.of(noun).possible)


def doing(labels: Labels, draw: random.Random) -> Iterator[Query]:
    for (verb, thing), (truth, lookalikes) in labels.deeds().items():
        yield Query(draw.choice([f"{verb} {one(thing)}", f"people {verb} {many(thing)}"]), truth, lookalikes)


def reversed_roles(labels: Labels, draw: random.Random) -> Iterator[Query]:
    for verb, thing in labels.deeds():
        if verb in ANIMATE_VERBS and lexicon.noun_entry(thing).kind not in COULD_ACT:
            yield Query(f"{one(thing)} {verb} {draw.choice(['a person', 'somebody'])}")


def everyday_queries(labels: Labels, shares: dict[str, dict[str, float]], seed: int) -> dict[str, list[Query]]:
    """Each set has a draw of its own, so that leaving one out changes no other family."""
    stuff = stuff_truths(shares)
    of_coco, of_stuff, of_actions = (random.Random(seed) for _ in range(3))
    plain = (Query(one(noun), truth) for noun, truth in stuff.items())
    return {
        "stuff": choose(plain, FAMILY_SIZE, of_stuff, LEAST_RELEVANT),
        "without": choose(without(labels, stuff, of_stuff), FAMILY_SIZE, of_stuff, LEAST_RELEVANT, LEAST_HARD),
        "keywords": choose(keywords(labels, stuff, of_stuff), FAMILY_SIZE, of_stuff, LEAST_RELEVANT),
        "kind": choose(kinds(labels), FAMILY_SIZE, of_coco, LEAST_CAPTIONED),
        "colour": choose(colours(labels), FAMILY_SIZE, of_coco, LEAST_CAPTIONED),
        "unseen": list(unseen(labels)),
        "unknown": [Query(text) for text in UNKNOWN],
        "doing": choose(doing(labels, of_actions), FAMILY_SIZE, of_actions, LEAST_ACTED),
        "reversed": choose(reversed_roles(labels, of_actions), FAMILY_SIZE, of_actions),
    }
