"""Questions to candidate programs. Each rule turns a question into a statement with a gap, and asks for the gap."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.cleaning import clean
from nscl_nl.parsers.english.coverage import unused_words
from nscl_nl.parsers.english.readings import comparison, graphs, objects_of, statement_readings
from nscl_nl.parsers.english.statements import ATTRIBUTES, Compiler
from nscl_nl.parsers.english.words import read_words
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.program_text import looks_like_program, read_program
from nscl_nl.parsers.parser import Reading
from nscl_nl.parsers.tables import meanings, word_list

Candidates = Iterator[tuple[p.Program, str]]  # each with a name for what sets it apart from the rule's others
Read = Callable[[re.Match[str]], Candidates]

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


def _sets(statement: str, gap: str = "", of_photos: bool = True) -> Iterator[tuple[p.Objects, str]]:
    """The set for the statement's first noun, or for the noun `gap`, under each likely attachment."""
    for rank, (_, graph) in enumerate(graphs(statement, of_photos)[1][:2] if statement.strip() else []):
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


def _attribute(word: str) -> str:
    return ATTRIBUTES.get(lexicon.singular(word), lexicon.singular(word))


def _query(statement: str, attribute: str, gap: str = "") -> Candidates:
    if re.fullmatch(THIS, statement.strip()) or not statement.strip():
        yield p.QueryPhoto(attribute), "photo"
    else:
        yield from ((p.Query(p.Unique(objects), attribute), how) for objects, how in _sets(statement, gap))


@rule("How many dogs are on the couch?", r"(?:how many|what (?:is the )?number of|count(?: the)?) (?P<rest>.+)")
def _count(found: re.Match[str]) -> Candidates:
    rest = re.sub(SEEN, " ", found["rest"]).removeprefix("of ")
    if owned := re.fullmatch(rf"(.+?) (?:{DO}|{BE}) ((?:the|this|that|he|she|it|they)\b.*(?:have|ing)(?: on)?)", rest):
        head = lexicon.singular(owned[1].split()[-1])  # "how many legs does the dog have"
        yield from ((p.Count(objects), how) for objects, how in _sets(f"{owned[2]} {owned[1]}", head, of_photos=False))
    else:
        yield from ((p.Count(objects), how) for objects, how in _sets(rest, of_photos=False))


@rule(
    "Is there a dog on the couch?",
    rf"(?:{BE} there|(?:do|can) you see|does (?:this|it) (?:show|contain|have)) (?P<rest>.+)",
)
def _exists(found: re.Match[str]) -> Candidates:
    readings = statement_readings(found["rest"], of_photos=False)
    yield from ((reading.program, f"attachment {k}") for k, reading in enumerate(readings))


@rule(
    "Are the cup and the plate the same colour?",
    rf"(?:{BE}|{DO}) (?P<a>.+?)(?: and (?P<b>.+?))? (?:have |of )?"
    rf"the same (?P<what>{'|'.join(ATTRIBUTES)})(?: as (?P<c>.+))?",
)
def _same(found: re.Match[str]) -> Candidates:
    first, second = objects_of(found["a"]), objects_of(found["b"] or found["c"] or found["a"])
    if first and second and first != second:
        yield p.AEQuery(p.Unique(first), p.Unique(second), _attribute(found["what"])), ""
    elif truth := comparison(f"{found['a']} the same {found['what']}"):
        yield truth, ""


@rule(
    "What is the colour of the bus?",
    rf"(?:what|which) {BE} the (?:\w+ )?(?P<what>(?:{PROPERTY})s?) (?:of|on) (?P<rest>.+)",
)
def _property_of(found: re.Match[str]) -> Candidates:
    yield from _query(found["rest"], _attribute(found["what"]))


@rule(
    "What colour is the bus?",
    rf"(?:what|which) (?P<what>(?:{PROPERTY})s?) {BE} (?P<rest>.+?)(?: painted| made (?:of|from))?",
)
def _property(found: re.Match[str]) -> Candidates:
    worn = re.fullmatch(r"(.+) (?:wearing|dressed in)", found["rest"])
    yield from _query(worn[1] if worn else found["rest"], _attribute(found["what"]))


@rule("What is the table made of?", rf"what {BE} (?P<rest>.+) made (?:out )?(?:of|from)")
def _material(found: re.Match[str]) -> Candidates:
    yield from _query(found["rest"], "material")


