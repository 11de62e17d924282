"""Downloads from the Hugging Face hub: of exact revisions, with no telemetry, and never waiting for ever."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nscl_nl.errors import UserError
from nscl_nl.runtime import activity

log = logging.getLogger(__name__)

MODEL_FILES = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]
# The shipped concepts and phrase vectors, and every library's scenes, hold only for exactly these weights.
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "HuggingFaceTB/SmolVLM-500M-Instruct": "753c1752602b5e739af7a7fa6947a635051897a3",
}


def is_usable(model: str, snapshot: Path) -> bool:
    """Whether a snapshot's folder is of the right revision, and holds weights."""
    weights = (file for pattern in ("*.safetensors", "*.bin") for file in snapshot.glob(pattern))
    return snapshot.name == REVISIONS.get(model, snapshot.name) and any(file.exists() for file in weights)


def fetch(model: str, afresh: bool = False) -> Path:
    """The folder of a model's snapshot, with any file that it lacked. `afresh` replaces those that it has too."""
    from huggingface_hub import constants, get_session, snapshot_download

    # The hub reads the variable once, on an import that may be long past. Its Xet downloader reads it later.
    os.environ["HF_HUB_DISABLE_TELEMETRY"], constants.HF_HUB_DISABLE_TELEMETRY = "1", True
    if _limit_waiting not in (hooks := get_session().event_hooks["request"]):
        hooks.append(_limit_waiting)
    log.info("Downloading %s %s", model, "again, since its files are damaged" if afresh else "(first use only)")
    options: dict[str, Any] = {"revision": REVISIONS.get(model), "force_download": afresh}
    try:
        with activity.doing(f"Downloading the model {model}") as download:
            options["tqdm_class"] = _bar_that_tells(download)
            folder = Path(snapshot_download(model, allow_patterns=MODEL_FILES, **options))
            if not any(folder.glob("*.safetensors")):
                snapshot_download(model, allow_patterns="pytorch_model.bin", **options)
    except Exception as error:  # the hub's client raises many kinds, and its HTTP library others
        raise UserError(f"Cannot download the model {model}: {_explained(error)}") from error
    if not is_usable(model, folder):
        raise UserError(f"Cannot download the model {model}: no weights were found; check its name and your connection")
    return folder


def _bar_that_tells(download: activity.Activity) -> type:
    """The hub's own progress bar, which also notes the bytes, whether or not a terminal shows it."""
    from huggingface_hub.utils import tqdm

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            self._counts_bytes, self._so_far = options.get("unit") == "B", 0

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            if self._counts_bytes:  # One bar counts what has arrived, and another what is written.
                self._so_far += int(n or 0)
                download.done = max(download.done, self._so_far)
                download.total = max(download.total, download.done, int(self.total or 0))

    return Bar


def _limit_waiting(request: Any) -> None:
    """The hub's client times its downloads out, but not its requests for a model's list of files."""
    from huggingface_hub import constants

    limits = request.extensions["timeout"]
    request.extensions["timeout"] = {step: limit or constants.HF_HUB_DOWNLOAD_TIMEOUT for step, limit in limits.items()}


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _explained(error: Exception) -> str:
    """The cause and the next step. The client's own messages run to paragraphs, and often wrap the real error."""
    from huggingface_hub import errors

    for cause in _with_causes(error):
        if isinstance(cause, errors.HFValidationError):
            return "that is neither a folder nor the name of a model on the hub"
        if isinstance(cause, errors.OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE is set; unset it for this one download"
        if isinstance(cause, errors.HfHubHTTPError):
            status = cause.response.status_code
            if status in (401, 403, 404):
                return f"the hub does not have it, or refuses access (HTTP {status}); check its name, and any proxy"
            return f"the hub is busy or down (HTTP {status}); try again later"
        if isinstance(cause, TimeoutError):
            return "the hub stopped answering; try again, or raise HF_HUB_DOWNLOAD_TIMEOUT on a slow connection"
        if isinstance(cause, OSError) and cause.filename:
            return f"{cause.strerror}: {cause.filename}; set HF_HOME to keep models elsewhere"
    # The innermost cause is the plainest: "Connection refused", "No space left on device".
    detail = getattr(cause, "strerror", None) or str(cause).strip().partition("\n")[0] or type(cause).__name__
    return f"{detail}; check your connection and your free disk space, and try again"
