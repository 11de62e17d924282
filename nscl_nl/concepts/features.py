"""Named columns. A concept file stores the names with its weights, and does not load if the code's names differ."""

import torch
from torch import Tensor, nn


class Features:
    """The names of a tensor's last dimension, in order. Keep one as an attribute of the module that weighs them."""

    def __init__(self, *names: str) -> None:
        if len(set(names)) != len(names):
            raise ValueError(f"A feature is named twice in {names}")
        self.names = names

    def __len__(self) -> int:
        return len(self.names)

    def stack(self, **columns: Tensor | float) -> Tensor:
        """[..., features], from one column for each name, given in any order. Columns and numbers are broadcast."""
        if mismatched := columns.keys() ^ set(self.names):
            raise ValueError(f"Missing or unknown features: {sorted(mismatched)}")
        ordered = (torch.as_tensor(columns[name], dtype=torch.float32) for name in self.names)
        return torch.stack(torch.broadcast_tensors(*ordered), -1)

    def weights(self, **values: float) -> Tensor:
        """[features]: starting weights, which are zero for each feature that is not named."""
        return self.stack(**dict.fromkeys(self.names, 0.0) | values)

    def column(self, stacked: Tensor, name: str) -> Tensor:
        """[...]: one feature of `stacked`."""
        return stacked[..., self.names.index(name)]

    def select(self, stacked: Tensor, subset: "Features") -> Tensor:
        """[..., len(subset)]: some features of `stacked`, in the subset's order."""
        return stacked[..., [self.names.index(name) for name in subset.names]]


def feature_names(model: nn.Module) -> dict[str, list[str]]:
    """The names of each `Features` that a model or a part of it has as an attribute, under that attribute's path."""
    return {
        f"{path}.{attribute}".lstrip("."): list(value.names)
        for path, module in model.named_modules()
        for attribute, value in vars(module).items()
        if isinstance(value, Features)
    }
