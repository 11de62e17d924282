"""Concept files: safetensors that hold a search half, an answering half, or both.

The search half is `Grounded`'s weights. The answering half is all that `nscl train` learns. For a half that a file
lacks, the shipped one is used.
"""

import hashlib
import json
import logging
import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nscl_nl.atomic import write_whole
from nscl_nl.concepts import format_1
from nscl_nl.concepts.header import AnsweringHeader, SearchHeader
from nscl_nl.errors import UserError
from nscl_nl.perception.settings import DETECTOR, LEARNED, Perception

if TYPE_CHECKING:
    from torch import nn

    from nscl_nl.concepts.grounded import Grounded
    from nscl_nl.model import Model
    from nscl_nl.recipes import PaperRecipe, Recipe

log = logging.getLogger(__name__)

FORMAT = 2
SHIPPED_SEARCH = Path(__file__).parent / "concepts" / "data" / "search.safetensors"
SHIPPED_ANSWERING = SHIPPED_SEARCH.with_name("answering.safetensors")
HALF_PRECISION_ABOVE = 10_000  # Numbers in one tensor. Half precision is plenty for large tables, and halves the file.

Header = TypeVar("Header", SearchHeader, AnsweringHeader)
Built = TypeVar("Built")


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Half(Generic[Header]):
    path: Path
    header: Header
    weights: dict[str, np.ndarray]

    @cached_property
    def fingerprint(self) -> str:
        """The same for equal halves, whichever files hold them."""
        header = json.dumps(asdict(self.header), sort_keys=True).encode()
        return _digest(header, *(name.encode() + self.weights[name].tobytes() for name in sorted(self.weights)))

    def _unfit(self, cause: str) -> UserError:
        return UserError(f"{self.path} is damaged, or does not fit this nscl-nl ({cause}); train it again")

    def build(self, construct: Callable[[Header], Built]) -> Built:
        try:
            return construct(self.header)
        except (TypeError, ValueError, RuntimeError):
            raise self._unfit("its header describes no model") from None

    def load_into(self, module: "nn.Module") -> None:
        """Weights of the right shape would load silently into features of another order, so the names are checked."""
        import torch

        from nscl_nl.concepts.features import feature_names

        expected, stored = feature_names(module), self.header.features
        if differing := [path for path in {**expected, **stored} if expected.get(path) != stored.get(path)]:
            raise self._unfit(f"it was trained with other {differing[0]!r}")
        try:
            module.load_state_dict({name: torch.from_numpy(values) for name, values in self.weights.items()})
        except RuntimeError:
            raise self._unfit("its weights have other names or shapes") from None
        module.eval().requires_grad_(False)


def read_halves(path: Path) -> tuple[Half[SearchHeader] | None, Half[AnsweringHeader] | None]:
    """The halves that one file holds itself."""
    try:
        with safe_open(path, "numpy") as file:
            fields: dict[str, Any] = json.loads(file.metadata()["nscl"])
            if fields["format"] > FORMAT:
                raise UserError(f"{path} was made by a newer nscl-nl; upgrade to use it")
            stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is no dict)
        if fields["format"] == 1:
            if all(name.startswith("grounded.") for name in stored):
                log.warning("%s holds only an earlier release's search weights; the shipped ones are used", path)
                return None, None
            return None, Half(path, format_1.answering_header(fields), format_1.answering_weights(stored))

        def half(key: str, header: Callable[..., Header]) -> Half[Header] | None:
            own = {name.removeprefix(f"{key}."): stored[name] for name in stored if name.startswith(f"{key}.")}
            return Half(path, header(**fields[key]), own) if key in fields else None

        return half("search", SearchHeader), half("answering", AnsweringHeader)
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        cause = "is not a concept file; `nscl train` makes one" if path.exists() else "does not exist"
        raise UserError(f"{path} {cause}") from None


