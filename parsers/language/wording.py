"""Programs in plain words, to show people how a text was read."""

import calendar
import re
from collections.abc import Sequence
from datetime import date
from string import capwords

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.lexicon import plural
from nscl_nl.parsers.tables import table, word_list

VOWEL_SOUND = "(?!uni|use|uti|ute|eu|one )[aeiou]|hour"
SAYING = ("says", "saying", "say", "reads")


class ProperName(str):
    """A taught word in a program. It equals its plain text, and only tells the wording how to show it."""

    shown: str  # As the user typed it.

    def __new__(cls, word: str, shown: str | None = None) -> "ProperName":
        name = super().__new__(cls, word)
        name.shown = shown or getattr(word, "shown", word)
        if name.shown == word and word.split()[0] not in word_list("article"):  # "Rex", but "our car"
            name.shown = capwords(word)
        return name


def as_shown(word: str) -> str:
    return word.shown if isinstance(word, ProperName) else word


def conjuncts(program: p.Program) -> list[p.Truth]:
    """The truths that a search asks for all together."""
    if isinstance(program, p.And):
        return [*conjuncts(program.first), *conjuncts(program.second)]
    assert isinstance(program, p.Truth)
    return [program]


def disjuncts(truth: p.Truth) -> list[p.Truth]:
    return [*disjuncts(truth.first), *disjuncts(truth.second)] if isinstance(truth, p.Or) else [truth]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def unused_note(words: Sequence[str]) -> list[str]:
    """The line that every interface shows for words that a program leaves out, if there are any."""
    return [f"Not used: {', '.join(words)}"] if words else []


def _relation(relation: p.Relation, other: str, many: bool) -> str:
    them = "them" if many else "it"
    match relation:
        case p.Same(attribute):
            return f"of the same {attribute} as {other}"
        case "having":
            return f"with {other}"
        case p.Inverse("having"):
            return f"of {other}"
        case p.Inverse(name):
            passive = lexicon.is_inflected(name) and not name.endswith("ing")
            return f"{name} by {other}" if passive else f"with {other} {name} {them}"
    return f"{relation} {other}"


def _before_relation(subjects: p.Objects, many: bool) -> str:
    """An "and" shows that the next relation is the subject's too, and not that of the last thing named."""
    return things(subjects, many) + (" and" if isinstance(subjects, p.Related) else "")


def _noun(noun: str, many: bool) -> str:
    if isinstance(noun, ProperName):  # "two Sootys", and not "Sooties"
        return noun.shown + ("s" if many and not noun.endswith("s") else "")
    return plural(noun) if many and not lexicon.is_mass_noun(noun) else noun


def _is_finite_verb(word: str) -> bool:
    """As "sleeps" and "sit" are, which cannot stand before a noun as "sleeping" can."""
    base, found = lexicon.verb_base(word), lexicon.noun_entry(word)
    is_verb = base is not None and lexicon.entry(base).verb > found.noun
    return is_verb and not lexicon.is_inflected(word) and not lexicon.entry(word).adjective


def _follows_its_noun(word: str) -> bool:
    """As "taking off", "outdoors" and "asleep" do."""
    if " " in word:
        return not lexicon.is_colour(word.split()[-1])
    entry = lexicon.entry(word)
    return entry.adverb > entry.adjective or word in word_list("particle") or word in word_list("after its noun")


def _described(node: p.Filter, many: bool) -> str:
    """A set with its modifiers in the order that they were typed: "big red bus on the left"."""
    modifiers: list[str] = []
    inner: p.Objects = node
    while isinstance(inner, p.Filter) and inner.objects != p.Scene():
        modifiers.insert(0, inner.concept)
        inner = inner.objects
    is_name = isinstance(p.head_noun(inner), ProperName)
    before, after = [], []
    for word in modifiers:
        if _is_finite_verb(word) and not is_name:
            after.append(f"that {word}")
        elif is_name:  # "Rex the dog", "Rex sleeping"
            after.append(
                word if " " in word or lexicon.is_modifier(word) or lexicon.is_inflected(word) else f"the {word}"
            )
        elif _follows_its_noun(word):
            after.append(word)
        else:
            before.append(word)
    return " ".join([*before, things(inner, many), *after])


def _options(node: p.Objects, noun: p.Objects) -> list[str]:
    """The modifiers of a set such as "red or blue cars". There are none for a set of another shape."""
    match node:
        case p.Filter(inner, word) if inner == noun:
            return [word]
        case p.Union(first, second) if (earlier := _options(first, noun)) and (later := _options(second, noun)):
            return earlier + later
    return []


def _holds_things(noun: str) -> bool:
    """As in "a bowl of oranges". WordNet counts a car as a container too."""
    is_vessel = lexicon.is_kind_of(noun, "container") or lexicon.is_kind_of(noun, "tableware")
    return is_vessel and not lexicon.is_kind_of(noun, "vehicle")


