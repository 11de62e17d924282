"""MAC as a peer, trained on the questions that our recipes are trained on.

    python benchmarks/mac.py clevr WORK OFFICIAL_TEST CONCEPTS
    python benchmarks/mac.py vqs TRAIN TEST GLOVE

It reads the same regions as we do, which the paper calls MAC-Object. On CLEVR those come from the trained detector and
encoder of CONCEPTS, so that it has only the reasoning left to learn. On VQS they are SigLIP 2's.
"""

import argparse
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from clevr import Split, show
from mac_network import Mac
from torch import Tensor
from torch.nn.functional import cross_entropy, layer_norm
from torch.nn.utils.rnn import pad_sequence

from nscl_nl.batch import Batch
from nscl_nl.concept_file import ConceptFile
from nscl_nl.concepts.vocabulary import WIDTH, tokens
from nscl_nl.evidence.scene_cache import SceneCache
from nscl_nl.learning.glove import RANDOM, starting_vectors
from nscl_nl.learning.paper.rounds import Round, drawn
from nscl_nl.perception.objects import box_features
from nscl_nl.perception.settings import Perception
from nscl_nl.vqa_files import Question, read_vqa

BATCH, RATE = 64, 2e-3
HELD_OUT_SHARE = 0.05  # Of the training images. The epoch that does best on them is the one that is tested.
UNKNOWN = 1  # The number of a word that training never saw.


class Peer:
    """An answer's score is the product of MAC's output with the mean vector of its words, plus a bias of its own."""

    def __init__(self, training: Sequence[Question], regions: Mapping[Path, Tensor], glove: str) -> None:
        self.answers = sorted({str(each.answer) for each in training})
        texts = {text for each in training for text in (each.text, str(each.answer), *each.choices)}
        words = sorted({word for text in texts for word in tokens(text)})
        self.numbers, self.regions = {word: number for number, word in enumerate(words, UNKNOWN + 1)}, regions
        vectors = torch.cat([torch.zeros(UNKNOWN + 1, WIDTH), starting_vectors(words, glove)])
        vectors /= vectors.std()
        self.mac = Mac(vectors, next(iter(regions.values())).shape[1], WIDTH)
        self.answer_words = torch.nn.Embedding.from_pretrained(vectors / WIDTH**0.5, freeze=False, padding_idx=0)
        self.biases = torch.nn.Embedding(len(vectors), 1, _weight=torch.zeros(len(vectors), 1))
        self.network = torch.nn.ModuleList([self.mac, self.answer_words, self.biases])
        self._encoded: dict[str, Tensor] = {}

    def _words(self, texts: Sequence[str]) -> Tensor:
        for text in set(texts) - self._encoded.keys():
            self._encoded[text] = torch.tensor([self.numbers.get(word, UNKNOWN) for word in tokens(text)] or [UNKNOWN])
        return pad_sequence([self._encoded[text] for text in texts], batch_first=True)

    def _candidates(self, question: Question) -> Sequence[str]:
        return question.choices or self.answers

    def scores(self, questions: Sequence[Question]) -> Tensor:
        """[B, candidates]. All the questions have equally many."""
        regions = pad_sequence([self.regions[each.photo] for each in questions], batch_first=True)
        output = self.mac(self._words([each.text for each in questions]), regions, regions.any(2))
        words = self._words([choice for each in questions for choice in each.choices] or self.answers)
        summed = torch.cat([self.answer_words(words), self.biases(words)], 2) * (words > 0)[..., None]
        answers = (summed.sum(1) / (words > 0).sum(1, keepdim=True)).view(
            -1, len(self._candidates(questions[0])), WIDTH + 1
        )
        return (answers[..., :WIDTH] * output[:, None]).sum(2) + answers[..., WIDTH]

    def loss(self, questions: Sequence[Question]) -> Tensor:
        right = torch.tensor([self._candidates(each).index(str(each.answer)) for each in questions])
        return cross_entropy(self.scores(questions), right)

    def study(self, questions: Sequence[Question], part: Round) -> float:
        order = drawn(questions, len(questions))
        batches = (order[start : start + BATCH] for start in range(0, len(order), BATCH))
        return part.descend(self.network.train().parameters(), RATE, lambda _: self.loss(next(batches)))

    @torch.no_grad()
    def checks(self, questions: Sequence[Question]) -> list[bool]:
        self.network.eval()
        batches = (questions[start : start + BATCH] for start in range(0, len(questions), BATCH))
        best = [int(number) for batch in batches for number in self.scores(batch).argmax(1)]
        return [each.is_answered_by(self._candidates(each)[k]) for each, k in zip(questions, best, strict=True)]


