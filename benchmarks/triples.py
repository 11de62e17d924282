"""Parsed relations against FACTUAL's scene graphs: F1 over (subject, object) head nouns.

python benchmarks/triples.py factual_dev.csv.gz
"""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.factual import head, read_factual


def pairs(triples: Iterable[Sequence[str]]) -> set[tuple[str, str]]:
    return {(head(triple[0]), head(triple[2])) for triple in triples if len(triple) == 3 and triple[1] != "is"}


if __name__ == "__main__":
    both = [
        (pairs(read_search(text)[0].triples), pairs(facts))
        for text, facts in dict(read_factual(Path(sys.argv[1]))).items()
    ]
    right, listed = sum(len(ours & true) for ours, true in both), sum(len(ours) + len(true) for ours, true in both)
    print(f"F1 {200 * right / listed:.1f}")
