"""Hub models to int8 ONNX files: `python -m nscl_nl.perception.conversion PART MODEL FOLDER`.

Weights use 7 bits (`reduce_range`), since full 8-bit products overflow on processors without VNNI.
"""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import transformers
from PIL import Image
from torch import Tensor, nn

from nscl_nl.errors import UserError
from nscl_nl.media.samples import sample_photos
from nscl_nl.perception.networks import Detr, Head, Patches, scale_rows, tower_of
from nscl_nl.perception.pixels import ENCODER_SIDE, detector_pixels
from nscl_nl.perception.reader_graphs import write_reader
from nscl_nl.perception.text import TOKENS
from nscl_nl.runtime.cache import downloaded, onnx_runtime, pretrained


class Text(nn.Module):
    """The text tower without its token table, which is memory-mapped instead of loaded."""

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, embedded: Tensor) -> Tensor:
        hidden = self.tower.encoder(embedded + self.tower.embeddings.position_embedding.weight).last_hidden_state
        return self.tower.head(self.tower.final_layer_norm(hidden[:, -1]))


def export(module: nn.Module, example: Tensor, path: Path, free_axes: tuple[int, ...] = ()) -> None:
    """Write a float graph with constants and batch norms folded, ready to be quantised."""
    axes = {"input": {axis: f"size{axis}" for axis in free_axes}}
    traced = path.with_suffix(".traced")
    torch.onnx.export(
        module.eval(), (example,), traced, input_names=["input"], dynamic_axes=axes, opset_version=20, dynamo=False
    )
    runtime = onnx_runtime()
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    runtime.InferenceSession(str(traced), options, providers=["CPUExecutionProvider"])
    traced.unlink()


def quantise_linear_layers(path: Path, named: str) -> None:
    """Dynamic int8 for each linear layer whose name matches `named`."""
    from onnxruntime.quantization import quantize_dynamic

    nodes = [node.name for node in onnx.load(path).graph.node if re.search(named, node.name)]
    quantize_dynamic(
        path, path, op_types_to_quantize=["MatMul"], nodes_to_quantize=nodes, per_channel=True, reduce_range=True
    )


def quantise_backbone(path: Path) -> None:
    """Static int8 for the convolutions, with activation ranges taken from the sample photos."""
    from onnxruntime import quantization

    photos = [detector_pixels(Image.open(photo).convert("RGB")) for photo in sample_photos()]
    # Calibration holds every activation at once, so it sees each photo in quarters.
    feeds = ({"input": part} for photo in photos for half in np.split(photo, 2, 2) for part in np.split(half, 2, 3))

    class Samples(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    kinds = ["Conv", "Add", "Relu", "MaxPool"]
    nodes = [node for node in onnx.load(path).graph.node if "conv_encoder" in node.name or "backbone" in node.name]
    quantization.quantize_static(
        path,
        path,
        Samples(),
        quant_format=quantization.QuantFormat.QOperator,
        op_types_to_quantize=kinds,
        nodes_to_quantize=[node.name for node in nodes if node.op_type in kinds],
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": True},
    )


def vision(model: str, folder: Path) -> None:
    tower = tower_of(pretrained(transformers.SiglipVisionModel, model, attn_implementation="eager"))
    export(Head(tower.head), torch.zeros(2, tower.config.hidden_size), folder / "head.onnx", (0,))
    export(Patches(scale_rows(tower)), torch.zeros(1, 3, ENCODER_SIDE, ENCODER_SIDE), folder / "patches.onnx", (0,))
    del tower
    quantise_linear_layers(folder / "patches.onnx", "/layers")


def text(model: str, folder: Path) -> None:
    tower = tower_of(pretrained(transformers.SiglipTextModel, model, attn_implementation="eager"))
    np.save(folder / "tokens.npy", tower.embeddings.token_embedding.weight.half().numpy())
    del tower.embeddings.token_embedding
    shutil.copy(downloaded(model) / "tokenizer.model", folder / "tokenizer.model")
    export(Text(scale_rows(tower)), torch.zeros(2, TOKENS, tower.config.hidden_size), folder / "text.onnx", (0,))
    del tower
    quantise_linear_layers(folder / "text.onnx", "/layers")


def detr(model: str, folder: Path) -> None:
    network = Detr(pretrained(transformers.DetrForObjectDetection, model, attn_implementation="eager"))
    (folder / "labels.json").write_text(json.dumps(network.labels))
    export(network, torch.zeros(1, 3, 480, 640), folder / "detr.onnx", (2, 3))
    quantise_backbone(folder / "detr.onnx")
    quantise_linear_layers(folder / "detr.onnx", "/mlp/")  # the attention layers too would cost half a point of AP


if __name__ == "__main__":
    onnx_runtime()
    torch.set_grad_enabled(False)
    try:
        parts = {"vision": vision, "text": text, "detr": detr, "vlm": write_reader}
        parts[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
    except UserError as error:
        sys.exit(str(error))