@rule("What is the man doing?", rf"what (?:{BE}|activity {BE}) (?P<rest>.+) doing(?: .*)?")
def _activity(found: re.Match[str]) -> Candidates:
    yield from _query(found["rest"], "activity")
    yield p.QueryPhoto("activity"), "photo"


@rule("Where is the cat?", rf"where {BE} (?P<rest>.+?)(?: located| taken| at)?")
def _where(found: re.Match[str]) -> Candidates:
    if not re.fullmatch(rf"{THIS}|(?:this|the) (?:photo|picture|scene|image)(?: being)?", found["rest"]):
        yield from _query(found["rest"], "place")
    yield p.QueryPhoto("place"), "photo"


@rule(
    "Is the cup on the left or the right?",
    rf"{BE} (?P<subject>.+?) (?:on|to|at) the {SIDE} or (?:(?:on |to )?the )?{SIDE}",
)
def _side(found: re.Match[str]) -> Candidates:
    if subject := objects_of(found["subject"]):
        yield p.Choose(p.Unique(subject), "on the left", "on the right"), ""


@rule(
    "Which is bigger, the cat or the dog?",
    rf"(?:which|what|who)(?: (?P<noun>.+?))? {BE} (?:the )?(?P<how>\w+e(?:r|st))"
    rf"(?:,? {ARTICLE}(?P<a>.+?) or {ARTICLE}(?P<b>.+))?",
)
def _most(found: re.Match[str]) -> Candidates:
    superlative = _superlative(found["how"])
    if superlative and found["a"] and (first := objects_of(found["a"])) and (second := objects_of(found["b"])):
        yield p.Choose(p.Unique(p.FilterMost(p.Union(first, second), superlative)), found["a"], found["b"]), ""
    elif superlative and found["noun"] and (objects := objects_of(found["noun"])):
        yield p.Query(p.Unique(p.FilterMost(objects, superlative)), "name"), ""


@rule(
    "Is the door open or closed?",
    rf"(?:which )?{BE} (?P<subject>.+?) (?:an? )?(?P<a>\w+) or {ARTICLE}(?P<b>\w+(?: \w+)?)",
)
def _either(found: re.Match[str]) -> Candidates:
    subject = None if re.fullmatch(THIS, found["subject"]) else objects_of(found["subject"])
    yield p.Choose(p.Unique(subject or p.Scene()), found["a"], found["b"]), ""


@rule("What is the man holding?", rf"(?P<word>what|who|whom) (?:{BE}|{DO}) (?P<rest>(?!an? ).+)")
def _object_gap(found: re.Match[str]) -> Candidates:
    words, gap = read_words(found["rest"]), "thing" if found["word"] == "what" else "person"
    if words[0].role in ("preposition", "verb", "place") or re.fullmatch(THIS, found["rest"]):
        return
    verbs = [k for k, word in enumerate(words) if word.role in ("verb", "have")]
    if words[-1].role == "preposition" or (words[-1].text.endswith("ing") and len(words) > 2):
        yield from _query(f"{found['rest']} a {gap}", "name", gap)
    elif verbs:  # "what is the man holding in his hand"
        texts = [word.text for word in words]
        yield from _query(" ".join([*texts[: verbs[-1] + 1], "a", gap, *texts[verbs[-1] + 1 :]]), "name", gap)
    else:  # "what is the red object"
        yield from _query(found["rest"], "name")


@rule("What is on the table?", rf"(?P<word>what|who) (?:{BE} )?(?P<rest>.+)")
def _subject_gap(found: re.Match[str]) -> Candidates:
    if re.fullmatch(THIS, found["rest"]):
        yield p.QueryPhoto("name"), "photo"
    elif (first := read_words(f"a thing {found['rest']}")[2].role) in ("preposition", "place") or (
        first == "verb" and (found["word"] == "who" or re.match(rf"what {BE} ", found[0]))
    ):
        yield from _query(f"a {'thing' if found['word'] == 'what' else 'person'} {found['rest']}", "name")


@rule(
    "What kind of animal is the man riding?",
    rf"(?:what|which) (?:(?P<what>kinds?|types?|sort|breed|{PROPERTY}) (?:of )?)?(?P<noun>(?!{BE} |{DO} ).+?)"
    rf"(?: (?P<aux>{BE}|{DO})\b(?P<rest>.*))?",
)
def _which(found: re.Match[str]) -> Candidates:
    noun, rest = found["noun"], re.sub(rf"^ {THIS}(?: called| in| at)?$|^ being \w+$", "", found["rest"] or "").strip()
    attribute = _attribute(found["what"]) if re.fullmatch(PROPERTY, found["what"] or "") else "name"
    if lexicon.noun_entry(noun).kind in ("idea", "place") and attribute == "name":  # a sport, a room, a season
        yield p.QueryPhoto(lexicon.singular(noun)), "photo"
        return
    has_subject = rest and read_words(rest)[0].role in ("article", "pronoun")
    if has_subject and read_words(rest)[-1].role in ("verb", "preposition", "have"):
        yield from _query(f"{rest} a {noun}", attribute, lexicon.singular(noun))
    yield from _query(noun if has_subject or not rest else f"{noun} {found['aux']} {rest}", attribute)


