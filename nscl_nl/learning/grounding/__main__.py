"""Rebuilds the search half of the shipped concepts, and the common phrases' embeddings.

python -m nscl_nl.learning.grounding TRAIN_FOLDER factual_train.csv.gz OUT_FILE
"""

import logging
import sys
from pathlib import Path

from nscl_nl.concept_file import save_search_half
from nscl_nl.learning.grounding.pipeline import fit_search_half
from nscl_nl.perception.text import text_encoder

if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    folder, factual, out = map(Path, sys.argv[1:])
    half = fit_search_half(folder, factual)
    text_encoder().save(half.phrases)
    save_search_half(out, half.header, half.model)
