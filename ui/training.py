"""The commands that work on question files: `train` and `eval`."""

from argparse import Namespace
from dataclasses import asdict

from nscl_nl.concepts.file import ConceptFile
from nscl_nl.perception.settings import detector_name
from nscl_nl.ui.terminal import print_json


def train(options: Namespace) -> None:
    from nscl_nl.evaluation.vqa_files import read_vqa
    from nscl_nl.learning.training import Plan, train_concepts

    detector = options.detector and detector_name(options.detector)
    plan = Plan(
        options.recipe, detector, options.glove, options.prior_text, options.epochs, options.seed, options.reader
    )
    questions = read_vqa(options.questions, options.annotations, options.images)
    curve = train_concepts(questions, plan, ConceptFile(options.concepts), options.out)
    if options.json:
        return print_json({"out": options.out, "curve": curve})
    for point in curve:
        print(f"{point.stage:12} epoch {point.epoch}: loss {point.loss:.3f}, validation accuracy {point.accuracy:.1f}")
    return print(f"Wrote {options.out}")


def evaluate(options: Namespace) -> None:
    from nscl_nl.evaluation.runner import run_evaluation
    from nscl_nl.evaluation.vqa_files import narrow_to_vqs, read_vqa

    questions = read_vqa(
        options.questions, options.annotations, options.images, narrow_to_vqs(*options.vqs) if options.vqs else None
    )
    detector = options.detector and detector_name(options.detector)
    summary = run_evaluation(questions, ConceptFile(options.concepts), detector, options.results, options.symbolic)
    if options.json:
        return print_json(asdict(summary))
    return print(
        *summary.lines(), f"Wrote {options.results}, with a line per question and an HTML report beside it", sep="\n"
    )
