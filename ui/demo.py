"""`make demo`: `python -m nscl_nl.ui.demo WORK_FOLDER [PHOTOS]` indexes, searches and asks."""

import shlex
import shutil
import sys
from contextlib import chdir
from pathlib import Path

from nscl_nl.index import Library
from nscl_nl.media.samples import sample_photos
from nscl_nl.ui.cli import main

SEARCHES = (
    "a cat",
    "a spoon next to a cup",
    "a motorcycle without people",
    "exactly one person",
    "a rocket",
    "a giraffe",
)


def run(*arguments: str) -> None:
    print(f"\n$ {shlex.join(['nscl', *arguments])}", flush=True)
    if status := main(arguments):
        sys.exit(status)


def demo(work: Path, photos: str) -> None:
    folder = Path(photos).expanduser().resolve() if photos else work / "photos"
    (work / "photos").mkdir(parents=True, exist_ok=True)
    for sample in [] if photos else sample_photos():
        if not (folder / sample.name).exists():
            shutil.copy(sample, folder)
    with chdir(work):
        options = ("--library", "yours" if photos else "samples")
        run("index", str(folder), *options)
        library = Library(options[1])
        for text in library.examples() if photos else SEARCHES:
            run("search", text, "--top", "3", *options)
        if not photos:
            run("ask", "photos/motorcycle_left.png", "What colour is the motorcycle?", "--symbolic", *options)
        elif hits := library.search("photos", top=1).hits:
            run("ask", str(hits[0].path), "How many people are there?", "--symbolic", *options)


if __name__ == "__main__":
    demo(Path(sys.argv[1]).absolute(), "".join(sys.argv[2:]))
