"""The MAC network of Hudson and Manning (2018), "Compositional Attention Networks for Machine Reasoning".

As in its authors' default for CLEVR, the write unit has no self-attention and no gate.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import elu
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

WIDTH, STEPS, DROPOUT = 128, 4, 0.15


def _attended(scores: Tensor, values: Tensor, is_real: Tensor) -> Tensor:
    return (scores.masked_fill(~is_real[..., None], -1e4).softmax(1) * values).sum(1)


class Mac(nn.Module):
    """`word_vectors` [words, D] start the embeddings; word 0 is padding. It gives one vector of `outputs` numbers."""

    def __init__(self, word_vectors: Tensor, features: int, outputs: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(word_vectors, freeze=False, padding_idx=0)
        self.encoder = nn.LSTM(word_vectors.shape[1], WIDTH // 2, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(DROPOUT)
        self.stem = nn.Sequential(self.dropout, nn.Linear(features, WIDTH), nn.ELU(), nn.Linear(WIDTH, WIDTH), nn.ELU())
        self.first_memory = nn.Parameter(torch.zeros(WIDTH))
        self.questions = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(STEPS))
        self.control, self.control_attention = nn.Linear(2 * WIDTH, WIDTH), nn.Linear(WIDTH, 1)
        self.read_memory, self.read_knowledge = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.read, self.read_attention = nn.Linear(2 * WIDTH, WIDTH), nn.Linear(WIDTH, 1)
        self.write = nn.Linear(2 * WIDTH, WIDTH)
        self.output = nn.Sequential(self.dropout, nn.Linear(2 * WIDTH, WIDTH), nn.ELU(), nn.Linear(WIDTH, outputs))

    def forward(self, words: Tensor, regions: Tensor, is_region: Tensor) -> Tensor:
        """Word numbers [B, L], and the knowledge base [B, N, features] with its mask [B, N]."""
        lengths = (words > 0).sum(1)
        packed = pack_padded_sequence(self.embedding(words), lengths, batch_first=True, enforce_sorted=False)
        packed, (last, _) = self.encoder(packed)
        context, question = pad_packed_sequence(packed, batch_first=True)[0], torch.cat(list(last), 1)
        is_word, knowledge = words[:, : context.shape[1]] > 0, self.stem(regions)
        control, memory, keys = question, self.first_memory.expand_as(question), self.read_knowledge(knowledge)
        for step in self.questions:
            wanted = self.control(torch.cat([control, step(question).tanh()], 1))
            control = _attended(self.control_attention(wanted[:, None] * context), context, is_word)
            interactions = elu(self.read(torch.cat([self.read_memory(memory)[:, None] * keys, knowledge], 2)))
            retrieved = _attended(self.read_attention(elu(control[:, None] * interactions)), knowledge, is_region)
            memory = self.write(torch.cat([retrieved, memory], 1))
        return self.output(torch.cat([memory, question], 1))
