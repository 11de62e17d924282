"""The three small libraries of other photos: `wild`, `signs` and `people`."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import TypeVar

from nscl_nl.errors import UserError
from nscl_nl.textfiles import numbered_lines

from .files import copy_photo
from .labels import Mentions
from .queries import Query, Truth, choose, one
from .templates import captions

Item = TypeVar("Item")

PHOTOS_PER_NOUN, CAPTIONED_PHOTOS = 5, 162
STREET_PHOTOS, RECEIPTS, WORDS = 80, 20, 50
SHORTEST_WORD = 5  # In letters. Shorter words are often parts of others.
PEOPLE, PHOTOS_PER_PERSON, EXAMPLES, STRANGERS = 20, 7, 3, 200
# ImageNet classes that COCO lacks. A random draw would give breeds and species that are hard to call absent.
RARE_NOUNS = (
    "abacus", "accordion", "acorn", "ambulance", "armadillo", "bagel", "barn", "barometer", "beaver", "binoculars",
    "bison", "broom", "burrito", "candle", "cannon", "carousel", "castle", "cauliflower", "cello", "centipede",
    "chain saw", "cheetah", "chimpanzee", "corkscrew", "daisy", "dragonfly", "dumbbell", "fig", "flamingo", "forklift",
    "geyser", "gondola", "gorilla", "guillotine", "hamster", "harmonica", "harp", "hippopotamus", "hourglass",
    "hummingbird", "hyena", "jellyfish", "joystick", "koala", "ladybug", "lawn mower", "lemon", "lion", "lipstick",
    "llama", "mailbox", "meerkat", "mosque", "mousetrap", "obelisk", "orangutan", "ostrich", "otter", "padlock",
    "parachute", "peacock", "pelican", "piggy bank", "pineapple", "pomegranate", "pretzel", "revolver", "safety pin",
    "scorpion", "screwdriver", "sea urchin", "sewing machine", "skunk", "snail", "snowplow", "space shuttle",
    "starfish", "strawberry", "submarine", "sundial", "syringe", "tarantula", "teapot", "thimble", "toucan", "tractor",
    "trombone", "vending machine", "violin", "volcano", "waffle iron", "yurt",
)  # fmt: skip


def _sample(items: Sequence[Item], count: int, draw: random.Random, what: str) -> list[Item]:
    if len(items) < count:
        raise UserError(f"Found {len(items)} {what}, and {count} are needed; give the whole set")
    return draw.sample(items, count)


def _flickr_captions(folder: Path) -> dict[Path, list[str]]:
    """Lines such as `1000268201_693b08cb0e.jpg#0<TAB>A child in a pink dress .`"""
    found = defaultdict(list)
    for _, line in numbered_lines(folder / "Flickr8k.token.txt"):
        if parts := re.fullmatch(r"(\w+\.jpg)#\d\s+(.+?)[ .]*", line):  # One entry, "….jpg.1", has no photo.
            found[folder / "Flicker8k_Dataset" / parts[1]].append(parts[2])
    return found


def _imagenet_photos(folder: Path) -> dict[str, list[Path]]:
    """The validation photos under the first name of their class."""
    names = {}
    for _, line in numbered_lines(folder / "LOC_synset_mapping.txt"):  # "n04536866 violin, fiddle"
        synset, _, synonyms = line.partition(" ")
        names[synset] = synonyms.split(",")[0]
    found = defaultdict(list)
    for _, line in numbered_lines(folder / "LOC_val_solution.csv"):  # "ILSVRC2012_val_00048981,n03995372 85 1 499 272"
        photo, _, boxes = line.partition(",")
        if name := names.get(boxes.partition(" ")[0]):
            found[name].append(folder / "ILSVRC" / "Data" / "CLS-LOC" / "val" / f"{photo}.JPEG")
    return found


def wild(imagenet: Path | None, flickr8k: Path | None, folder: Path, seed: int) -> dict[str, list[Query]]:
    """Half of the rare nouns get photos, and the other half must find nothing."""
    families: dict[str, list[Query]] = defaultdict(list)
    captioned = {}
    if flickr8k:
        draw, texts = random.Random(seed), _flickr_captions(flickr8k)
        for photo in _sample(sorted(texts), CAPTIONED_PHOTOS, draw, f"captioned photos in {flickr8k}"):
            captioned[copy_photo(photo, folder / "photos")] = texts[photo]
        families["caption"] = list(captions(captioned, draw))
    if imagenet:
        draw, photos, mentions = random.Random(seed), _imagenet_photos(imagenet), Mentions(captioned)
        present = draw.sample(RARE_NOUNS, len(RARE_NOUNS) // 2)
        for noun in RARE_NOUNS:
            count = PHOTOS_PER_NOUN if noun in present else 0
            chosen = _sample(sorted(photos[noun]), count, draw, f"photos of {one(noun)} in {imagenet}")
            truth = Truth.of((copy_photo(photo, folder / "photos") for photo in chosen), mentions.of(noun).possible)
            families["rare" if chosen else "unseen"].append(Query(one(noun), truth))
    return families


def _transcript(path: Path) -> str:
    """ICDAR and SROIE both write eight coordinates and then the text. A few of SROIE's files are not UTF-8."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return " ".join(line.split(",", 8)[-1] for line in lines).lower()


