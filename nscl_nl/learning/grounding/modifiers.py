"""Fits attributes and kinds: a photo captioned "red bus" against others of buses, "woman" against others of people."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl.batch import Batch
from nscl_nl.concepts import modifiers
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.terms import attributes_of, nouns_of
from nscl_nl.learning.descent import minimise
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.learning.grounding.reporting import ReportingRates, reported_loss
from nscl_nl.logspace import NEVER
from nscl_nl.parsers import lexicon

# Of some photos: the regions' inputs, how likely each is the noun, labels, rates and weights.
Example = tuple[Tensor, ...]

Row = tuple[int, float, float, float]  # A photo, its label, the rate at which that is reported, and its weight.

# The weights of a colour that no caption gives a thing: any, as a thing may have two; and another thing's.
WRONG_COLOUR, BORROWED_COLOUR = 0.3, 0.7
FEW_PHOTOS, FEW_COLOURS = 2, 3  # A phrase with so few photos is set against only so many colours, drawn at random.
COMPOUND_RATE, COMPOUND_WEIGHT = 0.7, 2.0  # Writers name a pizza more often than its kind, and name few such kinds.
AGREEING_WRITERS, LONE_WEIGHT = 2, 3.0
MOST_WITH, FEWEST_WITHOUT = 60, 12  # Photos that are drawn for one phrase.
SINGLETONS = 0.5  # The share that is kept of the phrases that describe one photo only, of which there are very many.
UNSAID_KINDS = 500  # Kinds that no caption names, such as "poodle", drawn from the rivals.
UNSAID_ATTRIBUTES, COMMON_NOUN = 500, 8  # Likewise "broken toilet", for a noun that is named in so many photos.
PHOTO_ROW = 0.3  # The weight of the whole photo's own row, which is used only where the noun has no place.


def _example(
    model: Grounded,
    corpus: Corpus,
    noun: str,
    inputs: Callable[[Batch], Tensor],
    rows: Sequence[Row],
) -> Example:
    photos, *columns = zip(*rows, strict=True)
    batch = corpus.batch(photos)
    named = model.concept(batch, noun, None).masked_fill(batch.is_photo, 2 * NEVER)
    likely = corpus.by_photo(batch, named - batch.best(named), 2 * NEVER)
    return corpus.by_photo(batch, inputs(batch)).half(), likely, *map(torch.tensor, columns)


def _rows(said: Counter[int], pool: set[int], rate: float, draw: random.Random) -> list[Row]:
    """A sample of the photos of a noun, in which those without the phrase are weighed to stand for them all."""
    there, others = draw.sample(sorted(said), min(len(said), MOST_WITH)), sorted(pool - said.keys())
    drawn = draw.sample(others, min(len(others), max(2 * len(there), FEWEST_WITHOUT)))
    weight = len(others) / max(len(drawn), 1) * (len(there) / len(said) if said else 1)
    return [(photo, 1.0, rate, 1.0) for photo in there] + [(photo, 0.0, rate, weight) for photo in drawn]


class Descriptions:
    """What the captions say of each noun."""

    def __init__(self, corpus: Corpus) -> None:
        self.writers = defaultdict[tuple[str, str], Counter[int]](Counter)  # For a word and its noun, in each photo.
        self.colours_of = defaultdict[tuple[int, str], set[str]](set)  # For a photo and a noun.
        self.colours_in = defaultdict[int, set[str]](set)  # For a photo.
        for caption in corpus.captions:
            for word, noun in attributes_of(caption.program):
                for each in {word, *word.split(" and ")}:  # A black and white cat is a white one too.
                    self.writers[each, noun][caption.photo] += 1
                self.colours_of[caption.photo, noun].update(modifiers.colours_in(word))
                self.colours_in[caption.photo].update(modifiers.colours_in(word))

    def wrong_colours(self, noun: str, photos: Collection[int], draw: random.Random) -> Iterator[tuple[str, list[Row]]]:
        """A red bus is of no other colour, least of all that of another thing in its photo."""
        count = len(modifiers.BASIC_COLOURS) if len(photos) > FEW_PHOTOS else FEW_COLOURS
        drawn = draw.sample(modifiers.BASIC_COLOURS, count)
        for colour in modifiers.BASIC_COLOURS:
            rows = [
                (photo, 0.0, 1.0, BORROWED_COLOUR if colour in self.colours_in[photo] else WRONG_COLOUR)
                for photo in photos
                if colour not in self.colours_of[photo, noun] and (colour in drawn or colour in self.colours_in[photo])
            ]
            if rows:
                yield colour, rows


def _unsaid_attributes(
    corpus: Corpus, said: Collection[tuple[str, str]], facts: list[list[str]]
) -> list[tuple[str, str]]:
    """Pairs that people say of other photos, and of none of these. Without them, any attribute would seem common."""
    words = {word for word, _ in said if not modifiers.colours_in(word)}
    pairs = {(fact[2], lexicon.singular(fact[0])) for fact in facts if len(fact) == 3 and fact[1] == "is"}
    return sorted(
        (word, noun) for word, noun in pairs - {*said} if word in words and len(corpus.mentions[noun]) >= COMMON_NOUN
    )


def _attribute_examples(
    model: Grounded, corpus: Corpus, facts: list[list[str]], rate_of: ReportingRates
) -> Iterator[Example]:
    def example(word: str, noun: str, rows: list[Row]) -> Example:
        inputs = partial(modifiers.attribute_inputs, model.space, model.usual, word=word, noun=noun)
        return _example(model, corpus, noun, inputs, rows)

    described, draw = Descriptions(corpus), random.Random(0)
    unsaid = _unsaid_attributes(corpus, described.writers, facts)
    for word, noun in [*sorted(described.writers), *draw.sample(unsaid, min(len(unsaid), UNSAID_ATTRIBUTES))]:
        said = described.writers[word, noun]
        if len(said) == 1 and draw.random() > SINGLETONS:
            continue
        # A photo whose captions use the word in any other way is left out.
        pool = corpus.mentions[noun].keys() - corpus.mentions[word.split()[0]].keys()
        if rows := _rows(said, pool, rate_of(said.values()), draw):
            yield example(word, noun, rows)
        if word in modifiers.BASIC_COLOURS:
            yield from (example(colour, noun, rows) for colour, rows in described.wrong_colours(noun, said, draw))


def _lone_people(corpus: Corpus, kind: str) -> list[Row]:
    """Photos of one person, for whom the captions agree on one word. These labels leave nothing out."""
    rows = []
    for photo, people in corpus.boxes["person"].items():
        words = [word for word in modifiers.PEOPLE if corpus.mentions[word][photo]]
        if len(people) == len(words) == 1 and corpus.mentions[words[0]][photo] >= AGREEING_WRITERS:
            rows.append((photo, float(words[0] == kind), 1.0, LONE_WEIGHT))
    return rows


def _kind_examples(model: Grounded, corpus: Corpus, rate_of: ReportingRates) -> Iterator[Example]:
    def is_kind(noun: str) -> bool:
        return detector_link(noun, corpus.labels)[0] == "narrower"

    draw, named = random.Random(0), {noun for caption in corpus.captions for noun in nouns_of(caption.program)}
    unsaid = [noun for noun in model.open_nouns.rivals.nouns if is_kind(noun) and not corpus.mentions[noun]]
    for kind in [*filter(is_kind, sorted(named)), *draw.sample(unsaid, min(len(unsaid), UNSAID_KINDS))]:
        noun, said = detector_link(kind, corpus.labels)[1][0], corpus.mentions[kind]
        # Captions name a thing's kind only where they name the thing.
        pool = (
            set(corpus.boxes.get(noun, ())) if lexicon.noun_entry(noun).kind == "person" else set(corpus.mentions[noun])
        )
        rows = _rows(said, pool, rate_of(said.values()), draw)
        if " " in kind:
            rows = [
                (photo, label, COMPOUND_RATE * rate, COMPOUND_WEIGHT * weight) for photo, label, rate, weight in rows
            ]
        if kind in modifiers.PEOPLE:
            rows += _lone_people(corpus, kind)
        if rows:
            inputs = partial(modifiers.kind_inputs, model.space, model.open_nouns, kind=kind, noun=noun)
            yield _example(model, corpus, noun, inputs, rows)


def _fit(name: str, network: nn.Module, examples: Iterator[Example]) -> None:
    inputs, likely, labels, rates, weights = map(torch.cat, zip(*examples, strict=True))

    def loss(chosen: Tensor) -> Tensor:
        log_p = logsigmoid(network(inputs[chosen].float())[..., 0])
        of_best, of_photo = (
            reported_loss(each, labels[chosen], rates[chosen])
            for each in ((log_p + likely[chosen]).amax(1), log_p[:, 0])
        )
        return ((of_best + PHOTO_ROW * of_photo) * weights[chosen]).mean()

    minimise(name, loss, len(inputs), network.parameters(), steps=1200, decay=0.6, size=384)


def fit_modifiers(model: Grounded, corpus: Corpus, facts: list[list[str]]) -> None:
    rate_of = ReportingRates(corpus)
    _fit("Kinds", model.modifiers.kinds, _kind_examples(model, corpus, rate_of))
    _fit("Attributes", model.modifiers.attributes, _attribute_examples(model, corpus, facts, rate_of))
