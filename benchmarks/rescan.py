"""Scanning 100,000 unchanged files again, beside listing and stat-ing them in plain Python.

    python benchmarks/rescan.py

The files are copies of one tiny photo, in 500 folders. Each figure is the best of five.
"""

import io
import os
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

from PIL import Image

from nscl_nl.index import Library

FOLDERS, EACH = 500, 200
PLAIN = "import os, sys; [os.stat(os.path.join(d, name)) for d, _, names in os.walk(sys.argv[1]) for name in names]"


def plain(root: Path) -> None:
    for folder, _, names in os.walk(root):
        for name in names:
            os.stat(os.path.join(folder, name))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root, library = Path(scratch, "photos"), Library(Path(scratch, "library"))
        Image.new("RGB", (32, 32)).save(photo := io.BytesIO(), "JPEG")
        for folder in (root / f"{k:03d}" for k in range(FOLDERS)):
            folder.mkdir(parents=True)
            for number in range(EACH):
                (folder / f"IMG_{number:04d}.jpg").write_bytes(photo.getvalue())
        library.index(root)
        command = [str(Path(sys.executable).with_name("nscl")), "index", "--library", str(library.path)]
        ways = {
            "Python API": (library.index, partial(plain, root)),
            "command line": tuple(
                partial(subprocess.check_output, each) for each in (command, [sys.executable, "-c", PLAIN, str(root)])
            ),
        }
        for name, pair in ways.items():
            ours, theirs = (min(timeit.repeat(way, number=1, repeat=5)) for way in pair)
            print(f"{name}: {ours:.2f} s against {theirs:.2f} s, {ours / theirs:.1f} times as long")
