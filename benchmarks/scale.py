"""Search and indexing on a library from `large_library.py`, beside the flat peer.

    python benchmarks/scale.py SPLIT LIBRARY [PHOTOS_TO_ADD]

Warm: 300 of SPLIT's queries, each new to the process, timed from the text to the top 20 with their evidence. Cold:
a new process for each of three queries, alone and then while `nscl serve` runs.
PHOTOS_TO_ADD of SPLIT's photos are indexed last, and then discarded.
"""

import json
import multiprocessing
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import flat_search
import numpy as np
from flat_search import FlatIndex

from nscl_nl.index import Library

QUERIES = 300
FLAT = "flat"
COLD = ("two dogs and no people", "a man riding a brown horse", "a lighthouse at sunset")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def warm(library: Path, texts: list[str], ours: bool) -> tuple[np.ndarray, float]:
    """Each query's seconds, and the peak gigabytes."""
    search = Library(library).search if ours else FlatIndex(library / FLAT).search
    for text in COLD:
        search(text)
    times = np.array([seconds(partial(search, text)) for text in texts])
    return times, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def cold(library: Path) -> tuple[float, float, float]:
    """Ours alone, the peer's, and ours with a server, to which each query is new."""

    def median(*command: str | Path) -> float:
        run = partial(subprocess.run, capture_output=True, check=True)
        return float(np.median([seconds(partial(run, [*command, text])) for text in COLD]))

    nscl: list[str | Path] = [Path(sys.executable).with_name("nscl"), "--library", library]
    alone, peer = median(*nscl, "search"), median(sys.executable, flat_search.__file__, library / FLAT)
    with subprocess.Popen([*nscl, "serve"], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            server.stdout.readline()  # It gives its address once it is warm.
            return alone, peer, median(*nscl, "search")
        finally:
            server.terminate()


def adding(library: Path, photos: list[Path]) -> float:
    with tempfile.TemporaryDirectory() as scratch, Library(library) as opened:
        for photo in photos:
            shutil.copy(photo, scratch)
        taken = seconds(lambda: opened.index(scratch))
        opened.forget_folder(scratch)
    return taken


def main(split: Path, library: Path, added: int) -> None:
    lines = random.Random(0).sample((split / "search.jsonl").read_text().splitlines(), QUERIES)
    texts, families = zip(*((query["query"], query["family"]) for query in map(json.loads, lines)), strict=True)
    captions = np.array(families) == "caption"
    for name, ours in (("nscl-nl", True), ("flat", False)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            times, memory = pool.submit(warm, library, list(texts), ours).result()
        for kind, chosen in (("all", times), ("captions", times[captions]), ("other queries", times[~captions])):
            median, slow = 1000 * np.percentile(chosen, [50, 95])
            print(f"{name}, {kind}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
        print(f"{name}: {memory:.2f} GB")
    print("cold, median: nscl-nl {:.2f} s, flat {:.2f} s, with a server {:.2f} s".format(*cold(library.resolve())))
    if photos := sorted((split / "photos").iterdir())[:added]:
        with tempfile.TemporaryDirectory() as empty:
            adding(Path(empty, "first"), photos[:1])
            alone, more = adding(Path(empty, "second"), photos), adding(library, photos)
        print(f"adding {len(photos)} photos: {more:.1f} s, against {alone:.1f} s for an empty library")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0)