@rule("Are all the cars red?", rf"(?P<aux>{BE}|{DO}) (?:all|both|every|each)(?: of)? (?P<rest>.+)")
def _all(found: re.Match[str]) -> Candidates:
    for program, how in _yes_or_no(found):
        if isinstance(program, p.BelongTo) and isinstance(program.object, p.Unique):
            subjects = program.object.objects
            yield p.And(p.Exist(subjects), p.Not(p.Exist(p.Exclude(subjects, program.objects)))), how


@rule("Is the cat sleeping on the couch?", rf"(?P<aux>{BE}|{DO}) (?P<rest>(?!.* or ).+)")
def _yes_or_no(found: re.Match[str]) -> Candidates:
    if whole := re.fullmatch(r"(?:this|that|it|these|those) ((?:an?|in|at|on) .+|\w+)", found["rest"]):
        yield from ((reading.program, "photo") for reading in list(statement_readings(whole[1]))[:1])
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
        subject, predicate = objects_of(" ".join(texts[:split])), " ".join(texts[split:])
        if subject is None:
            continue
        if words[0].text in ("a", "an", "any", "anyone", "someone", "anybody", "somebody"):
            yield from ((p.Exist(objects), how) for objects, _ in list(_sets(found["rest"]))[:1])
        elif split == len(words) - 1 and words[-1].role not in ("place", "alone"):
            yield p.BelongTo(p.Unique(subject), p.Filter(subject, predicate)), how
        elif words[split].role == "article" and (kind := objects_of(predicate)):
            yield p.BelongTo(p.Unique(subject), p.Intersection(subject, kind)), how
        else:
            statement = f"{' '.join(texts[:split])} {'is ' * bool(re.match(BE, found['aux']))}{predicate}"
            yield from ((p.BelongTo(p.Unique(subject), o), how) for o, _ in list(_sets(statement))[:1] if o != subject)


FRAME = {  # the words of a question's own shape, which its rule accounts for
    *("kind", "type", "sort", "breed", "color", "colour", "made", "doing", "number", "see", "same", "count"),
    *("how", "what", "many", "thing", "located", "called", "show", "contain"),
}
COMPARING = ("more", "fewer", "less", "than", "equal")


def _reading(text: str, program: p.Program, features: tuple[str, ...]) -> Reading:
    unused = unused_words(read_words(text), program)
    if any(isinstance(node, p.Comparison | p.FilterMost) for node in program.walk()):
        unused = tuple(word for word in unused if word not in COMPARING and not _superlative(word))
    unused = tuple(word for word in unused if lexicon.singular(word) not in FRAME and word not in word_list("state"))
    return Reading(program, unused=unused, features=features)


def read_question(text: str) -> list[Reading]:
    """A question's candidate programs, not yet ranked. There are none when it lies outside the language."""
    if looks_like_program(text):
        return [Reading(read_program(text))]
    text = re.sub(IN_THE_PHOTO, "", clean(text).rstrip("?.! ")).strip()
    text = re.sub(r"^(what|who|where)'?s\b", r"\1 is", re.sub(r"^(?:please |(?:can you )?tell me )", "", text))
    text = re.sub(rf"^({BE}|{DO})n't\b", r"\1", text)  # "isn't it red?" is answered as "is it red?" is
    for each in RULES if not re.search(OUTSIDE, text) else []:
        if (found := re.fullmatch(each.pattern, text)) and (candidates := dict(reversed(list(each.read(found))))):
            name = each.read.__name__.strip("_")
            readings = [
                _reading(text, program, (f"{name}: {how}", how)) for program, how in reversed(candidates.items())
            ]
            return [replace(reading, rank=rank) for rank, reading in enumerate(readings)]
    return []


def is_question(text: str) -> bool:
    return bool(re.match(rf"\s*(?:what|which|who|whose|where|why|how|{BE}|does|do|did)(?:n\W?t)?\b", text.lower()))
