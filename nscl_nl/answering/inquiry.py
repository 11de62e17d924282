"""One question put to one photo: it settles the steps that need evidence, and composes their results."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from nscl_nl.answering.consulting import Consultation
from nscl_nl.answering.evidence import Claim, Evidence
from nscl_nl.answering.findings import Finding, as_executed, ruled_out, weighed
from nscl_nl.answering.kinds import PRESENCE, is_geometry, is_visible_thing, kind_of, presence_kind
from nscl_nl.answering.needs import checked_needs
from nscl_nl.answering.weights import AnsweringWeights
from nscl_nl.answering.who import with_tagged_names, without_name
from nscl_nl.batch import Batch
from nscl_nl.concepts.taught import Taught
from nscl_nl.parsers.english.question_forms import affirmative, has_denial
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program
from nscl_nl.parsers.language.wording import ProperName, in_words, one, things
from nscl_nl.parsers.parser import Reading

# The reader is slow, so it is asked only about a step that the scene leaves less sure than this. On held-out questions
# it still corrects the embeddings up to the second value, while the detector's boxes need it less.
ASK_READER_BELOW = {"boxes": 0.7, "embeddings": 0.9}
BY_BOXES = ("detected_noun", "plain_check", "count")
SURELY_UNDETECTED = 0.95  # One of the detector's classes is absent without the reader's word from this probability.
EVEN = 0.5
JUST_OVER_EVEN = 0.501
ASKS_WHAT_IT_IS = re.compile(r"\W*(?:is|are) (?:this|that|it|these|those|they)\b", re.IGNORECASE)


def presence_claim(noun: str, concepts_for: Callable[[p.Program | None], Taught], labels: Sequence[str]) -> Claim:
    node = p.Exist(p.every(noun))
    wording = f"Is there {one(node.objects)} in this photo?"
    return Claim(node, wording, presence_kind(noun, labels), concepts_for(node))


def _without_wording(truth: p.Truth) -> p.Truth:
    """A `Depicts` around several claims gives way to them, so that each is settled alone."""
    is_composed = isinstance(truth, p.Depicts) and isinstance(truth.truth, p.And | p.Or | p.Not | p.Tally)
    return truth.truth if isinstance(truth, p.Depicts) and is_composed else truth


def _is_about_all(truth: p.Truth) -> bool:
    """As "Are all the cars red?" is read. Its parts hold a denial that the question does not, so it is one step."""
    match truth:
        case p.And(p.Exist(subjects), p.Not(p.Exist(p.Exclude(others)))):
            return subjects == others
    return False


def _holds(node: p.Tally | p.Comparison, first: int, second: int) -> bool:
    if isinstance(node, p.AtLeast | p.AtMost):
        return first >= second if isinstance(node, p.AtLeast) else first <= second
    if isinstance(node, p.CGreaterThan | p.CLessThan):
        return first > second if isinstance(node, p.CGreaterThan) else first < second
    return first == second


class Inquiry:
    """`findings` and `composed` hold each step's result, in the order in which they were reached."""

    def __init__(
        self,
        weights: AnsweringWeights,
        concepts_for: Callable[[p.Program | None], Taught],
        batch: Batch,
        question: str,
        reading: Reading | None,
        consultation: Consultation | None,
    ) -> None:
        self.weights, self.concepts_for, self.batch = weights, concepts_for, batch
        self.question, self.reading, self.consultation = question, reading, consultation
        self.program = with_tagged_names(reading.program, concepts_for(None)) if reading else None
        self.is_typed_program = looks_like_program(question)
        self.wording, self.is_negated = question, False
        if not self.is_typed_program:
            asked = affirmative(question)
            self.wording, self.is_negated = asked.text, asked.was_negated
        # The part of the program that the affirmative question, as typed, asks for.
        self.whole = self.program.truth if self.is_negated and isinstance(self.program, p.Not) else self.program
        self.findings: dict[p.Node | None, Finding] = {}
        self.asked: set[p.Node | None] = set()  # The program's own steps. Other findings only check for a thing.
        self.composed: dict[p.Truth, float] = {}

    def _wording_of(self, node: p.Program) -> str:
        match node:
            case p.Count(objects):
                return f"How many {things(objects, many=True)} are there?"
            case p.Exist(objects) | p.Depicts(_, p.Exist(objects)):
                return f"Is there {one(objects)} in this photo?"
        return f"Is this true: {in_words(node)}?"

    def claim(self, node: p.Program | None) -> Claim:
        labels, is_whole = self.batch.labels, node == self.whole
        has_unused_words = bool(is_whole and self.reading and self.reading.unused)
        match node:
            case p.Exist(p.Filter(p.Scene(), noun)) if is_visible_thing(noun) and not has_unused_words:
                if not (is_whole and ASKS_WHAT_IT_IS.match(self.wording)):
                    return presence_claim(noun, self.concepts_for, labels)
        wording = self._wording_of(node) if node and not is_whole else self.wording
        concepts = self.concepts_for(node)
        anonymous = without_name(wording, node, concepts, self.batch) if node and is_whole else None
        kind = kind_of(node, wording, labels)
        return Claim(node, anonymous or wording, kind, concepts, has_unused_words, bool(anonymous))

    def is_for_the_program_alone(self, claim: Claim) -> bool:
        """Neither the prior nor the reader knows a typed program, a library's own words, or a photo's metadata."""
        if claim.node is None:
            return False
        assert isinstance(claim.concepts, Taught)
        is_private = claim.concepts.is_needed_for(claim.node, self.batch) or bool(p.facts_in(claim.node))
        is_private = is_private and not claim.is_anonymous
        return self.is_typed_program or is_private or (is_geometry(claim.node) and not claim.has_unused_words)

    def _needs_reader(self, finding: Finding) -> bool:
        claim = finding.claim
        if has_denial(claim.wording):  # It would answer as if the "not" were not there.
            return False
        if claim.has_unused_words:
            return True
        if claim.kind == "open_noun" and finding.result == "yes":  # Most questions check one, so this must be quick.
            return finding.confidence < ASK_READER_BELOW["boxes"]
        if claim.kind in PRESENCE and finding.result == "no":  # Only the detector is seldom wrong about an absence.
            return claim.kind == "open_noun" or finding.confidence < SURELY_UNDETECTED
        return finding.confidence < ASK_READER_BELOW["boxes" if claim.kind in BY_BOXES else "embeddings"]

    def _absence(self, claim: Claim) -> Finding | None:
        """The finding that there is no dog at all, for "Is there a sleeping dog?" or "How many dogs are asleep?"."""
        if claim.kind not in ("existence", "uncounted", "described_count") or claim.node is None:
            return None
        for noun, *alternatives in checked_needs(claim.node, self.question, self.batch.labels):
            if not alternatives and claim.node != p.Exist(p.every(noun)) and self.presence(noun).is_missing:
                return self.presence(noun)
        return None

    def _settled(self, claim: Claim, also: Sequence[str]) -> Finding:
        if claim.node is None and self.consultation and (read := self.consultation(claim, also)):
            return weighed(Evidence(self.weights, self.batch, claim, also, read))
        evidence = Evidence(self.weights, self.batch, claim, also)
        if self.is_for_the_program_alone(claim):
            # The prior still knows which words could answer "What is Rex holding?".
            return weighed(evidence) if claim.is_open and not self.is_typed_program else as_executed(evidence)
        if absence := self._absence(claim):
            return ruled_out(claim, absence, evidence.candidates)
        finding = weighed(evidence)
        if self.consultation and self._needs_reader(finding) and (read := self.consultation(claim, also)):
            return weighed(Evidence(self.weights, self.batch, claim, also, read))
        return finding

    def settle(self, node: p.Program | None, also: Sequence[str] = ()) -> Finding:
        """`also` are results to weigh besides our own."""
        self.asked.add(node)
        if node not in self.findings:
            self.findings[node] = self._settled(self.claim(node), also)
        return self.findings[node]

    def presence(self, noun: str) -> Finding:
        """Whether a thing is there, exactly as "Is there a ...?" is answered."""
        if isinstance(noun, ProperName):
            return self.settle(with_tagged_names(p.Exist(p.every(noun)), self.concepts_for(None)))
        claim = presence_claim(noun, self.concepts_for, self.batch.labels)
        if claim.node not in self.findings:
            self.findings[claim.node] = self._settled(claim, ())
        return self.findings[claim.node]

    def _compared(self, node: p.Tally | p.Comparison) -> float:
        """The likeliest counts decide, so that the result follows from the steps before it."""
        first, *others = (self.settle(part).chances for part in self.parts(node))
        second = {str(node.number): 1.0} if isinstance(node, p.Tally) else others[0]
        chance = sum(first[a] * second[b] for a, b in product(first, second) if _holds(node, int(a), int(b)))
        if _holds(node, int(next(iter(first))), int(next(iter(second)))):
            return min(max(chance, JUST_OVER_EVEN), 1)
        return min(chance, 1 - JUST_OVER_EVEN)

    def parts(self, truth: p.Truth) -> Iterator[p.Program]:
        """The steps that a composed truth is made of. There are none for one that evidence settles."""
        match truth:
            case p.And() | p.Or() | p.Not() if not _is_about_all(truth):
                yield from map(_without_wording, truth.arguments)
            case p.Tally(objects):
                yield p.Count(objects)
            case p.Comparison(first, second):
                yield from (first, second)

    def chance(self, truth: p.Truth) -> float:
        """`And` and `Or` take the lesser and the greater, so that two steps of "yes" never make a "no"."""
        truth = _without_wording(truth)
        if self.is_typed_program or not (parts := list(self.parts(truth))):
            return self.settle(truth).chances["yes"]
        if isinstance(truth, p.Tally | p.Comparison):
            chance = self._compared(truth)
        else:
            chances = [self.chance(part) for part in parts if isinstance(part, p.Truth)]
            chance = 1 - chances[0] if isinstance(truth, p.Not) else (min if isinstance(truth, p.And) else max)(chances)
        self.composed[truth] = chance
        return chance

    def deciding(self, node: p.Program | None) -> Finding:
        """The finding that a result hangs on: of several, the least sure that could not be otherwise."""
        node = _without_wording(node) if isinstance(node, p.Truth) else node
        if not isinstance(node, p.Truth) or node not in self.composed:
            return self.findings[node]
        parts = list(self.parts(node))
        if isinstance(node, p.And | p.Or):
            parts = [part for part in parts if isinstance(part, p.Truth) and self.chance(part) == self.composed[node]]
        return min(map(self.deciding, parts), key=lambda finding: finding.confidence)
