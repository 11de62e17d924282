"""A library of a hundred small dated photos, whose layers are copied from the real models' view of the samples."""

import shutil
from datetime import datetime, timedelta

import av
from PIL import ExifTags, Image

from nscl_nl.index import Library
from nscl_nl.index.store import Store
from nscl_nl.media.photo import content_key

TRICKY = "![x](x) <img src=x> **cat**.jpg"
ROME, PARIS = (41.9, 12.49), (48.858, 2.294)
NEWEST, DAYS_APART = datetime(2024, 6, 20, 12), 9
PIXEL_LAYERS = ("detections", "regions", "faces", "text")
# Each photo's path, the sample that it shows, and where it was taken. Each is older than the one before.
PHOTOS = [
    *((f"home/motorcycles/{k}.jpg", "motorcycle_left", None) for k in range(60)),
    *((f"home/trips/Rome/day 1/{k}.jpg", "coffee", ROME) for k in range(5)),
    *((f"home/trips/Paris/{k}.jpg", "rocket", PARIS) for k in range(30)),
    *((f"drive/{name}", "chelsea", None) for name in (TRICKY, "cat 2.jpg", "cat 3.jpg")),
    ("home/astronaut.jpg", "astronaut", None),
]
COPIED, COPY = "home/trips/Rome/day 1/0.jpg", "home/copy.jpg"
VIDEO = "home/clip.avi"  # Four seconds of a rocket and then two of a man with a camera, with no date.
COUNT = len(PHOTOS) + 1


def _exif(taken, position):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    if position:
        exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (position[0], 0, 0), 3: "E", 4: (position[1], 0, 0)})
    return exif


def film(path, images, codec):
    """Two seconds of each."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 5, width=160, height=120)
        for image in images:
            for _ in range(10):
                container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())


def make(folder, indexed):
    """The library is `folder/library`, and its two indexed folders are `home` and `drive`."""
    source, store, samples, layers = Store(indexed), Store(folder / "library"), {}, {}
    store.database.make_folder()
    for photo, (path,) in source.files.paths(source.files.photos_in()).items():
        samples[path.stem] = Image.open(path).convert("RGB").reduce(3)
        layers[path.stem] = {name: packed for name, packed in source.layers(photo).items() if name in PIXEL_LAYERS}
    versions = source.versions_of(photo).values()
    version_ids = {each.source: store.add_version(each.source, each.version, each.profile) for each in versions}
    for k, (name, sample, position) in enumerate(PHOTOS):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        samples[sample].save(folder / name, exif=_exif(NEWEST - timedelta(DAYS_APART * k), position))
        store.add_photo(content_key(folder / name), layers[sample], version_ids)
    shutil.copy(folder / COPIED, folder / COPY)
    shown = {1.0: "rocket", 3.0: "rocket", 5.0: "camera"}
    film(folder / VIDEO, [samples[name] for name in shown.values()], "mpeg4")
    store.add_video(content_key(folder / VIDEO), {at: layers[name] for at, name in shown.items()}, version_ids)
    with Library(folder / "library") as library:
        assert library.index(folder / "home", folder / "drive").indexed == 0
    store.database.close()
