"""What the app serves, and to whom. The requests are made in this process."""

import io
import re
import shutil
from dataclasses import replace

import album
import av
import numpy as np
import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from nscl_nl.media.playback import as_webm
from nscl_nl.ui import access
from nscl_nl.ui.app import routes
from nscl_nl.ui.app.choice import Choice
from nscl_nl.ui.app.listing import FIRST_LOOK, listing
from nscl_nl.ui.app.view import View

TOKEN = "right"
PICTURES = ("thumbnail", "preview", "original")


@pytest.fixture
def client(album_library, monkeypatch):
    monkeypatch.setattr("nscl_nl.ui.app.state._served", [album_library])
    guarded = access.RequireToken(Starlette(routes=routes.routes()), TOKEN)
    with TestClient(guarded, "http://127.0.0.1:8501", cookies={access.COOKIE: TOKEN}) as opened:
        yield opened


def test_every_route_needs_the_token(client):
    client.cookies.clear()
    asked = [(min(route.methods), re.sub(r"\{\w+\}", "1", route.path)) for route in routes.routes()]
    assert {client.request(*each).status_code for each in asked} == {403}


def test_only_the_photos_of_the_library_are_served(client, album_library, album_folder):
    hit = album_library.search("a cat", top=1).hits[0]
    assert client.get(f"/photos/{hit.id}/original").content == hit.path.read_bytes()
    assert {client.get(f"/photos/{hit.id}/{kind}").status_code for kind in PICTURES} == {200}
    album_library.index(album_folder / "drive", exclude=["*.jpg"])
    for photo in (hit.id, 0, -1, "9" * 30, "astronaut.jpg"):
        assert {client.get(f"/photos/{photo}/{kind}").status_code for kind in (*PICTURES, "about")} == {404}
    assert [client.get(f"/web/{name}").status_code for name in ("grid.js", "..%2Froutes.py")] == [200, 404]


def test_a_file_that_has_taken_a_photos_place_is_not_served(client, album_library, move_away):
    hit = album_library.search("a cat", top=1).hits[0]
    move_away(hit.path)
    hit.path.write_text("a diary")
    assert {client.get(f"/photos/{hit.id}/{kind}").status_code for kind in PICTURES} == {404}


def test_a_photo_named_as_a_page_is_only_downloaded(client, album_library, album_folder, tmp_path):
    (folder := tmp_path / "0").mkdir()
    shutil.copy(album_folder / "home/astronaut.jpg", folder / "page.html")
    album_library.index(folder)
    album_library.forget_folder(album_folder / "home")
    (entry,) = album_library.browse.timeline(album_library.browse.folders()[-1].scope)
    headers = client.get(f"/photos/{entry.id}/original").headers
    assert (headers["content-type"], headers["content-disposition"][:10]) == ("application/octet-stream", "attachment")


@pytest.mark.parametrize(
    "body", ["", "[]", '{"word": " ", "is_right": true}', '{"word": "cat", "is_right": true, "box": [1]}']
)
def test_a_bad_correction_gets_a_sentence(client, album_library, body):
    response = client.post("/photos/1/correct", content=body)
    assert (response.status_code, bool(response.json()["error"]), album_library.taught.all()) == (400, True, [])


def test_a_search_that_judged_only_some_photos_says_so_and_exports_all(client, monkeypatch):
    monkeypatch.setattr("nscl_nl.index.search.RUN_IN_FULL", 10)
    view = View("a red motorcycle")
    quick, thorough = listing(view, FIRST_LOOK, ""), listing(replace(view, unlimited=True), None, "")
    assert [any("Find them all" in note for note in each.notes) for each in (quick, thorough)] == [True, False]
    assert len(Choice(view, quick, ()).hits()) == len(thorough.results) == 60


def test_a_converted_video_begins_at_its_moment(client, album_library):
    (hit,) = (hit for hit in album_library.search("a man with a camera").hits if hit.moment)
    lengths = []
    for address in (f"/photos/{hit.id}/playable", f"/photos/{hit.id}/playable?matched"):
        lengths.append(len([*av.open(io.BytesIO(client.get(address).content)).decode(video=0)]))
    assert (hit.path.name, lengths) == (album.VIDEO.rpartition("/")[2], [30, 5])


def test_a_converted_video_is_upright_and_keeps_its_sound(tmp_path):
    with av.open(tmp_path / "a.mov", "w") as container:
        pictures = container.add_stream("mpeg4", 5, width=64, height=48)
        sound = container.add_stream("pcm_s16le", 22050, layout="mono")
        pictures.set_display_rotation(90)
        for k in range(10):
            container.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))))
            samples = av.AudioFrame.from_ndarray(np.ones((1, 4410), np.int16), layout="mono")
            samples.sample_rate, samples.pts = 22050, 4410 * k
            container.mux(sound.encode(samples))
    converted = b"".join(as_webm(tmp_path / "a.mov", 1))
    assert next(av.open(io.BytesIO(converted)).decode(video=0)).to_image().size == (48, 64)
    assert sum(frame.samples for frame in av.open(io.BytesIO(converted)).decode(audio=0)) / 48000 == pytest.approx(
        1, abs=0.25
    )
