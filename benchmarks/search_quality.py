"""Search quality by family of query, beside the flat peer and the rules peer.

    python benchmarks/search_quality.py SPLIT LIBRARY [--truth everyday.jsonl] [--no-peer]

SPLIT holds `photos/` and `search.jsonl`, a line per query with its `family` and its `relevant`, `unjudged` and `hard`
photos. Unjudged photos are dropped. mAP and F1 look at the top 100. "order" is how often a relevant photo outranks a
hard negative. Each peer gets the threshold that gives it its best F1 on these very queries. The flat peer is run with
and without the correction for hubness, and keeps the better figure of each row.
"""

import argparse
import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import torch
from box_rules import BoxRules
from flat_search import hubness_penalties

from nscl_nl.batch import Batch
from nscl_nl.concepts.nouns import within_counting
from nscl_nl.executor import Execution
from nscl_nl.index import Library
from nscl_nl.index.search import LOG_MATCH
from nscl_nl.index.store import Store
from nscl_nl.perception.text import text_encoder

Ranking = dict[str, bool]  # photo names, best first, with whether each is called a match
LISTED, JUDGED = 300, 100
MEANS = {
    "compositional": ("negation", "count", "spatial"),
    "everyday": ("stuff", "without", "keywords", "kind", "colour"),
}
COSINES = np.arange(0.04, 0.15, 0.005)  # The thresholds that the peers choose from,
DETECTOR_SCORES = 0.7, 0.9, 0.96, 0.985  # and those for DETR.
TIE_WEIGHT = 0.001
QUERIES_A_BATCH = 100  # A batch remembers each phrase that it has been asked.

Table = dict[tuple[str, str], float]


def measures(truth: dict[str, Any], ranking: Ranking, photos: int) -> dict[str, float]:
    names = [name for name in ranking if name not in truth["unjudged"]][:JUDGED]
    right, called = np.isin(names, truth["relevant"]), np.array([ranking[name] for name in names], bool)
    if not truth["relevant"]:  # The table multiplies by 100, so the second is for each 1,000 photos.
        return {"no match": not called.any(), "false per 1,000": 10 * called.sum() / photos}
    if truth["family"] == "caption":
        return {"R@1": right[:1].any(), "matched": (right & called).any()}
    wanted = min(len(truth["relevant"]), JUDGED)
    precision = right.cumsum() / np.arange(1, len(right) + 1)
    found = {"mAP": precision[right].sum() / wanted, "F1": 2 * (right & called).sum() / (called.sum() + wanted)}
    if truth.get("hard"):
        places = {name: place for place, name in enumerate(ranking)}
        good, bad = (np.array([places.get(name, len(ranking)) for name in truth[key]]) for key in ("relevant", "hard"))
        found["order"] = (np.sign(bad - good[:, None]).mean() + 1) / 2
    return found


def table(truths: list[dict[str, Any]], rankings: list[Ranking], photos: int) -> Table:
    values = defaultdict(list)
    for truth, ranking in zip(truths, rankings, strict=True):
        for measure, value in measures(truth, ranking, photos).items():
            values[truth["family"], measure].append(100 * float(value))
    means = {key: mean(each) for key, each in values.items()}
    for name, families in MEANS.items():
        if all((family, "mAP") in means for family in families):
            means |= {(name, m): mean(means[family, m] for family in families) for m in ("mAP", "F1")}
    return means


def _mean_f1(figures: Table) -> float:
    return mean(value for (_, measure), value in figures.items() if measure == "F1")


class Peers:
    """They read the library's own vectors and detections."""

    def __init__(self, library: Library, truths: list[dict[str, Any]]) -> None:
        store, self._library, self._truths = Store(library.path), library, truths
        paths, detector = store.files.paths(store.files.photos_in()), store.detector()
        assert detector
        self._scenes = store.scenes(list(paths), detector)
        self._names = [paths[photo][0].name for photo in self._scenes]

    def _table(self, scores: np.ndarray, least: float) -> Table:
        """From scores [queries, photos], which are matches from `least` up."""
        order = np.argsort(-scores, kind="stable")[:, :LISTED]
        rankings = [
            {self._names[k]: row[k] >= least for k in ranked} for row, ranked in zip(scores, order, strict=True)
        ]
        return table(self._truths, rankings, len(self._names))

    def flat(self) -> tuple[Table, float]:
        """Its figures, and its best threshold on plain cosines."""
        vectors = np.stack([scene.photo_vector for scene in self._scenes.values()], dtype=np.float32)
        cosines = text_encoder().encode([truth["query"].lower() for truth in self._truths]) @ vectors.T
        (plain, least), (corrected, _) = (
            max(((self._table(scores, least), least) for least in COSINES), key=lambda each: _mean_f1(each[0]))
            for scores in (cosines, cosines - hubness_penalties(vectors))
        )
        return {key: (min if "false" in key[1] else max)(plain[key], corrected[key]) for key in plain}, float(least)

    @torch.inference_mode()
    def rules(self, least_cosine: float) -> Table:
        """The flat peer's cosine breaks its ties."""
        peers, scores = [BoxRules(least, least_cosine) for least in DETECTOR_SCORES], []
        for at, truth in enumerate(self._truths):
            if at % QUERIES_A_BATCH == 0:
                batch = Batch(list(self._scenes.values()))
            read = self._library.parse(truth["query"], question=False)[0].program
            program = within_counting(read, partial(peers[0].can_count, labels=batch.labels))[0]
            by_look = TIE_WEIGHT * peers[0].photo(batch, truth["query"].lower())
            scores.append(torch.stack([Execution(peer, batch)(program) + by_look for peer in peers]))
        return max((self._table(each.numpy(), LOG_MATCH) for each in torch.stack(scores, 1)), key=_mean_f1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("--truth", default="search.jsonl")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    truths = [json.loads(line) for line in (options.split / options.truth).read_text().splitlines()]
    library, photos = Library(options.library), sorted((options.split / "photos").iterdir())
    library.index(options.split / "photos")
    found = [library.search(truth["query"], top=LISTED, near=True, explain=False).hits for truth in truths]
    tables = [table(truths, [{hit.path.name: hit.match for hit in hits} for hits in found], len(photos))]
    if not options.no_peer:
        peers = Peers(library, truths)
        flat, least_cosine = peers.flat()
        tables += [flat, peers.rules(least_cosine)]
    if matches := [
        sum(h.match for h in hits) for t, hits in zip(truths, found, strict=True) if t["family"] == "caption"
    ]:
        print(f"The median caption matches {median(matches):.0f} photos")
    print(f"{'':26}nscl-nl    flat   rules")
    for key in tables[0]:
        print(f"{' '.join(key):25}", *(f"{each[key]:7.2f}" for each in tables))


if __name__ == "__main__":
    main()
