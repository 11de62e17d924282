"""Programs in plain words, to show people how a text was read."""

import calendar
from collections.abc import Sequence
from datetime import date

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p

PLURALS = {"person": "people", "man": "men", "woman": "women", "child": "children", "knife": "knives", "mouse": "mice",
           "sheep": "sheep", "someone": "people", "foot": "feet"}  # fmt: skip


def plural(noun: str) -> str:
    front, _, last = noun.rpartition(" ")
    if last in PLURALS:
        last = PLURALS[last]
    elif last.endswith("y") and last[-2:-1] not in "aeou":
        last = last[:-1] + "ies"
    elif last.endswith(("ss", "us", "sh", "ch", "x")) or not last.endswith("s"):
        last += "es" if last.endswith(("s", "sh", "ch", "x")) else "s"
    return f"{front} {last}".strip()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def unused_note(words: Sequence[str]) -> list[str]:
    """The line that every interface shows for words that a program leaves out, if there are any."""
    return [f"Not used: {', '.join(words)}"] if words else []


def _relation(relation: p.Relation, other: str, many: bool) -> str:
    them = "them" if many else "it"
    match relation:
        case p.Same(attribute):
            return f"of the same {attribute} as {other}"
        case p.Inverse("having"):
            return f"of {other}"
        case p.Inverse(name):
            passive = lexicon.is_inflected(name) and not name.endswith("ing")
            return f"{name} by {other}" if passive else f"with {other} {name} {them}"
    return f"and, apart from {them}, {other}" if relation == p.BESIDES else f"{relation} {other}"


def _before_relation(subjects: p.Objects, many: bool) -> str:
    """An "and" shows that the next relation is the subject's too, and not that of the last thing named."""
    return things(subjects, many) + (" and" if isinstance(subjects, p.Related) else "")


def things(node: p.Node, many: bool = False) -> str:
    """A set or an object, with no article."""
    match node:
        case p.Filter(p.Scene(), noun):
            return plural(noun) if many else noun
        case p.Filter(objects, word):
            after = " " in word and not lexicon.is_colour(word.split()[-1])
            return f"{things(objects, many)} {word}" if after else f"{word} {things(objects, many)}"
        case p.Related(subjects, relation, objects):
            return f"{_before_relation(subjects, many)} {_relation(relation, one(objects), many)}"
        case p.Relate(anchor, relation):
            return f"{things(p.Scene(), many)} {_relation(relation, 'the ' + things(anchor), many)}"
        case p.AERelate(anchor, attribute):
            return things(p.Relate(anchor, p.Same(attribute)), many)
        case p.Intersection(first, second):
            return f"{things(first, many)} that is also {one(second)}"
        case p.Union(first, second):
            return f"{things(first, many)} or {things(second, many)}"
        case p.Exclude(objects, p.Filter(inner, word)) if inner == p.every(p.head_noun(objects) or "thing"):
            return f"{things(objects, many)} that {'are' if many else 'is'} not {word}"
        case p.Exclude(objects, p.Related(_, p.Inverse(name), others)) if not lexicon.is_inflected(name):
            return f"{_before_relation(objects, many)} {_relation(p.Inverse(name), 'no ' + things(others), many)}"
        case p.Exclude(objects, p.Related(_, relation, others)):
            return f"{_before_relation(objects, many)} not {_relation(relation, one(others), many)}"
        case p.Exclude(objects, unwanted):
            return f"{things(objects, many)} other than {one(unwanted)}"
        case p.FilterMost(objects, superlative):
            return f"{superlative} {things(objects, many)}"
        case p.Unique(objects):
            return things(objects, many)
    return "things" if many else "thing"


def one(node: p.Node) -> str:
    phrase, noun = things(node), p.head_noun(node) or ""
    if noun in ("someone", "somebody", "anyone") or (noun.endswith("s") and plural(noun) == noun):
        return phrase
    return f"{'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"


def in_words(node: p.Node) -> str:
    match node:
        case p.Exist(p.Scene()):
            return "any photo"
        case p.Exist(objects):
            return one(objects)
        case p.Not(p.Exist(objects)):
            return f"no {things(objects)} in the photo"
        case p.Not(truth):
            return f"not ({in_words(truth)})"
        case p.And(first, second):
            return f"{in_words(first)}; and {in_words(second)}"
        case p.Or(first, second):
            return f"({in_words(first)} or {in_words(second)})"
        case p.Tally(objects, number):
            bound = {p.Exactly: "exactly", p.AtLeast: "at least", p.AtMost: "at most"}[type(node)]
            return f"{bound} {number} {things(objects, number != 1)}"
        case p.Comparison(p.Count(first), p.Count(second)):
            form = {p.CGreaterThan: "more {} than {}", p.CLessThan: "fewer {} than {}", p.CEqual: "as many {} as {}"}
            return form[type(node)].format(things(first, True), things(second, True))
        case p.Photo(phrase):
            return f"looks like \u201c{phrase}\u201d"
        case p.Depicts(_, truth):
            return in_words(truth)
        case p.Weighed(_, first, second):
            return f"{in_words(first)} (or perhaps: {in_words(second)})"
        case p.Unknown(word):
            return f"\u201c{word}\u201d"
        case p.Fact(_, claim):
            return claim
        case p.Taken(first, last):
            if last == str(date.max):
                return f"taken from {first} on"
            spans = {str(date.min): f"taken up to {last}", last: f"taken on {last}"}
            return spans.get(first, f"taken from {first} to {last}")
        case p.TakenInMonth(month):
            return f"taken in any {calendar.month_name[month]}"
        case p.Count(objects):
            return f"the number of {things(objects, True)}"
        case p.Query(subject, attribute):
            return f"the {attribute} of the {things(subject)}"
        case p.QueryPhoto(attribute):
            return f"the {attribute} in the photo"
        case p.Choose(subject, first, second):
            return f"whether the {things(subject)} is {first} or {second}"
        case p.BelongTo(member, objects):
            return f"the {things(member)} is {one(objects)}"
        case p.AEQuery(first, second, attribute):
            return f"the {things(first)} and the {things(second)} have the same {attribute}"
        case p.Unique(objects):
            return f"the {things(objects)}"
    return things(node, True)
