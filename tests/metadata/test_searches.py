"""Searches of a small untidy library, from its files to the executor. The detections are made up."""

import json
from datetime import date
from functools import partial

import made_up
import numpy as np
import pytest
import torch
from PIL import ExifTags, Image
from xmp import bag, mwg_face, packet

from nscl_nl.batch import Batch
from nscl_nl.evidence import detections, regions, sources
from nscl_nl.evidence.metadata import MetadataReader, Surroundings
from nscl_nl.evidence.places import Place, Places
from nscl_nl.evidence.source import Vocabulary
from nscl_nl.executor import Execution
from nscl_nl.index.metadata import metadata_layers
from nscl_nl.logspace import NEVER
from nscl_nl.parsers.english.parser import EnglishParser
from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import read_program
from nscl_nl.parsers.language.wording import in_words
from nscl_nl.parsers.parser import Additions

ROME, COPENHAGEN, EIFFEL_TOWER = (41.9, 12.49), (55.68, 12.57), (48.858, 2.294)
BROOKLYN, ISTANBUL = (40.7, -73.95), (41, 29)
EMMA_ON_THE_LEFT = mwg_face("Emma Smith", 0.1, 0.1, 0.1, 0.1)
TAKEOUT = {"photoTakenTime": {"timestamp": "1625400000"}, "people": [{"name": "June"}], "favorited": True}
# Each photo's things stand side by side, from the left.
PHOTOS = {
    "Trip to Italy/forum.jpg": {"things": ["cat"], "at": ROME, "taken": "2019:05:04", "model": "iPhone 12 Pro"},
    "cats and dogs/IMG_2034.jpg": {"things": ["dog", "dog"], "at": COPENHAGEN, "taken": "2008:07:04"},
    "cats and dogs/IMG_2035.jpg": {
        "things": ["cat"], "at": EIFFEL_TOWER, "taken": "2021:12:25", "model": "NIKON D750",
        "xmp": packet(bag("dc:subject", "hot dog", "Star Wars"), 'xmp:Rating="5"'),
    },
    "Emma's wedding/left.jpg": {
        "things": ["person", "couch", "person"], "at": BROOKLYN, "taken": "2020:06:03",
        "xmp": packet(EMMA_ON_THE_LEFT + bag("dc:subject", "Tom"), 'xmp:Rating="3"'),
    },
    "Emma's wedding/guest.jpg": {
        "things": ["person"], "at": ISTANBUL,
        "xmp": packet(mwg_face("Rose", 0.1, 0.1, 0.1, 0.1) + bag("dc:subject", "Rose", "no dogs allowed")),
    },
    "IMG-20190504-WA0001.jpg": {
        "size": (300, 600), "xmp": packet(bag("dc:subject", "turkey", "dogs", "Yosemite", "USA")),
    },
    "Summer 1985/scan.jpg": {"size": (1200, 300), "xmp": packet("", 'photoshop:Country="Deutschland"')},
    "Takeout/lake.jpg": {"taken": "2001:01:01", "json": TAKEOUT, "album": "Road trip"},
}  # fmt: skip


def write(file, said):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = said.get("model", "")
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: said.get("taken", "")}
    if "at" in said:
        north, east = said["at"]
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (north, 0, 0), 3: "EW"[east < 0], 4: (abs(east), 0, 0)}
    file.parent.mkdir(exist_ok=True)
    Image.new("L", (8, 8)).save(file, exif=exif)
    if "xmp" in said:
        file.with_suffix(".xmp").write_bytes(said["xmp"])
    if "json" in said:
        file.with_suffix(".jpg.json").write_text(json.dumps(said["json"]))
        file.with_name("metadata.json").write_text(json.dumps({"title": said["album"]}))


def seen(things=(), size=(640, 480), **_):
    boxes = np.array([[0, 0, 1, 1], *([k / 3, 0, (k + 1) / 3, 1] for k in range(len(things)))], float)
    ids = np.array([[made_up.LABELS.index(thing)] * 3 for thing in things], int).reshape(-1, 3)
    found = detections.Detected(size, boxes[1:], ids, np.ones(ids.shape), np.zeros((len(things), 0)))
    vectors = np.eye(len(boxes), 768)
    return {"detections": detections.pack(found), "regions": regions.pack(regions.quantised(boxes, vectors))}


