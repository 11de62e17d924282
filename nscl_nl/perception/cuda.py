"""The image models on a GPU, in half precision. They answer as ONNX Runtime's sessions do, so all else is shared."""

import threading
from concurrent.futures import Future

import numpy as np
import torch
import transformers
from torch import nn

from nscl_nl.perception import networks
from nscl_nl.runtime.cache import pretrained

LARGEST_BATCH = 16


class Batched:
    """Runs together the inputs of one shape that are waiting. None is padded, so none changes another's result."""

    def __init__(self, network: nn.Module, device: str) -> None:
        self._network, self._device = network.eval().to(device), device
        self._waiting: list[tuple[np.ndarray, Future[list[np.ndarray]]]] = []
        self._joining, self._running = threading.Lock(), threading.Lock()

    def run(self, _: None, feed: dict[str, np.ndarray]) -> list[np.ndarray]:
        own, result = feed["input"], Future[list[np.ndarray]]()
        with self._joining:
            self._waiting.append((own, result))
        with self._running:
            while not result.done():
                with self._joining:
                    batch = [job for job in self._waiting if job[0].shape == own.shape][:LARGEST_BATCH]
                    self._waiting = [job for job in self._waiting if not any(job is taken for taken in batch)]
                try:
                    outputs = self._outputs([rows for rows, _future in batch])
                    for (_rows, future), *own_outputs in zip(batch, *outputs, strict=True):
                        future.set_result(own_outputs)
                except Exception as error:  # each caller raises it
                    for _rows, future in batch:
                        future.set_exception(error)
        return result.result()

    @torch.inference_mode()
    def _outputs(self, inputs: list[np.ndarray]) -> list[list[np.ndarray]]:
        with torch.autocast(self._device, torch.float16):
            outputs = self._network(torch.from_numpy(np.concatenate(inputs)).to(self._device))
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return [np.split(output.float().cpu().numpy(), len(inputs)) for output in outputs]


def detr(model: str, device: str) -> tuple[Batched, list[str]]:
    network = networks.Detr(pretrained(transformers.DetrForObjectDetection, model))
    return Batched(network, device), network.labels


def vision(model: str, device: str) -> tuple[Batched, Batched]:
    tower = networks.tower_of(pretrained(transformers.SiglipVisionModel, model))
    return Batched(networks.Patches(tower), device), Batched(networks.Head(tower.head), device)
