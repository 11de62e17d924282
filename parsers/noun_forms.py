"""Rebuilds `data/noun_forms.json.gz`: the plurals that no suffix rule gives, and the nouns that take no "a".

    python -m nscl_nl.parsers.noun_forms captions.json factual_train.csv.gz

The plurals are `inflect`'s. It takes half a second to import, so a search reads this file in its place.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import inflect
from wordfreq import word_frequency

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.factual import read_factual
from nscl_nl.parsers.tables import word_list, write_packed

ENGINE = inflect.engine()
BEFORE_BARE_NOUN = ("of", "with", "some", "eating", "drinking", "holding", "wearing")
LEAST_BARE_USES = 3  # Fewer may all come from one writer who drops articles.
LEAST_BARE_SHARE = 0.6  # Captions drop articles so often that count nouns are bare in up to half of their uses.
MOST_STRAY_COUNTS = 2  # So few counted uses are slips, or another sense: "a coffee".
RARE_PLURAL = 0.04  # Of the singular's frequency in general English. Most count nouns have ten times as much.
LEAST_FREQUENCY = 1e-6  # Below this, a plural would be missing from the frequency list whatever the noun.


def noun_uses(captions: Iterable[str]) -> tuple[Counter[str], Counter[str]]:
    """How often each noun ends a phrase bare ("of snow"), and how often it is counted ("a dog", "dogs")."""
    bare, counted = Counter[str](), Counter[str]()
    for caption in captions:
        words = re.findall("[a-z]+", caption.lower())
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
            if lexicon.singular(word) != word:
                counted[lexicon.singular(word)] += 1
            elif _continues_phrase(after):  # "a snow plough" says nothing of snow.
                continue
            elif before in ("a", "an", "one"):
                counted[word] += 1
            elif before in BEFORE_BARE_NOUN:
                bare[word] += 1
    return bare, counted


def _continues_phrase(word: str) -> bool:
    is_thing = lexicon.noun_entry(word).kind not in ("unknown", "idea") and len(word) > 2
    return word not in word_list("auxiliary") and (is_thing or word.endswith("ed"))


def _plural_is_rare(noun: str) -> bool:
    frequency = word_frequency(noun, "en")
    has_latin_plural = noun.endswith("us")  # "Cactuses" is rare only because people say "cacti".
    if has_latin_plural or frequency < LEAST_FREQUENCY:
        return False
    return word_frequency(ENGINE.plural_noun(noun), "en") < RARE_PLURAL * frequency


def mass_nouns(nouns: Iterable[str], captions: Iterable[str]) -> list[str]:
    bare, counted = noun_uses(captions)

    def is_mass(noun: str) -> bool:
        entry = lexicon.entry(noun)
        if lexicon.is_modifier(noun):
            return False
        if bare[noun] >= max(LEAST_BARE_USES, LEAST_BARE_SHARE * (bare[noun] + counted[noun])):
            return True
        if counted[noun] > max(MOST_STRAY_COUNTS, bare[noun]):
            return False
        may_be_stuff = entry.kind in ("food", "thing", "clothing") and not entry.link and entry.noun > entry.verb
        return entry.kind == "material" or (may_be_stuff and _plural_is_rare(noun))

    return [noun for noun in nouns if is_mass(noun)]


def irregular_plurals(nouns: Iterable[str]) -> dict[str, str]:
    plurals = {noun: ENGINE.plural_noun(noun) for noun in nouns if not noun.endswith("s") or noun.endswith("sis")}
    return {noun: plural for noun, plural in plurals.items() if plural != lexicon.regular_plural(noun)}


def read_captions(coco_captions: Path, factual: Path) -> list[str]:
    captions = [note["caption"] for note in json.loads(coco_captions.read_text())["annotations"]]
    return captions + [caption for caption, _ in read_factual(factual)]


def build(captions: Iterable[str]) -> dict[str, object]:
    words = [word for word in lexicon.headwords() if lexicon.entry(word).noun and " " not in word]
    nouns = [word for word in words if lexicon.singular(word) == word and len(word) > 1 and word != "it"]
    return {"plurals": irregular_plurals(nouns), "mass": mass_nouns(nouns, captions)}


if __name__ == "__main__":
    write_packed("noun_forms", build(read_captions(Path(sys.argv[1]), Path(sys.argv[2]))))
