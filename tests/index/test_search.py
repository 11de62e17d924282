"""Searching real photos through the Python API."""

import shutil
from datetime import date

import pytest
from PIL import ExifTags, Image

from nscl_nl.index import Library, Scope, UserError


def names(results):
    return {hit.path.stem for hit in results.hits}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a cat", {"chelsea"}),
        ("animals", {"chelsea"}),
        ("a tripod", {"camera"}),
        ("a woman", {"astronaut"}),
        ("a cup and a spoon", {"coffee"}),
        ("a spoon to the right of a cup", {"coffee"}),
        ("a spoon to the left of a cup", set()),
        ("a cup without a spoon", set()),
        ("a cup bigger than a spoon", {"coffee"}),
        ("a cup smaller than a spoon", set()),
        ("a red motorbike", {"motorcycle_left"}),
        ("a blue motorbike", set()),
        ("exactly one cat", {"chelsea"}),
        ("two cats", set()),
        ("a giraffe", set()),
        ("a cat on a beach", set()),
        ("a purple cat", set()),
        ("a table sitting on a cup", set()),
        ("black and white photos", {"camera"}),
        ("a cup on a table", {"coffee"}),
        ("photos without people", {"chelsea", "coffee", "motorcycle_left", "rocket"}),
        ("a man looking through a camera on a tripod in a park", {"camera"}),
        ('Or(Exist(Filter(Scene(), "cat")), Exist(Filter(Scene(), "cup")))', {"chelsea", "coffee"}),
    ],
)
def test_matches(indexed, text, expected):
    assert names(Library(indexed).search(text)) == expected


def test_a_match_shows_its_boxes_and_steps(library):
    results = library.search("a spoon right of a cup")
    (hit,) = results.hits
    spoon, cup = hit.objects
    assert (spoon.label, cup.label) == ("spoon", "cup")
    assert cup.box == pytest.approx((170, 17, 412, 305), abs=25)
    assert [(a.subject, a.relation, a.object) for a in hit.relations] == [(spoon.box, "right of", cup.box)]
    steps = library.why(results, hit)[1]
    assert [step.operation for step in steps] == ["Filter", "Filter", "Related", "Exist"]
    assert steps[-1].probability == pytest.approx(hit.score, abs=1e-3)


@pytest.mark.parametrize(("text", "last"), [("a spoon next to a cup", "Exist"), ("a red cup", "Depicts")])
def test_the_look_is_a_step_only_where_it_was_weighed(library, text, last):
    results = library.search(text, near=True)
    assert library.why(results, results.hits[0])[1][-1].operation == last


def test_near_misses_follow_the_matches(library):
    assert [hit.match for hit in library.search("a cat", top=3, near=True).hits] == [True, False, False]


def test_a_near_miss_shows_only_the_things_that_it_has(library):
    hits = library.search("a cat and a giraffe left of a bus", top=6, near=True).hits
    assert [(hit.path.stem, found.label) for hit in hits for found in hit.objects] == [("chelsea", "cat")]
    assert not any(hit.relations for hit in hits)


def test_too_few_is_a_nearer_miss_than_none(library):
    assert [(hit.path.stem, hit.match) for hit in library.search("nine cats", top=1, near=True).hits] == [
        ("chelsea", False)
    ]


def test_it_says_what_it_cannot_count(library):
    assert "Cannot count trees" in library.search("three trees").notes[0]
    with pytest.raises(UserError, match="Cannot count clouds"):
        library.search("more clouds than cars")


def test_filters_apply_before_the_cut(library, photos, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2019:12:31 23:59:00"
    (folder := tmp_path / "more" / "2019").mkdir(parents=True)
    Image.open(photos / "chelsea.png").resize((150, 100)).save(folder / "old.jpg", exif=exif)
    library.index(folder.parent)
    assert folder.parent in library.folders()
    assert names(library.search("a cat in 2019", top=1)) == {"old"}
    assert names(library.search("a cat", top=1, scope=Scope(folder))) == {"old"}
    assert names(library.search("a cat", top=1, scope=Scope(photos))) == {"chelsea"}
    assert names(library.search("a cat", scope=Scope(since=date(2019, 1, 1), until=date(2019, 12, 31)))) == {"old"}
    assert names(library.search("a cat", scope=Scope(since=date(2020, 1, 1)))) == set()
    assert [hit.path.stem for hit in library.similar(photos / "chelsea.png", top=2).hits] == ["chelsea", "old"]


def test_orientation_does_not_change_left_and_right(photos, tmp_path):
    turns = (None, 0, 3, 1, 5, 2, 6, 4)  # Pillow's transpositions that each EXIF orientation undoes
    for orientation, turn in enumerate(turns, 1):
        image, exif = Image.open(photos / "coffee.png"), Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        (image if turn is None else image.transpose(turn)).save(tmp_path / f"{orientation}.jpg", exif=exif, quality=95)
    library = Library(tmp_path / "library")
    library.index(tmp_path)
    assert len(library.search("a cup left of a spoon").hits) == 8
    assert not library.search("a cup right of a spoon").hits


@pytest.mark.parametrize("damage", ["missing", "truncated", "flipped"])
def test_the_index_files_are_rebuilt(library, damage):
    (file,) = (library.path / "derived").rglob("*.npy")
    whole = file.read_bytes()
    middle = len(whole) // 2
    if damage == "missing":
        shutil.rmtree(library.path / "derived")
    else:
        file.write_bytes(whole[:middle] + (b"" if damage == "truncated" else bytes(400) + whole[middle + 400 :]))
    assert names(library.search("a cat")) == {"chelsea"}
    assert file.read_bytes()[middle : middle + 400] == whole[middle : middle + 400]


def test_a_taught_word_works_like_any_noun(library, photos, tmp_path):
    cat, before = Image.open(photos / "chelsea.png"), library.search("a cup", near=True)
    examples = [tmp_path / f"{k}.jpg" for k in range(3)]
    for k, path in enumerate(examples):
        cat.crop((20 * k, 10 * k, 400 + 15 * k, 280)).save(path)
    assert library.teach("Spot", examples) == "a kind of cat"
    reopened = Library(library.path)
    assert names(reopened.search("spot")) == names(reopened.search("exactly one Spot")) == {"chelsea"}
    assert names(reopened.search("a cat but no Spot")) == names(reopened.search("Spot left of a cup")) == set()
    assert reopened.search("a cup", near=True) == before
    reopened.forget_word("Spot")
    assert library.words() == []
    with pytest.raises(UserError, match="grammar"):
        library.teach("without", examples)


def test_the_users_own_files_beside_the_index_are_left_alone(library):
    shutil.rmtree(library.path / "derived")
    (crops := library.path / "derived" / "crops").mkdir(parents=True)
    for name in ("b.jpg", "0.npy"):
        (crops / name).write_text("mine")
    assert names(library.search("a cat")) == {"chelsea"}
    library.forget_folder(next(iter(library.status().folders)))
    assert sorted(file.name for file in crops.iterdir()) == ["0.npy", "b.jpg"]


@pytest.mark.parametrize("name", ["", " "])
def test_an_empty_name_forgets_nothing(library, photos, monkeypatch, name):
    monkeypatch.chdir(photos.parent)
    with pytest.raises(UserError, match="name is empty"):
        library.forget_folder(name)
    assert library.status().photos == 6
