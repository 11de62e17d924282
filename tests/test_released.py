"""What users stored with a release opens whole. The files in `released/` were written by it, and never change."""

import shutil
from datetime import datetime
from pathlib import Path

from nscl_nl.index import Library

RELEASED = Path(__file__).parent / "released"


def test_a_library_of_format_1(tmp_path):
    shutil.copy(RELEASED / "library-1.sqlite", tmp_path / "library.sqlite")
    library = Library(tmp_path)
    status = library.status()
    assert (status.folders, status.words, len(status.skipped)) == ({Path("/photos"): 2}, ["chelsea"], 1)
    assert library.check() == []
    (cup,), (cat,) = (library.search(text).hits for text in ("a spoon right of a cup in 2019", "exactly one Chelsea"))
    assert (cup.path, cup.size, cup.taken) == (Path("/photos/coffee.jpg"), (600, 400), datetime(2019, 5, 4, 10, 30))
    assert cat.path == Path("/photos/chelsea.png")
