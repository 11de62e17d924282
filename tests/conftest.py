import shutil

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
    """No test can reach the user's library."""
    monkeypatch.setenv("NSCL_LIBRARY", str(tmp_path / "default-library"))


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
