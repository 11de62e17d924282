"""The account of an answer. No step of it contradicts a later one: where sources differ, one step shows them all."""

from collections.abc import Iterator
from dataclasses import replace

from nscl_nl.answering.findings import MISSING, Finding
from nscl_nl.answering.inquiry import EVEN, Inquiry
from nscl_nl.answering.kinds import PRESENCE, is_visible_thing
from nscl_nl.answering.needs import can_be_missing
from nscl_nl.answering.sources import LOGIC, source_of
from nscl_nl.explanation import MEMBER, Explanation, Found, Step
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import in_words, one, things

FAINTEST_COUNTED = 0.02  # A box less likely than this is not shown, even where the count leaves room for it.


def _scene_steps(finding: Finding, node: p.Node) -> dict[p.Node, Step]:
    """The program's own steps that lead to `node`, and its own."""
    run = finding.run
    steps = Explanation(run).steps_by_node(node)
    return {each: replace(step, source=source_of(each, run.concepts, run.batch.labels)) for each, step in steps.items()}


def _asked(node: p.Program) -> str:
    match node:
        case p.Query(p.Unique(p.Related(p.Scene(), p.Inverse(relation), other)), "name") if relation != "having":
            return f"what the {things(other)} is {relation}"
        case p.Query(p.Unique(p.Related(p.Scene(), str(relation), other)), "name"):
            return f"what is {relation} the {things(other)}"
        case p.BelongTo(p.Unique(p.Scene()), objects):  # The subject is "it" or "they".
            return one(objects)
    return in_words(node)


def _own_step(finding: Finding, objects: tuple[Found, ...] = ()) -> Step:
    node, chances = finding.claim.node, finding.chances
    if node is None:
        operation, text = "Guess", "no program fits, so the usual answers and the look of the photo"
        if finding.used_reader:
            operation, text = "Reader", "no program fits, so the reader answered alone"
    else:
        operation, text = type(node).__name__, _asked(node)
    chance = chances["yes"] if set(chances) == {"yes", "no"} else finding.confidence
    return Step(operation, text, chance, finding.result, objects, finding.source, finding.opinions)


def _set_step(presence: Finding) -> Step:
    """What a question takes for granted, as the step that finds it."""
    assert isinstance(presence.claim.node, p.Exist)
    objects = presence.claim.node.objects
    step = _scene_steps(presence, objects)[objects]
    step = replace(step, probability=presence.chances["yes"], source=presence.source, opinions=presence.opinions)
    if presence.result == "no":
        return replace(step, result="0 found" if presence.is_missing else "unsure", objects=())
    if not presence.run.concepts.can_count(p.head_noun(objects) or "", presence.run.batch.labels):
        return replace(step, result="found")
    boxed = step.objects or Explanation(presence.run).likeliest(objects, 1, FAINTEST_COUNTED)
    return replace(step, result=f"{len(boxed)} found" if boxed else "found, with no box", objects=boxed)


def _counted(finding: Finding, node: p.Count) -> Iterator[tuple[p.Node, Step]]:
    """The set holds as many as were counted: its likeliest boxes, and perhaps more that the detector missed."""
    number, steps = int(finding.result), _scene_steps(finding, node.objects)
    if finding.claim.kind == "uncounted":
        return
    whole = steps.pop(node.objects, None)
    for each, step in steps.items():
        is_noun = each == p.every(p.head_noun(node.objects) or "thing")
        if (is_noun and len(step.objects) >= number) or (finding.scene_agrees and not is_noun):
            yield each, step
    if whole:
        boxed = Explanation(finding.run).likeliest(node.objects, number, FAINTEST_COUNTED)
        result = f"{number} found" + (f", {number - len(boxed)} with no box" if len(boxed) < number else "")
        yield node.objects, replace(whole, result=result, objects=boxed, source=finding.source, probability=None)


