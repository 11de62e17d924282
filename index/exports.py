"""Results in forms that other programs read."""

import csv
import filecmp
import io
import json
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.errors import UserError
from nscl_nl.index.companions import live_clip
from nscl_nl.index.results import Hit
from nscl_nl.parsers import lexicon

if TYPE_CHECKING:
    from nscl_nl.explanation import Found

# Where a spreadsheet could begin a formula: at a text's start, or after whatever it may take to part cells or rows.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[-=+@])")
COCO_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
FIRST_OTHER_ID, OTHER_IDS = 1000, 2**30  # other nouns are numbered by a checksum, which fits a 32-bit integer


def once_each(hits: Iterable[Hit]) -> list[Hit]:
    """Each photo under one path. Its other paths become the detail "copies", which a CSV has a column for."""
    found = []
    for hit in hits:
        copies = {"copies": tuple(map(str, hit.paths[1:]))} if hit.paths[1:] else {}
        found.append(replace(hit, paths=hit.paths[:1], details={**hit.details, **copies}))
    return found


def path_list(hits: Sequence[Hit], end: bytes = b"\n") -> bytes:
    return b"".join(os.fsencode(path) + end for hit in hits for path in hit.paths)


def as_cell(texts: Iterable[str]) -> str:
    return FORMULA_START.sub(r"\1'", ", ".join(texts)).encode(errors="replace").decode()


def csv_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Each row opens with a path, in quotes. Any other text must have been through `as_cell`."""
    text = io.StringIO()
    csv.writer(text).writerow(headings)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode("utf-8-sig", "surrogateescape")  # Excel needs the mark to read UTF-8


def as_csv(hits: Sequence[Hit]) -> bytes:
    """No cell becomes a formula, even where the separator is taken to be a semicolon or a tab.

    A path stays exact: it is absolute, and its quotes open the row, so they hold under any separator. Later quotes do
    not, so an apostrophe marks as text whatever could begin a formula there.
    """
    rows, headings = [], sorted({heading for hit in hits for heading in hit.details})
    for hit in hits:
        labels = as_cell(found.label for found in hit.objects)
        details = [as_cell(hit.details.get(heading, ())) for heading in headings]
        cells = [round(hit.score, 4), hit.match, hit.taken or "", labels, hit.offline, hit.moment, *details]
        rows += [[path.absolute(), *cells] for path in hit.paths]
    return csv_table(["path", "score", "match", "taken", "objects", "offline", "moment", *headings], rows)


def _coco_shape(found: "Found") -> dict[str, object]:
    """COCO's tools draw only what has a segmentation, so the box is given as one too."""
    x1, y1, x2, y2 = found.box
    width, height = round(x2 - x1, 1), round(y2 - y1, 1)
    outline = [x1, y1, x2, y1, x2, y2, x1, y2]
    return {"bbox": [x1, y1, width, height], "area": round(width * height, 1), "segmentation": [outline], "iscrowd": 0}


def as_coco(hits: Sequence[Hit]) -> bytes:
    """Every box of the things that the search names, as a COCO detection data set. Videos are left out.

    A category has the same id in every export: COCO's own for its 80 classes, and one made from the name for others.
    """
    categories = {each.name: number for each, number in zip(lexicon.detector_classes(), COCO_IDS, strict=True)}
    images: list[dict[str, object]] = []
    annotations: list[dict[str, object]] = []
    stills = ((path, hit) for hit in hits if hit.moment is None for path in hit.paths)
    for image_id, (path, hit) in enumerate(stills, 1):
        images.append({"id": image_id, "file_name": str(path), "width": hit.size[0], "height": hit.size[1]})
        for found in hit.instances or hit.objects:
            category = categories.setdefault(found.label, FIRST_OTHER_ID + zlib.crc32(found.label.encode()) % OTHER_IDS)
            ids = {"id": len(annotations) + 1, "image_id": image_id, "category_id": category}
            annotations.append({**ids, **_coco_shape(found), "score": found.score})
    named = [{"id": number, "name": label} for label, number in categories.items()]
    return json.dumps({"info": {}, "images": images, "annotations": annotations, "categories": named}).encode()


@dataclass
class Copies:
    made: list[Path] = field(default_factory=list)
    already_there: list[Path] = field(default_factory=list)
    missing: list[Path] = field(default_factory=list)  # photos of which no copy can be read now


def copy_photos(hits: Sequence[Hit], folder: Path) -> Copies:
    """One copy of each photo or video that the folder lacks. A name that another file has gets a number."""
    copies = Copies()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for hit in hits:
            source = next((path for path in hit.paths if os.path.isfile(path) and os.access(path, os.R_OK)), None)
            if source is None:
                copies.missing.append(hit.path)
            elif os.path.lexists(target := _place_for(source, folder)):
                copies.already_there.append(target)
            else:
                _copy_whole(source, target)
                copies.made.append(target)
                clip = live_clip(source) if hit.moment is None else None
                if clip and not os.path.lexists(target.with_suffix(clip.suffix)):
                    _copy_whole(clip, target.with_suffix(clip.suffix))
    except OSError as error:
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
        raise UserError(f"Copying stopped ({cause}); try again, and the photos already copied are skipped") from None
    return copies


def _place_for(source: Path, folder: Path) -> Path:
    """The first of a photo's names in the folder that is free, or that holds the same bytes."""
    for number in count(1):
        target = folder / (source.name if number == 1 else f"{source.stem} ({number}){source.suffix}")
        if not os.path.lexists(target) or (target.is_file() and filecmp.cmp(source, target, shallow=False)):
            break
    return target


def _copy_whole(source: Path, target: Path) -> None:
    """An interrupted copy leaves no half photo under a photo's name."""
    with tempfile.TemporaryDirectory(".partial", ".nscl-", target.parent) as scratch:
        copy = shutil.copyfile(source, Path(scratch, "photo"))
        with suppress(OSError):  # memory cards and network drives may keep no permissions
            shutil.copystat(source, copy)
        target.touch(exist_ok=False)  # this fails, where a rename would overwrite, if the name has just been taken
        copy.replace(target)
