"""A photo as a caller gives it: a path, a hit, or an image in memory."""

import hashlib
import io
import os
import tempfile
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from nscl_nl.atomic import write_whole
from nscl_nl.errors import UserError

if TYPE_CHECKING:
    from PIL.Image import Image

PhotoLike: TypeAlias = "str | os.PathLike[str] | Image"
PNG_MODES = ("1", "L", "LA", "P", "I;16", "RGB", "RGBA")


def expanded(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))


def _as_file(image: "Image") -> tuple[bytes, str]:
    """Without loss, and with its orientation, date and colour profile. Also the suffix for that format."""
    packed, kept = io.BytesIO(), {"exif": image.getexif(), "icc_profile": image.info.get("icc_profile")}
    try:
        if image.mode in PNG_MODES:
            image.save(packed, "PNG", compress_level=0, **kept)
        else:
            image.save(packed, "TIFF", **kept)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read that image: {error}") from None
    return packed.getvalue(), "png" if image.mode in PNG_MODES else "tiff"


class GivenPhotos:
    """An image becomes a file in a private folder, so that it is then read just as any photo is.

    Only the latest few are kept, and the folder goes when this object does.
    """

    def __init__(self, kept: int) -> None:
        self._kept = kept

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="nscl-images-")

    def path(self, photo: PhotoLike) -> Path:
        if isinstance(photo, str | os.PathLike):
            return expanded(photo)
        from PIL import Image

        if not isinstance(photo, Image.Image):
            raise UserError(f"A photo is a path, a hit or a PIL image, not {type(photo).__name__}")
        content, suffix = _as_file(photo)
        folder = Path(self._folder.name)
        write_whole(path := folder / f"image-{hashlib.sha256(content).hexdigest()[:12]}.{suffix}", content)
        for old in sorted(folder.glob("image-*"), key=os.path.getmtime)[: -self._kept]:
            old.unlink(missing_ok=True)
        return path
