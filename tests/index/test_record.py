"""The record's file: migrating it, opening it where it cannot be written, and finding and mending damage."""

import resource
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from nscl_nl.index import Library, UserError
from nscl_nl.index.store import Store

FORMAT_1 = Path(__file__).parents[1] / "released" / "library-1.sqlite"
# Opens a library in a child that is killed at its first statement, then in one killed at its second, and so on.
KILLED_AT_EACH_STATEMENT = """
import itertools, os, pathlib, shutil, signal, sqlite3, sys
from nscl_nl.index.store import Store

connect = sqlite3.connect
for last in itertools.count():
    folder = pathlib.Path(sys.argv[2], str(last))
    folder.mkdir()
    shutil.copyfile(sys.argv[1], folder / "library.sqlite")
    if child := os.fork():
        if os.waitpid(child, 0)[1] != signal.SIGKILL:
            break
        continue
    statements = itertools.count()

    def doomed(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA cache_size = 1")  # so that half-done work reaches the disk
        connection.set_trace_callback(lambda _: next(statements) == last and os.kill(os.getpid(), signal.SIGKILL))
        return connection

    sqlite3.connect = doomed
    Store(folder).revision()
    os._exit(0)
"""


def contents(folder):
    store = Store(folder)
    with closing(store.database):
        layers = {photo: store.layers(photo) for photo in store.files.photos_in()}
        return layers, store.versions(), store.words.records(), store.files.folders(), store.files.stamps(Path("/"))


def format_1_in(folder):
    folder.mkdir(exist_ok=True)
    shutil.copyfile(FORMAT_1, folder / "library.sqlite")
    return folder


def change(folder, statement):
    with closing(sqlite3.connect(folder / "library.sqlite")) as connection, connection:
        connection.execute(statement)


@contextmanager
def nothing_can_be_written():
    """Unlike a file's permissions, this limit binds the superuser too."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_the_migration_survives_a_kill_at_any_statement(tmp_path):
    expected = contents(format_1_in(tmp_path / "undisturbed"))
    assert (len(expected[0]), [record.word for record in expected[2]]) == (2, ["chelsea"])
    (killed := tmp_path / "killed").mkdir()
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STATEMENT, FORMAT_1, killed], check=True)
    assert len([*killed.iterdir()]) > 40
    for folder in killed.iterdir():
        assert contents(folder) == expected
        assert Library(folder).check() == []


@pytest.mark.parametrize("prepare", [Path.mkdir, format_1_in])
def test_several_may_open_a_library_first(tmp_path, prepare):
    together = threading.Barrier(4)

    def open_it(folder):
        together.wait()
        return contents(folder)

    with ThreadPoolExecutor(4) as pool:
        for attempt in range(20):
            prepare(folder := tmp_path / str(attempt))
            first, *others = pool.map(open_it, [folder] * 4)
            assert others == [first] * 3


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_library_that_cannot_be_written_can_be_searched(tmp_path, is_migrated):
    expected = Library(format_1_in(tmp_path / "writable")).search("exactly one Chelsea")
    folder = format_1_in(tmp_path / "full")
    if is_migrated:
        contents(folder)
    library = Library(folder)
    with nothing_can_be_written():
        assert library.search("exactly one Chelsea") == expected
        assert (library.status().photos, library.check()) == (2, [])
        with pytest.raises(UserError, match="Cannot use the library"):
            library.forget_word("chelsea")
    library.forget_word("chelsea")
    assert library.words() == []


def test_what_a_killed_writer_left_in_the_log_is_read_without_writing(rig, tmp_path):
    rig.write("a.jpg", 1)
    rig.index()
    copy = shutil.copytree(rig.home, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
    with nothing_can_be_written():
        assert Library(copy).status().photos == 1


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE layers SET packed = zeroblob(length(packed)) WHERE photo = 1",
        "UPDATE layers SET packed = CAST(substr(packed, 1, 90) || 'x' || substr(packed, 92) AS BLOB) WHERE version = 3",
        "DELETE FROM layers WHERE photo = 1 AND version = 3",
        "UPDATE versions SET profile = replace(profile, 'dog', CAST(x'ffff67' AS TEXT))",
        "UPDATE versions SET version = replace(version, 'detr', CAST(x'ffff7472' AS TEXT))",
        "UPDATE settings SET value = CAST(x'ffff' AS TEXT)",
    ],
)
def test_damage_is_found_and_indexing_mends_it(rig, damage):
    files = {"a.jpg": 1, "b.jpg": 2}
    for name, colour in files.items():
        rig.write(name, colour)
    rig.index()
    change(rig.home, damage)
    for _ in range(2):
        assert "`nscl index` mends" in rig.library.check()[0]
    assert rig.library.status().photos == 2
    rig.scan()
    assert rig.library.check() == []
    rig.holds(files)


def test_a_search_leaves_out_a_damaged_photo_and_then_says_so(rig):
    rig.write("a.jpg", 1)
    rig.write("b.jpg", 2)
    rig.index()
    change(rig.home, "UPDATE layers SET packed = zeroblob(length(packed)) WHERE photo = 1")
    results = rig.library.search("Exist(Scene())")
    assert len(results.hits) == 1
    assert "damaged" in results.notes[0]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE scenes SET scene = zeroblob(length(scene)) WHERE id = 1",
        "UPDATE settings SET value = CAST(x'ffff' AS TEXT) || value WHERE name = 'labels'",
        "UPDATE settings SET value = CAST(x'ffff' AS TEXT) || value WHERE name = 'perception'",
    ],
)
def test_damage_in_format_1_is_found_and_costs_no_taught_word(tmp_path, damage):
    change(format_1_in(tmp_path), damage)
    assert "`nscl index` mends" in Library(tmp_path).check()[0]
    assert Library(tmp_path).words() == ["chelsea"]


@pytest.mark.parametrize(("content", "problem"), [(b"", "is empty"), (b"not SQLite" * 99, "not a database")])
def test_a_ruined_file_is_not_whole(tmp_path, content, problem):
    (tmp_path / "library.sqlite").write_bytes(content)
    assert problem in Library(tmp_path).check()[0]


def test_what_is_forgotten_cannot_be_read_from_the_file(rig):
    rig.write("secret-place/a.jpg", 1)
    rig.write("open/b.jpg", 2)
    rig.scan("secret-place", "open")
    rig.library.forget_folder(rig.root / "secret-place")
    stored = b"".join(file.read_bytes() for file in rig.home.iterdir() if not file.name.endswith("-shm"))
    assert b"secret-place" not in stored
    assert rig.made(1)["regions"][500:560] not in stored
    assert rig.made(2)["detections"] in stored


@pytest.mark.parametrize("version", [0, 1, 2])
def test_another_programs_database_is_refused_untouched(tmp_path, version):
    change(tmp_path, "CREATE TABLE books (title)")
    change(tmp_path, f"PRAGMA user_version = {version}")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(UserError, match="another program's database"):
        Library(tmp_path).index(tmp_path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_users_own_files_in_the_librarys_folder_are_left_alone(rig):
    own = [rig.home / name for name in ("writer.txt", "writer.lock", "derived")]
    for file in own:
        file.write_text("mine")
    rig.write("a.jpg", 1)
    rig.index()
    assert rig.library.index().reused == 1
    assert rig.library.search("Exist(Scene())").hits
    rig.library.forget_folder(rig.root)
    assert [file.read_text() for file in own] == ["mine"] * 3
