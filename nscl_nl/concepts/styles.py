"""`Photo`: a phrase about the whole photo, such as its style. It has no place, and no noun is its rival."""

from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from nscl_nl.batch import Batch
from nscl_nl.concepts.features import Features
from nscl_nl.concepts.modifiers import CONTRAST_SCALE
from nscl_nl.concepts.space import COSINE_SCALE, Space, similarities

ANY_PHOTO = "a photo"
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
    """Linear, since captions name few styles."""

    def __init__(self) -> None:
        super().__init__()
        self.features, self.linear = STYLE_FEATURES, nn.Linear(len(STYLE_FEATURES), 1)

    def forward(self, space: Space, batch: Batch, phrase: str) -> Tensor:
        """[B] log-probabilities."""
        return logsigmoid(self.linear(style_inputs(space, batch, phrase))[:, 0])
