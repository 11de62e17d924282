"""The names of the files that hold photos and videos. Importing this loads no decoder."""

import os
import re
from pathlib import Path

# Raise this when the decoders can read files that they could not before, so that skipped files are tried again.
DECODER_VERSION = 3
MOST_FRAMES = 10  # sampled from a video; each costs as much as a photo

PHOTO_SUFFIXES = frozenset({".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg",
                            ".jpg", ".jxl", ".mpo", ".png", ".tif", ".tiff", ".webp"})  # fmt: skip
RAW_SUFFIXES = frozenset({".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq",
                          ".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf",
                          ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"})  # fmt: skip
VIDEO_SUFFIXES = frozenset({".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg",
                            ".mpg", ".mts", ".vob", ".webm", ".wmv"})  # fmt: skip


def is_video(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_SUFFIXES


def at_moment(file: Path, moment: float | None) -> Path:
    """The name of a video's frame, as in `clip.mp4#t=12.5`, which serves wherever a photo's path does."""
    return file if moment is None else Path(f"{file}#t={moment}")


def split_moment(path: Path) -> tuple[Path, float | None]:
    """The file, and the seconds into it if the path names a frame."""
    found = re.fullmatch(r"(.+)#t=([0-9]{1,9}(?:\.[0-9]+)?)", str(path), re.DOTALL)
    if found and is_video(Path(found[1])) and not os.path.exists(path):
        return Path(found[1]), float(found[2])
    return path, None
