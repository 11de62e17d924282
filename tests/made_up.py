"""Made-up scenes and programs, for tests that need no model."""

from datetime import datetime
from functools import cache

import numpy as np
from hypothesis import strategies as st

from nscl_nl.concept_file import ConceptFile
from nscl_nl.evidence import dates, detections, regions
from nscl_nl.evidence.source import PixelSource
from nscl_nl.evidence.sources import scene_of, wanted_versions
from nscl_nl.evidence.videos import Videos
from nscl_nl.parsers.language import program as p
from nscl_nl.perception.settings import Perception
from nscl_nl.perception.text import text_encoder
from nscl_nl.scene import Profile, unit

LABELS = ("person", "dog", "cat", "couch", "car")
PROFILE = Profile(LABELS, is_calibrated=True, threshold=0.9)
DIRECTIONS = ("left of", "right of", "above", "below")


class MadeUpDates(PixelSource):
    """The real source's facts, on dates that come with the other made-up layers and not from a file."""

    real = dates.Dates()
    name, description, blank_note = real.name, real.description, real.blank_note
    version, unpack, rules, fact = real.version, real.unpack, real.rules, real.fact
    column, fact_from_column = real.column, real.fact_from_column

    def extract(self, photo, layers, models):
        return b""


SOURCES = (Videos(), MadeUpDates(), detections.Detections(), regions.Regions())


@cache
def embeddings():
    """That of an ordinary region, and how each of `LABELS` differs from it."""
    weights = ConceptFile().search.weights
    texts = text_encoder().encode([f"a {label}" for label in LABELS])
    return weights["space.means"][0], unit(texts - weights["open_nouns.probes.text_mean"])


def layers(seed, objects=None, segments=2, features=0, label=None, only_noise=False):
    """A few detections of `LABELS` at random places, with noisy embeddings of those, or all surely `label`.

    With `only_noise` the embeddings owe nothing to any model, so they are the same in every release.
    """
    random = np.random.default_rng(seed)
    objects = int(random.integers(0, 7)) if objects is None else objects
    corners = random.uniform(0, 0.7, (objects + segments, 2))
    boxes = np.concatenate(
        [[[0, 0, 1, 1]], np.concatenate([corners, corners + random.uniform(0.1, 0.3, corners.shape)], 1)]
    )
    noise = random.normal(size=(len(boxes), 768))
    vectors = embeddings()[0] + 0.015 * noise
    ids = np.array([random.permutation(len(LABELS))[:3] for _ in range(objects)]).reshape(-1, 3)
    scores = np.pad(1 - random.uniform(0.02, 0.8, (objects, 1)) ** 3, ((0, 0), (0, 2)))
    taken = datetime(2015 + seed % 8, 1 + seed % 12, 5) if seed % 3 else None
    if label:
        ids[:, 0], scores[:, 0] = LABELS.index(label), 0.999
    for k, number in enumerate(ids[:, 0]):  # The photo and a segment show each object too.
        vectors[[0, 1 + k, len(boxes) - 1 - k % max(segments, 1)]] += 0.25 * embeddings()[1][number]
    own = random.normal(size=(objects, features))
    found = detections.Detected((640, 480), boxes[1 : 1 + objects], ids, scores, own)
    return {
        "dates": dates.pack(taken),
        "detections": detections.pack(found),
        "regions": regions.pack(regions.quantised(boxes, unit(noise if only_noise else vectors))),
    }


def scene(seed, **options):
    """The scene of `layers`, with arrays that a test may change."""
    return scene_of({name: bytearray(packed) for name, packed in layers(seed, **options).items()}, PROFILE)


def version_ids(store):
    """Readies a store for made-up layers."""
    versions = wanted_versions(Perception()).items()
    return {name: store.add_version(name, text, PROFILE if name == "detections" else None) for name, text in versions}


def sets(nouns, relations, modifiers=None):
    def grow(inner):
        ways = [
            st.builds(p.Related, inner, relations, inner),
            *(st.builds(operation, inner, inner) for operation in (p.Intersection, p.Union, p.Exclude)),
            st.builds(p.FilterMost, inner, st.sampled_from(p.SUPERLATIVES)),
        ]
        return st.one_of(*ways, *([st.builds(p.Filter, inner, modifiers)] if modifiers is not None else []))

    return st.recursive(st.builds(p.every, nouns), grow, max_leaves=4)


def truths(objects):
    counts = st.builds(p.Count, objects)
    leaves = st.one_of(
        st.builds(p.Exist, objects),
        *(st.builds(operation, objects, st.integers(0, 4)) for operation in (p.Exactly, p.AtLeast, p.AtMost)),
        *(st.builds(operation, counts, counts) for operation in (p.CGreaterThan, p.CLessThan, p.CEqual)),
        st.just(p.Taken("2017-01-01", "2019-12-31")),
        st.builds(p.TakenInMonth, st.integers(1, 12)),
    )
    return st.recursive(
        leaves, lambda t: st.builds(p.Not, t) | st.builds(p.And, t, t) | st.builds(p.Or, t, t), max_leaves=3
    )
