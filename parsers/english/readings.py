"""A search as typed, to its candidate programs."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from nscl_nl.errors import UserError
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.attachment import Sentence, attachments
from nscl_nl.parsers.english.coverage import unused_words
from nscl_nl.parsers.english.dates import split_dates
from nscl_nl.parsers.english.graph import Graph, build_graph
from nscl_nl.parsers.english.passage import Passage
from nscl_nl.parsers.english.ranker import shipped
from nscl_nl.parsers.english.statements import ATTRIBUTES, Compiler, all_of
from nscl_nl.parsers.english.words import TaggedWord, read_words
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program, read_program
from nscl_nl.parsers.parser import FactRule, Reading

PHOTOS = "(?:photo|photograph|picture|pic|image|shot|snap|snapshot)"
REQUEST = re.compile(
    r"^(?:please |(?:can|could|would) you (?:please )?)?"
    r"(?:(?:show|find|get|give|bring|fetch) (?:me|us)"
    r"|(?:find|show|list|display|get)(?= (?:an?|all|any|the|my|some|every|\w+s)\b)"
    r"|find|(?:search|look) for|(?:i'm |i am )?(?:looking|searching) for"
    r"|i(?: want| need|'d like| would like)(?: to (?:see|find))?"
    r"|do i have|are there|is there) "
)
PHOTOS_OF = re.compile(
    rf"^(?:(?:all|any|some|every|of|the|my|our|an?|this is|which) )*{PHOTOS}s? "
    r"(?:of|showing|shows?|that shows?|where|in which) (?=.)"
)
ANY_PHOTO = p.Exist(p.Scene())
DOUBTFUL = 0.05  # a reading less likely than this, against the best, is not worth showing
SAME = "|".join(ATTRIBUTES)


def graphs(words: list[TaggedWord], of_photos: bool = True) -> tuple[Sentence, list[tuple[float, Graph]]]:
    """The text's scene graphs with their log-probabilities, best first. There are none without a noun."""
    sentence = Sentence.of(words)
    ways = attachments(sentence, shipped("attachments")) if sentence.mentions else []
    likely = [(score, way) for score, way in ways if score > ways[0][0] + math.log(DOUBTFUL)]
    return sentence, [(score, build_graph(sentence, way, of_photos)) for score, way in likely]


def objects_of(words: list[TaggedWord]) -> p.Objects | None:
    """The set that a noun phrase stands for."""
    found = graphs(words)[1]
    graph = found[0][1] if found else None
    if graph is None or len(graph.roots) != 1 or graph.things[graph.roots[0]].negated:
        return None
    return Compiler(graph).objects(graph.roots[0])


def _more(first: p.Objects, second: p.Objects, word: str) -> p.Truth:
    return (p.CGreaterThan if word == "more" else p.CLessThan)(p.Count(first), p.Count(second))


def _as_many(first: p.Objects, second: p.Objects, _: str) -> p.Truth:
    return p.And(p.Exist(first), p.CEqual(p.Count(first), p.Count(second)))


def _alike(first: p.Objects, second: p.Objects, attribute: str) -> p.Truth:
    return p.Exist(p.Related(first, p.Same(ATTRIBUTES[attribute]), second))


def _unlike(first: p.Objects, second: p.Objects, attribute: str) -> p.Truth:
    return p.And(p.Exist(p.Related(first, p.BESIDES, second)), p.Not(_alike(first, second, attribute)))


_IS = r"(?: that| which)?(?: is| are| of| in| with| has| have| having)?"
COMPARISONS: tuple[tuple[str, Callable[[p.Objects, p.Objects, str], p.Truth]], ...] = (
    # "more cats than dogs"
    (r"(?P<word>more|fewer|less) (?!than)(?P<a>.+?) than (?P<b>.+)", _more),
    # "as many cats as dogs", "the same number of cats and dogs"
    (r"(?P<word>as many|(?:the same|an equal|equal) numbers? of) (?P<a>.+?) (?:as|and) (?P<b>.+)", _as_many),
    # "a cup that is not the same colour as the table", "a cup of a different colour from the table"
    (rf"(?P<a>.+?){_IS} (?:not (?:the )?same|a different) (?P<word>{SAME}) (?:as|from|than|to) (?P<b>.+)", _unlike),
    # "a cup the same colour as the table"
    (rf"(?P<a>.+?){_IS} (?:the )?same (?P<word>{SAME}) as (?P<b>.+)", _alike),
    # "a cat and a dog of the same colour", "two cars of different colours"
    (rf"(?:two |2 )?(?P<a>.+?)(?: and (?P<b>.+?))?{_IS} (?:not the same|different) (?P<word>{SAME})s?", _unlike),
    (rf"(?:two |2 )?(?P<a>.+?)(?: and (?P<b>.+?))?{_IS} (?:the )?same (?P<word>{SAME})", _alike),
)
AND_ALSO = r"(?: ,)? (?:(?:and|but|with) (?=more |fewer |as many |no )|(?=without ))"


