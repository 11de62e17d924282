"""A sentence as a scene graph: things, and relations between them."""

from dataclasses import dataclass, field, replace

from nscl_nl.parsers import lexicon
from nscl_nl.parsers.english.attachment import Sentence
from nscl_nl.parsers.english.links import Link
from nscl_nl.parsers.english.mentions import Mention, Modifier, read_modifiers
from nscl_nl.parsers.english.words import TaggedWord
from nscl_nl.parsers.tables import word_list

OWNING = ("having", "with", "of")
PRONOUNS = {"he": "man", "him": "man", "she": "woman", "her": "woman", "it": "thing", "they": "thing", "them": "thing"}


@dataclass(frozen=True)
class Edge:
    """`child` says more about `parent`. The relation reads from parent to child, unless `inverse`."""

    parent: int
    relation: str
    child: int
    inverse: bool = False
    negated: bool = False


@dataclass
class Graph:
    things: dict[int, Mention]
    edges: list[Edge] = field(default_factory=list)
    roots: list[int] = field(default_factory=list)
    alternative_to: dict[int, int] = field(default_factory=dict)  # the cat of "a dog or a cat", to the dog
    joined_to: dict[int, int] = field(default_factory=dict)  # the cat of "a dog and a cat" or "a dog or a cat"

    def triples(self) -> list[tuple[str, str, str]]:
        found = []
        for edge in self.edges:
            ends = [self.things[k].noun for k in (edge.parent, edge.child)]
            found.append((ends[edge.inverse], "not " * edge.negated + edge.relation, ends[not edge.inverse]))
        for thing in self.things.values():
            found += [(thing.noun, "is", "not " * m.negated + " or ".join(m.options)) for m in thing.modifiers]
        return list(dict.fromkeys(found))

    def edges_into(self, child: int) -> list[Edge]:
        return [edge for edge in self.edges if edge.child == child]

    def subject_of(self, thing: int) -> int:
        while into := self.edges_into(thing):
            thing = into[0].parent
        return thing

    def change(self, thing: int, **changes: object) -> None:
        self.things[thing] = replace(self.things[thing], **changes)  # type: ignore[arg-type]


def _bound(relation: str, host: Mention, thing: Mention) -> str:
    """What "with" and "in" mean between these two."""
    if relation in ("with", "in", "wearing") and (host.is_alive or host.named) and thing.kind == "clothing":
        return "wearing"
    return "having" if relation == "with" and thing.kind == "body" else relation


def _relate(graph: Graph, parent: int, link: Link, child: int, determined: bool) -> None:
    host = graph.things[parent]
    if link.relation == "of" and (determined or host.kind == "body"):  # "the tail of a cat", not "a cup of coffee"
        graph.edges.append(Edge(parent, "having", child, True, link.negated))
    else:
        relation = _bound(link.relation, host, graph.things[child])
        graph.edges.append(Edge(parent, relation, child, link.passive, link.negated))


def _is_denied_too(sentence: Sentence, child: int, sibling: int) -> bool:
    """Whether a denial reaches the next thing listed. It stops in "no cats but dogs" and "beach, no people, sunset"."""
    link, thing = sentence.link(child), sentence.mentions[child]
    if link.contrasting or thing.only:
        return False
    if link.joint == "or" or sentence.link(sibling).without:
        return True
    list_goes_on = any(gap.link.joint in ("and", "or") for gap in sentence.gaps[child:])
    return list_goes_on and sentence.words[thing.start].role not in ("article", "quantity")


def _coordinate(graph: Graph, sentence: Sentence, child: int, sibling: int) -> None:
    """In "a plate with rice and beans" the beans stand wherever the rice does."""
    link, thing = sentence.link(child), graph.things[child]
    continues = sentence.link(child + 1).copula and graph.edges_into(sibling) and link.joint != "or"
    lodged = any(edge.relation.split()[-1] in ("on", "in") and not edge.inverse for edge in graph.edges_into(sibling))
    stands_apart = lodged and thing.is_alive and not graph.things[sibling].is_alive  # "a cat on a bed and a dog"
    is_not_worn = thing.is_alive and graph.things[sibling].kind in ("clothing", "body")  # "a boy in a cap and a girl"
    new_clause = link.copula or continues or is_not_worn or (stands_apart and link.joint != "or")
    graph.joined_to[child] = sibling
    if graph.things[sibling].negated and not new_clause and _is_denied_too(sentence, child, sibling):
        graph.change(child, negated=True)  # "no cats or dogs", "without a cat and a dog"
    elif link.joint == "or":
        listed = [child, sibling]
        while sentence.link(listed[-1]).joint == "," and listed[-1] in graph.joined_to:  # "a cat, a dog or a horse"
            listed.append(graph.joined_to[listed[-1]])
        graph.alternative_to |= dict.fromkeys(listed[:-1], graph.alternative_to.get(listed[-1], listed[-1]))
    shared = [] if new_clause else graph.edges_into(sibling)
    for edge in shared:
        typed = sentence.link(sibling).relation == "with" and not edge.inverse
        relation = _bound("with", graph.things[edge.parent], thing) if typed else edge.relation
        graph.edges.append(replace(edge, relation=relation, child=child))
    if not shared:
        graph.roots.append(child)


