"""What the Photos page shows. The address holds all of it, so reloads, Back and restarts need no other memory.

The grid adds two parameters of its own: `at` for the position, and `photo` for the one that is open.
"""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote, urlencode

from nscl_nl.index import Scope
from nscl_nl.scene import Box

FIRST_DAY, LAST_DAY = date(1826, 1, 1), date(2100, 1, 1)  # the oldest photograph is from 1826
ORDERS = ("newest", "oldest")


def photo_id(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"[0-9]{1,15}", text) else None


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return min(max(date.fromisoformat(text), FIRST_DAY), LAST_DAY)
    return None


def box_in(text: str) -> Box | None:
    with suppress(ValueError):
        x1, y1, x2, y2 = map(float, text.split(","))
        return (x1, y1, x2, y2) if math.isfinite(x1 + y1 + x2 + y2) else None
    return None


def _escaped(folder: Path | str) -> str:
    """Bytes of a name that are not text are written as in an address."""
    return re.sub("[%\udc80-\udcff]", lambda found: quote(found[0], errors="surrogateescape"), str(folder))


@dataclass(frozen=True)
class View:
    query: str = ""
    scope: Scope = Scope()  # noqa: RUF009 (it is frozen)
    order: str = ""  # one of `ORDERS`; without one, the best match or the newest photo is first
    like: int | None = None  # the photo that the others should be like,
    box: Box | None = None  # or the part of it
    duplicates: bool = False
    unlimited: bool = False  # every photo is judged and every match listed, however long that takes

    @classmethod
    def read(cls, parameters: Mapping[str, str]) -> Self:
        """What cannot be understood is left out."""
        get = parameters.get
        folder = unquote(get("folder", ""), errors="surrogateescape").replace("\0", "")
        return cls(
            query=get("q", "").strip(),
            scope=Scope(
                Path(folder) if folder else None, _day(get("since", "")), _day(get("until", "")), get("place") or None
            ),
            order=get("order", "") if get("order") in ORDERS else "",
            like=photo_id(get("like")),
            box=box_in(get("box", "")),
            duplicates="duplicates" in parameters,
            unlimited="all" in parameters,
        )

    def parameters(self) -> dict[str, str]:
        values = {
            "q": self.query,
            "like": self.like,
            "box": self.box and ",".join(map(str, self.box)),
            "duplicates": int(self.duplicates),
            "folder": self.scope.folder and _escaped(self.scope.folder),
            "place": self.scope.place,
            "since": self.scope.since,
            "until": self.scope.until,
            "order": self.order,
            "all": int(self.unlimited),
        }
        return {name: str(value) for name, value in values.items() if value}

    @property
    def address(self) -> str:
        return f"/?{urlencode(self.parameters())}".removesuffix("?")

    @property
    def is_timeline(self) -> bool:
        return not (self.query or self.like or self.duplicates)