def things(node: p.Node, many: bool = False) -> str:
    """A set or an object, with no article."""
    match node:
        case p.Filter(p.Scene(), noun):
            return _noun(noun, many)
        case p.Filter():
            return _described(node, many)
        case p.Related(subjects, str(verb), p.Filter(p.Scene(), text)) if verb in SAYING:
            return f"{things(subjects, many)} saying \u201c{text}\u201d"
        case p.Related(subjects, "playing", p.Filter(p.Scene(), game)):
            played = game if lexicon.noun_entry(game).kind == "idea" else one(p.every(game))
            return f"{_before_relation(subjects, many)} playing {played}"
        case p.Related(subjects, "of", objects) if _holds_things(p.head_noun(subjects) or ""):
            return f"{_before_relation(subjects, many)} of {things(objects, many=True)}"
        case p.Related(subjects, p.BESIDES, objects):
            is_same = subjects == objects and not many
            # After a relation, a bare "and" would seem to go on with that relation's object.
            joint = "; and" if isinstance(subjects, p.Related) else " and"
            return f"{things(subjects, many)}{joint} {'another ' + things(objects) if is_same else one(objects)}"
        case p.Related(subjects, relation, objects):
            return f"{_before_relation(subjects, many)} {_relation(relation, one(objects), many)}"
        case p.Relate(anchor, relation):
            return f"{things(p.Scene(), many)} {_relation(relation, 'the ' + things(anchor), many)}"
        case p.AERelate(anchor, attribute):
            return things(p.Relate(anchor, p.Same(attribute)), many)
        case p.Intersection(first, second) if many:
            return f"{things(first, many)} that are also {things(second, many)}"
        case p.Intersection(first, second):
            return f"{things(first, many)} that is also {one(second)}"
        case p.Union(first, second):
            return f"{things(first, many)} or {things(second, many)}"
        case p.Exclude(objects, unwanted) if words := _options(unwanted, p.every(p.head_noun(objects) or "thing")):
            denial = f"not {words[0]}" if len(words) == 1 else f"neither {' nor '.join(words)}"
            return f"{things(objects, many)} that {'are' if many else 'is'} {denial}"
        case p.Exclude(objects, p.Related(_, p.Inverse(name), others)) if not lexicon.is_inflected(name):
            return f"{_before_relation(objects, many)} {_relation(p.Inverse(name), 'no ' + things(others), many)}"
        case p.Exclude(objects, p.Union(p.Related(_, relation, others), p.Related(_, second_relation, second_others))):
            first_way, second_way = (
                _relation(relation, one(others), many),
                _relation(second_relation, one(second_others), many),
            )
            return f"{_before_relation(objects, many)} neither {first_way} nor {second_way}"
        case p.Exclude(objects, p.Related(_, str(verb), others)) if _is_finite_verb(verb):
            return (
                f"{things(objects, many)} that {'do' if many else 'does'} not {lexicon.verb_base(verb)} {one(others)}"
            )
        case p.Exclude(objects, p.Related(_, relation, others)):
            return f"{_before_relation(objects, many)} not {_relation(relation, one(others), many)}"
        case p.Exclude(objects, unwanted):
            return f"{things(objects, many)} other than {one(unwanted)}"
        case p.Marked(objects, truth):
            return f"{things(objects, many)} {in_words(truth)}"
        case p.FilterMost(objects, superlative):
            return f"{superlative} {things(objects, many)}"
        case p.Unique(objects):
            return things(objects, many)
    return "things" if many else "thing"


def _takes_no_article(noun: str) -> bool:
    is_plural = noun.endswith("s") and plural(noun) == noun
    is_foreign = not noun.isascii() and not lexicon.noun_entry(noun).noun
    is_name = isinstance(noun, ProperName) or noun in word_list("someone")
    return is_name or is_plural or is_foreign or lexicon.is_mass_noun(noun)


def _is_adjective(word: str) -> bool:
    """Whether a word in a noun's place only describes, as in "a man in red"."""
    if isinstance(word, ProperName) or not lexicon.is_modifier(word) or lexicon.noun_entry(word).kind == "food":
        return False
    return lexicon.is_colour(word.split()[-1]) or not lexicon.noun_entry(word).noun


def one(node: p.Node) -> str:
    """A set or an object, with the article that it needs."""
    match node:
        case p.Union(first, second):
            return f"{one(first)} or {one(second)}"
        case p.Scene():
            return "something"
        case p.Filter(p.Scene(), word) if _is_adjective(word):
            return f"something {word}"
    phrase, noun = things(node), p.head_noun(node) or ""
    if phrase.split()[0] in p.SUPERLATIVES or noun in word_list("one of a kind"):
        return f"the {phrase}"
    if _takes_no_article(noun):
        return phrase
    return f"{'an' if re.match(VOWEL_SOUND, phrase) else 'a'} {phrase}"


def _is_style(phrase: str) -> bool:
    return any(phrase == row[0] for row in table("styles"))


