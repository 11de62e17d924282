"""The common word that a typo stands for. The matcher is imported only when there may be one."""

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.frequencies import ATTESTED_ZIPF, zipf
from nscl_nl.parsers.tables import read_packed

KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
KEYS = {key: (row, column + row / 2) for row, keys in enumerate(KEYBOARD) for column, key in enumerate(keys)}
VOWELS = "aeiouy"

# What each slip costs, in powers of ten of its rarity, so that it can be set against a Zipf frequency.
EASY_SLIP = 1.5  # Two letters swapped, or one doubled or not doubled.
LETTER_MISSED = 2.0
NEARBY_KEY = 2.5  # Also one vowel for another.
KEY_BRUSHED = 3.0  # An extra letter, from the key beside its neighbour's.
ANY_SLIP = 3.5
# The dearest slip that a word of up to so many letters may hold. A short string is one slip from many words.
MOST_COST = {3: EASY_SLIP, 5: NEARBY_KEY, 6: ANY_SLIP, 7: 4.0}
MOST_COST_WHEN_LONG = 5.5
SHORTEST_TYPO = 3
SHORTEST_WITH_WRONG_VOWEL = 6  # In a shorter string, another vowel makes another word: "blick", "black".
THING_BONUS = 1.0  # In Zipf units. A search names things in photos far more often than general English does.
LEAST_GAIN = 1.5  # In Zipf units. A typo is at least this much rarer than its word; "teh" is 4.7 below "the".


def _are_nearby(first: str, second: str) -> bool:
    if first not in KEYS or second not in KEYS:
        return False
    return all(abs(one - other) <= 1 for one, other in zip(KEYS[first], KEYS[second], strict=True))


def is_run_of_keys(typed: str) -> bool:
    """Whether it is one key held down, or a finger drawn along a row: "aaaa", "qwerty"."""
    return len(typed) > SHORTEST_TYPO and (len(set(typed)) == 1 or any(typed in row + row[::-1] for row in KEYBOARD))


def _slip_cost(kind: str, typed: str, at: int, meant: str, meant_at: int) -> float:
    """`kind` is the edit that mends the typed word."""
    if kind == "insert":
        is_double = meant[meant_at] in meant[max(meant_at - 1, 0) : meant_at] + meant[meant_at + 1 : meant_at + 2]
        return EASY_SLIP if is_double else LETTER_MISSED if meant_at else ANY_SLIP
    if kind == "delete":
        beside = typed[max(at - 1, 0) : at] + typed[at + 1 : at + 2]
        is_nearby = any(_are_nearby(typed[at], letter) for letter in beside)
        return EASY_SLIP if typed[at] in beside else KEY_BRUSHED if is_nearby else ANY_SLIP
    if typed[at] in VOWELS and meant[meant_at] in VOWELS and len(typed) >= SHORTEST_WITH_WRONG_VOWEL:
        return NEARBY_KEY
    return NEARBY_KEY if _are_nearby(typed[at], meant[meant_at]) else ANY_SLIP


def _cost(typed: str, meant: str) -> float:
    from rapidfuzz.distance import OSA, Levenshtein

    if sorted(typed) == sorted(meant):
        return EASY_SLIP * OSA.distance(typed, meant)
    edits = Levenshtein.editops(typed, meant)
    return sum(_slip_cost(edit.tag, typed, edit.src_pos, meant, edit.dest_pos) for edit in edits)


def correction(typed: str) -> str | None:
    """The common word that this is most likely a typo of, if any: the noisy-channel choice."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if len(typed) < SHORTEST_TYPO or not typed.isascii():
        return None
    parted = (f"{typed[:cut]} {typed[cut:]}" for cut in range(SHORTEST_TYPO, len(typed)))
    if compound := next((each for each in parted if lexicon.entry(lexicon.singular(each)).noun), None):
        return compound if zipf(typed) < ATTESTED_ZIPF else None  # "stopsign" lacks a space, but "wetsuit" does not.
    lists = read_packed("common_words")
    common: dict[str, float] = lists["captioned"] | lists["others"]
    most = next((cost for length, cost in MOST_COST.items() if len(typed) <= length), MOST_COST_WHEN_LONG)
    close = process.extract(typed, list(common), scorer=OSA.distance, score_cutoff=2, limit=None)
    scores = {}
    for word, _, _ in close:
        cost, is_captioned = _cost(typed, word), word in lists["captioned"]
        is_plausible = is_captioned or cost <= LETTER_MISSED or len(typed) > max(MOST_COST)
        if cost <= most and is_plausible and common[word] - zipf(typed) >= LEAST_GAIN:
            scores[word] = common[word] - cost + (THING_BONUS if is_captioned and lexicon.senses(word) else 0)
    return max(scores, key=scores.__getitem__, default=None)
