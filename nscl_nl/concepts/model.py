"""Builds the model that a concept file describes."""

from torch import Tensor

from nscl_nl.concepts.file import Header
from nscl_nl.concepts.grounded import Grounded


class Model(Grounded):
    @property
    def for_search(self) -> Grounded:
        return self


def build(header: Header, weights: dict[str, Tensor]) -> Model:
    model = Model(header.verbs)
    model.load_state_dict(weights)
    return model
