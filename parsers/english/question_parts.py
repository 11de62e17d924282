"""The sets and queries that the parts of a question stand for. The rules of `questions` are built from these."""

import re
from collections.abc import Iterator
from functools import reduce

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.passage import Passage, Token
from nscl_nl.parsers.english.readings import graphs, objects_of
from nscl_nl.parsers.english.statements import ATTRIBUTES, Compiler
from nscl_nl.parsers.english.words import TaggedWord, read_words
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.tables import meanings

Candidates = Iterator[tuple[p.Program, str]]  # each with a name for what sets it apart from the rule's others
THIS = r"(?:this|that|these|those|it|they|here|there|shown|pictured)"


def gap_for(noun: str) -> Passage:
    """What stands for the thing asked about: "what" is any thing, and "who" a person."""
    return Passage((Token("a", "DT"), Token(noun, "NN")))


def phrase_objects(phrase: Passage) -> p.Objects | None:
    return objects_of(read_words(phrase))


def likely_sets(statement: list[TaggedWord], gap: str = "", of_photos: bool = True) -> Iterator[tuple[p.Objects, str]]:
    """The set for the statement's first noun, or for the noun `gap`, under each likely attachment."""
    for rank, (_, graph) in enumerate(graphs(statement, of_photos)[1][:2]):
        named = [k for k, thing in graph.things.items() if thing.noun == gap] if gap else graph.roots[:1]
        if named:
            compiler, focus = Compiler(graph), named[-1]
            full, bare = compiler.around(focus), compiler.described(focus)
            alternatives = [k for k, first in graph.alternative_to.items() if first == focus and k in graph.roots]
            joined = [k for k, first in graph.joined_to.items() if first == focus and k in graph.roots]
            for other in alternatives + joined:
                full = p.Union(full, compiler.objects(other))  # "how many cats and dogs"
            yield full, f"attachment {rank}"
            # "The man's jacket" may do better as "the jacket", but not where boxes can judge the relation.
            judged = all(lexicon.noun_entry(thing.noun).link for thing in graph.things.values())
            strict = compiler.is_strict(graph.subject_of(focus)) and graph.edges
            if not (rank or judged or strict or bare in (full, p.Scene())):
                yield bare, "noun alone"


def ordering(word: str) -> str | None:
    """The ordering that "bigger" or "biggest" stands for."""
    return meanings("superlatives").get(re.sub("er$", "est", word))


def last_noun(tokens: tuple[Token, ...]) -> str:
    return tokens[-1].name or lexicon.singular(Passage(tokens).text)


def attribute_named(word: str) -> str:
    return ATTRIBUTES.get(lexicon.singular(word), lexicon.singular(word))


def queries(statement: Passage, attribute: str, gap: str = "") -> Candidates:
    # Without a verb between them, "left wearing" would be read as one noun.
    if parts := statement.match(r"(?P<subject>.+ the (?:left|right)) (?P<rest>\w+ing .+)"):
        statement = parts["subject"] + Passage((Token("is", "VBZ"),)) + parts["rest"]
    if not statement or statement.match(THIS):
        yield p.QueryPhoto(attribute), "photo"
    else:
        yield from (
            (p.Query(p.Unique(objects), attribute), how) for objects, how in likely_sets(read_words(statement), gap)
        )


def any_kind(phrases: Passage) -> p.Objects | None:
    """The things of any of several kinds: "either small cylinders or red things"."""
    kinds = [phrase_objects(phrase) for phrase in phrases.without("^either ").split(r"(?: ?,)? or | ?, ")]
    return reduce(p.Union, filter(None, kinds)) if all(kinds) else None
