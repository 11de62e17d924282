"""What a run of indexing did."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

Progress = Callable[[int, int], None]  # files done, and files to do in all
OnStage = Callable[[str, int], None]  # the name of a pass that begins, and how many files it has, if they are counted


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


@dataclass
class IndexReport:
    indexed: int = 0  # photos that the detector ran on
    reused: int = 0  # photos whose detections were already stored
    filled: int = 0  # stored photos that gained other layers, with no run of the detector
    added: int = 0  # photo files at new paths, but for those that moved there
    moved: int = 0
    removed: int = 0
    offline: int = 0  # photo files that cannot be reached now, which stay in the library
    unfinished: int = 0  # photos that lack a layer, since no file of theirs could be read
    skipped: list[Skipped] = field(default_factory=list)
    unplugged: list[Path] = field(default_factory=list)  # the folders that hold the offline files
    unmatched: list[str] = field(default_factory=list)  # the patterns given to this run that exclude nothing

    def __str__(self) -> str:
        always = {"indexed": self.indexed, "already known": self.reused, "skipped": len(self.skipped)}
        if_any = {
            "added": self.added if self.added != self.indexed else 0,  # most often it only repeats that
            "brought up to date": self.filled,
            "moved": self.moved,
            "removed": self.removed,
            "offline": self.offline,
            "unfinished": self.unfinished,
        }
        counts = always | {name: count for name, count in if_any.items() if count}
        return ", ".join(f"{count:,} {name}" for name, count in counts.items())
