"""The reader: SmolVLM, a small vision-language model, in int8. It writes short answers, or scores given ones.

A photo is encoded once, and its keys and values serve every prompt about it. Answers that begin alike share their
tokens, and all go through the language model in one pass, in which each token sees only those that lead to it.
"""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from nscl_nl.errors import UserError
from nscl_nl.media.formats import split_moment
from nscl_nl.media.photo import open_photo
from nscl_nl.perception.pixels import reader_pixels
from nscl_nl.runtime.cache import converted, session

READER = "HuggingFaceTB/SmolVLM-500M-Instruct"
BEFORE_IMAGE, AFTER_IMAGE = "<|im_start|>User:<fake_token_around_image><global-img>", "<fake_token_around_image>"
END_OF_TURN = "<end_of_utterance>"
AFTER_QUESTION = f"\nGive a very brief answer.{END_OF_TURN}\nAssistant:"
LONGEST_ANSWER = 24  # In tokens.
BEAMS = 5
FAINT_BEAM = math.log(0.03)  # An answer with less than this share of the best one's probability is not followed.
TOKENS_A_PASS = 256  # Each takes a row of the vocabulary's size, so a long list of long choices goes in parts.
RETRY_SECONDS = 60  # After a failed download, so that a question to many photos does not wait on it for each.

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Past:
    """The keys and values of the tokens that the language model has read."""

    layers: list[np.ndarray]

    def __len__(self) -> int:
        return self.layers[0].shape[2]


