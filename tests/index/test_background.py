"""Indexing that is watched, stopped, cut short and resumed."""

import threading
from contextlib import suppress

import pytest

from nscl_nl.index import Library, UserError
from nscl_nl.index.lock import sole_writer
from nscl_nl.index.scenes import Scenes

PHOTOS = 30


@pytest.fixture
def gated(rig, monkeypatch):
    """The rig as the library's models. It waits at the twelfth photo until `gate` is set."""
    rig.reached, rig.gate, layers = threading.Event(), threading.Event(), rig.layers

    def waiting(job):
        if len(rig.seen) >= 11:
            rig.reached.set()
            rig.gate.wait(20)
        return layers(job)

    monkeypatch.setattr(rig, "layers", waiting)
    monkeypatch.setattr(Scenes, "for_indexing", lambda *_: rig)
    monkeypatch.setattr("nscl_nl.index.derived.Derived.update", lambda *_, **__: None)
    for colour in range(PHOTOS):
        rig.write(f"many/{colour}.jpg", colour)
    rig.write("one/a.jpg", 100)
    yield rig
    rig.gate.set()
    rig.library.background.wait()


def cut_short(rig, folder, after):
    def die(done, _total):
        if done == after:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        rig.scan(folder, progress=die)


def test_a_run_that_was_cut_short_is_known_and_resumes(gated):
    gated.gate.set()
    cut_short(gated, "many", after=11)
    gated.scan("one")  # which finishes nothing of the other folder
    library = Library(gated.home)
    assert (library.unfinished_run().unread, library.status().run.folders) == (PHOTOS - 11, (gated.root / "many",))
    assert library.background.resume()
    library.background.wait()
    assert (library.unfinished_run(), library.status().photos, library.background.resume()) == (None, PHOTOS + 1, False)


def test_a_forgotten_folder_leaves_nothing_unfinished(gated):
    cut_short(gated, "many", after=2)
    gated.library.forget_folder(gated.root / "many")
    assert gated.library.unfinished_run() is None


def test_a_stopped_run_waits_to_be_started(gated):
    background = gated.library.background
    background.start(gated.root / "many")
    assert gated.reached.wait(20)
    assert (background.stage.name, background.stage.total) == ("Reading new photos", PHOTOS)
    background.stop()
    background.stop()
    gated.gate.set()
    background.wait()
    assert gated.library.unfinished_run().was_stopped and not Library(gated.home).background.resume()
    assert (background.stage, background.error, gated.library.status().photos < PHOTOS) == (None, None, True)
    background.start()
    background.wait()
    assert (gated.library.unfinished_run(), gated.library.status().photos) == (None, PHOTOS)


def test_a_folder_added_during_a_run_loses_neither(gated):
    background = gated.library.background
    background.start(gated.root / "many")
    assert gated.reached.wait(20)
    background.start(gated.root / "one", exclude=["*.png"])
    gated.gate.set()
    background.wait()
    assert (gated.library.status().photos, gated.library.exclusions(gated.root / "one")) == (PHOTOS + 1, ("*.png",))


def test_a_folder_can_be_forgotten_during_a_run(gated):
    gated.scan("one")
    background = gated.library.background
    background.start(gated.root / "many")
    assert gated.reached.wait(20)
    threading.Timer(0.1, gated.gate.set).start()
    with background.paused():
        gated.library.forget_folder(gated.root / "one")
    background.wait()
    assert gated.library.status().folders == {gated.root / "many": PHOTOS}


def test_a_mistake_is_raised_to_whoever_made_it_and_is_not_kept(gated):
    with pytest.raises(UserError, match="There is no folder"):
        gated.library.background.start(gated.root / "nowhere")
    assert (gated.library.background.stage, gated.library.background.error) == (None, None)


def test_another_writer_is_left_to_finish(gated):
    cut_short(gated, "many", after=2)
    with sole_writer(gated.store):
        assert gated.library.background.is_elsewhere and not gated.library.background.resume()
    assert not gated.library.background.is_elsewhere
