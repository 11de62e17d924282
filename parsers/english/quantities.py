"""How many: "two", "at least 3", "between two and four"."""

from collections.abc import Sequence
from dataclasses import dataclass

from nscl_nl.errors import UserError
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language.program import MAX_NUMBER
from nscl_nl.parsers.tables import meanings, word_list


@dataclass(frozen=True)
class Quantity:
    least: int
    most: int | None
    stated: bool = True  # false for a bare "two" or "several", which people use more loosely than "exactly two"


SEVERAL = Quantity(2, None, stated=False)
MANY = Quantity(3, None)  # "hardly any people" denies this many, and so allows one or two


def _number(tokens: Sequence[str], at: int) -> tuple[int, int] | None:
    """The number that starts at `at`, and where it ends."""
    word, after = [*tokens[at : at + 2], "", ""][:2]
    if word.replace(",", "").isdecimal():
        return int(word.replace(",", "")), at + 1
    if word in word_list("tens"):
        tens, ones = 20 + 10 * word_list("tens")[word], word_list("number").get(after, 0)
        return (tens + ones, at + 2) if 0 < ones < 10 else (tens, at + 1)
    if after == "dozen" and word in ("a", "one"):
        return 12, at + 2
    value = {"single": 1, "dozen": 12}.get(word, word_list("number").get(word))
    return None if value is None else (value, at + 1)


def _match(pattern: str, tokens: Sequence[str], at: int) -> tuple[list[int], int] | None:
    numbers = []
    for part in pattern.split():
        if part == "N" and (number := _number(tokens, at)):
            numbers.append(number[0])
            at = number[1]
        elif tokens[at : at + 1] == [part]:
            at += 1
        else:
            return None
    return numbers, at


def measure_end(tokens: Sequence[str], at: int) -> int | None:
    """Where a number that describes one thing ends: "a two car garage", "12 inch pizza", "5 year old", "number 7"."""
    is_label = tokens[at] == "number"
    if not (found := _number(tokens, at + is_label)) or tokens[at] in ("single", "dozen", "a"):
        return None
    end = found[1]
    if is_label:
        return end
    unit, following = [*tokens[end : end + 2], "", ""][:2]
    if following == "old" and unit in word_list("unit"):
        return end + 2
    if at > 0 and tokens[at - 1] in ("a", "an") and found[0] < MAX_NUMBER:  # "A 1967 mustang" cannot be a count.
        return end + 1 if unit.isalpha() and lexicon.singular(unit) == unit else None
    return end + 1 if found[0] > 1 and following and unit in word_list("unit") else None


def read_quantity(tokens: list[str], at: int) -> tuple[Quantity, int] | None:
    """The longest quantity that starts at `at`, and where it ends."""
    if not any(_number(tokens, k) for k in range(at, min(at + 4, len(tokens)))):
        return None
    patterns = {**meanings("quantities"), "N": "bare"}
    matches = [(found, bound) for pattern, bound in patterns.items() if (found := _match(pattern, tokens, at))]
    if not matches:
        return None
    (numbers, end), bound = max(matches, key=lambda match: match[0][1])
    if max(numbers) >= MAX_NUMBER or (bound == "fewer than" and not numbers[0]):
        if bound == "bare":
            return None
        raise UserError(f"Cannot count to {' '.join(tokens[at:end])!r}; use a number from 1 to {MAX_NUMBER - 1}")
    number = numbers[0]
    bounds = {"at least": (number, None), "more than": (number + 1, None), "at most": (0, number)}
    least, most = {**bounds, "fewer than": (0, number - 1)}.get(bound, (min(numbers), max(numbers)))
    return Quantity(least, most, stated=bound != "bare"), end
