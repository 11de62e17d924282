"""Teaches the parser from answers alone: first by the off-policy search of appendix D, then by REINFORCE."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from tqdm import tqdm

from nscl_nl.learning.paper.course import Course, Lesson, View, grouped
from nscl_nl.learning.paper.perceiving import IMAGES, encoder_parameters, is_about_objects, robust_loss
from nscl_nl.learning.paper.rounds import Round, drawn
from nscl_nl.learning.paper.trial import Trial, referents
from nscl_nl.parsers.learned.grammar import Sketch, sketches, ways
from nscl_nl.parsers.learned.words import Form

MOST_SKETCHES = 100_000  # A form with more is not searched, and is left to REINFORCE.
QUESTIONS_A_FORM = 16  # The search tries this many of a form's questions. Hardly any spurious sketch survives them.
QUESTIONS_AT_ONCE = 2048
MISTAKE = math.log(0.05)  # The chance that the right sketch fails on a question, through an error of perception.
# "The cube" would seldom be exactly one object by chance. So of two sketches that both explain a question, the one that
# takes more for granted is likelier, by this much for each referent.
REFERENT_EVIDENCE = 0.5
PLAUSIBLE = math.log(1e-3)  # Sketches with less evidence than this, beside their form's best, are forgotten.

FORMS, CANDIDATES, REMEMBERED = 32, 8, 3  # In a step; for each form; and how many of those are its likeliest so far.
GROWING_SHARE = 0.4  # Of the stage, over which ever longer forms are let in.
PARSER_RATE, JOINT_RATE = 4e-3, 2e-4
JOINT_SIGNATURES = 3  # A joint step takes this many kinds of longer question, since each costs an execution.


@dataclass
class Candidates:
    """The sketches that explain a form's questions, and the log-likelihood of those questions under each."""

    form: Form
    sketches: list[Sketch]
    evidence: Tensor
    likeliest: list[int]

    def some(self) -> list[int]:
        return list(dict.fromkeys([*self.likeliest, *drawn(range(len(self.sketches)), CANDIDATES)]))[:CANDIDATES]


def _searched(view: View, tried: Sequence[Sketch], forms: Sequence[Sequence[Lesson]]) -> Iterator[Candidates]:
    """A spurious sketch is right in one scene by luck. Questions of one form must share a sketch, so luck runs out."""
    trial = Trial(view, [lesson for alike in forms for lesson in alike])
    is_right = torch.stack([trial.explained(sketch) > math.log(0.5) for sketch in tried])
    gains = REFERENT_EVIDENCE * torch.tensor([referents(sketch) for sketch in tried])
    for alike, right in zip(forms, is_right.split([len(alike) for alike in forms], 1), strict=True):
        evidence = torch.where(right, gains[:, None], MISTAKE).sum(1)
        kept = ((evidence > evidence.max() + PLAUSIBLE) & right.any(1)).nonzero()[:, 0]
        if len(kept):
            best = evidence[kept].argsort(descending=True, stable=True)[:REMEMBERED].tolist()
            yield Candidates(alike[0].form, [tried[k] for k in kept.tolist()], evidence[kept], best)


@torch.no_grad()
def search(course: Course, lessons: Sequence[Lesson]) -> list[Candidates]:
    """Runs every sketch on every form's questions, with the concepts frozen. The shortest forms come first."""
    found: list[Candidates] = []
    groups = grouped(lessons, lambda lesson: (lesson.answer_type, lesson.signature))
    for (answer_type, signature), alike in tqdm(groups.items(), "Searching for programs", mininterval=1, leave=False):
        if ways((answer_type,), signature) > MOST_SKETCHES:
            continue
        forms = [each[:QUESTIONS_A_FORM] for each in grouped(alike, lambda lesson: lesson.form).values()]
        for start in range(0, len(forms), QUESTIONS_AT_ONCE // QUESTIONS_A_FORM):
            some = forms[start : start + QUESTIONS_AT_ONCE // QUESTIONS_A_FORM]
            view = course.recall(lesson.image for each in some for lesson in each)
            found += _searched(view, sketches(answer_type, signature), some)
    return sorted(found, key=lambda each: len(each.form.signature))


def teach_parser(course: Course, lessons: Sequence[Lesson], part: Round) -> float:
    """Appendix D's loss: each right sketch is raised in proportion to the probability that the parser gives it."""
    network, found = course.weights.parser, search(course, lessons)

    def loss_at(progress: float) -> Tensor:
        chosen = drawn(found[: max(FORMS, round(len(found) * progress / GROWING_SHARE))], FORMS)
        tried = [each.some() for each in chosen]
        pairs = [(each.form, each.sketches[k]) for each, some in zip(chosen, tried, strict=True) for k in some]
        log_p = network(*zip(*pairs, strict=True)).split([len(some) for some in tried])
        losses = []
        for each, some, own in zip(chosen, tried, log_p, strict=True):
            posterior = (own.detach() + each.evidence[some]).softmax(0)
            each.likeliest = [some[k] for k in posterior.argsort(descending=True)[:REMEMBERED].tolist()]
            losses.append(-(posterior * own).sum())
        return torch.stack(losses).mean()

    if not found:  # The concepts explain no answer at all.
        return math.nan
    loss = part.descend(network.train().parameters(), PARSER_RATE, loss_at)
    network.eval()
    return loss


def _parsed(course: Course, lessons: Sequence[Lesson], sample: bool) -> dict[Sketch, list[Lesson]]:
    """The lessons by the sketch that the parser gives their form."""
    forms = list(dict.fromkeys(lesson.form for lesson in lessons))
    decoded = dict(zip(forms, course.weights.parser.decode(forms, sample=sample), strict=True))
    return grouped(lessons, lambda lesson: decoded[lesson.form][0][0])


def teach_jointly(course: Course, lessons: Sequence[Lesson], part: Round) -> float:
    """The parser draws a sketch. REINFORCE rewards it for a right answer, whose likelihood the concepts raise."""
    weights, by_image = course.weights, grouped(lessons, lambda lesson: lesson.image)

    def loss_at(_: float) -> Tensor:
        images = drawn(list(by_image), IMAGES)
        asked = [lesson for image in images for lesson in by_image[image]]
        signatures = {lesson.signature for lesson in drawn(asked, JOINT_SIGNATURES)}
        asked = [lesson for lesson in asked if lesson.signature in signatures or is_about_objects(lesson)]
        view, parsed = course.look(images), _parsed(course, asked, sample=True)
        likelihoods = torch.cat([Trial(view, alike).explained(sketch) for sketch, alike in parsed.items()])
        pairs = [(lesson.form, sketch) for sketch, alike in parsed.items() for lesson in alike]
        rows = {pair: row for row, pair in enumerate(dict.fromkeys(pairs))}
        log_p = weights.parser(*zip(*rows, strict=True))[[rows[pair] for pair in pairs]]
        rewards = (likelihoods > math.log(0.5)).float()
        return robust_loss(likelihoods) - ((rewards - rewards.mean()) * log_p).mean()

    trained = [*encoder_parameters(course), *weights.concepts.relation_parameters(), *weights.parser.parameters()]
    return part.descend(trained, JOINT_RATE, loss_at)


def share_answered(course: Course, lessons: Sequence[Lesson]) -> float:
    """In percent: the questions whose answer the parser's own sketch makes likelier than not."""
    view, parsed = course.recall(lesson.image for lesson in lessons), _parsed(course, lessons, sample=False)
    answered = torch.cat([Trial(view, alike).answered(sketch) for sketch, alike in parsed.items()])
    return 100 * float((answered.exp() > 0.5).float().mean())
