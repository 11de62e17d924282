"""Models on this machine: downloaded once, converted once, then opened with no network."""

import glob
import json
import logging
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from nscl_nl.atomic import write_whole
from nscl_nl.errors import UserError
from nscl_nl.runtime import activity, hub
from nscl_nl.runtime.child import run_module

log = logging.getLogger(__name__)

# Idle torch threads would spin for 200 ms, on the cores that ONNX Runtime needs next. It is read when torch loads.
os.environ.setdefault("KMP_BLOCKTIME", "1")

CONVERTER = "nscl_nl.perception.conversion"
CONVERSION_VERSION = 1  # raise when the converter writes different files, or a model's pinned revision changes
FILES_OF_PART = {
    "detr": ("detr.onnx", "labels.json"),
    "vision": ("patches.onnx", "head.onnx"),
    "text": ("text.onnx", "tokens.npy", "tokenizer.model"),
    "vlm": ("image.onnx", "language.onnx", "tokens.npy", "tokenizer.json"),
}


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
    with suppress(FileNotFoundError, ValueError):
        if hub.is_usable(model, folder := Path(os.fsdecode(note.read_bytes()))):
            return folder
    folder = hub.fetch(model)
    write_whole(note, os.fsencode(folder))
    return folder


def pretrained(loader: Any, model: str, **options: Any) -> Any:
    """`loader.from_pretrained`, quietly. Damaged weights from the hub are downloaded again."""
    folder = downloaded(model)
    import transformers
    from safetensors import SafetensorError

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        try:
            return loader.from_pretrained(folder, **options)
        except SafetensorError:
            if Path(model).is_dir():
                raise
            return loader.from_pretrained(hub.fetch(model, afresh=True), **options)
    except (OSError, ValueError, SafetensorError) as error:
        _entry(model, "downloaded").unlink(missing_ok=True)  # so that the next run fetches what is missing
        raise UserError(f"Cannot load the model {model}: {str(error).strip().splitlines()[0]}") from error


def converted(part: str, model: str) -> Path:
    """The folder holding `part` of a hub model in its int8 form, built on first use and whenever a file is damaged."""
    folder = _entry(model, f"{part}.v{CONVERSION_VERSION}")
    if not _is_whole(part, folder):
        with FileLock(f"{folder}.lock"):
            if not _is_whole(part, folder):  # another process may have built it meanwhile
                _convert(part, model, folder)
    return folder


def _is_whole(part: str, folder: Path) -> bool:
    """Whether each of a part's files is there and loads. They are loaded again only when a size or a time changes."""
    files, note = [folder / name for name in FILES_OF_PART[part]], Path(f"{folder}.checked")
    if not all(file.is_file() for file in files):
        return False
    stamps = json.dumps([(file.stat().st_size, file.stat().st_mtime_ns) for file in files]).encode()
    if note.exists() and note.read_bytes() == stamps:
        return True
    if not all(map(_loads, files)):
        return False
    with suppress(OSError):  # a read-only cache still works, but is checked each time
        write_whole(note, stamps)
    return True


def _loads(file: Path) -> bool:
    import numpy as np
    from sentencepiece import SentencePieceProcessor

    loaders = {
        ".onnx": lambda: session(file, threads=1),
        ".npy": lambda: np.load(file, mmap_mode="r"),
        ".json": lambda: json.loads(file.read_bytes()),
        ".model": lambda: SentencePieceProcessor(model_proto=file.read_bytes()).encode("a photo"),
    }
    try:
        loaders[file.suffix]()
    except Exception:  # each loader has its own kinds of error
        return False
    return True


def _convert(part: str, model: str, folder: Path) -> None:
    """The converter has a process of its own, which returns its gigabytes when it ends, and a new scratch folder."""
    downloaded(model)
    why = "its files were damaged" if folder.exists() else "first use only"
    log.info("Preparing %s (%s) for this machine; %s, under a minute", model, part, why)
    for abandoned in folder.parent.glob(f"{glob.escape(folder.name)}.*partial"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(".partial", f"{folder.name}.", folder.parent) as scratch:
        with activity.doing(f"Preparing the model {model} for this computer"):
            done = run_module(CONVERTER, part, model, scratch, temporary_folder=Path(scratch))
        if done.returncode < 0:
            raise UserError(f"Cannot prepare {model}: the conversion was killed; close programs to free memory")
        if done.returncode:
            cause = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
            raise UserError(f"Cannot prepare {model}: {cause[-1]}")
        folder.mkdir(exist_ok=True)
        for name in FILES_OF_PART[part]:
            Path(scratch, name).replace(folder / name)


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
