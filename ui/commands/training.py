"""The commands that work on question files: `train` and `eval`."""

import sys
from argparse import Namespace
from functools import partial

from nscl_nl.concept_file import ConceptFile
from nscl_nl.perception.settings import detector_name
from nscl_nl.ui.terminal import print_json, print_lines


def train(options: Namespace) -> None:
    from nscl_nl.learning.training import Plan, train_concepts
    from nscl_nl.vqa_files import read_vqa

    detector = options.detector and detector_name(options.detector)
    plan = Plan(
        options.recipe, detector, options.glove, options.prior_text, options.epochs, options.seed, options.reader
    )
    questions = read_vqa(options.questions, options.annotations, options.images)
    show = partial(print_lines, file=sys.stderr if options.json else sys.stdout)
    curve = train_concepts(questions, plan, ConceptFile(options.concepts), options.out, show)
    if options.json:
        print_json({"out": options.out, "curve": curve})
    else:
        print_lines(f"Wrote {options.out}")


def evaluate(options: Namespace) -> None:
    from nscl_nl.evaluation.runner import run_evaluation
    from nscl_nl.vqa_files import narrow_to_vqs, read_vqa

    subset = narrow_to_vqs(*options.vqs) if options.vqs else None
    questions = read_vqa(options.questions, options.annotations, options.images, subset)
    detector = options.detector and detector_name(options.detector)
    summary = run_evaluation(questions, ConceptFile(options.concepts), detector, options.results, options.symbolic)
    if options.json:
        print_json(summary)
    else:
        print_lines(*summary.lines(), f"Wrote {options.results}, with a line per question and an HTML report beside it")
