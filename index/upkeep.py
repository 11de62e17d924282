"""Keeps a library current and whole: indexing, forgetting, and saying what it holds."""

import os
import random
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nscl_nl.concept_file import ConceptFile
from nscl_nl.concepts.meanings import meaning_or_none
from nscl_nl.errors import UserError
from nscl_nl.evidence.sources import to_make, wanted_versions
from nscl_nl.index import entries, folders, thumbnails
from nscl_nl.index.files import real_path
from nscl_nl.index.indexer import Indexer
from nscl_nl.index.lock import sole_writer
from nscl_nl.index.metadata import Metadata, metadata_layers
from nscl_nl.index.report import IndexReport, OnStage, Progress, Skipped
from nscl_nl.index.results import Status
from nscl_nl.index.scenes import Scenes
from nscl_nl.index.shard_files import drop_shards
from nscl_nl.index.store import DETECTIONS, Store
from nscl_nl.index.unfinished import unfinished_run
from nscl_nl.perception.settings import ENCODER, Perception

PathLike = str | os.PathLike[str]

SPOT_CHECKED = 256  # photos whose checksums each run of indexing verifies, which takes a few milliseconds
MENDED_BY_INDEXING = "`nscl index` mends that"


def require_photos(store: Store) -> None:
    if not (store.database.exists and store.files.has_photos()):
        raise UserError(f"The library {store.folder} has no photos yet; add some with: nscl index FOLDER")


def roots_to_add(store: Store, typed: Sequence[PathLike]) -> list[Path]:
    known = store.files.roots() if store.database.exists else []
    if not typed and not known:
        raise UserError("Name a folder of photos: nscl index FOLDER")
    roots = [real_path(folder) for folder in typed]
    for name, root in zip(typed, roots, strict=True):
        if not os.fspath(name).strip() or not os.path.isdir(root):
            kept = "; its photos stay in the library" if root in known else ""
            raise UserError(f"{name} is not a folder" if os.path.exists(root) else f"There is no folder {name}{kept}")
    return roots


def _ignore(*_: object) -> None:
    pass


def index(
    store: Store,
    concepts: ConceptFile,
    scenes: Scenes,
    typed: Sequence[PathLike],
    excludes: Sequence[str] | None,
    progress: Progress | None,
    ray: str | None,
    on_stage: OnStage | None,
) -> IndexReport:
    roots, perception = roots_to_add(store, typed), scenes.perception
    store.database.make_folder()
    with sole_writer(store):
        before = store.revision()
        first = random.randint(1, max(1, store.last_id() - SPOT_CHECKED + 1))
        store.mark_damaged(store.damaged(first, first + SPOT_CHECKED - 1))
        progress, on_stage = progress or _ignore, on_stage or _ignore
        indexer = Indexer(store, perception, lambda: scenes.for_indexing(ray), progress, on_stage)
        report = indexer.run(roots, excludes)
        if store.revision() != before and store.detector():
            from nscl_nl.index.derived import Derived

            on_stage("Building the search index", 0)
            Derived(store, concepts).update(since=before)
            concepts.model.for_search.warm_up()
    return report


def forget(store: Store, folder: PathLike | None) -> int:
    if folder is not None and not os.fspath(folder).strip():
        raise UserError("The folder's name is empty; name the folder to forget")
    if not store.database.exists:
        raise UserError("The library is empty" if folder is None else f"{folder} is not in the library")
    with sole_writer(store):
        with store.database.transaction():
            photos = None
            if folder is not None:
                folders.follow_links(store.files)
                as_typed = Path(os.path.abspath(os.path.expanduser(folder)))  # it may now be a link that leads nowhere
                photos = folders.forget(store.files, as_typed if as_typed in store.files.roots() else real_path(folder))
            discarded = store.discard(photos)
            # A photo that stays loses what the forgotten paths said of it.
            staying, metadata = store.files.stale(), Metadata(store, wanted_versions(Perception()))
            before = store.revision()
            for photo in staying:
                metadata.update(photo, metadata_layers())
        revised = [photo for photo, _, _ in store.changed(0, store.last_id(), before)]
        drop_shards(store.folder, [*discarded, *revised])
        thumbnails.drop_forgotten(store)
        with suppress(FileNotFoundError, NotADirectoryError):
            (store.folder / entries.FILE).unlink()
        store.database.compact()
    return len(set(discarded.values()))


def lacking_layers(store: Store) -> dict[str, int]:
    """For each layer that some photos still need, how many do."""
    detector, lacking = store.detector(), dict[str, int]()
    wanted = store.wanted_versions(detector.perception if detector else Perception())
    for layout, versions in store.layouts().items():
        for name in to_make({name: each.version for name, each in versions.items()}, wanted):
            lacking[name] = lacking.get(name, 0) + store.count_with_layout(layout)
    return lacking


def status(store: Store) -> Status:
    if not store.database.exists:
        return Status(store.folder, 0, 0, 0, 0, {}, [], [], None, None)
    files, detector, (photos, deleted) = store.files, store.detector(), store.counts()
    size = thumbnails.total_bytes(store)
    for file in (*store.folder.glob(f"{store.database.path.name}*"), *store.folder.glob("derived/*/*.npy")):
        with suppress(OSError):  # a writer's scratch file may go at any moment
            size += file.stat().st_size
    return Status(
        path=store.folder,
        photos=photos,
        undated=store.count_blank("dates"),
        deleted=deleted,
        bytes=size,
        folders={root: files.count(root) for root in files.roots()},
        skipped=[Skipped(*row) for row in files.skipped()],
        words=[record.word for record in store.words.records() if record.names],
        detector=detector.perception.detector if detector else None,
        encoder=ENCODER if detector else None,
        offline=len(files.offline()),
        unfinished=lacking_layers(store),
        run=unfinished_run(store),
    )


def _problems(store: Store) -> list[str]:
    database = store.database
    found = [" ".join(line.split()) for line in database.column("PRAGMA integrity_check") if line != "ok"]
    found += [f"a row of {table} names a missing photo" for table in database.column("PRAGMA foreign_key_check")]
    found = [f"{problem}; restore a copy, or index into a new library" for problem in found]
    store.files.folders()  # raises if an entry is damaged
    damaged = store.damaged(0, store.last_id())
    store.mark_damaged(damaged)
    paths = store.files.paths(damaged)
    found += dict.fromkeys(f"what is stored of {each[0]} is damaged; {MENDED_BY_INDEXING}" for each in paths.values())
    if len(paths) < len(damaged):
        found.append("what is stored of a deleted photo is damaged; `nscl forget --deleted` discards it")
    detector, layouts = store.detector(), store.layouts()
    names_unknown = any(layout and len(layout.split(",")) > len(versions) for layout, versions in layouts.items())
    if names_unknown or (detector and store.setting(DETECTIONS) not in (None, str(detector.id))):
        found.append(f"the settings are damaged; {MENDED_BY_INDEXING}")
    broken = [record.word for record in store.words.records() if not meaning_or_none(record.concept)]
    return found + [f"the taught word {word!r} is damaged; teach it again" for word in broken]


def check(store: Store) -> list[str]:
    """Damaged photos are also marked, so that the next run of indexing makes them again."""
    if not store.database.exists:
        is_emptied = store.database.path.exists()
        return [f"{store.database.path} is empty; `nscl index FOLDER` starts it again"] if is_emptied else []
    try:
        return _problems(store)
    except UserError as error:
        return [str(error)]
