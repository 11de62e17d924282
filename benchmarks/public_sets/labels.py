"""What a split's labels say of each photo, and where they leave it in doubt."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import product

from nscl_nl.learning.grounding.corpus import VISIBLE_AREA
from nscl_nl.learning.grounding.relations import ACTIONS
from nscl_nl.parsers import lexicon

from .coco import Action, Coco, photo_name
from .queries import Photos, Truth

LEAST_WRITERS = 2  # A word counts when this many of a photo's captions use it; one alone may be a slip.
LONGEST_PHRASE = 4  # In words, as in "and white teddy bear".


@dataclass(frozen=True)
class Box:
    centre: tuple[float, float]  # As fractions of the photo's width and height.
    is_visible: bool  # Whether it is one object, large enough that a search should find it.
    is_crowd: bool


def caption_words(caption: str) -> list[str]:
    return [lexicon.singular(word) for word in re.findall(r"[a-z]+", caption.lower())]


class Mentions:
    """How many of each photo's captions use each short phrase."""

    def __init__(self, captions: dict[str, list[str]]) -> None:
        self.writers: dict[str, Counter[str]] = defaultdict(Counter)
        for photo, texts in captions.items():
            for words in map(caption_words, texts):
                spans = product(range(len(words)), range(1, LONGEST_PHRASE + 1))
                for phrase in {" ".join(words[start : start + length]) for start, length in spans}:
                    self.writers[phrase][photo] += 1

    def of(self, phrase: str) -> Truth:
        writers = self.writers.get(" ".join(caption_words(phrase)), Counter())
        return Truth.of((photo for photo, count in writers.items() if count >= LEAST_WRITERS), writers)


class Labels:
    def __init__(self, coco: Coco, actions: dict[str, list[Action]]) -> None:
        self.boxes: dict[str, dict[str, list[Box]]] = {name: {} for name in coco.classes.values()}
        for instance in coco.instances:
            photo, (left, top, width, height) = coco.photos[instance["image_id"]], instance["bbox"]
            centre = (left + width / 2) / photo["width"], (top + height / 2) / photo["height"]
            is_large = width * height > VISIBLE_AREA * photo["width"] * photo["height"]
            is_crowd = bool(instance["iscrowd"])
            by_photo = self.boxes[coco.classes[instance["category_id"]]]
            by_photo.setdefault(photo_name(photo["id"]), []).append(Box(centre, is_large and not is_crowd, is_crowd))
        self.objects = {
            name: Truth.of((photo for photo in photos if any(box.is_visible for box in photos[photo])), photos)
            for name, photos in self.boxes.items()
        }
        self.captions: dict[str, list[str]] = defaultdict(list)
        for caption in coco.captions:
            self.captions[photo_name(caption["image_id"])].append(" ".join(caption["caption"].split()))
        self.mentions = Mentions(self.captions)
        self.actions = actions

    def pairs(self) -> dict[tuple[str, str], Truth]:
        """Every two classes, in both orders, with the photos that show both."""
        return {(a, b): self.objects[a].both(self.objects[b]) for a in self.objects for b in self.objects if a != b}

    def deeds(self) -> dict[tuple[str, str], tuple[Truth, Photos]]:
        """For each verb and object, where a person does that, and the photos that show a person and the object."""
        labelled = defaultdict(set)
        for photo, actions in self.actions.items():
            for action in actions:
                if action["object"] != "person":  # Photos of two people could not be told from those of one.
                    labelled[ACTIONS[action["action"]], action["object"]].add(photo)
        found = {}
        for (verb, thing), photos in sorted(labelled.items()):
            both = self.objects["person"].both(self.objects[thing])
            uncovered = both.possible.difference(self.actions)  # V-COCO says nothing of these.
            found[verb, thing] = Truth.of(photos, uncovered), both.sure
        return found
