"""Fits how `Depicts` weighs a program against the look of the whole photo."""

import random
from collections.abc import Iterator
from itertools import cycle, islice, product

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid, pad
from torch.utils.data import default_collate

from nscl_nl.concepts.cues import BASIC_COLOURS
from nscl_nl.concepts.depiction import Depiction, shape_of
from nscl_nl.concepts.grounded import Grounded
from nscl_nl.concepts.nouns import detector_link
from nscl_nl.concepts.space import prompt, text_vectors
from nscl_nl.concepts.terms import is_plain
from nscl_nl.executor import Execution
from nscl_nl.learning.descent import minimise
from nscl_nl.learning.grounding.corpus import Corpus
from nscl_nl.learning.grounding.relations import action_triples
from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language import program as p

Search = tuple[str, set[int], set[int], float]  # its words, right photos, unjudged photos, the weight of a wrong one

ACTION = 0.7
IMPOSSIBLE = 0.35  # of any photo for a search that should find nothing, such as "a horse riding a person"
LIST = 128
PAIRS_OF_A_KIND = 225
CAPTION = 0.03  # the weight of another photo for a caption, which may well fit it too


def _searches(corpus: Corpus) -> Iterator[Search]:
    draw, everything = random.Random(0), set(range(len(corpus.scenes)))
    for caption in draw.sample(corpus.captions[1::2], 2000):  # the others built the caption bank
        yield caption.text, {caption.photo}, set(), CAPTION
    triples, known = action_triples(corpus)
    for (_, action, thing), photos in sorted(triples.items()):
        unjudged = (set(corpus.boxes[thing]) & set(corpus.boxes["person"])) - known
        yield from [(f"a person {action} a {thing}", photos, unjudged, ACTION)] * 2
        yield f"a {thing} {action} a person", set(), set(), IMPOSSIBLE
    said = {noun: {k for k, times in corpus.mentions[noun].items() if times >= 2} for noun in corpus.nouns}
    opens = [noun for noun in said if len(said[noun]) >= 6 and not detector_link(noun, corpus.labels)[0]]
    pairs = [(noun, thing) for noun in opens for thing in sorted(corpus.boxes)]
    common = [pair for pair in pairs if len(said[pair[0]] & set(corpus.boxes[pair[1]])) >= 3]
    for noun, thing in draw.sample(common, min(250, len(common))) + draw.sample(pairs, 120):
        wording = draw.choice(["a {0} with a {1}", "a {1} and a {0}"]).format(noun, thing)
        yield wording, said[noun] & set(corpus.boxes[thing]), set(corpus.mentions[noun]) & set(corpus.boxes[thing]), 0.3
    phrases: dict[str, set[int]] = {}
    for caption in corpus.captions:
        for node in caption.program.walk():
            if isinstance(node, p.Filter) and isinstance(node.objects, p.Filter) and node.objects.objects == p.Scene():
                phrases.setdefault(f"{node.concept} {node.objects.concept}", set()).add(caption.photo)
    for phrase in draw.sample(sorted(phrase for phrase in phrases if len(phrases[phrase]) >= 3), 150):
        yield prompt(phrase), phrases[phrase], everything & set(corpus.mentions[phrase.split()[0]]), 0.1
    yield from _wrong_colours(corpus)


def _wrong_colours(corpus: Corpus) -> Iterator[Search]:
    """A "purple elephant" looks much like any elephant to a whole-photo vector, and must still find nothing."""
    draw = random.Random(0)
    for thing, colour in draw.sample(list(product(sorted(corpus.boxes), BASIC_COLOURS)), 250):
        if not any(corpus.mentions[colour][photo] for photo in corpus.boxes[thing]):
            yield prompt(f"{colour} {thing}"), set(), set(corpus.mentions[colour]), IMPOSSIBLE


def _parts(model: Grounded, corpus: Corpus, node: p.Depicts, photos: list[int]) -> tuple[Tensor, Tensor, Tensor]:
    batch = corpus.batch(photos)
    return model.depiction_cues(batch, node), Execution(model, batch)(node.truth), shape_of(node.truth, batch.labels)


