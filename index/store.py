"""The record: each photo's layers, found by its content, with the library's settings and taught words."""

import hashlib
import json
import time
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nscl_nl.errors import UserError
from nscl_nl.evidence import videos
from nscl_nl.evidence.sources import Packed, in_search_index, scene_of, source_named, wanted_versions, with_dependants
from nscl_nl.index.database import Database
from nscl_nl.index.files import Files
from nscl_nl.index.schema import BLOCK_BITS, version_checksum
from nscl_nl.index.word_store import WordStore
from nscl_nl.perception.settings import Perception
from nscl_nl.scene import PhotoScene, Profile

DETECTIONS = "detections"
SWITCHED_OFF = "switched off"
_AMONG = "IN (SELECT value FROM json_each(?))"
_ITEM = "coalesce(video, id)"  # a photo's own id, or that of a video's first frame
HAS_A_FILE = "EXISTS (SELECT 1 FROM files WHERE files.photo = coalesce(photos.video, photos.id))"


def storable_term(term: str) -> str:
    """SQLite takes only valid text with no zero in it, which a file's name or a tag need not be."""
    return term.encode(errors="replace").decode().replace("\0", " ")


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
    """A photo's layout lists the ids of its layers' versions, so that one index finds the photos with work to do.

    Each sampled frame of a video is stored as a photo. The first has the video's key and files, and the others name it.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = Database(folder)
        self.files, self.words = Files(self.database), WordStore(self.database)
        self._rows, self._column, self._write = self.database.rows, self.database.column, self.database.write
        self._parsed: dict[tuple[object, ...], Version] = {}

    # Settings and versions

    def setting(self, name: str) -> str | None:
        values = self._column("SELECT CAST(value AS BLOB) FROM settings WHERE name = ?", name)
        return values[0].decode(errors="replace") if values else None

    def set_setting(self, name: str, value: str) -> None:
        self._write("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def switched_off(self) -> list[str]:
        """The sources that the user does not want in this library."""
        return (self.setting(SWITCHED_OFF) or "").split() if self.database.exists else []

    def wanted_versions(self, perception: Perception) -> dict[str, str]:
        off = self.switched_off()
        return {name: version for name, version in wanted_versions(perception).items() if name not in off}

    def switch(self, source: str, on: bool) -> None:
        """Switching off erases the source's layers. It is for a source that the search index does not read."""
        with self.database.transaction():
            others = [name for name in self.switched_off() if name != source]
            self.set_setting(SWITCHED_OFF, " ".join(others if on else [*others, source]))
            for number in () if on else self._column("SELECT id FROM versions WHERE source = ?", source):
                self._write("DELETE FROM layers WHERE version = ?", number)
                self._write("DELETE FROM terms WHERE source = ?", source)
                self._write(
                    "UPDATE photos SET layout = trim(replace(',' || layout || ',', ?, ','), ',')", f",{number},"
                )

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
        first = f"SELECT layout FROM photos WHERE layout {{}} ? AND {HAS_A_FILE} ORDER BY layout LIMIT 1"
        while more := self._column(first.format(">" if found else ">="), found[-1] if found else ""):
            found += more
        versions = self.versions()
        return {layout: self._versions_in(layout, versions) for layout in found}

    @staticmethod
    def _versions_in(layout: str, versions: Mapping[int, Version]) -> dict[str, Version]:
        numbers = layout.split(",")
        return {each.source: each for each in versions.values() if str(each.id) in numbers}

    def with_layout(self, layout: str) -> list[int]:
        return self._column(f"SELECT id FROM photos WHERE layout = ? AND {HAS_A_FILE} ORDER BY id", layout)

    def count_with_layout(self, layout: str) -> int:
        query = f"SELECT count(DISTINCT {_ITEM}) FROM photos WHERE layout = ? AND {HAS_A_FILE}"
        return self._column(query, layout)[0]

    def versions_of(self, photo: int) -> dict[str, Version]:
        layouts = self._column("SELECT layout FROM photos WHERE id = ?", photo)
        return self._versions_in(layouts[0], self.versions()) if layouts else {}

    def is_sound(self, photo: int) -> bool:
        """Whether a photo is not marked as damaged, and the version of each of its layers is known."""
        (layout,) = self._column("SELECT layout FROM photos WHERE id = ?", photo)
        return len(layout.split(",")) == len(self._versions_in(layout, self.versions()))

    # Photos and their layers

    def photo_with(self, key: bytes) -> int | None:
        return next(iter(self._column("SELECT id FROM photos WHERE key = ?", key)), None)

    def add_photo(self, key: bytes, layers: Packed, version_ids: Mapping[str, int]) -> int:
        with self.database.transaction():
            photo = self._write("INSERT INTO photos VALUES (NULL, ?, '', 0, NULL, NULL)", key).lastrowid
            assert photo
            self._set_layout(photo, self._add_layers(photo, layers, version_ids, []))
        return photo

    def add_video(self, key: bytes, frames: Mapping[float, Packed], version_ids: Mapping[str, int]) -> int:
        """`frames` are by their moments."""
        first = None
        with self.database.transaction():
            for moment, layers in frames.items():
                own_key = hashlib.sha256(key + videos.pack(moment)).digest() if first else key
                frame = self.add_photo(own_key, layers, version_ids)
                self._write("UPDATE photos SET video = ?, moment = ? WHERE id = ?", first, moment, frame)
                first = first or frame
            assert first
            self._add_terms(first, videos.NAME, [videos.TERM])
        return first

    def frames(self, photo: int) -> dict[int, float | None]:
        """The moment of each frame of the video that this one belongs to, in order. A still is its own only frame."""
        query = f"""WITH item AS (SELECT {_ITEM} AS first FROM photos WHERE id = ?)
            SELECT id, moment FROM photos, item WHERE id = first OR video = first ORDER BY id"""
        return dict(self._rows(query, photo))

    def items(self, ids: Sequence[int]) -> dict[int, int]:
        """For each of these that is still in a folder, the photo or video that it is listed as."""
        query = f"SELECT id, {_ITEM} FROM photos WHERE id {_AMONG} AND {HAS_A_FILE}"
        return dict(self._rows(query, json.dumps(ids)))

    def frames_in(self, folder: Path | None) -> list[int]:
        """The photos in a folder, with every frame of its videos."""
        photos = self.files.photos_in(folder)
        later = self._rows("SELECT id, video FROM photos WHERE video IS NOT NULL")
        inside = set(photos) if later else set()
        return photos + [frame for frame, video in later if video in inside]

    def replace_layers(self, photo: int, layers: Packed, version_ids: Mapping[str, int]) -> None:
        """The layers that needed the old ones go with them."""
        with self.database.transaction():
            outdated, before = with_dependants(list(layers)), self.layers(photo)
            kept = {name: each.id for name, each in self.versions_of(photo).items() if name not in outdated}
            self._write(f"DELETE FROM layers WHERE photo = ? AND version NOT {_AMONG}", photo, f"{[*kept.values()]}")
            self._write(f"DELETE FROM terms WHERE photo = ? AND +source {_AMONG}", photo, json.dumps(outdated))
            layout = self._add_layers(photo, layers, version_ids, [*kept.values()])
            differs = (before.get(name) != layers.get(name) for name in in_search_index() if name not in kept)
            if DETECTIONS in layers or any(differs):
                self._set_layout(photo, layout)
            else:  # a new name or tag gives the search index nothing to do
                self._write("UPDATE photos SET layout = ? WHERE id = ?", layout, photo)

    def _add_layers(self, photo: int, layers: Packed, version_ids: Mapping[str, int], kept: list[int]) -> str:
        """Returns the photo's new layout."""
        rows = [(photo, version_ids[name], zlib.crc32(packed), packed) for name, packed in layers.items()]
        self.database.write_each("INSERT INTO layers VALUES (?, ?, ?, ?)", rows)
        for name, packed in layers.items():
            source = source_named(name)
            self._add_terms(photo, name, source.terms(source.unpack(packed)))
        return ",".join(map(str, sorted(kept + [version_ids[name] for name in layers])))

    def _add_terms(self, photo: int, source: str, terms: Iterable[str]) -> None:
        if rows := [(source, storable_term(term), photo) for term in terms if term]:
            self.database.write_each("INSERT OR IGNORE INTO terms VALUES (?, ?, ?)", rows)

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

    def layer_of_each(self, source: str, ids: Sequence[int]) -> dict[int, bytes]:
        query = f"""SELECT photo, packed FROM layers
            WHERE photo {_AMONG} AND version IN (SELECT id FROM versions WHERE source = ?)"""
        return dict(self._rows(query, json.dumps(ids), source))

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
        keys = {}
        query = f"""SELECT frame.id, item.key, frame.moment FROM photos AS frame
            CROSS JOIN photos AS item ON item.id = coalesce(frame.video, frame.id) WHERE frame.id {_AMONG}"""
        for photo, key, moment in self._rows(query, json.dumps(ids)):
            keys[photo] = key
            if moment is not None:
                stored[photo][videos.NAME] = videos.pack(moment)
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

    def discard(self, ids: Sequence[int] | None = None) -> dict[int, int]:
        """Drop those of these photos, or of all, that are in no folder now. Returns them as `items` would."""
        with self.database.transaction():
            homeless = self._rows(f"SELECT id, {_ITEM} FROM photos WHERE NOT {HAS_A_FILE}")
            named = set(ids or ())
            going = {frame: item for frame, item in homeless if ids is None or item in named}
            self._write(f"DELETE FROM photos WHERE id {_AMONG}", json.dumps([*going]))
        return going

    def last_id(self) -> int:
        return self._column("SELECT coalesce(max(id), 0) FROM photos")[0]

    def counts(self) -> tuple[int, int]:
        """Photos that have a file, and deleted photos whose layers are kept."""
        kept, everything = self._rows(f"SELECT total({HAS_A_FILE}), count(*) FROM photos WHERE video IS NULL")[0]
        return int(kept), everything - int(kept)

    def count_blank(self, source: str, most: int = -1) -> int:
        """In how many photos a source found nothing, counting no further than `most` if that is given."""
        numbers = [each.id for each in self.versions().values() if each.source == source]
        query = f"""SELECT 1 FROM layers WHERE packed = x'' AND version {_AMONG}
            AND EXISTS (SELECT 1 FROM files WHERE files.photo = layers.photo) LIMIT ?"""
        return self._column(f"SELECT count(*) FROM ({query})", json.dumps(numbers), most)[0]

    # Revisions, by which the search index learns what has changed

    def revision(self) -> int:
        """It rises whenever a layer that the search index reads has changed."""
        return self._column("SELECT revision FROM clock")[0]

    def changed(self, first: int, last: int, since: int) -> list[tuple[int, int, str]]:
        """The id, revision and layout of each photo in a range of ids that was written after a revision."""
        blocks = json.dumps(list(range(first >> BLOCK_BITS, (last >> BLOCK_BITS) + 1)))
        query = f"""SELECT id, revision, layout FROM photos
            WHERE id >> {BLOCK_BITS} {_AMONG} AND revision > ? AND +id BETWEEN ? AND ?"""
        return sorted(self._rows(query, blocks, since, first, last))

    def revisions(self, since: int) -> dict[int, int]:
        """That of each photo or video that was written after a revision."""
        return dict(self._rows("SELECT id, revision FROM photos WHERE revision > ? AND video IS NULL", since))

    def sizes_and_dates(self, ids: Sequence[int]) -> list[tuple[int, bytes | None, bytes | None]]:
        """Each photo's id, its packed size, and its dates layer."""
        layer = """(SELECT {} FROM layers WHERE photo = photos.id
            AND version IN (SELECT id FROM versions WHERE source = '{}'))"""
        size, taken = layer.format("substr(packed, 1, 8)", DETECTIONS), layer.format("packed", "dates")
        return self._rows(f"SELECT id, {size}, {taken} FROM photos WHERE id {_AMONG}", json.dumps(ids))

    def key_since(self, photo: int, revision: int) -> bytes | None:
        """A photo's key, unless the record holds it only as it was before this revision."""
        return next(iter(self._column("SELECT key FROM photos WHERE id = ? AND revision >= ?", photo, revision)), None)