def _closing_clause(truth: p.Truth) -> str:
    """A style or a fact as it is said after the things: "in a blurry photo", "not taken in any May". Else nothing."""
    match truth:
        case p.Taken() | p.TakenInMonth() | p.Fact():
            return in_words(truth)
        case p.Photo(phrase) if _is_style(phrase):
            return f"in {phrase}" if phrase.startswith(("a ", "an ")) else phrase
        case p.Or() if all(map(_closing_clause, disjuncts(truth))):
            return in_words(truth)
        case p.Not(p.Or() as either) if _closing_clause(either):
            return in_words(truth)
        case p.Not(denied) if clause := _closing_clause(denied):
            return f"not {clause}"
    return ""


def _all_in_words(truths: list[p.Truth]) -> str:
    unwrapped = [truth.truth if isinstance(truth, p.Depicts) else truth for truth in truths]
    clauses = [clause for truth in unwrapped for clause in conjuncts(truth)]
    subjects = [truth for truth in clauses if not _closing_clause(truth)] or clauses[:1]
    *earlier, last = map(in_words, subjects)
    # After a relation, a bare "and" would seem to go on with that relation's object.
    if any(isinstance(node, p.Related | p.Weighed) for truth in subjects[:-1] for node in truth.walk()):
        listed = "; and ".join([*earlier, last])
    else:
        listed = f"{', '.join(earlier)} and {last}" if earlier else last
    return ", ".join([listed, *(_closing_clause(truth) for truth in clauses if truth not in subjects)])


def _options_in_words(options: list[p.Truth]) -> list[str]:
    """Senses of the same words are said together, as in: tagged or taken in \u201cparis\u201d."""
    said: list[str] = []
    last_words = ""
    for option in options:
        wording, mark, words = option.claim.partition(" \u201c") if isinstance(option, p.Fact) else ("", "", "")
        if words and words == last_words:
            said[-1] = f"{said[-1].removesuffix(mark + words)} or {wording}{mark}{words}"
        else:
            said.append(in_words(option))
        last_words = words
    return said


def in_words(node: p.Node) -> str:
    match node:
        case p.Exist(p.Scene()):
            return "any photo"
        case p.Exist(objects):
            return one(objects)
        case p.Not(p.Exist(objects)):
            return f"no {things(objects, many=not isinstance(p.head_noun(objects), ProperName))}"
        case p.Not(p.AtLeast(objects, number)) if number > 1:
            return in_words(p.AtMost(objects, number - 1))
        case p.Not(p.Photo() | p.Taken() | p.TakenInMonth() | p.Fact() | p.Tally() as truth):
            return f"not {in_words(truth)}"
        case p.Not(p.Or() as either):
            options = _options_in_words(disjuncts(either))
            return f"neither {' nor '.join(options)}" if len(options) > 1 else f"not {options[0]}"
        case p.Not(truth):
            return f"not ({in_words(truth)})"
        case p.And():
            return _all_in_words(conjuncts(node))
        case p.Or():
            options = _options_in_words(disjuncts(node))
            listed = ("; or " if any(", " in option for option in options) else " or ").join(options)
            return f"({listed})" if len(options) > 1 else listed
        case p.Tally(objects, number):
            bound = {p.Exactly: "exactly", p.AtLeast: "at least", p.AtMost: "at most"}[type(node)]
            return f"{bound} {number} {things(objects, number != 1)}"
        case p.Comparison(p.Count(first), p.Count(second)):
            form = {p.CGreaterThan: "more {} than {}", p.CLessThan: "fewer {} than {}", p.CEqual: "as many {} as {}"}
            return form[type(node)].format(things(first, True), things(second, True))
        case p.Photo(phrase):
            return phrase if _is_style(phrase) else f"a photo that looks like \u201c{phrase}\u201d"
        case p.Depicts(_, truth):
            return in_words(truth)
        case p.Weighed(_, first, second):
            return f"{in_words(first)} (or perhaps: {in_words(second)})"
        case p.Unknown(word):
            return f"\u201c{word}\u201d"
        case p.Fact(_, claim):
            return claim
        case p.Taken(first, last):
            if last == str(date.max):
                return f"taken from {first} on"
            spans = {str(date.min): f"taken up to {last}", last: f"taken on {last}"}
            return spans.get(first, f"taken from {first} to {last}")
        case p.TakenInMonth(month):
            return f"taken in any {calendar.month_name[month]}"
        case p.Count(objects):
            return f"the number of {things(objects, True)}"
        case p.Query(subject, attribute):
            return f"the {attribute} of the {things(subject)}"
        case p.QueryPhoto(attribute):
            return f"the {attribute} in the photo"
        case p.Choose(subject, first, second):
            return f"whether the {things(subject)} is {first} or {second}"
        case p.BelongTo(member, objects):
            return f"the {things(member)} is {one(objects)}"
        case p.AEQuery(first, second, attribute):
            return f"the {things(first)} and the {things(second)} have the same {attribute}"
        case p.Metaconcept(name, first, second):
            return f"\u201c{name}\u201d holds of \u201c{first}\u201d and \u201c{second}\u201d"
        case p.Unique(objects):
            return f"the {things(objects)}"
    return things(node, many=not isinstance(p.head_noun(node), ProperName))
