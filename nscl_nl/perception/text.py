"""SigLIP 2's text tower, in int8: unit vectors for phrases, in the space of the regions' vectors."""

import json
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sentencepiece import SentencePieceProcessor

from nscl_nl.errors import UserError
from nscl_nl.perception.settings import ENCODER, usable_cores
from nscl_nl.runtime.cache import converted, session
from nscl_nl.scene import unit

COMMON = Path(__file__).parent / "data" / "phrases.npz"
TOKENS = 64  # the tower was trained on lower-case text padded to this length; anything else degrades it silently
END_TOKEN = 1
AT_ONCE = 2  # runs, each on half the cores; one alone is too small to keep them all busy
REMEMBERED_PHRASES = 50_000


class TextEncoder:
    """The commonest phrases' vectors ship with the package, so that most words never meet the tower."""

    def __init__(self) -> None:
        with np.load(COMMON) as arrays:
            self._common = dict(zip(json.loads(arrays["phrases"].tobytes()), arrays["vectors"], strict=True))
        self._known: dict[str, np.ndarray | Future[np.ndarray]] = dict(self._common)
        self._lock, self._pool = threading.Lock(), ThreadPoolExecutor(AT_ONCE)

    def save(self, phrases: Sequence[str]) -> None:
        """Make these the phrases that ship."""
        listed = np.frombuffer(json.dumps(phrases).encode(), np.uint8)
        np.savez(COMMON, phrases=listed, vectors=self.encode(phrases).astype(np.float16))

    @cached_property
    def _model(self) -> tuple[Any, np.ndarray, Any]:
        folder = converted("text", ENCODER)
        tokenizer = SentencePieceProcessor(model_proto=(folder / "tokenizer.model").read_bytes())
        tower = session(folder / "text.onnx", max(usable_cores() // AT_ONCE, 1))
        return tokenizer, np.load(folder / "tokens.npy", mmap_mode="r"), tower

    def begin(self, phrases: Sequence[str]) -> list[np.ndarray | Future[np.ndarray]]:
        """Start on these phrases, in order, without waiting for them."""
        with self._lock:
            if len(self._known) > REMEMBERED_PHRASES:
                self._known = dict(self._common)
            for phrase in phrases:
                if phrase not in self._known:
                    self._known[phrase] = self._pool.submit(_encode, *self._model, phrase)
            return [self._known[phrase] for phrase in phrases]

    def encode(self, phrases: Sequence[str]) -> np.ndarray:
        """[len(phrases), D]."""
        vectors = [each.result() if isinstance(each, Future) else each for each in self.begin(phrases)]
        return np.stack(vectors, dtype=np.float32)


def _encode(tokenizer: Any, table: np.ndarray, tower: Any, phrase: str) -> np.ndarray:
    """One phrase a run: int8 scales are shared within a run, so a batch would make a vector depend on others.

    A phrase longer than the tower's window is the mean of its parts, so that no word is cut off.
    """
    tokens = tokenizer.encode(phrase.lower().encode(errors="replace").decode())
    if not tokens:
        raise UserError(f"{phrase!r} holds no words to look for")
    parts = np.array_split(tokens, -(-len(tokens) // (TOKENS - 1)))
    padded = np.stack([np.pad([*part, END_TOKEN], (0, TOKENS - 1 - len(part))) for part in parts])
    return unit(unit(tower.run(None, {"input": table[padded].astype(np.float32)})[0]).mean(0)).astype(np.float16)


@cache
def text_encoder() -> TextEncoder:
    """The process's one text tower, which loads on the first phrase."""
    return TextEncoder()
