"""Why a search has no match: a filter, or the part of its program at which the matches run out."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nscl_nl.index import Hit, Results, Scope
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import in_words, one, things

if TYPE_CHECKING:
    from nscl_nl.index import Library

MOST_COUNTED = 50  # counting stops here, so that a large library answers as fast as a small one
NEAR_ENOUGH = 0.02  # a photo less likely than this to match is no near miss
Counter = Callable[[p.Truth, Scope], int]
Dated = p.Taken | p.TakenInMonth


@dataclass(frozen=True)
class Diagnosis:
    cause: str | None = None  # there is none to give for a search that asks for just one thing
    met: p.Truth | None = None  # the most of the search that some photos do match


@dataclass(frozen=True)
class Relaxed:
    """A truth or a set with one demand dropped."""

    node: Any
    failure: str  # what to say of the photos that meet all but that demand: "none on a beach"

    def inside(self, parent: p.Node, field: str) -> "Relaxed":
        return replace(self, node=replace(parent, **{field: self.node}))


def _quoted(node: p.Node) -> str:
    return f"\u201c{in_words(node) if isinstance(node, p.Truth) else one(node)}\u201d"


def _failure(part: p.Node) -> str:
    match part:
        case p.Taken() | p.TakenInMonth():
            return f"none was {in_words(part)}"
        case p.Not(p.Exist(objects)):
            return f"each also shows {one(objects)}"
        case p.Related(subjects, relation) if relation != p.BESIDES and things(part).startswith(things(subjects)):
            return "none " + things(part).removeprefix(things(subjects)).strip().removeprefix("and ")
    return f"none also matches {_quoted(part)}"


def _without_dates(node: p.Node) -> Relaxed | None:
    if isinstance(node, p.And):
        for field, part, other in (("second", node.second, node.first), ("first", node.first, node.second)):
            if isinstance(part, Dated):
                return Relaxed(other, _failure(part))
            if inner := _without_dates(part):
                return inner.inside(node, field)
    return None


def relaxed(node: p.Node) -> Relaxed | None:
    """The node less its last demand, dates first. Nothing under a negation is dropped, since that would ask more."""

    def within(field: str) -> Relaxed | None:
        return (inner := relaxed(getattr(node, field))) and inner.inside(node, field)

    match node:
        case p.And(first, second):
            if undated := _without_dates(node):
                return undated
            if isinstance(first, p.Not):  # the thing that is wanted says more than the one that is not
                return Relaxed(second, _failure(first))
            return within("second") or Relaxed(first, _failure(second))
        case p.Or() | p.Union() | p.Weighed():
            return within("second") or within("first")
        case p.Depicts(_, truth):  # its phrase names every part, so it goes with the first that is dropped
            return relaxed(truth)
        case p.Exactly(objects, number) | p.AtLeast(objects, number) if number:
            return Relaxed(p.Exist(objects), _failure(node))
        case p.Exist():
            return within("objects")
        case p.Related(subjects):
            return within("objects") or Relaxed(subjects, _failure(node))
        case p.Filter(objects) | p.Exclude(objects) | p.FilterMost(objects) | p.Intersection(objects):
            return None if objects == p.Scene() else Relaxed(objects, _failure(node))
    return None


def _photos_match(number: int) -> str:
    if number == 1:
        return "1 photo matches"
    return f"{number} photos match" if number < MOST_COUNTED else f"{MOST_COUNTED} or more photos match"


def _blame_a_filter(program: p.Truth, scope: Scope, count: Counter) -> str | None:
    if scope == Scope() or not (anywhere := count(program, Scope())):
        return None
    dates, where = "within the chosen dates", " and ".join(f"in {each}" for each in (scope.folder, scope.place) if each)
    if where and (scope.since or scope.until) and (there := count(program, replace(scope, since=None, until=None))):
        return f"{_photos_match(there)} {where}, but none {dates}."
    return f"{_photos_match(anywhere)}, but none {where or dates}."


def _blame_a_part(program: p.Truth, scope: Scope, count: Counter) -> Diagnosis:
    steps: list[Relaxed] = []
    while step := relaxed(steps[-1].node if steps else program):
        steps.append(step)
    if not steps:
        return Diagnosis()
    # Each step asks less than the one before, so a bisection finds the first that has a match.
    first = bisect_left(steps, True, key=lambda step: count(step.node, scope) > 0)
    if first == len(steps):
        where = "" if scope == Scope() else " within the filters"
        return Diagnosis(f"No photo{where} matches even {_quoted(steps[-1].node)}.")
    step = steps[first]
    return Diagnosis(f"{_photos_match(count(step.node, scope))} {_quoted(step.node)}, but {step.failure}.", step.node)


def diagnose(program: p.Truth, scope: Scope, count: Counter) -> Diagnosis:
    """For a program that has no match in `scope`."""
    count = cache(count)
    cause = _blame_a_filter(program, scope, count)
    return Diagnosis(cause) if cause else _blame_a_part(program, scope, count)


def closest(library: "Library", results: Results, scope: Scope, top: int) -> tuple[Results, str | None]:
    """For results with no match: the same with the closest photos as their hits, and the cause in a sentence."""
    program = results.program
    if not isinstance(program, p.Truth):
        return results, None

    def count(simpler: p.Truth, within: Scope) -> int:
        return len(library.search(str(simpler), top=MOST_COUNTED, scope=within, explain=False).hits)

    # An unknown word is the cause itself, and is named with the reading.
    has_unknown = any(isinstance(node, p.Unknown) for node in program.walk())
    diagnosis = Diagnosis() if has_unknown else diagnose(program, scope, count)
    hits = list(library.search(str(program), top=top, near=True, scope=scope).hits)
    if diagnosis.met:
        # The order of hopeless scores is noise, so the photos that meet most of the search come before those.
        hopeful, hopeless = ([hit for hit in hits if (hit.score >= NEAR_ENOUGH) == side] for side in (True, False))
        partial = [replace(hit, score=0.0) for hit in library.search(str(diagnosis.met), top=top, scope=scope).hits]
        by_path: dict[Path, Hit] = {}
        for hit in (*hopeful, *partial, *hopeless):
            by_path.setdefault(hit.path, hit)
        hits = list(by_path.values())
    return replace(results, hits=tuple(hits[:top])), diagnosis.cause
