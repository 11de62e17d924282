"""Who does what to whom.

Boxes and embeddings say that a man and a giraffe are in a feeding scene, but hardly which feeds which. So the direction
is judged by how often descriptions of photos have it each way, counted by the two nouns' broad kinds. Which of two
things is in the other is judged likewise, by the nouns themselves.
"""

import math
from collections.abc import Mapping

from nscl_nl.concepts.terms import split_relation
from nscl_nl.parsers import lexicon

ANY_VERB = "*"
DIRECTED = ("", "on")  # After a verb. With "next to" and the like, the two ends can change places.
PSEUDO_COUNT = 2  # A verb with few uses of its own follows all verbs together.
ANIMAL_PRIOR = 0.2  # Descriptions seldom start from the animal, but unlike a thing it can do what people do.
CREDIBLE = 0.1  # A direction that has this share of the uses is not doubted at all.


def _support_key(subject: str, other: str) -> str:
    return f"{subject}|in or on|{other}"


def role_keys(subject: str, relation: str, other: str) -> tuple[str, ...]:
    """What a claim is counted under. A verb's claim counts by kinds, with that verb and with any."""
    verb, preposition = split_relation(relation)
    kinds = [lexicon.noun_entry(noun).kind for noun in (subject, other)]
    if not verb and preposition in ("in", "on"):
        return (_support_key(subject, other),)
    if not verb or preposition not in DIRECTED or kinds[0] == kinds[1] or "unknown" in kinds:
        return ()
    return f"{kinds[0]}|{verb} {preposition}|{kinds[1]}", f"{kinds[0]}|{ANY_VERB} {preposition}|{kinds[1]}"


def _credence(forwards: int, backwards: int, prior: float) -> float:
    share = (forwards + PSEUDO_COUNT * prior) / (forwards + backwards + PSEUDO_COUNT)
    return min(0, math.log(share / CREDIBLE))


def direction_log_probability(uses: Mapping[str, int], subject: str, relation: str, other: str) -> float:
    """That a photo of these two in this action has them the way round that is asked for."""
    forwards, backwards = (
        [uses.get(key, 0) for key in role_keys(first, relation, second)]
        for first, second in ((subject, other), (other, subject))
    )
    verb, preposition = split_relation(relation)
    if verb and forwards:
        prior = (forwards[1] + 1) / (forwards[1] + backwards[1] + 2)
        is_animal = lexicon.noun_entry(subject).kind == "animal"
        return _credence(forwards[0], backwards[0], max(prior, ANIMAL_PRIOR) if is_animal else prior)
    # A cup is often on a table, so a table is not in a cup. But snow can be in a car that is in snow.
    if not verb and preposition == "in" and not lexicon.is_mass_noun(subject):
        return _credence(forwards[0], backwards[0], prior=CREDIBLE)
    return 0
