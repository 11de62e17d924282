"""Rebuilds `data/lexicon.tsv.gz` and `data/taxonomy.json.gz` from WordNet 3.0's database.

python -m nscl_nl.parsers.wordnet /usr/share/wordnet
"""

import gzip
import io
import re
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import Synset, WordNetCorpusReader

from nscl_nl.parsers.lexicon import DetectorClass, detector_classes
from nscl_nl.parsers.tables import DATA, write_packed

PARTS = ("n", "v", "a", "r")  # Noun, verb, adjective and adverb, in the order of the lexicon's columns.
PART_OF_SENSE_KEY = {"1": "n", "2": "v", "3": "a", "5": "a", "4": "r"}
KINDS = {  # A sense has the first kind that is among its ancestors.
    "colour": ("chromatic_color#1", "achromatic_color#1"),
    "person": ("person#1",),
    "animal": ("animal#1",),
    "food": ("food#1", "food#2"),
    "clothing": ("clothing#1", "footwear#2"),
    "body": ("body_part#1", "body_covering#1"),
    "vehicle": ("conveyance#3",),
    "seat": ("seat#3", "bed#1"),
    "material": ("material#1", "fabric#1", "metal#1", "building_material#1", "glass#1", "plastic#1"),
    "place": ("location#1", "area#5", "geological_formation#1", "way#6", "body_of_water#1", "facility#1", "building#1"),
    "thing": ("physical_entity#1",),
}
EVERYDAY_KINDS = {  # WordNet follows science, by which a rose is a shrub and a chimpanzee no monkey. People do not.
    "flower#1": ("rose#1", "lily#1", "tulip#1", "narcissus#1", "iris#1", "hyacinth#2", "water_lily#1", "wildflower#1"),
    "monkey#1": ("ape#1",),
}
SENSES_READ = 3  # Rarer senses ("cat" as a whip) are never what a photo query means.
LEAST_USES = 3  # WordNet's tagged corpus must use a sense this often before its share of a word's uses means anything.
LEXICOGRAPHER_FILES = 45

Link = tuple[str, set[str]]  # "same", "narrower" or "broader", and to which of the detector's classes


