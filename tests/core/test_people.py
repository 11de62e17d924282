"""Choosing and naming faces, on made-up embeddings."""

import made_up
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from nscl_nl.concepts.people import face_scores, one_name_each
from nscl_nl.evidence.faces import EMBEDDING_SIZE, FACE
from nscl_nl.evidence.sources import scene_of
from nscl_nl.learning.teaching.examples import Example
from nscl_nl.learning.teaching.people import group_faces, learn_person, shows_one_person
from nscl_nl.logspace import NEVER

ANNA, BEN, CARL, DORA = np.eye(EMBEDDING_SIZE)[:4] * 0.7  # any two are as far apart as strangers are
SISTER = ANNA + 0.4 * np.eye(EMBEDDING_SIZE)[9]


def example(number, *people, is_positive=True, chosen=None):
    """A photo of these faces, each smaller than the one before."""
    faces = [(1 + k, 90, (0, 0, 0.3 - k / 20, 0.3), face) for k, face in enumerate(people)]
    layers = made_up.layers(number, objects=3) | {"faces": np.array(faces, FACE).tobytes()}
    scene = scene_of(layers, made_up.PROFILE, bytes([number]))
    scene.__dict__.update(class_ids=np.zeros((3, 3), int), class_scores=np.ones((3, 3)))  # all three are people
    return Example(number, scene, is_positive, scene.boxes[chosen].tolist() if chosen else None)


def matches(person, *faces):
    return (np.exp(face_scores(person, np.array(faces))) > 0.5).tolist()


def test_the_shared_face_is_learned_though_it_is_never_the_largest():
    examples = [example(1, BEN, ANNA), example(2, CARL, ANNA), example(3, DORA, BEN, ANNA)]
    assert shows_one_person(examples, [])
    assert matches(learn_person(examples, [], None), ANNA, BEN, CARL) == [True, False, False]
    assert not shows_one_person([example(1, BEN), example(2, CARL), example(3, DORA)], [])


def test_of_a_couple_the_one_with_no_name_is_meant_or_the_chosen_one():
    together, ben = [example(1, BEN, ANNA), example(2, BEN, ANNA)], learn_person([example(3, BEN)], [], None)
    assert matches(learn_person(together, [ben], None), ANNA, BEN) == [True, False]
    first = learn_person(together, [], None)
    assert matches(learn_person([example(1, BEN, ANNA, chosen=2), together[1]], [], first), ANNA, BEN) == [True, False]


def test_a_very_different_photo_adds_a_face_and_unseats_none():
    earlier = [example(1, ANNA, BEN), example(2, CARL, ANNA)]
    person = learn_person([*earlier, example(3, DORA, chosen=1)], [], learn_person(earlier, [], None))
    assert np.allclose(person.faces, [ANNA, ANNA, DORA], atol=1e-3)


def test_a_counter_example_rules_out_a_look_alike_in_other_photos():
    shown = [example(1, ANNA)]
    assert matches(learn_person(shown, [], None), ANNA, SISTER) == [True, True]
    corrected = learn_person([*shown, example(2, SISTER, is_positive=False)], [], None)
    assert matches(corrected, ANNA, SISTER) == [True, False]


def test_groups_come_largest_first_and_a_lone_face_is_none():
    groups = group_faces(np.array([BEN, ANNA, CARL, ANNA, BEN, ANNA]))
    assert [sorted(group) for group in groups] == [[1, 3, 5], [0, 4]]


@given(arrays(float, (4, 3), elements=st.floats(NEVER, 0)))
def test_no_face_has_two_names_and_no_name_two_faces(scores):
    named = one_name_each(scores, settled=[(2, 1)]) > NEVER
    assert named[2, 1]
    assert max(named.sum(0).max(), named.sum(1).max()) == 1