def comparison(passage: Passage) -> p.Truth | None:
    """A comparison, alone or as one clause: "a beach with more kites than people but no dogs"."""
    clauses = passage.split(AND_ALSO)
    for pattern, build in COMPARISONS:
        for k, clause in enumerate(clauses):
            found = clause.without("^there (?:are|is) ").match(pattern)
            if not found:
                continue
            first, second = objects_of(read_words(found["a"])), objects_of(read_words(found.get("b") or found["a"]))
            if first and second:
                others = [next(statement_readings(other)).program for other in clauses[:k] + clauses[k + 1 :] if other]
                truths = [other for other in others if isinstance(other, p.Truth)]
                return all_of([*truths, build(first, second, found["word"].text)])
    return None


def _loose_wording(passage: Passage, sentence: Sentence, compiler: Compiler) -> str:
    """The words of the clauses that are not strict. A text vector cannot negate: "no dog" lies close to "dog"."""
    graph, kept = compiler.graph, list[TaggedWord]()
    for k, mention in enumerate(sentence.mentions):
        root = graph.subject_of(max([0, *(j for j in graph.things if j <= k)]))
        either = root in graph.alternative_to or root in graph.alternative_to.values()
        if root not in graph.things or not (compiler.is_strict(root) or either):
            start = sentence.mentions[k - 1].end if k else 0
            kept += sentence.words[start : mention.end if k + 1 < len(sentence.mentions) else None]
    if len(kept) == len(sentence.words):
        return passage.text
    return " ".join(word.text for word in kept if word.role not in ("negation", "comma"))


def statement_readings(passage: Passage, of_photos: bool = True) -> Iterator[Reading]:
    if compared := comparison(passage):
        yield Reading(compared)
        return
    sentence, found = graphs(read_words(passage), of_photos)
    if not found:  # "blurry", "smiling", "not blurry"
        negations = sum(word.role == "negation" for word in sentence.words)
        rest = " ".join(word.text for word in sentence.words if word.role != "negation")
        yield Reading(p.Not(p.Photo(rest)) if negations % 2 and rest else p.Photo(passage.text))
    for score, graph in found:
        compiler = Compiler(graph)
        truth = compiler.truth(_loose_wording(passage, sentence, compiler)) or ANY_PHOTO
        yield Reading(truth, math.exp(score), tuple(graph.triples()), unused_words(sentence.words, truth))


def ranked(readings: list[Reading]) -> list[Reading]:
    """Equal programs merged, probabilities summing to one, best first."""
    merged: dict[p.Program, Reading] = {}
    for reading in readings:
        earlier = merged.get(reading.program)
        merged[reading.program] = (
            replace(earlier, probability=earlier.probability + reading.probability) if earlier else reading
        )
    total = sum(reading.probability for reading in merged.values())
    return sorted(
        (replace(r, probability=r.probability / total) for r in merged.values()), key=lambda r: -r.probability
    )


def read_search(
    text: str, today: date | None = None, rules: Sequence[FactRule] = (split_dates,), names: Sequence[str] = ()
) -> list[Reading]:
    """The readings of a search, best first. The text may also be a program."""
    if looks_like_program(text):
        program = read_program(text)
        if not isinstance(program, p.Truth):
            raise UserError("A search must be true or false of a photo; use Exist(...), Exactly(...) or the like")
        return [Reading(program)]
    request = REQUEST.sub("", clean(text)).removesuffix(" please")
    rest, dates = request, list[p.Truth]()
    for rule in rules:
        rest, facts = rule(rest, today or date.today())
        dates += facts
    rest = PHOTOS_OF.sub("", rest).strip(" ,")
    only_dates = dates and re.fullmatch(
        rf"(?:(?:all|any|the|my|our|of|taken|everything|anything|{PHOTOS}s?)\b|\W)*", rest
    )
    readings = [] if only_dates else list(statement_readings(Passage.parse(rest, names))) if rest else []
    if not readings:  # "photos", "my photos from 2019"
        return [Reading(all_of(dates) if dates else ANY_PHOTO)]
    return ranked([replace(r, program=all_of([r.program, *dates])) for r in readings if isinstance(r.program, p.Truth)])
