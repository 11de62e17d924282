"""Teaching and correcting, with the real models on the sample photos."""

import shutil
from pathlib import Path

import made_up
import pytest
import xmp
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from nscl_nl.evidence.faces import Faces
from nscl_nl.evidence.regions import Regions
from nscl_nl.index import Library, UserError

RELEASED = Path(__file__).parent.parent / "released" / "library-1.sqlite"

needs_faces = pytest.mark.skipif(not Faces().is_installed(), reason="needs dlib")


def found(library, text):
    return {hit.path.stem for hit in library.search(text).hits}


@pytest.fixture(scope="module")
def family(indexed, photos, tmp_path_factory):
    """The sample library with two more pictures of the astronaut, one of them beside the cat."""
    folder = tmp_path_factory.mktemp("family")
    astronaut, cat = Image.open(photos / "astronaut.png"), Image.open(photos / "chelsea.png")
    ImageOps.mirror(astronaut).crop((60, 0, 500, 400)).save(folder / "mirrored.jpg")
    both = Image.new("RGB", (963, 512), "white")
    both.paste(astronaut)
    both.paste(cat, (512, 200))
    both.save(folder / "both.jpg")
    with Library(shutil.copytree(indexed, tmp_path_factory.mktemp("taught") / "library")) as made:
        made.index(folder)
    return made.path, folder


@pytest.fixture
def home(family, tmp_path):
    with Library(shutil.copytree(family[0], tmp_path / "home")) as copy:
        yield copy


def test_teaching_again_adds_and_outlives_the_file_and_the_model(library, photos, tmp_path, monkeypatch):
    Image.open(photos / "chelsea.png").crop((20, 10, 430, 290)).save(example := tmp_path / "crop.jpg")
    assert library.teach("Sooty", [example]) == "a kind of cat"
    example.unlink()
    assert library.teach("sooty", unlike=[photos / "coffee.png"]) == "a kind of cat"
    assert [(each.path.name, each.is_positive) for each in library.taught.examples("Sooty")] == [
        ("crop.jpg", True),
        ("coffee.png", False),
    ]
    library.forget_folder(photos)
    monkeypatch.setattr(Regions, "version", lambda *_: "another model")
    (folder := tmp_path / "one").mkdir()
    shutil.copy(photos / "chelsea.png", folder)
    library.index(folder)
    assert {each.perceived.versions["regions"] for each in library._store.words.examples("sooty")} == {"another model"}
    assert found(library, "Sooty") == {"chelsea"}


def test_the_object_that_was_searched_for_is_learned_and_another_can_be_chosen(library, photos):
    assert library.teach("Wuggle", [photos / "coffee.png"], found_by="a spoon") == "a kind of spoon"
    (example,) = library.taught.examples("Wuggle")
    cup = dict(example.other_boxes)["cup"]
    assert library.taught.choose_box("Wuggle", example, cup) == "a kind of cup"
    assert [(each.label, each.box) for each in library.search("Wuggle").hits[0].objects] == [("Wuggle", cup)]


def test_one_odd_example_does_not_change_what_a_word_is(home, family, photos):
    home.teach("Sooty", [photos / "chelsea.png", family[1] / "both.jpg"], found_by="a cat")
    assert home.teach("Sooty", [photos / "coffee.png"], found_by="a cup") == "a kind of cat"
    assert (
        home.correct("Sooty", photos / "coffee.png", True, dict(home.objects(photos / "coffee.png"))["cup"])
        == "a kind of cat"
    )
    assert found(home, "Sooty") == {"chelsea", "both", "coffee"}


def test_a_word_of_format_1_can_be_added_to(tmp_path, photos):
    shutil.copy(RELEASED, tmp_path / "library.sqlite")
    library = Library(tmp_path)
    assert library.teach("Chelsea", unlike=[photos / "coffee.png"]) == "a kind of cat"
    assert found(library, "exactly one Chelsea") == {"chelsea"}


