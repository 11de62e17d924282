"""What users stored with a release opens whole. The files in `released/` were written by it, and never change."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from nscl_nl.concept_file import ConceptFile
from nscl_nl.index import Library, UserError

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


@pytest.mark.parametrize("recipe", ["default", "glove"])
def test_a_concept_file_of_format_1(recipe, tmp_path):
    """Its header and the shapes of its weights; the weights themselves are too large to keep."""
    stored = json.loads((RELEASED / "concepts-1.json").read_text())[recipe]
    weights = {name: torch.ones(shape) for name, shape in stored["shapes"].items()}
    save_file(weights, tmp_path / "file", {"nscl": json.dumps(stored["header"])})
    torch.testing.assert_close(dict(ConceptFile(tmp_path / "file").model.state_dict()), weights)

    save_file(weights, tmp_path / "file", {"nscl": json.dumps(stored["header"] | {"format": 99})})
    with pytest.raises(UserError, match="newer nscl-nl"):
        ConceptFile(tmp_path / "file")
