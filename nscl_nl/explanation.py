"""Why a program gave its result on one photo: the objects that it bound, and each step's probability."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from nscl_nl.evidence.sources import marks_on
from nscl_nl.executor import Execution
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import as_shown, in_words, things
from nscl_nl.scene import Box

MEMBER = 0.35  # A region likelier than this is shown as a member of a set.
EVEN = 0.5
UNSURE = 0.05  # A set whose best region is between this and `MEMBER` is neither found nor ruled out.
PLACED = math.log(0.3)  # A region with less than this share of the whole photo's probability is not where the thing is.
MISSING = 0.03  # A referent less likely than this is missing.
UNSEEN = 0.01  # The same for a thing beyond the detector's classes, which is easier to overlook.
BOXED = 0.2  # Such a thing gets a box from this probability on. Its likeliest region may be sky if it is not there.
AMBIGUOUS = 0.75  # A referent is ambiguous when a second detected object is at least this likely.
RELATED = -15.0  # Below this log-probability, a relation has no pair at all.


@dataclass(frozen=True)
class Found:
    label: str
    box: Box
    score: float


@dataclass(frozen=True)
class Arrow:
    subject: Box
    relation: str
    object: Box


@dataclass(frozen=True)
class Opinion:
    """What one source, alone, holds to be the result of a step."""

    source: str
    result: str
    probability: float


@dataclass(frozen=True)
class Step:
    operation: str
    text: str
    probability: float | None  # that the truth holds, or that the set has a member
    result: str
    objects: tuple[Found, ...] = ()
    source: str = ""  # in an answer's trace, the evidence that decided the step
    opinions: tuple[Opinion, ...] = ()

    @property
    def sources_line(self) -> str:
        """Where the result came from, and what any other source said."""
        if len(self.opinions) < 2:
            return self.source
        return "; ".join(f"{each.source}: {each.result} ({each.probability:.2f})" for each in self.opinions)


class Explanation:
    """For the scene at `at` in an execution's batch."""

    def __init__(self, run: Execution, at: int = 0) -> None:
        self.run, self.at, self.scene = run, at, run.batch.scenes[at]

    def _side(self, node: p.Node, region: int) -> p.Node:
        """Of a union, the side that a region belongs to."""
        while isinstance(node, p.Union):
            node = max(node.first, node.second, key=lambda side: float(self.run(side)[self.at, region]))
        return node

    def _label(self, region: int) -> str:
        detected = 0 < region <= self.scene.detections
        return self.run.batch.labels[self.scene.class_ids[region - 1, 0]] if detected else "region"

    def _found(self, node: p.Node, region: int) -> Found:
        node = self._side(node, region)
        label = as_shown(p.head_noun(node) or self._label(region))
        return Found(label, self.scene.pixels(region), round(float(self.run(node)[self.at, region].exp()), 4))

    def _best(self, node: p.Objects | p.Object) -> int:
        values = self.run(node)[self.at]
        region = int(values[1:].argmax()) + 1 if len(values) > 1 else 0
        return region if values[region] > values[0] + PLACED else 0

    def _members(self, node: p.Objects) -> list[int]:
        chances = self.run.countable(node)[self.at].exp()
        return (chances > MEMBER).nonzero()[:, 0].tolist()

    def likeliest(self, node: p.Objects, number: int, faintest: float) -> tuple[Found, ...]:
        """At most `number` of a set's detected members, each likelier than `faintest`."""
        chances = self.run.countable(node)[self.at].exp()
        regions = chances.argsort(descending=True, stable=True)[:number].tolist()
        return tuple(self._found(node, region) for region in regions if chances[region] > faintest)

    def best_named(self, node: p.Objects, noun: str) -> tuple[Found, ...]:
        """The member of a set that is a `noun`, if any region is one. A detected object is preferred to a segment."""
        named = p.every(noun)
        is_detected = self.run.concepts.can_count(noun, self.run.batch.labels)
        fits = (self.run.countable(named) if is_detected else self.run.located(named))[self.at]
        region = int((fits + self.run(node)[self.at]).masked_fill(fits.exp() <= MEMBER, -math.inf).argmax())
        return (self._found(named, region),) if region else ()

    def _is_counted(self, node: p.Node) -> bool:
        """A thing that is not detected one by one fits many regions at once: 24 of them may be "wine"."""
        noun = p.head_noun(node)
        return not noun or self.run.concepts.can_count(noun, self.run.batch.labels)

    def _faintest(self, noun: str | None) -> float:
        return MISSING if noun and self.run.concepts.can_count(noun, self.run.batch.labels) else UNSEEN

    def _if_there(self, node: p.Node, region: int) -> Iterator[Found]:
        """Nothing for a region that is not the set's noun: in a near miss, the likeliest giraffe may be a person."""
        side = self._side(node, region)
        if noun := p.head_noun(side):
            is_detected = self.run.concepts.can_count(noun, self.run.batch.labels)
            if self.run(p.every(noun))[self.at, region].exp() < (MISSING if is_detected else BOXED):
                return
        yield self._found(side, region)

    def _bound(self, node: p.Node, region: int) -> Iterator[Found | Arrow]:
        """The partners that put `region` in the set."""
        match node:
            case p.Related(_, relation, other) | p.Relate(other, relation):
                partner = int(self.run.partners[node][self.at, region])
                if self.run(node)[self.at, region] > RELATED:
                    partner = partner or self._best(other)
                    yield from self._if_there(other, partner)
                    ends = self.scene.pixels(region), self.scene.pixels(partner)
                    if isinstance(relation, p.Inverse):
                        yield Arrow(ends[1], relation.relation, ends[0])
                    elif relation != p.BESIDES:
                        name = relation if isinstance(relation, str) else f"same {relation.attribute}"
                        yield Arrow(ends[0], name, ends[1])
                    yield from self._bound(other, partner)
                if isinstance(node, p.Related):
                    yield from self._bound(node.subjects, region)
            case p.Union():
                yield from self._bound(self._side(node, region), region)
            case p.Intersection(first, second):
                yield from (*self._bound(first, region), *self._bound(second, region))
            case p.Marked(inner, truth):
                yield from (*self._bound(inner, region), *self._evidence(truth))
            case p.Filter(inner) | p.Exclude(inner) | p.FilterMost(inner) | p.Unique(inner):
                yield from self._bound(inner, region)

    def _marks(self, fact: p.Fact) -> tuple[Found, ...]:
        """The boxes that a source gives for a fact that holds."""
        if self.run(fact)[self.at].exp() <= MEMBER:
            return ()
        marks = marks_on(fact, self.scene)
        return tuple(Found(label, self.scene.in_pixels(box), round(float(score), 4)) for label, box, score in marks)

    def _evidence(self, node: p.Node) -> Iterator[Found | Arrow]:
        match node:
            case p.Exist(p.Scene()) | p.Not():
                return
            case p.Fact():
                yield from self._marks(node)
                return
            case p.Exist(objects) | p.Unique(objects):
                regions = [self._best(objects)]
            case p.Tally(objects, _) | p.Count(objects):
                regions = self._members(objects)
            case p.Or(first, second) | p.Weighed(_, first, second):
                best, other = sorted((first, second), key=lambda side: -float(self.run(side)[self.at]))
                yield from self._evidence(best)
                if p.facts_in(best) and self.run(other)[self.at].exp() > MEMBER:  # A tagged dog still gets its box.
                    yield from self._evidence(other)
                return
            case _:
                for part in node.arguments:
                    if isinstance(part, p.Node) and not isinstance(part, p.Objects):
                        yield from self._evidence(part)
                return
        for region in regions:
            shown = region or self._best(objects)
            yield from self._if_there(objects, shown)
            yield from self._bound(objects, shown)

    def evidence(self, program: p.Node) -> tuple[tuple[Found, ...], tuple[Arrow, ...]]:
        self.run(program)
        items = list(self._evidence(program))
        objects = {(item.label, item.box): item for item in reversed(items) if isinstance(item, Found)}
        shown = {box for _, box in objects}
        arrows = [item for item in items if isinstance(item, Arrow) and {item.subject, item.object} <= shown]
        return tuple(reversed(objects.values())), tuple(dict.fromkeys(arrows))

    def instances(self, program: p.Node) -> tuple[Found, ...]:
        """Every box of each noun that a program names, whether or not it takes part in the match."""
        self.run(program)
        named = dict.fromkeys(n for n in program.walk() if isinstance(n, p.Filter) and n.objects == p.Scene())
        found = [self._instance(node, region) for node in named for region in self._regions_of(node)]
        return tuple({(each.label, each.box): each for each in found}.values())

    def _regions_of(self, node: p.Filter) -> list[int]:
        """A thing that is not detected one by one has at most its likeliest region, and never the whole photo."""
        if self.run.concepts.can_count(node.concept, self.run.batch.labels):
            return self._members(node)
        region = self._best(node)
        return [region] if region and self.run(node)[self.at, region].exp() > MEMBER else []

    def _instance(self, node: p.Filter, region: int) -> Found:
        """A "sofa" or an "animal" takes the detector's name for its box. A "puppy" says more than that does."""
        found, entry, detected = self._found(node, region), lexicon.noun_entry(node.concept), self._label(region)
        return replace(found, label=detected) if entry.link != "narrower" and detected in entry.classes else found

    def referent_problem(self, node: p.Unique) -> str:
        """One of "missing", "ambiguous" and the empty string."""
        if self.run(node.objects)[self.at].max().exp() < self._faintest(p.head_noun(node)):
            return "missing"
        second = self.run.countable(node.objects)[self.at].sort().values[-2:-1].exp()
        are_several = node.objects != p.Scene() and self._is_counted(node) and bool((second > AMBIGUOUS).any())
        return "ambiguous" if are_several else ""

    def _step(self, node: p.Node) -> Step:
        value, name, text = self.run(node)[self.at], type(node).__name__, in_words(node)
        if isinstance(node, p.Objects):
            chance, is_counted = float(value.max().exp()), self._is_counted(node)
            shown = self._members(node) if is_counted else []
            if not shown and chance > MEMBER:
                shown = [self._best(node)]
            result = f"{len(shown)} found" if is_counted or not shown else "found"
            result = "unsure" if not shown and chance > UNSURE else result
            return Step(name, text, chance, result, tuple(self._found(node, region) for region in shown))
        if isinstance(node, p.Unique):
            problem, region = self.referent_problem(node), self._best(node)
            chance = float(value[region].exp())
            if problem == "missing":
                return Step(name, text, chance, f"no {things(node)} found")
            result = "ambiguous: there are several" if problem else "found"
            return Step(name, text, chance, result, (self._found(node.objects, region),))
        if isinstance(node, p.Word):
            return Step(name, text, float(value.max().exp()), self.run.words(node)[int(value.argmax())])
        if isinstance(node, p.Number):
            return Step(name, text, None, f"about {float(value):.1f}")
        if isinstance(node, p.Depicts):
            text = f"weighed with the look of the whole photo: \u201c{node.phrase}\u201d"
        marks = self._marks(node) if isinstance(node, p.Fact) else ()
        return Step(name, text, float(value.exp()), "yes" if value.exp() >= EVEN else "no", marks)

    def steps_by_node(self, program: p.Node) -> dict[p.Node, Step]:
        """In the order in which they ran. A `Depicts` that only passed its truth on is no step."""
        self.run(program)
        idle = [n for n in program.walk() if isinstance(n, p.Depicts) and self.run(n) is self.run(n.truth)]
        nodes = set(program.walk()) - {p.Scene(), *idle}
        return {node: self._step(node) for node in list(self.run.values) if node in nodes}

    def steps(self, program: p.Node) -> tuple[Step, ...]:
        return tuple(self.steps_by_node(program).values())