def test_a_correction_holds_for_its_photo_and_moves_look_alikes(home, family, photos):
    before = home.score("a cat", family[1] / "both.jpg")
    home.correct("cats", photos / "chelsea.png", is_right=False)
    assert "chelsea" not in found(home, "a cat") | found(home, "a striped cat") | found(home, "one cat")
    assert "chelsea" in found(home, "no cats")
    assert home.score("a cat", family[1] / "both.jpg") < before
    assert home.ask(photos / "chelsea.png", "Is there a cat?").answer == "no"
    assert home.words() == []
    home.correct("dog", photos / "chelsea.png", is_right=True)
    assert found(home, "exactly one dog") == {"chelsea"}
    home.taught.remove_example("cat", photos / "chelsea.png")
    assert home.score("a cat", family[1] / "both.jpg") == before
    with pytest.raises(UserError, match="not one word"):
        home.correct("two dogs on a bed", photos / "chelsea.png", is_right=False)


def test_the_last_example_cannot_be_corrected_away(library, photos):
    library.teach("Sooty", [photos / "chelsea.png"])
    with pytest.raises(UserError, match="no photo that shows Sooty"):
        library.correct("Sooty", photos / "chelsea.png", is_right=False)
    assert found(library, "Sooty") == {"chelsea"}


def test_names_are_shown_as_typed_and_can_be_changed_forgotten_and_restored(library, photos):
    library.teach("Mr. McZoë", [photos / "chelsea.png"])
    assert library.search("two mr mczoes").reading == "exactly 2 Mr. McZoës"
    library.taught.rename("mr. mczoe", "Mum & Dad")
    library.taught.add_synonym("Mum & Dad", "Wuggle")
    assert found(library, "mum and dad") == found(library, "Wuggle") == {"chelsea"}
    assert library.search("Wuggle next to a cat").hits == library.search("Wuggle with a cat").hits == ()
    library.forget_word("Mum & Dad")
    assert (library.words(), found(library, "Wuggle")) == ([], set())
    assert library.taught.restore() == "Mum & Dad"
    assert found(library, "Wuggle") == {"chelsea"}
    picture = library.taught.picture(library.taught.examples("Wuggle")[0])
    library.taught.forget("Mum & Dad", for_good=True)
    assert not any(picture[1000:1100] in file.read_bytes() for file in library.path.glob("library.sqlite*"))
    with pytest.raises(UserError, match="no forgotten word"):
        library.taught.restore()


@needs_faces
def test_a_group_of_faces_is_named_and_the_name_counts_negates_and_relates(home, family, photos):
    (group,) = home.people.groups()
    assert (group.photos, home.words()) == (3, [])
    assert home.people.name_group(group.id, "Eileen") == "a person, known by their face"
    assert home.people.groups() == []
    assert found(home, "Eileen left of a cat") == {"both"}
    assert found(home, "Eileen alone") == found(home, "Eileen without a cat") == {"astronaut", "mirrored"}
    assert found(home, "Eileen next to a person") == found(home, "two Eileens") == set()
    home.teach("Sooty", [photos / "chelsea.png"])
    home.correct("Sooty", both := family[1] / "both.jpg", is_right=True)
    assert home.ask(both, "Who is in this photo?").answer == "Eileen and Sooty"
    assert home.ask(both, "Who is left of the cat?").answer == "Eileen"
    answer = home.ask(photos / "coffee.png", "Is Eileen in this photo?")
    assert (answer.answer, answer.answered_by) == ("no", "program")


@needs_faces
def test_one_face_never_has_two_names(home, family, photos):
    home.teach("Eileen", [photos / "astronaut.png"])
    assert found(home, "Eileen") == {"astronaut", "mirrored", "both"}
    home.teach("Twin", [family[1] / "mirrored.jpg"])
    assert found(home, "Eileen and Twin") == set()
    assert "mirrored" in found(home, "Twin") - found(home, "Eileen")