def _refer_back(graph: Graph, pronoun: int, parent: int, link: Link) -> bool:
    """In "a table with a cup on it" the cup is on the table. False when the pronoun is not of that kind."""
    into = graph.edges_into(parent)
    if into and into[0].relation in ("with", "having", "wearing") and link.relation not in ("", "with"):
        group = {parent, graph.joined_to.get(parent), *(k for k in graph.things if graph.joined_to.get(k) == parent)}
        graph.edges = [replace(e, relation=link.relation, inverse=True) if e.child in group else e for e in graph.edges]
    elif graph.things[parent].negated and parent in graph.roots[1:] and link.relation not in ("", "with", "in"):
        graph.roots.remove(parent)  # "a table with no cups on it"
        graph.change(parent, negated=False)
        graph.edges.append(Edge(graph.roots[-1], link.relation, parent, inverse=True, negated=True))
    elif graph.things[pronoun].noun in ("each other", "one another") and parent in graph.joined_to:
        other = graph.joined_to[parent]  # "a cat and a dog facing each other"
        if parent in graph.roots and other in graph.roots and link.relation:
            graph.roots.remove(parent)
            graph.edges.append(Edge(other, link.relation, parent, negated=link.negated))
    elif graph.things[pronoun].noun in ("each other", "one another") and link.relation:  # "zebras next to each other"
        graph.things[pronoun] = replace(graph.things[parent], quantity=None, modifiers=())
        return False
    elif link.negated or link.absent or (not parent and not link.relation and not link.joint):
        return False
    del graph.things[pronoun]
    return True


def _acts_on_it(graph: Graph, pronoun: int, link: Link) -> bool:
    """In "a person next to a bicycle but not riding it", the person does not ride the bicycle."""
    into = graph.edges_into(pronoun - 1)
    goes_on = link.joint in ("and", ",") or link.negated
    if not (into and goes_on and link.relation) or into[0].inverse or (into[0].relation == "with" and not link.verb):
        return False
    graph.things[pronoun] = replace(graph.things[pronoun - 1], quantity=None, modifiers=())
    graph.edges.append(Edge(graph.subject_of(pronoun - 1), link.relation, pronoun, link.passive, link.negated))
    return True


def _attach(graph: Graph, sentence: Sentence, child: int, parent: int) -> None:
    link, thing = sentence.link(child), graph.things[child]
    if thing.noun in ("it", "them") and _acts_on_it(graph, child, link):
        return
    if thing.pronoun and thing.noun not in ("me", "us") and _refer_back(graph, child, parent, link):
        return
    if link.possessive and not link.absent:  # "on the man's head": the head takes the man's place
        graph.edges = [replace(edge, child=child) if edge.child == parent else edge for edge in graph.edges]
        graph.roots = [child if root == parent else root for root in graph.roots]
        graph.change(child, negated=graph.things[parent].negated)
        graph.change(parent, negated=False)
        graph.edges.append(Edge(child, "having", parent, inverse=True))
    elif link.absent and link.excepting and graph.things[parent].negated:  # "no animals except dogs"
        graph.roots.append(child)
    elif link.absent:
        graph.change(child, negated=True)
        graph.roots.append(child)
        if link.joint == "or" and not graph.things[parent].negated:
            graph.alternative_to[child] = graph.subject_of(parent)
    elif link.relation:
        hosts = [parent]  # "a cat and a dog on a couch" puts both there
        while (
            hosts[-1] in graph.roots
            and graph.joined_to.get(hosts[-1]) == hosts[-1] - 1
            and hosts[-1] - 1 in graph.roots
        ):
            hosts.append(hosts[-1] - 1)
        if child - 1 in graph.roots and graph.joined_to.get(child - 1) in (parent, child - 2):
            hosts += [k for k in graph.roots if parent < k < child and k in graph.joined_to]
        for host in hosts:
            if graph.things[host].negated == graph.things[parent].negated:
                _relate(graph, host, link, child, sentence.words[thing.start].role == "article")
        if link.joint == "or" and child - 1 in graph.things and graph.edges_into(child - 1):
            graph.alternative_to[child] = graph.alternative_to.get(child - 1, child - 1)  # "on a bed or under a table"
    elif child == 1 and sentence.link(0).preposition not in ("", "with") and not sentence.link(0).verb:
        graph.edges.append(Edge(0, sentence.link(0).preposition, 1, inverse=True))  # "on the table is a cake"
    elif link.joint in ("and", "or", ","):
        _coordinate(graph, sentence, child, parent)
    else:
        graph.roots.append(child)


