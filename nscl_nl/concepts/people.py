"""Which of the people that a user has named each face belongs to."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike

from nscl_nl.concepts.meanings import Person
from nscl_nl.logspace import NEVER

# dlib publishes 0.6 as the distance that best tells whether two faces are one person's, when half of all pairs are.
# In a library nearly all faces are other people's, so a match must be closer than that.
SAME_PERSON, EVEN_ODDS = 0.6, 0.55
SOFTNESS = 0.02  # The distance over which the logit falls by one.
NOT_EVEN_NEAR = 0.7  # From this distance, a face is not worth listing as a near miss.
NEAREST_EXAMPLES = 3  # A face is compared with this many, so that a name can cover a childhood and an old age.


def face_distances(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """[len(first), len(second)], between embeddings."""
    return torch.cdist(torch.from_numpy(np.array(first, float)), torch.from_numpy(np.array(second, float))).numpy()


def face_scores(person: Person, embeddings: np.ndarray) -> np.ndarray:
    """[faces]: the log-probability that each is this person's, before other names have their say."""
    if not person.faces or not len(embeddings):
        return np.full(len(embeddings), NEVER)
    distances = np.sort(face_distances(embeddings, person.faces), 1)
    typical = distances[:, :NEAREST_EXAMPLES].mean(1)
    margins = EVEN_ODDS - typical
    if person.other_faces:  # A face that is more like a counter-example than like any example is not theirs.
        margins = np.minimum(margins, face_distances(embeddings, person.other_faces).min(1) - distances[:, 0])
    return np.where(typical < NOT_EVEN_NEAR, -np.logaddexp(0, -margins / SOFTNESS), NEVER)


def one_name_each(scores: np.ndarray, settled: Sequence[tuple[int, int]] = ()) -> np.ndarray:
    """[boxes, names] log-probabilities in one photo, leaving no box with two names and no name with two boxes.

    The `settled` pairs of a box and a name are certain, and go first. The rest go from the likeliest down.
    """
    left, chosen = scores.copy(), np.full_like(scores, NEVER)
    is_free = np.ones(scores.shape, bool)

    def take(box: int, name: int, score: float) -> None:
        if is_free[box, name]:
            chosen[box, name] = score
            is_free[box, :] = is_free[:, name] = False
            left[~is_free] = NEVER

    for box, name in settled:
        take(box, name, 0.0)
    while left.max(initial=NEVER) > NEVER:
        box, name = divmod(int(left.argmax()), left.shape[1])
        take(box, name, left[box, name])
    return chosen
