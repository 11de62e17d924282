import shutil
from contextlib import ExitStack

import album
import made_up
import pytest
from hypothesis import HealthCheck, settings
from rig import Rig

from nscl_nl.index import Library
from nscl_nl.media.samples import sample_photos

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_library(tmp_path, monkeypatch):
    """No test can reach the user's library, token or running server."""
    monkeypatch.setenv("NSCL_LIBRARY", str(tmp_path / "default-library"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def made_up_sources(monkeypatch):
    monkeypatch.setattr("nscl_nl.evidence.sources.SOURCES", made_up.SOURCES)


@pytest.fixture
def rig(tmp_path, made_up_sources):
    return Rig(tmp_path)


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos").resolve()
    for sample in sample_photos():
        shutil.copy(sample, folder)
    return folder


@pytest.fixture(scope="session")
def indexed(photos, tmp_path_factory):
    """The folder of a library of the sample photos, made by the real models. Tests that write take `library`."""
    with Library(tmp_path_factory.mktemp("library")) as made:
        made.index(photos)
    return made.path


@pytest.fixture
def library(indexed, tmp_path):
    with Library(shutil.copytree(indexed, tmp_path / "library")) as copy:
        yield copy


@pytest.fixture(scope="session")
def album_folder(indexed, tmp_path_factory):
    """As `album.make` leaves it. A test that moves its photos puts them back."""
    album.make(folder := tmp_path_factory.mktemp("album").resolve(), indexed)
    return folder


@pytest.fixture
def album_library(album_folder, tmp_path):
    with Library(shutil.copytree(album_folder / "library", tmp_path / "album-library")) as copy:
        yield copy


@pytest.fixture
def move_away(tmp_path):
    """Takes a file or a folder away until the test ends, or until what it returns is called."""
    with ExitStack() as everything:

        def move(path):
            back = everything.enter_context(ExitStack())
            back.callback(path.rename(tmp_path / f"away-{path.name}").replace, path)
            return back.close

        yield move
