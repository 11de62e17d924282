"""Concept files of format 1 score as they did under the first release, which recorded `released/concepts-1.json`.

Real weights are too large to keep, so each is drawn from a seed of its own: two that changed places would show.
The search half and the text encoder are stood in for, since newer ones are meant to take their place.
"""

import json
import zlib
from pathlib import Path

import made_up
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch.nn.functional import logsigmoid, normalize

from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile, save_answering_half
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.errors import UserError
from nscl_nl.parsers.language.program_text import read_program
from nscl_nl.parsers.parser import Reading

RECORDED = json.loads((Path(__file__).parent / "released" / "concepts-1.json").read_text())


def seeded(name, shape):
    """Small enough that no score saturates, and in half precision, as large tables are stored."""
    values = np.random.RandomState(zlib.crc32(name.encode())).normal(size=shape) / max(shape[-1], 1) ** 0.5
    return torch.tensor(values).half().float()


def stand_in(patch, grounded, text_module):
    def embeddings(*phrases):
        return normalize(torch.stack([seeded(phrase, [768]) for phrase in phrases])).T

    def concept(_, batch, word, noun):
        return logsigmoid(6 * seeded(word, [len(batch.boxes)]))

    patch.setattr(f"{text_module}.text_vectors", embeddings)
    patch.setattr(f"{text_module}._shipped_embeddings", dict)
    patch.setattr(grounded, "concept", concept)
    patch.setattr(grounded, "relation", lambda _, batch, words, first, second: logsigmoid((first - second) / 2))
    patch.setattr(grounded, "photo", lambda _, batch, phrase: torch.tensor([-1.0]))


def write_format_1(path, recipe, keep=lambda name: True, **changed):
    weights = {name: seeded(name, shape) for name, shape in RECORDED[recipe]["shapes"].items() if keep(name)}
    save_file(weights, path, {"nscl": json.dumps(RECORDED[recipe]["header"] | changed)})
    return path


def scores(model, case):
    readings = [
        Reading(read_program(text), features=(feature,), rank=rank, unused=tuple(case["unused"]))
        for rank, (text, feature) in enumerate(case["readings"])
    ]
    batch = Batch([made_up.scene(7, objects=5, features=256, only_noise=True)])
    candidates = sorted(case["choices"])
    found = model.attempt(case["question"], readings, batch, candidates).baseline_scores()
    prior_weight = seeded("answerer.blind", [2])[0]
    return {
        "prior off": found["prior off"].clamp(min=-6),
        "MLP": found["MLP"],
        "blind prior": prior_weight * found["blind prior"].log_softmax(0),
    }


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("recipe", ["default", "glove"])
def test_all_that_was_learned_scores_as_it_did(recipe, saved_again, tmp_path, monkeypatch):
    stand_in(monkeypatch, Grounded, "nscl_nl.concepts.naming")
    file = ConceptFile(write_format_1(tmp_path / "old", recipe))
    if saved_again:
        save_answering_half(tmp_path / "new", file.answering.header, file.model.answering)
        file = ConceptFile(tmp_path / "new")
    for case, expected in zip(RECORDED["cases"], RECORDED[recipe]["scores"], strict=True):
        for name, values in scores(file.model, case).items():
            is_padded = name == "blind prior" and len(case["choices"]) >= 7  # That feature is gone.
            assert is_padded or values.tolist() == pytest.approx(expected[name], abs=1e-3), (case["question"], name)


def test_the_mixing_and_the_vote_keep_their_weights(tmp_path):
    mixer = ConceptFile(write_format_1(tmp_path / "old", "default")).model.answering.mixer
    old, (ours, readers) = seeded("answerer.mixing", [8, 12]).numpy(), RECORDED["default"]["votes"]
    for kind, row in (("no_program", 0), ("yes_or_no", 1), ("uncounted", 2), ("name", 5), ("existence", 7)):
        now, with_reader = (mixer.table(each)[mixer.kinds.names.index(kind)].numpy() for each in (False, True))
        for feature, column in (("prior", 0), ("program", 2), ("is_yes", 6), ("detected_anywhere", 11)):
            assert mixer.features.column(now, feature) == old[row, column]
            assert mixer.features.column(with_reader, feature) == pytest.approx(ours * old[row, column], abs=1e-4)
        assert mixer.features.column(with_reader, "reader") == pytest.approx(readers, abs=1e-4)


def test_the_old_search_weights_give_way_to_the_shipped_ones(tmp_path):
    old, shipped = ConceptFile(write_format_1(tmp_path / "old", "default")), ConceptFile()
    torch.testing.assert_close(old.model.for_search.state_dict(), shipped.model.for_search.state_dict())
    assert (old.search_fingerprint, old.stored_nouns) == (shipped.search_fingerprint, shipped.stored_nouns)
    assert old.fingerprint != shipped.fingerprint


def test_the_glove_recipe_serves_its_own_searches(tmp_path):
    old = ConceptFile(write_format_1(tmp_path / "old", "glove"))
    assert old.model.for_search is old.model.answering.operators
    assert old.stored_nouns == ["hat"]
    assert old.search_fingerprint != ConceptFile().search_fingerprint


def test_a_file_of_old_search_weights_alone_says_that_they_are_not_used(tmp_path, caplog):
    old = ConceptFile(write_format_1(tmp_path / "old", "default", lambda name: name.startswith("grounded.")))
    assert old.fingerprint == ConceptFile().fingerprint
    assert "the shipped ones are used" in caplog.text


@pytest.mark.parametrize("recipe", ["default", "glove"])
@pytest.mark.parametrize("detector", ["detectron2:/models/c.yaml,/models/w.pkl", "someone/detector", "/models/folder"])
def test_a_file_loads_no_detector_that_the_user_did_not_name(recipe, detector, tmp_path):
    file = ConceptFile(write_format_1(tmp_path / "old", recipe, lambda name: "paper" in name, detector=detector))
    with pytest.raises(UserError, match=f"If you trust it, add --detector {detector}"):
        file.perception(None)
    with pytest.raises(UserError, match="cannot read those of another/one"):
        file.perception("another/one")
    assert file.perception(detector).detector == detector


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(UserError, match="newer nscl-nl"):
        ConceptFile(write_format_1(tmp_path / "new", "default", format=99))