class WordNet(WordNetCorpusReader):
    """NLTK's reader on a plain WordNet folder, with the questions that the lexicon asks of it."""

    def __init__(self, folder: Path) -> None:
        nltk.data.path.append(str(folder))  # NLTK reads only from folders on its path.
        super().__init__(str(folder), omw_reader=False)
        self.uses: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        for key, sense, count in map(str.split, self.raw("cntlist.rev").splitlines()):
            word, code = key.split("%")
            self.uses[word, PART_OF_SENSE_KEY[code[0]]][int(sense)] += int(count)
        self.ancestors, self.kind, self.named = cache(self._ancestors), cache(self._kind), cache(self._named)

    def open(self, file: str) -> Any:
        if file == "lexnames":  # Debian leaves this file out, and nothing here reads the names.
            return io.StringIO("".join(f"{number} unnamed 0\n" for number in range(LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """NLTK would map the senses to those of its own download, which only translations need."""

    def senses(self, word: str, part: str = "n") -> list[Synset]:
        """The senses of exactly this spelling, commonest first."""
        return list(dict.fromkeys(lemma.synset() for lemma in self.lemmas(word, part)))

    def _named(self, name: str) -> Synset:
        """The sense that "mouse#4" names. With no number, it is the first."""
        word, _, number = name.replace(" ", "_").partition("#")
        return self.senses(word)[int(number or 1) - 1]

    def _ancestors(self, synset: Synset) -> set[Synset]:
        return {synset}.union(*map(self.ancestors, synset.hypernyms()))

    def _kind(self, synset: Synset) -> str:
        above = self.ancestors(synset)
        return next((kind for kind, tops in KINDS.items() if above.intersection(map(self.named, tops))), "idea")

    def weight(self, word: str, part: str) -> int:
        """How often the word is used as this part of speech, smoothed by its number of senses."""
        return self.uses[word, part].total() + len(self.senses(word, part))

    def visible_senses(self, word: str) -> list[Synset]:
        """Those of a noun's commonest senses that are physical things. A proper name is none."""
        common = [sense for sense in self.senses(word)[:SENSES_READ] if word in sense.lemma_names()]
        return [sense for sense in common if self.kind(sense) != "idea"]

    def covered(self, detector_class: DetectorClass) -> list[Synset]:
        """The senses that a class covers, its own first."""
        return [self.named(name) for name in detector_class.senses]


def _has_one_meaning(net: WordNet, word: str) -> bool:
    """Whether a word's first visible sense is so usual, or so like its others, that it can stand for the word."""
    senses, visible, uses = net.senses(word), net.visible_senses(word), net.uses[word, "n"]
    dominant = uses[senses.index(visible[0]) + 1] >= max(LEAST_USES, uses.total() / 2)
    return dominant or (visible[0] == senses[0] and len(set(map(net.kind, visible))) == 1)


def links(net: WordNet) -> dict[str, Link]:
    """How each word stands to the detector's classes: by WordNet, and then by the corrections in `classes.tsv`."""
    covered = {each.name: net.covered(each) for each in detector_classes()}
    above = {name: set().union(*map(net.ancestors, tops)) - set(tops) for name, tops in covered.items()}
    found: dict[str, Link] = {}
    for word in net.all_lemma_names("n"):
        if not (senses := net.visible_senses(word)):
            continue
        first = senses[0]
        under = {name for name, tops in covered.items() if net.ancestors(first).intersection(tops)}
        closest = {name for name in under if not any(above[other].intersection(covered[name]) for other in under)}
        alike = {first, *(sense for sense in senses if net.kind(sense) == net.kind(first) != "thing")}
        if closest and _has_one_meaning(net, word):
            same = all(first == covered[name][0] for name in closest)
            found[word.replace("_", " ")] = ("same" if same else "narrower", closest)
        elif over := {name for name in covered if above[name] & alike}:
            found[word.replace("_", " ")] = ("broader", over)
    for each in detector_classes():
        found |= {word: ("narrower", {each.name}) for word in each.narrower}
        found |= {word: ("same", {each.name}) for word in (each.name, *each.same)}
        for word in each.broader:
            found[word] = ("broader", found.get(word, ("", set()))[1] | {each.name})
    return found


def lexicon_lines(net: WordNet, linked: dict[str, Link]) -> list[str]:
    keys = {key for part in PARTS for key in net.all_lemma_names(part) if part == "n" or "_" not in key}
    lines = []
    for word in sorted({key.replace("_", " ") for key in keys} | set(linked)):
        key = word.replace(" ", "_")
        senses = net.visible_senses(key)
        link, classes = linked.get(word, ("", set()))
        if word not in linked and (not re.fullmatch(r"[a-z]+( [a-z]+)?", word) or (" " in word and not senses)):
            continue
        kind = net.kind(senses[0]) if senses else "thing" if link else "idea"
        if link and (kind == "person") != (classes == {"person"}):
            kind = "person" if classes == {"person"} else "thing"
        weights = [net.weight(key, part) + (part == "n" and bool(link)) for part in PARTS]
        lines.append("\t".join([word, *map(str, weights), kind, link, ",".join(sorted(classes))]))
    for part in ("noun", "verb"):
        forms = {row[0]: row[1] for row in map(str.split, net.raw(f"{part}.exc").splitlines())}
        lines += [f"{form}\t{part}\t{base}" for form, base in forms.items() if form.isalpha() and base.isalpha()]
    return lines


def main_senses(net: WordNet, key: str, is_person: bool) -> list[Synset]:
    """What a noun can mean in a photo. Many nouns are also a figure of speech for a person ("tiger"); that is not."""
    senses = [sense for sense in net.senses(key) if not sense.instance_hypernyms()]
    common = [sense for sense in senses if key in sense.lemma_names()] or senses  # "Labrador retriever" has capitals.
    visible = [sense for sense in common[:SENSES_READ] if net.kind(sense) != "idea"]
    return [sense for sense in visible if (net.kind(sense) == "person") == is_person] or visible


def taxonomy(net: WordNet, linked: dict[str, Link]) -> dict[str, object]:
    """Each visible noun's main senses, and each sense's parents. A sense is its place in the list of parents."""
    senses = {}
    for key in net.all_lemma_names("n"):
        word = key.replace("_", " ")
        if found := main_senses(net, key, is_person=linked.get(word, ("", set()))[1] == {"person"}):
            senses[word.replace("-", " ")] = found
    for each in detector_classes():  # A class means one thing: "mouse" is no rodent, and "banana" no plant.
        senses |= dict.fromkeys((each.name, *each.same), net.covered(each)[:1])
    used = {above for found in senses.values() for sense in found for above in net.ancestors(sense)}
    numbers = {sense: number for number, sense in enumerate(sorted(used, key=Synset.offset))}
    parents = {sense: [numbers[parent] for parent in sense.hypernyms()] for sense in numbers}
    for wider, kinds in EVERYDAY_KINDS.items():
        for kind in kinds:
            parents[net.named(kind)].append(numbers[net.named(wider)])
    return {
        "senses": {word: [numbers[sense] for sense in found] for word, found in senses.items()},
        "parents": [sorted(found) for found in parents.values()],
    }


def build(folder: Path) -> None:
    net = WordNet(folder)
    linked = links(net)
    (DATA / "lexicon.tsv.gz").write_bytes(gzip.compress("\n".join(lexicon_lines(net, linked)).encode(), mtime=0))
    write_packed("taxonomy", taxonomy(net, linked))


if __name__ == "__main__":
    build(Path(sys.argv[1]))
