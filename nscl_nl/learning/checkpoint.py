"""A training run's progress, kept beside its output so that a stopped run resumes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

from nscl_nl.atomic import write_whole
from nscl_nl.outputs import claim_output


@dataclass(frozen=True)
class Point:
    """Of the validation curve. The accuracy is of the programs alone, except at the last point."""

    stage: str
    epoch: int
    loss: float
    accuracy: float

    def __str__(self) -> str:
        return f"{self.stage:12} epoch {self.epoch}: loss {self.loss:.3f}, validation accuracy {self.accuracy:.1f}"


def _metadata(path: Path) -> dict[str, str]:
    try:
        with safe_open(path, "pt") as file:
            return file.metadata() or {}
    except (OSError, SafetensorError):
        return {}


class Checkpoint:
    """`run` is a digest of all that decides a run's weights. Another run's checkpoint is replaced, not resumed."""

    def __init__(self, out: Path) -> None:
        self._path = out.with_name(f"{out.name}.checkpoint")
        claim_output(self._path, "a checkpoint", lambda path: _metadata(path).keys() == {"run", "curve"}, "--out")

    def restore(self, run: str, weights: nn.Module) -> list[Point]:
        """Load this run's weights, and return its curve so far. It is empty if there is nothing to resume."""
        metadata = _metadata(self._path)
        if metadata.get("run") != run:
            return []
        weights.load_state_dict(load_file(self._path))
        return [Point(**point) for point in json.loads(metadata["curve"])]

    def save(self, run: str, weights: nn.Module, curve: Sequence[Point]) -> None:
        write_whole(self._path, save(weights.state_dict(), {"run": run, "curve": json.dumps([*map(asdict, curve)])}))

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
