"""The Python API as someone in a notebook uses it."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from nscl_nl.index import UserError, search


def test_results_are_a_sequence_and_a_table(library):
    results = library.search("a cat", near=True)
    assert (len(results), list(results), results[0].path.name) == (6, [*results.hits], "chelsea.png")
    assert (results[:2].hits, results[:2].reading) == (results.hits[:2], "a cat")
    table = pd.DataFrame(results)
    assert [path.name for path in table[table.match].path] == ["chelsea.png"]
    assert table.score.is_monotonic_decreasing
    assert not library.search("a giraffe")


def test_a_grid_holds_its_pictures_and_keeps_names_as_text(library, photos, tmp_path):
    (folder := tmp_path / "more").mkdir()
    Image.open(photos / "chelsea.png").rotate(3).save(hostile := folder / '<b onclick="x">.png')
    library.index(folder)
    results = library.search("a cat")
    assert (results._repr_html_().count("data:image/jpeg"), "<b onclick" in results._repr_html_()) == (2, False)
    hostile.unlink()
    assert "no such file" in results._repr_html_()


def test_an_answer_draws_its_trace(library):
    answer = library.ask(library.search("a cup")[0], "How many cups are there?", symbolic=True)
    page = answer._repr_html_()
    assert (page.count("data:image/jpeg"), page.count("<li>")) == (1, len(answer.trace))


def test_every_photo_has_a_score(library, photos):
    scores = library.scores("a cat")
    assert set(scores) == set(photos.iterdir())
    assert scores[photos / "coffee.png"] == pytest.approx(library.score("a cat", photos / "coffee.png"), abs=1e-4)
    assert list(library.scores("a cat in 1990").values()) == pytest.approx([0] * 6, abs=1e-6)


def test_a_photos_evidence(library, photos):
    evidence = library.evidence(photos / "coffee.png")
    assert {"cup", "spoon"} <= {found.label for found in evidence.detections}
    assert (evidence.size, np.linalg.norm(evidence.vector)) == ((600, 400), pytest.approx(1, abs=0.01))


def test_near_duplicates(library, photos, tmp_path):
    (folder := tmp_path / "more").mkdir()
    Image.open(photos / "coffee.png").save(folder / "again.bmp")
    shutil.copy(photos / "rocket.jpg", folder / "copy.jpg")
    library.index(folder)
    groups = {tuple(sorted(path.name for hit in group for path in hit.paths)) for group in library.near_duplicates()}
    assert groups == {("again.bmp", "coffee.png"), ("copy.jpg", "rocket.jpg")}


def test_an_image_serves_wherever_a_path_does(library, photos):
    cat = Image.open(photos / "chelsea.png")
    on_its_side = cat.transpose(Image.Transpose.ROTATE_90)
    on_its_side.getexif()[0x0112] = 6
    for image in (cat, on_its_side, cat.convert("CMYK"), cat.convert("L")):
        assert library.evidence(image).size == cat.size
        assert library.score("a cat", image) > 0.9
    assert library.similar(cat, top=1)[0].path.name == "chelsea.png"
    assert library.ask(cat, "Is there a cat?", symbolic=True).answer == "yes"
    library.teach("Tibbles", [cat])
    assert library.search("Tibbles")[0].path.name == "chelsea.png"
    with pytest.raises(UserError, match="not ndarray"):
        library.score("a cat", np.asarray(cat))


def test_a_result_that_may_be_incomplete_says_so(library, monkeypatch):
    monkeypatch.setattr(search, "RUN_IN_FULL", 2)
    assert library.search("a cat").is_exact
    approximate, exact = (library.search("a red motorcycle", exact=each) for each in (False, True))
    assert (approximate.is_exact, exact.is_exact) == (False, True)
    assert ["exact=True" in each._repr_html_() for each in (approximate, exact)] == [True, False]
