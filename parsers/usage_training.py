"""Rebuilds the tables that `usage` reads: `python -m nscl_nl.parsers.usage_training FILE...`.

A file holds COCO captions (.json), FACTUAL's captions (.csv.gz), or a sentence in each line's first column (.gz).
The lexicon alone finds the nouns, so that a hundred thousand sentences take seconds.
"""

import gzip
import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby, pairwise, permutations
from pathlib import Path

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.ranker_training import Example, fit
from nscl_nl.parsers.english.usage import compound_options, is_in_dictionary
from nscl_nl.parsers.english.words import is_function_word, is_listed_noun
from nscl_nl.parsers.factual import read_factual
from nscl_nl.parsers.tables import DATA, word_list, write_packed

Pair = tuple[str, str]

FEWEST_VERB_USES = 5
TRANSITIVE_SHARE = 0.4  # under half, since such a verb also takes particles: "holding up a cup"
VERB_LEAN = 3  # a word that is a verb this many times as often as a noun is not counted as a noun
RATE = 0.3
HEADER = "# Written by usage_training.py. "


def read_sentences(path: Path) -> list[str]:
    if path.suffix == ".json":
        return [caption["caption"] for caption in json.loads(path.read_text(encoding="utf-8"))["annotations"]]
    if path.name.endswith(".csv.gz"):
        return [caption for caption, _ in read_factual(path)]
    return [line.split("\t")[0] for line in gzip.decompress(path.read_bytes()).decode().splitlines()]


@cache
def _is_noun(word: str) -> bool:
    found, verb = lexicon.noun_entry(word), lexicon.verb_base(word)
    if not found.noun or is_function_word(word) or lexicon.is_modifier(word):
        return False
    return bool(found.link) or verb is None or lexicon.entry(verb).verb < VERB_LEAN * found.noun


def _words(sentence: str) -> list[str]:
    """The detector's names ("wine glass") are one word each, as they are to the parser."""
    words: list[str] = []
    for word in re.findall(r"'s|[a-z]+|[^\sa-z-]", sentence.lower()):
        if words and is_listed_noun(f"{words[-1]} {word}"):
            words[-1] += f" {word}"
        else:
            words.append(word)
    return words


def count_pairs(sentences: Iterable[list[str]]) -> tuple[Counter[Pair], set[Pair]]:
    """How often each pair of nouns stands side by side, and the pairs that one sentence names as separate things."""
    compounds, separate = Counter[Pair](), set[Pair]()
    for words in sentences:
        runs = [list(run) for are_nouns, run in groupby(words, _is_noun) if are_nouns]
        separate.update(permutations({run[-1] for run in runs}, 2))
        # In "is the dog food?" and "does the man surf?" the subject runs into what is asked of it.
        for run in runs[1:] if words and words[0] in word_list("auxiliary") else runs:
            compounds.update((first, lexicon.singular(second)) for first, second in pairwise(run[-2:]))
    return compounds, separate


def transitive_verbs(sentences: Iterable[list[str]]) -> list[str]:
    """The gerunds that an object follows about as often as a preposition does, or more."""
    uses, with_object = Counter[str](), Counter[str]()
    for words in sentences:
        if "?" in words:  # A question moves the object away: "what is he holding in his hand?"
            continue
        for subject, word, following in zip(words, words[1:], words[2:], strict=False):
            is_verb = (
                word.endswith("ing") and lexicon.is_inflected(word) and (_is_noun(subject) or subject in ("is", "are"))
            )
            is_object = following in word_list("article") or not is_function_word(following)
            if is_verb and following.isalpha() and not is_in_dictionary(word, following):
                uses[word] += 1
                with_object[word] += is_object
    common = [verb for verb, times in uses.items() if times >= FEWEST_VERB_USES]
    return sorted(verb for verb in common if with_object[verb] > TRANSITIVE_SHARE * uses[verb])


def _examples(compounds: Counter[Pair], separate: set[Pair]) -> list[Example]:
    """Each different pair counts once, since the ranker is for the pairs that were seldom or never written."""
    lists = sorted(pair for pair in separate if (pair[0], lexicon.singular(pair[1])) not in compounds)
    lists = random.Random(0).sample(lists, min(len(lists), len(compounds)))
    labelled = [*((pair, 1) for pair in sorted(compounds)), *((pair, 0) for pair in lists)]
    return [(compound_options(*pair), {right}) for pair, right in labelled]


def train(paths: Iterable[Path]) -> None:
    texts = {sentence.lower().strip() for path in paths for sentence in read_sentences(path)}
    sentences = [_words(text) for text in sorted(texts)]
    compounds, separate = count_pairs(sentences)
    heads = defaultdict[tuple[int, str], list[str]](list)
    for (modifier, head), times in sorted(compounds.items()):
        heads[times, modifier].append(head)
    rows = [f"{times}\t{modifier}\t{','.join(ends)}" for (times, modifier), ends in heads.items()]
    tables = {
        "compounds": [HEADER + "Columns: times written, a first noun, the nouns that followed it.", *rows],
        "transitive": [HEADER + "Verbs that usually take an object.", *transitive_verbs(sentences)],
    }
    for name, lines in tables.items():
        (DATA / f"{name}.tsv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    write_packed("compounds", fit(_examples(compounds, separate), RATE).weights)


if __name__ == "__main__":
    train(map(Path, sys.argv[1:]))