class Reader:
    def __init__(self, model: str = READER, threads: int = 0) -> None:
        folder = converted("vlm", model)
        self._image, self._language = (session(folder / f"{part}.onnx", threads) for part in ("image", "language"))
        self._table = np.load(folder / "tokens.npy", mmap_mode="r")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._past_inputs = [each for each in self._language.get_inputs() if ".past_" in each.name]
        self._stop, self._end = self._tokens("."), self._tokens(END_OF_TURN, typed=False)
        self._seen = lru_cache(maxsize=2)(self._see)
        self._lock = threading.Lock()

    def _tokens(self, text: str, typed: bool = True) -> Tokens:
        """What a user typed stays text, even where it spells one of the model's control tokens."""
        self._tokenizer.encode_special_tokens = typed
        return tuple(self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids)

    def _run(
        self, past: Past, embedded: np.ndarray, visible: np.ndarray, wanted: Sequence[int]
    ) -> tuple[np.ndarray, Past]:
        """[wanted, vocabulary] log-probabilities of the next token. `visible` is [new tokens, past and new tokens]."""
        feed = {
            "embedded": embedded[None].astype(np.float32),
            "positions": visible.sum(1)[None] - 1,
            "visible": visible,
            "wanted": np.array(wanted, np.int64),
        }
        feed |= {each.name: layer for each, layer in zip(self._past_inputs, past.layers, strict=True)}
        log_p, *layers = self._language.run(None, feed)
        return log_p[0], Past(layers)

    def image_tokens(self, photo: Path) -> np.ndarray:
        return self._image.run(None, {"pixels": reader_pixels(open_photo(photo).image)})[0]

    def _see(self, photo: Path, _modified: int) -> Past:
        before = self._table[[*self._tokens(BEFORE_IMAGE, typed=False)]]
        embedded = np.concatenate([before, self.image_tokens(photo)])
        nothing = Past([np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32) for each in self._past_inputs])
        return self._run(nothing, embedded, np.tri(len(embedded), dtype=bool), [])[1]

    def forget_photos(self) -> None:
        self._seen.cache_clear()

    def _ask(self, photo: Path, question: str, beginnings: Sequence[Tokens] = ()) -> tuple[np.ndarray, Past]:
        """What follows the prompt, and then each beginning of an answer. Every shorter beginning must be listed too."""
        past = self._seen(photo, split_moment(photo)[0].stat().st_mtime_ns)
        prompt = self._tokens(AFTER_IMAGE, False) + self._tokens(question) + self._tokens(AFTER_QUESTION, False)
        fed = [*prompt, *(tokens[-1] for tokens in beginnings)]
        visible = np.tri(len(fed), len(past) + len(fed), len(past), dtype=bool)
        if beginnings:
            visible[len(prompt) :, -len(beginnings) :] = _leading_to(beginnings, beginnings)
        return self._run(past, self._table[fed], visible, range(len(prompt) - 1, len(fed)))

    def score(self, photo: Path, question: str, answers: Sequence[str]) -> dict[str, float]:
        """The log-probability that the model would write each answer."""
        scores = {}
        with self._lock:
            spelled = {answer: self._tokens(f" {answer.capitalize()}.")[:LONGEST_ANSWER] for answer in answers}
            for part in _in_parts(spelled):
                beginnings = sorted({tokens[:end] for tokens in part.values() for end in range(1, len(tokens))})
                after = dict(zip([(), *beginnings], self._ask(photo, question, beginnings)[0], strict=True))
                for answer, tokens in part.items():
                    scores[answer] = float(sum(after[tokens[:at]][token] for at, token in enumerate(tokens)))
        return scores

    def write(self, photo: Path, question: str, beams: int = BEAMS) -> dict[str, float]:
        """The model's own likeliest answers with their log-probabilities, best first, by beam search."""
        with self._lock:
            log_p, past = self._ask(photo, question)
            prompt_length, fed = len(past), list[Tokens]()
            growing: dict[Tokens, float] = {(): 0.0}
            finished: dict[Tokens, float] = {}
            while True:
                longer = {
                    (*tokens, int(token)): so_far + float(row[token])
                    for (tokens, so_far), row in zip(growing.items(), log_p, strict=True)
                    for token in np.argpartition(-row, beams)[:beams]
                }
                ranked = sorted((longer | finished).items(), key=lambda item: -item[1])[:beams]
                kept = {tokens: score for tokens, score in ranked if score > ranked[0][1] + FAINT_BEAM}
                finished = {tokens: score for tokens, score in kept.items() if self._is_finished(tokens)}
                if not (growing := {tokens: score for tokens, score in kept.items() if tokens not in finished}):
                    break
                fed += growing
                visible = np.pad(_leading_to([*growing], fed), ((0, 0), (prompt_length, 0)), constant_values=True)
                embedded = self._table[[tokens[-1] for tokens in growing]]
                log_p, past = self._run(past, embedded, visible, range(len(growing)))
            written: dict[str, float] = {}
            for tokens, score in finished.items():
                text = self._tokenizer.decode(list(tokens)).strip().rstrip(".")
                written[text] = float(np.logaddexp(written.get(text, -np.inf), score))
            return {text: score for text, score in written.items() if text}

    def _is_finished(self, tokens: Tokens) -> bool:
        """A full stop ends an answer, unless it may be a decimal point."""
        if tokens[-1:] == self._stop:
            return not self._tokenizer.decode(list(tokens[-2:-1])).isdecimal() or len(tokens) >= LONGEST_ANSWER
        return tokens[-1:] == self._end or len(tokens) >= LONGEST_ANSWER


def _leading_to(beginnings: Sequence[Tokens], others: Sequence[Tokens]) -> np.ndarray:
    """[beginnings, others]: whether each beginning starts with each of the others."""
    return np.array([[tokens[: len(other)] == other for other in others] for tokens in beginnings])


def _in_parts(spelled: dict[str, Tokens]) -> list[dict[str, Tokens]]:
    parts: list[dict[str, Tokens]] = []
    for answer, tokens in spelled.items():
        if not parts or sum(map(len, parts[-1].values())) > TOKENS_A_PASS:
            parts.append({})
        parts[-1][answer] = tokens
    return parts


class _Loader:
    """The process's one reader, which is downloaded and converted on first use."""

    def __init__(self) -> None:
        self._reader: Reader | None = None
        self._failure: UserError | None = None
        self._retry_at = 0.0
        self._lock = threading.Lock()

    def __call__(self) -> Reader:
        with self._lock:
            if self._failure and time.monotonic() < self._retry_at:
                raise UserError(str(self._failure))
            try:
                self._reader = self._reader or Reader()
            except UserError as error:
                self._failure, self._retry_at = error, time.monotonic() + RETRY_SECONDS
                raise
            return self._reader


reader = _Loader()
