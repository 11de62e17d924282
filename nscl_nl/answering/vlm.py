"""SmolVLM, for the questions that programs cannot answer. Users know it as the reader. Its image encoder is int8."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import torch
from torch import Tensor

from nscl_nl.media.photo import open_photo
from nscl_nl.perception.pixels import reader_pixels
from nscl_nl.perception.settings import READER
from nscl_nl.runtime.cache import converted, pretrained, session

LONGEST_ANSWER = 24  # In tokens.
MASKED = -1e9  # Added to an attention logit, it leaves no weight.
BEFORE = "<|im_start|>User:<fake_token_around_image><global-img>"
AFTER = "<fake_token_around_image>{}\nGive a very brief answer.<end_of_utterance>\nAssistant:"


class VisionLanguageModel:
    def __init__(self) -> None:
        import transformers

        self._encoder = session(converted("reader", READER) / "reader.onnx")
        self._tokenizer = pretrained(transformers.AutoTokenizer, READER)
        whole = pretrained(transformers.AutoModelForImageTextToText, READER, dtype=torch.float32).eval()
        self._language, self._head = whole.model.text_model, whole.lm_head
        self._seen = lru_cache(maxsize=2)(self._see)
        self._lock = threading.Lock()

    def _see(self, photo: Path, _modified: int) -> Tensor:
        return torch.from_numpy(self._encoder.run(None, {"input": reader_pixels(open_photo(photo).image)})[0][0])

    def _tokens(self, text: str, typed: bool = False) -> list[int]:
        """What a user typed stays text, even where it spells one of the model's control tokens."""
        return self._tokenizer(text, add_special_tokens=False, split_special_tokens=typed).input_ids

    def _prompt(self, photo: Path, question: str) -> Tensor:
        start, end = AFTER.split("{}")
        after = self._tokens(start) + self._tokens(question, typed=True) + self._tokens(end)
        before, after = (self._language.embed_tokens(torch.tensor(part)) for part in (self._tokens(BEFORE), after))
        return torch.cat([before, self._seen(photo, photo.stat().st_mtime_ns), after])

    @torch.inference_mode()
    def score(self, photo: Path, question: str, choices: Sequence[str]) -> Tensor:
        """Log-probabilities over the choices, from one pass in which each sees the prompt and itself alone."""
        with self._lock:
            prompt = self._prompt(photo, question)
            answers = [self._tokens(f" {choice.capitalize()}.", typed=True) for choice in choices]
            owner = torch.tensor([-1] * len(prompt) + [k for k, answer in enumerate(answers) for _ in answer[:-1]])
            fed = torch.tensor([token for answer in answers for token in answer[:-1]], dtype=torch.long)
            places = [*range(len(prompt)), *(len(prompt) + k for answer in answers for k in range(len(answer) - 1))]
            visible = ((owner[:, None] == owner) | (owner == -1)).tril()
            hidden = self._language(
                inputs_embeds=torch.cat([prompt, self._language.embed_tokens(fed)])[None],
                attention_mask=torch.zeros(visible.shape).masked_fill(~visible, MASKED)[None, None],
                position_ids=torch.tensor([places]),
            ).last_hidden_state[0, len(prompt) - 1 :]
            chances, owner = self._head(hidden).log_softmax(-1), owner[len(prompt) - 1 :]
            scores = [chances[(owner == -1) | (owner == k)][range(len(a)), a].sum() for k, a in enumerate(answers)]
            return torch.stack(scores).log_softmax(0)

    @torch.inference_mode()
    def write(self, photo: Path, question: str) -> tuple[str, float]:
        """A free answer, and the model's probability of it."""
        with self._lock:
            step = self._language(inputs_embeds=self._prompt(photo, question)[None], use_cache=True)
            written, chance, (end,) = list[int](), 1.0, self._tokens("<end_of_utterance>")
            for _ in range(LONGEST_ANSWER):
                best, token = self._head(step.last_hidden_state[0, -1]).softmax(0).max(0)
                if token == end:
                    break
                written, chance = [*written, int(token)], chance * float(best)
                # The cache goes by position, since its keyword differs between releases of transformers.
                step = self._language(token.view(1, 1), None, None, step.past_key_values, use_cache=True)
            return self._tokenizer.decode(written, skip_special_tokens=True).strip().rstrip("."), chance


@cache
def vision_language_model() -> VisionLanguageModel:
    return VisionLanguageModel()
