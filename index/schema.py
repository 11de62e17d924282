"""The tables of the record, and the migration from each released format."""

import json
import sqlite3
import struct
import zlib
from functools import lru_cache

import numpy as np

from nscl_nl.evidence import detections
from nscl_nl.perception.settings import DETECTOR, SOFTMAX_THRESHOLD, USUAL_THRESHOLD, Perception
from nscl_nl.scene import CLASSES_KEPT, DIMENSIONS, Profile

FORMAT = 2
BLOCK_BITS = 12  # revisions are indexed within blocks of 4,096 photo ids, so that a shard finds its own changes quickly
MIGRATED_AT_ONCE = 50  # photos; each lot's old rows are deleted before the next, so the file does not double

# docs/library.md says what each table holds.
TABLES = f"""
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE clock (revision INTEGER NOT NULL);
    CREATE TABLE versions (
        id INTEGER PRIMARY KEY, source TEXT NOT NULL, version TEXT NOT NULL, profile TEXT NOT NULL,
        checksum INTEGER NOT NULL, UNIQUE (source, version)
    );
    CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL UNIQUE, layout TEXT NOT NULL, revision INTEGER NOT NULL,
        video INTEGER REFERENCES photos ON DELETE CASCADE, moment REAL
    );
    CREATE INDEX later_frames ON photos (video) WHERE video IS NOT NULL;
    CREATE INDEX photos_by_layout ON photos (layout);
    CREATE INDEX photos_by_revision ON photos (id >> {BLOCK_BITS}, revision);
    CREATE TABLE layers (
        photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE, version INTEGER NOT NULL,
        checksum INTEGER NOT NULL, packed BLOB NOT NULL, UNIQUE (photo, version)
    );
    CREATE INDEX blank_layers ON layers (version, photo) WHERE packed = x'';
    CREATE TABLE terms (
        source TEXT NOT NULL, term TEXT NOT NULL, photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        PRIMARY KEY (source, term, photo)
    ) WITHOUT ROWID;
    CREATE INDEX terms_by_photo ON terms (photo);
    CREATE TABLE stale (photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE);
    CREATE TABLE folders (
        path BLOB PRIMARY KEY, excludes TEXT NOT NULL, is_scanned INTEGER NOT NULL, volumes TEXT NOT NULL
    );
    CREATE TABLE files (
        path BLOB PRIMARY KEY, size INTEGER NOT NULL, modified INTEGER NOT NULL, changed INTEGER NOT NULL,
        photo INTEGER REFERENCES photos, reason TEXT, offline TEXT
    ) WITHOUT ROWID;
    CREATE INDEX files_by_photo ON files (photo);
    CREATE INDEX offline_files ON files (path) WHERE offline IS NOT NULL;
    CREATE TABLE words (
        word TEXT PRIMARY KEY, concept BLOB NOT NULL, shown TEXT, synonyms TEXT, forgotten REAL, inherited BLOB
    );
    CREATE TABLE examples (
        id INTEGER PRIMARY KEY AUTOINCREMENT, word TEXT NOT NULL, key BLOB NOT NULL, path BLOB NOT NULL,
        is_positive INTEGER NOT NULL, box TEXT, versions TEXT NOT NULL, layers BLOB NOT NULL, picture BLOB NOT NULL
    );
    CREATE INDEX examples_by_word ON examples (word)
"""
FORMAT_1_TABLES = ("files", "scenes", "photos", "folders", "settings", "words")
FORMAT_2_TABLES = ("settings", "clock", "versions", "photos", "layers", "terms", "stale", "folders", "files", "words")
TABLE_NAMES = {0: (), 1: FORMAT_1_TABLES, 2: FORMAT_2_TABLES}

# Each table of format 2 as a query of those of format 1, whose names begin with `{old}`.
_SETTING_1 = "(SELECT CAST(value AS BLOB) FROM {old}settings WHERE name = '%s')"
_FROM_FORMAT_1 = {
    "settings": "SELECT 'detections' AS name, '2' AS value FROM {old}settings WHERE name = 'perception'",
    "clock": "SELECT coalesce(max(id), 0) AS revision FROM {old}photos",
    "versions": f"""
        SELECT json_extract(value, '$[0]') AS id, json_extract(value, '$[1]') AS source,
            json_extract(value, '$[2]') AS version, json_extract(value, '$[3]') AS profile,
            json_extract(value, '$[4]') AS checksum
        FROM json_each(versions_1({_SETTING_1 % "perception"}, {_SETTING_1 % "labels"}))""",
    "photos": "SELECT id, key, '1,2,3' AS layout, id AS revision, NULL AS video, NULL AS moment FROM {old}photos",
    "terms": "SELECT '' AS source, '' AS term, 0 AS photo WHERE 0",
    "stale": "SELECT 0 AS photo WHERE 0",
    "folders": "SELECT path, excludes, 1 AS is_scanned, '{{}}' AS volumes FROM {old}folders",
    "files": "SELECT path, size, modified, changed, photo, reason, NULL AS offline FROM {old}files",
    "words": """SELECT word, concept, NULL AS shown, NULL AS synonyms, NULL AS forgotten, concept AS inherited
        FROM {old}words""",
    "examples": """SELECT 0 AS id, '' AS word, x'' AS key, x'' AS path, 0 AS is_positive, NULL AS box, '' AS versions,
        x'' AS layers, x'' AS picture WHERE false""",
    "layers": """
        SELECT old.id AS photo, value AS version, crc32(layer_1(scene, value)) AS checksum,
            layer_1(scene, value) AS packed
        FROM {old}scenes AS old CROSS JOIN json_each('[1, 2, 3]') WHERE layer_1(scene, value) IS NOT NULL""",
}
_SCENE_1_HEADER = struct.Struct("<IIHHHH19sx")


