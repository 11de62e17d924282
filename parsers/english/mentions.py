"""Noun phrases: the things that a sentence mentions, and what it says of each."""

from dataclasses import dataclass, replace

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.quantities import SEVERAL, Quantity
from nscl_nl.parsers.english.words import TaggedWord
from nscl_nl.parsers.tables import word_list

NAMING = ("noun", "adjective")
OPENING = ("article", "quantity", "only", "superlative")


@dataclass(frozen=True)
class Modifier:
    options: tuple[str, ...]  # any one will do: "red or blue"
    negated: bool = False


@dataclass(frozen=True)
class Mention:
    noun: str
    start: int  # the words that it covers
    end: int
    modifiers: tuple[Modifier, ...] = ()
    quantity: Quantity | None = None
    superlative: str = ""
    negated: bool = False
    only: bool = False
    alone: bool = False
    plural: bool = False
    pronoun: bool = False
    quoted: bool = False
    named: bool = False  # the noun is a taught word

    @property
    def kind(self) -> str:
        return "unknown" if self.named else lexicon.noun_entry(self.noun).kind

    @property
    def is_alive(self) -> bool:
        return self.kind in ("person", "animal")


def _role(words: list[TaggedWord], at: int) -> str:
    return words[at].role if 0 <= at < len(words) else ""


def _describes(word: TaggedWord) -> bool:
    """An adjective, or a noun that serves as one in front of another: "orange", "leather"."""
    if word.is_name:
        return False
    return word.role == "adjective" or lexicon.is_colour(word.text) or word.text in word_list("material")


def _denies_adjective(words: list[TaggedWord], at: int) -> bool:
    """As in "non-red cars". In "non-dog photos" it is the noun that is denied."""
    return words[at].text == "non" and _role(words, at + 2) in NAMING and _describes(words[at + 1])


def _body_end(words: list[TaggedWord], at: int) -> int:
    """Where the run of adjectives and nouns from `at` ends. It takes in "black and white" and "big, not red"."""
    named = False
    while at < len(words):
        role, following = words[at].role, _role(words, at + 1)
        if role in NAMING:
            if (
                named
                and role == "adjective"
                and following not in NAMING
                and not lexicon.noun_entry(words[at].text).noun
            ):
                break
            named = named or not _describes(words[at])
        elif named:
            break
        elif role in ("conjunction", "comma") and _role(words, at - 1) in NAMING:
            ahead = at + 1 + (following == "conjunction")
            if not (ahead < len(words) and _describes(words[ahead])):
                break
        elif (
            not (role in ("adverb", "filler", "alone", "conjunction") or _denies_adjective(words, at))
            or following not in (*NAMING, "filler")
            or (role == "conjunction" and _role(words, at - 1) != "comma")
        ):
            break
        at += 1
    return at


def read_modifiers(words: list[TaggedWord]) -> tuple[Modifier, ...]:
    """As in "big red or blue", "black and white", "not wet"."""
    found: list[Modifier] = []
    joint, negated, prefix = "", False, ""
    for k, word in enumerate(words):
        shade = word.text in ("light", "dark", "bright", "pale") and k + 1 < len(words) and _describes(words[k + 1])
        if word.role == "negation":
            negated = not negated
        elif word.role == "conjunction":
            joint = word.text
        elif word.role == "adverb" or shade:
            prefix += f"{word.text} "
        elif word.role in (*NAMING, "verb", "place"):
            text = prefix + (word.meaning or word.text)
            if found and joint == "or" and not negated:
                found[-1] = replace(found[-1], options=(*found[-1].options, text))
            elif (
                found
                and not negated
                and joint in ("and", "&")
                and lexicon.is_colour(word.text)
                and not found[-1].negated
            ):
                found[-1] = replace(found[-1], options=(*found[-1].options[:-1], f"{found[-1].options[-1]} and {text}"))
            else:
                found.append(Modifier((text,), negated))
            joint, negated, prefix = "", False, ""
    return tuple(found)


def _split_name(body: list[TaggedWord]) -> int:
    """Where the compound noun starts: "tennis court" in "green tennis court", "living room" in "cosy living room"."""
    at = len(body) - 1
    while at > 0 and body[at - 1].role in NAMING:
        word = body[at - 1]
        plain = lexicon.is_colour(word.text) or word.text in word_list("size or age")
        describes = _describes(word) or (lexicon.is_inflected(word.text) and lexicon.noun_entry(body[-1].text).link)
        if describes and (plain or not lexicon.entry(lexicon.singular(f"{word.text} {body[at].text}")).noun):
            break
        at -= 1
    return at


