"""Text to words, each with its role.

spaCy's small model misreads fragments ("train under bridge", "cat left of laptop"). So function words come from
lists, and whether a word is a verb is a learned choice in which spaCy's tag is one vote beside the lexicon's.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.passage import Passage, Token
from nscl_nl.parsers.english.quantities import MANY, SEVERAL, Quantity, measure_end, read_quantity
from nscl_nl.parsers.english.ranker import Features, Ranker, shipped
from nscl_nl.parsers.english.usage import is_in_dictionary, takes_object, times_written
from nscl_nl.parsers.tables import meanings, word_list

LISTED_ROLES = ("article", "pronoun", "auxiliary", "relative", "negation", "conjunction", "filler", "only", "alone",
                "several", "have", "state", "absence")  # fmt: skip
ARTICLES = ("a", "an", "the")
LONGEST_PHRASE = 8
VERB_LEAN = 3  # "building" is a noun since "build" is under this many times as common; "sleep" is far commoner


@dataclass(frozen=True)
class TaggedWord:
    """One word or set phrase. The open roles are noun, verb, adjective and adverb; "content" is not yet one of them."""

    text: str
    role: str
    token: Token  # the last of a phrase
    meaning: str = ""  # of a preposition, a place or a superlative
    quantity: Quantity | None = None

    @property
    def is_name(self) -> bool:
        """A taught word is a noun, and what the lexicon says of its spelling does not apply."""
        return bool(self.token.name) and self.role == "noun"


@cache
def _phrases() -> dict[str, tuple[str, str]]:
    found = {phrase: (role, "") for role in LISTED_ROLES for phrase in word_list(role)}
    for role in ("place", "superlative", "preposition"):
        found |= {wording: (role, meaning) for wording, meaning in meanings(f"{role}s").items()}
    classes = lexicon.detector_classes()
    names = [name for row in classes for name in (row.name, *row.same, *row.narrower) if " " in name]
    plurals = [name + ending for name in names for ending in ("", "s", "es")] + ["computer mice"]
    return (
        found
        | dict.fromkeys([*plurals, *word_list("anything")], ("noun", ""))
        | {"'s": ("possessive", ""), "'": ("possessive", "")}
    )


@lru_cache(maxsize=50_000)
def is_function_word(text: str) -> bool:
    return _phrases().get(text, ("noun",))[0] != "noun" or read_quantity(text.split(), 0) is not None


def is_listed_noun(text: str) -> bool:
    """Whether a phrase is always one noun, as the detector's "wine glass" is."""
    return _phrases().get(text, ("",))[0] == "noun"


def _phrase_at(texts: list[str], at: int) -> tuple[int, str, str] | None:
    for end in range(min(at + LONGEST_PHRASE, len(texts)), at, -1):
        inner = [text for text in texts[at + 1 : end - 1] if text not in ARTICLES]
        bare = [texts[at], *inner, texts[end - 1]] if end > at + 1 else [texts[at]]
        role, meaning = _phrases().get(" ".join(texts[at:end])) or _phrases().get(" ".join(bare)) or ("", "")
        starts_noun = end < len(texts) and _is_plain_noun(texts[end])
        # "in the back seat" and "in a picture frame" only begin like set phrases.
        if role and not (starts_noun and end > at + 1 and (role == "place" or bare[-1] in word_list("photo"))):
            return end, role, meaning
    return None


def _is_plain_noun(text: str) -> bool:
    return text not in _phrases() and lexicon.noun_entry(text).kind not in ("unknown", "idea")


