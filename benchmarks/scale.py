"""Search and indexing on a library from `large_library.py`, beside flat SigLIP 2 with `IndexFlatIP`.

    python benchmarks/scale.py SPLIT LIBRARY [PHOTOS_TO_ADD]

Warm: 300 of SPLIT's queries, each new to the process, timed from the text to the top 20 with their evidence. Cold:
a new process for each of three queries. PHOTOS_TO_ADD of SPLIT's photos are indexed last, and then discarded.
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

import numpy as np

from nscl_nl.index import Library

QUERIES = 300
FLAT = "flat.faiss"
COLD = ("two dogs and no people", "a man riding a brown horse", "a lighthouse at sunset")
PEER = """import sys, faiss, peers
print(faiss.read_index(sys.argv[1]).search(peers.Flat().texts(sys.argv[2:]).numpy(), 20)[1])"""


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _flat_search(library: Path) -> Callable[[str], object]:
    import faiss
    from peers import Flat

    model, index = Flat(), faiss.read_index(str(library / FLAT))
    return lambda text: index.search(model.texts([text]).numpy(), 20)


def warm(library: Path, texts: list[str], ours: bool) -> tuple[np.ndarray, float]:
    """Each query's seconds, and the peak gigabytes."""
    search = Library(library).search if ours else _flat_search(library)
    for text in COLD:
        search(text)
    times = np.array([seconds(partial(search, text)) for text in texts])
    return times, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def cold(library: Path) -> tuple[float, float]:
    ours = [Path(sys.executable).with_name("nscl"), "search", "--library", library]
    peer = [sys.executable, "-c", PEER, library / FLAT]
    run = partial(subprocess.run, cwd=Path(__file__).parent, capture_output=True, check=True)
    times = [[seconds(partial(run, [*command, text])) for command in (ours, peer)] for text in COLD]
    return tuple(np.median(times, 0))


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
    print("cold, median: nscl-nl {:.1f} s, flat {:.1f} s".format(*cold(library.resolve())))
    if photos := sorted((split / "photos").iterdir())[:added]:
        with tempfile.TemporaryDirectory() as empty:
            adding(Path(empty, "first"), photos[:1])
            alone, more = adding(Path(empty, "second"), photos), adding(library, photos)
        print(f"adding {len(photos)} photos: {more:.1f} s, against {alone:.1f} s for an empty library")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0)
