"""Scores a question's possible answers: through its candidate programs, then mixed with the prior."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from nscl_nl.answering.prior import Prior
from nscl_nl.batch import Batch
from nscl_nl.concepts.cues import answer_cues
from nscl_nl.concepts.geometry import EXACT, PLACES
from nscl_nl.concepts.space import Space
from nscl_nl.concepts.terms import nouns_of
from nscl_nl.executor import ANYWHERE, Concepts, Execution
from nscl_nl.logspace import NEVER, log_not, log_of
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.parser import Reading
from nscl_nl.parsers.tables import word_list

KINDS = ("outside", "yes or no", "count", "either", "colour", "name", "photo", "existence")
CUES = 12
LEAST = -6.0  # a program is never surer than this that an answer is wrong
MOST_COUNTED = 40
POPULAR = 10


def normalised(answer: str) -> str:
    """Lower case, with numbers as digits."""
    answer = " ".join(answer.lower().split()).rstrip(".") or answer
    return str(word_list("number").get(answer, answer))


def as_typed(choices: Sequence[str]) -> dict[str, str]:
    """Each choice under its normalised form. Which of two equal ones stays does not depend on their order."""
    return {normalised(choice): choice for choice in sorted(choices)}


def asks_existence(program: p.Program | None) -> bool:
    """Such a question takes nothing for granted about the photo, so it is a search of that one photo."""
    return isinstance(program, p.Truth) and not any(isinstance(node, p.Unique) for node in program.walk())


def checks_a_look(program: p.Program | None) -> bool:
    """Whether a truth asks only where detected things are, or of what colour.

    People mostly ask such questions of things that they are true of, so a prior would say yes to any of them.
    """
    if not isinstance(program, p.Truth) or not all(lexicon.noun_entry(noun).link for noun in nouns_of(program)):
        return False
    checked = []
    for node in program.walk():
        match node:
            case p.Filter(objects, word) if objects != p.Scene():
                checked.append(word in PLACES or lexicon.is_colour(word.split()[-1]))
            case p.Related(_, relation):
                checked.append(relation in EXACT and relation not in ANYWHERE)
            case p.Photo():
                return False
    return bool(checked) and all(checked)


def kind_of(program: p.Program | None) -> int:
    match program:
        case _ if asks_existence(program):
            return KINDS.index("existence")
        case p.Truth():
            return KINDS.index("yes or no")
        case p.Query(_, attribute):
            return KINDS.index("colour" if attribute == "colour" else "name")
    return KINDS.index({p.Count: "count", p.Choose: "either", p.QueryPhoto: "photo"}.get(type(program), "outside"))


def _is_number(answer: str) -> bool:
    return answer.isdecimal() and len(answer) < 10


def executions(concepts: Concepts, batch: Batch, candidates: Sequence[str]) -> Execution:
    """An execution whose words are the candidates that are neither truths nor numbers."""
    words = [answer for answer in candidates if answer not in ("yes", "no") and not _is_number(answer)]
    return Execution(concepts, batch, words or ["nothing"])


def through(run: Execution, program: p.Program, candidates: Sequence[str]) -> Tensor:
    """The log-probability that a program gives each candidate, on one scene. One of another type gets NEVER."""
    if isinstance(program, p.Truth):
        values, places = torch.cat([run(program), log_not(run(program))]), {"yes": 0, "no": 1}
    elif isinstance(program, p.Count):
        noun, places = p.head_noun(program.objects), {a: min(int(a), MOST_COUNTED) for a in candidates if _is_number(a)}
        values = log_of(run.counts(program.objects, max(places.values(), default=0) + 1)[0])
        if noun and not run.concepts.can_count(noun, run.batch.labels):
            values = torch.full_like(values, -math.log(POPULAR))  # no opinion
    else:
        assert isinstance(program, p.Word)
        values, places = run(program)[0], {word: k for k, word in enumerate(run.words(program))}
        if isinstance(program, p.Choose):  # "on the left" answers "left or right?"
            shared = set(program.first.split()) & set(program.second.split())
            telling = {k: set(word.split()) - shared or {word} for word, k in places.items()}
            places = {a: k for a in candidates for k, words in telling.items() if words & set(a.split())} | places
    return torch.cat([values, torch.tensor([NEVER])])[[places.get(answer, -1) for answer in candidates]]


class Answerer(nn.Module):
    def __init__(
        self, words: Sequence[str], answers: Sequence[str], parse_features: Sequence[str], space: Space | None
    ) -> None:
        super().__init__()
        self._space = [space]  # in a list, so that its weights are not stored twice
        self._features = {feature: k for k, feature in enumerate(parse_features)}
        self.prior = Prior(words, answers)
        self.parse_weights = nn.Parameter(torch.zeros(len(parse_features)))
        self.mixing = nn.Parameter(torch.zeros(len(KINDS), CUES))
        self.blind = nn.Parameter(torch.tensor([1.0, 0.0]))  # the prior's two cues, when the photo is not seen
        self.with_reader = nn.Parameter(torch.tensor([0.6, 0.6]))  # the weights of our scores and of the reader's

    def ranking(self, readings: Sequence[Reading]) -> Tensor:
        """Log-probabilities of a question's readings. Before training, the rules' own order decides."""
        known = [[self._features[f] for f in reading.features if f in self._features] for reading in readings]
        logits = [self.parse_weights[own].sum() - r.rank for r, own in zip(readings, known, strict=True)]
        return torch.stack(logits).log_softmax(0)

    def ranked(self, readings: Sequence[Reading]) -> list[Reading]:
        chances = self.ranking(readings).exp().tolist() if readings else []
        weighed = (replace(reading, probability=chance) for reading, chance in zip(readings, chances, strict=True))
        return sorted(weighed, key=lambda reading: -reading.probability)

    def by_programs(self, run: Execution, readings: Sequence[Reading], candidates: Sequence[str]) -> Tensor:
        """Each candidate's log-probability, summed over the readings that give it."""
        each = torch.stack([through(run, reading.program, candidates) for reading in readings])
        return (each + self.ranking(readings)[:, None]).logsumexp(0)

    def cues(self, run: Execution, question: str, readings: Sequence[Reading], candidates: Sequence[str]) -> Tensor:
        """[candidates, CUES]. The first two are the prior's, and the third is the programs'."""
        programs = self.by_programs(run, readings, candidates) if readings else torch.full((len(candidates),), NEVER)
        fits, said = programs > NEVER + 1, programs.clamp(min=LEAST)
        referents = [n.objects for r in readings[:1] for n in r.program.walk() if isinstance(n, p.Unique)]
        sure = min((float(run(objects).max().exp()) for objects in referents), default=1.0)
        # A benchmark's list always holds the commonest answers, so being on it says less of those than of the others.
        popular = torch.tensor([answer in self.prior.answers[:POPULAR] for answer in candidates])
        padding = popular * (popular.sum() >= POPULAR - 3)
        looks = torch.zeros(len(candidates), 3)
        if space := self._space[0]:
            rows = [k for k, answer in enumerate(candidates) if answer in run.candidates]
            looks[rows] = answer_cues(space, run.batch, None, run.candidates)[0, : len(rows)][:, [1, 2, 4]]
        columns = (
            *(self.prior(question, candidates).clamp(min=-14), padding, said, said * sure * fits, fits, programs.exp()),
            *(torch.tensor([answer == word for answer in candidates]) for word in ("yes", "0")),
            said * fits * bool(readings and readings[0].unused),
        )
        return torch.cat([torch.stack([column.float() for column in columns], 1), looks], 1)

    def mixed(self, cues: Tensor, kinds: Tensor | int) -> Tensor:
        """Logits [..., candidates]."""
        return (cues * self.mixing[kinds][..., None, :]).sum(-1)