def version_checksum(source: bytes, version: bytes, profile: bytes) -> int:
    return zlib.crc32(b"\0".join((source, version, profile)))


def _versions_1(settings: bytes | None, labels: bytes | None) -> str:
    """The rows of `versions`, as JSON. What is damaged is left for the next `nscl index` to make again."""
    if settings is None:
        return "[]"
    try:
        fields = json.loads(settings)
        perception, encoder = Perception(fields["detector"], fields["own_features"]), fields["encoder"]
    except (ValueError, KeyError, TypeError):
        return "[]"
    try:
        is_default = perception.detector == DETECTOR
        threshold = SOFTMAX_THRESHOLD if is_default else USUAL_THRESHOLD
        profile = Profile(tuple(json.loads(labels or b"")), is_default, threshold).to_json()
    except (ValueError, TypeError):
        profile = ""
    rows = (("dates", "1", ""), ("detections", f"1 {perception.to_json()}", profile), ("regions", f"1 {encoder}", ""))
    return json.dumps([(k, *row, version_checksum(*map(str.encode, row))) for k, row in enumerate(rows, 1)])


@lru_cache(1)  # the query asks for one scene's layers in turn
def split_scene_1(scene: bytes) -> tuple[bytes, bytes, bytes] | None:
    """A scene of format 1 as its dates, detections and regions layers; or None, if it is damaged."""
    if len(scene) < _SCENE_1_HEADER.size:
        return None
    width, height, regions, objects, _, features, taken = _SCENE_1_HEADER.unpack_from(scene)
    half = np.dtype("<f2").itemsize
    sizes = [regions * 4 * half, *[objects * CLASSES_KEPT * half] * 2, (2 * DIMENSIONS + regions) * half]
    sizes += [objects * features * half, regions * DIMENSIONS // 2]
    if regions <= objects or len(scene) != _SCENE_1_HEADER.size + sum(sizes):
        return None
    body = np.frombuffer(scene, np.uint8, offset=_SCENE_1_HEADER.size)
    boxes, class_ids, class_scores, vectors, own, codes = np.split(body, np.cumsum(sizes[:-1]))
    found = detections.Detected(
        (width, height),
        boxes.view("<f2").reshape(regions, 4)[1 : 1 + objects],
        class_ids.view("<i2"),
        class_scores.view("<f2"),
        own.view("<f2").reshape(objects, features),
    )
    return taken.rstrip(b"\0"), detections.pack(found), b"".join((struct.pack("<H", regions), boxes, vectors, codes))


def _layer_1(scene: object, number: int) -> bytes | None:
    layers = split_scene_1(scene) if isinstance(scene, bytes) else None
    return layers[number - 1] if layers else None


def _add_functions(connection: sqlite3.Connection) -> None:
    connection.create_function("crc32", 1, zlib.crc32)
    connection.create_function("versions_1", 2, _versions_1)
    connection.create_function("layer_1", 2, _layer_1)


def _create_tables(connection: sqlite3.Connection) -> None:
    for statement in TABLES.split(";"):  # `executescript` would commit
        connection.execute(statement)


def _migrate_1(connection: sqlite3.Connection) -> None:
    _add_functions(connection)
    connection.execute("DROP INDEX files_by_photo")
    for table in FORMAT_1_TABLES:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    _create_tables(connection)
    queries = {table: query.format(old="old_") for table, query in _FROM_FORMAT_1.items()}
    layers = queries.pop("layers")
    for table, query in queries.items():
        connection.execute(f"INSERT INTO {table} {query}")
    (last,) = connection.execute("SELECT revision FROM clock").fetchone()
    for end in range(MIGRATED_AT_ONCE, last + MIGRATED_AT_ONCE + 1, MIGRATED_AT_ONCE):
        connection.execute(f"INSERT INTO layers {layers} AND old.id <= ?", (end,))
        connection.execute("DELETE FROM old_scenes WHERE id <= ?", (end,))
    connection.execute("UPDATE photos SET layout = '' WHERE id NOT IN (SELECT photo FROM layers)")
    for table in FORMAT_1_TABLES:
        connection.execute(f"DROP TABLE old_{table}")


def upgrade(connection: sqlite3.Connection) -> None:
    """Bring a new or older record to this format in one transaction, so that a kill leaves it as it was."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        (version,) = connection.execute("PRAGMA user_version").fetchone()  # another process may have got here first
        if version == 0:
            _create_tables(connection)
            connection.execute("INSERT INTO clock VALUES (0)")
        elif version == 1:
            _migrate_1(connection)
        connection.execute(f"PRAGMA user_version = {max(version, FORMAT)}")


def view_format_1(connection: sqlite3.Connection) -> None:
    """Show a record of format 1 that cannot be written as if it had been migrated."""
    _add_functions(connection)
    connection.execute("PRAGMA temp_store = MEMORY")
    for table, query in _FROM_FORMAT_1.items():
        connection.execute(f"CREATE TEMP VIEW {table} AS {query.format(old='main.')}")