class ConceptFile:
    """Opening one imports no torch; `model` does. With no path, both halves are the shipped ones."""

    def __init__(self, path: Path | str | None = None) -> None:
        self.path = Path(path or SHIPPED_ANSWERING)
        self._own_search, self._own_answering = read_halves(self.path)

    @cached_property
    def search(self) -> Half[SearchHeader]:
        search = self._own_search or read_halves(SHIPPED_SEARCH)[0]
        assert search
        return search

    @cached_property
    def answering(self) -> Half[AnsweringHeader]:
        answering = self._own_answering or read_halves(SHIPPED_ANSWERING)[1]
        assert answering
        return answering

    @property
    def recipe(self) -> "Recipe | PaperRecipe":
        from nscl_nl.recipes import PAPER, recipe_named

        name = self.answering.header.recipe
        return PAPER if name == PAPER.name else recipe_named(name)

    def perception(self, detector: str | None) -> Perception:
        """How scenes must be made for these concepts, given the detector that the user chose.

        Loading a detector can run code, as a Detectron2 pickle does, so a file's word alone never loads one.
        A detector that the file holds itself is only numbers, and is used whichever was chosen.
        """
        own = self._own_answering
        if not own or not own.header.detector:
            return Perception(detector or DETECTOR)
        if own.header.detector == LEARNED:
            return Perception(f"{LEARNED}{own.fingerprint}:{own.path.resolve()}", own_features=True)
        needed = shlex.quote(str(own.header.detector))
        if detector is None and own.header.detector != DETECTOR:
            raise UserError(
                f"{own.path} needs a detector that is loaded only when you ask for it, since a model's files can run "
                f"code. If you trust it, add --detector {needed}"
            )
        if detector not in (None, own.header.detector):
            raise UserError(f"{own.path} was trained on the features of {needed}, so cannot read those of {detector}")
        return Perception(own.header.detector, own_features=True)

    @property
    def fingerprint(self) -> str:
        """Changes with whatever an answer depends on."""
        return _digest(self.search.fingerprint.encode(), self.answering.fingerprint.encode())

    @property
    def search_fingerprint(self) -> str:
        """Changes with whatever a search's scores depend on."""
        return self.fingerprint if self.recipe.serves_search else self.search.fingerprint

    @property
    def stored_nouns(self) -> list[str]:
        """The nouns, beyond the detector's classes, whose scores the search index keeps for every photo."""
        return self.answering.header.nouns if self.recipe.serves_search else self.search.header.nouns

    @cached_property
    def grounded(self) -> "Grounded":
        from nscl_nl.concepts.grounded import Grounded

        grounded = self.search.build(lambda header: Grounded(**header.arguments))
        self.search.load_into(grounded)
        return grounded

    @cached_property
    def model(self) -> "Model":
        recipe, grounded = self.recipe, self.grounded
        model = self.answering.build(lambda header: recipe.build(header, grounded))
        self.answering.load_into(model.answering)
        return model


def _packed(path: Path, header: Header, module: "nn.Module") -> Half[Header]:
    from nscl_nl.concepts.features import feature_names

    weights = {}
    for name, values in module.state_dict().items():
        is_large = values.is_floating_point() and values.numel() > HALF_PRECISION_ABOVE
        weights[name] = (values.half() if is_large else values).contiguous().numpy()
    return Half(path, replace(header, features=feature_names(module)), weights)


def _write(path: Path, **halves: Half[Any] | None) -> None:
    present = {key: half for key, half in halves.items() if half}
    fields = {"format": FORMAT} | {key: asdict(half.header) for key, half in present.items()}
    weights = {f"{key}.{name}": values for key, half in present.items() for name, values in half.weights.items()}
    write_whole(path, save(weights, {"nscl": json.dumps(fields)}))


def save_search_half(path: Path, header: SearchHeader, grounded: "Grounded") -> None:
    _write(path, search=_packed(path, header, grounded))


def save_answering_half(
    path: Path, header: AnsweringHeader, answering: "nn.Module", search: Half[SearchHeader] | None = None
) -> None:
    """`search` is a search half of the user's own, which the file is to keep."""
    _write(path, search=search, answering=_packed(path, header, answering))
