"""Adds to a program what the library knows of its nouns: "a squirrel" is one that is seen, or one that is tagged."""

import re
from dataclasses import dataclass, replace

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.senses import KnownWords, facts_of, is_abstract
from nscl_nl.parsers.english.statements import BEINGS, all_of, any_of
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.language.wording import conjuncts
from nscl_nl.parsers.parser import Sense, SenseKind

TOGETHER = (p.BESIDES, "with", "having", p.Inverse("having"), p.Inverse("with"))  # these ask only for both things
SETTING = ("in", "at", "on", "during", "from", "of")  # and so do these, before a place or an event
ALIVE = ("person", "animal")
MOST_PARTS = 3  # Tags that hold a few words of a long description do not make it true.


@dataclass(frozen=True)
class EitherSense:
    known: KnownWords

    def _counts(self, sense: Sense, noun: str, is_denied: bool) -> bool:
        """Whether a sense of an ordinary noun is evidence for it."""
        if sense.kind in (SenseKind.PLACE, SenseKind.TIME):
            return self.known.is_bare(noun)
        if sense.kind is SenseKind.TEXT:  # The name of an everyday thing never has this sense.
            return not is_denied
        if sense.kind is not SenseKind.COLLECTION:
            return sense.kind is SenseKind.LABEL
        # A folder can be about an event or a place, but it does not put a dog in each of its photos.
        entry = lexicon.noun_entry(noun)
        if is_abstract(noun) or (SenseKind.PLACE in self.known.kinds(noun) and self.known.is_bare(noun)):
            return True
        is_detected = entry.link and not (entry.kind == "person" and entry.link == "narrower")
        return sense.is_whole and not (is_detected or is_denied or lexicon.is_colour(noun))

    def _fact(self, noun: str, is_denied: bool = False) -> p.Truth | None:
        senses = self.known.senses(noun)
        if noun in self.known.taught:
            senses = [sense for sense in senses if sense.kind in (SenseKind.PERSON, SenseKind.LABEL)]
        elif noun in self.known.beings:  # She is not in every photo of "Emma's wedding".
            own = [sense for sense in senses if sense.kind not in (SenseKind.COLLECTION, SenseKind.TEXT)]
            folders = [sense for sense in senses if sense.kind is SenseKind.COLLECTION]
            is_tagged = any(sense.kind in (SenseKind.PERSON, SenseKind.LABEL) for sense in own)
            senses = own + [sense for sense in folders if not is_tagged or (sense.is_whole and not is_denied)]
        else:
            senses = [sense for sense in senses if self._counts(sense, noun, is_denied)]
        return facts_of(senses) if senses else None

    def _is_being(self, node: p.Node) -> bool:
        return isinstance(node, p.Filter) and node.objects == p.Scene() and node.concept in self.known.beings

    def _is_setting(self, relation: p.Relation, objects: p.Objects) -> bool:
        noun = p.head_noun(objects)
        return bool(relation in SETTING and noun and is_abstract(noun) and noun not in self.known.beings)

    def _denied_settings(self, truth: p.Truth) -> list[p.Truth]:
        """Nobody in a photo of the wedding is among the "people not at the wedding"."""
        match truth.truth if isinstance(truth, p.Depicts) else truth:
            case p.Exist(p.Exclude(_, p.Related(_, relation, objects))) if self._is_setting(relation, objects):
                fact = self._own_fact(p.Exist(objects), is_denied=True)
                return [p.Not(fact)] if fact else []
        return []

    def _parts(self, truth: p.Truth) -> list[p.Truth]:
        """Claims that together say as much: "Emma at the beach" is Emma, and a beach."""
        match truth:
            case p.And() | p.Depicts():
                inner = [truth.truth] if isinstance(truth, p.Depicts) else conjuncts(truth)
                return list(dict.fromkeys(part for each in inner for part in self._parts(each)))
            case p.Exist(p.Related(subjects, relation, objects)) if subjects != objects:
                has_being = any(p.head_noun(each) in self.known.beings for each in (subjects, objects))
                is_together = relation in TOGETHER and (has_being or relation != p.BESIDES)
                if is_together or self._is_setting(relation, objects):
                    return [*self._parts(p.Exist(subjects)), *self._parts(p.Exist(objects))]
            case p.Tally(p.Related(subjects, relation, objects)) if self._is_setting(relation, objects):
                return [replace(truth, objects=subjects), p.Exist(objects)]
        return [truth]

    def _own_fact(self, truth: p.Truth, is_denied: bool) -> p.Truth | None:
        match truth:
            case p.Exist(p.Filter(p.Scene(), noun)):
                return self._fact(noun, is_denied)
            case p.Photo(phrase):
                return self._fact(re.sub("^an? | photo$", "", phrase), is_denied)
        return None

    def _bearers(self, name: str) -> p.Objects:
        """Who can have a name. A mere keyword is as likely to be a pet's."""
        if kind := name.partition(" the ")[2]:  # "Rex the dog"
            return p.every(kind)
        return p.every("person") if SenseKind.PERSON in self.known.kinds(name) else BEINGS

    def _marked(self, node: p.Node, is_denied: bool, noun: str = "") -> p.Node:
        """A name becomes a person who bears it, or the thing that is said beside it: "my dog Rex"."""
        if self._is_being(node):
            assert isinstance(node, p.Filter)
            fact = self._fact(node.concept, is_denied)
            assert fact
            return p.Marked(p.every(noun) if noun else self._bearers(node.concept), fact)
        is_described = isinstance(node, p.Filter) and self._is_being(node.objects)
        if is_described and isinstance(node, p.Filter) and lexicon.noun_entry(node.concept).kind in ALIVE:
            return self._marked(node.objects, is_denied, node.concept)
        return node.with_children(lambda child: self._marked(child, is_denied))

    def _with_beings(self, truth: p.Truth, is_denied: bool) -> p.Truth:
        if (parts := self._parts(truth)) != [truth]:
            return all_of([self.rewritten(part, is_denied) for part in parts])
        marked = self._marked(truth, is_denied)
        assert isinstance(marked, p.Truth)
        if not (isinstance(marked, p.Exist) and isinstance(marked.objects, p.Marked)):
            return marked
        # The tag is proof enough, whatever the detector sees. "Rose" may still be the flower.
        assert isinstance(truth, p.Exist)
        name = p.head_noun(truth.objects) or ""
        is_also_thing = self._is_being(truth.objects) and lexicon.senses(name) and self.known.is_ordinary(name)
        if is_also_thing and not self.known.is_name_only(name) and lexicon.noun_entry(name).kind != "person":
            return p.Or(marked.objects.truth, p.Exist(p.every(str(name))))  # as plain text, it takes an article
        return marked.objects.truth

    def rewritten(self, truth: p.Truth, is_denied: bool = False) -> p.Truth:
        match truth:
            case p.Not(denied):
                return p.Not(self.rewritten(denied, not is_denied))
            case p.And():
                rewritten = [self.rewritten(each, is_denied) for each in conjuncts(truth)]
                is_same = rewritten == conjuncts(truth)
                return truth if is_same else all_of([part for each in rewritten for part in conjuncts(each)])
            case p.Exist(p.Union(first, second)):
                sides = p.Or(p.Exist(first), p.Exist(second))
                either = self.rewritten(sides, is_denied)
                return truth if either == sides else either
            case p.Or() | p.Weighed():
                return truth.with_children(lambda side: self.rewritten(side, is_denied))
        return all_of([self._with_facts(truth, is_denied), *self._denied_settings(truth)])

    def _with_facts(self, truth: p.Truth, is_denied: bool) -> p.Truth:
        if any(map(self._is_being, truth.walk())):
            return self._with_beings(truth, is_denied)
        parts = self._parts(truth)
        facts = {part: fact for part in parts if (fact := self._own_fact(part, is_denied))}
        if not facts or len(parts) > MOST_PARTS:
            return truth
        # Each way has one part vouched for by its fact, so a photo with none of the facts scores as it did.
        ways, others = [truth], {part: any_of([part, facts[part]]) if part in facts else part for part in parts}
        for part, fact in facts.items():
            ways.append(all_of([*(other for each, other in others.items() if each != part), fact]))
            others[part] = part
        return any_of(ways)
