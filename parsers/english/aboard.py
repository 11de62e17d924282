"""Being aboard a vehicle. A photo of "the kids in the car" is most often taken from inside, and then shows no car."""

from nscl_nl.parsers.english.passage import Passage
from nscl_nl.parsers.language import program as p

# Each vehicle as the style of a photo names it, with the prepositions and nouns that put someone inside it.
VEHICLES = {
    "a car": ("in|inside", "car"),
    "a bus": ("in|inside|on|aboard", "bus"),
    "a train": ("in|inside|on|aboard", "train"),
    "an airplane": ("in|inside|on|aboard", "(?:air|aero)?plane"),
}
MOST_WORDS = 4  # Before the preposition. A longer description is matched by its wording as a whole.


def split_aboard(passage: Passage) -> tuple[Passage, p.Photo] | None:
    """The words before a closing "on the train", and the style of a photo that was taken on one."""
    for vehicle, (prepositions, nouns) in VEHICLES.items():
        found = passage.match(rf"(?:(?P<rest>.+) )?(?:{prepositions}) (?:(?:an?|the|my|our) )?{nouns}")
        if found is not None and len((rest := found.get("rest") or Passage()).tokens) <= MOST_WORDS:
            return rest, p.Photo(f"a photo taken inside {vehicle}")
    return None
