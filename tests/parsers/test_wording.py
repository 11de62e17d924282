import pytest

from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import in_words


@pytest.mark.parametrize(
    ("holder", "held", "words"),
    [
        ("bowl", "orange", "a bowl of oranges"),
        ("plate", "food", "a plate of food"),
        ("statue", "horse", "a statue of a horse"),
        ("car", "man", "a car of a man"),
    ],
)
def test_what_a_container_holds_takes_no_article(holder, held, words):
    assert in_words(p.Exist(p.Related(p.every(holder), "of", p.every(held)))) == words
