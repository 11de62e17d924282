"""Which nouns a detector can find, and so which can be counted."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TypeVar

from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p

Tree = TypeVar("Tree", bound=p.Node)
Link = tuple[str, tuple[str, ...]]
NO_LINK: Link = ("", ())


class _Labels:
    """One detector's labels. The lexicon lists the links to COCO's classes, and WordNet's tree gives all others."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self.names = frozenset(labels)
        coco = {each.name for each in lexicon.detector_classes()}
        self.meaning: dict[int, list[str]] = defaultdict(list)  # The labels beyond COCO's that mean each sense.
        self.below: dict[int, list[str]] = defaultdict(list)  # Those that are a kind of it.
        for label in sorted(self.names - coco - {""}):
            for sense in lexicon.senses(label):
                self.meaning[sense].append(label)
            for sense in lexicon.ancestors(label):
                self.below[sense].append(label)
        self.link = lru_cache(maxsize=50_000)(self._link)

    def _link(self, noun: str) -> Link:
        if exact := [name for name in (noun, lexicon.singular(noun)) if name in self.names]:
            return "same", (exact[0],)
        entry = lexicon.noun_entry(noun)
        classes = tuple(name for name in entry.classes if name in self.names)
        listed = (entry.link, classes) if classes else NO_LINK
        return listed if listed[0] == "same" or not self.below else self._link_in_tree(noun, listed)

    def _link_in_tree(self, noun: str, listed: Link) -> Link:
        senses = lexicon.senses(noun)
        if senses and (synonyms := self.meaning.get(senses[0])):
            return "same", (synonyms[0],)
        wider = {label for sense in lexicon.ancestors(noun) for label in self.meaning.get(sense, ())}
        wider.update(listed[1] if listed[0] == "narrower" else ())
        kinds = {label for sense in senses for label in self.below.get(sense, ())}
        kinds.update(listed[1] if listed[0] == "broader" else ())
        if wider:
            closest = [label for label in wider if not any(_is_below(other, label) for other in wider)]
            return "narrower", tuple(sorted(closest))
        return ("broader", tuple(sorted(kinds))) if kinds else NO_LINK


def _is_below(noun: str, other: str) -> bool:
    return lexicon.is_kind_of(noun, other) and not lexicon.is_kind_of(other, noun)


_labels = lru_cache(maxsize=8)(_Labels)


def detector_link(noun: str, labels: Sequence[str]) -> Link:
    """How a noun stands to this detector's classes: "same", "narrower", "broader" or "", and to which."""
    return _labels(tuple(labels)).link(noun.lower())


def can_count(noun: str, labels: Sequence[str]) -> bool:
    """Whether the detector boxes nearly every such thing. One kind alone is too few: stop signs, of all signs."""
    link, classes = detector_link(noun, labels)
    if link != "broader" or len(classes) > 1:
        return bool(link)
    word = lexicon.singular(noun.lower())
    return any(each.name == classes[0] and word in each.counts_for for each in lexicon.detector_classes())


def _caption(objects: p.Node, many: bool) -> str:
    """A set as a caption would name it, for the text encoder. That cannot negate, so exclusions are left out."""
    match objects:
        case p.Filter(p.Scene(), noun):
            return lexicon.plural(noun) if many else noun
        case p.Filter(inner, word):
            return f"{word} {_caption(inner, many)}"
        case p.Related(subjects, str(relation), others):
            other = _caption(others, many=False)
            return f"{_caption(subjects, many)} {relation} {'an' if other[0] in 'aeiou' else 'a'} {other}"
        case p.Related(inner) | p.Exclude(inner) | p.FilterMost(inner) | p.Intersection(inner) | p.Union(inner):
            return _caption(inner, many)
    return "things" if many else "thing"


def within_counting(program: Tree, can_count: Callable[[str], bool]) -> tuple[Tree, list[str]]:
    """Replace each count of a thing that is not detected one by one, and say so."""
    notes: list[str] = []

    def change(node: p.Node, is_weighed: bool = False) -> p.Node:
        """`is_weighed` says that a `Depicts` around the node already has the number in its wording."""
        if not isinstance(node, p.Tally | p.Count) or not (noun := p.head_noun(node.objects)) or can_count(noun):
            return node.with_children(partial(change, is_weighed=is_weighed or isinstance(node, p.Depicts)))
        if isinstance(node, p.Count):
            raise UserError(f"Cannot count {lexicon.plural(noun)}, since the detector does not find them one by one")
        if node.number == 0:
            return p.Exist(p.Scene()) if isinstance(node, p.AtLeast) else p.Not(p.Exist(node.objects))
        notes.append(f"Cannot count {lexicon.plural(noun)}, so the number is judged only by the look of the photo.")
        if is_weighed:
            return p.Exist(node.objects)
        return p.Depicts(f"{node.number} {_caption(node.objects, many=node.number != 1)}", p.Exist(node.objects))

    return change(program), list(dict.fromkeys(notes))  # type: ignore[return-value]
