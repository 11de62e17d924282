"""Results in forms that other programs read."""

import csv
import io
import json
import os
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from nscl_nl.errors import UserError
from nscl_nl.index.results import Hit

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def path_list(hits: Sequence[Hit], end: bytes = b"\n") -> bytes:
    return b"".join(os.fsencode(path) + end for hit in hits for path in hit.paths)


def _cell(text: str) -> str:
    """A leading quote keeps a spreadsheet from running text as a formula."""
    return "'" * text.lstrip(" ").startswith(FORMULA_STARTS) + text


def as_csv(hits: Sequence[Hit]) -> bytes:
    table = csv.writer(text := io.StringIO())
    table.writerow(["path", "score", "match", "taken", "objects"])
    for hit in hits:
        labels = _cell(", ".join(found.label for found in hit.objects))
        table.writerows(
            [_cell(str(path)), f"{hit.score:.4f}", hit.match, hit.taken or "", labels] for path in hit.paths
        )
    return text.getvalue().encode("utf-8-sig", "surrogateescape")  # Excel needs the mark to read UTF-8


def as_coco(hits: Sequence[Hit]) -> bytes:
    """The matched boxes, as a COCO detection data set."""
    categories = {label: k for k, label in enumerate(sorted({found.label for hit in hits for found in hit.objects}), 1)}
    images, notes = [], list[dict[str, object]]()
    for number, (path, hit) in enumerate(((copy, each) for each in hits for copy in each.paths), 1):
        images.append({"id": number, "file_name": str(path), "width": hit.size[0], "height": hit.size[1]})
        for found in hit.objects:
            x1, y1, x2, y2 = found.box
            box = [x1, y1, round(x2 - x1, 1), round(y2 - y1, 1)]
            place = {"id": len(notes) + 1, "image_id": number, "category_id": categories[found.label]}
            notes.append({**place, "bbox": box, "area": round(box[2] * box[3], 1), "iscrowd": 0, "score": found.score})
    named = [{"id": k, "name": label} for label, k in categories.items()]
    return json.dumps({"info": {}, "images": images, "annotations": notes, "categories": named}).encode()


def copy_photos(hits: Sequence[Hit], folder: Path) -> list[Path]:
    """One copy of each photo. A name that is taken gets a number, so nothing is overwritten."""
    copies: list[Path] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for hit in hits:
            source = next((path for path in hit.paths if path.exists()), hit.path)
            names = (folder / (source.name if k == 1 else f"{source.stem} ({k}){source.suffix}") for k in count(1))
            target = next(name for name in names if not os.path.lexists(name))
            target.touch(exist_ok=False)
            try:
                copies.append(Path(shutil.copy2(source, target)))
            except BaseException:
                target.unlink()
                raise
    except OSError as error:
        raise UserError(f"Stopped after copying {len(copies)} photos: {error.strerror}: {error.filename}") from None
    return copies