def signs(icdar: Path | None, sroie: Path | None, folder: Path, seed: int) -> dict[str, list[Query]]:
    """A photo is unjudged if the word is part of a longer one in it, or if it is of the other family."""
    labelled: dict[str, list[tuple[Path, Path]]] = {}
    if icdar:
        photos = sorted((icdar / "ch4_test_images").glob("*.jpg"))
        labelled["sign"] = [
            (photo, icdar / "Challenge4_Test_Task4_GT" / f"gt_{photo.stem}.txt")
            for photo in _sample(photos, STREET_PHOTOS, random.Random(seed), f"photos in {icdar / 'ch4_test_images'}")
        ]
    if sroie:
        # The download repeats some receipts under names that end in "(1)", and has a few without their text.
        photos = sorted(p for p in sroie.glob("*.jpg") if "(" not in p.name and p.with_suffix(".txt").exists())
        chosen = _sample(photos, RECEIPTS, random.Random(seed), f"receipts in {sroie}")
        labelled["receipt"] = [(photo, photo.with_suffix(".txt")) for photo in chosen]
    transcripts = {
        family: {copy_photo(photo, folder / "photos"): _transcript(text) for photo, text in pairs}
        for family, pairs in labelled.items()
    }
    everything = {photo: text for texts in transcripts.values() for photo, text in texts.items()}
    families = {}
    for family, texts in transcripts.items():
        draw, holders = random.Random(seed), defaultdict(set)
        for photo, text in texts.items():
            for word in re.findall(rf"\b[a-z]{{{SHORTEST_WORD},}}\b", text):
                holders[word].add(photo)
        queries = (
            Query(
                draw.choice([f'"{word}"', f'a {family} with the word "{word}"']),
                Truth.of(holders[word], (photo for photo, text in everything.items() if word in text)),
            )
            for word in sorted(holders)
        )
        families[family] = choose(queries, WORDS, draw)
    return families


def people(lfw: Path, folder: Path, seed: int) -> dict[str, list[Query]]:
    """Each person gets a made-up name, because SigLIP 2 knows many of the real ones."""
    draw, photos = random.Random(seed), defaultdict(list)
    for photo in sorted(lfw.glob("*/*.jpg")):
        photos[photo.parent.name].append(photo)
    needed = EXAMPLES + PHOTOS_PER_PERSON
    frequent = [person for person in photos if len(photos[person]) >= needed]
    known = _sample(frequent, PEOPLE, draw, f"people with {needed} photos in {lfw}")
    for person in _sample([person for person in photos if person not in known], STRANGERS, draw, f"others in {lfw}"):
        copy_photo(draw.choice(photos[person]), folder / "photos")
    names = map("".join, product(("bru", "dwe", "kli", "tho", "zva"), ("lvan", "mbik", "ndor", "spet")))
    queries = []
    for person, name in zip(known, names, strict=False):
        chosen = draw.sample(photos[person], needed)
        for photo in chosen[:EXAMPLES]:
            copy_photo(photo, folder / "examples" / name)
        queries.append(Query(name, Truth.of(copy_photo(photo, folder / "photos") for photo in chosen[EXAMPLES:])))
    return {"person": queries}
