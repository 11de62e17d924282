"""Models on this machine: downloaded once, converted once, then opened with no network."""

import logging
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from nscl_nl.parsers.errors import UserError

log = logging.getLogger(__name__)

CONVERSION_VERSION = 1  # raise when `conversion` writes different files


def cache_folder() -> Path:
    return Path(os.environ.get("NSCL_CACHE") or user_cache_path("nscl-nl"))


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, sees all of it or none."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}.partial")
    try:
        scratch.write_bytes(content)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def pretrained(loader: Any, name: str, **options: Any) -> Any:
    """`loader.from_pretrained`, from the local cache when the model is there, so that nothing waits on a network."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader.from_pretrained(name, local_files_only=True, **options)
    except (OSError, ValueError):
        log.info("Downloading %s (first use only)", name)
    try:
        return loader.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UserError(f"Cannot load the model {name}; check its name and your connection. {cause}") from error


def converted(part: str, model: str) -> Path:
    """The folder holding `part` of a hub model in its int8 form, built on first use.

    The conversion runs in a process of its own, which returns its gigabytes when it ends, and in a scratch folder that
    is renamed only when whole, so an interrupted one starts again by itself.
    """
    folder = cache_folder() / f"{model.strip('/').replace('/', '--')}.{part}.v{CONVERSION_VERSION}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            log.info("Preparing %s (%s) for this machine; first use only, about a minute", model, part)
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
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # torch runs between calls
    return runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
