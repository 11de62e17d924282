"""Questions to candidate programs.

A question is parsed once. Its rule puts the parts in a statement's order, with a gap for what is asked, and asks
for the set that fills the gap.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.coverage import unused_words
from nscl_nl.parsers.english.passage import Passage, Token
from nscl_nl.parsers.english.readings import graphs, objects_of, statement_readings
from nscl_nl.parsers.english.statements import ATTRIBUTES, Compiler
from nscl_nl.parsers.english.words import TaggedWord, read_words
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program, read_program
from nscl_nl.parsers.parser import Reading
from nscl_nl.parsers.tables import meanings, word_list

Candidates = Iterator[tuple[p.Program, str]]  # each with a name for what sets it apart from the rule's others
Parts = dict[str, Passage]  # the named groups of a rule's pattern
Read = Callable[[Parts], Candidates]

BE = r"(?:is|are|was|were)"
DO = r"(?:does|do|did|has|have|can|could|will|would)"
THIS = r"(?:this|that|these|those|it|they|here|there|shown|pictured)"
ARTICLE = "(?:an? |the )?"
SIDE = "(?:left|right)"
PROPERTY = "colou?r|material|shape|size|pattern"
IN_THE_PHOTO = r",? ?\b(?:in|on|of) (?:the|this) (?:photo|picture|image|scene|photograph|pic|shot)\b,?"
SEEN = rf" (?:(?:{BE}|can be) (?:there|here|visible|shown|pictured|seen|present|depicted)|(?:do|can) you see|{BE}$)"
# Written text, reasons and clock times are not objects, attributes or relations.
OUTSIDE = (
    r"^why\b|^how (?!many)|^when\b|\b(?:says?|written|writing|printed|spelled|brand|logo|company|name of|named)\b"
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


def _gap(noun: str) -> Passage:
    """What stands for the thing asked about: "what" is any thing, and "who" a person."""
    return Passage((Token("a", "DT"), Token(noun, "NN")))


def _objects(phrase: Passage) -> p.Objects | None:
    return objects_of(read_words(phrase))


def _sets(statement: list[TaggedWord], gap: str = "", of_photos: bool = True) -> Iterator[tuple[p.Objects, str]]:
    """The set for the statement's first noun, or for the noun `gap`, under each likely attachment."""
    for rank, (_, graph) in enumerate(graphs(statement, of_photos)[1][:2]):
        named = [k for k, thing in graph.things.items() if thing.noun == gap] if gap else graph.roots[:1]
        if named:
            compiler, focus = Compiler(graph), named[-1]
            full, bare = compiler.around(focus), compiler.described(focus)
            alternatives = [k for k, first in graph.alternative_to.items() if first == focus and k in graph.roots]
            joined = [k for k, first in graph.joined_to.items() if first == focus and k in graph.roots]
            for other in alternatives + joined:
                full = p.Union(full, compiler.objects(other))  # "how many cats and dogs"
            yield full, f"attachment {rank}"
            # "The man's jacket" may do better as "the jacket", but not where boxes can judge the relation.
            judged = all(lexicon.noun_entry(thing.noun).link for thing in graph.things.values())
            strict = compiler.is_strict(graph.subject_of(focus)) and graph.edges
            if not (rank or judged or strict or bare in (full, p.Scene())):
                yield bare, "noun alone"


def _superlative(word: str) -> str | None:
    """The ordering that "bigger" or "biggest" stands for."""
    return meanings("superlatives").get(re.sub("er$", "est", word))


def _noun(tokens: tuple[Token, ...]) -> str:
    return tokens[-1].name or lexicon.singular(Passage(tokens).text)


def _attribute(word: str) -> str:
    return ATTRIBUTES.get(lexicon.singular(word), lexicon.singular(word))


def _query(statement: Passage, attribute: str, gap: str = "") -> Candidates:
    if not statement or statement.match(THIS):
        yield p.QueryPhoto(attribute), "photo"
    else:
        yield from ((p.Query(p.Unique(objects), attribute), how) for objects, how in _sets(read_words(statement), gap))


