"""Starting vectors for words."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from nscl_nl.concepts.vocabulary import WIDTH
from nscl_nl.errors import UserError
from nscl_nl.parsers.english.pipeline import load_model
from nscl_nl.textfiles import numbered_lines

RANDOM = "random"
SPACY_MODEL = "en_core_web_lg"  # its 3.8 release holds GloVe's Common Crawl vectors; the medium one merges words
PIPES = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner"]  # none is needed for vectors


def read_glove(path: Path, wanted: set[str]) -> dict[str, list[float]]:
    """Lines of a word and its numbers. Some of GloVe's "words" hold spaces, so the numbers are counted from the end."""
    found: dict[str, list[float]] = {}
    width = 0
    for number, line in numbered_lines(path):
        if not width and len(line.split()) == 2 and line.split()[0].isdecimal():
            continue  # word2vec's header of two counts
        width = width or len(line.split()) - 1
        word = line.split(maxsplit=1)[0]
        if word in wanted and word not in found:
            name, *numbers = line.rsplit(maxsplit=width)
            try:
                vector = [float(value) for value in numbers]
            except ValueError:
                vector = []
            if len(vector) != width or not width or not torch.tensor(vector).isfinite().all():
                raise UserError(f"{path}, line {number}: expected a word and {width} numbers")
            found |= {word: vector} if name == word else {}
    if len(found) < 2:
        raise UserError(f"{path} holds no vectors for the questions' words; is it a GloVe text file?")
    return found


def starting_vectors(words: Sequence[str], source: str | None) -> Tensor:
    """[len(words), WIDTH], each about unit length: GloVe's principal components, or random where it has no word."""
    vectors = torch.randn(len(words), WIDTH) / WIDTH**0.5
    if source == RANDOM:
        return vectors
    if source:
        found = read_glove(Path(source), set(words))
    else:
        table = load_model(SPACY_MODEL, exclude=PIPES).vocab
        found = {word: table.get_vector(word).tolist() for word in words if table.has_vector(word)}
    known = torch.tensor([found[word] for word in words if word in found])
    known -= known.mean(0)
    reduced = known @ torch.linalg.eigh(known.T @ known).eigenvectors[:, -WIDTH:]
    reduced = torch.nn.functional.pad(reduced, (0, WIDTH - reduced.shape[1]))
    vectors[[word in found for word in words]] = torch.nn.functional.normalize(reduced)
    return vectors
