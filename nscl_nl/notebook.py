"""Results and answers as HTML that holds its own pictures, for Jupyter. All text is escaped."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nscl_nl.drawing import drawn, inline_jpeg, jpeg
from nscl_nl.errors import UserError

if TYPE_CHECKING:
    from nscl_nl.explanation import Arrow, Found, Step

MOST_TILES = 60  # A notebook's file holds every picture that it shows.
TILE_PIXELS, PICTURE_PIXELS = 220, 420
ROW = "display:flex;flex-wrap:wrap;gap:8px;align-items:flex-start"
NO_MATHS = "tex2jax_ignore mathjax_ignore"  # Jupyter would read what lies between two dollar signs as LaTeX.


class Tile(NamedTuple):
    photo: Path
    caption: str
    objects: Sequence["Found"]
    arrows: Sequence["Arrow"]


def _text(text: object) -> str:
    return escape(str(text)).encode(errors="replace").decode()


def picture(photo: Path, side: int, objects: Sequence["Found"] = (), arrows: Sequence["Arrow"] = ()) -> str:
    try:
        address = inline_jpeg(jpeg(drawn(photo, side, objects, arrows)))
    except UserError as error:
        return f"<p>{_text(error)}</p>"
    return f'<img alt="{_text(photo.name)}" src="{address}">'


def _page(title: str, notes: Iterable[str], row: str) -> str:
    said = "".join(f"<p><small>{_text(note)}</small></p>" for note in notes)
    return f'<div class="{NO_MATHS}"><p><b>{_text(title)}</b></p>{said}<div style="{ROW}">{row}</div></div>'


def grid(title: str, notes: Sequence[str], tiles: Sequence[Tile]) -> str:
    figures = (
        f'<figure style="margin:0;max-width:{TILE_PIXELS}px;overflow-wrap:anywhere" title="{_text(tile.photo)}">'
        f"{picture(tile.photo, TILE_PIXELS, tile.objects, tile.arrows)}"
        f"<figcaption><small>{_text(tile.caption)}</small></figcaption></figure>"
        for tile in tiles[:MOST_TILES]
    )
    if len(tiles) > MOST_TILES:
        notes = [*notes, f"These are the first {MOST_TILES} of {len(tiles):,}. Slice the results to see others."]
    return _page(title, notes, "".join(figures))


def step_list(steps: Iterable["Step"]) -> str:
    def item(step: "Step") -> str:
        chance = "" if step.probability is None else f" ({step.probability:.2f})"
        return f"<li>{_text(step.text)}: <b>{_text(step.result)}</b>{chance} <small>{_text(step.sources_line)}</small>"

    return f"<ol>{''.join(map(item, steps))}</ol>"


def trace(title: str, notes: Sequence[str], photo: Path | None, steps: Sequence["Step"]) -> str:
    """The steps, beside the photo with the boxes that they found."""
    objects = list({found.box: found for step in steps for found in step.objects}.values())
    return _page(title, notes, f"{picture(photo, PICTURE_PIXELS, objects) if photo else ''}{step_list(steps)}")
