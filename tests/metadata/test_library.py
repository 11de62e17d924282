"""Sidecars in a real library."""

import shutil

from xmp import bag, packet


def test_a_scan_picks_up_a_sidecar_and_a_missing_place_is_explained(library, photos, tmp_path):
    (folder := tmp_path / "pets").mkdir()
    shutil.copy(photos / "chelsea.png", folder)
    for name in ("Emma", "Priya"):
        (folder / "chelsea.xmp").write_bytes(packet(bag("dc:subject", name, "cat"), 'photoshop:Country="Denmark"'))
        assert library.index(folder).indexed == 0
        (hit,) = library.search(f"{name} in Denmark").hits
        assert (hit.path.name, hit.details["tags"]) == ("chelsea.png", (name, "cat"))
    assert [found.label for found in library.search("a cat in Denmark").hits[0].objects] == ["cat"]
    assert not library.search("Emma").hits
    assert "The library knows of no photo taken in \u201cjapan\u201d." in library.search("a cat in Japan").notes
