"""Which photos a query counts as relevant, unjudged or hard."""

import random

from benchmarks.public_sets import everyday, templates
from benchmarks.public_sets.coco import Coco, photo_name
from benchmarks.public_sets.labels import Labels

CLASSES = {1: "person", 2: "dog", 3: "train"}
LARGE, TINY = 20, 2  # The sides of boxes, in photos of 100 by 100 pixels.


def box(name, left=0, top=0, side=LARGE, crowd=0):
    category = next(number for number in CLASSES if CLASSES[number] == name)
    return {"category_id": category, "bbox": (left, top, side, side), "iscrowd": crowd}


def labelled(scenes, captions=(), actions=None):
    photos = {k: {"id": k, "width": 100, "height": 100} for k in range(len(scenes))}
    instances = [each | {"image_id": k} for k, scene in enumerate(scenes) for each in scene]
    written = [{"image_id": k, "caption": text} for k, texts in enumerate(captions) for text in texts]
    return Labels(Coco(photos, CLASSES, [], instances, written), actions or {})


def verdicts(queries, *wordings):
    """The numbers of the relevant, the unjudged and the hard photos."""
    [query] = [query for query in queries if query.text in wordings]
    groups = query.truth.sure, query.truth.possible - query.truth.sure, query.hard
    return tuple([k for k in range(10) if photo_name(k) in group] for group in groups)


def test_a_tiny_object_leaves_a_negation_unjudged():
    dog = box("dog")
    labels = labelled([[dog], [dog, box("person", side=TINY)], [dog, box("person")], [box("dog", side=TINY)], []])
    queries = templates.negation(labels, random.Random(0))
    assert verdicts(queries, "a dog without a person", "a dog and no people") == ([0], [1, 3], [2])


def test_tiny_objects_and_crowds_leave_a_count_unjudged():
    dog, tiny, pack = box("dog"), box("dog", side=TINY), box("dog", crowd=1)
    labels = labelled([[dog], [dog] * 2, [dog] * 3, [dog, tiny], [dog, dog, tiny], [dog, dog, pack], [pack]])
    queries = list(templates.count(labels, random.Random(0)))
    assert verdicts(queries, "exactly two dogs", "exactly 2 dogs") == ([1], [3, 4, 5, 6], [0, 2])
    assert verdicts(queries, "at least two dogs", "at least 2 dogs") == ([1, 2, 4, 5], [3, 6], [0])


def test_positions_are_the_viewers_and_a_close_call_is_unjudged():
    labels = labelled([[box("dog", *corner), box("person", 40, 40)] for corner in ((0, 80), (35, 45), (80, 0))])
    queries = list(templates.spatial(labels, random.Random(0)))
    assert verdicts(queries, "a dog to the left of a person", "dog to the left of person") == ([0], [1], [2])
    assert verdicts(queries, "a dog above a person", "dog above person") == ([2], [], [0, 1])


def test_an_action_is_judged_only_where_vcoco_looked():
    actions = {photo_name(0): [{"action": "hold obj", "object": "dog"}], photo_name(1): []}
    labels = labelled([[box("dog"), box("person")]] * 3 + [[box("dog")]], actions=actions)
    queries = templates.action(labels, random.Random(0))
    assert verdicts(queries, "a person holding a dog", "somebody holding a dog") == ([0], [2], [1])


def test_an_open_word_needs_two_captions():
    labels = labelled([[]] * 3, [["A beach.", "Two beaches"], ["A beach by a beach", "Sand"], ["A beached whale"]])
    assert verdicts(templates.open_words(labels), "a beach") == ([0], [1], [])


def test_a_colour_is_wrong_only_if_the_captions_give_another():
    captions = [["a white dog"], ["a dog"], ["a brown dog"], ["a black and white dog"], ["a white wall"]]
    labels = labelled([[box("dog")]] * 4 + [[]], captions)
    assert verdicts(everyday.colours(labels), "a white dog") == ([0], [1, 3], [2])


def test_a_kind_is_a_noun_and_other_photos_of_its_class_are_wrong():
    labels = labelled([[box("train")]] * 3, [["A freight train"], ["A train with freight"], ["A moving train"]])
    queries = list(everyday.kinds(labels))
    assert [query.text for query in queries] == ["freight train"]
    assert verdicts(queries, "freight train") == ([0], [1], [])


def test_a_speck_of_stuff_or_a_similar_class_is_unjudged():
    shares = [{"tree": 0.3}, {"tree": 0.001}, {"bush": 0.3}, {"sand": 0.3}]
    stuff = everyday.stuff_truths({photo_name(k): each for k, each in enumerate(shares)})
    queries = everyday.without(labelled([[box("dog")]] * 4), stuff, random.Random(0))
    assert verdicts(queries, "a dog without a tree", "a dog and no trees") == ([3], [1, 2], [0])
