"""Teaches the names that other programs have written on faces, in a photo's file or its sidecar."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from nscl_nl.concepts.meanings import Person, meaning_or_none
from nscl_nl.errors import UserError
from nscl_nl.evidence.faces import FACES, HAS_FACE, face_in, faces_of
from nscl_nl.evidence.tags import Tags
from nscl_nl.index.lessons import Answer, Lessons
from nscl_nl.index.results import hit_at
from nscl_nl.index.store import Store
from nscl_nl.index.terms import Terms
from nscl_nl.index.word_store import WordRecord
from nscl_nl.index.words import checked_name, record_named
from nscl_nl.media.metadata import Face

EXAMPLES_OF_A_NAME = 12  # More teach little, and each keeps a copy of its photo.
MOST_TRIED = 200  # Of one name's regions, since the face model sees no face in some.
# The setting that lists, for each name, the photos that have been looked at for it, and whether each became an example.
# A user who removes such an example must not get it back.
LOOKED_AT = "named faces"


def _regions(store: Store) -> dict[str, dict[int, Face]]:
    """For each name as the parser reads it, its region in each photo that has a face."""
    with_faces = [photo for _, photos in Terms(store).layers_with(FACES, [[HAS_FACE]]) for photo in photos]
    found: dict[str, dict[int, Face]] = defaultdict(dict)
    for photo, packed in sorted(store.layer_of_each(Tags.name, list(store.items(with_faces))).items()):
        with suppress(ValueError, TypeError):  # `nscl status --check` finds a damaged layer.
            for region in Tags().unpack(packed).faces:
                with suppress(UserError):  # What cannot be a taught word is still a tag.
                    found[checked_name(region.name)[0]][photo] = region
    return found


def _answer(store: Store, lessons: Lessons, photo: int, region: Face) -> Answer | None:
    """None if the region holds no face that we see, as a pet's does not."""
    detector = store.detector()
    scene = store.scenes([photo], detector).get(photo) if detector else None
    if not scene or (face := face_in(faces_of(scene), region.box)) is None:
        return None
    picture = hit_at(store.files.paths([photo])[photo], 1, scene).picture
    return lessons.answer(picture, True, scene.pixels(int(face["region"])))


def _spread_out(photos: list[int]) -> list[int]:
    """In an order whose first few are far apart, so that a name is not learned from one afternoon."""
    stride = max(len(photos) // EXAMPLES_OF_A_NAME, 1)
    return [photo for start in range(stride) for photo in photos[start::stride]]


def teach_named_faces(store: Store, lessons: Lessons) -> None:
    """A name that the user has forgotten, renamed or taught as something else is left alone."""
    looked_at: dict[str, dict[str, bool]] = json.loads(store.setting(LOOKED_AT) or "{}")
    for word, regions in _regions(store).items():
        record, seen = record_named(store.words.records(), word), looked_at.setdefault(word, {})
        is_other_word = record and not isinstance(meaning_or_none(record.concept), Person)
        if is_other_word or (not record and record_named(store.words.records(forgotten=True), word)):
            continue
        before, answers = len(seen), []
        for photo in _spread_out([photo for photo in regions if str(photo) not in seen]):
            if sum(seen.values()) >= EXAMPLES_OF_A_NAME or len(seen) >= MOST_TRIED:
                break
            with suppress(UserError):  # The file has gone since it was indexed.
                answer = _answer(store, lessons, photo, regions[photo])
                seen[str(photo)] = answer is not None
                answers += [answer] if answer else []
        if len(seen) > before:
            new = WordRecord(word, b"", checked_name(next(iter(regions.values())).name)[1])
            record = record or replace(new, concept=Person(faces=[], other_faces=[]).to_bytes())
            with store.database.transaction():
                # What the user said of a photo stands.
                answered = {example.key for example in store.words.examples(record.word)}
                if answers := [answer for answer in answers if answer.example.key not in answered]:
                    lessons.add(record, answers)
                store.set_setting(LOOKED_AT, json.dumps(looked_at))
