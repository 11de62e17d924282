"""Why a search has no match, given which simpler programs have some."""

from datetime import date
from pathlib import Path

import made_up
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nscl_nl.index import Scope
from nscl_nl.index.diagnosis import MOST_COUNTED, Diagnosis, closest, diagnose, relaxed
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import in_words

DOG, BEACH, CAT = map(p.every, ("dog", "beach", "cat"))
A_DOG, ON_A_BEACH, IN_MAY = p.Exist(DOG), p.Exist(p.Related(DOG, "on", BEACH)), p.TakenInMonth(5)


def only_dogs(program, _scope):
    return 8 if program == A_DOG else 0


@pytest.mark.parametrize(
    ("program", "failure"),
    [
        (ON_A_BEACH, "none on a beach"),
        (p.Depicts("a dog on a beach", p.And(ON_A_BEACH, p.Exist(CAT))), "none on a beach"),
        (p.Exist(p.Filter(DOG, "green")), "none also matches \u201ca green dog\u201d"),
        (p.AtLeast(DOG, 3), f"none also matches \u201c{in_words(p.AtLeast(DOG, 3))}\u201d"),
        (p.And(p.Not(p.Exist(CAT)), A_DOG), "each also shows a cat"),
        (p.And(IN_MAY, A_DOG), f"none was {in_words(IN_MAY)}"),
    ],
    ids=["relation", "caption", "modifier", "count", "negation", "date"],
)
def test_the_part_that_fails_is_named(program, failure):
    assert diagnose(program, Scope(), only_dogs) == Diagnosis(
        f"8 photos match \u201ca dog\u201d, but {failure}.", A_DOG
    )


def test_a_missing_subject_is_named_unless_it_is_the_whole_search():
    assert diagnose(ON_A_BEACH, Scope(), lambda *_: 0).cause == "No photo matches even \u201ca dog\u201d."
    assert diagnose(A_DOG, Scope(), lambda *_: 0).cause is None


def test_the_filter_that_hides_the_matches_is_named():
    both = Scope(folder=Path("trips"), since=date(2020, 1, 1))
    by_date = diagnose(A_DOG, both, lambda _, scope: 0 if scope.since else 1)
    assert by_date.cause == "1 photo matches in trips, but none within the chosen dates."
    by_folder = diagnose(A_DOG, both, lambda _, scope: 0 if scope.folder else MOST_COUNTED)
    assert by_folder.cause == "50 or more photos match, but none in trips."


def test_a_long_program_takes_few_searches():
    program, searched = A_DOG, []
    for number in range(30):
        program = p.And(program, p.Exist(p.every(f"thing {number}")))
    assert "8 photos" in diagnose(program, Scope(), lambda *asked: searched.append(asked) or only_dogs(*asked)).cause
    assert len(searched) <= 6


@given(made_up.truths(made_up.sets(st.sampled_from(made_up.LABELS), st.just("on"), st.just("red"))))
def test_relaxing_any_program_ends_and_keeps_what_is_negated_whole(program):
    negations = {node for node in program.walk() if isinstance(node, p.Not)}
    while step := relaxed(program):
        assert len(str(step.node)) < len(str(program))
        program = step.node
        assert {node for node in program.walk() if isinstance(node, p.Not)} <= negations


def test_the_closest_photos_are_those_that_meet_the_rest_and_none_is_a_match(library):
    results, cause = closest(library, library.search("a cat in May 1999"), Scope(), top=3)
    assert (results.hits[0].path.name, any(hit.match for hit in results.hits)) == ("chelsea.png", False)
    assert cause.startswith("1 photo matches \u201ca cat\u201d, but none was taken")
