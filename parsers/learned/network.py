"""The sequence-to-tree network of the paper's appendix B: a bidirectional GRU, and a GRU cell that walks the tree."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from nscl_nl.parsers.learned.grammar import MOST_SLOTS, RULES, Choice, Draft, Sketch, Type
from nscl_nl.parsers.learned.words import REPEATED, Form, Kind, Signature

WIDTH = 128
DROPOUT = 0.1
RULED_OUT = -1e4  # A logit. It is finite so that a row with no option has a gradient.
SLOT_COLUMNS = MOST_SLOTS + 1  # The last is for a rule that takes no slot.


class _Encoded(NamedTuple):
    tokens: Tensor  # [B, L, WIDTH]
    is_token: Tensor  # [B, L]
    slots: Tensor  # [B, SLOT_COLUMNS, WIDTH]
    summary: Tensor  # [B, WIDTH]

    def rows(self, numbers: Tensor) -> "_Encoded":
        return _Encoded(*(field[numbers] for field in self))


def _allowed(draft: Draft) -> Tensor:
    """[rules, SLOT_COLUMNS]."""
    allowed = torch.zeros(len(RULES), SLOT_COLUMNS, dtype=torch.bool)
    allowed[tuple(zip(*draft.options(), strict=True))] = True
    return allowed


@lru_cache(maxsize=20_000)
def _steps(signature: Signature, sketch: Sketch) -> tuple[Tensor, Tensor]:
    """Each step's parent, branch, rule and slot [T, 4], and what it was allowed [T, rules, SLOT_COLUMNS]."""
    draft, steps, allowed = Draft.start(signature), [], []
    for choice in sketch:
        steps.append((draft.gaps[0].parent, draft.gaps[0].branch, *choice))
        allowed.append(_allowed(draft))
        draft = draft.then(choice)
    return torch.tensor(steps), torch.stack(allowed)


class _Hypothesis(NamedTuple):
    form: int
    draft: Draft
    log_p: float
    nodes: tuple[Tensor, ...]  # What the root, and then each choice so far, hands to its children.


