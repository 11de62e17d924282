"""All of a library's faces side by side, from which a search for a person knows the photos worth running."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nscl_nl.concepts.meanings import Meaning, Person
from nscl_nl.concepts.people import face_scores
from nscl_nl.evidence.faces import FACE, FACES, HAS_FACE
from nscl_nl.index.store import Store
from nscl_nl.index.terms import Terms
from nscl_nl.logspace import NEVER

SINGLE_PRECISION = 1 - 1e-6  # The executor rounds a log-probability, which must not lift it above its bound.


def stored_faces(store: Store) -> tuple[np.ndarray, np.ndarray]:
    """[faces] photo ids, and [faces] of `FACE`. A damaged layer is left out."""
    filed = Terms(store).layers_with(FACES, [[HAS_FACE]])
    layers = {photo: packed for packed, photos in filed for photo in photos if not len(packed) % FACE.itemsize}
    counts = [len(packed) // FACE.itemsize for packed in layers.values()]
    return np.repeat(np.array([*layers], np.int64), counts), np.frombuffer(b"".join(layers.values()), FACE)


def affirmed_photos(store: Store, meaning: Meaning) -> np.ndarray:
    """The photos, and the frames of the videos, that a user said show a word."""
    photos = (store.photo_with(bytes.fromhex(pin.key)) for pin in meaning.pins if pin.is_positive)
    return np.array([frame for photo in photos if photo for frame in store.frames(photo)], np.int64)


@dataclass(frozen=True)
class Sightings:
    """The photos that one person may be in, each with the most that their name can score there."""

    ids: np.ndarray
    scores: np.ndarray

    def on(self, ids: np.ndarray) -> np.ndarray:
        """[len(ids)]."""
        most = np.full(max(ids.max(initial=0), self.ids.max(initial=0)) + 1, NEVER, np.float32)
        np.maximum.at(most, self.ids, self.scores)
        return most[ids]


def sightings(store: Store, meanings: Mapping[str, Meaning]) -> dict[str, Sightings]:
    """For those of the words that name people."""
    people = {word: meaning for word, meaning in meanings.items() if isinstance(meaning, Person)}
    if not people:
        return {}
    (ids, faces), found = stored_faces(store), {}
    for word, person in people.items():
        scores, affirmed = face_scores(person, faces["embedding"]), affirmed_photos(store, person)
        near = scores > NEVER
        most = np.concatenate([scores[near] * SINGLE_PRECISION, np.zeros(len(affirmed))])
        found[word] = Sightings(np.concatenate([ids[near], affirmed]), most)
    return found
