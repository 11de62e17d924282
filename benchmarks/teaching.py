"""Words taught from five photos of one split, searched for in another: average precision, judged by COCO's captions.

    python benchmarks/teaching.py TRAIN_SPLIT DEV_SPLIT LIBRARY

A photo shows a concept when two of its captions name it, and is not judged when one does. The concepts are the ten
that the most training photos show, among nouns that the detector has no class for. Each is taught under its own name,
and again under a made-up one, which leaves only the examples to go by.
"""

import contextlib
import io
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import numpy as np
from pycocotools.coco import COCO

from nscl_nl.index import Library
from nscl_nl.parsers import lexicon

EXAMPLES, CONCEPTS = 5, 10
# Parts of compounds and of set phrases, which name nothing by themselves.
NOT_THINGS = {"front", "top", "side", "group", "picture", "piece", "air", "area", "room", "court", "board", "photo"}


def mentions(split: Path) -> dict[str, Counter[str]]:
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO(split / "captions.json")
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for note in coco.anns.values():
        for word in {lexicon.singular(word) for word in re.findall("[a-z]+", note["caption"].lower())}:
            found[word][coco.imgs[note["image_id"]]["file_name"]] += 1
    return found


def is_open_noun(word: str) -> bool:
    entry = lexicon.entry(word)
    visible = entry.kind not in ("idea", "unknown", "colour") and not entry.link and word not in NOT_THINGS
    return (
        visible
        and len(word) > 2
        and entry.noun > entry.verb + entry.adjective + entry.adverb
        and not lexicon.is_inflected(word)
    )


def main(train: Path, dev: Path, library: Library) -> None:
    known, judged, draw = mentions(train), mentions(dev), random.Random(0)
    shown = {
        word: sorted(name for name, times in photos.items() if times >= 2)
        for word, photos in known.items()
        if is_open_noun(word)
    }
    library.index(dev / "photos")
    rows = []
    for word in sorted(shown, key=lambda word: -len(shown[word]))[:CONCEPTS]:
        examples, row = [train / "photos" / name for name in draw.sample(shown[word], EXAMPLES)], []
        for name in (word, "wuggle"):
            library.teach(name, examples)
            hits = [hit for hit in library.search(name, top=None, near=True).hits if judged[word][hit.path.name] != 1]
            library.forget_word(name)
            right, called = (
                np.array([judged[word][hit.path.name] > 1 for hit in hits]),
                np.array([hit.match for hit in hits]),
            )
            row += [
                100 * (right.cumsum() / np.arange(1, len(right) + 1))[right].mean(),
                200 * (right & called).sum() / (right.sum() + called.sum()),
            ]
        rows.append(row)
        print(f"{word:12}", *(f"{value:6.1f}" for value in row))
    print(
        f"{'mean':12}",
        *(f"{mean(column):6.1f}" for column in zip(*rows, strict=True)),
        " (AP, F1; made-up name: AP, F1)",
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Library(sys.argv[3]))
