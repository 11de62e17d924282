"""The face of each detected person, as an embedding. It names nobody: `concepts.people` does, once a user has."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from nscl_nl.evidence.source import PixelSource
from nscl_nl.perception.settings import Perception
from nscl_nl.scene import PhotoScene

if TYPE_CHECKING:
    from nscl_nl.media.photo import Photo
    from nscl_nl.perception.faces import Sighting
    from nscl_nl.perception.models import Models

FACES = "faces"
HOW_TO_INSTALL = 'install it with `pip install "nscl-nl[faces]"`, then run `nscl index`'
HAS_FACE = "face"  # The one term of this source, by which the photos with faces are found.
EMBEDDING_SIZE = 128
# One face: the scene's region that is its person, its width in the decoded photo's pixels, and its box in fractions.
FACE = np.dtype([("region", "<u2"), ("width", "<u2"), ("box", "<f2", 4), ("embedding", "<f2", EMBEDDING_SIZE)])
NO_FACES = np.zeros(0, FACE)

LEAST_PERSON_SCORE = 0.3  # A fainter box is mostly a second one on someone who has a better.
SAME_FACE = 0.5  # Two sightings are of one face when this share of either lies in the other.
LEAST_FACE_FIT = 0.15  # The product of the shares of a face and of a box around it that each has in the other.
LEAST_SHARE_INSIDE = 0.6  # Of a face, in the box of the person whose face it is.


def faces_of(scene: PhotoScene) -> np.ndarray:
    """[faces] of `FACE`. There are none where the layer is not made."""
    return scene.layers.get(FACES, NO_FACES)


def _share_inside(box: np.ndarray, other: np.ndarray) -> float:
    shared = (np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2])).clip(0)
    return float(shared.prod() / max((box[2:] - box[:2]).prod(), 1e-9))


def face_in(faces: np.ndarray, box: Sequence[float]) -> np.void | None:
    """The face that a box was drawn around, if there is one. Programs draw such boxes in very different sizes."""
    drawn = np.array(box)
    fits = [_share_inside(face, drawn) * _share_inside(drawn, face) for face in faces["box"].astype(float)]
    return faces[int(np.argmax(fits))] if max(fits, default=0) > LEAST_FACE_FIT else None


def _distinct(sightings: list["Sighting"]) -> list["Sighting"]:
    """People's boxes overlap, so a face may be seen in several. Its surest sighting is kept."""
    kept: list[Sighting] = []
    for face in sorted(sightings, key=lambda face: -face.score):
        if all(
            max(_share_inside(face.box, other.box), _share_inside(other.box, face.box)) < SAME_FACE for other in kept
        ):
            kept.append(face)
    return kept


def _fit(face: "Sighting", person: np.ndarray, person_score: float) -> float:
    """Above zero if the face can be this person's. It is highest for a sure box with a sure face at its top centre."""
    if _share_inside(face.box, person) < LEAST_SHARE_INSIDE:
        return 0.0
    off_centre = abs(face.box[[0, 2]].mean() - person[[0, 2]].mean()) / (person[2] - person[0])
    faces_below_top = max(face.box[1] - person[1], 0) / (face.box[3] - face.box[1])
    return person_score**2 * (1 + min(face.score, 1)) / (1 + 2 * off_centre + faces_below_top)


class Faces(PixelSource[np.ndarray]):
    name = FACES
    description = "faces"
    needs = ("detections",)
    pixels = 2_500_000  # A phone's photo is then decoded at half its width, where a face in a group is still usable.
    in_first_pass = False

    def is_installed(self) -> bool:
        return all(map(find_spec, ("dlib", "face_recognition_models")))

    def version(self, perception: Perception) -> str:
        return "1"

    def extract(self, photo: "Photo", layers: Mapping[str, Any], models: "Models") -> bytes:
        from scipy.optimize import linear_sum_assignment

        from nscl_nl.perception.faces import FaceModels

        detected, size = layers["detections"], np.tile(photo.image.size, 2)
        person_ids = [k for k, label in enumerate(models.labels) if label == "person"]
        scores = detected.class_scores[:, 0].astype(float)
        people = (np.isin(detected.class_ids[:, 0], person_ids) & (scores >= LEAST_PERSON_SCORE)).nonzero()[0]
        if not len(people):
            return b""
        face_models, boxes = models.shared(FACES, FaceModels), detected.boxes * size
        seen = _distinct([face for person in people for face in face_models.find(photo.image, boxes[person])])
        if not seen:
            return b""
        fits = np.array([[_fit(face, boxes[person], scores[person]) for person in people] for face in seen])
        pixels, faces = np.asarray(photo.image), []
        for face, person in zip(*linear_sum_assignment(fits, maximize=True), strict=True):
            if fits[face, person] > 0:
                box = seen[face].box
                embedding = face_models.embed(pixels, box)
                faces.append((1 + people[person], box[2] - box[0], (box / size).clip(0, 1), embedding))
        return np.array(faces, FACE).tobytes()

    def unpack(self, packed: bytes) -> np.ndarray:
        return np.frombuffer(packed, FACE)

    def terms(self, value: np.ndarray) -> list[str]:
        return [HAS_FACE] if len(value) else []