def _listed(tokens: tuple[Token, ...], at: int, before: list[TaggedWord]) -> tuple[TaggedWord, int]:
    """The word that starts at `at`, as far as lists decide it, and where it ends."""
    texts, token = [token.text for token in tokens], tokens[at]
    if token.text == '"' and '"' in texts[at + 2 :]:
        end = texts.index('"', at + 2)
        return TaggedWord(Passage(tokens[at + 1 : end]).text, "quote", tokens[end - 1]), end + 1
    if token.name:
        return TaggedWord(token.name, "noun", token), at + 1
    if after := measure_end(texts, at):
        describes = after < len(texts) and _phrases().get(texts[after], ("noun",))[0] == "noun"
        return TaggedWord("-".join(texts[at:after]), "adjective" if describes else "noun", tokens[after - 1]), after
    next_name = next((k for k in range(at, len(tokens)) if tokens[k].name), len(tokens))
    phrase = _phrase_at(texts[:next_name], at)
    if (counted := read_quantity(texts, at)) and counted[1] >= (phrase[0] if phrase else 0):
        if counted[0].most == 0:  # "zero people"
            return TaggedWord(" ".join(texts[at : counted[1]]), "negation", token), counted[1]
        return TaggedWord(" ".join(texts[at : counted[1]]), "quantity", token, quantity=counted[0]), counted[1]
    pair = " ".join(texts[at : at + 2])
    if not phrase and at + 1 < len(texts) and lexicon.is_colour(texts[at + 1]) and lexicon.entry(pair).kind == "food":
        return TaggedWord(pair, "noun", tokens[at + 1]), at + 2  # the "cream" of "ice cream" is no colour
    if not phrase:
        is_word = any(c.isalnum() or c > "\u2100" for c in token.text)
        role = "auxiliary" if token.tag == "MD" and at + 1 < len(tokens) and tokens[at + 1].tag == "VB" else "content"
        return TaggedWord(
            token.text, role if is_word else "comma" if token.text in ",;.:!?" else "filler", token
        ), at + 1
    end, role, meaning = phrase
    after_article = bool(before) and before[-1].text in ARTICLES
    if role == "possessive" and (token.tag == "VBZ" or not before or before[-1].role not in ("content", "noun")):
        role = "auxiliary"
    elif role == "state":  # "no people present", but "a birthday present"
        stated = any(
            word.role in ("auxiliary", "negation", "quantity") or word.text in word_list("photo") for word in before
        )
        role = "filler" if stated and not after_article and token.tag != "NN" else "content"
    elif role == "absence" and not any(word.role in ("content", "noun") for word in before):
        role = "negation"
    elif after_article and role in ("preposition", "auxiliary", "have", "negation"):  # "a no parking sign"
        return TaggedWord(token.text, "adjective" if role == "negation" else "content", token), at + 1
    elif token.text == "her" and (end == len(texts) or texts[end] in _phrases() or not texts[end].isalpha()):
        role = "pronoun"
    if texts[at:end] == ["hardly", "any"]:
        return TaggedWord("hardly any", "negation", tokens[end - 1], quantity=MANY), end
    quantity = SEVERAL if role == "several" else None
    return TaggedWord(
        " ".join(texts[at:end]), "quantity" if quantity else role, tokens[end - 1], meaning, quantity
    ), end


def listed_words(passage: Passage) -> list[TaggedWord]:
    tokens = passage.tokens
    words: list[TaggedWord] = []
    at = 0
    while at < len(tokens):
        word, at = _listed(tokens, at, words)
        words.append(word)
    return words


def _shape(word: TaggedWord | None) -> str:
    """A coarse class that the verb choice can generalise over."""
    if word is None or word.role != "content":
        return word.role if word else "edge"
    noun, base = lexicon.noun_entry(word.text), lexicon.verb_base(word.text)
    ending = next((end for end in ("ing", "ed", "s") if word.text.endswith(end) and base != word.text), "")
    if lexicon.entry(word.text).adjective > noun.noun and not ending:
        return "adjective"
    lean = math.log2((lexicon.entry(base).verb + 1) / (noun.noun + 1)) if base else -9
    return f"{ending}{max(-2, min(2, round(lean / 2)))}{'v' if noun.kind not in ('idea', 'unknown') else ''}"


def verb_options(words: list[TaggedWord], at: int) -> list[Features]:
    """Features for "not a verb" (none) and "a verb"."""
    word = words[at]
    before, after = (words[k] if 0 <= k < len(words) else None for k in (at - 1, at + 1))
    shape, left, right, tag = _shape(word), _shape(before), _shape(after), word.token.tag
    previous, following = before.text if before else "", after.text if after else ""
    subject = lexicon.noun_entry(previous).kind if previous else ""
    joined = [
        lexicon.entry(lexicon.singular(f"{a} {b}")).noun > 0
        for a, b in ((previous, word.text), (word.text, following))
        if a and b
    ]
    return [(), (
        "bias", f"w={word.text}", f"s={shape}", f"t={tag}", f"td={tag},{word.token.dependency}", f"st={shape},{tag}",
        f"l={left}", f"r={right}", f"sl={shape},{left}", f"sr={shape},{right}", f"slr={shape},{left},{right}",
        f"wl={word.text},{left}", f"wr={word.text},{right}", f"pw={previous},{word.text}",
        f"wf={word.text},{following}",
        f"sk={shape},{subject}", f"j={joined}", f"js={joined},{shape}",
        f"class={bool(lexicon.noun_entry(word.text).link)}",
        f"agree={previous.endswith('s')},{shape}",
    )]  # fmt: skip


