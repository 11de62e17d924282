"""The flat peer: one SigLIP 2 vector a photo, with each easy advantage that we take.

It has our int8 towers, our shipped phrase vectors, our 4-bit fast scan and our correction for hubness. It imports no
torch, so that its cold start is as quick as it can be:

    python benchmarks/flat_search.py INDEX_FOLDER TEXT
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np

from nscl_nl.perception.settings import ENCODER, usable_cores
from nscl_nl.perception.text import text_encoder
from nscl_nl.scene import unit

RERANKED = 256  # The scan's best, which are scored again in full with their hubness.


def photo_encoder() -> Callable[[Sequence[Path]], np.ndarray]:
    """From paths to vectors [photos, D], with a photo on each core."""
    from nscl_nl.media.photo import open_photo
    from nscl_nl.perception.pixels import ENCODER_SIDE, encoder_pixels
    from nscl_nl.runtime.cache import converted, session

    tower, head = (session(converted("vision", ENCODER) / name, 1) for name in ("patches.onnx", "head.onnx"))

    def encode(path: Path) -> np.ndarray:
        whole = tower.run(None, {"input": encoder_pixels(open_photo(path, ENCODER_SIDE**2).image)})[0]
        return head.run(None, {"input": whole})[0][0]

    pool = ThreadPoolExecutor(usable_cores())
    return lambda paths: unit(np.stack(list(pool.map(encode, paths))))


def hubness_penalties(vectors: np.ndarray) -> np.ndarray:
    """[photos]: what to take off each cosine. They are centred on an ordinary photo's."""
    import torch

    from nscl_nl.concept_file import ConceptFile
    from nscl_nl.concepts.depiction import GIST_FEATURES, USUAL_HUBNESS

    model = ConceptFile().grounded
    hubness = torch.cat([model.space.hubness(part.float()) for part in torch.from_numpy(vectors).split(10_000)])
    return (GIST_FEATURES.column(model.depiction.gist, "hubness") * (hubness - USUAL_HUBNESS)).numpy()


def write_index(folder: Path, vectors: np.ndarray) -> None:
    from nscl_nl.concept_file import ConceptFile
    from nscl_nl.index.vectors import Vectors

    folder.mkdir(exist_ok=True)
    scan = Vectors(ConceptFile().grounded.space)
    for part in np.array_split(vectors, len(vectors) // 10_000 + 1):
        scan.add(part.astype(np.float32))
    (folder / "scan.faiss").write_bytes(scan.packed().tobytes())
    np.save(folder / "vectors.npy", vectors.astype(np.float16))
    np.save(folder / "penalties.npy", hubness_penalties(vectors))


class FlatIndex:
    def __init__(self, folder: Path) -> None:
        self._scan = faiss.read_index(str(folder / "scan.faiss"))
        self._vectors, self._penalties = (np.load(folder / f"{name}.npy", "r") for name in ("vectors", "penalties"))

    def search(self, text: str, top: int = 20) -> np.ndarray:
        """The best photos' numbers."""
        query = text_encoder().encode([text.lower()])
        rows = self._scan.search(query, min(RERANKED, self._scan.ntotal))[1][0]
        return rows[np.argsort(self._penalties[rows] - self._vectors[rows] @ query[0])[:top]]


if __name__ == "__main__":
    print(FlatIndex(Path(sys.argv[1])).search(sys.argv[2]))