class SequenceToTree(nn.Module):
    """It sees forms, in which a concept word is only its type. So it reads a new concept word as it does an old one."""

    def __init__(self, function_words: Sequence[str]) -> None:
        super().__init__()
        tokens = dict.fromkeys([*(kind.token for kind in Kind), REPEATED, *function_words])
        self.numbers = {token: number for number, token in enumerate(tokens)}
        self.embedding = nn.Embedding(len(tokens), WIDTH // 2)
        self.encoder = nn.GRU(WIDTH // 2, WIDTH // 2, 2, batch_first=True, dropout=DROPOUT, bidirectional=True)
        self.dropout = nn.Dropout(DROPOUT)
        self.branches, self.rules = nn.Embedding(2, WIDTH), nn.Embedding(len(RULES), WIDTH)
        self.cell = nn.GRUCell(WIDTH, WIDTH)
        self.attention = nn.Linear(WIDTH, WIDTH)
        self.joined = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.Tanh())
        self.operation_decoder = nn.Linear(WIDTH, len(RULES))
        self.concept_decoder = nn.Linear(WIDTH, WIDTH)

    def _encode(self, forms: Sequence[Form]) -> _Encoded:
        numbers = [torch.tensor([self.numbers[token] for token in form.tokens]) for form in forms]
        lengths = torch.tensor([len(form.tokens) for form in forms])
        words = self.dropout(self.embedding(pad_sequence(numbers, batch_first=True)))
        packed, last = self.encoder(pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False))
        tokens, _ = pad_packed_sequence(packed, batch_first=True)
        places = torch.tensor([(form.positions + [-1] * SLOT_COLUMNS)[:SLOT_COLUMNS] for form in forms])
        slots = tokens[torch.arange(len(forms))[:, None], places] * (places >= 0)[..., None]
        is_token = torch.arange(tokens.shape[1]) < lengths[:, None]
        return _Encoded(tokens, is_token, slots, torch.cat([last[-2], last[-1]], 1))

    def _root(self, encoded: _Encoded) -> Tensor:
        return torch.cat([torch.zeros_like(encoded.summary), encoded.summary], 1)

    def _node(self, state: Tensor, rule: Tensor, slot: Tensor) -> Tensor:
        """[H, 2 * WIDTH]: what a node hands to its children, given the encoding of the slot that it took."""
        return torch.cat([self.rules(rule) + slot, state], 1)

    def _step(self, encoded: _Encoded, parent: Tensor, branch: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
        """A node's state [H, WIDTH], and the log-probability of each choice [H, rules, SLOT_COLUMNS]."""
        parent_choice, parent_state = parent.chunk(2, 1)
        state = self.cell(parent_choice + self.branches(branch), parent_state)
        scores = (encoded.tokens * self.attention(state)[:, None]).sum(2).masked_fill(~encoded.is_token, RULED_OUT)
        context = (scores.softmax(1)[..., None] * encoded.tokens).sum(1)
        hidden = self.dropout(self.joined(torch.cat([state, context], 1)))
        rules = self.operation_decoder(hidden).masked_fill(~allowed.any(2), RULED_OUT).log_softmax(1)
        slots = (encoded.slots * self.concept_decoder(hidden)[:, None]).sum(2)
        return state, rules[..., None] + torch.where(allowed, slots[:, None], RULED_OUT).log_softmax(2)

    def forward(self, forms: Sequence[Form], sketches: Sequence[Sketch]) -> Tensor:
        """[H]: the log-probability of each sketch for the form beside it."""
        distinct = {form: number for number, form in enumerate(dict.fromkeys(forms))}
        encoded = self._encode(list(distinct)).rows(torch.tensor([distinct[form] for form in forms]))
        compiled = [_steps(form.signature, sketch) for form, sketch in zip(forms, sketches, strict=True)]
        steps, allowed = (pad_sequence(list(column)) for column in zip(*compiled, strict=True))
        rows, nodes, total = torch.arange(len(forms)), [self._root(encoded)], torch.zeros(len(forms))
        for step, options in zip(steps, allowed, strict=True):
            parent, branch, rule, slot = step.T
            state, log_p = self._step(encoded, torch.stack(nodes)[parent, rows], branch, options)
            total = total + log_p[rows, rule, slot] * options.any((1, 2))  # A finished sketch has no option.
            nodes.append(self._node(state, rule, encoded.slots[rows, slot]))
        return total

    @torch.no_grad()
    def decode(
        self, forms: Sequence[Form], wanted: Type = Type.PROGRAM, beam: int = 1, sample: bool = False
    ) -> list[list[tuple[Sketch, float]]]:
        """Each form's likeliest sketches with their log-probabilities, or one that is drawn. Each must have some."""
        encoded = self._encode(forms)
        roots = zip(forms, self._root(encoded), strict=True)
        live = [_Hypothesis(k, Draft.start(form.signature, wanted), 0, (root,)) for k, (form, root) in enumerate(roots)]
        finished: list[list[tuple[Sketch, float]]] = [[] for _ in forms]
        while live:
            grown: list[list[_Hypothesis]] = [[] for _ in forms]
            for each in self._grown(encoded, live, beam, sample):
                grown[each.form].append(each)
            live = [each for rivals in grown for each in sorted(rivals, key=lambda each: -each.log_p)[:beam]]
            for each in live:
                if not each.draft.gaps:
                    finished[each.form].append((each.draft.choices, each.log_p))
            live = [each for each in live if each.draft.gaps]
        return [sorted(found, key=lambda pair: -pair[1])[:beam] for found in finished]

    def _grown(self, encoded: _Encoded, live: Sequence[_Hypothesis], beam: int, sample: bool) -> list[_Hypothesis]:
        """Each hypothesis after each of its best next choices."""
        encoded = encoded.rows(torch.tensor([each.form for each in live]))
        parents = torch.stack([each.nodes[each.draft.gaps[0].parent] for each in live])
        branches = torch.tensor([each.draft.gaps[0].branch for each in live])
        allowed = torch.stack([_allowed(each.draft) for each in live])
        state, log_p = self._step(encoded, parents, branches, allowed)
        log_p, rows, grown = log_p.flatten(1), torch.arange(len(live)), []
        for picked in (log_p.exp().multinomial(1) if sample else log_p.topk(beam).indices).T:
            rules, slots = picked // SLOT_COLUMNS, picked % SLOT_COLUMNS
            nodes = self._node(state, rules, encoded.slots[rows, slots])
            for row in allowed[rows, rules, slots].nonzero()[:, 0].tolist():
                each, choice = live[row], Choice(int(rules[row]), int(slots[row]))
                total = each.log_p + float(log_p[row, picked[row]])
                grown.append(_Hypothesis(each.form, each.draft.then(choice), total, (*each.nodes, nodes[row])))
        return grown