def _named_part(body: list[TaggedWord]) -> tuple[int, str]:
    """Where a phrase's modifiers end, and its noun as typed. Colours with no noun stand for what has them."""
    joints = [word.text for word in body if word.role == "conjunction"]
    if joints and all(lexicon.is_colour(word.text) for word in body if word.role in NAMING):
        return (len(body), "thing") if "or" in joints else (0, " ".join(word.text for word in body))
    split = _split_name(body)
    return split, " ".join(word.text for word in body[split:])


def _is_predicate(words: list[TaggedWord], start: int, body: list[TaggedWord], opening: list[TaggedWord]) -> bool:
    """Whether a run with no noun describes an earlier one ("the car is red") rather than naming a thing ("a white")."""
    if opening or not all(_describes(word) or word.role not in NAMING for word in body):
        return False
    if not any(word.role in ("noun", "pronoun") for word in words[:start]):
        return False
    while start > 2 and words[start - 1].role in ("conjunction", "comma") and _describes(words[start - 2]):
        start -= 2  # the "blue" of "is red or blue" stands where "red" does
    before = words[start - 1]
    denied = before.text in ("not", "n't")
    if lexicon.noun_entry(body[-1].text).kind not in ("idea", "unknown"):  # "orange" may well be a thing
        return before.role in ("auxiliary", *NAMING) or (denied and body[-1].role != "noun")
    return denied or before.role not in ("preposition", "negation")


def _denied_quantity(words: list[TaggedWord], start: int, noun: str) -> Quantity | None:
    """The number that "hardly any" denies. Snow has no number, so hardly any snow is none to speak of."""
    if _role(words, start - 1) != "negation" or lexicon.is_mass_noun(noun):
        return None
    return words[start - 1].quantity


def _mention_at(words: list[TaggedWord], start: int) -> Mention | None:
    if words[start].role in ("pronoun", "quote"):
        role = words[start].role
        return Mention(words[start].text, start, start + 1, pronoun=role == "pronoun", quoted=role == "quote")
    at = start
    while _role(words, at) in OPENING or (at > start and words[at].text == "of" if at < len(words) else False):
        at += 1
    opening, end = words[start:at], _body_end(words, at)
    while end > at and words[end - 1].role not in NAMING:
        end -= 1
    body = words[at:end]
    if not body or _is_predicate(words, start, body, opening):
        return None
    taught = next((k for k, word in enumerate(body) if word.is_name), None)
    if taught is None:
        split, typed = _named_part(body)
        noun = "person" if typed in word_list("someone") else lexicon.singular(typed)
        if noun == "glasses" and _role(words, end) == "preposition" and words[end].text == "of":
            noun = "glass"  # Only those that are drunk from are "of" something.
    else:  # In "my dog Rex" the other words describe Rex. What follows a name is another thing: "Rex beach".
        split, end = taught, at + taught + 1
        typed, noun = body[taught].token.text, body[taught].text
    mention = Mention(
        noun,
        start,
        end,
        read_modifiers(body[:split]),
        next((word.quantity for word in reversed(opening) if word.quantity), None)
        or _denied_quantity(words, start, noun),
        next((word.meaning for word in opening if word.role == "superlative"), ""),
        only=any(word.role == "only" for word in opening),
        alone=any(word.role == "alone" for word in body),
        plural=lexicon.singular(typed) != typed if taught is None else len(typed) > len(noun),
        named=taught is not None,
    )
    return _with_container_read(words, mention)


def _with_container_read(words: list[TaggedWord], mention: Mention) -> Mention:
    """So that "a herd of sheep" is several sheep, "a pair of skis" is skis, "a pair of zebras" is two."""
    if mention.named:
        return mention
    grouped = mention.noun in word_list("group")
    if not (grouped or mention.noun in word_list("portion")) or mention.end + 1 >= len(words):
        return mention
    inner = _mention_at(words, mention.end + 1) if words[mention.end].text == "of" else None
    if inner is None or inner.pronoun:
        return mention
    quantity = inner.quantity or (SEVERAL if grouped and (inner.plural or inner.is_alive) else mention.quantity)
    if mention.noun == "pair" and not quantity and (inner.is_alive or inner.kind == "vehicle"):
        quantity = Quantity(2, 2, stated=False)
    return replace(inner, start=mention.start, quantity=quantity, modifiers=mention.modifiers + inner.modifiers)


def find_mentions(words: list[TaggedWord]) -> list[Mention]:
    mentions: list[Mention] = []
    at = 0
    while at < len(words):
        mention = _mention_at(words, at) if words[at].role not in ("filler", "conjunction", "comma") else None
        if mention:
            mentions.append(mention)
        at = mention.end if mention else at + 1
    return mentions
