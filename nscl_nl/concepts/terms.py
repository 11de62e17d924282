"""What a program says in words: its relations' parts, and the facts that it states."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from nscl_nl.concepts import geometry
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.tables import meanings

Triple = tuple[str, str, str]
ORDERED = ("on", "in", "under", "behind", "in front of")


@lru_cache(maxsize=10_000)
def split_relation(relation: str) -> tuple[str, str]:
    """The verb's base form and the preposition: "sitting on top of" gives "sit" and "on"."""
    known = {**{name: name for name in (*geometry.EXACT, *geometry.STARTS)}, **meanings("prepositions")}
    words = [word for word in relation.lower().split() if word not in ("the", "a")]
    at = next(k for k in range(len(words) + 1) if " ".join(words[k:]) in known)
    verb = " ".join(words[:at])
    return lexicon.verb_base(verb) or verb, known[" ".join(words[at:])]


def is_plain(truth: p.Node, labels: Sequence[str]) -> bool:
    """Whether the detector's classes and their boxes decide a truth, with no need for the look of the photo."""
    for node in truth.walk():
        match node:
            case p.Filter(p.Scene(), noun) if detector_link(noun, labels)[0] == "same":
                continue
            case p.Related(_, str(relation)) if not split_relation(relation)[0]:
                continue
            case p.Photo() | p.Filter() | p.Related():
                return False
    return True


def nouns_of(truth: p.Node) -> list[str]:
    return sorted({n.concept for n in truth.walk() if isinstance(n, p.Filter) and n.objects == p.Scene()})


def attributes_of(truth: p.Node) -> list[tuple[str, str]]:
    """Each modifier with its noun. A place in the frame is none."""
    filters = [n for n in truth.walk() if isinstance(n, p.Filter) and n.concept not in geometry.PLACES]
    return sorted({(n.concept.lower(), noun) for n in filters if (noun := p.head_noun(n.objects))})


def _triples(truth: p.Node) -> Iterator[Triple]:
    for node in truth.walk():
        if isinstance(node, p.Related) and (a := p.head_noun(node.subjects)) and (b := p.head_noun(node.objects)):
            if isinstance(node.relation, p.Inverse):
                yield b, node.relation.relation, a
            elif isinstance(node.relation, str) and node.relation != p.BESIDES:
                yield a, node.relation, b


def places_things(truth: p.Node) -> bool:
    """Whether it puts one thing on, in, under or behind another, which reads much the same the other way round."""
    return any(split_relation(relation)[1] in ORDERED for _, relation, _ in _triples(truth))


def triples_of(truth: p.Node) -> list[Triple]:
    return sorted(set(_triples(truth)))
