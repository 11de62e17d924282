"""The peers, on stock transformers in float32: one SigLIP 2 vector a photo, DETR at its own size, and SmolVLM."""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from PIL import Image
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from nscl_nl.perception.settings import DETECTOR, ENCODER, READER
from nscl_nl.runtime.cache import pretrained

BATCH = 8


class Flat:
    def __init__(self) -> None:
        self.model = pretrained(transformers.AutoModel, ENCODER).eval()
        self.processor = pretrained(transformers.AutoProcessor, ENCODER)

    @torch.inference_mode()
    def photos(self, paths: Sequence[Path]) -> Tensor:
        groups = (
            [Image.open(path).convert("RGB") for path in paths[k : k + BATCH]] for k in range(0, len(paths), BATCH)
        )
        inputs = (self.processor(images=group, return_tensors="pt") for group in groups)
        return normalize(torch.cat([self.model.vision_model(**batch).pooler_output for batch in inputs]))

    @torch.inference_mode()
    def texts(self, texts: Sequence[str]) -> Tensor:
        lowered = [text.lower() for text in texts]
        tokens = self.processor(text=lowered, padding="max_length", max_length=64, truncation=True, return_tensors="pt")
        return normalize(torch.cat([self.model.text_model(ids).pooler_output for ids in tokens.input_ids.split(BATCH)]))


class StockDetector:
    def __init__(self) -> None:
        self.model = pretrained(transformers.AutoModelForObjectDetection, DETECTOR).eval()
        self.processor = pretrained(transformers.AutoImageProcessor, DETECTOR)

    @torch.inference_mode()
    def photos(self, paths: Sequence[Path]) -> None:
        for path in paths:  # padding a batch is slower on a CPU
            self.model(**self.processor(images=Image.open(path).convert("RGB"), return_tensors="pt"))


class StockReader:
    def __init__(self) -> None:
        self.model = pretrained(transformers.AutoModelForImageTextToText, READER, dtype=torch.float32).eval()
        self.processor = pretrained(transformers.AutoProcessor, READER, do_image_splitting=False)

    @torch.inference_mode()
    def choose(self, photo: Path, question: str, choices: Sequence[str]) -> str:
        """The likeliest choice. The photo and the question are read once, and the choices then as one batch."""
        turn = [{"type": "image"}, {"type": "text", "text": f"{question}\nGive a very brief answer."}]
        prompt = self.processor.apply_chat_template([{"role": "user", "content": turn}], add_generation_prompt=True)
        inputs = self.processor(text=prompt, images=[Image.open(photo).convert("RGB")], return_tensors="pt")
        asked = self.model(**inputs, use_cache=True)
        asked.past_key_values.batch_repeat_interleave(len(choices))
        spelled = [f" {choice.capitalize()}." for choice in choices]
        options = {"padding": True, "padding_side": "right", "add_special_tokens": False, "return_tensors": "pt"}
        answers = self.processor.tokenizer(spelled, **options)
        after = self.model(answers.input_ids, past_key_values=asked.past_key_values).logits[:, :-1]
        logits = torch.cat([asked.logits[:, -1:].expand(len(choices), -1, -1), after], 1)
        losses = cross_entropy(logits.mT, answers.input_ids, reduction="none") * answers.attention_mask
        return choices[int(losses.sum(1).argmin())]
