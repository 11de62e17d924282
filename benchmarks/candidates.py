"""The index's candidates against running the program on every photo.

    python benchmarks/candidates.py QUERIES.txt LIBRARY [STORED OPEN]

STORED and OPEN limit how many queries of each kind are drawn. A photo that ties with the twentieth counts as agreeing.
"""

import math
import multiprocessing
import os
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import torch

from nscl_nl.concept_file import ConceptFile
from nscl_nl.executor import Execution
from nscl_nl.index import Scope
from nscl_nl.index.derived import Derived
from nscl_nl.index.search import LOG_MATCH, Search
from nscl_nl.index.store import Store
from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language import program as p
from nscl_nl.textfiles import numbered_lines

TOP = 20
TIE = 1e-5
MOST_LISTED = 30_000  # `--all` is checked on the queries with no more matches than this


@torch.inference_mode()
def run_in_full(library: Path, programs: list[p.Truth], ids: np.ndarray) -> np.ndarray:
    """[programs, photos]."""
    torch.set_num_threads(1)
    derived = Derived(Store(library), ConceptFile())
    runs = (Execution(derived.concepts.model.for_search, batch) for _, batch in derived.batches(ids.tolist()))
    return np.concatenate([torch.stack([run(program) for program in programs]).numpy() for run in runs], 1)


def main(queries: Path, library: Path, limits: list[int]) -> None:
    derived = Derived(Store(library), ConceptFile())
    searching = partial(Search, derived, derived.concepts.model.for_search, scope=Scope())
    read = [read_search(text)[0].program for _, text in numbered_lines(queries)]
    programs = [program for program in random.Random(0).sample(read, len(read)) if isinstance(program, p.Truth)]
    stored, others = (
        [program for program in programs if searching(program, top=TOP, near=True).is_stored == wanted][:limit]
        for wanted, limit in zip((True, False), limits or [len(programs)] * 2, strict=True)
    )
    ids = np.unique(derived.store.files.photos_in())
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        parts = pool.map(partial(run_in_full, library, stored + others), np.array_split(ids, os.cpu_count() or 1))
        truth = dict(zip(stored + others, np.concatenate(list(parts), 1), strict=True))

    def agreement(program: p.Truth) -> float:
        found = np.searchsorted(ids, [photo for photo, _ in searching(program, top=TOP, near=True).run()])
        return 100 * (truth[program][found] >= np.sort(truth[program])[-TOP] - TIE).sum() / TOP

    def shortfall(program: p.Truth) -> float:
        best = np.exp(np.sort(truth[program])[-TOP:]).mean()
        return best - mean(score for _, score in searching(program, top=TOP, near=True).run())

    for name, kind in (("stored concepts", stored), ("open words", others)):
        print(f"{name}, {len(kind)} queries: {mean(map(agreement, kind)):.1f}% of the top {TOP} agree", end="; ")
        print(f"their mean probability is {math.fabs(mean(map(shortfall, kind))):.3f} lower")
        matches = {program: set(ids[truth[program] >= LOG_MATCH + TIE]) for program in kind}
        checked = {program: found for program, found in matches.items() if 0 < len(found) <= MOST_LISTED}
        listed = {program: dict(searching(program, top=None, near=False).run()) for program in checked}
        lost = sum(len(found - listed[program].keys()) for program, found in checked.items())
        print(f"--all loses {lost} of {sum(map(len, checked.values()))} matches of {len(checked)} queries")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [*map(int, sys.argv[3:])])