class Labels:
    """Concepts that see the detector's labels, left and right, and nothing else."""

    def concept(self, batch, word, noun):
        label = made_up.LABELS.index(word) if word in made_up.LABELS else len(made_up.LABELS)
        return torch.where(batch.class_ids[:, 0] == label, 0.0, NEVER)

    def relation(self, batch, words, first, second):
        is_left = batch.boxes[first, 0] < batch.boxes[second, 0]
        return torch.where({"left of": is_left, "right of": ~is_left}.get(words[1], first >= 0), 0.0, NEVER)

    def photo(self, batch, phrase):
        return torch.full((len(batch.scenes),), NEVER)

    def depicts(self, batch, node, truth):
        return truth


class Album(Vocabulary):
    def __init__(self, root):
        for name, said in PHOTOS.items():
            write(root / name, said)
        self.scenes, self.terms = {}, {}
        for name, said in PHOTOS.items():
            layers = seen(**said)
            layers |= MetadataReader([root / name], (), Surroundings([root])).layers(metadata_layers(), layers)
            stem = (root / name).stem
            scene = self.scenes[stem] = sources.scene_of(layers, made_up.PROFILE)
            self.terms[stem] = {
                (source, term) for source in layers for term in sources.source_named(source).terms(scene.layers[source])
            }

    def has(self, source, term):
        return any((source, term) in terms for terms in self.terms.values())

    def read(self, text, names=()):
        additions = Additions(names, sources.fact_rules(self), partial(sources.senses_of, self))
        return EnglishParser().read_search(text, additions)[0]

    def found(self, truth):
        scores = Execution(Labels(), Batch(list(self.scenes.values())))(truth).exp()
        return {stem for stem, score in zip(self.scenes, scores, strict=True) if score > 0.5}


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    return Album(tmp_path_factory.mktemp("album"))


WA = "IMG-20190504-WA0001"
SEARCHES = {
    # People
    "Emma": "left",
    "emma smith and Tom": "left",
    "Emma without Tom": "",
    "people without Emma": "guest",
    "Emma left of a couch": "left",
    "Emma right of a couch": "",
    "a person right of Emma": "left",
    "Emma or a cat": "left forum IMG_2035",
    "Emma's wedding": "left guest",
    # Places
    "trip to italy": "forum",
    "cats not in Italy": "IMG_2035",
    "cats outside Europe": "",
    "two dogs in Denmark before 2010, no people": "IMG_2034",
    "Paris": "IMG_2035",
    "Paris, Italy": "",
    "Paris, Rome and Copenhagen": "IMG_2035 forum IMG_2034",
    "dogs in Denmark or cats in France": "IMG_2034 IMG_2035",
    "cats in Rome or from 2021": "forum IMG_2035",
    "the US": f"left {WA}",
    "America": f"left {WA}",
    "united states": f"left {WA}",
    "NYC": "left",
    "Germany": "scan",
    "Japan": "",
    "cats not in Japan": "forum IMG_2035",
    "Yosemite without squirrels": WA,
    "Yosemite without dogs": "",
    # Several senses
    "Turkey": f"guest {WA}",
    "a turkey": WA,
    "Rose": "guest",
    "a rose": "",
    "roses": "",
    "two people at the wedding": "left",
    "wedding photos": "left guest",
    "people not at the wedding": "",
    "Emma with Rose or Tom": "left",
    "yosemite national park": WA,
    "U.S.A.": f"left {WA}",
    "\u2605" * 5: "IMG_2035",
    "June": "left lake",
    "in June": "left",
    "dogs": f"IMG_2034 {WA}",
    "cats, no dogs": "forum IMG_2035",
    "a person but no dogs": "left guest",
    "cats and dogs": "",
    "in the cats and dogs folder": "IMG_2034 IMG_2035",
    "cats not in the cats and dogs folder": "forum",
    "wedding": "left guest",
    "star wars": "IMG_2035",
    "cats except star wars": "forum",
    'tagged "hot dog"': "IMG_2035",
    "road trip": "lake",
    "summer 1985": "scan",
    # Files, ratings and cameras
    "IMG_2034.jpg": "IMG_2034",
    "img 2035": "IMG_2035",
    WA: WA,
    "IMG_2034.png": "",
    "5 stars": "IMG_2035",
    "rated 3 or more": "IMG_2035 left",
    "5 stars or favourites": "IMG_2035 lake",
    "taken with an iPhone": "forum",
    "cats not shot on my phone": "IMG_2035",
    "nikon photos": "IMG_2035",
    "taken with a Leica": "",
    "portrait orientation": WA,
    "panoramas": "scan",
    "RAW": "",
    # Dates
    "4 may 2019": f"forum {WA}",
    "july 4th": "IMG_2034 lake",
    "christmas": "IMG_2035",
    "from december to may": f"IMG_2035 forum {WA}",
}