def _describe(graph: Graph, before: int, predicate: tuple[TaggedWord, ...]) -> None:
    """Give "is red" or "sleeping" to the thing that it is said of."""
    earlier = [k for k in graph.things if k <= before] or list(graph.things)[:1]
    target = earlier[-1]
    opens_clause = predicate[0].role in ("auxiliary", "conjunction")
    acts = any(word.role == "verb" for word in predicate) and not graph.things[target].is_alive
    if opens_clause or (acts and graph.things[graph.subject_of(target)].is_alive):
        target = graph.subject_of(target)
    thing, roles = graph.things[target], {word.role for word in predicate}
    modifiers = read_modifiers(list(predicate))
    if thing.kind == "clothing" and modifiers == (Modifier(("off",)),) and graph.edges_into(target):  # "his hat off"
        graph.edges = [replace(edge, negated=True) if edge.child == target else edge for edge in graph.edges]
        return
    if "alone" in roles and "negation" in roles and not modifiers:
        modifiers, roles = (Modifier(("alone",), negated=True),), set()
    graph.change(
        target,
        modifiers=thing.modifiers + modifiers,
        alone=thing.alone or "alone" in roles,
        only=thing.only or "only" in roles,
    )


def _turn_stranded(graph: Graph, sentence: Sentence) -> bool:
    """A relation that comes last: "the desk that the laptop is on", "the horse a man is riding"."""
    last = len(sentence.mentions) - 1
    tail = [
        word
        for word in sentence.words[sentence.mentions[last].end :]
        if word.role in ("verb", "preposition", "negation")
    ]
    link = sentence.link(last)
    if last not in graph.roots or last - 1 not in graph.things or link.absent or link.joint not in ("", "that"):
        return False
    if graph.subject_of(last - 1) == last:  # "the man's dog sleeping": he already hangs on the dog
        return False
    relation = " ".join(word.meaning or word.text for word in tail if word.role != "negation")
    if relation:
        graph.roots.remove(last)
        graph.edges.append(Edge(last - 1, relation, last, True, any(word.role == "negation" for word in tail)))
    return bool(relation)


def _unwrap_photos(graph: Graph) -> None:
    """Both "photos of dogs" and "dog photos" are about dogs. "A blurry photo" stays, to be matched whole."""
    for root in list(graph.roots):
        thing = graph.things[root]
        front, _, head = thing.noun.rpartition(" ")
        below = [edge for edge in graph.edges if edge.parent == root]
        is_object = not thing.plural and any(edge.relation not in OWNING for edge in below[:1])
        is_object |= thing.negated and not (below or front or thing.modifiers)  # "a wall with no pictures"
        if (
            head not in word_list("photo")
            or thing.quoted
            or thing.named
            or (root > 0 and not thing.plural)
            or is_object
        ):
            continue
        if front:
            graph.change(root, noun=lexicon.singular(front))
            continue
        graph.edges = [edge for edge in graph.edges if edge not in below]
        for edge in below:
            if edge.relation not in OWNING and below[0].relation in OWNING:  # "a photo of cars, parked by a wall"
                graph.edges.append(replace(edge, parent=below[0].child))
                continue
            graph.change(edge.child, negated=graph.things[edge.child].negated ^ edge.negated ^ thing.negated)
            graph.roots.append(edge.child)
        graph.change(root, noun="photo", negated=thing.negated and not below)
        if not thing.modifiers:
            graph.roots.remove(root)
            del graph.things[root]
    graph.roots = sorted(set(graph.roots))


def build_graph(sentence: Sentence, parents: tuple[int, ...], of_photos: bool = True) -> Graph:
    """Without `of_photos`, "pictures" are things like any other, such as those on a wall."""
    graph = Graph(dict(enumerate(sentence.mentions)), roots=[0])
    opening = sentence.link(0)
    if opening.absent or opening.negated:
        graph.change(0, negated=True)
    for child, parent in enumerate(parents[1:], 1):
        _attach(graph, sentence, child, parent if parent in graph.things else max(k for k in graph.things if k < child))
    for k, thing in graph.things.items():
        if thing.pronoun:
            graph.change(k, noun=PRONOUNS.get(thing.noun, "person"))
    stranded = _turn_stranded(graph, sentence)
    for k, gap in enumerate(sentence.gaps[: len(sentence.gaps) - stranded]):
        for predicate in gap.predicates:
            _describe(graph, k - 1, predicate)
    if opening.verb:  # "riding a horse": someone does; but anything can be "covered in snow"
        subject = "person" if opening.verb.endswith("ing") else "thing"
        graph.things[-1] = Mention(subject, 0, 0, negated=graph.things[0].negated)
        graph.change(0, negated=False)
        graph.edges.append(Edge(-1, opening.relation, 0, opening.passive))
        graph.roots = [-1 if root == 0 else root for root in graph.roots]
    if of_photos:
        _unwrap_photos(graph)
    return graph
