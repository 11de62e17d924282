"""Which nouns a detector can find, and so which can be counted."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import in_words, plural

Tree = TypeVar("Tree", bound=p.Node)


def detector_link(noun: str, labels: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """How a noun stands to this detector's classes: "same", "narrower", "broader" or "", and to which."""
    noun = noun.lower()
    if exact := [name for name in (noun, lexicon.singular(noun)) if name in labels]:
        return "same", (exact[0],)
    entry = lexicon.noun_entry(noun)
    classes = tuple(name for name in entry.classes if name in labels)
    return (entry.link, classes) if classes else ("", ())


def within_counting(program: Tree, can_count: Callable[[str], bool]) -> tuple[Tree, list[str]]:
    """Replace each count of a thing that is not detected one by one, and say so."""
    notes: list[str] = []

    def change(node: p.Node) -> p.Node:
        if not isinstance(node, p.Tally | p.Count) or not (noun := p.head_noun(node.objects)) or can_count(noun):
            return node.with_children(change)
        if isinstance(node, p.Count):
            raise UserError(f"Cannot count {plural(noun)}, since the detector does not find them one by one")
        if node.number == 0:
            return p.Exist(p.Scene()) if isinstance(node, p.AtLeast) else p.Not(p.Exist(node.objects))
        notes.append(f"Cannot count {plural(noun)}, so the number is judged only by the look of the photo.")
        wording = in_words(node).removeprefix("exactly ").removeprefix("at least ").removeprefix("at most ")
        return p.Depicts(wording, p.Exist(node.objects))

    return change(program), list(dict.fromkeys(notes))  # type: ignore[return-value]
