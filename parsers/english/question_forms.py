"""What the wording of a question says of its answer, whether or not a program fits it."""

import re
from dataclasses import dataclass
from itertools import pairwise, takewhile

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.passage import SIGN, Passage
from nscl_nl.parsers.english.words import read_words

BE = r"(?:is|are|was|were)"
DO = r"(?:does|do|did|has|have|can|could|will|would)"
POLITE = r"(?:please |(?:can you )?tell me )"
# Each denial, and what stands in its place in the affirmative question.
DENIALS = {"not ": "", "never ": "ever ", "no one ": "anyone ", "nobody ": "anybody ", "nothing ": "anything ",
           "none of ": "any of ", "no ": "any "}  # fmt: skip
DENIAL = re.compile(rf"\b(?:{'|'.join(DENIALS)})")
# After these a denial describes one thing, and does not deny the whole: "Is there a man who is not smiling?"
WITHIN_A_PHRASE = re.compile(
    rf"^{BE} there .|^\w+ (?:an?|any|some)(?:one|body|thing)? |^\w+ you see ."
    rf"|\b(?:who|which|whose)\b|\w \w+ that |\b(?:with|and|but|or) (?:(?:{BE}|{DO}|have|\w+ing) )?$"
)


@dataclass(frozen=True)
class Affirmative:
    text: str
    was_negated: bool = False


def asks_yes_or_no(question: str) -> bool:
    text = re.sub(f"^{POLITE}", "", clean(question))
    opens_so = re.match(rf"(?:{BE}|{DO}|should|am|must|might|may|ca|wo)(?:n't)?\b(?! you (?:read|name|describe))", text)
    return bool(opens_so) and " or " not in text


def asks_number(question: str) -> bool:
    return bool(re.match(f"{POLITE}?how many\\b", clean(question)))


def has_denial(question: str) -> bool:
    return bool(
        re.search(rf"{DENIAL.pattern}|n't\b|\b(?:without|neither|other than)\b", re.sub(SIGN, "", clean(question)))
    )


def affirmative(question: str) -> Affirmative:
    """A yes-or-no question without its denial. Models hardly see a "not", so the program applies it afterwards.

    "Isn't it red?" denies nothing: it is answered as "Is it red?" is.
    """
    text = clean(question).rstrip("?.! ") + " "
    text = re.sub(rf"^({BE}|{DO})n't\b", r"\1", re.sub(r"^can't\b", "can", text))
    denials = list(DENIAL.finditer(re.sub(SIGN, lambda sign: "_" * len(sign[0]), text)))
    unchanged = Affirmative(text.strip().capitalize() + "?" if "n't" in clean(question).split()[0] else question)
    if len(denials) != 1 or not re.match(rf"(?:{BE}|{DO})\b", text):
        return unchanged
    before, denial, after = text[: denials[0].start()], denials[0][0], text[denials[0].end() :]
    if WITHIN_A_PHRASE.search(before) or re.search(r"\bbut\b|\band (?:an?|some) ", after):
        return unchanged
    return Affirmative(f"{before}{DENIALS[denial]}{after}".strip().capitalize() + "?", was_negated=True)


def stated_options(question: str) -> tuple[str, ...]:
    """Three or more answers that a question lists: "Is the bus red, green or blue?". A `Choose` holds only two."""
    article, text = "(?:an? |the )?", clean(question).rstrip("?.! ").replace(" ,", ",")
    found = re.search(rf"(\w+)((?:, {article}\w+)+),? or {article}(\w+(?: \w+)?)$", text)
    if not found:
        return ()
    middle = re.findall(rf", {article}(\w+)", found[2])
    # In "What is it, a cup or a bowl?" the word before the comma ends the question, and is no option.
    options = (*middle, found[3]) if text.startswith("wh") else (found[1], *middle, found[3])
    return options if len(options) > 2 else ()


def definite_subject(question: str) -> str | None:
    """The "dog" of "How old is the dog?" and "Why is that dog barking?"."""
    words = read_words(Passage.parse(clean(question).rstrip("?.! ")))
    for at, (verb, article) in enumerate(pairwise(words)):
        if verb.role == "auxiliary" and article.text in ("the", "this", "that", "these", "those"):
            phrase = takewhile(lambda each: each.role in ("noun", "adjective"), words[at + 2 :])
            named = [each.text for each in phrase if each.role == "noun"]
            return lexicon.singular(" ".join(named)) if named else None
    return None
