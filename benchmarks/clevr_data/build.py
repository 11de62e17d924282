"""Makes the training set in CLEVR's own formats: `images/`, `scenes.json` and `questions.json`."""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from clevr_data.camera import Scene
from clevr_data.lessons import Asked, Describer, metaconcept_questions
from clevr_data.render import render
from clevr_data.splits import to_render

QUESTIONS_PER_IMAGE = 20  # From the authors' generator, as in the paper.

Record = dict[str, Any]


def generated(scenes: Sequence[Scene], generator: Path) -> list[Record]:
    """The authors' questions on these scenes, with their programs."""
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "scenes.json"), Path(folder, "questions.json")
        given.write_text(json.dumps({"info": {"split": "train"}, "scenes": scenes}))
        seeded = "import random, runpy; random.seed(0); runpy.run_path('generate_questions.py', run_name='__main__')"
        command = [sys.executable, "-c", seeded, f"--input_scene_file={given}", f"--output_questions_file={made}"]
        command.append(f"--templates_per_image={QUESTIONS_PER_IMAGE}")
        subprocess.run(command, cwd=generator / "question_generation", check=True, stdout=subprocess.DEVNULL)
        return json.loads(made.read_text())["questions"]


def records(scene: Scene, asked: Iterable[Asked]) -> list[Record]:
    return [{"image_filename": scene["image_filename"], "question": text, "answer": answer} for text, answer in asked]


def write_questions(path: Path, questions: Iterable[Record], fields: Sequence[str] = ()) -> None:
    """Programs are left out, unless `fields` names them."""
    kept = ("image_filename", "question", "answer", *fields)
    listed = [{"question_index": k} | {name: each[name] for name in kept} for k, each in enumerate(questions)]
    path.write_text(json.dumps({"questions": listed}))


def build(official: Path, generator: Path, work: Path) -> None:
    """`official` holds CLEVR's `images/`, `scenes.json`, `questions.json` and `scenes_without_images.json.gz`."""
    rendered = to_render(
        json.loads(gzip.decompress((official / "scenes_without_images.json.gz").read_bytes()))["scenes"]
    )
    render([scene for scenes in rendered.values() for scene in scenes], generator, work / "images")
    if (work / "questions.json").exists():
        return
    for image in (official / "images").iterdir():
        shutil.copyfile(image, work / "images" / image.name)
    ours = rendered["plain"] + rendered["seen_pairs"]
    scenes = json.loads((official / "scenes.json").read_text())["scenes"] + ours + rendered["crowded"]
    questions = json.loads((official / "questions.json").read_text())["questions"] + generated(ours, generator)
    for scene in scenes:
        lessons = Describer(scene)
        questions += records(scene, [*lessons.object_questions(), *lessons.relation_questions(), *lessons.captions()])
    about_words = [asked for splits in metaconcept_questions().values() for asked in splits["training"]]
    for scene, asked in zip(cycle(scenes), about_words):
        questions += records(scene, [asked])
    write_questions(work / "unseen_pairs.json", generated(rendered["unseen_pairs"], generator), ["program"])
    (work / "scenes.json").write_text(json.dumps({"scenes": scenes}))
    (work / "seen_pairs.txt").write_text("\n".join(scene["image_filename"] for scene in rendered["seen_pairs"]))
    write_questions(work / "questions.json", questions)
