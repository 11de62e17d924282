"""SmolVLM's two networks as int8 ONNX graphs, built straight from its weights.

An export through torch would spell attention out as many small operations, and could not keep a key-value cache.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from nscl_nl.perception.pixels import READER_SIDE
from nscl_nl.runtime import hub
from nscl_nl.runtime.cache import downloaded

OPSET, IR_VERSION, CONTRIB = 23, 11, "com.microsoft"
LARGEST_7_BIT, LARGEST_8_BIT = 63, 127
BLOCK = 64  # Weights and activations that share a scale in the language model, whose outliers would spoil a wider one.
LONGEST_TEXT = 8192  # In tokens, as the language model was trained.
VISION_EPSILON, VISION_HEAD_WIDTH = 1e-6, 64


class Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Any) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def weight(self, name: str) -> np.ndarray:
        return self._weights.get_tensor(name).float().numpy()

    def layers(self, prefix: str) -> list[str]:
        """The prefixes of the numbered layers below `prefix`, in order."""
        names = self._weights.keys()
        numbers = {int(name.removeprefix(prefix).split(".")[0]) for name in names if name.startswith(prefix)}
        return [f"{prefix}{number}" for number in sorted(numbers)]

    def _named(self, value: str | np.ndarray) -> str:
        if isinstance(value, str):
            return value
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def node(self, operation: str, *inputs: str | np.ndarray, outputs: tuple[str, ...] = (), **attributes: Any) -> str:
        outputs = outputs or (f"value{len(self._nodes)}",)
        self._nodes.append(helper.make_node(operation, [*map(self._named, inputs)], outputs, **attributes))
        return outputs[0]

    def reshaped(self, value: str, *shape: int) -> str:
        return self.node("Reshape", value, np.array(shape))

    def layer_norm(self, value: str, name: str) -> str:
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.node("LayerNormalization", value, scale, bias, epsilon=VISION_EPSILON)

    def rms_norm(self, value: str, name: str, epsilon: float) -> str:
        return self.node("RMSNormalization", value, self.weight(f"{name}.weight"), epsilon=epsilon)

    def fast_linear(self, value: str, name: str, scale_rows: bool = False) -> str:
        """One scale for the whole input, or with `scale_rows` one for each token. Weights have 7 bits, as elsewhere."""
        weight, bias = self.weight(f"{name}.weight").T, self.weight(f"{name}.bias")
        scales = np.abs(weight).max(0).clip(1e-12) / LARGEST_7_BIT
        quantised = np.round(weight / scales).astype(np.int8)
        if not scale_rows:
            return self.node("DynamicQuantizeMatMul", value, quantised, scales, "", bias, domain=CONTRIB)
        largest = self.node("Max", self.node("ReduceMax", value, np.array([-1])), np.ones(1, np.float32))
        product = self.node(
            "DynamicQuantizeMatMul", self.node("Div", value, largest), quantised, scales, domain=CONTRIB
        )
        return self.node("Add", self.node("Mul", product, largest), bias)

    def blocked_linear(self, value: str, name: str) -> str:
        """No scale is shared between tokens, so a token's result does not depend on what is run beside it."""
        weight = self.weight(f"{name}.weight")
        blocks = weight.reshape(len(weight), -1, BLOCK)
        scales = np.abs(blocks).max(-1, keepdims=True).clip(1e-12) / LARGEST_8_BIT
        quantised = (np.round(blocks / scales) + LARGEST_8_BIT + 1).astype(np.uint8)
        shape = {"N": weight.shape[0], "K": weight.shape[1], "bits": 8, "block_size": BLOCK}
        # Level 4 quantises the activations too.
        return self.node("MatMulNBits", value, quantised, scales.ravel(), domain=CONTRIB, accuracy_level=4, **shape)

    def save(self, path: Path, inputs: dict[str, tuple[int, list[int | str]]], outputs: list[str]) -> None:
        """`inputs` gives each one's type and shape."""
        taken = [helper.make_tensor_value_info(name, *kind) for name, kind in inputs.items()]
        given = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, path.stem, taken, given, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(CONTRIB, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION), path)


