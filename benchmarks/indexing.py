"""Indexing speed beside the stock pipeline and the flat peer, with peak memory and size on disk.

python benchmarks/indexing.py PHOTOS [COUNT]

Loading the models is not timed.
"""

import multiprocessing
import resource
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from flat_search import photo_encoder
from PIL import Image

from nscl_nl.index import Library

PEER_PHOTOS = 24
TWELVE_MEGAPIXELS = 12_000_000


def ours(photos: list[Path], enlarged: bool) -> tuple[float, float, float, float]:
    """Seconds a photo until it can be searched and until it has every layer, peak gigabytes, and kilobytes a photo."""
    passes_ended: list[float] = []

    def progress(done: int, total: int) -> None:
        if done == total:
            passes_ended.append(time.perf_counter())

    with tempfile.TemporaryDirectory() as scratch:
        first, rest, library = Path(scratch, "first"), Path(scratch, "rest"), Library(Path(scratch, "library"))
        for folder, group in ((first, photos[:1]), (rest, photos[1:])):
            folder.mkdir()
            for photo in group:
                if enlarged:
                    image = Image.open(photo).convert("RGB")
                    scale = (TWELVE_MEGAPIXELS / image.width / image.height) ** 0.5
                    image.resize((round(image.width * scale), round(image.height * scale))).save(
                        folder / photo.name, quality=92
                    )
                else:
                    shutil.copy(photo, folder)
        library.index(first)
        started = time.perf_counter()
        library.index(rest, progress=progress)
        first_pass, whole = ((end - started) / (len(photos) - 1) for end in (passes_ended[0], time.perf_counter()))
        library.close()
        size = sum(file.stat().st_size for file in library.path.rglob("*"))
    return first_pass, whole, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, size / len(photos) / 1e3


def main(folder: Path, count: int) -> None:
    photos, results = sorted(folder.glob("*.jpg"))[:count], {}
    for name, enlarged in (("nscl-nl", False), ("nscl-nl, 12 megapixels", True)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results[name] = pool.submit(ours, photos, enlarged).result()
    from peers import Flat, StockDetector

    seconds = []
    for peer in (Flat(), StockDetector()):
        peer.photos(photos[:1])
        started = time.perf_counter()
        peer.photos(photos[:PEER_PHOTOS])
        seconds.append((time.perf_counter() - started) / len(photos[:PEER_PHOTOS]))
    flat, started = photo_encoder(), time.perf_counter()
    flat(photos)
    print(f"flat {(time.perf_counter() - started) / len(photos):.3f} s a photo, stock {sum(seconds):.3f} s")
    for name, (first_pass, whole, memory, size) in results.items():
        print(
            f"{name}: first pass {first_pass:.3f} s a photo, {sum(seconds) / first_pass:.1f} times stock; "
            f"all layers {whole:.3f} s, {sum(seconds) / whole:.1f} times; "
            f"{memory:.2f} GB, {size:.1f} KB a photo"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200)
