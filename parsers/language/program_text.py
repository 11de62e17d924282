"""Programs typed by hand. The text form is Python's call syntax, read with `ast` and never evaluated."""

import ast
import re
import warnings
from dataclasses import fields
from difflib import get_close_matches

from nscl_nl.errors import UserError
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.language.program import OPERATIONS, Node, Program

MAX_PROGRAM_CHARACTERS = 20_000
MAX_DEPTH = 100


def looks_like_program(text: str) -> bool:
    """`Exist(...)` is a program, and so is the mistyped `Exists(Filter(...`; `Paris (2019)` and `Rex(dog)` are not."""
    start = re.match(r"\s*(\w+)\(\s*(\w+\()?", text)
    return bool(start and (start[1] in OPERATIONS or start[2]))


def check_length(text: str) -> None:
    """Refuse an empty or overlong sentence or program before any model loads."""
    if not looks_like_program(text):
        clean(text)
    elif len(text) > MAX_PROGRAM_CHARACTERS:
        raise UserError(f"The program has {len(text):,} characters; the limit is {MAX_PROGRAM_CHARACTERS:,}")


def read_program(text: str) -> Program:
    check_length(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise UserError(f"Cannot read the program: {getattr(error, 'msg', error)}") from None
    program = _build(tree.body, 0)
    if not isinstance(program, Program):
        raise UserError("A program must end in a truth, a count or a word; wrap a set in Exist(...) or Count(...)")
    return program


def _build(tree: ast.expr, depth: int) -> Node | str | int:
    if depth > MAX_DEPTH:
        raise UserError(f"The program is nested more than {MAX_DEPTH} deep")
    match tree:
        case ast.Constant(str() | int() as value):
            return value
        case ast.Call(ast.Name(name), arguments, []) if name in OPERATIONS:
            names = [field.name for field in fields(OPERATIONS[name])]
            if len(arguments) != len(names):
                raise UserError(f"Write {name}({', '.join(names)}); it was given {len(arguments)} arguments")
            return OPERATIONS[name](*(_build(argument, depth + 1) for argument in arguments))
        case ast.Call(ast.Name(name), _, []):
            close = get_close_matches(name, OPERATIONS, 1)
            raise UserError(f"There is no operation {name}" + (f"; did you mean {close[0]}?" if close else ""))
    raise UserError(f"Expected an operation, quoted text or a whole number at column {tree.col_offset + 1}")