def _image_encoder(graph: Graph, shuffle: int, path: Path) -> None:
    """From one tile of pixels to the tokens that the language model takes. Each joins `shuffle` squared patches."""
    tower = "model.vision_model"
    kernel, bias = (graph.weight(f"{tower}.embeddings.patch_embedding.{part}") for part in ("weight", "bias"))
    width, patch = len(kernel), kernel.shape[-1]
    patches = graph.reshaped(graph.node("Conv", "pixels", kernel, bias, strides=[patch, patch]), 1, width, -1)
    positions = graph.weight(f"{tower}.embeddings.position_embedding.weight")
    hidden = graph.node("Add", graph.node("Transpose", patches, perm=[0, 2, 1]), positions)
    for layer in graph.layers(f"{tower}.encoder.layers."):
        normed = graph.layer_norm(hidden, f"{layer}.layer_norm1")
        projected = [graph.fast_linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
        attended = graph.node("MultiHeadAttention", *projected, domain=CONTRIB, num_heads=width // VISION_HEAD_WIDTH)
        hidden = graph.node("Add", hidden, graph.fast_linear(attended, f"{layer}.self_attn.out_proj"))
        widened = graph.fast_linear(graph.layer_norm(hidden, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1")
        active = graph.node("FastGelu", widened, domain=CONTRIB)
        hidden = graph.node("Add", hidden, graph.fast_linear(active, f"{layer}.mlp.fc2", scale_rows=True))
    side = READER_SIDE // patch // shuffle
    grid = graph.reshaped(graph.layer_norm(hidden, f"{tower}.post_layernorm"), side, shuffle, side, shuffle * width)
    joined = graph.reshaped(graph.node("Transpose", grid, perm=[0, 2, 1, 3]), side * side, -1)
    tokens = graph.blocked_linear(joined, "model.connector.modality_projection.proj")
    graph.save(path, {"pixels": (TensorProto.FLOAT, [1, 3, READER_SIDE, READER_SIDE])}, [tokens])


def _language_model(graph: Graph, config: dict[str, Any], path: Path) -> None:
    """Gives the next token's log-probabilities at the `wanted` tokens, and then each layer's keys and values."""
    head_width, epsilon = config["head_dim"], config["rms_norm_eps"]
    heads = {"q": config["num_attention_heads"], "k": config["num_key_value_heads"]}
    angles = np.outer(np.arange(LONGEST_TEXT), config["rope_theta"] ** -(np.arange(0, head_width, 2) / head_width))
    cosines, sines = (graph.node("Identity", wave(angles).astype(np.float32)) for wave in (np.cos, np.sin))
    inputs: dict[str, tuple[int, list[int | str]]] = {
        "embedded": (TensorProto.FLOAT, [1, "new", config["hidden_size"]]),
        "positions": (TensorProto.INT64, [1, "new"]),
        "visible": (TensorProto.BOOL, ["new", "all"]),
        "wanted": (TensorProto.INT64, ["wanted"]),
    }
    hidden, present = "embedded", []
    for layer in graph.layers("model.text_model.layers."):
        normed = graph.rms_norm(hidden, f"{layer}.input_layernorm", epsilon)
        projected = {part: graph.blocked_linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"}
        for part, count in heads.items():
            projected[part] = graph.node(
                "RotaryEmbedding", projected[part], cosines, sines, "positions", num_heads=count
            )
        past = [f"{layer}.past_keys", f"{layer}.past_values"]
        inputs |= dict.fromkeys(past, (TensorProto.FLOAT, [1, heads["k"], "past", head_width]))
        present += [f"{layer}.keys", f"{layer}.values"]
        attended = graph.node(
            "Attention",
            *projected.values(),
            "visible",
            *past,
            outputs=(f"{layer}.attended", *present[-2:]),
            q_num_heads=heads["q"],
            kv_num_heads=heads["k"],
        )
        hidden = graph.node("Add", hidden, graph.blocked_linear(attended, f"{layer}.self_attn.o_proj"))
        normed = graph.rms_norm(hidden, f"{layer}.post_attention_layernorm", epsilon)
        gate, widened = (graph.blocked_linear(normed, f"{layer}.mlp.{part}_proj") for part in ("gate", "up"))
        active = graph.node("Mul", graph.node("Mul", gate, graph.node("Sigmoid", gate)), widened)
        hidden = graph.node("Add", hidden, graph.blocked_linear(active, f"{layer}.mlp.down_proj"))
    wanted = graph.node("Gather", graph.rms_norm(hidden, "model.text_model.norm", epsilon), "wanted", axis=1)
    graph.save(path, inputs, [graph.node("LogSoftmax", graph.blocked_linear(wanted, "lm_head")), *present])


def write_reader(model: str, folder: Path) -> None:
    source = downloaded(model)
    try:
        weights = safe_open(source / "model.safetensors", "pt")
    except SafetensorError:
        weights = safe_open(hub.fetch(model, afresh=True) / "model.safetensors", "pt")
    config = json.loads((source / "config.json").read_bytes())
    _image_encoder(Graph(weights), config["scale_factor"], folder / "image.onnx")
    _language_model(Graph(weights), config["text_config"], folder / "language.onnx")
    np.save(folder / "tokens.npy", weights.get_tensor("model.text_model.embed_tokens.weight").half().numpy())
    shutil.copy(source / "tokenizer.json", folder / "tokenizer.json")
