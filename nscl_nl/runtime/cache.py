"""Models on this machine: downloaded once, converted once, then opened with no network."""

import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from nscl_nl.atomic import write_whole
from nscl_nl.errors import UserError

log = logging.getLogger(__name__)

# Idle torch threads would spin for 200 ms, on the cores that ONNX Runtime needs next. It is read when torch loads.
os.environ.setdefault("KMP_BLOCKTIME", "1")

MODEL_FILES = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]
CONVERSION_VERSION = 1  # raise when `conversion` writes different files


def cache_folder() -> Path:
    return Path(os.environ.get("NSCL_CACHE") or user_cache_path("nscl-nl"))


def _entry(model: str, what: str) -> Path:
    cache_folder().mkdir(parents=True, exist_ok=True)
    return cache_folder() / f"{model.strip('/').replace('/', '--')}.{what}"


def downloaded(model: str) -> Path:
    """The folder of a hub model. Only a finished download is noted, and a noted one needs no network."""
    if Path(model).is_dir():
        return Path(model)
    note = _entry(model, "downloaded")
    if note.exists() and Path(note.read_text()).is_dir():
        return Path(note.read_text())
    from huggingface_hub import constants, snapshot_download

    # The hub reads the variable once, on an import that may be long past. Its Xet downloader reads it later.
    os.environ["HF_HUB_DISABLE_TELEMETRY"], constants.HF_HUB_DISABLE_TELEMETRY = "1", True
    log.info("Downloading %s (first use only)", model)
    try:
        folder = Path(snapshot_download(model, allow_patterns=MODEL_FILES))
        if not any(folder.glob("*.safetensors")):
            snapshot_download(model, allow_patterns="pytorch_model.bin")
    except Exception as error:  # the hub's client raises many kinds, and its HTTP library others
        cause = " ".join(str(error).split()[:30])
        raise UserError(f"Cannot download the model {model}; check its name and your connection ({cause})") from error
    if any(folder.glob("*.safetensors")) or any(folder.glob("*.bin")):  # offline, the hub returns what it has
        write_whole(note, os.fsencode(folder))
    return folder


def pretrained(loader: Any, model: str, **options: Any) -> Any:
    """`loader.from_pretrained`, quietly."""
    folder = downloaded(model)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader.from_pretrained(folder, **options)
    except (OSError, ValueError) as error:
        _entry(model, "downloaded").unlink(missing_ok=True)  # so that the next run fetches what is missing
        raise UserError(f"Cannot load the model {model}: {str(error).strip().splitlines()[0]}") from error


def converted(part: str, model: str) -> Path:
    """The folder holding `part` of a hub model in its int8 form, built on first use.

    The conversion runs in a process of its own, which returns its gigabytes when it ends, and in a scratch folder that
    is renamed only when whole, so an interrupted one starts again by itself.
    """
    folder = _entry(model, f"{part}.v{CONVERSION_VERSION}")
    if folder.exists():
        return folder
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            downloaded(model)
            log.info("Preparing %s (%s) for this machine; first use only, under a minute", model, part)
            scratch = Path(f"{folder}.partial")
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            command = [sys.executable, "-P", "-m", "nscl_nl.perception.conversion", part, model, str(scratch)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                cause = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
                raise UserError(f"Cannot prepare {model}: {cause[-1]}")
            scratch.rename(folder)
    return folder


def onnx_runtime() -> Any:
    """ONNX Runtime, whose wheels upload usage events unless this is set before they load."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def session(path: Path, threads: int = 0) -> Any:
    """An inference session on `threads` threads (0: one a core)."""
    runtime = onnx_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # a plan is kept per input shape, and photos come in many
    options.add_session_config_entry("session.force_spinning_stop", "1")  # torch runs between calls
    return runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
