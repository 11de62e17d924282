"""Finds the face that a name's examples share, and groups the faces that have no name."""

from collections.abc import Sequence
from statistics import mean

import numpy as np
import torch

from nscl_nl.concepts.meanings import Meaning, Person
from nscl_nl.concepts.people import NOT_EVEN_NEAR, SAME_PERSON, face_distances, face_scores
from nscl_nl.concepts.taught import nearest_region
from nscl_nl.evidence.faces import face_in, faces_of
from nscl_nl.learning.teaching.examples import Example, negatives, positives
from nscl_nl.parsers import lexicon

BOX_ROUNDING = 0.01  # In fractions. A box that we showed comes back in whole pixels.
SHARED_FROM = 0.6  # The share of the examples in which one face must be found, for a word to be a person's name.
# Of two faces that every example has, the larger is meant, and not one that has a name. Both are added to a distance.
SMALLNESS_COST, NAMED_COST = 0.08, 0.3
TINY_PET = 0.1  # An animal with less than this share of its owner's area is not what the photo is of.
FARTHEST = 1.0  # The distance that stands for an example with no face.
GROUP_RADIUS = 0.48  # Tighter than a match, since a stranger in a group would be taught as an example.


def _options(example: Example) -> np.ndarray:
    """The faces that an example may mean: the one in or on the chosen box, or else all."""
    faces = faces_of(example.scene)
    if not example.box or not len(faces):
        return faces
    if _is_a_detection(example) or (face := face_in(faces, example.box)) is None:
        return faces[faces["region"] == example.chosen]
    return np.array([face])


def _is_a_detection(example: Example) -> bool:
    """Whether the chosen box is one of the detector's own, rather than one that was drawn."""
    if not (example.box and example.chosen and example.label(example.chosen)):
        return False
    return bool(np.allclose(example.scene.boxes[example.chosen], example.box, atol=BOX_ROUNDING))


def is_on_object(example: Example) -> bool:
    """Whether the chosen box is plainly that of a thing other than a person, such as a tie."""
    return _is_a_detection(example) and example.label(example.chosen or 0) != "person"


def _shared_faces(examples: Sequence[Example], others: Sequence[Person]) -> dict[Example, tuple[np.void, float]]:
    """In each example with a face, the one nearest to the face that they share best, with its distance from that."""
    options = {example: _options(example) for example in examples}
    options = {example: faces for example, faces in options.items() if len(faces)}
    if not options:
        return {}
    # A box that the user chose settles who is meant.
    anchors = np.concatenate([faces for each, faces in options.items() if each.box] or list(options.values()))
    distances = {each: face_distances(anchors["embedding"], faces["embedding"]) for each, faces in options.items()}
    costs = np.mean([each.min(1).clip(max=FARTHEST) for each in distances.values()], 0)
    widths = (anchors["box"][:, 2] - anchors["box"][:, 0]).astype(float)
    costs += SMALLNESS_COST * np.log(widths.max() / widths)
    for person in others:
        costs += NAMED_COST * np.exp(face_scores(person, anchors["embedding"]))
    anchor = int(costs.argmin())
    return {each: (options[each][row[anchor].argmin()], float(row[anchor].min())) for each, row in distances.items()}


def _largest_animal(example: Example) -> float:
    animals = (label for label in example.objects if lexicon.noun_entry(label).kind == "animal")
    return max((example.area(region) for label in animals for region in example.objects[label]), default=0.0)


def shows_one_person(examples: Sequence[Example], others: Sequence[Person]) -> bool:
    """Whether the examples share a face. A pet that is in all of them with its owner is meant, unless it is tiny."""
    shown = positives(examples)
    found = {each: face for each, (face, distance) in _shared_faces(shown, others).items() if distance < SAME_PERSON}
    boxed = [example for example in shown if example.box]
    if not shown or len(found) < SHARED_FROM * len(shown) or (boxed and not any(each in found for each in boxed)):
        return False
    if boxed or not all(map(_largest_animal, shown)):
        return True
    person_area = mean(each.area(face["region"]) for each, face in found.items())
    return mean(map(_largest_animal, shown)) < TINY_PET * person_area


def _face_taken_before(example: Example, previous: Meaning | None) -> np.void | None:
    boxes = [pin.box for pin in previous.pins if pin.example == example.number] if isinstance(previous, Person) else []
    regions = [nearest_region(example.scene, box) for box in boxes if box]
    return next((face for face in faces_of(example.scene) if face["region"] in regions), None)


def learn_person(examples: Sequence[Example], others: Sequence[Person], previous: Meaning | None) -> Person:
    """`others` are the library's other people, and `previous` is what this name meant until now."""
    shared, faces, pins = _shared_faces(positives(examples), others), [], []
    for example in positives(examples):
        face, distance = shared.get(example, (None, FARTHEST))
        # The person may have their back to the camera, and the only face be someone else's.
        is_theirs = example.box or distance < NOT_EVEN_NEAR or len(example.objects.get("person", ())) <= 1
        # A photo of them as a child does not unseat the faces that earlier examples taught.
        if (
            not example.box
            and distance >= SAME_PERSON
            and (before := _face_taken_before(example, previous)) is not None
        ):
            face, is_theirs = before, True
        if face is not None and is_theirs:
            faces.append(face["embedding"].tolist())
            pins.append(example.pin(int(face["region"])))
        else:
            with_faces = faces_of(example.scene)["region"].tolist()
            faceless = [region for region in example.objects.get("person", ()) if region not in with_faces]
            pins.append(example.pin(example.chosen or max(faceless, key=example.area, default=None)))
    other_faces = []
    for example in negatives(examples):
        options = _options(example)
        other_faces += options["embedding"].tolist()
        pins.append(example.pin(int(options[0]["region"]) if len(options) else example.chosen))
    return Person(faces=faces, other_faces=other_faces, pins=pins)


def group_faces(embeddings: np.ndarray) -> list[np.ndarray]:
    """Groups of two or more, largest first. Each lists its faces from its centre outwards.

    A group is the faces around one face, so a chain of look-alikes never joins two people.
    """
    rows = torch.from_numpy(embeddings.astype(np.float32))
    neighbours = torch.cat([(torch.cdist(part, rows) < GROUP_RADIUS).sum(1) for part in rows.split(1024)])
    is_free, groups = torch.ones(len(rows), dtype=torch.bool), []
    for centre in neighbours.argsort(descending=True, stable=True).tolist():
        if is_free[centre] and neighbours[centre] > 1:
            distances = (rows - rows[centre]).norm(dim=1)
            members = (is_free & (distances < GROUP_RADIUS)).nonzero()[:, 0]
            is_free[members] = False
            groups.append(members[distances[members].argsort(stable=True)].numpy())
    return sorted((group for group in groups if len(group) > 1), key=len, reverse=True)
