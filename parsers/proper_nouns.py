"""Rebuilds `proper_nouns` in `data/`: WordNet's names for one particular thing, and its synonyms for places.

python -m nscl_nl.parsers.proper_nouns /usr/share/wordnet
"""

import sys
from pathlib import Path

from nltk.corpus.reader.wordnet import Synset

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.place_names import place_key
from nscl_nl.parsers.tables import write_packed
from nscl_nl.parsers.wordnet import WordNet

IN_GAZETTEER = ("administrative_district", "municipality", "continent#1")
SHORTEST_NAME = 3  # Letters. The two-letter codes of states are mostly words as well: "in", "or", "me".


def _spelt(lemma: str) -> str:
    return lemma.lower().replace("_", " ")


def build(folder: Path) -> None:
    net, proper, mainly_places, places = WordNet(folder), [], [], {}
    kinds_of_place = set(map(net.named, IN_GAZETTEER))

    def is_place(sense: Synset) -> bool:
        return any(kinds_of_place & net.ancestors(kind) for kind in sense.instance_hypernyms())

    def main_place(lemma: str) -> Synset | None:
        return next(filter(is_place, net.senses(lemma.lower())), None)

    for lemma in net.all_lemma_names("n"):
        word, senses = _spelt(lemma), net.senses(lemma)
        entry = lexicon.entry(word)
        is_ordinary = entry.verb or entry.adjective or entry.adverb or lexicon.senses(word)
        is_instance = senses and senses[0].instance_hypernyms() and entry.kind in ("idea", "unknown")
        if is_instance and word.isalpha() and not is_ordinary:
            proper.append(word)
        if (place := main_place(lemma)) and len(place_key(word)) >= SHORTEST_NAME:
            others = [name for name in place.lemma_names() if main_place(name) == place and " of " not in _spelt(name)]
            keys = [key for key in map(place_key, map(_spelt, others)) if len(key) >= SHORTEST_NAME]
            places[place_key(word)] = [key for key in keys if key != place_key(word)]
            is_thing = entry.link or entry.kind in ("animal", "food")  # "labrador"
            if senses[0].instance_hypernyms() and not (entry.adjective or is_thing or word.startswith("the ")):
                mainly_places.append(place_key(word))
    write_packed("proper_nouns", {"proper": sorted(proper), "mainly places": sorted(mainly_places), "places": places})


if __name__ == "__main__":
    build(Path(sys.argv[1]))