@rule("How many dogs are on the couch?", r"(?:how many|what (?:is the )?number of|count(?: the)?) (?P<rest>.+)")
def _count(found: Parts) -> Candidates:
    statement, gap = found["rest"].without(SEEN).without("^of "), ""
    owner = r"(?:the|this|that|he|she|it|they)\b.*(?:have|ing)(?: on)?"
    if owned := statement.match(rf"(?P<counted>.+?) (?:{DO}|{BE}) (?P<owner>{owner})"):  # "legs does the dog have"
        statement, gap = owned["owner"] + owned["counted"], _noun(owned["counted"].tokens[-1:])
    yield from ((p.Count(objects), how) for objects, how in _sets(read_words(statement), gap, of_photos=False))


@rule(
    "Is there a dog on the couch?",
    rf"(?:{BE} there|(?:do|can) you see|does (?:this|it) (?:show|contain|have)) (?P<rest>.+)",
)
def _exists(found: Parts) -> Candidates:
    readings = statement_readings(found["rest"], of_photos=False)
    yield from ((reading.program, f"attachment {k}") for k, reading in enumerate(readings))


@rule("Is a dog in this photo?", rf"{BE} (?P<rest>.+?)(?: (?:here|there|visible|present|in (?:it|this)))?")
def _present(found: Parts) -> Candidates:
    """The subject is one noun, or taught words, and nothing more is said of it."""
    tokens = found["rest"].tokens
    only_names = tokens[0].name and all(token.name or token.text in ("and", "or", ",") for token in tokens)
    if only_names or found["rest"].match(r"(?:an?|any) \w+"):
        yield from _exists(found)


@rule(
    "Are the cup and the plate the same colour?",
    rf"(?:{BE}|{DO}) (?P<a>.+?)(?: and (?P<b>.+?))? (?:have |of )?"
    rf"the same (?P<what>{'|'.join(ATTRIBUTES)})(?: as (?P<c>.+))?",
)
def _same(found: Parts) -> Candidates:
    subject = found["a"].without("^(?:the )?(?:two|2) ")
    first, second = _objects(subject), _objects(found["b"] or found["c"] or subject)
    if first and second and first != second:
        yield p.AEQuery(p.Unique(first), p.Unique(second), _attribute(found["what"].text)), ""
    elif first and second:  # "are the cars the same colour"
        yield p.Exist(p.Related(first, p.Same(_attribute(found["what"].text)), second)), ""


@rule(
    "What is the colour of the bus?",
    rf"(?:what|which) {BE} the (?:\w+ )?(?P<what>(?:{PROPERTY})s?) (?:of|on) (?P<rest>.+)",
)
def _property_of(found: Parts) -> Candidates:
    yield from _query(found["rest"], _attribute(found["what"].text))


@rule(
    "What colour is the bus?",
    rf"(?:what|which) (?P<what>(?:{PROPERTY})s?) {BE} (?P<rest>.+?)(?: painted| made (?:of|from))?",
)
def _property(found: Parts) -> Candidates:
    yield from _query(found["rest"].without(" (?:wearing|dressed in)$"), _attribute(found["what"].text))


@rule("What is the table made of?", rf"what {BE} (?P<rest>.+) made (?:out )?(?:of|from)")
def _material(found: Parts) -> Candidates:
    yield from _query(found["rest"], "material")


@rule("What is the man doing?", rf"what (?:{BE}|activity {BE}) (?P<rest>.+) doing(?: .*)?")
def _activity(found: Parts) -> Candidates:
    yield from _query(found["rest"], "activity")
    yield p.QueryPhoto("activity"), "photo"


@rule("Where is the cat?", rf"where {BE} (?P<rest>.+?)(?: located| taken| at)?")
def _where(found: Parts) -> Candidates:
    if not found["rest"].match(rf"{THIS}|(?:this|the) (?:photo|picture|scene|image)(?: being)?"):
        yield from _query(found["rest"], "place")
    yield p.QueryPhoto("place"), "photo"


@rule(
    "Is the cup on the left or the right?",
    rf"{BE} (?P<subject>.+?) (?:on|to|at) the {SIDE} or (?:(?:on |to )?the )?{SIDE}",
)
def _side(found: Parts) -> Candidates:
    if subject := _objects(found["subject"]):
        yield p.Choose(p.Unique(subject), "on the left", "on the right"), ""


