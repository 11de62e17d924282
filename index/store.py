"""The record: each photo's layers, found by its content, with the library's settings and taught words."""

import json
import time
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nscl_nl.errors import UserError
from nscl_nl.evidence.sources import Packed, scene_of, with_dependants
from nscl_nl.index.database import Database
from nscl_nl.index.files import Files
from nscl_nl.index.schema import BLOCK_BITS, version_checksum
from nscl_nl.perception.settings import Perception
from nscl_nl.scene import PhotoScene, Profile

DETECTIONS = "detections"
_AMONG = "IN (SELECT value FROM json_each(?))"
_HAS_A_FILE = "EXISTS (SELECT 1 FROM files WHERE files.photo = photos.id)"


@dataclass(frozen=True)
class Version:
    """One way in which a source's layer has been made."""

    id: int
    source: str
    version: str
    profile: Profile | None  # for detections only

    @property
    def perception(self) -> Perception:
        """The detector that made a version of the detections."""
        return Perception(**json.loads(self.version.partition(" ")[2]))


class Store:
    """A photo's layout lists the ids of its layers' versions, so that one index finds the photos with work to do."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = Database(folder)
        self.files = Files(self.database)
        self._rows, self._column, self._write = self.database.rows, self.database.column, self.database.write
        self._parsed: dict[tuple[object, ...], Version] = {}

    # Settings and versions

    def setting(self, name: str) -> str | None:
        values = self._column("SELECT CAST(value AS BLOB) FROM settings WHERE name = ?", name)
        return values[0].decode(errors="replace") if values else None

    def set_setting(self, name: str, value: str) -> None:
        self._write("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def versions(self) -> dict[int, Version]:
        """By id. A damaged row is left out, so its layers count as not yet made."""
        query = "SELECT id, CAST(source AS BLOB), CAST(version AS BLOB), CAST(profile AS BLOB), checksum FROM versions"
        found = {}
        for row in self._rows(query + " ORDER BY id"):
            number, source, version, profile, checksum = row
            lacks_profile = source == DETECTIONS.encode() and not profile
            if lacks_profile or checksum != version_checksum(source, version, profile):
                continue
            if row not in self._parsed:
                parsed = Profile.from_json(profile) if profile else None
                self._parsed[row] = Version(number, source.decode(), version.decode(), parsed)
            found[number] = self._parsed[row]
        return found

    def version(self, source: str, version: str) -> Version | None:
        return {(each.source, each.version): each for each in self.versions().values()}.get((source, version))

    def add_version(self, source: str, version: str, profile: Profile | None = None) -> int:
        """Its id. A row that is there already keeps its id, and is mended if it was damaged."""
        row = source, version, profile.to_json() if profile else ""
        statement = """INSERT INTO versions VALUES (NULL, ?, ?, ?, ?)
            ON CONFLICT (source, version) DO UPDATE SET profile = excluded.profile, checksum = excluded.checksum"""
        self._write(statement, *row, version_checksum(*map(str.encode, row)))
        return self._column("SELECT id FROM versions WHERE source = ? AND version = ?", source, version)[0]

    def detector(self) -> Version | None:
        """The version of the detections that the library was last indexed with."""
        known = {str(each.id): each for each in self.versions().values() if each.source == DETECTIONS}
        return known.get(self.setting(DETECTIONS) or "") or next(reversed(known.values()), None)

    # Layouts

    def layouts(self) -> dict[str, dict[str, Version]]:
        """The layouts of the photos that are in some folder, each with its versions by source."""
        found: list[str] = []
        first = f"SELECT layout FROM photos WHERE layout {{}} ? AND {_HAS_A_FILE} ORDER BY layout LIMIT 1"
        while more := self._column(first.format(">" if found else ">="), found[-1] if found else ""):
            found += more
        versions = self.versions()
        return {layout: self._versions_in(layout, versions) for layout in found}

    @staticmethod
    def _versions_in(layout: str, versions: Mapping[int, Version]) -> dict[str, Version]:
        numbers = layout.split(",")
        return {each.source: each for each in versions.values() if str(each.id) in numbers}

    def with_layout(self, layout: str) -> list[int]:
        return self._column(f"SELECT id FROM photos WHERE layout = ? AND {_HAS_A_FILE} ORDER BY id", layout)

    def count_with_layout(self, layout: str) -> int:
        return self._column(f"SELECT count(*) FROM photos WHERE layout = ? AND {_HAS_A_FILE}", layout)[0]

    def versions_of(self, photo: int) -> dict[str, Version]:
        layouts = self._column("SELECT layout FROM photos WHERE id = ?", photo)
        return self._versions_in(layouts[0], self.versions()) if layouts else {}

    # Photos and their layers

    def photo_with(self, key: bytes) -> int | None:
        return next(iter(self._column("SELECT id FROM photos WHERE key = ?", key)), None)

    def add_photo(self, key: bytes, layers: Packed, version_ids: Mapping[str, int]) -> int:
        with self.database.transaction():
            photo = self._write("INSERT INTO photos VALUES (NULL, ?, '', 0)", key).lastrowid
            assert photo
            self._set_layers(photo, layers, version_ids, [])
        return photo

    def replace_layers(self, photo: int, layers: Packed, version_ids: Mapping[str, int]) -> None:
        """The layers that needed the old ones go with them."""
        with self.database.transaction():
            outdated = with_dependants(list(layers))
            kept = [each.id for name, each in self.versions_of(photo).items() if name not in outdated]
            self._write(f"DELETE FROM layers WHERE photo = ? AND version NOT {_AMONG}", photo, json.dumps(kept))
            self._set_layers(photo, layers, version_ids, kept)

    def _set_layers(self, photo: int, layers: Packed, version_ids: Mapping[str, int], kept: list[int]) -> None:
        rows = [(photo, version_ids[name], zlib.crc32(packed), packed) for name, packed in layers.items()]
        self.database.write_each("INSERT INTO layers VALUES (?, ?, ?, ?)", rows)
        self._set_layout(photo, ",".join(map(str, sorted(kept + [version_ids[name] for name in layers]))))

    def _set_layout(self, photo: int, layout: str) -> None:
        # Revisions follow the time, so that a record restored from a copy never repeats one that a shard has seen.
        self._write("UPDATE clock SET revision = max(revision + 1, ?)", time.time_ns())
        self._write("UPDATE photos SET layout = ?, revision = (SELECT revision FROM clock) WHERE id = ?", layout, photo)

    def mark_damaged(self, ids: Sequence[int]) -> None:
        """Have the next `nscl index` make these photos' layers again. A record that cannot be written is left."""
        for photo in self._column(f"SELECT id FROM photos WHERE layout != '' AND id {_AMONG}", json.dumps(ids)):
            with suppress(UserError), self.database.transaction():
                self._set_layout(photo, "")

    def layers(self, photo: int) -> Packed:
        names = {each.id: name for name, each in self.versions_of(photo).items()}
        rows = self._rows("SELECT version, packed FROM layers WHERE photo = ?", photo)
        return {names[version]: packed for version, packed in rows if version in names}

    def scenes(self, ids: Sequence[int], detector: Version) -> dict[int, PhotoScene]:
        """Of those of the photos that this detector saw last, in the order of their ids. Damaged ones are left out."""
        assert detector.profile
        names = {each.id: each.source for each in self.versions().values() if each.source != DETECTIONS}
        names[detector.id] = DETECTIONS
        stored: dict[int, Packed] = {photo: {} for photo in sorted(ids)}
        query = f"SELECT photo, version, packed FROM layers WHERE photo {_AMONG}"
        for photo, version, packed in self._rows(query, json.dumps(ids)):
            if version in names:
                stored[photo][names[version]] = packed
        keys = dict(self._rows(f"SELECT id, key FROM photos WHERE id {_AMONG}", json.dumps(ids)))
        scenes, damaged = {}, []
        for photo, layers in stored.items():
            if DETECTIONS in layers:
                try:
                    scenes[photo] = scene_of(layers, detector.profile, keys.get(photo, b""))
                except (KeyError, UserError):
                    damaged.append(photo)
        if damaged:
            self.mark_damaged(damaged)
        return scenes

    def damaged(self, first: int, last: int) -> list[int]:
        """The photos in a range of ids whose layers are not those that were written."""
        query = """SELECT id, layout, version, checksum, CAST(packed AS BLOB) FROM photos LEFT JOIN layers ON photo = id
            WHERE id BETWEEN ? AND ? ORDER BY id, version"""
        expected, sound = {}, dict[int, list[str]]()
        for photo, layout, version, checksum, packed in self.database.each_row(query, first, last):
            expected[photo] = layout
            if packed is not None and zlib.crc32(packed) == checksum:
                sound.setdefault(photo, []).append(str(version))
        return [photo for photo, layout in expected.items() if not layout or layout != ",".join(sound.get(photo, ()))]

    def discard(self, ids: Sequence[int] | None = None) -> list[int]:
        """Drop those of these photos, or of all, that are in no folder now. Returns their ids."""
        with self.database.transaction():
            homeless = self._column(f"SELECT id FROM photos WHERE NOT {_HAS_A_FILE}")
            homeless = homeless if ids is None else sorted(set(homeless).intersection(ids))
            self._write(f"DELETE FROM photos WHERE id {_AMONG}", json.dumps(homeless))
        return homeless

    def last_id(self) -> int:
        return self._column("SELECT coalesce(max(id), 0) FROM photos")[0]

    def counts(self) -> tuple[int, int]:
        """Photos that have a file, and deleted photos whose layers are kept."""
        kept, everything = self._rows(f"SELECT total({_HAS_A_FILE}), count(*) FROM photos")[0]
        return int(kept), everything - int(kept)

    def count_blank(self, source: str, most: int = -1) -> int:
        """In how many photos a source found nothing, counting no further than `most` if that is given."""
        numbers = [each.id for each in self.versions().values() if each.source == source]
        query = f"""SELECT 1 FROM layers WHERE packed = x'' AND version {_AMONG}
            AND EXISTS (SELECT 1 FROM files WHERE files.photo = layers.photo) LIMIT ?"""
        return self._column(f"SELECT count(*) FROM ({query})", json.dumps(numbers), most)[0]

    # Revisions, by which the search index learns what has changed

    def revision(self) -> int:
        """It rises whenever a layer is written."""
        return self._column("SELECT revision FROM clock")[0]

    def changed(self, first: int, last: int, since: int) -> list[tuple[int, int, str]]:
        """The id, revision and layout of each photo in a range of ids that was written after a revision."""
        blocks = json.dumps(list(range(first >> BLOCK_BITS, (last >> BLOCK_BITS) + 1)))
        query = f"""SELECT id, revision, layout FROM photos
            WHERE id >> {BLOCK_BITS} {_AMONG} AND revision > ? AND +id BETWEEN ? AND ?"""
        return sorted(self._rows(query, blocks, since, first, last))

    def key_since(self, photo: int, revision: int) -> bytes | None:
        """A photo's key, unless the record holds it only as it was before this revision."""
        return next(iter(self._column("SELECT key FROM photos WHERE id = ? AND revision >= ?", photo, revision)), None)

    # Taught words

    def words(self) -> dict[str, bytes]:
        return dict(self._rows("SELECT word, concept FROM words WHERE forgotten IS NULL ORDER BY word"))

    def set_word(self, word: str, concept: bytes) -> None:
        self._write("INSERT OR REPLACE INTO words (word, concept) VALUES (?, ?)", word, concept)

    def remove_word(self, word: str) -> bool:
        return self._write("DELETE FROM words WHERE word = ?", word).rowcount > 0
