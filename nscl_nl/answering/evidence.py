"""What the scene, the prior and the reader each say of the possible results of one step."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from nscl_nl import boxes
from nscl_nl.answering.candidates import fixed_options, own_candidates
from nscl_nl.answering.kinds import PRESENCE, WORDS
from nscl_nl.answering.mixer import ANSWER_FEATURES, PRIOR_FEATURES, READER_FEATURES, SCENE_FEATURES
from nscl_nl.answering.results import candidate_scores, is_word
from nscl_nl.answering.weights import AnsweringWeights
from nscl_nl.batch import Batch
from nscl_nl.concepts.naming import NAMING_FEATURES, detected_scores, naming_features
from nscl_nl.concepts.vocabulary import tokens
from nscl_nl.executor import Concepts, Execution
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p

# Floors on three log-probabilities, so that no source can veto an answer alone.
PROGRAM_FLOOR, PRIOR_FLOOR, READER_FLOOR = -8.0, -12.0, -12.0
UNWRITTEN = math.log(0.01)  # Of the reader's probability for its best answer: that of one that it did not write.


@dataclass(frozen=True)
class Claim:
    """One step that needs evidence, and its question in English. It has no node where no program fits."""

    node: p.Program | None
    wording: str
    kind: str
    concepts: Concepts
    has_unused_words: bool = False
    is_anonymous: bool = False  # The wording has "the person" in place of a name that only the library knows.

    @property
    def is_open(self) -> bool:
        """Whether its result may be any word."""
        return self.kind in WORDS and not fixed_options(self.node, self.wording)


class Evidence:
    """`also` adds candidates to our own. `read` has the reader's log-probabilities, if it was asked."""

    def __init__(
        self,
        weights: AnsweringWeights,
        batch: Batch,
        claim: Claim,
        also: Sequence[str] = (),
        read: Mapping[str, float] | None = None,
    ) -> None:
        self.weights, self.batch, self.claim, self.read = weights, batch, claim, read
        self.is_reader_alone = claim.node is None and read is not None
        own = (
            [] if self.is_reader_alone else own_candidates(weights.prior, batch, claim.kind, claim.node, claim.wording)
        )
        self.candidates = list(dict.fromkeys([*own, *sorted({*also, *(read or ())})]))
        # A `Query` cannot be executed with no word to choose.
        self.run = Execution(claim.concepts, batch, list(filter(is_word, self.candidates)) or ["nothing"])

    @cached_property
    def program_scores(self) -> Tensor:
        """[candidates]: log-probabilities. With no program they are all equal."""
        if self.claim.node is None:
            return torch.zeros(len(self.candidates))
        return candidate_scores(self.run, self.claim.node, self.candidates)

    @cached_property
    def prior_scores(self) -> Tensor:
        return self.weights.prior(self.claim.wording, self.candidates)

    @cached_property
    def reader_scores(self) -> Tensor:
        assert self.read
        unwritten = min(max(self.read.values()) + UNWRITTEN, *self.read.values())
        scores = torch.tensor([self.read.get(candidate, unwritten) for candidate in self.candidates])
        # With a fixed set of results, what it would write besides them does not matter.
        return scores if self.claim.is_open else scores.log_softmax(0)

    def _among(self, answers: Sequence[str]) -> Tensor:
        return torch.tensor([candidate in answers for candidate in self.candidates])

    def _prior_features(self) -> dict[str, Tensor | float]:
        if self.claim.kind in PRESENCE:  # No wording makes a thing likelier to be there.
            return {"is_yes": self._among(["yes"])}
        asked = set(map(lexicon.singular, tokens(self.claim.wording)))
        return {
            "prior": self.prior_scores.clamp(min=PRIOR_FLOOR),
            "is_yes": self._among(["yes"]),
            "is_zero": self._among(["0"]),
            "is_echo": torch.tensor([lexicon.singular(each) in asked for each in self.candidates]) & self.claim.is_open,
        }

    def _referents_found(self) -> float:
        """The probability of the least certain thing that the question takes for granted."""
        nodes = self.claim.node.walk() if self.claim.node else ()
        chances = (float(self.run(node.objects).max().exp()) for node in nodes if isinstance(node, p.Unique))
        return min(chances, default=1.0)

    def _count_distance(self) -> Tensor | float:
        if not isinstance(self.claim.node, p.Count) or self.claim.kind == "uncounted":
            return 0
        expected, numbers = self.run(self.claim.node)[0], torch.tensor([float(each) for each in self.candidates])
        return (numbers - expected).abs() / (1 + expected).sqrt()

    def _is_around(self) -> Tensor | float:
        node = self.claim.node
        if not (isinstance(node, p.Query) and node.attribute == "place"):
            return 0
        subject = self.batch.boxes[self.run(node.object)[0].argmax()]
        holds_it = boxes.shares_inside(subject, self.batch.boxes) * (1 - self.run(node.object)[0].exp())
        return torch.stack([(detected_scores(self.batch, each) * holds_it).max() for each in self.candidates])

    def _photo_features(self) -> dict[str, Tensor | float]:
        """Those of the whole photo, for candidates that are words."""
        rows = [k for k, candidate in enumerate(self.candidates) if is_word(candidate)]
        if not (rows and self.weights.uses_text_embeddings):
            return {}
        features = torch.zeros(len(self.candidates), len(NAMING_FEATURES))
        features[rows] = naming_features(self.weights.whitening, self.batch, None, self.run.candidates)[0]
        shared = set(NAMING_FEATURES.names) & set(SCENE_FEATURES.names)
        return {name: NAMING_FEATURES.column(features, name) for name in shared}

    def _scene_features(self) -> dict[str, Tensor | float]:
        if self.claim.node is None:
            return self._photo_features()
        program, found = self.program_scores.clamp(min=PROGRAM_FLOOR), self._referents_found()
        return self._photo_features() | {
            "program": program,
            "program_if_found": program * found,
            "program_probability": self.program_scores.exp(),
            "program_if_words_unused": program if self.claim.has_unused_words else 0,
            "count_distance": self._count_distance(),
            "is_around": self._is_around(),
        }

    @cached_property
    def features(self) -> Tensor:
        """[candidates + 1, ANSWER_FEATURES]. The last row stands for all other answers."""
        columns: dict[str, Tensor | float] = {"is_other": torch.zeros(len(self.candidates))}
        columns |= dict.fromkeys((*PRIOR_FEATURES.names, *SCENE_FEATURES.names, *READER_FEATURES.names), 0.0)
        if not self.is_reader_alone:
            columns |= self._prior_features() | self._scene_features()
        if self.read:
            columns |= {
                "reader": self.reader_scores.clamp(min=READER_FLOOR),
                "reader_probability": self.reader_scores.exp(),
            }
        return torch.cat([ANSWER_FEATURES.stack(**columns), ANSWER_FEATURES.weights(is_other=1)[None]])

    def mixed_scores(self) -> Tensor:
        """[candidates]: log-probabilities. For an open question they leave a share for answers not thought of."""
        logits = self.features @ self.weights.mixer.weights_of(self.claim.kind, with_reader=self.read is not None)
        return logits.log_softmax(0)[:-1] if self.claim.is_open else logits[:-1].log_softmax(0)

    def scene_scores(self) -> Tensor:
        """[candidates]: the logits of the scene's own opinion. Of a word, the whole photo has a say too."""
        if self.claim.is_open:
            return self.weights.mixer.scene_logits(self.features[:-1], self.claim.kind)
        if self.claim.kind in PRESENCE:
            return self.features[:-1] @ self.weights.mixer.weights_of(self.claim.kind, with_reader=False)
        return self.program_scores