@rule(
    "Which is bigger, the cat or the dog?",
    rf"(?:which|what|who)(?: (?P<noun>.+?))? {BE} (?:the )?(?P<how>\w+e(?:r|st))"
    rf"(?:(?: ,)? {ARTICLE}(?P<a>.+?) or {ARTICLE}(?P<b>.+))?",
)
def _most(found: Parts) -> Candidates:
    superlative = _superlative(found["how"].text)
    if superlative and found["a"] and (first := _objects(found["a"])) and (second := _objects(found["b"])):
        yield (
            p.Choose(p.Unique(p.FilterMost(p.Union(first, second), superlative)), found["a"].text, found["b"].text),
            "",
        )
    elif superlative and found["noun"] and (objects := _objects(found["noun"])):
        yield p.Query(p.Unique(p.FilterMost(objects, superlative)), "name"), ""


@rule(
    "Is the door open or closed?",
    rf"(?:which )?{BE} (?P<subject>.+?) (?:an? )?(?P<a>\w+) or {ARTICLE}(?P<b>\w+(?: \w+)?)",
)
def _either(found: Parts) -> Candidates:
    subject = None if found["subject"].match(THIS) else _objects(found["subject"])
    yield p.Choose(p.Unique(subject or p.Scene()), found["a"].text, found["b"].text), ""


@rule("Who is in this photo?", rf"who(?: {BE}| (?:do|can) you see|(?: {BE})? (?:this|that) person| {BE} (?:he|she))")
def _who(found: Parts) -> Candidates:
    yield p.QueryPhoto("name"), "photo"


@rule("What is the man holding?", rf"(?P<word>what|who|whom) (?:{BE}|{DO}) (?P<rest>(?!an? ).+)")
def _object_gap(found: Parts) -> Candidates:
    words, gap = read_words(found["rest"]), "thing" if found["word"].text == "what" else "person"
    if words[0].role in ("preposition", "verb", "place") or found["rest"].match(THIS):
        return
    verbs = [k for k, word in enumerate(words) if word.role in ("verb", "have")]
    if words[-1].role == "preposition" or (words[-1].text.endswith("ing") and len(words) > 2):
        yield from _query(found["rest"] + _gap(gap), "name", gap)
    elif verbs:  # "what is the man holding in his hand"
        tokens = found["rest"].tokens
        after_verb = tokens.index(words[verbs[-1]].token) + 1
        yield from _query(Passage(tokens[:after_verb]) + _gap(gap) + Passage(tokens[after_verb:]), "name", gap)
    else:  # "what is the red object"
        yield from _query(found["rest"], "name")


@rule("What is on the table?", rf"(?P<word>what|who) (?:(?P<aux>{BE}) )?(?P<rest>.+)")
def _subject_gap(found: Parts) -> Candidates:
    if found["rest"].match(THIS):
        yield p.QueryPhoto("name"), "photo"
        return
    asks_who = found["word"].text == "who"
    statement = _gap("person" if asks_who else "thing") + found["rest"]
    first = read_words(statement)[2].role
    if first in ("preposition", "place") or (first == "verb" and (asks_who or found["aux"])):
        yield from _query(statement, "name")


@rule(
    "What kind of animal is the man riding?",
    rf"(?:what|which) (?:(?P<what>kinds?|types?|sort|breed|{PROPERTY}) (?:of )?)?(?P<noun>(?!{BE} |{DO} ).+?)"
    rf"(?: (?P<aux>{BE}|{DO})\b(?P<rest>.*))?",
)
def _which(found: Parts) -> Candidates:
    noun, rest = found["noun"], found["rest"].without(rf"^{THIS}(?: called| in| at)?$|^being \w+$")
    attribute = _attribute(found["what"].text) if found["what"].match(PROPERTY) else "name"
    if lexicon.noun_entry(noun.text).kind in ("idea", "place") and attribute == "name":  # a sport, a room, a season
        yield p.QueryPhoto(lexicon.singular(noun.text)), "photo"
        return
    words = read_words(rest)
    has_subject = rest and words[0].role in ("article", "pronoun")
    # After "do" and a subject, a last word that can be a verb is one: "what food do these animals eat".
    ends_in_verb = has_subject and found["aux"].match(DO) and lexicon.verb_base(words[-1].text) == words[-1].text
    if has_subject and (ends_in_verb or words[-1].role in ("verb", "preposition", "have")):
        yield from _query(rest + Passage((Token("a", "DT"),)) + noun, attribute, _noun(noun.tokens))
    yield from _query(noun if has_subject or not rest else noun + found["aux"] + rest, attribute)


