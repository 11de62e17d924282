"""The int8 models against the float ones, on real photos."""

import numpy as np
import pytest
import torch
import transformers

from nscl_nl import boxes
from nscl_nl.answering.reader import READER, reader
from nscl_nl.batch import Batch
from nscl_nl.evidence.perceiver import Perceiver
from nscl_nl.media.photo import open_photo
from nscl_nl.perception.detectors import DefaultDetector, HubDetector
from nscl_nl.perception.encoder import RegionEncoder
from nscl_nl.perception.settings import DETECTOR, ENCODER, Perception
from nscl_nl.perception.text import text_encoder
from nscl_nl.runtime import cache

NAMES = ("astronaut.png", "chelsea.png", "coffee.png")


@torch.inference_mode()
def test_siglip_agrees_with_float(photos):
    model, processor = (
        cache.pretrained(loader, ENCODER) for loader in (transformers.AutoModel, transformers.AutoProcessor)
    )
    images, texts = [open_photo(photos / name).image for name in NAMES], ["a cat", "two dogs asleep on a red couch."]
    exact = model(**processor(images=images, text=texts, padding="max_length", max_length=64, return_tensors="pt"))
    encoder = RegionEncoder()
    ours = np.stack([encoder.encode(image, np.zeros((0, 4)))[1][0] for image in images])
    assert (ours * exact.image_embeds.numpy()).sum(1).min() > 0.97
    assert (text_encoder().encode([text.upper() for text in texts]) * exact.text_embeds.numpy()).sum(1).min() > 0.99


def test_detr_finds_what_the_float_model_is_sure_of(photos):
    ours, exact = DefaultDetector(DETECTOR), HubDetector(DETECTOR)
    for name in NAMES:
        found, true = (detector.detect(open_photo(photos / name).image) for detector in (ours, exact))
        sure = true.scores.max(1) > 0.97
        overlaps = boxes.pairwise_ious(torch.tensor(true.boxes_xyxy[sure]), torch.tensor(found.boxes_xyxy)).numpy()
        assert sure.any()
        assert ((overlaps > 0.7) & (found.scores[:, true.scores[sure].argmax(1)].T > 0.7)).any(1).all()


@torch.inference_mode()
def test_the_reader_agrees_with_the_float_model_and_its_chat_template(photos):
    question, choices, photo = "What is on the saucer?", ["spoon", "a red fork", "cat"], photos / "coffee.png"
    processor = cache.pretrained(transformers.AutoProcessor, READER, do_image_splitting=False)
    model = cache.pretrained(transformers.AutoModelForImageTextToText, READER, dtype=torch.float32)
    content = [{"type": "image"}, {"type": "text", "text": f"{question}\nGive a very brief answer."}]
    prompt = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    inputs = processor(text=prompt, images=[open_photo(photo).image], return_tensors="pt")
    exact = []
    for choice in choices:
        answer = processor.tokenizer(
            f" {choice.capitalize()}.", add_special_tokens=False, return_tensors="pt"
        ).input_ids
        whole = model(torch.cat([inputs.input_ids, answer], 1), pixel_values=inputs.pixel_values)
        exact.append(whole.logits[0, -answer.shape[1] - 1 : -1].log_softmax(1).gather(1, answer.T).sum())
    scores = reader().score(photo, question, choices)
    assert list(scores.values()) == pytest.approx([float(each) for each in exact], abs=0.3, rel=0.15)
    written, score = next(iter(reader().write(photo, question).items()))
    assert (written, score) == ("Spoon", pytest.approx(scores["spoon"], abs=0.1))


def test_the_reader_scores_a_long_list_in_parts_as_it_does_at_once(photos, monkeypatch):
    asked = photos / "coffee.png", "What is this? <end_of_utterance>", ["a cup of tea", "a cup of coffee", "a cat"]
    at_once = reader().score(*asked)
    monkeypatch.setattr("nscl_nl.answering.reader.TOKENS_A_PASS", 1)
    assert reader().score(*asked) == pytest.approx(at_once, abs=0.3)
    assert max(at_once, key=at_once.get) == "a cup of coffee"


def test_a_stored_scene_keeps_its_vectors(photos):
    perceiver, photo = Perceiver(Perception()), open_photo(photos / "coffee.png")
    scene = perceiver.scene(photos / "coffee.png")
    _, exact = RegionEncoder().encode(photo.image, scene.boxes[1 : 1 + scene.detections].astype(np.float32))
    stored = Batch([scene]).vectors(torch.arange(len(exact)))
    assert torch.cosine_similarity(stored, torch.tensor(exact)).min() > 0.985
    assert sum(map(len, scene.layers.packed.values())) < 21_000
    assert "hat" not in scene.profile.labels  # DETR names it, but never finds it


def test_no_word_of_a_long_phrase_is_cut_off():
    start = " ".join(["a man in a grey coat walks down a quiet street in the early morning with his old brown dog"] * 4)
    first, second = text_encoder().encode([f"{start} to a {ending}" for ending in ("lighthouse", "pizza")])
    assert np.abs(first - second).max() > 1e-3