@needs_faces
def test_a_face_that_a_file_names_teaches_until_the_user_says_otherwise(home, photos, tmp_path):
    (folder := tmp_path / "tagged").mkdir()
    shutil.copy(photos / "astronaut.png", folder)
    sidecar = folder / "astronaut.png.xmp"
    sidecar.write_bytes(xmp.packet(xmp.mwg_face("Eileen Collins", 0.34, 0.13, 0.2, 0.22)))
    home.index(folder)
    assert found(home, "Eileen Collins left of a cat") == {"both"}
    home.taught.forget("Eileen Collins", for_good=True)
    sidecar.write_bytes(xmp.packet(xmp.mwg_face("Eileen Collins", 0.35, 0.14, 0.2, 0.2) + xmp.bag("dc:subject", "a")))
    assert home.index().filled == 1
    assert home.words() == []


@needs_faces
def test_a_large_library_finds_a_person_and_a_corrected_photo_exactly(home, photos, monkeypatch):
    home.teach("Eileen", [photos / "astronaut.png"])
    home.correct("Eileen", photos / "rocket.jpg", is_right=True)
    home.correct("giraffe", photos / "coffee.png", is_right=True)
    texts = ("Eileen", "no Eileen", "one Eileen", "Eileen left of a cat", "a giraffe")
    expected = [found(home, text) for text in texts]
    assert (expected[0], expected[-1]) == ({"astronaut", "mirrored", "both", "rocket"}, {"coffee"})
    monkeypatch.setattr("nscl_nl.index.search.RUN_IN_FULL", 1)
    monkeypatch.setattr("nscl_nl.index.candidates.Candidates.nearest", lambda *_: [])
    assert [found(home, text) for text in texts] == expected


@needs_faces
def test_turning_faces_off_erases_them_and_on_brings_the_names_back(home, photos):
    home.teach("Eileen", [photos / "astronaut.png"])
    embedding = home._scenes.of(photos / "astronaut.png").layers["faces"]["embedding"]
    home.people.turn_off()
    stored = b"".join(file.read_bytes() for file in home.path.glob("library.sqlite*"))
    assert embedding.tobytes()[:32] not in stored
    assert str(embedding[0, :3].tolist())[1:-1].encode() not in stored
    assert (home.index().filled, home.status().unfinished, home.check()) == (0, {}, [])
    results = home.search("Eileen")
    assert ([hit.path.stem for hit in results.hits], "turned off" in results.notes[0]) == (["astronaut"], True)
    home.people.turn_on()
    home.index()
    assert found(home, "Eileen") == {"astronaut", "mirrored", "both"}


def test_without_the_face_model_nothing_is_unfinished_and_a_name_says_how_to_get_it(photos, tmp_path, monkeypatch):
    monkeypatch.setattr(Faces, "is_installed", lambda _: False)
    (folder := tmp_path / "one").mkdir()
    library = Library(tmp_path / "library")
    assert library.index(Path(shutil.copy(photos / "astronaut.png", folder)).parent).unfinished == 0
    assert library.teach("Eileen", [photos / "astronaut.png"]) == "a kind of person"
    assert library.status().unfinished == {}
    assert "nscl-nl[faces]" in library.search("Eileen").notes[0]


def test_no_search_without_a_taught_word_changes(home, family, photos):
    for word, photo in (("Teddy", "chelsea"), ("June", "astronaut"), ("Hot", "rocket"), ("Bean", "coffee")):
        home.teach(word, [next(photos.glob(f"{photo}.*"))])
    home.correct("spoon", photos / "coffee.png", is_right=False)
    untaught = Library(family[0])
    nouns = st.sampled_from(["person", "cat", "cup", "animal", "teddy bear", "hot dog", "rocket", "flag"])
    programs = made_up.truths(made_up.sets(nouns, st.sampled_from(["left of", "next to", "with"])))
    frames = ["a {}", "two {}s", "a {} with a {}", "a {} but no {}", "a red {} on a {}", "a {} from June 2020"]
    sentences = st.builds(str.format, st.sampled_from(frames), nouns, nouns)

    def outcome(library, text):
        try:
            return library.search(text, near=True)
        except UserError as error:
            return str(error)

    @settings(max_examples=40)
    @given(sentences | programs.map(str))
    def check(text):
        assert outcome(home, text) == outcome(untaught, text)

    check()
