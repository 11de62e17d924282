"""The mean and principal axes of ordinary embeddings, by which raw similarities and embeddings are standardised."""

import torch
from torch import Tensor, nn

from nscl_nl.batch import Batch
from nscl_nl.scene import DIMENSIONS

AXES = 48
REGIONS, PHOTOS = 0, 1  # The two populations, as rows of `means` and `axes`.
RESIDUAL_SPREAD = 0.008  # The standard deviation that all the other axes add to a similarity.


class Whitening(nn.Module):
    """Weights that read these coordinates mean nothing under other axes, so they are always stored with their own."""

    means: Tensor
    axes: Tensor  # Each is as long as the standard deviation along it.

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(2, DIMENSIONS))
        self.register_buffer("axes", torch.zeros(2, DIMENSIONS, AXES))

    def standard(self, raw: Tensor, texts: Tensor, is_photo: Tensor) -> Tensor:
        """[rows, K] similarities to `texts` [D, K], as standard scores against ordinary regions or photos."""
        spread = ((texts.T @ self.axes).square().sum(-1) + RESIDUAL_SPREAD**2).sqrt()
        regions, photos = ((raw - mean) / scale for mean, scale in zip(self.means @ texts, spread, strict=True))
        return torch.where(is_photo[:, None], photos, regions)

    def components(self, embeddings: Tensor, population: int) -> Tensor:
        """[rows, AXES]: the whitened principal components of embeddings of `REGIONS` or of `PHOTOS`."""
        axes = self.axes[population]
        return (embeddings - self.means[population]) @ (axes / axes.square().sum(0))

    def coordinates(self, batch: Batch) -> Tensor:
        """[R, 2 * AXES]: each region's components, joined with its photo's."""

        def compute() -> Tensor:
            regions = self.components(batch.vectors(torch.arange(len(batch.boxes))), REGIONS)
            return torch.cat([regions, self.components(batch.photo_vectors, PHOTOS)[batch.scene_of]], 1)

        return batch.remember((self, "coordinates"), compute)
