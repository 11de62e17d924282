"""The choices that an asker gives: which of them could answer a step, and the step that picks one."""

import re
from collections.abc import Mapping, Sequence

from nscl_nl.answering.candidates import fixed_options, names_a_colour, normalised
from nscl_nl.answering.evidence import Claim
from nscl_nl.answering.kinds import COUNTS, TRUTHS
from nscl_nl.answering.results import is_number, option_meant
from nscl_nl.errors import UserError
from nscl_nl.parsers.cleaning import MAX_CHARACTERS

MAX_CHOICES = 100
# The odds, before the photo is seen, that an answer of our own is right and the list lacks it. They are low because
# a choice may say the same in other words.
UNLISTED_ODDS = 0.005


def check_choices(choices: Sequence[str]) -> None:
    if len(choices) > MAX_CHOICES or not all(choice.strip() and len(choice) <= MAX_CHARACTERS for choice in choices):
        raise UserError(f"Give at most {MAX_CHOICES} choices, each of 1 to {MAX_CHARACTERS} characters")
    if len(as_typed(choices)) == 1:
        raise UserError("Give at least two different choices, or none")


def as_typed(choices: Sequence[str]) -> dict[str, str]:
    """Each choice under its normalised form. Which of two equal ones stays does not depend on their order."""
    return {normalised(choice): choice for choice in sorted(choices)}


def _result_meant(choice: str, kind: str, options: Sequence[str]) -> str | None:
    first_word = normalised(choice.replace(",", " ").split()[0]) if choice.strip(", ") else ""
    if kind in TRUTHS:  # "No, it is not"
        return first_word if first_word in ("yes", "no") and (choice == first_word or "," in choice) else None
    if kind in COUNTS:  # "two dogs"
        return "0" if first_word in ("none", "no") and choice != "no" else first_word if is_number(first_word) else None
    if options:
        return option_meant(choice, options)
    return None if choice in ("yes", "no") else re.sub("^(?:an?|the) ", "", choice)


def results_meant(choices: Sequence[str], kind: str, claim: Claim | None = None) -> dict[str, str]:
    """Each choice that could answer a step of this kind, as typed, with the result that it stands for."""
    options = fixed_options(claim.node, claim.wording) if claim else []
    meant = {typed: _result_meant(choice, kind, options) for choice, typed in as_typed(choices).items()}
    if kind == "colour" and not options and not any(map(names_a_colour, as_typed(choices))):
        return {}
    return {typed: result for typed, result in meant.items() if result}


def unfit_choices(kind: str) -> UserError:
    wanted = "yes or no" if kind in TRUTHS else "a number" if kind in COUNTS else "more than yes or no"
    wanted = {"colour": "a colour", "either": "one of its own options"}.get(kind, wanted)
    return UserError(f"None of the choices can answer this question, which asks for {wanted}")


def chances_of_choices(
    choices: Sequence[str], meant: Mapping[str, str], chances: Mapping[str, float]
) -> dict[str, float]:
    """The probability of each choice, likeliest first. They sum to less than 1 if the answer seems to be missing."""
    listed = {typed: chances.get(meant.get(typed, ""), 0) for typed in as_typed(choices).values()}
    total = sum(listed.values()) + UNLISTED_ODDS * max(1 - sum(listed.values()), 0)
    order = sorted(listed, key=lambda typed: (-listed[typed], typed not in meant, typed))
    return {typed: listed[typed] / total for typed in order}
