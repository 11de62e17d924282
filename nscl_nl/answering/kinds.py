"""Kinds of question, told from their programs. The kind decides how far a program is trusted against the prior."""

from nscl_nl.concepts.features import Features
from nscl_nl.concepts.geometry import EXACT, PLACES
from nscl_nl.concepts.terms import nouns_of
from nscl_nl.executor import ANYWHERE
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p

QUESTION_KINDS = Features("no_program", "yes_or_no", "count", "either", "colour", "name", "whole_photo", "existence")


def asks_existence(program: p.Program | None) -> bool:
    """Such a question takes nothing for granted about the photo, so it is a search of that one photo."""
    return isinstance(program, p.Truth) and not any(isinstance(node, p.Unique) for node in program.walk())


def checks_place_or_colour(program: p.Program | None) -> bool:
    """Whether a truth asks only where detected things are, or of what colour.

    People mostly ask such questions of things that they are true of, so a prior would say yes to any of them.
    """
    if not isinstance(program, p.Truth) or not all(lexicon.noun_entry(noun).link for noun in nouns_of(program)):
        return False
    checked = []
    for node in program.walk():
        match node:
            case p.Filter(objects, word) if objects != p.Scene():
                checked.append(word in PLACES or lexicon.is_colour(word.split()[-1]))
            case p.Related(_, relation):
                checked.append(relation in EXACT and relation not in ANYWHERE)
            case p.Photo():
                return False
    return bool(checked) and all(checked)


def kind_of(program: p.Program | None) -> str:
    """One of `QUESTION_KINDS`."""
    match program:
        case p.Truth():
            return "existence" if asks_existence(program) else "yes_or_no"
        case p.Count():
            return "count"
        case p.Choose():
            return "either"
        case p.Query(_, attribute):
            return "colour" if attribute == "colour" else "name"
        case p.QueryPhoto():
            return "whole_photo"
    return "no_program"
