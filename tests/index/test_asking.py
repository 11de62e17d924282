"""Questions that read metadata, questions to many photos, and questions about the collection."""

import csv
import json
import shutil

import pytest
from xmp import bag, mwg_face, packet

from nscl_nl.index import Library, Scope, UserError
from nscl_nl.ui.cli import main

SIDECARS = {
    "astronaut": packet(
        mwg_face("Priya Raman", 0.33, 0.1, 0.22, 0.26),
        'photoshop:Country="Denmark" photoshop:City="Aarhus" photoshop:DateCreated="2019-05-04T10:00:00"',
    ),
    "camera": packet(mwg_face("Tomasz", 0.35, 0.15, 0.15, 0.2), 'photoshop:DateCreated="2021-01-02T10:00:00"'),
    "chelsea": packet(bag("dc:subject", "pet"), 'photoshop:Country="Japan"'),
}


@pytest.fixture(scope="module")
def album(indexed, photos, tmp_path_factory):
    """The sample library, in which three photos have a second copy with a sidecar."""
    root = tmp_path_factory.mktemp("album").resolve()
    (folder := root / "photos").mkdir()
    for name, sidecar in SIDECARS.items():
        shutil.copy(photos / f"{name}.png", folder)
        (folder / f"{name}.xmp").write_bytes(sidecar)
    with Library(shutil.copytree(indexed, root / "library")) as library:
        library.people.turn_off()
        library.index(folder)
        yield library, folder


@pytest.mark.parametrize(
    ("photo", "question", "expected"),
    [
        ("astronaut", "Who is this?", "Priya Raman"),
        ("astronaut", "Is Priya in this photo?", "yes"),
        ("astronaut", "Is Tomasz in this photo?", "no"),
        ("astronaut", "What is Tomasz holding?", "no Tomasz found"),
        ("astronaut", "Is Emma smiling?", "no Emma found"),
        ("astronaut", "When was this taken?", "2019-05-04"),
        ("astronaut", "In which country was this photo taken?", "Denmark"),
    ],
)
def test_the_metadata_answers(album, photo, question, expected):
    library, folder = album
    answer = library.ask(folder / f"{photo}.png", question, symbolic=True)
    assert (answer.answer, answer.answered_by, answer.trace[-1].result) == (expected, "metadata", expected)


def test_the_reader_is_asked_about_a_tagged_person_without_the_name(album, monkeypatch):
    asked = []
    monkeypatch.setattr("nscl_nl.answering.inquiry.Inquiry._needs_reader", lambda *_: True)
    monkeypatch.setattr("nscl_nl.answering.consulting.Consultation._scores", lambda _, claim, also: asked.append(claim))
    album[0].ask(album[1] / "astronaut.png", "What is Priya wearing?")
    assert [claim.wording for claim in asked] == ["What is the person wearing?"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many photos have cats?", "1"),
        ("How many photos do I have?", "3"),
        ("When did I last photograph a person?", "2021-01-02"),
        ("When did I first photograph a person?", "2019-05-04"),
        ("When did I last photograph a giraffe?", "no such photo found"),
        ("Which countries have I been to?", "Denmark, Japan"),
        ("How many countries have I been to?", "2"),
        ("Where did I photograph a cat?", "Japan"),
        ("Have I ever been to Denmark?", "yes"),
        ("Who is in the most photos?", "Priya Raman, Tomasz"),
    ],
)
def test_questions_about_the_collection(album, question, expected):
    library, folder = album
    assert library.ask_collection(question, Scope(folder)).answer == expected


def test_an_answer_about_the_collection_says_what_it_could_not_count(album):
    library, folder = album
    assert library.ask_collection("Which countries have I been to?", Scope(folder)).notes == (
        "1 of the 3 photos has no location.",
    )
    with pytest.raises(UserError, match="Name a photo or a folder"):
        library.ask_collection("What colour is the cat?")


def test_a_folder_and_a_search_are_asked_photo_by_photo(album, photos, tmp_path, capsys):
    def ask(*arguments):
        assert main(["ask", "--library", str(album[0].path), "--symbolic", *map(str, arguments)]) == 0
        return capsys.readouterr().out

    shutil.copy(photos / "chelsea.png", tmp_path / "=a.png")
    (tmp_path / "broken.jpg").write_text("no photo")
    shutil.copy(photos / "coffee.png", tmp_path)
    rows = list(csv.DictReader(ask(tmp_path, "Is there a cat?", "--csv").lstrip("\ufeff").splitlines()))
    assert [(row["answer"], "Cannot read" in row["notes"]) for row in rows] == [
        ("yes", False),
        ("", True),
        ("no", False),
    ]
    line = json.loads(ask("--search", "a motorcycle", "--top", "1", "What colour is the motorcycle?", "--json"))
    assert (line["answer"], "motorcycle" in line["path"]) == ("red", True)
    assert ask("How", "many", "photos", "have", "cups?").splitlines()[:2] == ["1", "Searched for: a cup"]
