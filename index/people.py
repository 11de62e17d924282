"""The faces in a library that have no name yet. Only a user, or a name written in their files, gives one."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nscl_nl.errors import UserError
from nscl_nl.evidence.faces import FACES, HOW_TO_INSTALL, Faces, faces_of
from nscl_nl.index.lessons import Lessons
from nscl_nl.index.lock import sole_writer
from nscl_nl.index.results import MATCH, hit_at
from nscl_nl.index.store import Store
from nscl_nl.index.words import Words
from nscl_nl.scene import Box

MOST_GROUPED = 20_000  # faces; every pair is compared, so of more than this only the largest are
NARROWEST_GROUPED = 50  # in pixels; smaller faces are so blurred that strangers look alike
SHOWN_OF_A_GROUP = 6  # faces, which are also the ones that naming the group teaches from
CORE_OF_A_GROUP = 0.75  # the share nearest to its centre, from which they are taken


@dataclass(frozen=True)
class Face:
    path: Path
    box: Box
    person: Box  # the box of the person whose face it is


@dataclass(frozen=True)
class FaceGroup:
    id: str  # of the face at its centre, so it does not shift as other groups are named
    photos: int
    faces: tuple[Face, ...]  # a few of them


def faces_note(store: Store) -> str | None:
    """Why people cannot be told apart in this library, if they cannot."""
    if FACES in store.switched_off():
        return "Faces are turned off in this library, so people are not told apart; `nscl people --on` turns them on."
    if not Faces().is_installed():
        return f"Telling people apart needs the face model: {HOW_TO_INSTALL}."
    return None


class People:
    """`Library.people`."""

    def __init__(self, store: Store, lessons: Lessons, words: Words) -> None:
        self._store, self._lessons, self._words = store, lessons, words

    @property
    def is_on(self) -> bool:
        return FACES not in self._store.switched_off()

    @property
    def note(self) -> str | None:
        """Why people cannot be told apart here, if they cannot."""
        return faces_note(self._store)

    def turn_on(self) -> None:
        """The next `index` finds the faces, and learns the names again from their examples."""
        if not self.is_on:
            self._store.switch(FACES, on=True)

    def turn_off(self) -> None:
        """Erases every face's embedding. A name then finds only the photos that it was given for."""
        self._store.database.make_folder()
        with sole_writer(self._store):
            with self._store.database.transaction():
                self._store.switch(FACES, on=False)
                self._lessons.drop_layer(FACES)
            self._store.database.compact()

    def _shown(self, photos: np.ndarray, faces: np.ndarray) -> tuple[Face, ...]:
        detector = self._store.detector()
        assert detector
        scenes, paths = self._store.scenes(photos.tolist(), detector), self._store.files.paths(photos.tolist())
        return tuple(
            Face(
                hit_at(paths[photo], 1, scene).picture,
                scene.in_pixels(face["box"].tolist()),
                scene.pixels(face["region"]),
            )
            for photo, face in zip(photos.tolist(), faces, strict=True)
            if (scene := scenes.get(photo)) and photo in paths and len(faces_of(scene))
        )

    def groups(self, top: int | None = 20) -> list[FaceGroup]:
        """The unnamed faces that seem to be one person's, the group in the most photos first."""
        from nscl_nl.concepts.people import face_scores
        from nscl_nl.index.faces import stored_faces
        from nscl_nl.learning.teaching.people import group_faces

        if not self._store.database.exists:
            return []
        photos, faces = stored_faces(self._store)
        items = self._store.items(np.unique(photos).tolist())
        is_wanted = np.isin(photos, [*items]) & (faces["width"] >= NARROWEST_GROUPED)
        for person in self._lessons.people():
            is_wanted &= face_scores(person, faces["embedding"]) < np.log(MATCH)
        rows = is_wanted.nonzero()[0]
        rows = rows[np.argsort(-faces["width"][rows].astype(int), kind="stable")[:MOST_GROUPED]]
        found = []
        for group in group_faces(faces["embedding"][rows]) if len(rows) else ():
            # One face for each photo or video, the nearest to the centre.
            members = list({items[photos[row]]: row for row in rows[group][::-1]}.values())
            found.append(sorted(members, key={row: k for k, row in enumerate(rows[group])}.__getitem__))
        groups = []
        for members in sorted((each for each in found if len(each) > 1), key=len, reverse=True)[:top]:
            reach = min(max(CORE_OF_A_GROUP * len(members), SHOWN_OF_A_GROUP), len(members)) - 1
            shown = np.array(members)[np.unique(np.linspace(0, reach, SHOWN_OF_A_GROUP).round().astype(int))]
            name = f"{photos[members[0]]}.{faces['region'][members[0]]}"
            groups.append(FaceGroup(name, len(members), self._shown(photos[shown], faces[shown])))
        return [group for group in groups if group.faces]

    def name_group(self, group: FaceGroup | str, name: str) -> str:
        """Teaches a name from a group, or from the group with this id. A name that is taught already gains it."""
        if isinstance(group, str):
            if not (found := [each for each in self.groups(top=None) if each.id == group]):
                raise UserError(f"There is no group of faces {group!r}; `nscl people` lists them")
            group = found[0]
        paths, boxes = [face.path for face in group.faces], [face.person for face in group.faces]
        return str(self._words.teach(name, paths, boxes, ()))
