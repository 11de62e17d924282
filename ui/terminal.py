"""What the commands print."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, TextIO

from tqdm import tqdm

from nscl_nl.index import Results
from nscl_nl.index.report import Progress
from nscl_nl.parsers.language.wording import in_words, unused_note
from nscl_nl.parsers.parser import Reading
from nscl_nl.ui.messages import answer_notes, clock, inexact_note, offline_note, word_notes

if TYPE_CHECKING:
    from nscl_nl.answering.answer import Answer
    from nscl_nl.explanation import Found, Step


def one_line(text: object) -> str:
    """With line breaks and terminal control codes spelled out, since file names may hold them."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def print_lines(*lines: object, file: TextIO | None = None) -> None:
    print("".join(f"{one_line(line)}\n" for line in lines), end="", file=file, flush=True)


def as_json(value: object) -> str:
    def plain(item: Any) -> object:
        return asdict(item) if is_dataclass(item) and not isinstance(item, type) else str(item)

    return json.dumps(value, default=plain)


def print_json(value: object) -> None:
    print(as_json(value), flush=True)


@contextmanager
def progress_bar(name: str) -> Iterator[Progress]:
    """A bar with the time left, which appears once the work is under way."""
    bars: list[tqdm] = []

    def show(done: int, total: int) -> None:
        if bars and bars[-1].total == total:
            bars[-1].update(done - bars[-1].n)
        elif 0 < done < total:  # a later pass has a larger total and its own pace, and so a new bar
            bars.append(tqdm(desc=name, total=total, initial=done, unit="photo", mininterval=1, smoothing=0.05))
        if bars and done == total:  # before whatever is logged next
            bars[-1].close()

    try:
        yield show
    finally:
        for bar in bars:
            bar.close()


def _objects(objects: "tuple[Found, ...]", most: int = 4) -> str:
    shown = [f"{found.label} [{', '.join(f'{side:.0f}' for side in found.box)}]" for found in objects[:most]]
    return ", ".join([*shown, f"{len(objects) - most} more"] if len(objects) > most else shown)


def heading(results: Results) -> list[str]:
    lines = [f"Read as: {results.reading}"]
    if results.program:
        lines.append(f"Program: {results.program}")
    lines += [*unused_note(results.unused), *word_notes(results), *results.notes]
    lines += [*inexact_note(results), *offline_note(results.hits)]
    return lines if any(hit.match for hit in results.hits) else [*lines, "No match."]


def print_results(results: Results, cause: str | None = None) -> None:
    """`cause` says why there is no match."""
    print_lines(*heading(results))
    if cause:
        print_lines(cause)
    for is_match, hits in groupby(results.hits, lambda hit: hit.match):
        if not is_match:
            print_lines("Near misses:" if results.hits[0].match else "The closest photos, which do not match:")
        for hit in hits:
            state = "" if hit.moment is None else f" at {clock(hit.moment)}"
            state += " (offline)" if hit.offline else ""
            print_lines(*(f"{hit.score:.2f}  {path}{state}  {_objects(hit.objects)}".rstrip() for path in hit.paths))


def results_as_json(results: Results) -> dict[str, object]:
    hits = [
        {
            "path": path,
            "score": hit.score,
            "match": hit.match,
            "objects": hit.objects,
            "relations": hit.relations,
            "taken": hit.taken,
            "offline": hit.offline,
            "moment": hit.moment,
            "details": hit.details,
        }
        for hit in results.hits
        for path in hit.paths
    ]
    read = {
        "program": str(results.program or ""),
        "reading": results.reading,
        "unused": results.unused,
        "corrections": results.corrections,
        "notes": [*word_notes(results), *results.notes],
    }
    return {"query": results.query, **read, "exact": results.is_exact, "results": hits}


def readings_as_json(text: str, readings: Sequence[Reading]) -> dict[str, object]:
    best = readings[0]
    candidates = [{"program": str(each.program), "probability": each.probability} for each in readings]
    read = {"program": str(best.program), "reading": in_words(best.program), "candidates": candidates}
    words = {"unused": best.unused, "corrections": best.corrections, "notes": word_notes(best)}
    return {"text": text, **read, "triples": best.triples, **words}


def answer_as_json(answer: "Answer") -> dict[str, object]:
    return answer.as_json() | {"notes": answer_notes(answer)}


def print_trace(steps: "tuple[Step, ...]") -> None:
    for number, step in enumerate(steps, 1):
        chance = "" if step.probability is None else f" ({step.probability:.2f})"
        sources = f"  [{step.sources_line}]" if step.source else ""
        line = f"  {number}. {step.operation}: {step.text} -> {step.result}{chance}{sources}  {_objects(step.objects)}"
        print_lines(line.rstrip())
