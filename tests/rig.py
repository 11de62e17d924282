"""A library and a folder of tiny photos, with a stand-in for the models that records what it was asked to see."""

import made_up
from PIL import Image

from nscl_nl.evidence.perceiver import Perceiver
from nscl_nl.index import Library
from nscl_nl.index.indexer import Indexer
from nscl_nl.index.store import Store
from nscl_nl.media.photo import open_photo
from nscl_nl.perception.settings import Perception


class Rig(Perceiver):
    """A photo's colour seeds its layers, so each stored layer can be traced to its file."""

    profile, workers = made_up.PROFILE, 2

    def __init__(self, folder):
        self.root, self.home = folder.resolve() / "photos", folder / "library"
        self.root.mkdir()
        self.home.mkdir()
        self.store, self.library, self.seen = Store(self.home), Library(self.home), []
        self.perception, self.made = Perception(), made_up.layers

    def layers(self, job):
        colour = open_photo(job.path).image.getpixel((0, 0))[0]
        self.seen.append(colour)
        return {name: self.made(colour)[name] for name in job.wanted}

    def write(self, name, colour):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), colour).save(self.root / name, "BMP")

    def scan(self, *folders, exclude=None, progress=lambda *_: None):
        """As `nscl index`, with folders named from the root."""
        named = [(self.root / folder).resolve() for folder in folders]
        return Indexer(self.store, self.perception, lambda: self, progress).run(named, exclude)

    def index(self, *excludes):
        return self.scan(".", exclude=excludes)

    def holds(self, expected):
        """Checks the library's files against their names and colours."""
        photos = self.store.files.paths(self.store.files.photos_in())
        found = {str(path.relative_to(self.root)): photo for photo, paths in photos.items() for path in paths}
        assert found.keys() == expected.keys()
        assert all(self.store.layers(found[name]) == self.made(colour) for name, colour in expected.items())
