"""dlib's face detector (HOG), its five landmarks and its ResNet, which gives a face an embedding of 128 numbers."""

import copy
import threading
from importlib.metadata import distribution
from typing import NamedTuple

import dlib
import numpy as np
from PIL import Image

# The detector finds faces from about 70 pixels across. A face is seldom under a fifth of its person's width, so each
# person is searched at this width,
SEARCHED_WIDTH = 400
MOST_ENLARGEMENT = 2.0  # but enlarged no further than this: a face under 35 pixels tells nobody from anybody.
NARROWEST_PERSON = 45  # In pixels. A narrower box cannot hold such a face.
HEAD_ZONE = 1.5  # A head lies within this many of its person's widths from the top of the box.
MARGIN = 0.12  # Of the box's shorter side, added all round, since the detector needs to see a little beyond a face.
LEAST_SCORE = -0.2  # A little under dlib's own threshold of 0. The person's box already vouches for a face.


class Sighting(NamedTuple):
    box: np.ndarray  # x1 y1 x2 y2 in pixels
    score: float


def _model_file(name: str) -> str:
    """The package is not imported, since it needs `pkg_resources`, which setuptools has dropped."""
    return str(distribution("face_recognition_models").locate_file(f"face_recognition_models/models/{name}.dat"))


class FaceModels:
    """Several threads may share it."""

    def __init__(self) -> None:
        self._detector = dlib.get_frontal_face_detector()
        self._landmarks = dlib.shape_predictor(_model_file("shape_predictor_5_face_landmarks"))
        self._network = dlib.face_recognition_model_v1(_model_file("dlib_face_recognition_resnet_model_v1"))
        self._network_lock, self._of_thread = threading.Lock(), threading.local()

    def find(self, image: Image.Image, person: np.ndarray) -> list[Sighting]:
        """The faces in and around the upper part of a person's box, which is in pixels."""
        x1, y1, x2, y2 = person.tolist()
        side = min(x2 - x1, y2 - y1)
        if side < NARROWEST_PERSON:
            return []
        margin, bottom = MARGIN * side, min(y2, y1 + HEAD_ZONE * (x2 - x1))
        part = image.crop((round(x1 - margin), round(y1 - margin), round(x2 + margin), round(bottom + margin)))
        scale = min(SEARCHED_WIDTH / side, MOST_ENLARGEMENT)
        searched = part.resize((round(part.width * scale), round(part.height * scale)), Image.Resampling.BILINEAR)
        if not hasattr(self._of_thread, "detector"):  # It keeps the image that it is scanning in itself.
            self._of_thread.detector = copy.deepcopy(self._detector)
        found, scores, _ = self._of_thread.detector.run(np.asarray(searched), 0, LEAST_SCORE)
        corner = np.tile([x1 - margin, y1 - margin], 2)
        edges = (np.array([face.left(), face.top(), face.right(), face.bottom()]) for face in found)
        return [Sighting(corner + box / scale, score) for box, score in zip(edges, scores, strict=True)]

    def embed(self, pixels: np.ndarray, face: np.ndarray) -> np.ndarray:
        """[128], given an RGB image and a face's box in it."""
        landmarks = self._landmarks(pixels, dlib.rectangle(*map(round, face.tolist())))
        with self._network_lock:
            return np.array(self._network.compute_face_descriptor(pixels, landmarks))
