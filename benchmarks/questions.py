"""Multiple-choice questions beside SmolVLM alone: exact match, and seconds a question with the models loaded.

    python benchmarks/questions.py SPLIT [COUNT]

No photo is in a library, so our time includes making its scene, for every question.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean

from peers import StockReader

from nscl_nl.index import Library
from nscl_nl.vqa_files import read_vqa

Choose = Callable[[Path, str, Sequence[str]], str]


def main(split: Path, library: Library, count: int | None) -> None:
    questions = read_vqa(split / "vqs_questions.json", split / "annotations.json", split / "photos")[:count]
    ways: dict[str, Choose] = {"nscl-nl": lambda *asked: library.ask(*asked).answer, "SmolVLM": StockReader().choose}
    for name, choose in ways.items():
        choose(questions[0].photo, "Why was this taken?", ["to remember a holiday", "for a passport"])
        started = time.perf_counter()
        right = [q.is_answered_by(choose(q.photo, q.text, q.choices)) for q in questions]
        seconds = (time.perf_counter() - started) / len(questions)
        print(f"{name}: {100 * mean(right):.1f}% of {len(questions)}, {seconds:.2f} s a question")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        main(Path(sys.argv[1]), Library(empty), int(sys.argv[2]) if sys.argv[2:] else None)
