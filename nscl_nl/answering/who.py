"""The people and pets that only a library knows: those that it was taught, and those tagged in a photo's metadata."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nscl_nl.answering.answer import Answer, stated
from nscl_nl.answering.candidates import normalised
from nscl_nl.answering.sources import METADATA, source_of
from nscl_nl.batch import Batch
from nscl_nl.concepts.nouns import Tree
from nscl_nl.concepts.taught import Taught
from nscl_nl.evidence.sources import marks_on
from nscl_nl.executor import Execution
from nscl_nl.explanation import Explanation, Step
from nscl_nl.parsers.language import claims
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import ProperName, things
from nscl_nl.scene import PhotoScene

ASKS_WHO = re.compile(r"\s*(?:please |(?:can you )?tell me )?who(?:m|\W?s)?\b", re.IGNORECASE)
NAMED_FROM = 0.4  # The probability from which a name is given, as it is for a search's match.
PERSON = p.every("person")


def tagged_people(scene: PhotoScene) -> tuple[str, ...]:
    tags = scene.layers.get(claims.NAMED.source)
    return tags.people if tags else ()


def with_tagged_names(node: Tree, concepts: Taught) -> Tree:
    """The same program, in which a name also means whoever is tagged with it. An untaught name means only that."""

    def change(part: p.Node) -> p.Node:
        match part:
            case p.Exist(p.Filter(p.Scene(), ProperName() as name)):  # They may be tagged and yet have no box.
                return p.Or(part, claims.NAMED.of(name)) if concepts.meaning(name) else claims.NAMED.of(name)
            case p.Filter(p.Scene(), ProperName() as name) if not concepts.meaning(name):
                return p.Marked(PERSON, claims.NAMED.of(name))
        return part.with_children(change)

    return change(node)  # type: ignore[return-value]


def _is_only_one(kind: str, concepts: Taught, batch: Batch) -> bool:
    counts = Execution(concepts, batch).counts(p.every(kind), 2)[0]
    return int(counts.argmax()) == 1


def _kinds_named(node: p.Node, concepts: Taught) -> dict[str, str]:
    """Each name that only the library knows, with what kind of thing has it."""
    tagged = {name: "person" for fact in p.facts_in(node) if (name := claims.NAMED.words_in(fact.claim))}
    return tagged | {name: meaning.kind_of or "" for name, meaning in concepts.names_in(node).items()}


def without_name(question: str, node: p.Program, concepts: Taught, batch: Batch) -> str | None:
    """The question as the reader can take it, with "the person" for the one name that it asks about.

    None unless the photo has just one of that kind, who must then be the one named.
    """
    kinds = _kinds_named(node, concepts)
    is_about_one = isinstance(node, p.Query | p.Choose | p.BelongTo) and kinds == _kinds_named(node.object, concepts)
    if not is_about_one or len(kinds) != 1:
        return None
    ((name, kind),) = kinds.items()
    wording, replaced = re.subn(rf"\b{re.escape(name)}\b", f"the {kind}", question, flags=re.IGNORECASE)
    return wording if replaced and kind and _is_only_one(kind, concepts, batch) else None


def _is_the_one(
    name: str, is_tagged: bool, program: p.Program | None, concepts: Taught, batch: Batch
) -> p.Truth | None:
    """That the one asked about has this name."""
    tag = claims.NAMED.of(name.lower())
    match program:
        case p.Query(p.Unique(objects), "name") if not is_tagged:
            return p.Exist(p.Intersection(p.every(name), objects))
        case p.Query(p.Unique(objects), "name"):
            # A tag with no box says which person is meant only if there is just one.
            is_placed = any(marks_on(tag, batch.scenes[0])) or _is_only_one("person", concepts, batch)
            return p.Exist(p.Marked(objects, tag)) if is_placed else None
        case p.QueryPhoto("name"):
            return tag if is_tagged else p.Exist(p.every(name))
    return None


def _forms(name: str) -> tuple[str, str]:
    """A first name alone, and the whole name."""
    return name.lower().split()[0], name.lower()


def _listed(names: Sequence[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def answer_who(
    question: str, program: p.Program | None, concepts: Taught, batch: Batch, choices: Sequence[str]
) -> Answer | None:
    """Everyone who fits, from left to right; or of the choices, the likeliest. None if nobody known does."""
    if not ASKS_WHO.match(question):
        return None
    scene, run = batch.scenes[0], Execution(concepts, batch)
    tagged = tagged_people(scene)
    spoken_for = {word for name in tagged for word in _forms(name)}
    shown = {name: name for name in tagged}
    shown |= {name: things(p.every(name)) for name in concepts.individuals() if name not in spoken_for}
    if choices:
        typed = {normalised(choice): choice for choice in choices}
        shown = {name: typed[form] for name in shown for form in _forms(name) if form in typed}
    truths = {name: truth for name in shown if (truth := _is_the_one(name, name in tagged, program, concepts, batch))}
    chances = {name: float(run(truth).exp()) for name, truth in truths.items()}
    found = sorted((name for name in chances if chances[name] >= NAMED_FROM), key=lambda name: -chances[name])
    if not found:
        return None
    explanation = Explanation(run)
    boxes = {name: explanation.evidence(truths[name])[0] for name in (found[:1] if choices else found)}
    found = sorted(boxes, key=lambda name: min((each.box[0] for each in boxes[name]), default=0))
    whole, steps = truths[found[0]], dict[p.Node, Step]()
    for name in found:
        whole = p.And(whole, truths[name]) if name != found[0] else whole
        steps |= explanation.steps_by_node(truths[name])
    trace = [replace(step, source=source_of(node, concepts, batch.labels)) for node, step in steps.items()]
    source = METADATA if set(found) <= set(tagged) else source_of(truths[found[-1]], concepts, batch.labels)
    last = Step("Who", "their names", float(run(whole).exp()), _listed([shown[name] for name in found]), source=source)
    return stated(question, whole, [*trace, last])
