"""Words taught from five photos of one split, searched for in another: average precision, judged by COCO's captions.

    python benchmarks/teaching.py TRAIN_SPLIT DEV_SPLIT LIBRARY

A photo shows a concept when two of its captions name it, and is not judged when one does. The concepts are the ten
that the most training photos show, among nouns that the detector has no class for. Each is taught under its own name,
and again under a made-up one, which leaves only the examples to go by. The made-up word is then corrected ten times,
each on the judged photo that `Library.to_review` offers first. A corrected photo is right for good, so the last column
leaves those ten out, to show what the others gained.
"""

import contextlib
import io
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from statistics import mean

import numpy as np
from pycocotools.coco import COCO

from nscl_nl.index import Library
from nscl_nl.parsers import lexicon

EXAMPLES, CONCEPTS, CORRECTIONS = 5, 10, 10
MADE_UP = "wuggle"
OFFERED = 10  # photos asked for at each review, since some are not judged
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


def quality(library: Library, name: str, times_named: Counter[str], left_out: Collection[Path] = ()) -> list[float]:
    """Average precision and F1."""
    hits = library.search(name, top=None, near=True, explain=False).hits
    judged = [hit for hit in hits if times_named[hit.path.name] != 1 and hit.path not in left_out]
    right = np.array([times_named[hit.path.name] > 1 for hit in judged])
    called = np.array([hit.match for hit in judged])
    precisions = right.cumsum() / np.arange(1, len(right) + 1)
    return [100 * precisions[right].mean(), 200 * (right & called).sum() / (right.sum() + called.sum())]


def correct(library: Library, name: str, times_named: Counter[str]) -> list[Path]:
    """Answers as the captions do. Returns the photos that were asked about."""
    answered = []
    for _ in range(CORRECTIONS):
        offered = [hit.path for hit in library.to_review(name, OFFERED) if times_named[hit.path.name] != 1]
        for photo in offered[:1]:
            library.correct(name, photo, is_right=times_named[photo.name] > 1)
            answered.append(photo)
    return answered


def main(train: Path, dev: Path, library: Library) -> None:
    known, judged, draw = mentions(train), mentions(dev), random.Random(0)
    shown = {
        word: sorted(name for name, times in photos.items() if times >= 2)
        for word, photos in known.items()
        if is_open_noun(word)
    }
    library.index(dev / "photos")
    print(f"{'':12} own name      made-up name  corrected     the others", f"{'':12}{'     AP     F1' * 4}", sep="\n")
    rows = []
    for word in sorted(shown, key=lambda word: -len(shown[word]))[:CONCEPTS]:
        examples, row = [train / "photos" / name for name in draw.sample(shown[word], EXAMPLES)], []
        for name in (word, MADE_UP):
            learned = library.teach(name, examples)
            row += quality(library, name, judged[word])
            if name == MADE_UP:
                answered = correct(library, name, judged[word])
                row += quality(library, name, judged[word]) + quality(library, name, judged[word], answered)
            library.forget_word(name)
        rows.append(row)
        print(f"{word:12}", *(f"{value:6.1f}" for value in row), "", learned, flush=True)
    print(f"{'mean':12}", *(f"{mean(column):6.1f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Library(sys.argv[3]))
