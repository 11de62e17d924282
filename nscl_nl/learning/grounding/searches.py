"""Searches with known answers, made from the corpus's labels and captions, on which `Depicts` is fitted."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import TypeVar

from nscl_nl.concepts.modifiers import BASIC_COLOURS, alternatives
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.space import prompt
from nscl_nl.concepts.terms import attributes_of, triples_of
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.learning.grounding.relations import action_triples
from nscl_nl.parsers import lexicon

Item = TypeVar("Item")


@dataclass(frozen=True)
class Sort:
    """How much a sort of search counts for."""

    count: int  # How many are drawn.
    ranking: float  # The weight of putting a right photo first.
    wrong: float  # The weight of calling a wrong photo a match. It is low where "wrong" photos may well fit too.


CAPTION = Sort(1500, ranking=4.0, wrong=0.007)
ACTION = Sort(1000, ranking=2.0, wrong=0.5)
FRAGMENT = Sort(600, ranking=1.0, wrong=0.15)
TOGETHER = Sort(250, ranking=0.5, wrong=0.3)
ATTRIBUTE = Sort(300, ranking=1.0, wrong=0.3)
IMPOSSIBLE = Sort(300, ranking=0.0, wrong=0.35)
BORROWED = Sort(250, ranking=0.0, wrong=0.02)  # Its one photo fills its whole list, so the weight is small.
LEAST_PHOTOS = 2
COMMON_COLOURS = ("black", "white", "gray", "brown")  # Anything may be of these, with no caption saying so.


@dataclass(frozen=True)
class Search:
    text: str
    right: Collection[int]
    unjudged: Collection[int]
    sort: Sort


class Searches:
    def __init__(self, corpus: Corpus, rare_nouns: list[str]) -> None:
        self.corpus, self.rare_nouns, self.draw = corpus, rare_nouns, random.Random(0)
        self.triples = defaultdict[tuple[str, str, str], set[int]](set)
        self.attributes = defaultdict[tuple[str, str], set[int]](set)
        for caption in corpus.captions:
            for triple in triples_of(caption.program):
                self.triples[triple].add(caption.photo)
            for attribute in attributes_of(caption.program):
                for word in {attribute[0], *attribute[0].split(" and ")}:
                    self.attributes[word, attribute[1]].add(caption.photo)

    def _some(self, items: Iterable[Item], sort: Sort) -> list[Item]:
        items = list(items)
        return self.draw.sample(items, min(len(items), sort.count))

    def _may_show(self, noun: str) -> set[int]:
        """The photos in which a noun, or the class that it is a kind of, is labelled or named."""
        corpus, classes = self.corpus, detector_link(noun, self.corpus.labels)[1]
        labelled = [corpus.shown[name].nonzero()[:, 0].tolist() for name in (noun, *classes) if name in corpus.shown]
        return set(corpus.mentions[noun]).union(*labelled)

    def _may_be(self, word: str, noun: str) -> set[int]:
        """The photos of a noun, but for those in which a caption gives it only words that rule `word` out."""
        otherwise = set[int]().union(*(self.attributes.get((other, noun), ()) for other in alternatives(word)))
        return (self._may_show(noun) - otherwise) | self.corpus.mentions[word.split()[0]].keys()

    def __iter__(self) -> Iterator[Search]:
        for caption in self._some(self.corpus.captions[1::2], CAPTION):  # The others made the caption centres.
            yield Search(caption.text, {caption.photo}, (), CAPTION)
        yield from (*self._actions(), *self._fragments(), *self._together(), *self._attributes(), *self._two_colours())
        yield from (*self._wrong_colours(), *self._borrowed_colours(), *self._absent_things())

    def _actions(self) -> Iterator[Search]:
        """Each with "person", and again with the word that captions most use for the people in it."""
        triples, known = action_triples(self.corpus)
        for (_, action, thing), photos in self._some(sorted(triples.items()), ACTION):
            unjudged = (set(self.corpus.boxes[thing]) & set(self.corpus.boxes["person"])) - known
            yield Search(f"a person {action} a {thing}", photos, unjudged, ACTION)
            for who in ("man", "woman"):
                if right := photos & self.corpus.mentions[who].keys():
                    yield Search(f"a {who} {action} a {thing}", right, unjudged | (photos - right), ACTION)

    def _fragments(self) -> Iterator[Search]:
        """One relation of a caption, as in "a dog catching a frisbee", alone or with a colour."""
        common = [item for item in sorted(self.triples.items()) if len(item[1]) >= LEAST_PHOTOS]
        for (subject, relation, other), photos in self._some(common, FRAGMENT):
            unjudged = self._may_show(subject) & self._may_show(other)
            yield Search(f"a {subject} {relation} a {other}", photos, unjudged, FRAGMENT)
        for (subject, relation, colour, other), photo in self._some(self._coloured_triples(), FRAGMENT):
            unjudged = self._may_show(subject) & self._may_be(colour, other)
            yield Search(f"a {subject} {relation} a {colour} {other}", {photo}, unjudged, FRAGMENT)

    def _coloured_triples(self) -> Iterator[tuple[tuple[str, str, str, str], int]]:
        for caption in self.corpus.captions:
            for (subject, relation, other), (word, noun) in product(
                triples_of(caption.program), attributes_of(caption.program)
            ):
                if noun == other and word in BASIC_COLOURS:
                    yield (subject, relation, word, other), caption.photo

    def _together(self) -> Iterator[Search]:
        corpus = self.corpus
        named = {noun: {k for k, times in corpus.mentions[noun].items() if times >= 2} for noun in corpus.nouns}
        named |= {noun: set((labels == 1).nonzero()[:, 0].tolist()) for noun, labels in corpus.shown.items()}
        opens = [noun for noun in named if not detector_link(noun, corpus.labels)[0]]
        pairs = product(opens, sorted(corpus.boxes))
        common = (pair for pair in pairs if len(named[pair[0]] & corpus.boxes[pair[1]].keys()) > LEAST_PHOTOS)
        for noun, thing in self._some(common, TOGETHER):
            wording = self.draw.choice(["a {0} with a {1}", "a {1} and a {0}"]).format(noun, thing)
            unjudged = self._may_show(noun) & self._may_show(thing)
            yield Search(wording, named[noun] & corpus.boxes[thing].keys(), unjudged, TOGETHER)

    def _attributes(self) -> Iterator[Search]:
        common = [item for item in sorted(self.attributes.items()) if len(item[1]) >= LEAST_PHOTOS]
        for (word, noun), photos in self._some(common, ATTRIBUTE):
            yield Search(prompt(f"{word} {noun}"), photos, self._may_be(word, noun), ATTRIBUTE)

    def _two_colours(self) -> Iterator[Search]:
        """Two coloured things of one photo, which need not be its subject."""
        coloured = defaultdict[int, list[tuple[str, str]]](list)
        for (word, noun), photos in sorted(self.attributes.items()):
            for photo in photos if word in BASIC_COLOURS else ():
                coloured[photo].append((word, noun))
        pairs = (
            (photo, a, b) for photo, things in coloured.items() for a, b in combinations(things, 2) if a[1] != b[1]
        )
        for photo, first, second in self._some(pairs, TOGETHER):
            text = f"{prompt(' '.join(first))} and {prompt(' '.join(second))}"
            yield Search(text, {photo}, self._may_be(*first) & self._may_be(*second), TOGETHER)

    def _wrong_colours(self) -> Iterator[Search]:
        """A "purple elephant" is much like any elephant to a whole-photo embedding, and must still find nothing."""
        corpus = self.corpus
        pairs = (pair for pair in product(sorted(corpus.boxes), BASIC_COLOURS) if pair[1] not in COMMON_COLOURS)
        for thing, colour in self._some(pairs, IMPOSSIBLE):
            if not any(corpus.mentions[colour][photo] for photo in corpus.boxes[thing]):
                yield Search(prompt(f"{colour} {thing}"), (), corpus.mentions[colour], IMPOSSIBLE)

    def _borrowed_colours(self) -> Iterator[Search]:
        """A true relation in which a thing has the colour of something else in its photo."""
        swaps = [
            (f"a {subject} {relation} a {colour} {other}", photo)
            for (subject, relation, _, other), photo in sorted(set(self._coloured_triples()))
            for colour in BASIC_COLOURS
            if self.corpus.mentions[colour][photo] and photo not in self.attributes.get((colour, other), ())
        ]
        for text, photo in self._some(swaps, BORROWED):
            yield Search(text, (), set(range(len(self.corpus))) - {photo}, BORROWED)

    def _absent_things(self) -> Iterator[Search]:
        """A true relation with one end replaced by a thing that is never there, as in "an elephant in a bathtub"."""
        things = [noun for noun in self.corpus.nouns if lexicon.noun_entry(noun).kind not in ("idea", "person")]
        for subject, relation, _ in self._some(sorted(self.triples), IMPOSSIBLE):
            other = self.draw.choice(self.draw.choice([things, self.rare_nouns]))
            if not self._may_show(subject) & self._may_show(other):
                yield Search(f"a {subject} {relation} a {other}", (), (), IMPOSSIBLE)
