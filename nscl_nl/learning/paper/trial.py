"""Runs sketches on many questions at once, through the one executor.

Questions with the same kinds of slots share their sketches. So one program, with slots for words, runs on a batch that
has a scene for each question. The executor keeps each step's result, so sketches share their common parts too.
"""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from nscl_nl.batch import Batch
from nscl_nl.concepts.visual import LearnedConcepts, Percepts
from nscl_nl.executor import Execution
from nscl_nl.learning.paper.course import Lesson, View
from nscl_nl.logspace import NEVER
from nscl_nl.paper_model import answer_scores
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.learned.grammar import MOST_SLOTS, Sketch, program_of
from nscl_nl.parsers.learned.words import Kind

SLOTS = [(p.Slot(number),) for number in range(MOST_SLOTS)]


class _SlotConcepts(LearnedConcepts):
    def __init__(self, view: View, lessons: Sequence[Lesson]) -> None:
        super().__init__(view.percepts.concepts)
        self._seen = view.percepts, torch.tensor([view.rows[lesson.image] for lesson in lessons])
        self._slots = []
        for slot in zip(*(lesson.concepts for lesson in lessons), strict=True):
            longest = max(map(len, slot))  # A shorter run of words is padded by repeating itself.
            self._slots.append(torch.tensor([(numbers * longest)[:longest] for numbers in slot]))

    def _percepts(self, batch: Batch) -> tuple[Percepts, Tensor]:
        return self._seen

    def _numbers(self, batch: Batch, kind: Kind, word: str) -> Tensor:
        return self._slots[int(word)]


@lru_cache(maxsize=1000)
def _program(sketch: Sketch) -> tuple[p.Program, list[p.Exactly]]:
    """With what it takes for granted: to speak of "the red cube" is to say that there is exactly one."""
    program = program_of(sketch, SLOTS)
    return program, [p.Exactly(node.objects, 1) for node in program.walk() if isinstance(node, p.Unique)]


def referents(sketch: Sketch) -> int:
    return len(_program(sketch)[1])


class Trial:
    """The lessons all have one signature."""

    def __init__(self, view: View, lessons: Sequence[Lesson]) -> None:
        batch = Batch([view.scenes[lesson.image] for lesson in lessons])
        self._run = Execution(_SlotConcepts(view, lessons), batch, view.percepts.concepts.answers)
        self._answers = [lesson.answer for lesson in lessons]
        self._columns: dict[tuple[str, ...], Tensor] = {}

    def answered(self, sketch: Sketch) -> Tensor:
        """[lessons]: the log-probability that the sketch gives each one's answer."""
        answers, log_p = answer_scores(self._run, _program(sketch)[0])
        if (key := tuple(answers)) not in self._columns:
            self._columns[key] = torch.tensor([key.index(each) if each in key else -1 for each in self._answers])
        columns = self._columns[key]
        return log_p[torch.arange(len(columns)), columns].masked_fill(columns < 0, NEVER)

    def explained(self, sketch: Sketch) -> Tensor:
        """[lessons]: and that each of its referents is exactly one object. As in the paper, it is wrong otherwise."""
        return sum(map(self._run, _program(sketch)[1]), self.answered(sketch))
