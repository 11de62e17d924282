"""Paths as people paste them, addresses as they mangle them, and messages as the app words them."""

import os
from datetime import date
from pathlib import Path

import pytest

from nscl_nl.index import Scope, UserError
from nscl_nl.ui.app.typed_paths import typed_folder
from nscl_nl.ui.app.view import View
from nscl_nl.ui.app.wording import for_app


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("HOME/Kids'", "Kids'"),
        ("'HOME/Kids'\\'''", "Kids'"),
        ('"HOME/Kids\'"', "Kids'"),
        ("'HOME/Kid's photos'", "Kid's photos"),
        ("HOME/My\\ Photos\\ \\(1\\) ", "My Photos (1)"),
        (" HOME/My Photos/ ", "My Photos"),
        ("file://HOME/My%20Photos%20%C3%A9#1", "My Photos \u00e9#1"),
        ("file://localhostHOME/%FF", os.fsdecode(b"\xff")),
        ("\u201cHOME/My Photos\u201d", "My Photos"),
        ('"~/My Photos"', "My Photos"),
        ("~/'My Photos'", "My Photos"),
        ("$HOME/found", "found"),
        ("found", "found"),
    ],
)
def test_a_pasted_path_names_its_folder(tmp_path, typed, meant, exists):
    if exists:
        (tmp_path / meant).mkdir()
    assert (
        typed_folder(typed.replace("$HOME", "\0").replace("HOME", str(tmp_path)).replace("\0", "$HOME"))
        == tmp_path / meant
    )


def test_a_folder_whose_name_only_looks_quoted_is_taken_as_typed(tmp_path):
    for name in ("'90s'", "90s", "a\\ b", "a b"):
        (tmp_path / name).mkdir()
    assert [typed_folder(name).name for name in ("'90s'", "a\\ b")] == ["'90s'", "a\\ b"]


@pytest.mark.parametrize(
    "typed", ["", " ", "~Desktop/x", '"/tmp/x', '/tmp/x"', "''", "a\0", "file://nas/x", "file://["]
)
def test_a_path_that_names_nothing_is_refused(typed):
    with pytest.raises(UserError):
        typed_folder(typed)


def test_a_view_comes_back_from_its_address():
    scope = Scope(Path(os.fsdecode(b"/100%25 \xff")), date(2020, 1, 2), date(2021, 3, 4), "Rome, Italy")
    view = View("a & b", scope, "oldest", 7, (1.5, 2.0, 3.0, 4.0), duplicates=True, unlimited=True)
    assert View.read(view.parameters()) == view and view.address.isascii()
    assert View.read({"like": "9" * 30, "box": "nan,1,2,3", "since": "soon", "order": "x", "folder": "\0"}) == View()


@pytest.mark.parametrize(
    "message",
    [
        "Some photos still lack their faces; `nscl index` brings them up to date.",
        "Give a word and some photos of it: nscl teach WORD PHOTO...",
        "'Rex' is not a taught word; `nscl teach --list` shows them",
        "Faces are turned off in this library; `nscl people --on` turns them on.",
        "The library x has no photos yet; add some with: nscl index FOLDER",
    ],
)
def test_the_app_names_no_command(message):
    assert "nscl" not in for_app(message) and for_app(message).startswith(message[:25])
