"""The parts of the hub's image models that perception runs, as torch modules.

Each output lists the rows of a batch's first input, then those of its second, and so on.
"""

from typing import Any

import torch
from torch import Tensor, nn


class RowScaled(nn.Module):
    """A linear layer whose input rows each get their own int8 scale.

    ONNX Runtime uses one scale for a whole input. A few tokens of SigLIP carry huge values into `fc2`, and would
    round all the others to zero.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, rows: Tensor) -> Tensor:
        scale = rows.amax(-1, keepdim=True).clamp(min=1)
        return (rows / scale) @ self.linear.weight.T * scale + self.linear.bias


def tower_of(model: Any) -> Any:
    """Some releases of transformers wrap a SigLIP tower in a model, and some do not."""
    return getattr(model, "vision_model", getattr(model, "text_model", model))


def scale_rows(tower: Any) -> Any:
    for layer in tower.encoder.layers:
        layer.mlp.fc2 = RowScaled(layer.mlp.fc2)
    return tower


class Patches(nn.Module):
    """Pixels to the pooling head's output before its MLP: for the whole photo, and for each patch alone."""

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        tower, attention = self.tower, self.tower.head.attention
        tokens = tower.post_layernorm(tower.encoder(tower.embeddings(pixels)).last_hidden_state)  # [B, P, D]
        (to_query, to_key, to_value), biases = attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3)
        heads = attention.num_heads
        query = (tower.head.probe[0, 0] @ to_query.T + biases[0]).view(heads, -1)  # [H, d]
        probe = torch.einsum("hd,hdc->ch", query, to_key.view(heads, query.shape[1], -1)) / query.shape[1] ** 0.5
        weights = (tokens @ probe).softmax(1)  # [B, P, H]; the key bias is the same for all patches, so it cancels
        values = tokens @ to_value.T + biases[2]  # [B, P, D]
        pooled = (weights[..., None] * values.view(*weights.shape, -1)).sum(1).flatten(1)
        return attention.out_proj(pooled), attention.out_proj(values.flatten(0, 1))


class Head(nn.Module):
    """The rest of the pooling head, run on any average of patches."""

    def __init__(self, head: Any) -> None:
        super().__init__()
        self.head = head

    def forward(self, pooled: Tensor) -> Tensor:
        return pooled + self.head.mlp(self.head.layernorm(pooled))


class Detr(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.labels = [model.config.id2label[k] for k in range(len(model.config.id2label))]

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        found = self.model(pixel_values=pixels)
        outputs = found.logits.softmax(-1)[..., :-1], found.pred_boxes, found.last_hidden_state
        return tuple(output.flatten(0, 1) for output in outputs)
