"""The words that a library has been taught."""

from collections.abc import Sequence
from pathlib import Path

from nscl_nl.concept_file import ConceptFile
from nscl_nl.errors import UserError
from nscl_nl.index.scenes import Scenes
from nscl_nl.index.store import Store
from nscl_nl.scene import Box


def teach(
    store: Store,
    concepts: ConceptFile,
    scenes: Scenes,
    word: str,
    photos: Sequence[Path],
    boxes: Sequence[Box | None],
    unlike: Sequence[Path],
) -> str:
    from nscl_nl.batch import Batch
    from nscl_nl.learning.teaching import checked_name, learn_word

    word = checked_name(word, len(photos), len(boxes))
    batch = Batch([scenes.of(photo) for photo in (*photos, *unlike)])
    concept = learn_word(concepts.model.space, word, batch, len(photos), boxes)
    store.database.make_folder()
    store.set_word(word, concept.to_bytes())
    return f"a kind of {concept.kind_of}" if concept.kind_of else "a look of a photo or a part of one"


def taught(store: Store) -> dict[str, bytes]:
    return store.words() if store.database.exists else {}


def forget(store: Store, word: str) -> None:
    if not (store.database.exists and store.remove_word(" ".join(word.lower().split()))):
        raise UserError(f"{word!r} is not a taught word; `nscl teach --list` shows them")
