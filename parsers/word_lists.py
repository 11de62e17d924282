"""Rebuilds the lists that tell names and typos from words: `dictionary_names`, `names` and `common_words` in `data/`.

    python -m nscl_nl.parsers.word_lists /usr/share/wordnet captions.json factual_train.csv.gz

The names are Faker's. A name's popularity is the number of Faker's locales that list it as a given name.
"""

import importlib
import re
import sys
from collections import Counter
from pathlib import Path

from faker.config import AVAILABLE_LOCALES
from faker.providers import person
from wordfreq import top_n_list, zipf_frequency

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.given_names import WIDESPREAD_NAME, NameUse
from nscl_nl.parsers.english.typed import is_derived, is_dictionary_word
from nscl_nl.parsers.english.words import is_function_word
from nscl_nl.parsers.noun_forms import read_captions
from nscl_nl.parsers.tables import write_packed
from nscl_nl.parsers.wordnet import SENSES_READ, WordNet

POPULAR = 4  # Locales. "Bill" and "Ivy" have four; "Summer", "Hunter" and "Paris" have three.
VERY_POPULAR = 10  # "Mark" and "Jack" alone are people, however common the words.
COMMON_IN_CAPTIONS = 60  # Uses. A thing that is photographed this often ("van", "sky") outweighs any name.
COMMON_IN_WORDNET = 10  # Uses in its tagged corpus, above which a word is ordinary English ("hope", "line").
SIGHTS = ("plant#2", "material#1", "gem#2", "color#1", "produce#1", "natural_phenomenon#1",
                  "structure#1", "geographical_area#1")  # fmt: skip
RARE_PLURAL = 1.5  # In Zipf units below the singular. People write of "robins", but seldom of "toms" or "martins".
UNUSUAL_PLURAL = 1.2  # The same, where the text encoder has the last word.
OFTEN_CAPTIONED = 8  # Uses, for a word that captions have no other reason to hold: "Santa", "tea".
COMMON_ZIPF = 3.0  # Once in a million words. Only a thing this common can be what a typo meant.
VERY_COMMON_ZIPF = 5.0  # The same, for a word that names nothing visible: "year".
LONG_WORD, LONG_WORD_ZIPF = 7, 3.7  # The same, for a word so long that little else is near it: "fireworks".
LEAST_CAPTION_USES = 3  # Captions have typos of their own, but seldom the same one three times.
OFFENSIVE = ("obscenity#2", "ethnic_slur#1", "disparagement#1")  # No typo is ever read as such a word.
WORDS_CONSIDERED = 40_000


def faker_names(kind: str) -> Counter[str]:
    """In how many locales each "first" or "last" name is listed."""
    locales = Counter[str]()
    for folder in Path(person.__file__).parent.iterdir():
        if folder.name in AVAILABLE_LOCALES:
            provider = importlib.import_module(f"{person.__name__}.{folder.name}").Provider
            lists = [getattr(provider, name) for name in dir(provider) if re.match(f"{kind}_.*names", name)]
            locales.update({name.lower() for names in lists if not isinstance(names, property) for name in names})
    return Counter({name: count for name, count in locales.items() if name.isalpha() and len(name) > 1})


def _use_of_proper_noun(net: WordNet, word: str, popularity: int) -> NameUse | None:
    """For a word that WordNet only has with a capital: "Noah", "Sofia", "Paris", "Christmas"."""
    is_about = [{net.kind(parent) for parent in sense.instance_hypernyms()} for sense in net.senses(word)]
    if "place" in set().union(*is_about) and "person" not in is_about[0]:
        return NameUse.ALSO_PLACE if popularity >= POPULAR else None
    if popularity < POPULAR and not (is_about and "person" in is_about[0]):
        return NameUse.OBSCURE  # "Chen" is a genus of geese.
    if "place" in set().union(*is_about):
        return NameUse.ALSO_PLACE
    return NameUse.ONLY if popularity >= WIDESPREAD_NAME else NameUse.RARE


