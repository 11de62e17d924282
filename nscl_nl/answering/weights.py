"""The answering half of a concept file: all that is learned from questions and answers."""

from torch import nn

from nscl_nl.answering.baseline import TripleMlp
from nscl_nl.answering.mixer import Mixer
from nscl_nl.answering.prior import Prior
from nscl_nl.answering.ranking import ParseRanker
from nscl_nl.concepts.blended import Corrections
from nscl_nl.concepts.header import AnsweringHeader
from nscl_nl.concepts.operators import OperatorConcepts, detector_features
from nscl_nl.concepts.whitening import AXES, Whitening


class AnsweringWeights(nn.Module):
    """With `uses_text_embeddings`, objects are read from SigLIP's embeddings, and else from the detector's features.

    `whitening` is copied from the search half when training starts. A later search half leaves it as it is.
    """

    def __init__(self, header: AnsweringHeader, uses_text_embeddings: bool) -> None:
        super().__init__()
        self.uses_text_embeddings = uses_text_embeddings
        self.whitening = Whitening()
        if uses_text_embeddings:
            self.operators = OperatorConcepts(header.concept_words, self.whitening.coordinates, 2 * AXES)
        else:
            self.operators = OperatorConcepts(header.concept_words, detector_features, 2 * header.detector_features)
        self.corrections = Corrections()
        self.ranker = ParseRanker(header.parse_features)
        self.prior = Prior(header.prior_words, header.answers)
        self.mixer = Mixer()
        self.baseline = TripleMlp()

    def parts(self) -> dict[str, list[nn.Parameter]]:
        """The groups of weights that a stage of a curriculum can train."""
        operators = self.operators
        attributes = [*operators.attribute_operators.parameters(), *operators.belonging.parameters()]
        return {
            "objects": [*attributes, operators.presence, operators.vocabulary.vectors, *self.corrections.parameters()],
            "relations": [*operators.pair_projection.parameters(), *operators.pair_operator.parameters()],
            "words": [operators.vocabulary.vectors],
            "parsing": [self.ranker.weights],
        }
