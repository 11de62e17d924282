"""Concept files: safetensors, with a header that says how to rebuild the model and which scenes it reads."""

import hashlib
import json
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from nscl_nl.atomic import write_whole
from nscl_nl.concepts.header import FORMAT, Header
from nscl_nl.errors import UserError
from nscl_nl.perception.settings import DETECTOR, Perception

if TYPE_CHECKING:
    from torch import Tensor

    from nscl_nl.model import Model

SHIPPED = Path(__file__).parent / "concepts" / "data" / "default.safetensors"


class ConceptFile:
    """Reading the header imports no torch; `model` does."""

    def __init__(self, path: Path | str | None = None) -> None:
        self.path = Path(path or SHIPPED)
        try:
            with safe_open(self.path, "numpy") as file:
                fields: dict[str, Any] = json.loads(file.metadata()["nscl"])
            if fields["format"] > FORMAT:
                raise UserError(f"{self.path} was made by a newer nscl-nl; upgrade to use it")
            self.header = Header(**fields)
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):
            cause = "is not a concept file; `nscl train` makes one" if self.path.exists() else "does not exist"
            raise UserError(f"{self.path} {cause}") from None

    def perception(self, detector: str | None) -> Perception:
        """How scenes must be made for these concepts, given the detector that is asked for."""
        needed = self.header.detector
        if needed and detector not in (None, needed):
            raise UserError(
                f"{self.path} was trained on the features of {needed}, so it cannot read those of {detector}"
            )
        return Perception(needed or detector or DETECTOR, own_features=bool(needed))

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:16]

    @cached_property
    def search_fingerprint(self) -> str:
        """Changes with whatever a search's scores depend on, and with nothing else."""
        header, default = self.header, self.header.recipe == "default"
        digest = hashlib.sha256(json.dumps([header.verbs, header.nouns, default or header.concept_words]).encode())
        for name, weights in self.model.state_dict().items():
            if name.startswith("grounded." if default else ("paper.", "grounded.space.")):
                digest.update(weights.numpy().tobytes())
        return digest.hexdigest()[:16]

    @property
    def stored_nouns(self) -> list[str]:
        """The nouns, beyond the detector's classes, whose scores the search index keeps for every photo."""
        return self.header.nouns

    @cached_property
    def model(self) -> "Model":
        from safetensors.torch import load_file

        from nscl_nl.model import MODELS

        model = MODELS[self.header.recipe](self.header)
        model.load_state_dict(load_file(self.path))
        return model.eval().requires_grad_(False)


def save_concepts(path: Path, header: Header, weights: dict[str, "Tensor"]) -> None:
    from safetensors.torch import save

    # Half precision is plenty for the large tables, and halves the file.
    packed = {
        name: (w.half() if w.is_floating_point() and w.numel() > 10_000 else w).contiguous()
        for name, w in weights.items()
    }
    write_whole(path, save(packed, {"nscl": json.dumps(asdict(header))}))
