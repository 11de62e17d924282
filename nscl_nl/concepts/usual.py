"""How usual a claim is, with no photo seen: very, for a red bus, and hardly at all for a purple elephant."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl.concepts import terms
from nscl_nl.concepts.space import prompt, text_vectors
from nscl_nl.scene import DIMENSIONS

WIDTH = 64
LEAST_USUAL = -3.0  # A claim that seems stranger than this is most often a misreading.

Claim = tuple[str, str, str, str]  # A noun, a verb or a modifier, a preposition and a noun. All but one may be empty.


def attribute_claim(word: str, noun: str) -> Claim:
    return prompt(noun), word, "", ""


def relation_claim(subject: str, relation: str, other: str) -> Claim:
    return prompt(subject), *terms.split_relation(relation), prompt(other)


def claim_vectors(claims: Sequence[Claim]) -> Tensor:
    """[claims, 4, D], less the vector of "a", which stands for an empty part."""
    parts = [part or "a" for claim in claims for part in claim]
    return (text_vectors(*parts) - text_vectors("a")).T.view(len(claims), -1, DIMENSIONS)


class UsualClaims(nn.Sequential):
    """From `claim_vectors` to the logit that people would make each claim."""

    def __init__(self) -> None:
        super().__init__(nn.Flatten(-2), nn.Linear(4 * DIMENSIONS, WIDTH), nn.GELU(), nn.Linear(WIDTH, 1))

    def log_probability(self, claims: Sequence[Claim]) -> float:
        """The mean over some claims."""
        return max(float(logsigmoid(self(claim_vectors(claims))).mean()), LEAST_USUAL) if claims else 0