def _depicts(text: str, corpus: Corpus) -> p.Depicts | None:
    program = read_search(text)[0].program
    return program if isinstance(program, p.Depicts) and not is_plain(program.truth, corpus.labels) else None


def _balanced(pairs: list[dict[str, str]]) -> Iterator[dict[str, str]]:
    """As many pairs of each kind, repeating those of the rare kinds."""
    for kind in sorted({pair["kind"] for pair in pairs}):
        yield from islice(cycle(pair for pair in pairs if pair["kind"] == kind), PAIRS_OF_A_KIND)


def collect(model: Grounded, corpus: Corpus) -> tuple[list[Tensor], list[Tensor]]:
    """Ranked lists for searches, and pairs of a true and a false caption for one photo."""
    whole, draw, lists, pairs = corpus.batch().photo_vectors, random.Random(0), [], []
    level = model.space.caption_level(whole)
    for text, right, unjudged, weight in _searches(corpus):
        if node := _depicts(text, corpus):
            order = (whole @ text_vectors(node.phrase)[:, 0] - level / 2).argsort(descending=True).tolist()
            good = draw.sample(sorted(right), min(len(right), 6))
            wrong = [k for k in order if k not in right and k not in unjudged]
            photos = good + wrong[: LIST - len(good)]
            labels = pad(torch.ones(len(good)), (0, LIST - len(good)))
            lists.append((*_parts(model, corpus, node, photos), labels, torch.tensor(weight)))
    for pair in _balanced(corpus.read("sugarcrepe")):
        true, false = (_depicts(pair[side], corpus) for side in ("caption", "negative"))
        if true and false:
            sides = [_parts(model, corpus, node, [corpus.numbers[pair["photo"]]]) for node in (true, false)]
            cues, truths, shapes = zip(*sides, strict=True)
            pairs.append((torch.cat(cues), torch.cat(truths), torch.stack(shapes)))
    return default_collate(lists), default_collate(pairs)


def fit_weighing(model: Depiction, lists: list[Tensor], pairs: list[Tensor]) -> None:
    gists, truths, shapes, labels, weights = lists
    captions, scale = gists[weights == CAPTION].index_fill(2, torch.tensor(2), 0), torch.ones(1)

    def gist_loss(chosen: Tensor) -> Tensor:
        """Only captions have one sure answer, which comes first in its list."""
        return (
            -(scale * model.gist_logits(captions[chosen])).log_softmax(1)[:, 0].mean()
            + 0.03 * model.gist[2:].square().sum()
        )

    minimise("Gist", gist_loss, len(captions), [model.gist, scale], steps=300, rate=0.03, decay=0)
    # The phrase's own level is the same all down a list, so ranking says nothing of it; it is fitted below.
    model.gist.register_hook(lambda gradient: gradient * torch.tensor([0, 1, 0, 0]))

    def loss(chosen: Tensor) -> Tensor:
        logits, right = model(gists[chosen], truths[chosen], shapes[chosen, None]), labels[chosen]
        rivals = logits.masked_fill(right > 0, -50).logsumexp(1, keepdim=True)
        order = -(logsigmoid(logits - rivals) * right).sum(1) / right.sum(1).clamp(min=1)
        weight = (right + (1 - right) * weights[chosen, None]) / right.sum(1, keepdim=True).clamp(min=1).sqrt()
        level = binary_cross_entropy_with_logits(logits, right, weight, reduction="sum")
        sides = model(*pairs)
        return (
            (order * (0.3 + 4 * (weights[chosen] == CAPTION) + 2 * (weights[chosen] == ACTION))).mean()
            + 0.15 * level / len(chosen)
            - logsigmoid(sides[:, 0] - sides[:, 1]).mean()
        )

    minimise("Weighing", loss, len(gists), [model.weighing, model.details, model.gist], steps=2000, rate=0.05, decay=0)
