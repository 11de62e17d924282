"""Answers beside SmolVLM alone, on a split's VQS questions.

    python benchmarks/questions.py SPLIT LIBRARY {accuracy,speed,referents,consistency} [--limit N] [--peer MODEL]

LIBRARY has the split's photos indexed. The peer runs on the reader's own int8 graphs, decodes greedily, stops at its
first full stop, and has its answers normalised as ours are. `speed` gives each side every photo afresh, as when one
question is asked of it.
"""

import argparse
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import mean

import numpy as np

from nscl_nl.answering.answer import Answer
from nscl_nl.answering.candidates import normalised
from nscl_nl.answering.reader import READER, Reader, reader
from nscl_nl.batch import Batch
from nscl_nl.evaluation.accuracy import calibration_error
from nscl_nl.index import Library, UserError
from nscl_nl.parsers.english.pipeline import dependency_parse
from nscl_nl.parsers.english.question_forms import asks_yes_or_no
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import one
from nscl_nl.vqa_files import Question, read_vqa

PEER_PRIOR_WEIGHT = 0.4  # The best for the peer on the training split's held-out questions.
RESAMPLES, PROBES = 10_000, 200
SMALLEST_LABEL = 0.004  # Of the photo's area. The search benchmark leaves smaller objects unjudged too.
TEMPLATES = ("Is there {one}?", "What colour is the {noun}?", "Where is the {noun}?", "Is the {noun} on the left?")

Probe = tuple[Path, str]  # A photo and a noun.


def interval(ours: Sequence[bool], theirs: Sequence[bool]) -> str:
    """Our lead in points, with its 95% interval from a paired bootstrap over the questions."""
    leads = 100 * (np.array(ours, float) - theirs)
    low, high = np.percentile(np.random.default_rng(0).choice(leads, (RESAMPLES, len(leads))).mean(1), [2.5, 97.5])
    return f"{leads.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def peer_answer(peer: Reader, question: Question) -> str:
    return next(iter(peer.write(question.photo, question.text, beams=1)), "")


def best(library: Library, question: Question, scores: Mapping[str, float], prior_weight: float) -> str:
    prior = library.concepts.model.answering.prior(question.text, [*map(normalised, scores)]).tolist()
    return max(zip(scores.items(), prior, strict=True), key=lambda each: each[0][1] + prior_weight * each[1])[0][0]


def chosen(library: Library, question: Question, symbolic: bool) -> Answer:
    """As `nscl eval` answers, which must give one of the choices."""
    model, batch = library.concepts.model, Batch([library._scenes.of(question.photo)])
    photo = None if symbolic else question.photo
    return model.evaluate(question.text, model.read_question(question.text), batch, question.choices, photo)[0]


def accuracy(library: Library, peer: Reader, questions: Sequence[Question]) -> None:
    given: dict[str, list[str]] = defaultdict(list)
    ours: dict[str, list[Answer]] = defaultdict(list)
    for q in questions:
        for name, symbolic in (("ours", False), ("ours, symbolic", True)):
            ours[f"open-ended: {name}"].append(library.ask(q.photo, q.text, symbolic=symbolic))
            ours[f"choices: {name}"].append(chosen(library, q, symbolic))
        given["open-ended: peer"].append(peer_answer(peer, q))
        given["open-ended: peer with our prior"].append(
            best(library, q, peer.write(q.photo, q.text), PEER_PRIOR_WEIGHT)
        )
        scores = peer.score(q.photo, q.text, q.choices)
        given["choices: peer"].append(best(library, q, scores, 0))
        given["choices: peer with our prior"].append(best(library, q, scores, PEER_PRIOR_WEIGHT))
    given |= {name: [answer.answer for answer in answers] for name, answers in ours.items()}
    truths = [normalised(q.answer or "") for q in questions]
    right = {name: np.array([*map(normalised, answers)]) == truths for name, answers in given.items()}
    groups = {"all": np.full(len(questions), True)}
    groups |= {kind: np.array([q.answer_type == kind for q in questions]) for kind in ("yes/no", "number", "other")}
    groups["how many"] = np.array([q.text.lower().startswith("how many") for q in questions])
    print(f"{'':33}", *(f"{f'{group} ({rows.sum()})':>15}" for group, rows in groups.items()))
    for name in sorted(right):
        print(f"{name:33}", *(f"{100 * right[name][rows].mean():15.1f}" for rows in groups.values()))
    for task in ("open-ended", "choices"):
        for rival in ("peer", "peer with our prior"):
            own, theirs, counts = right[f"{task}: ours"], right[f"{task}: {rival}"], groups["how many"]
            print(f"{task}, over the {rival}: {interval(own, theirs)}; counts {interval(own[counts], theirs[counts])}")
    for name, answers in ours.items():
        error = calibration_error([answer.confidence for answer in answers], right[name].tolist())
        asked = mean(any(o.source == "reader" for step in each.trace for o in step.opinions) for each in answers)
        by = Counter(answer.answered_by for answer in answers).most_common()
        missing = sum(answer.referent == "missing" for answer in answers)
        print(f"{name}: calibration error {error:.3f}; reader asked {asked:.0%}; referent missing {missing}; by {by}")


def speed(library: Library, peer: Reader, questions: Sequence[Question]) -> None:
    ways: dict[str, Callable[[Question], object]] = {
        "ours": lambda q: library.ask(q.photo, q.text),
        "peer": lambda q: peer_answer(peer, q),
    }
    for warm_up in ("Why was this taken?", "What colour is the zxqv?", "What does the sign say?"):
        library.ask(questions[0].photo, warm_up)
    seconds: dict[str, list[float]] = defaultdict(list)
    for question in questions:  # Side by side, so that both meet the same load.
        for name, answer in ways.items():
            reader().forget_photos()
            peer.forget_photos()
            started = time.perf_counter()
            answer(question)
            seconds[name].append(time.perf_counter() - started)
    for name, taken in seconds.items():
        print(f"{name}: mean {mean(taken):.3f} s, median {np.median(taken):.3f} s, on {len(taken)} questions")