def _named(finding: Finding, subject: p.Unique) -> tuple[Found, ...]:
    """For "What is he holding?", the box of the thing that the answer names, if the scene has one."""
    noun = lexicon.singular(finding.result)
    if not is_visible_thing(noun):
        return ()
    return Explanation(finding.run).best_named(subject.objects, noun)


def _is_of_an_idea(node: p.Node, finding: Finding) -> bool:
    """A sport or an occasion is in the whole photo, so a box around it would explain nothing."""
    noun = p.head_noun(node)
    if not noun or finding.run.concepts.can_count(noun, finding.run.batch.labels):
        return False
    return not can_be_missing(noun, finding.claim.wording)


def _support(finding: Finding) -> Iterator[tuple[p.Node, Step]]:
    """The program's steps beneath a finding, but for those that other evidence overruled."""
    node = finding.claim.node
    if isinstance(node, p.Count):
        yield from _counted(finding, node)
    elif node is not None:
        subjects = [each for each in node.walk() if isinstance(each, p.Unique)]
        taken_for_granted = {each for subject in subjects for each in subject.walk()}
        # A set with no noun holds any region, sky included. Only the answer says which of them is meant.
        nameless = {each for each in taken_for_granted if not p.head_noun(each) and not isinstance(each, p.Union)}
        for each, step in _scene_steps(finding, node).items():
            if each in taken_for_granted:
                is_shown = bool(step.objects) and step.objects[0].score > MEMBER and each not in nameless
            else:
                is_shown = each != node and finding.scene_agrees
            if is_shown and not _is_of_an_idea(each, finding):
                yield each, step


def _evidence_boxes(finding: Finding) -> tuple[Found, ...]:
    node = finding.claim.node
    if isinstance(node, p.Choose | p.Query) and isinstance(node.object, p.Unique) and not p.head_noun(node.object):
        return _named(finding, node.object) if getattr(node, "attribute", "name") == "name" else ()
    if isinstance(node, p.Truth) and finding.result == "yes" and finding.scene_agrees:
        return Explanation(finding.run).evidence(node)[0]
    return ()


def trace_of(inquiry: Inquiry) -> list[Step]:
    steps: dict[p.Node | None, Step] = {}
    for node, finding in inquiry.findings.items():
        if finding.claim.kind in PRESENCE and isinstance(node, p.Exist):
            is_asked = node in inquiry.asked
            steps[node.objects] = _set_step(finding)
            if is_asked and finding.result == "no":
                steps[node.objects] = replace(steps[node.objects], result="0 found")
            if is_asked:
                steps[node] = replace(_own_step(finding), opinions=())
            continue
        if finding.is_ruled_out:
            steps[node] = replace(_own_step(finding), source=LOGIC)
            continue
        for each, step in _support(finding):
            is_counted_set = isinstance(node, p.Count) and each == node.objects
            # What the search concepts could not place has no box, whichever region the question's concepts favour.
            noun_step = steps.get(p.every(noun)) if (noun := p.head_noun(each)) else None
            is_unplaced = noun_step is not None and not noun_step.objects
            if is_counted_set or (each not in steps and not is_unplaced):
                steps[each] = step
        steps[node] = _own_step(finding, _evidence_boxes(finding))
    logic = (logic_step(type(truth).__name__, in_words(truth), chance) for truth, chance in inquiry.composed.items())
    return [*steps.values(), *logic]


def logic_step(operation: str, text: str, chance: float) -> Step:
    return Step(operation, text, chance, "yes" if chance > EVEN else "no", source=LOGIC)


def missing_step(objects: p.Objects, presence: Finding) -> Step:
    """That the asker took it for granted is evidence too, so this is only even odds at the threshold of `MISSING`."""
    absent, present = presence.chances["no"] * MISSING, presence.chances["yes"] * (1 - MISSING)
    chance = absent / (absent + present)
    return Step("Unique", f"the {things(objects)}", chance, f"no {things(objects)} found", source=LOGIC)
