from contextlib import suppress

import made_up
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nscl_nl.errors import UserError
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program, read_program
from nscl_nl.parsers.language.wording import in_words

words = st.text(min_size=1, max_size=8).filter(lambda text: text.strip() and text.isprintable())
sets = made_up.sets(words, words | st.builds(p.Inverse, words) | st.builds(p.Same, words), words)
programs = made_up.truths(sets) | st.builds(p.Count, sets) | st.builds(p.Query, st.builds(p.Unique, sets), words)


@given(programs)
def test_the_text_form_reads_back(program):
    assert looks_like_program(str(program))
    assert read_program(str(program)) == program
    assert in_words(program)


@given(programs, st.data())
def test_damaged_text_is_a_program_or_a_user_error(program, data):
    text = str(program)
    at = data.draw(st.integers(0, len(text)))
    damaged = text[:at] + data.draw(st.text(max_size=3)) + text[at + data.draw(st.integers(0, 5)) :]
    with suppress(UserError):
        assert isinstance(read_program(damaged), p.Program)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('Exists(Filter(Scene(), "dog"))', "did you mean Exist"),
        ('Filter(Scene(), "dog")', "must end in a truth"),
        ('Exist("dog")', "must be of type Objects"),
        ("Exactly(Scene())", r"Write Exactly\(objects, number\)"),
        ("Exactly(Scene(), True)", "must be of type int"),
        ('Taken("2019", "2020")', "YYYY-MM-DD"),
        ("Exist(__import__('os').getcwd())", "Expected an operation"),
        ("Not(" * 150 + "Exist(Scene())" + ")" * 150, "nested more than"),
        ("Not(" * 6000, "the limit is"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(UserError, match=cause):
        read_program(text)
