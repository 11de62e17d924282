"""Concept files of the current format: their two halves, and the names of their features."""

import copy
import json

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from nscl_nl.answering import mixer
from nscl_nl.concept_file import SHIPPED_ANSWERING, ConceptFile, save_search_half
from nscl_nl.concepts.features import Features
from nscl_nl.errors import UserError


def test_columns_are_stacked_by_name_and_broadcast():
    features = Features("size", "score")
    stacked = features.stack(score=torch.tensor([True, False]), size=3)
    assert stacked.tolist() == [[3, 1], [3, 0]]
    assert features.select(stacked, Features("score", "size")).tolist() == [[1, 3], [0, 3]]
    assert features.weights(score=2).tolist() == [0, 2]
    with pytest.raises(ValueError, match=r"\['score', 'scores'\]"):
        features.stack(size=1, scores=2)


def test_weights_do_not_load_into_reordered_features(monkeypatch):
    first, second, *rest = mixer.ANSWER_FEATURES.names
    monkeypatch.setattr(mixer, "ANSWER_FEATURES", Features(second, first, *rest))
    with pytest.raises(UserError, match=r"trained with other 'mixer\.features'"):
        _ = ConceptFile().model


def test_a_new_search_half_does_not_turn_the_answering_halfs_axes(tmp_path):
    shipped = ConceptFile()
    turned = copy.deepcopy(shipped.grounded)
    turned.space.axes.neg_()
    save_search_half(tmp_path / "search", shipped.search.header, turned)
    file = ConceptFile(tmp_path / "search")
    assert file.search_fingerprint != shipped.search_fingerprint
    torch.testing.assert_close(file.model.space.axes, -shipped.model.space.axes)
    torch.testing.assert_close(file.model.answering.state_dict(), shipped.model.answering.state_dict())


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"recipe": "other"}, "no recipe 'other'"),
        ({"answers": ["yes"]}, "other names or shapes"),
        ({"answers": None}, "describes no model"),
        ({"colour": "red"}, "not a concept file"),
    ],
)
def test_a_damaged_header_is_named(changed, message, tmp_path):
    with safe_open(SHIPPED_ANSWERING, "pt") as file:
        fields = json.loads(file.metadata()["nscl"])
    fields["answering"] |= changed
    save_file(load_file(SHIPPED_ANSWERING), tmp_path / "file", {"nscl": json.dumps(fields)})
    with pytest.raises(UserError, match=message):
        _ = ConceptFile(tmp_path / "file").model
