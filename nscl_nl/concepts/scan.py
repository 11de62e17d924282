"""The text embedding by which a large library picks its candidates for a program."""

from collections.abc import Iterator, Sequence

import numpy as np

from nscl_nl.concepts.space import prompt
from nscl_nl.parsers.language import program as p
from nscl_nl.perception.text import text_encoder
from nscl_nl.scene import unit


def _caption(node: p.Node) -> str:
    """A set as a caption would name it, with no article. This is for the text encoder, and is never shown."""
    match node:
        case p.Filter(p.Scene(), noun):
            return noun
        case p.Filter(objects, word):
            return f"{word} {_caption(objects)}"
        case p.Related(subjects, p.Inverse(relation), objects) if relation != p.BESIDES:
            return f"{_caption(objects)} {relation} {prompt(_caption(subjects))}"
        case p.Related(subjects, str(relation), objects) if relation != p.BESIDES:
            return f"{_caption(subjects)} {relation} {prompt(_caption(objects))}"
        case p.Related(first, _, second) | p.Intersection(first, second):
            return f"{_caption(first)} and {prompt(_caption(second))}"
        case p.Union(first, second):
            return f"{_caption(first)} or {_caption(second)}"
        case p.Exclude(inner) | p.FilterMost(inner) | p.Unique(inner) | p.Relate(inner) | p.AERelate(inner):
            return _caption(inner)
    return "thing"


def _wanted_captions(node: p.Node) -> Iterator[str]:
    """What a matching photo shows. What must be absent says nothing about that."""
    match node:
        case p.Depicts(phrase) | p.Photo(phrase):
            yield phrase
        case p.Exist(objects) | p.Exactly(objects) | p.AtLeast(objects) | p.Count(objects):
            yield prompt(_caption(objects))
        case p.And(first, second) | p.Or(first, second) | p.Comparison(first, second) | p.Weighed(_, first, second):
            yield from _wanted_captions(first)
            yield from _wanted_captions(second)


def text_scan_vector(program: p.Truth, needed_later: Sequence[str]) -> np.ndarray | None:
    """A unit vector near the matching photos' embeddings. The phrases `needed_later` are encoded during the scan."""
    captions, sign = list(_wanted_captions(program)), 1
    if not captions:  # For "no hats", the best candidates are the photos least like a hat.
        denied = (node.truth for node in program.walk() if isinstance(node, p.Not))
        captions, sign = [caption for truth in denied for caption in _wanted_captions(truth)], -1
    if not captions:
        return None
    text_encoder().begin([*captions, *needed_later])
    return sign * unit(text_encoder().encode(captions).sum(0))