def labelled(split: Path, photos: Sequence[Path]) -> dict[str, list[Probe]]:
    """Absent and present things, from COCO's boxes and, beyond the detector's classes, from the everyday searches."""
    coco, by_id = json.loads((split / "instances.json").read_text()), {int(x.stem[-12:]): x for x in photos}
    names = {category["id"]: category["name"] for category in coco["categories"]}
    areas = {image["id"]: image["width"] * image["height"] for image in coco["images"]}
    largest: dict[Probe, float] = defaultdict(float)
    for box in (box for box in coco["annotations"] if box["image_id"] in by_id):
        probe = by_id[box["image_id"]], names[box["category_id"]]
        largest[probe] = max(largest[probe], box["bbox"][2] * box["bbox"][3] / areas[box["image_id"]])
    found = {
        "absent classes": [
            (photo, noun) for photo in photos for noun in names.values() if (photo, noun) not in largest
        ],
        "present classes": [probe for probe, area in largest.items() if area >= SMALLEST_LABEL],
        "present classes, of any size": list(largest),
    }
    if (split / "everyday.jsonl").exists():
        queries = [json.loads(line) for line in (split / "everyday.jsonl").read_text().splitlines()]
        for group, family in (("absent other things", "unseen"), ("present other things", "stuff")):
            found[group] = [
                (photo, query["query"].removeprefix("an ").removeprefix("a "))
                for query in queries
                for photo in photos
                if query["family"] == family and (family == "unseen" or photo.name in query["relevant"])
            ]
    return found


def probes(split: Path, questions: Sequence[Question]) -> Iterator[tuple[str, Path, str]]:
    """Each with its group, its photo and its question. The templates take turns."""
    for group, found in labelled(split, sorted({question.photo for question in questions})).items():
        drawn = random.Random(0).sample(found, min(PROBES, len(found)))
        for k, (photo, noun) in sorted(enumerate(drawn), key=lambda each: each[1]):
            yield group, photo, TEMPLATES[k % len(TEMPLATES)].format(one=one(p.every(noun)), noun=noun)


def referents(library: Library, split: Path, questions: Sequence[Question]) -> None:
    denied: dict[str, list[bool]] = defaultdict(list)
    for group, photo, text in probes(split, questions):
        for name, symbolic in (("", False), (", symbolic", True)):
            answer = library.ask(photo, text, symbolic=symbolic)
            is_denied = answer.referent == "missing" or (text.startswith("Is there") and answer.answer == "no")
            denied[group + name].append(is_denied)
    for group, each in denied.items():
        print(f"{group:40}{mean(each):7.1%} of {len(each)} get 'no' or 'no X found'")


def negated(question: str) -> str | None:
    """With a "not" after the subject. None where spaCy finds no subject, or there is a denial or an option already."""
    words = dependency_parse(question.lower(), whole=[])
    subject = next((word for word in words if word.dep_ in ("expl", "nsubj", "nsubjpass")), None)
    if subject is None or not asks_yes_or_no(question) or {"not", "no", "or"} & {w.text for w in words}:
        return None
    if subject.left_edge.text.startswith(("any", "some")) or subject.left_edge.text in ("a", "an"):
        return None  # Someone may be smiling, and someone not.
    end = subject.right_edge.idx + len(subject.right_edge)
    return f"{question[:end]} not{question[end:]}" if question[end:].strip("?. ") else None


def consistency(library: Library, split: Path, questions: Sequence[Question]) -> None:
    asked = [(q.photo, q.text, q.choices) for q in questions] + [
        (photo, text, ()) for _, photo, text in probes(split, questions)
    ]
    answers, pairs, faults = 0, 0, []
    for photo, text, choices in sorted(asked):
        for symbolic in (False, True):
            given = [library.ask(photo, text, symbolic=symbolic)]
            if given[0].answer in ("yes", "no") and (opposite := negated(text)):
                given.append(library.ask(photo, opposite, symbolic=symbolic))
                pairs += 1
                faults += [f"{photo.name}: the same for {opposite}"] if given[0].answer == given[1].answer else []
            with suppress(UserError):  # Its choices may all be unfit.
                given += [library.ask(photo, text, choices, symbolic=symbolic)] if choices else []
            faults += [f"{photo.name}: the trace of {a.question}" for a in given if a.trace[-1].result != a.answer]
            answers += len(given)
    print(f"{answers} answers, {pairs} negations, {len(faults)} faults", *faults, sep="\n")
    raise SystemExit(bool(faults) or not pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("what", choices=("accuracy", "speed", "referents", "consistency"))
    parser.add_argument("--limit", type=int, help="about this many questions, spread evenly")
    parser.add_argument("--peer", default=READER)
    options = parser.parse_args()
    split = options.split
    questions = read_vqa(split / "vqs_questions.json", split / "annotations.json", split / "photos")
    questions = questions[:: max(len(questions) // options.limit, 1) if options.limit else 1]
    with Library(options.library) as library:
        if options.what in ("accuracy", "speed"):
            peer = reader() if options.peer == READER else Reader(options.peer)
            (accuracy if options.what == "accuracy" else speed)(library, peer, questions)
        else:
            (referents if options.what == "referents" else consistency)(library, split, questions)


if __name__ == "__main__":
    main()
