"""Retrains the parser's two rankers on FACTUAL: `python -m nscl_nl.parsers.factual factual_train.csv.gz`."""

import csv
import gzip
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english import attachment
from nscl_nl.parsers.english.attachment import Sentence
from nscl_nl.parsers.english.passage import Passage
from nscl_nl.parsers.english.ranker_training import Example, fit
from nscl_nl.parsers.english.words import TaggedWord, listed_words, may_be_verb, verb_options, with_open_roles
from nscl_nl.parsers.tables import write_packed

VERB_RATE = 0.3
ATTACHMENT_RATE = 0.15  # Lower, since these labels are the noisier: they are inferred from the scene graphs.

Facts = list[list[str]]  # (subject, relation, object), (subject, "is", attribute) or (subject,)


def read_factual(path: Path) -> list[tuple[str, Facts]]:
    with gzip.open(path, "rt", encoding="utf-8-sig", newline="") as file:
        return [
            (
                row["caption"],
                [[part.strip() for part in fact.split(",")] for fact in re.findall(r"\(([^)]*)\)", row["scene_graph"])],
            )
            for row in csv.DictReader(file)
        ]


def head(phrase: str) -> str:
    return lexicon.singular((re.findall(r"[a-z]+", phrase) or ["?"])[-1])


def _verb_examples(words: list[TaggedWord], facts: Facts) -> Iterator[Example]:
    relations = [fact for fact in facts if len(fact) == 3 and fact[1] != "is"]
    names = " ".join([fact[0] for fact in facts] + [fact[2] for fact in relations]).split()
    verbs = {lexicon.verb_base(fact[1].split()[0]) for fact in relations if fact[1]}
    attributes = " ".join(fact[2] for fact in facts if fact[1:2] == ["is"] and len(fact) == 3).split()
    for at, word in enumerate(words):
        if not may_be_verb(word):
            continue
        before_noun = at + 1 < len(words) and words[at + 1].text in (*names, *attributes)
        inflected = lexicon.verb_base(word.text) != word.text and not word.text.endswith("s")
        if word.text in names or (word.text in attributes and (before_noun or not inflected)):
            yield verb_options(words, at), {0}
        elif lexicon.verb_base(word.text) in verbs or word.text in attributes or word.token.tag.startswith("VB"):
            yield verb_options(words, at), {1}


def _attachment_examples(sentence: Sentence, facts: Facts) -> Iterator[Example]:
    pairs = {(head(fact[0]), fact[1], head(fact[2])) for fact in facts if len(fact) == 3 and fact[1] != "is"}
    heads = [head(mention.noun) for mention in sentence.mentions]

    def hosts(thing: int) -> set[str]:
        """The earlier nouns that this one is related to."""
        return {a if b == heads[thing] else b for a, _, b in pairs if heads[thing] in (a, b)} & set(heads[:thing])

    for child in range(2, len(heads)):
        parents = attachment.parents(sentence, child)
        if sentence.link(child).relation:
            right = {k for k, parent in enumerate(parents) if heads[parent] in hosts(child)}
        else:  # the second of "rice and beans" shares the first one's relation
            right = {k for k, parent in enumerate(parents) if hosts(parent) == hosts(child)}
        if right and len(parents) > 1:
            yield attachment.options(sentence, child), right


def train(path: Path) -> None:
    rows = [(clean(caption), facts) for caption, facts in read_factual(path)]
    # People drop articles when they search, so every third caption is also seen without them.
    rows += [(bare, facts) for text, facts in rows[::3] if (bare := re.sub(r"\b(?:an?|the) ", "", text)) != text]
    read = [(listed_words(Passage.parse(text)), facts) for text, facts in rows]
    verbs = fit((example for words, facts in read for example in _verb_examples(words, facts)), VERB_RATE)
    sentences = [(Sentence.of(with_open_roles(words, verbs)), facts) for words, facts in read]
    examples = (example for sentence, facts in sentences for example in _attachment_examples(sentence, facts))
    write_packed("attachments", fit(examples, ATTACHMENT_RATE).weights)
    write_packed("verbs", verbs.weights)


if __name__ == "__main__":
    train(Path(sys.argv[1]))
