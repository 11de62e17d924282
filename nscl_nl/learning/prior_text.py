"""The file of `--prior-text`: questions and their answers, with no photos."""

from pathlib import Path

from nscl_nl.answering.candidates import normalised
from nscl_nl.errors import UserError
from nscl_nl.textfiles import numbered_lines


def _unquoted(cell: str) -> str:
    """Spreadsheets put quotes around a cell, and double those inside it. A question may also just begin with one."""
    cell = cell.strip()
    if len(cell) > 1 and cell.startswith('"') and cell.endswith('"'):
        return cell[1:-1].replace('""', '"').strip()
    return cell


def read_prior_text(path: Path) -> list[tuple[str, str]]:
    """Each line's question and normalised answer. The first line may be the two columns' titles."""
    pairs: list[tuple[str, str]] = []
    for number, line in numbered_lines(path):
        cells = [_unquoted(cell) for cell in line.split("\t")]
        if not any(cells):
            continue
        expected = f"{path}, line {number}: expected a question, a tab and its answer"
        if len(cells) > 2:
            raise UserError(f"{expected}, but there are {len(cells)} columns; remove the others")
        if len(cells) < 2 or not all(cells):
            raise UserError(expected)
        question, answer = cells
        titles = [cell.lower().removesuffix("s") for cell in cells]
        if titles == ["answer", "question"] or (answer.endswith("?") and answer != "?" and "?" not in question):
            raise UserError(f"{expected}, but the answer seems to come first; swap the columns")
        if titles != ["question", "answer"]:
            pairs.append((question, normalised(answer)))
    if not pairs:
        raise UserError(f"{path} holds no questions")
    return pairs
