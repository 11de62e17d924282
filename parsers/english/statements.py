"""Scene graphs to programs that say whether a photo fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.graph import Edge, Graph
from nscl_nl.parsers.english.mentions import Mention, Modifier
from nscl_nl.parsers.english.quantities import Quantity
from nscl_nl.parsers.english.styles import Style
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.tables import meanings, word_list

DIRECTIONS = ("above", "below", "far from")
NEVER_LOOSE = ("left of", "right of", "er than")
BEINGS = p.Union(p.every("person"), p.every("animal"))
SIDES = {"left": "leftmost", "right": "rightmost"}
ATTRIBUTES = {"color": "colour", "colour": "colour", "size": "size", "material": "material", "shape": "shape",
              "kind": "name", "type": "name"}  # fmt: skip


def all_of(truths: list[p.Truth]) -> p.Truth:
    return reduce(p.And, dict.fromkeys(truths))


def any_of(truths: list[p.Truth]) -> p.Truth:
    return reduce(p.Or, truths)


def tally(objects: p.Objects, quantity: Quantity | None) -> p.Truth:
    least, most = (quantity.least, quantity.most) if quantity else (1, None)
    if most == 0:
        return p.Not(p.Exist(objects))
    if least == most:
        return p.Exactly(objects, least)
    lower = p.AtLeast(objects, least) if least != 1 else p.Exist(objects)
    # Someone who asks for "fewer than three dogs" wants photos of dogs.
    return lower if most is None else p.And(lower if least else p.Exist(objects), p.AtMost(objects, most))


def _bare(objects: p.Objects) -> p.Objects:
    """A set's noun alone. Naming a growing set only once keeps a program linear in its sentence's length."""
    noun = p.head_noun(objects)
    return p.every(noun) if noun else p.Scene()


def _narrowed(objects: p.Objects, ways: list[Callable[[p.Objects], p.Objects]], negated: bool) -> p.Objects:
    """The members that fit any one of `ways`, or if `negated` none of them."""
    base = objects if len(ways) == 1 and not negated else _bare(objects)
    chosen = reduce(p.Union, (way(base) for way in ways))
    if negated:
        return p.Exclude(objects, chosen)
    return chosen if base == objects else p.Intersection(objects, chosen)


def _described(thing: Mention, concept: str, objects: p.Objects) -> p.Objects:
    if concept == "empty" and thing.kind == "seat":
        return p.Exclude(objects, p.Related(_bare(objects), p.Inverse("on"), BEINGS))
    if concept in SIDES and thing.kind != "body":
        return p.FilterMost(objects, SIDES[concept])
    return p.Filter(objects, concept)


def _between(first: p.Objects, second: p.Objects, objects: p.Objects) -> p.Objects:
    return p.Related(p.Related(objects, "right of", first), "left of", second)


def _is_deserted(thing: Mention, modifier: Modifier) -> bool:
    return thing.kind == "place" and modifier.options[0] in ("empty", "deserted")


@dataclass(frozen=True)
class Compiler:
    graph: Graph

    def described(self, thing: int) -> p.Objects:
        """The objects that fit a noun phrase, before its relations."""
        mention = self.graph.things[thing]
        objects: p.Objects = p.Scene() if mention.noun in word_list("anything") else p.every(mention.noun)
        for modifier in mention.modifiers:
            if not _is_deserted(mention, modifier):
                objects = _narrowed(
                    objects, [partial(_described, mention, o) for o in modifier.options], modifier.negated
                )
        return p.FilterMost(objects, mention.superlative) if mention.superlative else objects

    def _related(self, edge: Edge, subjects: p.Objects) -> p.Objects:
        return p.Related(subjects, relation(edge), self.objects(edge.child))

    def objects(self, thing: int, came_by: Edge | None = None) -> p.Objects:
        """The objects that fit a noun phrase and all that hangs on it."""
        objects, groups = self.described(thing), dict[int, list[Edge]]()
        edges = [edge for edge in self.graph.edges if edge.parent == thing and edge != came_by]
        between = [edge for edge in edges if edge.relation == "between"]
        between *= 2 if len(between) == 1 and self.graph.things[between[0].child].plural else 1
        if len(between) == 2:
            ends = [edge.child for edge in between]
            # Each end is named twice, so a "between" within it would double the program again. It is asked for apart.
            nested = [
                k for k in ends if any(e.relation == "between" and e.parent in self._below(k) for e in self.graph.edges)
            ]
            a, b = (self.described(k) if k in nested else self.objects(k) for k in ends)
            objects = _narrowed(objects, [partial(_between, a, b), partial(_between, b, a)], between[0].negated)
            for end in dict.fromkeys(nested):
                objects = p.Related(objects, p.BESIDES, self.objects(end))
            edges = [edge for edge in edges if edge not in between]
        for edge in edges:
            groups.setdefault(self.graph.alternative_to.get(edge.child, edge.child), []).append(edge)
        for alternatives in groups.values():
            objects = _narrowed(
                objects, [partial(self._related, edge) for edge in alternatives], alternatives[0].negated
            )
        return objects

    def around(self, thing: int) -> p.Objects:
        """Like `objects`, for a thing anywhere in the graph: what it hangs on narrows it too."""
        objects = self.objects(thing)
        for edge in self.graph.edges_into(thing)[:1]:
            objects = p.Related(objects, relation(edge, from_child=True), self.objects(edge.parent, edge))
        return objects

    def _below(self, thing: int) -> list[int]:
        return [thing, *(k for edge in self.graph.edges if edge.parent == thing for k in self._below(edge.child))]

    def _less_wanted(self, root: int) -> p.Objects:
        """A root's objects. A denial spares what the text asks for: "a dog and no other animals" keeps its dog."""
        objects, things = self.objects(root), self.graph.things
        noun = things[root].noun
        if not things[root].negated or objects != p.every(noun):
            return objects
        wanted = [k for k in things if not things[self.graph.subject_of(k)].negated and things[k].noun != noun]
        spared = [self.described(k) for k in wanted if lexicon.is_kind_of(things[k].noun, noun)]
        return p.Exclude(objects, reduce(p.Union, spared)) if spared else objects

    def claim(self, root: int) -> p.Truth:
        """That a root and its relations are in the photo, as many times as it says."""
        mention = self.graph.things[root]
        if mention.quoted:
            return p.Photo(f'"{mention.noun}"')
        if mention.noun == "photo" and mention.modifiers:
            looks = [(any_of([p.Photo(f"{o} photo") for o in m.options]), m) for m in mention.modifiers]
            return all_of([p.Not(look) if modifier.negated else look for look, modifier in looks])
        claims = [tally(self._less_wanted(root), mention.quantity)]
        for k in self._below(root)[1:]:
            if self.graph.things[k].quantity and not self.graph.edges_into(k)[0].negated:
                claims.append(tally(self.around(k), self.graph.things[k].quantity))
        return all_of(claims)

    def absences(self, root: int) -> list[p.Truth]:
        """What "only", "alone" and "empty" rule out."""
        found: list[p.Truth] = []
        wanted = [self.described(k) for k, thing in self.graph.things.items() if not thing.negated]
        for k in self._below(root):
            thing = self.graph.things[k]
            if thing.only or thing.alone:
                peers = p.Union(BEINGS, p.every(thing.kind)) if thing.kind in ("vehicle", "food") else BEINGS
                found.append(p.Not(p.Exist(p.Exclude(peers, reduce(p.Union, wanted or [self.described(k)])))))
            if thing.alone and not thing.plural and not thing.quantity:
                found.append(p.AtMost(p.every(thing.noun), 1))
            for modifier in thing.modifiers:
                if _is_deserted(thing, modifier):
                    # "A man in an empty room" rules out other people only.
                    named = [
                        self.described(j)
                        for j, each in self.graph.things.items()
                        if each.kind == "person" and not each.negated
                    ]
                    people = p.Exist(
                        p.Exclude(p.every("person"), reduce(p.Union, named)) if named else p.every("person")
                    )
                    found.append(people if modifier.negated else p.Not(people))
        return found

    def is_strict(self, root: int) -> bool:
        """Whether a clause asks for what a whole-photo vector cannot see, and must not be allowed to blur."""
        below = self._below(root)
        things, edges = [self.graph.things[k] for k in below], [e for e in self.graph.edges if e.child in below]
        modifiers = [modifier for thing in things for modifier in thing.modifiers]
        # "In the background" is said loosely, and so is "above" in a longer description; left and right never are.
        terse = len(things) <= 2
        places = [
            place
            for place in meanings("places").values()
            if place.endswith(tuple(SIDES)) or (terse and "ground" not in place)
        ]
        return (
            any(
                t.negated or t.superlative or (t.quantity and (t.quantity.stated or t.quantity.most == 0))
                for t in things
            )
            or any(m.negated or m.options[0] in (*places, *SIDES) for m in modifiers)
            or any(e.negated or e.relation.endswith(NEVER_LOOSE) or (terse and e.relation in DIRECTIONS) for e in edges)
        )

    def _different_objects(self, roots: list[int]) -> list[p.Related]:
        """In "a man and a woman" one person cannot be both."""
        plain = [k for k in roots if not (self.graph.things[k].negated or self.graph.things[k].quantity)]
        classes = {k: lexicon.noun_entry(self.graph.things[k].noun).classes for k in plain}
        pairs = [(a, b) for a, b in pairwise(plain) if set(classes[a]) & set(classes[b])]
        return [p.Related(self.objects(a), p.BESIDES, self.objects(b)) for a, b in pairs]

    def truth(self, wording: str, styles: Sequence[Style] = ()) -> p.Truth | None:
        """The whole graph, in these styles. Its loose clauses are weighed together with `wording`, their own words."""
        groups: dict[int, list[int]] = {}
        for root in self.graph.roots:
            groups.setdefault(self.graph.alternative_to.get(root, root), []).append(root)
        loose = [style.truth for style in styles if not style.negated]
        strict = [style.truth for style in styles if style.negated]
        for roots in groups.values():
            claims = [p.Not(self.claim(k)) if self.graph.things[k].negated else self.claim(k) for k in roots]
            if len(roots) > 1:
                strict.append(any_of([all_of([c, *self.absences(k)]) for c, k in zip(claims, roots, strict=True)]))
                continue
            (strict if self.is_strict(roots[0]) else loose).append(claims[0])
            strict += [] if self.graph.things[roots[0]].negated else self.absences(roots[0])
        single = [roots[0] for roots in groups.values() if len(roots) == 1]
        apart = self._different_objects([k for k in single if not self.is_strict(k)])
        # Each of those says that both things are there, and saying it twice would count every doubt twice.
        said = {p.Exist(end) for pair in apart for end in (pair.subjects, pair.objects)}
        loose = [*(truth for truth in loose if truth not in said), *map(p.Exist, apart)]
        if strict:  # In "anything that is not a dog" the "anything" asks for nothing.
            loose = [truth for truth in loose if truth != p.Exist(p.Scene())]
        if loose:
            body = all_of(loose)
            terms = sum(isinstance(node, p.Filter | p.Photo | p.Related) for node in body.walk())
            strict.insert(0, p.Depicts(wording, body) if wording and terms > 1 else body)
        return all_of(strict) if strict else None


def relation(edge: Edge, from_child: bool = False) -> p.Relation:
    return p.Inverse(edge.relation) if edge.inverse != from_child else edge.relation
