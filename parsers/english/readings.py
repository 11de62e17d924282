"""A search as typed, to its candidate programs."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.aboard import split_aboard
from nscl_nl.parsers.english.alternatives import NO_THINGS, TakeFacts, either_fact, split_at_or, with_subject
from nscl_nl.parsers.english.attachment import Sentence, attachments, check_size
from nscl_nl.parsers.english.coverage import unused_words
from nscl_nl.parsers.english.dates import split_dates
from nscl_nl.parsers.english.graph import Graph, build_graph
from nscl_nl.parsers.english.keywords import LIKELY, Keywords, part_keywords
from nscl_nl.parsers.english.links import DESCRIBING
from nscl_nl.parsers.english.mentions import find_mentions
from nscl_nl.parsers.english.passage import Passage
from nscl_nl.parsers.english.ranker import shipped
from nscl_nl.parsers.english.spelling import PHOTOS, with_plain_denials
from nscl_nl.parsers.english.statements import ATTRIBUTES, Compiler, all_of
from nscl_nl.parsers.english.styles import Style, split_styles
from nscl_nl.parsers.english.words import TaggedWord, read_words
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program, read_program
from nscl_nl.parsers.language.wording import conjuncts
from nscl_nl.parsers.parser import FactRule, Reading

REQUEST = re.compile(
    r"^(?:(?:please|pls|plz) |(?:can|could|would) (?:you|u) (?:please )?)?"
    r"(?:(?:show|find|get|give|bring|fetch) (?:me|us)"
    r"|(?:find|show|list|display|get)(?= (?:an?|all|any|the|my|some|every|\w+s)\b)"
    r"|find|(?:search|look) for|(?:i'm |im |i am )?(?:looking|searching) for"
    r"|i(?: want| wanna| need|'d like| would like)(?:(?: to)? (?:see|find))?"
    r"|do (?:i|we|you) have|(?:have (?:i|we|you) )?got(?= any)|are there|is there"
    r"|(?:the|that) (?:ones? (?:with|of|where)|time(?: when)?(?= (?:i|we) ))) "
)
PHOTOS_OF = re.compile(
    rf"^(?:(?:all|any|some|every|of|the|my|our|an?|this is|which) )*{PHOTOS} "
    r"(?:of|showing|shows?|that shows?|where|in which) (?=.)"
)
LOOSE_ENDS = re.compile(r"^(?:and|but|of) |,? (?:and|but)$")  # what joined a fact to the rest
ANY_PHOTO = p.Exist(p.Scene())
DOUBTFUL = 0.05  # a reading less likely than this, against the best, is not worth showing
MOST_WEIGHED_RELATIONS = 2  # in a longer description one attachment changes little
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
                others = [statement_readings(other)[0].program for other in clauses[:k] + clauses[k + 1 :] if other]
                truths = [other for other in others if isinstance(other, p.Truth)]
                return all_of([*truths, build(first, second, found["word"].text)])
    return None


def _loose_wording(typed: str, sentence: Sentence, compiler: Compiler) -> str:
    """The words of the clauses that are not strict. A text vector cannot negate: "no dog" lies close to "dog"."""
    graph, kept = compiler.graph, list[TaggedWord]()
    for k, mention in enumerate(sentence.mentions):
        root = graph.subject_of(max([0, *(j for j in graph.things if j <= k)]))
        either = root in graph.alternative_to or root in graph.alternative_to.values()
        if root not in graph.things or not (compiler.is_strict(root) or either):
            start = sentence.mentions[k - 1].end if k else 0
            kept += sentence.words[start : mention.end if k + 1 < len(sentence.mentions) else None]
    if all(word.role in ("noun", "comma") for word in kept) and typed == " ".join(word.text for word in sentence.words):
        return ""  # "dog, frisbee, park" is a list, and describes no scene
    if len(kept) == len(sentence.words):
        return typed
    return " ".join(word.text for word in kept if word.role not in ("negation", "absence", "comma"))


def _nounless(words: list[TaggedWord], typed: str, styles: Sequence[Style]) -> p.Truth:
    """As in "smiling", "not smiling", or what is left of "smiling, at night"."""
    truths = [style.truth for style in styles]
    if styles and not any(word.role in DESCRIBING for word in words):
        return all_of(truths)
    negations = sum(word.role == "negation" for word in words)
    rest = " ".join(word.text for word in words if word.role not in ("negation", "auxiliary"))
    return all_of([p.Not(p.Photo(rest)) if negations % 2 and rest else p.Photo(typed), *truths])


def _clause_readings(
    words: list[TaggedWord], typed: str, styles: Sequence[Style] = (), of_photos: bool = True
) -> list[Reading]:
    """One reading for each likely attachment. `typed` is the clause as it was typed, with its styles."""
    sentence, found = graphs(words, of_photos)
    if not found:
        truth = _nounless(words, typed, styles)
        return [Reading(truth, unused=unused_words(words, truth) if styles else ())]
    readings = []
    for score, graph in found:
        compiler = Compiler(graph)
        truth = compiler.truth(_loose_wording(typed, sentence, compiler), styles) or ANY_PHOTO
        readings.append(Reading(truth, math.exp(score), tuple(graph.triples()), unused_words(words, truth)))
    return readings


def statement_readings(passage: Passage, of_photos: bool = True) -> list[Reading]:
    if compared := comparison(passage):
        return [Reading(compared)]
    return _clause_readings(read_words(passage), passage.text, of_photos=of_photos)


def _keywords_reading(keywords: Keywords, styles: Sequence[Style]) -> Reading:
    parts = [_clause_readings(words, " ".join(word.text for word in words))[0] for words in keywords]
    truths = [truth for part in parts for truth in conjuncts(part.program)]
    return Reading(
        all_of([*truths, *(style.truth for style in styles)]),
        triples=tuple(triple for part in parts for triple in part.triples),
        unused=tuple(word for part in parts for word in part.unused),
    )


def _search_readings(passage: Passage) -> list[Reading]:
    rest, affirmed, styles = split_styles(passage)
    if compared := comparison(rest):
        return [Reading(all_of([compared, *(style.truth for style in styles)]))]
    readings = []
    for probability, keywords in part_keywords(read_words(rest.without(PHOTOS_OF.pattern))):
        check_size(sum(len(find_mentions(words)) for words in keywords))
        if len(keywords) == 1:
            found = ranked(_clause_readings(keywords[0], affirmed.text, styles))
        else:
            found = [_keywords_reading(keywords, styles)]
        readings += [replace(reading, probability=probability * reading.probability) for reading in found]
    return readings


def _is_worth_weighing(truth: p.Truth) -> bool:
    """A second reading doubles a search's work. For attachments it pays only where boxes can tell the two apart."""
    relations = sum(isinstance(node, p.Related) for node in truth.walk())
    nouns = [node.concept for node in truth.walk() if isinstance(node, p.Filter) and node.objects == p.Scene()]
    are_detected = all(lexicon.noun_entry(noun).link for noun in nouns)
    return relations <= 1 or (relations <= MOST_WEIGHED_RELATIONS and are_detected)


