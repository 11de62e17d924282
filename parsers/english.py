"""Loading spaCy's English parser, and cleaning typed text for it."""

import logging
import re
import subprocess
import sys
import threading
import unicodedata
from functools import cache
from importlib import invalidate_caches
from typing import Any

from nscl_nl.parsers.errors import UserError

log = logging.getLogger(__name__)

MODEL = "en_core_web_sm"
MAX_CHARACTERS = 500
_QUOTES = str.maketrans({"\u2018": "'", "\u2019": "'", "`": "'", "\u201c": '"', "\u201d": '"', "\u2013": "-"})
_lock = threading.Lock()


def clean(text: str) -> str:
    """Lower case, plain quotes and single spaces. Refuses text that is empty or too long."""
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS}")
    text = unicodedata.normalize("NFKC", text).lower().translate(_QUOTES)
    text = "".join(c if c.isprintable() else "" if unicodedata.category(c) == "Cf" else " " for c in text)
    text = re.sub(r"\b(do|does|did|is|are|was|were|has|have|ca)nt\b", r"\1n't", text)
    if not any(c.isalnum() or unicodedata.category(c) == "So" for c in text):
        raise UserError('The text has no words; type something like "a dog on a couch"')
    if len(text) > 2 * MAX_CHARACTERS:
        raise UserError(f"The text is longer than the limit of {MAX_CHARACTERS} characters once spelled out")
    return " ".join(text.split())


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


def dependency_parse(text: str) -> Any:
    with _lock:
        return _pipeline()(text)
