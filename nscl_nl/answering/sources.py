"""The sources that a step of a trace can rest on."""

from collections.abc import Sequence

from nscl_nl.answering.kinds import is_geometry
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.taught import Taught
from nscl_nl.concepts.terms import is_plain, nouns_of
from nscl_nl.executor import Concepts
from nscl_nl.parsers.language import program as p

DETECTOR, EMBEDDINGS, GEOMETRY, TAUGHT, LOGIC = "detector", "embeddings", "geometry", "taught words", "logic"
READER, PRIOR, TEXT, METADATA = "reader", "prior", "text", "metadata"


def source_of(node: p.Node, concepts: Concepts, labels: Sequence[str]) -> str:
    """What the program's own result for a step mainly rests on."""
    is_of_one_thing = isinstance(node, p.Word) or (isinstance(node, p.BelongTo) and not is_plain(node, labels))
    if is_of_one_thing and not is_geometry(node):
        return EMBEDDINGS  # Any name in it says only which thing is meant.
    if facts := p.facts_in(node):
        return TEXT if facts[0].source == TEXT else METADATA
    if isinstance(concepts, Taught) and concepts.names_in(node):
        return TAUGHT
    if is_geometry(node):
        return GEOMETRY
    match node:
        case p.Filter(p.Scene(), noun) if concepts.can_count(noun, labels):
            return EMBEDDINGS if detector_link(noun, labels)[0] == "narrower" else DETECTOR
        case p.Exist(objects) | p.Count(objects) | p.Unique(objects):
            return source_of(objects, concepts, labels)
    is_detected = nouns_of(node) and is_plain(node, labels)
    return DETECTOR if is_detected else EMBEDDINGS
