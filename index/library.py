"""The Python API. The command line and the app only wrap it."""

import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from platformdirs import user_data_path

from nscl_nl.concept_file import ConceptFile
from nscl_nl.errors import UserError
from nscl_nl.index.indexer import Indexer, IndexReport, Progress, Skipped
from nscl_nl.index.lock import sole_writer
from nscl_nl.index.results import Hit, Results, Status
from nscl_nl.index.store import Scope, Store, real_path
from nscl_nl.parsers.language.program_text import check_length
from nscl_nl.perception.settings import Perception, detector_name

if TYPE_CHECKING:
    from nscl_nl.answering.answers import Answer
    from nscl_nl.explanation import Step
    from nscl_nl.index.finder import Finder
    from nscl_nl.parsers.parser import Reading
    from nscl_nl.perception.cluster import Cluster
    from nscl_nl.perception.perceiver import Perceiver
    from nscl_nl.scene import Box, Scene

PathLike = str | os.PathLike[str]
EVERYWHERE = Scope()


class Library:
    """A folder that holds what is known about a photo collection. Models load when first needed.

    `path` defaults to `NSCL_LIBRARY`, then to the user's data folder. `detector` defaults to the one that the library
    was made with, and `concepts` to the shipped ones. One object may be shared between threads.
    """

    def __init__(
        self, path: PathLike | None = None, *, detector: str | None = None, concepts: PathLike | None = None
    ) -> None:
        path = path or os.environ.get("NSCL_LIBRARY") or user_data_path("nscl-nl") / "library"
        self.path = Path(path).expanduser().absolute()
        self.concepts = ConceptFile(Path(concepts) if concepts else None)
        self._detector = detector and detector_name(detector)
        self._store = Store(self.path)
        self._perceivers: dict[bool, Perceiver] = {}
        self._loading = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @property
    def exists(self) -> bool:
        return self._store.path.exists()

    @property
    def has_photos(self) -> bool:
        return self.exists and self._store.has_photos()

    def folders(self) -> list[Path]:
        """The indexed folders, and those directly inside them that hold photos."""
        roots = self._store.folders() if self.exists else {}
        return sorted({*roots, *(inner for root in roots for inner in self._store.folders_inside(root))})

    @property
    def perception(self) -> Perception:
        """How scenes are made: as the library's were, which the options must agree with."""
        recorded = self._store.perception() if self.exists else None
        wanted = self.concepts.perception(self._detector or (recorded.detector if recorded else None))
        wanted = replace(wanted, own_features=wanted.own_features or bool(recorded and recorded.own_features))
        if recorded and recorded != wanted:
            now = wanted if str(wanted) != str(recorded) else "this release's models"
            raise UserError(
                f"The library {self.path} was made with {recorded}, and cannot be mixed with {now}. "
                "Leave out --detector and --concepts, or start another library with --library"
            )
        return wanted

    def _perceiver(self, many: bool = False) -> "Perceiver":
        from nscl_nl.perception.perceiver import Perceiver

        with self._loading:
            if many not in self._perceivers:
                self._perceivers[many] = Perceiver(self.perception, many)
            return self._perceivers[many]

    def _for_many(self, ray: str | None) -> "Perceiver | Cluster":
        from nscl_nl.perception.cluster import Cluster

        return self._perceiver(many=True) if ray is None else Cluster(self.perception, ray)

    def _create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make a library at {self.path}: {error.strerror}") from None

    # Keeping it current

    def index(
        self,
        *folders: PathLike,
        exclude: Sequence[str] | None = None,
        progress: Progress | None = None,
        ray: str | None = None,
    ) -> IndexReport:
        """Add folders, or with none scan the known ones again. A folder keeps its `exclude` until given another.

        `ray` is the address of a Ray cluster on which to run the models.
        """
        roots = [real_path(folder) for folder in folders]
        known = self._store.folders() if self.exists else {}
        for typed, root in zip(folders, roots, strict=True):
            if not os.fspath(typed).strip() or not root.is_dir():
                kept = "; its photos stay in the library" * (root in known)
                raise UserError(f"{typed} is not a folder" if root.exists() else f"There is no folder {typed}{kept}")
        if not roots and not known:
            raise UserError("Name a folder of photos: nscl index FOLDER")
        perception = self.perception
        self._create()
        with sole_writer(self.path):
            before = self._store.last_id()
            indexer = Indexer(self._store, perception, lambda: self._for_many(ray), progress or (lambda *_: None))
            report = indexer.run({root: known.get(root, []) if exclude is None else exclude for root in roots or known})
            if report.indexed:
                self._finder.derived.update(since=before + 1)
                self.concepts.model.for_search.warm_up()
        return report

    def forget_folder(self, folder: PathLike | None = None) -> int:
        """Discard a folder's scenes, or with none the scenes of deleted photos. Returns how many went."""
        from nscl_nl.index.derived import drop_shards

        if folder is not None and not os.fspath(folder).strip():
            raise UserError("The folder's name is empty; name the folder to forget")
        root = None if folder is None else real_path(folder)
        if not self.exists or (root and root not in self._store.folders() and not self._store.count_files(root)):
            raise UserError(f"{folder} is not in the library" if root else "The library is empty")
        with sole_writer(self.path):
            discarded = self._store.discard(root)
            drop_shards(self.path, discarded)
            self.__dict__.pop("_finder", None)
        return len(discarded)

    def status(self) -> Status:
        if not self.exists:
            return Status(self.path, 0, 0, 0, 0, {}, [], [], None, None)
        store, size = self._store, 0
        for file in self.path.rglob("*"):
            with suppress(OSError):  # a writer's scratch file may go at any moment
                size += file.stat().st_size
        recorded, folders = store.perception(), {folder: store.count_files(folder) for folder in store.folders()}
        models = (recorded.detector, recorded.encoder) if recorded else (None, None)
        skipped = [Skipped(*row) for row in store.skipped()]
        return Status(self.path, *store.counts(), size, folders, skipped, self.words(), *models)

    def check(self) -> list[str]:
        """What is wrong with the record; nothing, if it is whole."""
        return self._store.problems() if self.exists else []

    # Searching

    @cached_property
    def _finder(self) -> "Finder":
        if not self.exists or self._store.perception() != self.perception:
            raise UserError(f"The library {self.path} has no photos yet; add some with: nscl index FOLDER")
        from nscl_nl.index.finder import Finder

        return Finder(self._store, self.concepts)

    def parse(self, text: str, *, question: bool | None = None) -> list["Reading"]:
        """The readings of a search or a question, best first. `question` is guessed from the wording if not given."""
        check_length(text)
        from nscl_nl.parsers.english.dates import split_dates
        from nscl_nl.parsers.parser import Additions

        parser, additions = self.concepts.model.parser, Additions(self.words(), (split_dates,))
        if parser.is_question(text) if question is None else question:
            if found := parser.read_question(text, additions):
                return self.concepts.model.answerer.ranked(found)
            if question:
                return []
        return parser.read_search(text, additions)

    def search(
        self, text: str, *, top: int | None = 20, near: bool = False, scope: Scope = EVERYWHERE, explain: bool = True
    ) -> Results:
        """The photos that match English or a program, best first.

        `top=None` gives all of them, and `near` adds near misses. Without `explain`, hits have no objects.
        """
        check_length(text)
        return replace(self._finder.search(self.parse(text, question=False)[0], top, near, scope, explain), query=text)

    def score(self, text: str, photo: PathLike) -> float:
        """The probability that one photo matches a search."""
        return self._finder.score(self.parse(text, question=False)[0], self._scene(photo)[0])

    def similar(
        self, photo: PathLike, box: "Box | None" = None, *, top: int = 20, scope: Scope = EVERYWHERE
    ) -> Results:
        """The photos most like this one, or holding something most like what is in `box`."""
        return self._finder.similar(Path(photo), self._scene(photo)[0], box, top, scope)

    def why(self, results: Results, hit: Hit) -> tuple[Hit, tuple["Step", ...]]:
        """A hit with its evidence, and each step of the search's program on it."""
        return self._finder.explain(results.program, hit, self._scene(hit.path)[0]) if results.program else (hit, ())

    def examples(self) -> list[str]:
        """A few searches of different kinds that have matches in this library."""
        from nscl_nl.index.examples import examples

        nouns = [noun for noun, _ in self.commonest()]
        return examples(nouns, lambda text: bool(self.search(text, top=1, explain=False).hits))

    def commonest(self, limit: int = 12) -> list[tuple[str, int]]:
        """The concepts found in the most photos, each with its number of photos."""
        return self._finder.commonest(limit)

    # Asking and teaching

    def _scene(self, photo: PathLike) -> tuple["Scene", Sequence[str]]:
        """The stored scene if there is one, else a new one, with the detector's labels."""
        from nscl_nl.media.photo import content_key, open_photo
        from nscl_nl.scene import Scene

        path, recorded = Path(photo).expanduser(), self.exists and self._store.perception() == self.perception
        with suppress(OSError):  # `open_photo` names the cause
            if recorded and path.is_file() and (number := self._store.photo_with(content_key(path))):
                return Scene.from_bytes(self._store.scenes([number])[number]), self._store.labels()
        opened = open_photo(path)
        return self._perceiver().scene(opened), self._perceiver().labels

    def ask(self, photo: PathLike, question: str, choices: Iterable[str] = (), *, symbolic: bool = False) -> "Answer":
        """Answer a question about any photo. With `symbolic`, the reader model is never loaded."""
        from nscl_nl.answering.answers import answer
        from nscl_nl.batch import Batch
        from nscl_nl.concepts.taught import Taught

        readings, (scene, labels) = self.parse(question, question=True), self._scene(photo)
        model = self.concepts.model
        concepts = Taught(model.for_question(readings), self._store.words() if self.exists else {})
        image = None if symbolic else Path(photo).expanduser()
        return answer(model.answerer, concepts, Batch([scene], labels), question, readings, list(choices), image)

    def teach(
        self,
        word: str,
        photos: Sequence[PathLike],
        *,
        boxes: Sequence["Box | None"] = (),
        unlike: Sequence[PathLike] = (),
    ) -> str:
        """Learn `word` from a few photos, optionally with a box each and counter-examples. Says what it learned."""
        from nscl_nl.batch import Batch
        from nscl_nl.learning.teaching import checked_name, learn_word

        word = checked_name(word, len(photos), len(boxes))
        found = [self._scene(photo) for photo in (*photos, *unlike)]
        batch = Batch([scene for scene, _ in found], found[0][1])
        concept = learn_word(self.concepts.model.space, word, batch, len(photos), boxes)
        self._create()
        self._store.set_word(word, concept.to_bytes())
        return f"a kind of {concept.kind_of}" if concept.kind_of else "a look of a photo or a part of one"

    def words(self) -> list[str]:
        return list(self._store.words()) if self.exists else []

    def forget_word(self, word: str) -> None:
        if not (self.exists and self._store.remove_word(" ".join(word.lower().split()))):
            raise UserError(f"{word!r} is not a taught word; `nscl teach --list` shows them")
