"""Fits how usual a claim is, from FACTUAL's scene graphs alone, and lists the phrases that searches most need."""

from collections import Counter
from itertools import chain

import torch
from torch import Tensor
from torch.nn.functional import dropout, logsigmoid

from nscl_nl.concepts.detected import CLASSES
from nscl_nl.concepts.grounded import phrases_for
from nscl_nl.concepts.modifiers import PEOPLE
from nscl_nl.concepts.space import prompt
from nscl_nl.concepts.styles import ANY_PHOTO
from nscl_nl.concepts.usual import Claim, UsualClaims, attribute_claim, claim_vectors, relation_claim
from nscl_nl.learning.descent import minimise
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.parsers import lexicon

COMMON_PHRASES = 2000  # Beyond the rivals.
LEAST_USES = 4
DROPOUT = 0.15


def usual_claims(facts: list[list[str]]) -> list[Claim]:
    claims = [
        attribute_claim(other, lexicon.singular(subject))
        if relation == "is"
        else relation_claim(lexicon.singular(subject), relation, lexicon.singular(other))
        for subject, relation, other in (fact for fact in facts if len(fact) == 3)
    ]
    uses = Counter(part for claim in claims for part in claim)
    return [claim for claim in claims if min(map(uses.__getitem__, claim)) >= LEAST_USES]


def fit_usual(model: UsualClaims, claims: list[Claim]) -> None:
    """True claims against the same with another claim's predicate, and relations against their reverses."""
    groups = [claim for claim in claims if not claim[3]], [claim for claim in claims if claim[3]]
    # For true attributes, true relations, the same two with other predicates, and reversed relations.
    signs, weights = torch.tensor([1, 1, -1, -1, -1]), torch.tensor([1, 1, 1, 0.5, 0.5])

    def loss(chosen: Tensor) -> Tensor:
        true = [claim_vectors([group[k % len(group)] for k in chosen.tolist()]) for group in groups]
        mixed = [torch.cat([x[:, :1], x[:, 1:3].roll(1, 0), x[:, 3:]], 1) for x in true]
        logits = model(dropout(torch.stack([*true, *mixed, true[1][:, [3, 1, 2, 0]]]), DROPOUT))[..., 0]
        return -logsigmoid(logits * signs[:, None]).mean(1) @ weights

    minimise("Usual claims", loss, max(map(len, groups)), model.parameters(), 3000, decay=0.05, size=128)


def common_phrases(corpus: Corpus, claims: list[Claim], rivals: list[str]) -> list[str]:
    """What every search needs, and what the training captions most often do, with FACTUAL's words counting for less."""
    uses = Counter({part: times // LEAST_USES for part, times in Counter(chain(*claims)).items()})
    for caption in corpus.captions:
        uses.update(phrases_for(caption.program, ()))
    needed = dict.fromkeys(["a", ANY_PHOTO, *map(prompt, (*CLASSES, *PEOPLE, *corpus.shown, *rivals))])
    return [*needed, *[phrase for phrase, _ in uses.most_common() if phrase and phrase not in needed][:COMMON_PHRASES]]
