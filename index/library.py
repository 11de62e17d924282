"""The Python API. The command line and the app only wrap it.

`upkeep` writes the library, `finder` searches it, `browsing` lists it, `words` and `people` teach it, and `scenes`
finds any photo's scene.
"""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from platformdirs import user_data_path

from nscl_nl.concept_file import ConceptFile
from nscl_nl.errors import UserError
from nscl_nl.evidence.faces import FACES
from nscl_nl.evidence.source import Vocabulary
from nscl_nl.evidence.sources import SOURCES, details_of, fact_rules, senses_of
from nscl_nl.index import asking, upkeep
from nscl_nl.index.background import BackgroundIndexing
from nscl_nl.index.browsing import Browsing
from nscl_nl.index.collection import Collection, CollectionAnswer
from nscl_nl.index.exclusions import Exclusions
from nscl_nl.index.files import real_path
from nscl_nl.index.given_photos import GivenPhotos, PhotoLike, expanded
from nscl_nl.index.lessons import Lessons
from nscl_nl.index.named_faces import teach_named_faces
from nscl_nl.index.people import People
from nscl_nl.index.report import IndexReport, OnStage, Progress
from nscl_nl.index.results import EVERYWHERE, Evidence, Hit, Results, Scope, Sort, Status
from nscl_nl.index.scenes import Scenes
from nscl_nl.index.store import Store
from nscl_nl.index.terms import Terms
from nscl_nl.index.unfinished import UnfinishedRun, unfinished_run
from nscl_nl.index.upkeep import PathLike
from nscl_nl.index.words import MOST_AT_ONCE, Words
from nscl_nl.parsers.language.program import facts_in
from nscl_nl.parsers.language.program_text import check_length
from nscl_nl.parsers.parser import Additions, Reading
from nscl_nl.perception.settings import Perception, detector_name
from nscl_nl.scene import Box

if TYPE_CHECKING:
    from nscl_nl.answering.answer import Answer
    from nscl_nl.explanation import Step
    from nscl_nl.index.finder import Finder

REVIEWED_FROM = 1000  # of a word's best results


def default_path() -> Path:
    return user_data_path("nscl-nl") / "library"