def name_use(net: WordNet, word: str, popularity: int, caption_uses: int) -> NameUse | None:
    """How readily a dictionary word that is also somebody's name is taken for the name."""
    senses = [sense for part in "nvar" for sense in net.senses(word, part) if word in sense.lemma_names()]
    nouns = [sense for sense in senses if sense.pos() == "n"][:SENSES_READ]
    is_time = any(net.named("time_period#1") in net.ancestors(sense) for sense in net.senses(word)[:1])  # "April"
    is_inflected = lexicon.singular(word) != word or lexicon.verb_base(word) not in (None, word)  # "Bridges"
    if is_time or (is_inflected and popularity < POPULAR):
        return None
    if not senses and not lexicon.entry(word).link:
        is_sight = caption_uses >= OFTEN_CAPTIONED and popularity < VERY_POPULAR
        return None if is_sight else _use_of_proper_noun(net, word, popularity)
    uses = sum(net.uses[word, part].total() for part in "nvar")
    plural_gap = zipf_frequency(word, "en") - zipf_frequency(lexicon.plural(word), "en")
    is_unused = not (uses or caption_uses or lexicon.entry(word).adjective) and plural_gap >= UNUSUAL_PLURAL
    if is_unused and popularity < POPULAR:
        return NameUse.OBSCURE
    if not popularity:
        return None
    # "Ivy" is the plant's own name, while "john" is only slang for a toilet.
    own = [sense for sense in nouns if sense.lemma_names()[0] in (word, word.removesuffix("h"))]  # "savannah"
    is_sight = any(net.ancestors(sense).intersection(map(net.named, SIGHTS)) for sense in own)
    is_sight |= "animal" in map(net.kind, own) and plural_gap < RARE_PLURAL
    is_common = uses >= COMMON_IN_WORDNET
    is_visible = any(net.kind(sense) != "idea" for sense in own) or lexicon.entry(word).adjective > 0
    if caption_uses >= (OFTEN_CAPTIONED if lexicon.is_mass_noun(word) else COMMON_IN_CAPTIONS):
        return NameUse.SELDOM
    is_used_as_word = is_common or (is_visible and (plural_gap < RARE_PLURAL or caption_uses >= OFTEN_CAPTIONED))
    if not is_sight and popularity >= (VERY_POPULAR if is_used_as_word or lexicon.entry(word).adjective else POPULAR):
        return NameUse.MOSTLY
    if popularity >= POPULAR or (popularity >= WIDESPREAD_NAME and not is_visible and not is_common):
        return NameUse.CAPITALISED
    return NameUse.SELDOM


def set_phrases(net: WordNet, names: set[str], captions: str) -> list[str]:
    """WordNet's compounds that hold a name or a non-word: "big ben", "machu picchu".

    One that names a person is left out, unless captions use it: "santa claus".
    """
    phrases = set()
    for key in net.all_lemma_names("n"):
        words = re.findall(r"[a-z]+", key)
        if len(words) == 1 or all(word in lexicon.headwords() and word not in names for word in words):
            continue
        is_person = all("person" in map(net.kind, sense.instance_hypernyms()) for sense in net.senses(key))
        if not is_person or f" {' '.join(words)} " in captions:
            phrases.add(" ".join(words))
    return sorted(phrases)


def _is_offensive(net: WordNet, word: str) -> bool:
    senses = net.synsets(word)[:SENSES_READ]
    return any(domain in map(net.named, OFFENSIVE) for sense in senses for domain in sense.usage_domains())


def common_words(net: WordNet, caption_uses: Counter[str], names: set[str]) -> dict[str, dict[str, float]]:
    """The words that a typo may have meant, with their Zipf frequencies: those of captions, and some others."""
    captioned, others = {}, {}
    for word in top_n_list("en", WORDS_CONSIDERED):
        if not re.fullmatch("[a-z]+", word) or word in names:
            continue
        zipf = zipf_frequency(word, "en")
        is_thing = zipf >= COMMON_ZIPF and lexicon.senses(word)
        is_long = zipf >= LONG_WORD_ZIPF and len(word) >= LONG_WORD and is_dictionary_word(word)
        if caption_uses[word] >= LEAST_CAPTION_USES:
            captioned[word] = zipf
        elif (is_thing or is_long or zipf >= VERY_COMMON_ZIPF) and not _is_offensive(net, word):
            others[word] = zipf
    return {"captioned": captioned, "others": others}


def build(wordnet: Path, coco_captions: Path, factual: Path) -> None:
    net, given, family = WordNet(wordnet), faker_names("first"), faker_names("last")
    captions = read_captions(coco_captions, factual)
    caption_uses = Counter(word for caption in captions for word in re.findall("[a-z]+", caption.lower()))
    names = given.keys() | family.keys()
    listed = names & set(lexicon.headwords())
    uses = {word: use for word in listed if (use := name_use(net, word, given[word], caption_uses[word]))}
    unlisted = names - listed
    for name in unlisted:  # Some names only look like a dictionary word with an ending: "Lars", "Andres".
        is_disguised = (is_dictionary_word(name) or is_derived(name)) and not is_function_word(name.removesuffix("s"))
        if is_disguised and given[name] >= WIDESPREAD_NAME and not caption_uses[name]:
            is_seen = caption_uses[lexicon.singular(name)] >= OFTEN_CAPTIONED  # "mats"
            uses[name] = NameUse.CAPITALISED if is_seen or given[name] < POPULAR else NameUse.MOSTLY
    only_names = {name for name in unlisted if not is_dictionary_word(name) and caption_uses[name] < OFTEN_CAPTIONED}
    only_names |= {word for word, use in uses.items() if use in (NameUse.ONLY, NameUse.MOSTLY)}
    write_packed("dictionary_names", {"uses": uses, "phrases": set_phrases(net, set(uses), " ".join(captions).lower())})
    write_packed("names", {name: given[name] for name in unlisted})
    write_packed("common_words", common_words(net, caption_uses, only_names))


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:4]))