def _weighed(readings: list[Reading]) -> list[Reading]:
    """The best two readings as one, if the second is likely too. What both ask for stays outside the mixture."""
    if len(readings) == 1 or readings[1].probability < LIKELY:
        return readings
    best, second = readings[:2]
    ours, theirs = conjuncts(best.program), conjuncts(second.program)
    only_ours, only_theirs = [t for t in ours if t not in theirs], [t for t in theirs if t not in ours]
    if not (only_ours and only_theirs and _is_worth_weighing(all_of(only_ours))):
        return readings
    total = best.probability + second.probability
    mixture = p.Weighed(round(100 * best.probability / total), all_of(only_ours), all_of(only_theirs))
    program = all_of([mixture, *(truth for truth in ours if truth in theirs)])
    return [replace(best, program=program, probability=total), *readings[2:]]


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


def _or_aboard(reading: Reading, passage: Passage) -> Reading:
    """With the other way in which "a dog in a car" can be true. A denial or a number stays with the boxes."""
    aboard = split_aboard(passage)
    if not aboard or any(isinstance(node, p.Not | p.Tally | p.Comparison) for node in reading.program.walk()):
        return reading
    rest, inside = aboard
    passengers = ranked(_search_readings(rest))[0].program if rest else ANY_PHOTO
    if passengers == ANY_PHOTO:  # "on the plane"
        return replace(reading, program=inside)
    return replace(reading, program=p.Or(all_of(conjuncts(reading.program)), all_of([*conjuncts(passengers), inside])))


def _request_readings(request: str, take: TakeFacts, names: Sequence[str]) -> list[Reading]:
    sides = split_at_or(request, take)
    taken = either_fact(*sides, take) if sides else take(request)
    if sides and not taken:
        first, second = (_request_readings(side, take, names)[0] for side in (sides[0], with_subject(*sides, take)))
        either = p.Or(all_of(conjuncts(first.program)), all_of(conjuncts(second.program)))
        return [Reading(either, triples=first.triples + second.triples, unused=first.unused + second.unused)]
    assert taken
    rest, facts = PHOTOS_OF.sub("", taken[0]).strip(" ,"), taken[1]
    if facts:
        rest = LOOSE_ENDS.sub("", rest)
    if not rest or (facts and NO_THINGS.fullmatch(rest)):  # "photos", "my photos from 2019"
        return [Reading(all_of(facts) if facts else ANY_PHOTO)]
    passage = Passage.parse(rest, names)
    readings = [_or_aboard(reading, passage) for reading in _weighed(ranked(_search_readings(passage)))]
    return [replace(reading, program=all_of([*conjuncts(reading.program), *facts])) for reading in readings]


def read_search(
    text: str, today: date | None = None, rules: Sequence[FactRule] = (split_dates,), names: Sequence[str] = ()
) -> list[Reading]:
    """The readings of a search, best first. The text may also be a program."""
    if looks_like_program(text):
        program = read_program(text)
        if not isinstance(program, p.Truth):
            raise UserError("A search must be true or false of a photo; use Exist(...), Exactly(...) or the like")
        return [Reading(program)]
    request = with_plain_denials(REQUEST.sub("", clean(text)).removesuffix(" please"), names)

    def take(words: str) -> tuple[str, list[p.Truth]]:
        facts: list[p.Truth] = []
        for rule in rules:
            words, found = rule(words, today or date.today())
            facts += found
        return words, facts

    return _request_readings(request, take, names)
