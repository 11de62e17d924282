"""Writes the text embeddings of the shipped prior's answers: `python -m nscl_nl.learning.answer_embeddings`."""

import numpy as np

from nscl_nl.answering.results import is_word
from nscl_nl.concept_file import ConceptFile
from nscl_nl.concepts.naming import ANSWER_EMBEDDINGS
from nscl_nl.parsers import lexicon
from nscl_nl.perception.text import text_encoder

if __name__ == "__main__":
    classes = (each.name for each in lexicon.detector_classes())
    answers = sorted({*filter(is_word, ConceptFile().answering.header.answers), *classes})
    np.savez_compressed(ANSWER_EMBEDDINGS, answers=answers, vectors=text_encoder().encode(answers).astype(np.float16))
