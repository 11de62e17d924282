"""The names of a photo's file and of its folders, below the indexed folder."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath

from nscl_nl.evidence import tags
from nscl_nl.evidence.labels import Field, LabelledSource, knows
from nscl_nl.evidence.source import PathSource, PhotoPath, Vocabulary
from nscl_nl.media.formats import RAW_SUFFIXES
from nscl_nl.parsers.language import claims
from nscl_nl.parsers.language.program import Fact
from nscl_nl.parsers.parser import FactRule, SenseKind
from nscl_nl.perception.settings import Perception

Paths = tuple[PurePosixPath, ...]


def _files(paths: Paths) -> Iterator[str]:
    return (name for path in paths for name in (path.name, path.stem))


def _folders(paths: Paths) -> Iterator[str]:
    """Each alone, and all together for a search such as "in the folder 2019/italy"."""
    return (name for path in paths for name in (*path.parent.parts, "/".join(path.parent.parts)) if name)


class Names(PathSource[PurePosixPath], LabelledSource[Paths]):
    name = "names"
    description = "names of files and folders"
    fields = (
        Field("file", claims.IN_FILE, SenseKind.LABEL, _files),
        Field("folder", claims.IN_FOLDER, SenseKind.COLLECTION, _folders),
    )

    def version(self, perception: Perception) -> str:
        return "1"

    def read(self, path: PhotoPath) -> bytes:
        return path.relative.as_posix().encode(errors="replace")

    def unpack_one(self, packed: bytes) -> PurePosixPath:
        return PurePosixPath(packed.decode())

    def flags(self, value: Paths) -> Iterable[Fact]:
        return [claims.RAW] if any(path.suffix.lower() in RAW_SUFFIXES for path in value) else []

    def flags_meant(self, claim: str) -> Collection[Fact]:
        return [claims.RAW] if claim == claims.RAW.claim else []

    def rules(self, vocabulary: Vocabulary) -> tuple[FactRule, ...]:
        """People call a folder an album and an album a folder, so one rule reads these and the tags."""
        from nscl_nl.parsers.english.file_facts import split_labels

        return (partial(split_labels, knows=partial(knows, vocabulary, (*self.fields, *tags.Tags.fields))),)
