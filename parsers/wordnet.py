"""Rebuilds `data/lexicon.tsv.gz` from WordNet 3.0's database: `python -m nscl_nl.parsers.wordnet DICT_FOLDER`."""

import gzip
import re
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from nscl_nl.parsers.tables import DATA, table

PARTS = ("noun", "verb", "adj", "adv")
PART_OF_KEY = {"1": "noun", "2": "verb", "3": "adj", "5": "adj", "4": "adv"}
KINDS = {  # the first that is an ancestor of a word's main sense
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
SENSES_READ = 3  # rarer senses ("cat" as a whip) are never what a photo query means


class WordNet:
    def __init__(self, folder: Path) -> None:
        def rows(name: str) -> list[list[str]]:
            return [line.split() for line in (folder / name).read_text().splitlines() if not line.startswith(" ")]

        self.senses = {part: {row[0]: row[-int(row[2]) :] for row in rows(f"index.{part}")} for part in PARTS}
        nouns = rows("data.noun")
        self.parents = {row[0]: [row[k + 1] for k in range(row.index("|")) if row[k] == "@"] for row in nouns}
        self.spellings = {row[0]: row[4 : 4 + 2 * int(row[3], 16) : 2] for row in nouns}
        self.irregular = {part: {row[0]: row[1] for row in rows(f"{part}.exc")} for part in ("noun", "verb")}
        self.uses: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        for key, sense, count in rows("cntlist.rev"):
            word, code = key.split("%")
            self.uses[word, PART_OF_KEY[code[0]]][int(sense)] += int(count)
        self.ancestors = cache(self._ancestors)

    def _ancestors(self, synset: str) -> set[str]:
        return {synset}.union(*map(self.ancestors, self.parents[synset]))

    def synset(self, name: str) -> str:
        word, _, sense = name.replace(" ", "_").partition("#")
        return self.senses["noun"][word][int(sense or 1) - 1]

    def kind(self, synset: str) -> str:
        above = self.ancestors(synset)
        return next((kind for kind, tops in KINDS.items() if above & set(map(self.synset, tops))), "idea")

    def weight(self, word: str, part: str) -> int:
        """How often the word is used as this part of speech, smoothed by its number of senses."""
        return self.uses[word, part].total() + len(self.senses[part].get(word, ()))

    def visible_senses(self, word: str) -> list[str]:
        senses = self.senses["noun"].get(word, [])[:SENSES_READ]
        common = [synset for synset in senses if word in self.spellings[synset]]  # not the names of people
        return [synset for synset in common if self.kind(synset) != "idea"]


def links(net: WordNet) -> dict[str, tuple[str, set[str]]]:
    """For each word, how it stands to the detector's classes: the "same", a "narrower" or a "broader" word."""
    rows = [[*row, "", "", "", ""][:5] for row in table("classes")]
    anchors = {row[0]: {net.synset(name) for name in (row[1] or row[0]).split(",") if name != "-"} for row in rows}
    above = {name: set().union(*map(net.ancestors, tops)) - tops for name, tops in anchors.items()}
    found: dict[str, tuple[str, set[str]]] = {}
    for word, all_senses in net.senses["noun"].items():
        senses = net.visible_senses(word)
        if not senses:
            continue
        under = {name for name, tops in anchors.items() if tops & net.ancestors(senses[0])}
        closest = {name for name in under if not any(anchors[name] & above[other] for other in under)}
        uses = net.uses[word, "noun"]
        dominant = uses[all_senses.index(senses[0]) + 1] >= max(3, uses.total() / 2)
        agreed = senses[0] == all_senses[0] and all(net.kind(sense) == net.kind(senses[0]) for sense in senses)
        alike = {sense for sense in senses if net.kind(sense) == net.kind(senses[0]) != "thing"} | {senses[0]}
        if closest and (dominant or agreed):
            same = all(senses[0] == net.synset((row[1] or row[0]).split(",")[0]) for row in rows if row[0] in closest)
            found[word.replace("_", " ")] = ("same" if same else "narrower", closest)
        elif over := {name for name in anchors if above[name] & alike}:
            found[word.replace("_", " ")] = ("broader", over)
    for name, _, same_words, narrower, broader in rows:
        found |= {word: ("narrower", {name}) for word in narrower.split(",") if word}
        found |= {word: ("same", {name}) for word in [name, *same_words.split(",")] if word}
        for word in filter(None, broader.split(",")):
            found[word] = ("broader", found.get(word, ("", set()))[1] | {name})
    return found


def build(folder: Path) -> str:
    net = WordNet(folder)
    linked = links(net)
    words = {word.replace("_", " ") for part in PARTS for word in net.senses[part] if part == "noun" or "_" not in word}
    lines = []
    for word in sorted(words | set(linked)):
        key = word.replace(" ", "_")
        senses = net.visible_senses(key)
        link, classes = linked.get(word, ("", set()))
        if word not in linked and (not re.fullmatch(r"[a-z]+( [a-z]+)?", word) or (" " in word and not senses)):
            continue
        kind = net.kind(senses[0]) if senses else "thing" if link else "idea"
        if link and (kind == "person") != (classes == {"person"}):
            kind = "person" if classes == {"person"} else "thing"
        weights = [net.weight(key, part) + (part == "noun" and bool(link)) for part in PARTS]
        lines.append("\t".join([word, *map(str, weights), kind, link, ",".join(sorted(classes))]))
    for part, forms in net.irregular.items():
        lines += [f"{form}\t{part}\t{base}" for form, base in forms.items() if form.isalpha() and base.isalpha()]
    return "\n".join(lines)


if __name__ == "__main__":
    (DATA / "lexicon.tsv.gz").write_bytes(gzip.compress(build(Path(sys.argv[1])).encode(), mtime=0))
