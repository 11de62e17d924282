"""What a word's examples are photos of: an object of one of the detector's classes, or no object in particular."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import mean

from nscl_nl.concepts.nouns import detector_link
from nscl_nl.learning.teaching.classes import class_looks
from nscl_nl.learning.teaching.examples import Example, positives
from nscl_nl.learning.teaching.nouns import Nouns
from nscl_nl.parsers import lexicon

SHARED_FROM = 0.8  # The share of the examples that must show a class, for the word to become a kind of it.
KEPT_FROM = 0.5  # The share with which it stays one.
PORTRAIT_AREA = 0.4  # The share of the frame that a person takes in a photo of them.
PROMINENT_AREA = 0.035  # A class whose objects take a smaller share is part of the scene, like cars in a street.
LEAD_OVER_PLACES = 1.0  # A class that one example lacks must fit the photos this much better than any place does.
THINGS_OF_A_SETTING = 3  # Examples that share this many classes, furniture aside, are of a setting.
AREA_WEIGHT = 0.3  # Of the logarithm of an object's area, against that of its class's rarity.
FIT_WEIGHT = 1.0  # Of how well the class's name fits the photos, likewise.
NOUN_LEAD = 2.0  # A noun with no class that fits the photos this much better than any class is what they are of.
NOUNS_ASKED = 50  # Only the best few nouns are looked up in the lexicon.


def share_showing(examples: Sequence[Example], label: str) -> float:
    shown = positives(examples)
    return mean(label in each.objects or each.label(each.chosen or 0) == label for each in shown) if shown else 1.0


def chosen_class(examples: Sequence[Example]) -> str | None:
    """The commonest class among the boxes that the user chose, and of equals the latest."""
    labels = [example.label(example.chosen) for example in reversed(positives(examples)) if example.chosen]
    return Counter(labels).most_common(1)[0][0]


def _mean_log_area(examples: Sequence[Example], label: str) -> float:
    return mean(math.log(each.area(region) + 1e-4) for each in examples if (region := each.largest(label)))


def _is_portrait(example: Example) -> bool:
    """Whether one person fills much of the photo and is the largest thing in it, with no animal to be the subject."""
    areas = {label: max(map(example.area, regions)) for label, regions in example.objects.items()}
    has_animal = any(lexicon.noun_entry(label).kind == "animal" for label in areas)
    return not has_animal and areas.get("person", 0) >= max([PORTRAIT_AREA, *areas.values()])


def _leading(fits: dict[str, float]) -> dict[str, float]:
    return dict(sorted(fits.items(), key=lambda item: -item[1])[:NOUNS_ASKED])


def _class_fits(fits: dict[str, float], labels: Sequence[str], shared: set[str]) -> dict[str, float]:
    """For each shared class, the fit of the best noun for such an object: "kitten" speaks for a cat."""
    leading = _leading(fits)
    found = {label: fits.get(label, min(leading.values())) for label in shared}
    for noun in leading:
        link, classes = detector_link(noun, labels)
        if link in ("same", "narrower") and classes[0] in found:
            found[classes[0]] = max(found[classes[0]], fits[noun])
    return found


def shared_class(nouns: Nouns, examples: Sequence[Example], english: str | None) -> str | None:
    """The class that the examples share and other photos lack. `english` is the word, if it has its usual meaning."""
    shown = positives(examples)
    labels = shown[0].scene.profile.labels
    shares = {label: share_showing(shown, label) for example in shown for label in example.objects}
    shared = {label for label, share in shares.items() if share >= SHARED_FROM}
    link, classes = detector_link(english, labels) if english else ("", ())
    if link or (english and lexicon.noun_entry(english).kind == "place"):
        return max(sorted(shared.intersection(classes)), key=shares.__getitem__, default=None)

    if all(map(_is_portrait, shown)):
        return "person"

    shared.discard("person")  # People stand about in all kinds of photo.
    things = {label for label in shared if not lexicon.is_kind_of(label, "furniture")}
    shared = {label for label in shared if _mean_log_area(shown, label) > math.log(PROMINENT_AREA)}
    fits = dict(zip(nouns.words, nouns.fits(examples).tolist(), strict=True))
    best, class_fits = max(fits, key=fits.__getitem__), _class_fits(fits, labels, shared)
    # A setting has its things, and several of them: a bathroom is no kind of sink, nor a desk a kind of keyboard.
    places = {noun: fit for noun, fit in _leading(fits).items() if lexicon.noun_entry(noun).kind == "place"}
    is_setting = best in places or len(things) >= THINGS_OF_A_SETTING

    def is_subject(label: str) -> bool:
        lead = fits[best] - class_fits[label]
        if shares[label] < 1:  # The detector may miss a cat, but four buses in five photos are more likely a city.
            return lead <= 0 and class_fits[label] > max(places.values(), default=-math.inf) + LEAD_OVER_PLACES
        return lead <= (0 if is_setting else NOUN_LEAD)

    def evidence(label: str) -> tuple[bool, float]:
        """Furniture is what other things lie on, so it is the subject only where they share nothing else."""
        rarity, size = -math.log(class_looks().frequency(label)), _mean_log_area(shown, label)
        weighed = shares[label] * rarity + AREA_WEIGHT * size + FIT_WEIGHT * class_fits[label]
        return label in things and shares[label] == 1, weighed

    return max(sorted(shared), key=evidence) if any(map(is_subject, shared)) else None