def may_be_verb(word: TaggedWord) -> bool:
    return word.role == "content" and lexicon.verb_base(word.text) is not None


def _is_keyword(words: list[TaggedWord], at: int) -> bool:
    """Whether a word that can be a verb is one more noun of a bare list: "dog park sunset", "building bicycle"."""
    if any(word.role not in ("content", "noun", "comma", "negation") and word.text != "of" for word in words):
        return False
    text = words[at].text
    found, base = lexicon.noun_entry(text), lexicon.verb_base(text) or text
    previous, verb_uses = words[at - 1].text if at else "", lexicon.entry(base).verb
    follows_agent = lexicon.noun_entry(previous).kind in ("person", "animal", "vehicle")
    is_visible = found.kind not in ("idea", "unknown")
    if lexicon.is_inflected(text):
        return is_visible and text.endswith("ing") and not follows_agent and verb_uses <= VERB_LEAN * found.noun
    if not is_visible:  # "whiteboard notes"
        return at > 0 and not follows_agent and verb_uses <= VERB_LEAN * found.noun
    agrees = follows_agent and (base == text) == (lexicon.singular(previous) != previous)  # "dog drinks water"
    if agrees:
        return bool(found.link) and at + 1 == len(words)
    return bool(found.link) or found.noun >= verb_uses


def _has_object(words: list[TaggedWord], at: int) -> bool:
    """Whether a gerund before a noun acts on it ("holding cups") and does not name its kind ("cutting boards")."""
    gerund, following = words[at].text, words[at + 1].text
    return takes_object(gerund) and not (is_in_dictionary(gerund, following) or times_written(gerund, following))


def _open_role(words: list[TaggedWord], at: int, verbs: Ranker) -> str:
    word = words[at]
    text, found = word.text, lexicon.entry(word.text)
    after_article = at > 0 and (words[at - 1].role in ("quantity", "possessive") or words[at - 1].text in ARTICLES)
    is_listed = at > 0 and words[at - 1].text == "and" and found.link == "same"  # "a suit and tie"
    may_act = may_be_verb(word) and not (after_article or is_listed or _is_keyword(words, at))
    if may_act and at == 0 and len(words) > 1 and _has_object(words, at):
        return "verb"
    if may_act and verbs.log_probabilities(verb_options(words, at))[1] > math.log(0.5):
        before = next((w for w in reversed(words[:at]) if not lexicon.is_modifier(w.text)), None)
        opens_phrase = before is None or before.role in ("preposition", "article") or before.text in ("no", "without")
        names_next = at + 1 < len(words) and words[at + 1].role in ("content", "noun")
        if not (opens_phrase and names_next) or (
            at > 0 and before and before.text == "without" and _has_object(words, at)
        ):
            return "verb"
        if lexicon.is_inflected(text):  # "sleeping cats", "on tiled floors"
            return "adjective"
    is_gerund = (
        may_act and text.endswith("ing") and lexicon.entry(lexicon.verb_base(text) or "").verb > VERB_LEAN * found.noun
    )
    if is_gerund and at == 0 and len(words) > 1 and not is_in_dictionary(text, words[1].text):  # "sleeping cats"
        return "adjective" if words[1].role in ("content", "noun") else "verb"
    if found.adverb > max(found.adjective, lexicon.noun_entry(text).noun):
        return "adverb"
    return "adjective" if lexicon.is_modifier(text) or text in word_list("size or age") else "noun"


def with_open_roles(words: list[TaggedWord], verbs: Ranker) -> list[TaggedWord]:
    return [replace(w, role=_open_role(words, k, verbs)) if w.role == "content" else w for k, w in enumerate(words)]


def read_words(passage: Passage) -> list[TaggedWord]:
    return with_open_roles(listed_words(passage), shipped("verbs"))
