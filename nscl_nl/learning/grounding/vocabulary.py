"""What training counts in text: how common each visible noun is, and who usually does what to whom."""

import re
from collections import Counter
from collections.abc import Iterable

from wordfreq import top_n_list

from nscl_nl.concepts.roles import role_keys
from nscl_nl.concepts.terms import Triple
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.parsers import lexicon

VISIBLE = ("artifact", "animal", "food", "plant", "fruit", "fungus", "geological formation", "body of water")
EVERYDAY_NOUNS = 3300  # Beyond the commonest so many, English nouns are such as "bonito" and "interferometer".
WORDS_READ = 100_000  # Of English, commonest first. They hold that many visible nouns.
LEAST_USES = 3
UNSEEN_KINDS = ("idea", "unknown", "colour")


def _is_visible_noun(word: str) -> bool:
    entry, senses = lexicon.entry(word), lexicon.senses(word)
    is_noun = entry.noun >= max(entry.adjective, entry.adverb, entry.verb / 2, 1) and lexicon.singular(word) == word
    if not (is_noun and senses and len(word) > 2) or entry.kind in ("person", "body"):
        return False
    return any(lexicon.is_kind_of(word, kind) for kind in VISIBLE)


def noun_uses(corpus: Corpus, facts: Iterable[list[str]]) -> dict[str, int]:
    """The rivals, each with its uses in FACTUAL's descriptions, which are of other photos than the corpus's.

    They are FACTUAL's nouns, English's commonest visible nouns, and the dictionary's compounds that captions use.
    """
    ends = (fact[::2] if len(fact) == 3 and fact[1] != "is" else fact[:1] for fact in facts)
    uses = Counter(lexicon.singular(noun) for nouns in ends for noun in nouns if re.fullmatch("[a-z]+( [a-z]+)?", noun))
    described = [n for n, times in uses.most_common() if times >= LEAST_USES]
    everyday = list(filter(_is_visible_noun, top_n_list("en", WORDS_READ)))[:EVERYDAY_NOUNS]
    compounds = [phrase for phrase in sorted({*uses, *corpus.mentions}) if " " in phrase and _is_visible_noun(phrase)]
    nouns = (*described, *everyday, *compounds)
    return {noun: uses[noun] for noun in nouns if lexicon.noun_entry(noun).kind not in UNSEEN_KINDS}


def role_uses(triples: Iterable[Triple]) -> dict[str, int]:
    uses = Counter(key for triple in triples for key in role_keys(*triple))
    return {key: times for key, times in sorted(uses.items()) if times > 1}
