"""The paper's baseline (after Jabri et al., 2016): an MLP that scores (photo, question, candidate) with no program."""

import torch
from torch import Tensor, nn

from nscl_nl.concepts.vocabulary import WIDTH
from nscl_nl.scene import DIMENSIONS

HIDDEN, DROPOUT = 256, 0.3
PHOTO_GAIN = 10.0  # A centred embedding's numbers are much smaller than a word vector's.


class TripleMlp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.photo = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(DIMENSIONS, WIDTH))
        self.layers = nn.Sequential(nn.Linear(5 * WIDTH, HIDDEN), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(HIDDEN, 1))

    def forward(self, photos: Tensor, questions: Tensor, candidates: Tensor) -> Tensor:
        """Centred photo embeddings [B, D] and mean word vectors [B, WIDTH] and [B, C, WIDTH], to logits [B, C]."""
        photo, question = (part[:, None].expand_as(candidates) for part in (self.photo(PHOTO_GAIN * photos), questions))
        joined = torch.cat([photo, question, candidates, photo * candidates, question * candidates], -1)
        return self.layers(joined)[..., 0]