@rule("Are all the cars red?", rf"(?P<aux>{BE}|{DO}) (?:all|both|every|each)(?: of)? (?P<rest>.+)")
def _all(found: Parts) -> Candidates:
    for program, how in _yes_or_no(found):
        if isinstance(program, p.BelongTo) and isinstance(program.object, p.Unique):
            subjects = program.object.objects
            yield p.And(p.Exist(subjects), p.Not(p.Exist(p.Exclude(subjects, program.objects)))), how


@rule("Is the cat sleeping on the couch?", rf"(?P<aux>{BE}|{DO}) (?P<rest>(?!.* or ).+)")
def _yes_or_no(found: Parts) -> Candidates:
    if whole := found["rest"].match(r"(?:this|that|it|these|those) (?:look like )?(?P<claim>(?:an?|in|at|on) .+|\w+)"):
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
    late = [len(words) - 1] if words[-1].role in ("adjective", "verb") or lexicon.is_colour(texts[-1]) else []
    for how, split in zip(("late", "early")[not late :], dict.fromkeys([*late, early]), strict=False):
        subject, predicate = objects_of(words[:split]), " ".join(texts[split:])
        if subject is None:
            continue
        if words[0].text in ("a", "an", "any", "anyone", "someone", "anybody", "somebody"):
            yield from ((p.Exist(objects), how) for objects, _ in list(_sets(words))[:1])
        elif split == len(words) - 1 and words[-1].role not in ("place", "alone"):
            yield p.BelongTo(p.Unique(subject), p.Filter(subject, predicate)), how
        elif words[split].role == "article" and (kind := objects_of(words[split:])):
            yield p.BelongTo(p.Unique(subject), p.Intersection(subject, kind)), how
        else:
            copula = found["aux"] if found["aux"].match(BE) else Passage()
            tokens = found["rest"].tokens
            after_subject = tokens.index(words[split - 1].token) + 1
            statement = read_words(Passage(tokens[:after_subject]) + copula + Passage(tokens[after_subject:]))
            yield from ((p.BelongTo(p.Unique(subject), o), how) for o, _ in list(_sets(statement))[:1] if o != subject)


FRAME = {  # the words of a question's own shape, which its rule accounts for
    *("kind", "type", "sort", "breed", "color", "colour", "made", "doing", "number", "see", "same", "count"),
    *("how", "what", "many", "thing", "located", "called", "show", "contain"),
}
COMPARING = ("more", "fewer", "less", "than", "equal")


def _reading(words: list[TaggedWord], program: p.Program, features: tuple[str, ...]) -> Reading:
    unused = unused_words(words, program)
    if any(isinstance(node, p.Comparison | p.FilterMost) for node in program.walk()):
        unused = tuple(word for word in unused if word not in COMPARING and not _superlative(word))
    unused = tuple(word for word in unused if lexicon.singular(word) not in FRAME and word not in word_list("state"))
    return Reading(program, unused=unused, features=features)


def read_question(text: str, names: Sequence[str] = ()) -> list[Reading]:
    """A question's candidate programs, not yet ranked. There are none when it lies outside the language."""
    if looks_like_program(text):
        return [Reading(read_program(text))]
    text = re.sub(IN_THE_PHOTO, "", clean(text).rstrip("?.! ")).strip()
    text = re.sub(r"^(what|who|where)'?s\b", r"\1 is", re.sub(r"^(?:please |(?:can you )?tell me )", "", text))
    text = re.sub(rf"^({BE}|{DO})n't\b", r"\1", text)  # "isn't it red?" is answered as "is it red?" is
    if not text or re.search(OUTSIDE, text):
        return []
    question = Passage.parse(text, names)
    for each in RULES:
        if (found := question.match(each.pattern)) and (candidates := dict(reversed(list(each.read(found))))):
            words = read_words(question)
            name = each.read.__name__.strip("_")
            readings = [
                _reading(words, program, (f"{name}: {how}", how)) for program, how in reversed(candidates.items())
            ]
            return [replace(reading, rank=rank) for rank, reading in enumerate(readings)]
    return []


def is_question(text: str) -> bool:
    return bool(re.match(rf"\s*(?:what|which|who|whose|where|why|how|{BE}|does|do|did)(?:n\W?t)?\b", text.lower()))
