"""From an inquiry to its answer: referents first, then the program's steps, and last the asker's choices."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from nscl_nl.answering.answer import SHOWN_ANSWERS, Answer, credited, stated
from nscl_nl.answering.choices import chances_of_choices, results_meant, unfit_choices
from nscl_nl.answering.evidence import Claim
from nscl_nl.answering.findings import Finding
from nscl_nl.answering.inquiry import EVEN, Inquiry
from nscl_nl.answering.kinds import TRUTHS
from nscl_nl.answering.needs import Needs
from nscl_nl.answering.referents import first_missing
from nscl_nl.answering.sources import LOGIC, PRIOR
from nscl_nl.answering.trace import logic_step, missing_step, trace_of
from nscl_nl.explanation import Explanation, Step
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import plural, things, unused_note


def _caveats(inquiry: Inquiry, finding: Finding, needs: Sequence[Needs]) -> tuple[str, list[str]]:
    """Whether a referent is ambiguous, and what the asker should be told."""
    referent, node = "", finding.claim.node
    is_read_whole = finding.used_reader and node == inquiry.whole  # The reader was given every word.
    notes = unused_note(inquiry.reading.unused) if inquiry.reading and not is_read_whole else []
    for each, found in inquiry.findings.items():
        if isinstance(each, p.Count) and found.claim.kind == "uncounted" and found.source == PRIOR:
            notes.append(f"The program cannot count {plural(p.head_noun(each.objects) or '')}, so this is a guess.")
        elif isinstance(each, p.Exist) and (p.head_noun(each.objects),) in needs and found.result == "no":
            notes.append(f"No {things(each.objects)} was clearly seen; the answer supposes that there is one.")
    for each in node.walk() if node and not finding.is_ruled_out else ():
        is_named = isinstance(each, p.Unique) and p.head_noun(each)
        if isinstance(each, p.Unique) and is_named and Explanation(finding.run).referent_problem(each) == "ambiguous":
            referent = "ambiguous"
            notes.append(f"There are several {things(each, many=True)}; the answer weighs them all.")
    return referent, notes


def _failure_note(inquiry: Inquiry) -> list[str]:
    failure = inquiry.consultation and inquiry.consultation.failure
    return [f"The reader model was not asked. {failure}"] if failure else []


def _of_missing(inquiry: Inquiry, objects: p.Objects, presence: Finding) -> Answer:
    steps = (*trace_of(inquiry), missing_step(objects, presence))
    answer = stated(inquiry.question, inquiry.program, steps, _failure_note(inquiry))
    return replace(answer, answered_by=credited(presence.source), scores={}, referent="missing")


def _result(inquiry: Inquiry, claim: Claim, also: Sequence[str]) -> tuple[Finding, dict[str, float], list[Step]]:
    """The finding that decides the answer, each answer's probability, and the steps that follow all findings."""
    program = inquiry.program
    if isinstance(program, p.Truth):
        chance, steps = inquiry.chance(program), []
    elif program is None and inquiry.is_negated and claim.kind in TRUTHS:
        chance = inquiry.settle(None).chances["no"]
        steps = [logic_step("Not", "the opposite, as the question is negated", chance)]
    else:
        finding = inquiry.settle(program, also)
        return finding, dict(finding.chances), []
    chances = {"yes": chance, "no": 1 - chance} if chance > EVEN else {"no": 1 - chance, "yes": chance}
    return inquiry.deciding(program), chances, steps


def among_choices(answer: Answer, choices: Sequence[str], meant: dict[str, str], chances: dict[str, float]) -> Answer:
    """One more step, from the result to the likeliest choice."""
    scores = chances_of_choices(choices, meant, chances)
    chosen, confidence = next(iter(scores.items()))
    step = Step("Choice", "the likeliest of the choices", confidence, chosen, source=LOGIC)
    notes = answer.notes
    if sum(scores.values()) < EVEN:
        notes += (f"None of the choices seems right. Without them the answer is \u201c{answer.answer}\u201d.",)
    return replace(
        answer, answer=chosen, confidence=confidence, trace=(*answer.trace, step), scores=scores, notes=notes
    )


def conclude(inquiry: Inquiry, needs: Sequence[Needs], choices: Sequence[str], must_choose: bool = False) -> Answer:
    """With `must_choose` the answer is one of the choices, as a benchmark demands, even if none can be right."""
    claim = inquiry.claim(inquiry.program)
    meant = results_meant(choices, claim.kind, claim)
    if choices and not meant and not must_choose:
        raise unfit_choices(claim.kind)
    if not (choices and must_choose) and (missing := first_missing(inquiry, needs)):
        return _of_missing(inquiry, *missing)
    finding, chances, last_steps = _result(inquiry, claim, sorted(set(meant.values())))
    trace = [*trace_of(inquiry), *last_steps]
    referent, notes = _caveats(inquiry, finding, needs)
    scores = dict(islice(chances.items(), SHOWN_ANSWERS))
    result, confidence = next(iter(scores.items()))
    by, notes = credited(finding.source), [*notes, *_failure_note(inquiry)]
    answer = Answer(inquiry.question, inquiry.program, result, confidence, by, (*trace,), scores, referent, (*notes,))
    return among_choices(answer, choices, meant, chances) if choices else answer
