"""Which files of a folder speak of which photo. This goes by their names alone."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from nscl_nl.media.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES

SUPPLEMENT = ".supplemental-metadata"
SHORTEST_CUT = 46  # Takeout cuts a JSON file's name to 51 characters, of which ".json" is five.
# Google Photos marks an edited copy in its owner's language, and gives it no JSON of its own.
EDITED = ("edited", "effects", "smile", "mix", "bearbeitet", "bewerkt", "edytowane", "modificato", "modifié", "editado",
          "editada", "editat", "ha editado", "redigeret", "redigert", "redigerad", "muokattu", "upraveno", "upravené",
          "szerkesztett", "düzenlendi", "изменено", "измененный", "編集済み", "已修改", "已編輯", "수정됨")  # fmt: skip
ALBUM_FILES = ("metadata", "métadonnées", "metadaten", "metadatos", "metadati", "metadados", "metadane", "metadades",
               "metagegevens", "metadatat", "metatiedot", "metaadatok", "metadáta", "metadate", "meta veri",
               "метаданные", "метадані", "μεταδεδομένα", "メタデータ", "元数据", "中繼資料",
               "메타데이터")  # fmt: skip

_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_MEDIA_SUFFIXES = PHOTO_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES | {".mp"}


def _folded(name: str) -> str:
    """Archives and disks differ in case and in how they store accents."""
    return unicodedata.normalize("NFC", name).lower()


def _split(name: str) -> tuple[str, str]:
    stem, dot, suffix = name.rpartition(".")
    return (stem, dot + suffix) if dot else (name, "")


def _numbered(name: str) -> tuple[str, str]:
    """A name without the "(1)" that marks a duplicate, and that mark."""
    found = _NUMBERED.fullmatch(name)
    assert found
    return found[1], found[2] or ""


def _without_supplement(name: str) -> str:
    stem, suffix = _split(name)
    return stem if suffix and SUPPLEMENT.startswith(suffix) else name


def _unedited(stem: str) -> str:
    """The mark may itself be cut short, in a long name."""
    original, _, mark = stem.rpartition("-")
    is_cut = len(stem) >= SHORTEST_CUT and any(word.startswith(mark) for word in EDITED)
    return original if original and (mark in EDITED or is_cut) else stem


class _TakeoutFiles:
    def __init__(self, names: dict[str, str]) -> None:
        self.albums: list[str] = []
        self._by_name: dict[tuple[str, str], str] = {}  # by the photo's name, which may be cut, and its "(1)"
        self._by_stem: dict[tuple[str, str], str] = {}
        for folded, name in sorted(names.items()):
            stem, number = _numbered(folded.removesuffix(".json"))
            if stem in ALBUM_FILES:
                self.albums.append(name)
                continue
            photo = _without_supplement(stem)
            self._by_name[photo, number] = name
            if _split(photo)[1] in PHOTO_SUFFIXES:
                self._by_stem[_split(photo)[0], number] = name

    def _candidates(self, stem: str, suffix: str) -> Iterator[str | None]:
        """The best first. "a(1).jpg" has "a.jpg(1).json", unless "a(1)" is its own name."""
        for base, number in dict.fromkeys([(stem, ""), _numbered(stem)]):
            for original in dict.fromkeys([base, _unedited(base)]):
                whole = original + suffix
                yield self._by_name.get((whole, number))
                yield self._by_name.get((original, number))
                for length in range(len(whole) - 1, SHORTEST_CUT - 1, -1):
                    yield self._by_name.get((whole[:length], number))
                # An emoji counts as two characters.
                cut = whole.encode("utf-16-le", "surrogatepass")[: 2 * SHORTEST_CUT].decode("utf-16-le", "ignore")
                yield self._by_name.get((cut, number))
                if suffix not in PHOTO_SUFFIXES or original != base:  # a Live Photo's video, or a HEIC edited as JPEG
                    yield self._by_stem.get((original, number)) or self._by_stem.get((whole, number))

    def of(self, stem: str, suffix: str) -> list[str]:
        own = next(filter(None, self._candidates(stem, suffix)), None)
        return [own, *self.albums] if own else self.albums


def sidecars_in(names: Collection[str]) -> dict[str, list[str]]:
    """For each photo or video that has any: "a.jpg.xmp" and "a.xmp", then its Takeout JSON, then its album's."""
    xmp = {_folded(name): name for name in names if name[-4:].lower() == ".xmp"}
    json = {_folded(name): name for name in names if name[-5:].lower() == ".json"}
    if not xmp and not json:
        return {}
    takeout, found = _TakeoutFiles(json), {}
    for name in names:
        stem, suffix = _split(_folded(name))
        if suffix in _MEDIA_SUFFIXES:
            own = [xmp[key] for key in (f"{stem}{suffix}.xmp", f"{stem}.xmp") if key in xmp]
            if sidecars := [*own, *(takeout.of(stem, suffix) if json else [])]:
                found[name] = sidecars
    return found
