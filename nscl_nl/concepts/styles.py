"""`Photo`: a phrase about the whole photo, such as its style. It has no place, and no noun is its rival."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl.batch import Batch
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.space import CONTRAST_SCALE, COSINE_SCALE, LOGIT_SCALE, Space, similarities
from nscl_nl.scene import DIMENSIONS

ANY_PHOTO = "a photo"
MOST_OPPOSITES = 7
MARGIN_SHARPNESS = 2.5  # In the training photos, right and wrong ones mingle over about one unit of margin.
STYLE_FEATURES = Features("similarity", "standard", "contrast", "standard_contrast", "segments_contrast")


def style_inputs(space: Space, batch: Batch, phrase: str) -> Tensor:
    """[B, STYLE_FEATURES]. The contrasts say how much more a photo is like the phrase than like any photo."""
    own, plain = similarities(batch, phrase, ANY_PHOTO).T
    standard_contrast = space.standard_contrast(batch, phrase, ANY_PHOTO)
    segments = batch.pad(batch.is_segment.float(), 0)
    return STYLE_FEATURES.stack(
        similarity=COSINE_SCALE * own[batch.first] - 1,
        standard=space.standard_scores(batch, phrase)[batch.first, 0],
        contrast=CONTRAST_SCALE * (own - plain)[batch.first],
        standard_contrast=standard_contrast[batch.first],
        segments_contrast=(batch.pad(standard_contrast, 0) * segments).sum(1) / segments.sum(1).clamp(min=1),
    )


class Styles(nn.Module):
    """A `listed` style is judged against its opposites. Any other phrase has a linear model, as captions name few."""

    described: Tensor  # [listed, D]: the mean embedding of a style's descriptions.
    opposed: Tensor  # [listed, MOST_OPPOSITES, D]. Rows that are not needed are zero.
    even_margins: Tensor  # [listed]: the margin at which a photo is as likely as not to have the style.

    def __init__(self, listed: Sequence[str]) -> None:
        super().__init__()
        self.features, self.linear = STYLE_FEATURES, nn.Linear(len(STYLE_FEATURES), 1)
        self.listed = {phrase: k for k, phrase in enumerate(listed)}
        self.register_buffer("described", torch.zeros(len(listed), DIMENSIONS))
        self.register_buffer("opposed", torch.zeros(len(listed), MOST_OPPOSITES, DIMENSIONS))
        self.register_buffer("even_margins", torch.zeros(len(listed)))

    def margins(self, batch: Batch, style: int) -> Tensor:
        """[B]: the log-odds, at SigLIP's own scale, of a listed style against all its opposites."""
        opposed = self.opposed[style][self.opposed[style].any(1)]
        photos = LOGIT_SCALE * batch.photo_vectors
        return photos @ self.described[style] - (photos @ opposed.T).logsumexp(1)

    def forward(self, space: Space, batch: Batch, phrase: str) -> Tensor:
        """[B] log-probabilities."""
        if (style := self.listed.get(phrase)) is not None:
            return logsigmoid(MARGIN_SHARPNESS * (self.margins(batch, style) - self.even_margins[style]))
        return logsigmoid(self.linear(style_inputs(space, batch, phrase))[:, 0])