class Library:
    """A folder that holds what is known about a photo collection. Models load when first needed.

    `path` defaults to `NSCL_LIBRARY`, then to the user's data folder. `detector` defaults to the one that the library
    was last indexed with, and `concepts` to the shipped ones. One object may be shared between threads.
    Wherever a method takes a photo, that may be a path, a hit or a PIL image.
    """

    def __init__(
        self, path: PathLike | None = None, *, detector: str | None = None, concepts: PathLike | None = None
    ) -> None:
        self.path = expanded(path or os.environ.get("NSCL_LIBRARY") or default_path()).absolute()
        self._file_of = GivenPhotos(kept=MOST_AT_ONCE).path
        self.concepts = ConceptFile(Path(concepts) if concepts else None)
        self._store = Store(self.path)
        self._scenes = Scenes(self._store, self.concepts, detector_name(detector) if detector else None)
        self._lessons = Lessons(self._store, self.concepts, self._scenes)
        self.taught = Words(self._store, self._lessons, lambda text: self.parse(text, question=False)[0].program)
        self.people = People(self._store, self._lessons, self.taught)
        self.browse = Browsing(self._store, self.concepts)
        self.background = BackgroundIndexing(self._store, self.index)
        self._loaded_finder: Finder | None = None
        self._loading = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.database.close()

    @property
    def exists(self) -> bool:
        return self._store.database.exists

    @property
    def has_photos(self) -> bool:
        return self.exists and self._store.files.has_photos()

    @property
    def stamp(self) -> tuple[tuple[int, int], ...]:
        """It differs once any process has changed the library, so it tells a cache when to let go."""
        return tuple((size, time) for size, time in self._store.database.stamp() if size)  # Readers touch an empty log.

    @property
    def perception(self) -> Perception:
        """The detector that photos are given to."""
        return self._scenes.perception

    def folders(self) -> list[Path]:
        """The indexed folders. `browse.folders` has those inside them too."""
        return self._store.files.roots() if self.exists else []

    # Keeping it current

    def index(
        self,
        *folders: PathLike,
        exclude: Sequence[str] | None = None,
        progress: Progress | None = None,
        ray: str | None = None,
        on_stage: OnStage | None = None,
    ) -> IndexReport:
        """Add folders, or with none scan the known ones again; then make every layer that any photo lacks.

        A named folder keeps its `exclude` until given another. With no folder named, every folder adds `exclude` to
        its own. `ray` is the address of a Ray cluster on which to run the models. `background` does all this on a
        thread of its own.
        """
        report = upkeep.index(self._store, self.concepts, self._scenes, folders, exclude, progress, ray, on_stage)
        self._lessons.renew()
        if report.indexed or report.filled or report.added:
            teach_named_faces(self._store, self._lessons)
        return report

    def unfinished_run(self) -> UnfinishedRun | None:
        """The run of indexing that is going on in any process or was cut short, if there is one."""
        return unfinished_run(self._store)

    def exclusions(self, folder: PathLike) -> tuple[str, ...]:
        """An indexed folder's patterns. `index(folder, exclude=...)` replaces them."""
        known = self._store.files.folders() if self.exists else {}
        found = known.get(expanded(folder)) or known.get(real_path(folder))
        return found.excludes if found else ()

    def forget_folder(self, folder: PathLike | None = None) -> int:
        """Discard the photos that only this folder brought in, or with none the deleted photos. Returns how many."""
        discarded = upkeep.forget(self._store, folder)
        self._loaded_finder = None  # it holds their rows of the search index
        return discarded

    def status(self) -> Status:
        return upkeep.status(self._store)

    def check(self) -> list[str]:
        """What is wrong with the record; nothing, if it is whole."""
        return upkeep.check(self._store)

    # Searching

    @property
    def _finder(self) -> "Finder":
        upkeep.require_photos(self._store)
        from nscl_nl.index.finder import Finder  # it imports torch, which upkeep does without

        with self._loading:
            finder = self._loaded_finder = self._loaded_finder or Finder(self._store, self.concepts, self._scenes)
        return finder

    def parse(self, text: str, *, question: bool | None = None) -> list[Reading]:
        """The readings of a search or a question, best first. `question` is guessed from the wording if not given."""
        check_length(text)
        model = self.concepts.model
        is_question = model.parser.is_question(text) if question is None else question
        found = self._read_question(text) if is_question else []
        return found if found or question else model.parser.read_search(text, self._additions())

    @property
    def _vocabulary(self) -> Vocabulary:
        return Terms(self._store) if self.exists else Vocabulary()

    def _additions(self, more_names: Sequence[str] = ()) -> Additions:
        names, vocabulary = [*dict.fromkeys([*self._store.words.names(), *more_names])], self._vocabulary
        return Additions(names, fact_rules(vocabulary), partial(senses_of, vocabulary))

    def _read_question(self, text: str, tagged: Sequence[str] = ()) -> list[Reading]:
        """`tagged` are the people in the metadata of the photo that is asked about, which may be in no library."""
        names = asking.tagged_names_in(text, self._vocabulary, tagged)
        return self.concepts.model.read_question(text, self._additions(names))

    def search(
        self,
        text: str,
        *,
        top: int | None = 20,
        near: bool = False,
        scope: Scope = EVERYWHERE,
        explain: bool = True,
        sort: Sort = "score",
        exact: bool = False,
    ) -> Results:
        """The photos and videos that match English or a program, best first.

        `top=None` gives all of them, and `near` adds near misses. Without `explain`, hits have no objects or
        details. Sorted by "date" they are the newest `top` of all matches, and by "oldest" the oldest. In a large
        library some searches judge only the likeliest photos, and their results say so; `exact` judges them all.
        """
        check_length(text)
        results = self._finder.search(self.parse(text, question=False)[0], top, near, scope, explain, sort, exact)
        return replace(results, query=text)

    def score(self, text: str, photo: PhotoLike) -> float:
        """The probability that one photo matches a search."""
        finder, reading = self._finder, self.parse(text, question=False)[0]
        named = [fact.source for fact in facts_in(reading.program)]
        return finder.score(reading, self._scenes.of(self._file_of(photo), also=[*named, *self._face_layer()]))

    def scores(self, text: str) -> dict[Path, float]:
        """The probability that each file of the library matches a search. A video has that of its best frame."""
        found = self.search(text, top=None, near=True, explain=False, exact=True)
        every = self._store.files.paths(self._store.files.photos_in()).values()
        ruled_out = {path: 0.0 for paths in every for path in paths}
        return ruled_out | {path: hit.score for hit in found for path in hit.paths}

    def similar(self, photo: PhotoLike, box: Box | None = None, *, top: int = 20, scope: Scope = EVERYWHERE) -> Results:
        """The photos most like this one, or holding something most like what is in `box`."""
        file = self._file_of(photo)
        return self._finder.similar(file, self._scenes.of(file, any_detector=True), box, top, scope)

    def near_duplicates(self, scope: Scope = EVERYWHERE) -> list[Results]:
        """The groups of photos that are nearly one picture, the newest group and the largest photo first."""
        groups = (self.browse.photos([entry.id for entry in group]) for group in self.browse.near_duplicates(scope))
        return [Results("", None, "near-duplicates", tuple(hits)) for hits in groups]

    def evidence(self, photo: PhotoLike) -> Evidence:
        """The detections, facts and vector of any photo."""
        from nscl_nl.explanation import Found

        described = [source.name for source in SOURCES if source.name != FACES]
        scene = self._scenes.of(self._file_of(photo), any_detector=True, also=described)
        detections = (
            Found(label, scene.pixels(region), float(scene.class_scores[region - 1, 0]))
            for region, label in scene.likely_objects().items()
        )
        return Evidence(
            scene.size, scene.taken, (*detections,), details_of(scene), scene.photo_vector.astype("float32")
        )

    def warm_up(self) -> None:
        """Load what a search needs, so that the first one is as quick as any."""
        with suppress(UserError):  # There are no photos yet.
            self.search("a red door", top=1)

    def why(self, results: Results, hit: Hit) -> tuple[Hit, tuple["Step", ...]]:
        """A hit with its evidence, and each step of the search's program on it."""
        if not results.program:
            return hit, ()
        return self._finder.explain(results.program, hit, self._scenes.of(hit.picture, any_detector=True))

    def explain(self, text: str, hit: Hit) -> tuple[Hit, tuple["Step", ...]]:
        """As `why`, for any search on any of the library's photos. The hit gets its score for that search."""
        reading = self.parse(text, question=False)[0]
        return self._finder.judge(reading, hit, self._scenes.of(hit.picture, any_detector=True))

    def examples(self) -> list[str]:
        """A few searches of different kinds that have matches in this library."""
        from nscl_nl.index.examples import examples

        nouns = [noun for noun, _ in self.commonest()]
        return examples(nouns, lambda text: bool(self.search(text, top=1, explain=False).hits))

    def commonest(self, limit: int = 12) -> list[tuple[str, int]]:
        """The concepts found in the most photos, each with its number of photos."""
        return self._finder.commonest(limit)

    # Asking and teaching. `taught` and `people` have the rest.

    def _face_layer(self) -> list[str]:
        """What a photo outside the library needs, if anyone could be recognised in it."""
        return [FACES] if self._lessons.people() and not self.people.note else []

    def objects(self, photo: PhotoLike) -> list[tuple[str, Box]]:
        """The class and box of each object that is detected in a photo."""
        return self._scenes.of(self._file_of(photo), any_detector=True).objects()

    def _matched_box(self, search: str, photo: PhotoLike, word: str) -> Box | None:
        """The detected object that a search finds in a photo, if the word can mean it.

        Which person is meant is left for the faces to say. A word that is taught already keeps its class, so adding
        Rex's photo from a search for a couch does not make him one.
        """
        scene, known = self._scenes.of(self._file_of(photo), any_detector=True), self.taught.get(word)
        found = self._finder.bound_objects(self.parse(search, question=False)[0], scene)
        for label, box in scene.objects():
            if found and box == found[0].box and label != "person" and (not known or label == known.kind_of):
                return box
        return None

    def ask(self, photo: PhotoLike, question: str, choices: Iterable[str] = (), *, symbolic: bool = False) -> "Answer":
        """Answer a question about any photo. With `symbolic`, the reader model is never loaded."""
        readings = self.parse(question, question=True)
        from nscl_nl.answering.from_text import layers_needed
        from nscl_nl.answering.who import tagged_people
        from nscl_nl.batch import Batch

        file = self._file_of(photo)
        scene = self._scenes.of(file, also=[*layers_needed(question, readings), *self._face_layer()])
        if tagged := tagged_people(scene):
            readings = self._read_question(question, tagged)
        image, taught = None if symbolic else file, self._store.words.meanings()
        answer = self.concepts.model.ask(question, readings, Batch([scene]), [*choices], taught, image)
        return replace(answer, reading=readings[0] if readings else None, photo=file)

    def ask_each(
        self, question: str, photos: Iterable[PhotoLike], choices: Iterable[str] = (), *, symbolic: bool = False
    ) -> Iterator[asking.Row]:
        """Put one question to each photo in turn. One that cannot be read has a row with its error."""
        ask = partial(self.ask, question=question, choices=[*choices], symbolic=symbolic)
        return asking.ask_each(ask, map(self._file_of, photos))

    def photos_in(self, folder: PathLike) -> list[Path]:
        """The photos in any folder and below it, but for those that the library's patterns leave out."""
        return asking.photos_in(real_path(folder), Exclusions(self._store.files.folders() if self.exists else {}))

    def ask_collection(self, question: str, scope: Scope = EVERYWHERE) -> CollectionAnswer:
        """Answer a question about all the photos: how many show a thing, or when, where and of whom they are."""
        search = partial(self.search, top=None, scope=scope, explain=False, exact=True)
        return Collection(self._store, self.browse, self.taught, scope, search, self.commonest).answer(question)

    def teach(
        self,
        word: str,
        photos: Sequence[PhotoLike] = (),
        *,
        boxes: Sequence[Box | None] = (),
        unlike: Sequence[PhotoLike] = (),
        found_by: str | None = None,
    ) -> str:
        """Add examples and counter-examples to a word or a person's name, and say what it is now learned as.

        The word means the object in each photo's box; or else the one that the search `found_by` finds there; or
        else what the examples share.
        """
        if found_by and not boxes:
            boxes = [self._matched_box(found_by, photo, word) for photo in photos]
        return str(self.taught.teach(word, [*map(self._file_of, photos)], boxes, [*map(self._file_of, unlike)]))

    def correct(self, word: str, photo: PhotoLike, is_right: bool, box: Box | None = None) -> str:
        """Say that a photo, or the object in `box`, is or is not `word`, which may be taught or ordinary.

        That holds for the photo for good, and the word learns from it. Says what the word is now learned as.
        """
        return str(self.taught.correct(word, self._file_of(photo), is_right, box))

    def to_review(self, word: str, top: int = 5) -> list[Hit]:
        """The photos whose answers would teach a word most, which are those that it is least sure of."""
        results = self.search(self.taught.search_for(word), top=REVIEWED_FROM, near=True, explain=False)
        return [self.why(results, hit)[0] for hit in self.taught.doubtful(word, results.hits)[:top]]

    def words(self) -> list[str]:
        """The taught words, in lower case."""
        return [record.word for record in self._store.words.records() if record.names]

    def forget_word(self, word: str) -> None:
        """`taught.restore` undoes it."""
        self.taught.forget(word)
