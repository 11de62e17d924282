"""COCO val2017, and the three sets that add labels to its photos: COCO-Stuff, V-COCO and SugarCrepe."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from typing_extensions import TypedDict

from nscl_nl.errors import UserError
from nscl_nl.learning.grounding.relations import ACTIONS

from .files import read_json, write_json

JPEG_QUALITY = 75  # That of the photos behind the published figures.
SUGARCREPE_KINDS = ("add_att", "add_obj", "replace_att", "replace_obj", "replace_rel", "swap_att", "swap_obj")


class Photo(TypedDict):
    id: int
    file_name: str
    width: int
    height: int
    license: int
    flickr_url: str


class Named(TypedDict):
    id: int
    name: str


class Licence(Named):
    url: str


class Region(TypedDict):
    image_id: int
    category_id: int
    area: float


class Instance(Region):
    id: int
    bbox: tuple[float, float, float, float]  # The left, top, width and height, in pixels.
    iscrowd: int


class Caption(TypedDict):
    id: int
    image_id: int
    caption: str


class Action(TypedDict):
    action: str
    object: str
    person_xyxy: list[float]
    object_xyxy: list[float]


class Pair(TypedDict):
    kind: str
    photo: str
    caption: str
    negative: str


class _InstancesFile(TypedDict):
    licenses: list[Licence]
    images: list[Photo]
    categories: list[Named]
    annotations: list[Instance]


class _CaptionsFile(TypedDict):
    annotations: list[Caption]


class _StuffFile(TypedDict):
    categories: list[Named]
    annotations: list[Region]


class _Verb(TypedDict):
    """One of V-COCO's verbs. The last three lists have an entry for each person, and the last for each role too."""

    action_name: str
    role_name: list[str]
    image_id: list[int]
    label: list[int]
    role_object_id: list[int]


class _SugarCrepeEntry(TypedDict):
    filename: str
    caption: str
    negative_caption: str


def photo_name(photo_id: int) -> str:
    """The photo's name in val2014, by which VQA and VQS know it."""
    return f"COCO_val2014_{photo_id:012d}.jpg"


def corners(instance: Instance) -> list[float]:
    left, top, width, height = instance["bbox"]
    return [left, top, left + width, top + height]


@dataclass(frozen=True)
class Coco:
    photos: dict[int, Photo]
    classes: dict[int, str]
    licences: list[Licence]
    instances: list[Instance]
    captions: list[Caption]

    @classmethod
    def read(cls, instances: Path, captions: Path) -> "Coco":
        boxes = read_json(instances, _InstancesFile)
        return cls(
            {photo["id"]: photo for photo in boxes["images"]},
            {category["id"]: category["name"] for category in boxes["categories"]},
            boxes["licenses"],
            boxes["annotations"],
            read_json(captions, _CaptionsFile)["annotations"],
        )

    def narrowed(self, photo_ids: list[int]) -> "Coco":
        photos = {photo_id: self.photos[photo_id] for photo_id in sorted(photo_ids)}
        instances = [instance for instance in self.instances if instance["image_id"] in photos]
        captions = [caption for caption in self.captions if caption["image_id"] in photos]
        return Coco(photos, self.classes, self.licences, instances, captions)

    def write_labels(self, folder: Path) -> None:
        """Crowd regions are left out, because training takes each box for one object."""
        images = [{**photo, "file_name": photo_name(photo["id"])} for photo in self.photos.values()]
        shared = {"info": {}, "licenses": self.licences, "images": images}
        categories = [{"id": number, "name": name} for number, name in self.classes.items()]
        single = [instance for instance in self.instances if not instance["iscrowd"]]
        write_json(folder / "instances.json", shared | {"categories": categories, "annotations": single})
        write_json(folder / "captions.json", shared | {"annotations": self.captions})

    def write_photos(self, source: Path, folder: Path) -> None:
        folder.mkdir(parents=True)
        for photo in self.photos.values():
            path = source / photo["file_name"]
            try:
                with Image.open(path) as image:
                    pixels = image.convert("RGB")
            except OSError as error:
                raise UserError(f"Cannot read {path}: {error.strerror or error}") from None
            pixels.save(folder / photo_name(photo["id"]), quality=JPEG_QUALITY)


def read_stuff(path: Path, coco: Coco) -> dict[str, dict[str, float]]:
    """For each photo, the share of its area that each stuff class covers."""
    stuff = read_json(path, _StuffFile)
    classes = {category["id"]: category["name"] for category in stuff["categories"]}
    shares: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for region in stuff["annotations"]:
        name = classes[region["category_id"]]
        if (photo := coco.photos.get(region["image_id"])) and name != "other":  # "Other" covers COCO's objects.
            shares[photo_name(photo["id"])][name] += region["area"] / (photo["width"] * photo["height"])
    if not shares or not set(classes.values()).isdisjoint(coco.classes.values()):
        raise UserError(f"{path} holds no stuff labels for these photos; give stuff_val2017.json")
    return dict(shares)


def read_actions(repository: Path, coco: Coco) -> dict[str, list[Action]]:
    """For each photo that V-COCO covers, what its people do to objects. Only V-COCO's test split is in val2017."""
    path = repository / "data" / "vcoco" / "vcoco_test.json"
    instances = {instance["id"]: instance for instance in coco.instances}
    found: dict[str, list[Action]] = {}
    for verb in read_json(path, list[_Verb]):
        people = len(verb["label"])
        for row, photo_id in enumerate(verb["image_id"]):
            if photo_id not in coco.photos:
                continue
            actions = found.setdefault(photo_name(photo_id), [])
            person, *things = verb["role_object_id"][row::people]  # The list holds one whole role after another.
            for role, thing in zip(verb["role_name"][1:], things, strict=True):
                action = f"{verb['action_name']} {role}"
                if not (verb["label"][row] and thing and action in ACTIONS):  # An id of 0 means no object.
                    continue
                if person not in instances or thing not in instances:
                    raise UserError(f"{path} names an object of photo {photo_id} that COCO's instances file lacks")
                actions.append(
                    Action(
                        action=action,
                        object=coco.classes[instances[thing]["category_id"]],
                        person_xyxy=corners(instances[person]),
                        object_xyxy=corners(instances[thing]),
                    )
                )
    return found


def read_sugarcrepe(repository: Path) -> list[Pair]:
    return [
        Pair(
            kind=kind,
            photo=photo_name(int(Path(entry["filename"]).stem)),
            caption=entry["caption"],
            negative=entry["negative_caption"],
        )
        for kind in SUGARCREPE_KINDS
        for entry in read_json(repository / "data" / f"{kind}.json", dict[str, _SugarCrepeEntry]).values()
    ]
