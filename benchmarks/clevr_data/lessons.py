"""Questions of our own, beside the authors' generator's: the first two lessons, captions and metaconcepts.

They are written from the scenes' labels, as the generator's are. Only their text and their answer are kept.
"""

import random
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

from clevr_data.camera import Scene

VALUES = {
    "size": ("large", "small"),
    "color": ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"),
    "material": ("metal", "rubber"),
    "shape": ("cube", "sphere", "cylinder"),
}
SYNONYMS = {
    "large": ("big",),
    "small": ("tiny",),
    "metal": ("metallic", "shiny"),
    "rubber": ("matte",),
    "cube": ("block",),
    "sphere": ("ball",),
}
MEANINGS = {  # Each concept word's attribute and value.
    word: (attribute, value)
    for attribute, values in VALUES.items()
    for value in values
    for word in (value, *SYNONYMS.get(value, ()))
}
RELATIONS = {"left": "left of", "right": "right of", "front": "in front of", "behind": "behind"}
COUNTS, QUERIES, RELATIONAL, CAPTIONS = 14, 10, 10, 6  # For each image.
TRIES = 50  # To find a description that fits one object alone.

Description = Mapping[str, str]  # Some attributes' values.
Asked = tuple[str, Any]  # A question and its answer.


class Describer:
    def __init__(self, scene: Scene, seed: int = 0) -> None:
        self.scene, self.objects = scene, scene["objects"]
        self.draw = random.Random(f"{seed} {scene['image_filename']}")

    def matching(self, description: Description) -> set[int]:
        return {number for number, thing in enumerate(self.objects) if description.items() <= thing.items()}

    def related(self, relation: str, anchors: set[int]) -> set[int]:
        return {number for anchor in anchors for number in self.scene["relationships"][relation][anchor]}

    def some(self, most: int = 2, fewest: int = 1) -> Description:
        """Half of the time it is taken from an object of the scene."""
        invented = {attribute: self.draw.choice(values) for attribute, values in VALUES.items()}
        thing = self.draw.choice([invented, self.draw.choice(self.objects)])
        return {name: thing[name] for name in self.draw.sample(list(VALUES), self.draw.randint(fewest, most))}

    def unique(self, without: str = "") -> Description | None:
        tried = ({name: value for name, value in self.some(3).items() if name != without} for _ in range(TRIES))
        return next((description for description in tried if len(self.matching(description)) == 1), None)

    def words(self, description: Description) -> str:
        values = [description[attribute] for attribute in VALUES if attribute in description]
        words = [self.draw.choice([value, *SYNONYMS.get(value, ())]) for value in values]
        return " ".join(words if "shape" in description else [*words, self.draw.choice(["thing", "object"])])

    def object_questions(self) -> Iterator[Asked]:
        for _ in range(COUNTS):
            counted = self.some()
            yield f"How many {self.words(counted)}s are there?", len(self.matching(counted))
        for attribute in self.draw.choices(list(VALUES), k=QUERIES):
            if described := self.unique(without=attribute):
                (number,) = self.matching(described)
                yield f"What {attribute} is the {self.words(described)}?", self.objects[number][attribute]

    def relation_questions(self) -> Iterator[Asked]:
        """As the paper's appendix E advises, most count everything on one side of an object."""
        for relation in self.draw.choices(list(RELATIONS), k=RELATIONAL):
            if anchor := self.unique():
                counted = self.some(most=1, fewest=0) if self.draw.random() < 0.5 else {}
                answer = len(self.matching(counted) & self.related(relation, self.matching(anchor)))
                yield f"How many {self.words(counted)}s are {RELATIONS[relation]} the {self.words(anchor)}?", answer

    def holds(self, first: Description, relation: str, second: Description) -> bool:
        return bool(self.matching(first) & self.related(relation, self.matching(second)))

    def captions(self) -> Iterator[Asked]:
        """Each is a search, and its answer says whether the image matches."""
        for _ in range(CAPTIONS):
            first, second, relation = self.some(), self.some(), self.draw.choice(list(RELATIONS))
            one, other, side = self.words(first), self.words(second), RELATIONS[relation]
            is_there, is_related = bool(self.matching(first)), self.holds(first, relation, second)
            start = self.draw.choice(["", "a ", "there is a "])
            yield self.draw.choice(
                [
                    (f"{start}{one} {side} a {other}", is_related),
                    (f"{start}{one} {side} {other}", is_related),
                    (f"{start}{one}", is_there),
                    (f"{start}{one} and a {other}", is_there and bool(self.matching(second))),
                    (f"{self.draw.choice(['', 'there are '])}no {one}s", not is_there),
                ]
            )


def metaconcept_questions() -> dict[str, dict[str, list[Asked]]]:
    """For each metaconcept, the questions for "training" and for the "test". No pair of words is in both.

    Half of the synonyms, half of the other pairs of one kind, and half of the remaining pairs are held out.
    """
    groups: dict[tuple[bool, bool], list[tuple[str, str]]] = {}
    for first, second in combinations(MEANINGS, 2):
        is_synonym, is_same_kind = MEANINGS[first] == MEANINGS[second], MEANINGS[first][0] == MEANINGS[second][0]
        groups.setdefault((is_synonym, is_same_kind), []).append((first, second))
    found: dict[str, dict[str, list[Asked]]] = {name: {"training": [], "test": []} for name in ("synonym", "same kind")}
    for (is_synonym, is_same_kind), pairs in groups.items():
        for place, pair in enumerate(random.Random(0).sample(pairs, len(pairs))):
            split = "test" if place % 2 else "training"
            for first, second in (pair, pair[::-1]):
                found["synonym"][split].append((f"Is {first} a synonym of {second}?", is_synonym))
                found["same kind"][split].append((f"Do {first} and {second} describe the same property?", is_same_kind))
    return found
