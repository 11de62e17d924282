"""The commands that work on question files: `train` and `eval`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.concept_file import ConceptFile
from nscl_nl.errors import UserError
from nscl_nl.perception.settings import detector_name
from nscl_nl.ui.terminal import print_json, print_lines

if TYPE_CHECKING:
    from nscl_nl.vqa_files import Question


def _questions(options: Namespace, vqs: Sequence[Path] | None = None, limit: int | None = None) -> list["Question"]:
    from nscl_nl.clevr_files import is_clevr, read_clevr
    from nscl_nl.vqa_files import narrow_to_vqs, read_vqa

    if not is_clevr(options.questions):
        subset = narrow_to_vqs(*vqs) if vqs else None
        return read_vqa(options.questions, options.annotations, options.images, subset, limit)
    if vqs:
        raise UserError(f"--vqs narrows a VQA file, and {options.questions} is CLEVR's")
    return read_clevr(options.questions, options.images, limit)


def _refuse(options: Namespace, *names: str) -> None:
    if given := [name for name in names if getattr(options, name)]:
        raise UserError(f"--{given[0].replace('_', '-')} has no use with --recipe {options.recipe}")


def train(options: Namespace) -> None:
    from nscl_nl.clevr_files import is_clevr

    show = partial(print_lines, file=sys.stderr if options.json else sys.stdout)
    base, has_answers = ConceptFile(options.concepts), is_clevr(options.questions)
    if options.recipe == "paper":
        from nscl_nl.learning.paper.training import PaperPlan, train_paper

        _refuse(options, "detector", "glove", "prior_text", "reader")
        if not has_answers:
            raise UserError(f"--recipe paper takes questions in CLEVR's format, and {options.questions} is not")
        paper_plan = PaperPlan(options.annotations, options.words, options.epochs, options.seed)
        curve = train_paper(_questions(options), paper_plan, base, options.out, show)
    else:
        from nscl_nl.learning.training import Plan, train_concepts

        _refuse(options, "words")
        if not has_answers and not options.annotations:
            raise UserError("A VQA questions file holds no answers; give --annotations")
        detector = options.detector and detector_name(options.detector)
        plan = Plan(
            options.recipe, detector, options.glove, options.prior_text, options.epochs, options.seed, options.reader
        )
        curve = train_concepts(_questions(options), plan, base, options.out, show)
    if options.json:
        print_json({"out": options.out, "curve": curve})
    else:
        print_lines(f"Wrote {options.out}")


def _described(options: Namespace) -> dict[str, str]:
    """An evaluation's data and options, for its report."""
    switches = {"--symbolic": options.symbolic, "--open-ended": options.open_ended, "--wrong": options.wrong}
    flags = [flag for flag, is_set in switches.items() if is_set]
    flags += ["--limit", options.limit] if options.limit else []
    flags += ["--vqs", *options.vqs] if options.vqs else []
    files = {"Questions": options.questions, "Annotations": options.annotations, "Photos": options.images}
    return {name: str(path) for name, path in files.items() if path} | {"Options": " ".join(map(str, flags)) or "none"}


def evaluate(options: Namespace) -> None:
    from nscl_nl.clevr_files import is_clevr
    from nscl_nl.evaluation.official_subset import write_official_subset
    from nscl_nl.evaluation.runner import Reporting, run_evaluation

    if options.annotations and is_clevr(options.questions):
        raise UserError(f"{options.questions} is CLEVR's, which holds its own answers; leave out --annotations")
    questions = _questions(options, options.vqs, options.limit)
    if options.open_ended:
        questions = [replace(question, choices=()) for question in questions]
    if options.wrong and all(question.answer is None for question in questions):
        raise UserError("--wrong needs the right answers; give --annotations")
    concepts, detector = ConceptFile(options.concepts), options.detector and detector_name(options.detector)
    written = [f"Wrote {options.results}, with a line per question and an HTML report beside it"]
    if options.annotations and (options.vqs or options.limit or options.open_ended):
        ids = {question.id for question in questions}
        files = write_official_subset(options.questions, options.annotations, ids, options.open_ended, options.results)
        written.append(f"Give the official scorer {files[0]} and {files[1]}, which hold just these questions")
    reporting = Reporting(_described(options), options.wrong)
    summary = run_evaluation(questions, concepts, detector, options.results, options.symbolic, reporting)
    if options.json:
        print_json(summary)
    else:
        print_lines(*summary.lines(), *written)
