"""Decides what sort of word its examples teach, and learns it from all of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from nscl_nl.batch import Batch
from nscl_nl.concepts.meanings import Correction, Direction, Meaning, Person
from nscl_nl.concepts.space import prompt, text_vectors
from nscl_nl.executor import Concepts
from nscl_nl.learning.teaching.directions import learn_direction
from nscl_nl.learning.teaching.examples import Example, negatives, positives
from nscl_nl.learning.teaching.nouns import Nouns
from nscl_nl.learning.teaching.people import is_on_object, learn_person, shows_one_person
from nscl_nl.learning.teaching.subjects import KEPT_FROM, chosen_class, share_showing, shared_class
from nscl_nl.parsers import lexicon

SETTLED_FROM = 3  # A word that this many examples taught stays the sort of word it is, until a box is chosen.
UNNOTICED = -8.0  # A log-probability below which an ordinary word says nothing of where its thing is.
TEXT_SHARPNESS = 50.0  # Of a region's cosine with the word, which then decides.


@dataclass(frozen=True)
class Background:
    """What the library knew before this lesson."""

    previous: Meaning | None = None
    inherited: Direction | None = None  # What format 1 learned, from examples that it did not keep.
    other_people: Sequence[Person] = ()


def _settled(background: Background) -> Meaning | None:
    previous = background.previous
    if previous and (background.inherited or sum(pin.is_positive for pin in previous.pins) >= SETTLED_FROM):
        return previous
    return background.inherited


def _boxes_decide(shown: Sequence[Example]) -> bool:
    """Whether the chosen boxes say what the word is a kind of. One cat that the detector took for a dog does not."""
    boxed = [example for example in shown if example.box]
    if not boxed:
        return False
    label = chosen_class(shown)
    return (share_showing(shown, label) if label else len(boxed) / len(shown)) > KEPT_FROM


def _names_a_person(english: str | None, examples: Sequence[Example], background: Background) -> bool:
    shown, settled = positives(examples), _settled(background)
    if isinstance(background.previous, Person):
        return not (_boxes_decide(shown) and any(map(is_on_object, shown)))
    # One photo of a beach has a face too, by chance. Several that share one are of that person, whatever the word.
    kind = lexicon.noun_entry(english).kind if english and len(shown) == 1 else "unknown"
    may_be_name = kind in ("unknown", "idea", "person") and not (settled and settled.kind_of != "person")
    return (may_be_name or _boxes_decide(shown)) and shows_one_person(examples, background.other_people)


def _kind_of(nouns: Nouns, english: str | None, examples: Sequence[Example], background: Background) -> str | None:
    shown, settled, inherited = positives(examples), _settled(background), background.inherited
    if _boxes_decide(shown):
        return chosen_class(shown)
    if inherited:
        return inherited.kind_of
    if settled and (not settled.kind_of or share_showing(shown, settled.kind_of) >= KEPT_FROM):
        return settled.kind_of
    return shared_class(nouns, examples, english)


@torch.inference_mode()
def learn_word(nouns: Nouns, word: str, examples: Sequence[Example], background: Background) -> Meaning:
    """At least one example shows the word, unless it has an inherited meaning."""
    is_shown = bool(positives(examples))
    own_text = nouns.own_meaning(word, examples) if is_shown else None
    english = word if own_text is not None else None
    if is_shown and _names_a_person(english, examples, background):
        return learn_person(examples, background.other_people, background.previous)
    kind_of, inherited = _kind_of(nouns, english, examples, background), background.inherited
    return learn_direction(
        nouns, examples, kind_of, own_text, inherited if inherited and inherited.kind_of == kind_of else None
    )


def _meant_region(concepts: Concepts, word: str, example: Example) -> int:
    """The region that a correction is about: the chosen one, or the one that the word fits best."""
    if example.chosen:
        return example.chosen
    batch = Batch([example.scene])
    fits = concepts.concept(batch, word, None)
    if fits[1:].max() < UNNOTICED:
        fits = TEXT_SHARPNESS * example.embeddings @ text_vectors(prompt(word))[:, 0]
        if example.scene.detections and concepts.can_count(word, batch.labels):  # Only a detection can be counted.
            fits = fits.masked_fill(~batch.is_detection, -torch.inf)
    return int(fits[1:].argmax()) + 1


@torch.inference_mode()
def learn_correction(concepts: Concepts, word: str, examples: Sequence[Example]) -> Correction:
    regions = {example: _meant_region(concepts, word, example) for example in examples}
    return Correction(
        right=[example.embeddings[regions[example]].tolist() for example in positives(examples)],
        wrong=[example.embeddings[regions[example]].tolist() for example in negatives(examples)],
        pins=[example.pin(regions[example]) for example in examples],
    )
