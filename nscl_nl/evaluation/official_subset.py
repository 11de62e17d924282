"""The official files, narrowed to the questions of a run. VQA's scorer refuses results that leave any question out."""

import json
from collections.abc import Container
from pathlib import Path

from nscl_nl.atomic import write_whole
from nscl_nl.outputs import claim_output
from nscl_nl.textfiles import open_text

MARK = {"narrowed_by": "nscl eval"}
START = json.dumps(MARK).removesuffix("}").encode()


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(START)) == START


def write_official_subset(
    questions: Path, annotations: Path, ids: Container[int], open_ended: bool, results: Path
) -> list[Path]:
    """Writes `.subset-questions.json` and `.subset-annotations.json` beside the results. Other fields are kept."""
    sources = {"questions": questions, "annotations": annotations}
    targets = {key: results.with_suffix(f".subset-{key}.json") for key in sources}
    for key, target in targets.items():
        claim_output(target, f"an evaluation's subset of {key}", _is_ours, "--results")
    for key, source in sources.items():
        with open_text(source) as file:
            fields = MARK | json.load(file)
        fields[key] = [entry for entry in fields[key] if int(entry["question_id"]) in ids]
        if open_ended and key == "questions":  # Otherwise the scorer refuses an answer that is not among the choices.
            fields["task_type"] = "Open-Ended"
        write_whole(targets[key], json.dumps(fields).encode())
    return list(targets.values())
