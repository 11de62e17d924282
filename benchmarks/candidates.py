"""FAISS's candidates against running the program on every photo.

    python benchmarks/candidates.py QUERIES.txt LIBRARY

Queries with words that are not stored are also run with the approximate path forced on a tenth of the library, which
is the share that a library of 20,000 photos gets.
"""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from nscl_nl.concepts.file import ConceptFile
from nscl_nl.index import Scope, search
from nscl_nl.index.derived import CHUNK, Derived
from nscl_nl.index.store import Store
from nscl_nl.parsers import program as p
from nscl_nl.parsers.readings import read_search
from nscl_nl.textfiles import numbered_lines

TOP = 20


def main(queries: Path, library: Path) -> None:
    store, concepts, usual = Store(library), ConceptFile(), search.OPEN_CANDIDATES
    derived, ids, results = Derived(store, concepts), store.ids_in(Scope()), defaultdict(list)
    for _, text in numbered_lines(queries):
        program = read_search(text)[0].program
        assert isinstance(program, p.Truth)
        top, matches = (
            search.Search(derived, concepts.model.for_search, program, Scope(), n, bool(n)) for n in (TOP, None)
        )
        scores = {
            photo: score for k in range(0, len(ids), CHUNK) for photo, score in top.score(ids[k : k + CHUNK]).items()
        }
        best = set(sorted(scores, key=lambda photo: (-scores[photo], photo))[:TOP])
        kind = "stored concepts" if derived.columns.covers(program) else "open words"
        results[f"{kind}: top {TOP} that agree, %"].append(100 * len(best & dict(top.run()).keys()) / len(best))
        if kind == "stored concepts":
            lost = {photo for photo, score in scores.items() if score >= search.LOG_MATCH} - dict(matches.run()).keys()
            results[f"{kind}: matches lost by --all"].append(len(lost))
        else:
            search.OPEN_CANDIDATES = len(ids) // 10
            results[f"{kind}, forced: top {TOP} that agree, %"].append(
                100 * len(best & dict(top.run()).keys()) / len(best)
            )
            search.OPEN_CANDIDATES = usual
    for name, values in results.items():
        print(f"{name}: {mean(values):.2f} over {len(values)} queries")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