def trained(questions: Sequence[Question], regions: Mapping[Path, Tensor], glove: str, epochs: int) -> Peer:
    torch.manual_seed(0)
    images = sorted({each.photo for each in questions})
    held = set(random.Random(0).sample(images, round(HELD_OUT_SHARE * len(images))))
    training, held_out = ([each for each in questions if (each.photo in held) == side] for side in (False, True))
    peer, best = Peer(questions, regions, glove), (-1.0, dict[str, Tensor]())
    for epoch in range(epochs):
        loss = peer.study(training, Round("MAC", epoch, epochs, len(training) // BATCH))
        accuracy = 100 * sum(peer.checks(held_out)) / len(held_out)
        print(f"Epoch {epoch + 1}: loss {loss:.3f}, held-out accuracy {accuracy:.1f}", flush=True)
        if accuracy > best[0]:
            best = accuracy, {name: values.clone() for name, values in peer.network.state_dict().items()}
    peer.network.load_state_dict(best[1])
    return peer


def _regions(
    perception: Perception, questions: Sequence[Question], features: Callable[[Batch], Tensor]
) -> dict[Path, Tensor]:
    cache, images = SceneCache(perception), dict.fromkeys(each.photo for each in questions)
    cache.fill(images)
    batches = ((image, Batch([cache[image]])) for image in images)
    return {image: torch.cat([features(batch), box_features(batch.boxes)], 1) for image, batch in batches}


def on_clevr(work: Path, official: Path, concepts: Path, epochs: int) -> None:
    training, test, humans = (
        Split(work).questions(),
        Split(official).questions(),
        Split(official).questions("humans.json"),
    )
    perception = ConceptFile(concepts).perception(None)
    peer = trained(
        training, _regions(perception, training + test + humans, lambda batch: batch.features), RANDOM, epochs
    )
    show("MAC on CLEVR", checks := peer.checks(test))
    for kind in sorted({str(each.answer_type) for each in test}):
        show(f"  {kind}", (right for each, right in zip(test, checks, strict=True) if each.answer_type == kind))
    show("MAC on CLEVR-Humans", peer.checks(humans))


def on_vqs(train: Path, test: Path, glove: Path, epochs: int) -> None:
    training = read_vqa(train / "questions.json", train / "annotations.json", train / "photos")
    asked = read_vqa(test / "vqs_questions.json", test / "annotations.json", test / "photos")
    mean = ConceptFile().grounded.space.means[0]

    def embeddings(batch: Batch) -> Tensor:
        return layer_norm(batch.vectors(torch.arange(len(batch.boxes))) - mean, mean.shape)

    peer = trained(training, _regions(Perception(), training + asked, embeddings), str(glove), epochs)
    show("MAC on VQS", peer.checks(asked))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", choices=("clevr", "vqs"))
    parser.add_argument("paths", type=Path, nargs=3)
    parser.add_argument("--epochs", type=int, default=15)
    options = parser.parse_args()
    first, second, third = options.paths
    (on_clevr if options.data == "clevr" else on_vqs)(first, second, third, options.epochs)


if __name__ == "__main__":
    main()
