"""Questions to candidate programs.

A question is parsed once. Its rule puts the parts in a statement's order, with a gap for what is asked, and asks
for the set that fills the gap.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.coverage import unused_words
from nscl_nl.parsers.english.passage import Passage, Token
from nscl_nl.parsers.english.question_forms import BE, DO, POLITE, affirmative, stated_options
from nscl_nl.parsers.english.question_parts import (
    THIS,
    Candidates,
    any_kind,
    attribute_named,
    gap_for,
    last_noun,
    likely_sets,
    ordering,
    phrase_objects,
    queries,
)
from nscl_nl.parsers.english.readings import objects_of, statement_readings
from nscl_nl.parsers.english.statements import ATTRIBUTES, all_of
from nscl_nl.parsers.english.styles import split_styles
from nscl_nl.parsers.english.words import TaggedWord, read_words
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program, read_program
from nscl_nl.parsers.parser import Reading
from nscl_nl.parsers.tables import word_list

Parts = dict[str, Passage]  # the named groups of a rule's pattern
Read = Callable[[Parts], Candidates]

ARTICLE = "(?:an? |the )?"
SIDE = "(?:left|right)"
PROPERTY = "colou?r|material|shape|size|pattern"
THE_PHOTO = "(?:the|this) (?:photo|picture|image|scene|photograph|pic|shot)"
IN_THE_PHOTO = rf",? ?\b(?:in|on|of) {THE_PHOTO}\b,?"
SEEN = rf" (?:(?:{BE}|can be) (?:there|here|visible|shown|pictured|seen|present|depicted)|(?:do|can) you see|{BE}$)"
# Written text, reasons and clock times are not objects, attributes or relations.
OUTSIDE = (
    r"^why\b|^how (?!many)|^when\b|^what .* like$"
    r"|\b(?:says?|written|writing|printed|spelled|brand|logo|company|name of|named)\b"
    r"|^(?:what|which)(?: is the)? "
    r"(?:time(?! of)|number(?! of)|letter|word|year|team|airline|language|country|city)s?\b"
)


@dataclass(frozen=True)
class Rule:
    example: str
    pattern: str
    read: Read


RULES: list[Rule] = []


def rule(example: str, pattern: str) -> Callable[[Read], Read]:
    def add(read: Read) -> Read:
        RULES.append(Rule(example, pattern, read))
        return read

    return add


@rule("How many animals are cats or dogs?", rf"how many (?:of the )?(?P<counted>.+?) {BE} (?P<kinds>.+)")
def _count_of_kinds(found: Parts) -> Candidates:
    words = read_words(found["kinds"].without("^either "))
    names_kinds = all(word.role in ("noun", "adjective", "conjunction", "comma") for word in words)
    if not (words and names_kinds and lexicon.singular(words[-1].text) != words[-1].text):
        return
    if (counted := phrase_objects(found["counted"].without(SEEN))) and (kinds := any_kind(found["kinds"])):
        yield p.Count(kinds if counted == p.Scene() else p.Intersection(counted, kinds)), ""


@rule("How many dogs are on the couch?", r"(?:how many|what (?:is the )?number of|count(?: the)?) (?P<rest>.+)")
def _count(found: Parts) -> Candidates:
    statement, gap = found["rest"].without(SEEN).without("^of |\\beither "), ""
    owner = r"(?:the|this|that|he|she|it|they)\b.*(?:have|ing)(?: on)?"
    if owned := statement.match(rf"(?P<counted>.+?) (?:{DO}|{BE}) (?P<owner>{owner})"):  # "legs does the dog have"
        statement, gap = owned["owner"] + owned["counted"], last_noun(owned["counted"].tokens[-1:])
    yield from ((p.Count(objects), how) for objects, how in likely_sets(read_words(statement), gap, of_photos=False))


@rule(
    "Is there a dog on the couch?",
    rf"(?:{BE} there|(?:do|can) you see|does (?:it|{THE_PHOTO}|this) (?:show|contain|have|include)|any) (?P<rest>.+)",
)
def _exists(found: Parts) -> Candidates:
    readings = statement_readings(found["rest"], of_photos=False)
    yield from ((reading.program, f"attachment {k}") for k, reading in enumerate(readings))


@rule("Was this taken at night?", rf"{BE} (?:{THE_PHOTO}|this|it)(?: taken)? (?P<rest>.+)")
def _style(found: Parts) -> Candidates:
    rest, _, styles = split_styles(found["rest"])
    if styles and re.fullmatch(r"(?:(?:an?|in) ?)?(?:photos?|picture|image|shot|outside|out|day)?", rest.text):
        yield all_of([style.truth for style in styles]), ""


@rule("Is a dog in this photo?", rf"{BE} (?P<rest>.+?)(?: (?:here|there|visible|present|in (?:it|this)))?")
def _present(found: Parts) -> Candidates:
    """The subject is one noun, or taught words, and nothing more is said of it."""
    tokens = found["rest"].tokens
    only_names = tokens[0].name and all(token.name or token.text in ("and", "or", ",") for token in tokens)
    is_bare_plural = len(tokens) == 1 and lexicon.singular(tokens[0].text) != tokens[0].text
    if only_names or found["rest"].match(r"(?:an?|any) \w+") or is_bare_plural:
        yield from _exists(found)


@rule(
    "Are the cup and the plate the same colour?",
    rf"(?:{BE}|{DO}) (?P<a>.+?)(?: and (?P<b>.+?))? (?:have |of )?"
    rf"the same (?P<what>{'|'.join(ATTRIBUTES)})(?: as (?P<c>.+))?",
)
def _same(found: Parts) -> Candidates:
    subject = found["a"].without("^(?:the )?(?:two|2) ")
    first, second = phrase_objects(subject), phrase_objects(found["b"] or found["c"] or subject)
    if first and second and first != second:
        yield p.AEQuery(p.Unique(first), p.Unique(second), attribute_named(found["what"].text)), ""
    elif first and second:  # "are the cars the same colour"
        yield p.Exist(p.Related(first, p.Same(attribute_named(found["what"].text)), second)), ""


@rule(
    "Which is bigger, the cat or the dog?",
    rf"(?:which|what|who)(?: (?P<noun>.+?))? {BE} (?:the )?(?P<how>\w+e(?:r|st))"
    rf"(?:(?: ,)? {ARTICLE}(?P<a>.+?) or {ARTICLE}(?P<b>.+))?",
)
def _most(found: Parts) -> Candidates:
    superlative = ordering(found["how"].text)
    if superlative and found["a"] and (first := phrase_objects(found["a"])) and (second := phrase_objects(found["b"])):
        yield (
            p.Choose(p.Unique(p.FilterMost(p.Union(first, second), superlative)), found["a"].text, found["b"].text),
            "",
        )
    elif superlative and found["noun"] and (objects := phrase_objects(found["noun"])):
        yield p.Query(p.Unique(p.FilterMost(objects, superlative)), "name"), ""


@rule(
    "Who is holding the baby, the man or the woman?",
    rf"(?P<asked>(?:who|what|which) .+?) ?[,:] "
    rf"{ARTICLE}(?P<a>[^,]+?)(?P<more>(?: ?, [^,]+?)*)(?: ?,)? or {ARTICLE}(?P<b>.+)",
)
def _with_options(found: Parts) -> Candidates:
    for program, how in _candidates(found["asked"])[1].items():
        if found["more"]:  # A longer list gives the candidate answers, and is no part of the program.
            yield program, how
        elif isinstance(program, p.Query | p.QueryPhoto):
            subject = program.object if isinstance(program, p.Query) else p.Unique(p.Scene())
            yield p.Choose(subject, found["a"].text, found["b"].text), how


@rule(
    "What is the colour of the bus?",
    rf"(?:what|which) {BE} the (?:\w+ )?(?P<what>(?:{PROPERTY})s?) (?:of|on) (?P<rest>.+)",
)
def _property_of(found: Parts) -> Candidates:
    yield from queries(found["rest"], attribute_named(found["what"].text))


@rule(
    "What colour is the bus?",
    rf"(?:what|which) (?P<what>(?:{PROPERTY})s?) {BE} (?P<rest>.+?)(?: painted| made (?:of|from))?",
)
def _property(found: Parts) -> Candidates:
    yield from queries(found["rest"].without(" (?:wearing|dressed in)$"), attribute_named(found["what"].text))


@rule("What is the table made of?", rf"what {BE} (?P<rest>.+) made (?:out )?(?:of|from)")
def _material(found: Parts) -> Candidates:
    yield from queries(found["rest"], "material")


@rule("What is the man doing?", rf"what (?:{BE}|activity {BE}) (?P<rest>.+) doing(?: .*)?")
def _activity(found: Parts) -> Candidates:
    yield from queries(found["rest"], "activity")


@rule("Where is the cat?", rf"where {BE} (?P<rest>.+?)(?: located| taken| at)?")
def _where(found: Parts) -> Candidates:
    is_of_the_photo = found["rest"].match(rf"{THE_PHOTO}(?: being)?")
    yield from queries(Passage() if is_of_the_photo else found["rest"], "place")


@rule(
    "Is the cup on the left or the right?",
    rf"{BE} (?P<subject>.+?) (?:on|to|at) the {SIDE} or (?:(?:on |to )?the )?{SIDE}",
)
def _side(found: Parts) -> Candidates:
    if subject := phrase_objects(found["subject"]):
        yield p.Choose(p.Unique(subject), "on the left", "on the right"), ""


@rule(
    "Is the man or the woman holding the baby?",
    rf"{BE} the (?P<a>\w+(?: \w+)?) or the (?P<b>\w+) (?P<rest>.+)",
)
def _either_subject(found: Parts) -> Candidates:
    options = found["a"].text, found["b"].text
    gap = "person" if all(lexicon.noun_entry(option).kind == "person" for option in options) else "thing"
    for objects, how in likely_sets(read_words(gap_for(gap) + found["rest"])):
        yield p.Choose(p.Unique(objects), *options), how


@rule("Is the bus red, green or blue?", rf"{BE} (?P<subject>.+?) (?:an? )?\w+(?: ?, {ARTICLE}\w+)+(?: ?,)? or .+")
def _one_of_several(found: Parts) -> Candidates:
    if options := stated_options(found["whole"].text):
        yield from queries(found["subject"], "colour" if all(map(lexicon.is_colour, options)) else "name")


@rule(
    "Is the door open or closed?",
    rf"(?:which )?{BE} (?P<subject>.+?) (?:an? )?(?P<a>\w+) or {ARTICLE}(?P<b>\w+(?: \w+)?)",
)
def _either(found: Parts) -> Candidates:
    subject = None if found["subject"].match(THIS) else phrase_objects(found["subject"])
    are_things = not any(lexicon.is_modifier(found[option].text) for option in "ab")
    if subject and are_things and read_words(found["subject"])[-1].role in ("verb", "preposition"):
        # In "Is the man holding a cup or a bottle?" the options are what he holds.
        subject = next(
            (held for held, _ in likely_sets(read_words(found["subject"] + gap_for("thing")), "thing")), subject
        )
    yield p.Choose(p.Unique(subject or p.Scene()), found["a"].text, found["b"].text), ""


@rule("Who is in this photo?", rf"who(?: {BE}| (?:do|can) you see|(?: {BE})? (?:this|that) person| {BE} (?:he|she))")
def _who(found: Parts) -> Candidates:
    yield p.QueryPhoto("name"), "photo"


@rule("What is the man holding?", rf"(?P<word>what|who|whom) (?:{BE}|{DO}) (?P<rest>(?!an? ).+)")
def _object_gap(found: Parts) -> Candidates:
    words, gap = read_words(found["rest"]), "thing" if found["word"].text == "what" else "person"
    if words[0].role in ("preposition", "verb", "place", "negation") or found["rest"].match(THIS):
        return
    verbs = [k for k, word in enumerate(words) if word.role in ("verb", "have")]
    if words[-1].role == "preposition" or (words[-1].text.endswith("ing") and len(words) > 2):
        yield from queries(found["rest"] + gap_for(gap), "name", gap)
    elif verbs:  # "what is the man holding in his hand"
        tokens = found["rest"].tokens
        after_verb = tokens.index(words[verbs[-1]].token) + 1
        yield from queries(Passage(tokens[:after_verb]) + gap_for(gap) + Passage(tokens[after_verb:]), "name", gap)
    else:  # "what is the red object"
        yield from queries(found["rest"], "name")


@rule("What is on the table?", rf"(?P<word>what|who) (?:(?P<aux>{BE}) )?(?P<rest>.+)")
def _subject_gap(found: Parts) -> Candidates:
    if found["rest"].match(THIS):
        yield p.QueryPhoto("name"), "photo"
        return
    asks_who = found["word"].text == "who"
    statement = gap_for("person" if asks_who else "thing") + found["rest"]
    first = next((word.role for word in read_words(statement)[2:] if word.role != "negation"), "")
    if first in ("preposition", "place") or (first == "verb" and (asks_who or found["aux"])):
        yield from queries(statement, "name")


@rule(
    "What kind of animal is the man riding?",
    rf"(?:what|which) (?:(?P<what>kinds?|types?|sort|breed|{PROPERTY}) (?:of )?)?(?P<noun>(?!{BE} |{DO} ).+?)"
    rf"(?: (?P<aux>{BE}|{DO})\b(?P<rest>.*))?",
)
def _which(found: Parts) -> Candidates:
    noun, rest = found["noun"], found["rest"].without(rf"^{THIS}(?: called| in| at)?$|^being \w+$")
    attribute = attribute_named(found["what"].text) if found["what"].match(PROPERTY) else "name"
    if lexicon.noun_entry(noun.text).kind in ("idea", "place") and attribute == "name":  # a sport, a room, a season
        yield p.QueryPhoto(lexicon.singular(noun.text)), "photo"
        return
    words = read_words(rest)
    has_subject = rest and words[0].role in ("article", "pronoun")
    # After "do" and a subject, a last word that can be a verb is one: "what food do these animals eat".
    ends_in_verb = has_subject and found["aux"].match(DO) and lexicon.verb_base(words[-1].text) == words[-1].text
    if has_subject and (ends_in_verb or words[-1].role in ("verb", "preposition", "have")):
        yield from queries(rest + Passage((Token("a", "DT"),)) + noun, attribute, last_noun(noun.tokens))
    yield from queries(noun if has_subject or not rest else noun + found["aux"] + rest, attribute)


@rule("Are all the cars red?", rf"(?P<aux>{BE}|{DO}) (?:all|both|every|each)(?: of)? (?P<rest>.+)")
def _all(found: Parts) -> Candidates:
    for program, how in _yes_or_no(found):
        if isinstance(program, p.BelongTo) and isinstance(program.object, p.Unique):
            subjects = program.object.objects
            yield p.And(p.Exist(subjects), p.Not(p.Exist(p.Exclude(subjects, program.objects)))), how


@rule("Is the cat sleeping on the couch?", rf"(?P<aux>{BE}|{DO}) (?P<rest>(?!.* or ).+)")
def _yes_or_no(found: Parts) -> Candidates:
    whole = found["rest"].match(r"(?:this|that|it|these|those) (?:look like )?(?P<claim>(?:an?|in|at|on) .+|\w+)")
    # In "Are these kitchen utensils?" the subject is "these" alone, as no kitchen is plural.
    compound = found["rest"].match(r"(?:these|those) (?P<claim>(?P<first>\w+) \w+s)")
    if compound and found["aux"].match(BE) and lexicon.singular(compound["first"].text) == compound["first"].text:
        whole = compound
    if whole:
        yield from ((reading.program, "photo") for reading in statement_readings(whole["claim"])[:1])
        return
    if found["rest"].match(rf"{THIS} (?:look|seem) .+"):  # "does this look fresh" names no thing
        return
    words = read_words(found["rest"])
    texts = [word.text for word in words]
    named = [k for k, word in enumerate(words) if word.role in ("noun", "pronoun")]
    if not named or len(words) < 2:
        return
    roles, after = [word.role for word in words], range(named[0] + 1, len(words))
    ends = (k for k in after if roles[k] not in ("noun", "possessive") and roles[k - 1] != "possessive")
    early = next(ends, len(words) - 1)
    ends_in_predicate = words[-1].role in ("adjective", "verb") or lexicon.is_colour(texts[-1])
    if roles[-2] == "conjunction" and early == len(words) - 2 > named[0] + 1:  # "the dog black and white"
        early -= 1
    # The last word is all that is asked, unless it is joined to more, or denied.
    late = [len(words) - 1] if ends_in_predicate and roles[-2] not in ("conjunction", "negation") else []
    for how, split in zip(("late", "early")[not late :], dict.fromkeys([*late, early]), strict=False):
        subject, predicate = objects_of(words[:split]), " ".join(texts[split:])
        if subject is None:
            continue
        if words[0].text in ("a", "an", "any", "anyone", "someone", "anybody", "somebody"):
            yield from ((p.Exist(objects), how) for objects, _ in list(likely_sets(words))[:1])
        elif split == len(words) - 1 and words[-1].role not in ("place", "alone"):
            yield p.BelongTo(p.Unique(subject), p.Filter(subject, predicate)), how
        elif words[split].role == "article" and (kind := objects_of(words[split:])):
            yield p.BelongTo(p.Unique(subject), p.Intersection(subject, kind)), how
        else:
            copula = found["aux"] if found["aux"].match(BE) else Passage()
            tokens = found["rest"].tokens
            after_subject = tokens.index(words[split - 1].token) + 1
            statement = read_words(Passage(tokens[:after_subject]) + copula + Passage(tokens[after_subject:]))
            yield from (
                (p.BelongTo(p.Unique(subject), o), how) for o, _ in list(likely_sets(statement))[:1] if o != subject
            )


FRAME = {  # the words of a question's own shape, which its rule accounts for
    *("kind", "type", "sort", "breed", "color", "colour", "made", "doing", "number", "see", "same", "count"),
    *("how", "what", "many", "thing", "located", "called", "show", "contain", "include", "can"),
}
COMPARING = ("more", "fewer", "less", "than", "equal")


def _reading(words: list[TaggedWord], program: p.Program, features: tuple[str, ...]) -> Reading:
    unused = () if features[0].startswith("style") else unused_words(words, program)
    if any(isinstance(node, p.Comparison | p.FilterMost) for node in program.walk()):
        unused = tuple(word for word in unused if word not in COMPARING and not ordering(word))
    unused = tuple(word for word in unused if lexicon.singular(word) not in FRAME and word not in word_list("state"))
    return Reading(program, unused=unused, features=features)


def _candidates(question: Passage) -> tuple[str, dict[p.Program, str]]:
    """The name of the first rule that gives any program, and its programs."""
    for each in RULES:
        candidates: dict[p.Program, str] = {}
        for program, how in each.read(found) if (found := question.match(each.pattern)) else ():
            candidates.setdefault(program, how)
        if candidates:
            return each.read.__name__.strip("_"), candidates
    return "", {}


def _says_nothing(reading: Reading) -> bool:
    """Whether a program has lost every word that it was to look for."""
    has_words = any(isinstance(argument, str) for node in reading.program.walk() for argument in node.arguments)
    return bool(reading.unused) and not has_words


def read_question(text: str, names: Sequence[str] = ()) -> list[Reading]:
    """A question's candidate programs, not yet ranked. There are none when it lies outside the language."""
    if looks_like_program(text):
        return [Reading(read_program(text))]
    asked, options = affirmative(text), stated_options(text)
    text = re.sub(IN_THE_PHOTO, "", clean(asked.text).rstrip("?.! ")).strip()
    text = re.sub(r"^(what|who|where)'?s\b", r"\1 is", re.sub(f"^{POLITE}", "", text))
    if not text or re.search(OUTSIDE, text):
        return []
    question = Passage.parse(text, names)
    name, candidates = _candidates(question)
    words = [word for word in read_words(question) if word.text not in options] if candidates else []
    readings = [_reading(words, program, (f"{name}: {how}", how)) for program, how in candidates.items()]
    readings = [reading for reading in readings if not _says_nothing(reading)]
    if asked.was_negated:
        readings = [replace(r, program=p.Not(r.program)) for r in readings if isinstance(r.program, p.Truth)]
    return [replace(reading, rank=rank) for rank, reading in enumerate(readings)]


def is_question(text: str) -> bool:
    return bool(re.match(rf"\s*(?:what|which|who|whose|where|why|how|{BE}|does|do|did)(?:n\W?t)?\b", text.lower()))
