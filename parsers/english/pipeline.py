"""Loading spaCy's English parser."""

import logging
import subprocess
import sys
import threading
from collections.abc import Sequence
from functools import cache
from importlib import invalidate_caches
from typing import Any

from nscl_nl.errors import UserError

log = logging.getLogger(__name__)

MODEL = "en_core_web_sm"
_lock = threading.Lock()


def load_model(name: str, **options: Any) -> Any:
    """A spaCy pipeline, fetched if it is missing."""
    import spacy

    if not spacy.util.is_package(name):
        log.info("Downloading spaCy's %s (first use only)", name)
        subprocess.run([sys.executable, "-P", "-m", "spacy", "download", name], capture_output=True, check=False)
        invalidate_caches()
    try:
        return spacy.load(name, **options)
    except OSError:
        raise UserError(
            f"spaCy's {name} is missing and could not be downloaded. Install it with `python -m spacy download {name}`"
            f" or `conda install -c conda-forge spacy-model-{name}`"
        ) from None


@cache
def _pipeline() -> Any:
    return load_model(MODEL, exclude=["ner", "lemmatizer", "senter", "attribute_ruler"])


def dependency_parse(text: str, whole: Sequence[tuple[int, int]] = ()) -> Any:
    """spaCy's parse, in which each of the character ranges `whole` is one token."""
    from spacy.util import filter_spans

    with _lock:
        tokens = _pipeline().make_doc(text)
        with tokens.retokenize() as retokenizer:
            for span in filter_spans(tokens.char_span(*ends, alignment_mode="expand") for ends in whole):
                retokenizer.merge(span)
        return _pipeline()(tokens)