@pytest.mark.parametrize(("text", "expected"), SEARCHES.items())
def test_searches(album, text, expected):
    reading = album.read(text)
    assert (album.found(reading.program), reading.unused, reading.corrections) == (set(expected.split()), (), ())
    assert read_program(str(reading.program)) == reading.program
    for fact in p.facts_in(reading.program):  # The index of terms must never hide a photo of which a fact holds.
        for group in sources.source_named(fact.source).terms_needed(fact.claim, album) or ():
            assert all(any((fact.source, term) in album.terms[stem] for term in group) for stem in album.found(fact))


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("Turkey", "(a turkey or tagged or taken in “turkey”)"),
        ("Sarah in Paris", "a person and “Sarah”, taken in “paris”"),
        ("may", "taken in any May"),
        ("a tagged cow", "a tagged cow"),
        ("a Boston terrier", "a boston terrier"),
        ("a man holding an iphone", "a man holding an iphone"),
        ("a five star hotel", in_words(read_search("a five star hotel")[0].program)),
        ("raw fish", in_words(read_search("raw fish")[0].program)),
    ],
)
def test_the_reading_names_each_sense_that_it_uses(album, text, reading):
    assert in_words(album.read(text).program) == reading


def test_a_taught_name_also_finds_its_tag(album):
    assert album.read("Tom", names=["tom"]).program == p.Or(p.Exist(p.every("tom")), p.Fact("tags", "tagged “tom”"))


def test_results_tell_what_the_files_say(album):
    assert sources.details_of(album.scenes["left"]) == {
        "people": ("Emma Smith",),
        "tags": ("Tom",),
        "rating": ("rated 3 stars",),
        "place": ("New York City, New York, United States",),
    }


@pytest.mark.parametrize(
    ("text", "reading"),
    {
        "prior to 2019": "taken up to 2018-12-31",
        "older than 2019": "taken up to 2018-12-31",
        "till 2019": "taken up to 2019-12-31",
        "from 2019 onwards": "taken from 2019-01-01 on",
        "after 2018 and before 2020": "taken from 2019-01-01 on, taken up to 2019-12-31",
        "dogs before May": "a dog, taken up to 2024-04-30",
        "from March to May 2020": "taken from 2020-03-01 to 2020-05-31",
        "3 to 5 june 2020": "taken from 2020-06-03 to 2020-06-05",
        "a 1967 mustang": "a 1967 mustang",
        "a christmas tree": "a christmas tree",
        "25 december": "taken on any 25 December",
        "the fourth of july": "taken on any 4 July",
        "the 90s": "taken from 1990-01-01 to 1999-12-31",
        "new year's eve": "taken at any New Year's Eve",
        "thanksgiving 2019": "taken on 2019-11-28",
        "recent": "taken from 2024-12-12 to 2025-03-12",
        "on this day": "taken on any 12 March",
        "older than 5 years": "taken up to 2020-03-11",
        "last christmas": "(taken from 2024-12-24 to 2024-12-26; or "
        "a photo that looks like “christmas”, taken from 2024-01-07 to 2025-01-06)",
    }.items(),
)
def test_dates_as_people_say_them(text, reading):
    assert in_words(read_search(text, date(2025, 3, 12))[0].program) == reading


def test_a_place_answers_to_its_short_name_unless_that_is_a_plain_word():
    terms = Places().terms(Place("", ["Greater London", "Frankfurt am Main", "Lake County", "Orange County"]))
    assert {"london", "frankfurt", "lake county"} <= terms
    assert not {"lake", "orange"} & terms
