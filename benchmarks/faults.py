"""Kills `nscl index` at random moments, resumes it, and compares the searches with those of one clean run.

    python benchmarks/faults.py PHOTOS [KILLS]

Four kills in five come soon after the run has stored a new photo, and the rest while it starts up or builds its index.
When a library is complete it is compared, and the next one starts empty.
"""

import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nscl_nl.index import Library

PHOTOS = 60
SEARCHES = ("a person", "no people", "exactly two people", "a chair left of a person", "a man on a beach")


def photos_in(path: Path) -> int:
    with Library(path) as library:
        return library.status().photos


def answers(path: Path) -> list[dict[str, float]]:
    with Library(path) as library:
        if problems := library.check():
            sys.exit(f"The library is damaged: {problems}")
        return [
            {hit.path.name: round(hit.score, 4) for hit in library.search(text, top=None, near=True).hits}
            for text in SEARCHES
        ]


def main(source: Path, kills: int) -> None:
    draw, killed, compared = random.Random(0), 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        photos, clean, rough = (Path(scratch, name) for name in ("photos", "clean", "rough"))
        photos.mkdir()
        for photo in sorted(source.iterdir())[:PHOTOS]:
            shutil.copy(photo, photos)
        Library(clean).index(photos)
        expected = answers(clean)
        command: list[str | Path] = [Path(sys.executable).with_name("nscl"), "index", photos, "--library", rough]
        while killed < kills or rough.exists():
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
                assert run.stderr
                run.stderr.read(1)  # the progress bar has appeared
                if killed < kills:
                    wait_for = photos_in(rough) + (draw.random() < 0.8)
                    while photos_in(rough) < wait_for and run.poll() is None and wait_for <= PHOTOS:
                        time.sleep(0.05)
                    time.sleep(draw.uniform(0, 0.5 if wait_for <= PHOTOS else 6))
                    run.kill()
                errors = run.stderr.read()
            if run.returncode == -signal.SIGKILL:
                killed += 1
                continue
            if run.returncode or not all(same_scores(*pair) for pair in zip(answers(rough), expected, strict=True)):
                sys.exit(f"After {killed} kills the results differ from a clean run's. {errors.decode()[-300:]}")
            compared += 1
            shutil.rmtree(rough)
    print(f"{killed} kills; each of the {compared} libraries that they interrupted gave the clean run's results")


def same_scores(found: dict[str, float], expected: dict[str, float]) -> bool:
    return found.keys() == expected.keys() and all(abs(found[name] - expected[name]) < 2e-4 for name in found)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100)
