"""Which files each public set gives, and the order in which they are written."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nscl_nl.errors import UserError
from nscl_nl.textfiles import numbered_lines

from . import beyond_coco, vqa
from .coco import Coco, photo_name, read_actions, read_stuff, read_sugarcrepe
from .everyday import STUFF_SHARE, everyday_queries
from .files import write_json, write_lines
from .glove import glove_subset
from .labels import Labels
from .queries import write_queries
from .templates import template_queries

# The sizes behind the shipped weights and the published figures.
SPLITS = {"train": 1802, "dev": 906}
OTHER_QUESTIONS = 71_133


@dataclass(frozen=True)
class Sources:
    """Where each set was unpacked or cloned."""

    coco: Path | None = None
    stuff: Path | None = None
    vcoco: Path | None = None
    sugarcrepe: Path | None = None
    vqa: Path | None = None
    vqs: Path | None = None
    factual: Path | None = None
    glove: Path | None = None
    imagenet: Path | None = None
    flickr8k: Path | None = None
    icdar: Path | None = None
    sroie: Path | None = None
    lfw: Path | None = None


NEEDS = {
    "train/ and dev/: photos, instances, captions and queries": ("coco",),
    "train/stuff.json, and the stuff, without and keywords queries": ("coco", "stuff"),
    "actions.json, and the action, doing and reversed queries": ("coco", "vcoco"),
    "sugarcrepe.json": ("coco", "sugarcrepe"),
    "questions.json, annotations.json and vqa_other_photos.tsv.gz": ("coco", "vqa"),
    "vqs_questions.json": ("coco", "vqa", "vqs"),
    "glove.txt.gz": ("coco", "vqa", "glove"),
    "questions.txt.gz": ("vqs",),
    "factual_train.csv.gz and factual_dev.csv.gz": ("factual",),
    "dev/wild: rare nouns": ("imagenet",),
    "dev/wild: captions": ("flickr8k",),
    "dev/signs: street photos": ("icdar",),
    "dev/signs: receipts": ("sroie",),
    "dev/people": ("lfw",),
}


def left_out(sources: Sources) -> dict[str, list[str]]:
    """What cannot be built, with the sets that it lacks."""
    lacking = {what: [name for name in needs if not getattr(sources, name)] for what, needs in NEEDS.items()}
    return {what: names for what, names in lacking.items() if names}


def _lines(path: Path) -> Iterator[str]:
    return (line for _, line in numbered_lines(path))


def draw_splits(coco: Coco, seed: int) -> dict[str, Coco]:
    if len(coco.photos) < sum(SPLITS.values()):
        raise UserError(
            f"COCO lists {len(coco.photos)} photos, and {sum(SPLITS.values())} are needed; give all val2017"
        )
    drawn = iter(random.Random(seed).sample(sorted(coco.photos), sum(SPLITS.values())))
    return {name: coco.narrowed([next(drawn) for _ in range(size)]) for name, size in SPLITS.items()}


def write_labels(sources: Sources, coco: Coco, splits: dict[str, Coco], out: Path, seed: int) -> None:
    all_actions = read_actions(sources.vcoco, coco) if sources.vcoco else {}
    all_shares = read_stuff(sources.stuff, coco) if sources.stuff else {}
    all_pairs = read_sugarcrepe(sources.sugarcrepe) if sources.sugarcrepe else []
    for name, split in splits.items():
        folder, photos = out / name, set(map(photo_name, split.photos))
        actions = {photo: each for photo, each in all_actions.items() if photo in photos}
        shares = {photo: each for photo, each in all_shares.items() if photo in photos}
        split.write_labels(folder)
        if sources.vcoco:
            write_json(folder / "actions.json", actions)
        if sources.sugarcrepe:
            write_json(folder / "sugarcrepe.json", [pair for pair in all_pairs if pair["photo"] in photos])
        if sources.stuff and name == "train":
            shown = {photo: sorted(k for k in each if each[k] >= STUFF_SHARE) for photo, each in shares.items()}
            write_json(folder / "stuff.json", {"photos": shown})
        if name == "dev":
            labels = Labels(split, actions)
            write_queries(
                folder / "search.jsonl", folder / "queries.txt", template_queries(labels, random.Random(seed))
            )
            write_queries(folder / "everyday.jsonl", folder / "everyday.txt", everyday_queries(labels, shares, seed))


def write_vqa(
    sources: Sources, questions: list[vqa.Question], coco: Coco, splits: dict[str, Coco], out: Path, seed: int
) -> None:
    """The other photos are outside val2017 altogether, so they are in no split, whatever the seed."""
    draw = random.Random(seed)
    others = [question for question in questions if question.photo_id not in coco.photos]
    others = draw.sample(others, min(OTHER_QUESTIONS, len(others)))
    write_lines(out / "vqa_other_photos.tsv.gz", (f"{question.text}\t{question.answer}" for question in others))
    choices = vqa.Choices(others)
    for name, split in splits.items():
        vqa.write_questions(out / name, [q for q in questions if q.photo_id in split.photos], choices, draw)
        if sources.vqs:
            vqa.write_vqs_questions(out / name, sources.vqs / "supervise_attention")
    if sources.glove:
        texts = [f"{question.text} {question.answer}" for question in questions]
        write_lines(out / "glove.txt.gz", glove_subset(sources.glove, [*texts, *coco.classes.values()]))


def write_beyond_coco(sources: Sources, dev: Path, seed: int) -> None:
    libraries = {
        "wild": beyond_coco.wild(sources.imagenet, sources.flickr8k, dev / "wild", seed),
        "signs": beyond_coco.signs(sources.icdar, sources.sroie, dev / "signs", seed),
        "people": beyond_coco.people(sources.lfw, dev / "people", seed) if sources.lfw else {},
    }
    for name, families in libraries.items():
        if families:
            write_queries(dev / name / "search.jsonl", dev / name / "queries.txt", families)


def build(sources: Sources, out: Path, seed: int) -> None:
    if sources.factual:
        for name in ("train", "dev"):
            path = sources.factual / "data" / "factual_sg" / "random" / f"{name}.csv"
            write_lines(out / f"factual_{name}.csv.gz", _lines(path))
    if sources.vqs:
        write_lines(
            out / "questions.txt.gz", _lines(sources.vqs / "supervise_attention" / "regionTrainQuestionList.txt")
        )
    write_beyond_coco(sources, out / "dev", seed)
    if sources.coco:
        annotations = sources.coco / "annotations"
        coco = Coco.read(annotations / "instances_val2017.json", annotations / "captions_val2017.json")
        splits = draw_splits(coco, seed)
        questions = vqa.read_questions(sources.vqa) if sources.vqa else []
        write_labels(sources, coco, splits, out, seed)
        for name, split in splits.items():
            split.write_photos(sources.coco / "val2017", out / name / "photos")
        if sources.vqa:
            write_vqa(sources, questions, coco, splits, out, seed)
