"""Search quality by family of query, beside flat SigLIP 2.

    python benchmarks/search_quality.py SPLIT LIBRARY [--truth everyday.jsonl] [--no-peer]

SPLIT holds `photos/` and `search.jsonl`, a line per query with its `family` and its `relevant`, `unjudged` and `hard`
photos. Unjudged photos are dropped. mAP and F1 look at the top 100. "order" is how often a relevant photo outranks a
hard negative. The peer's matches are the photos above one cosine, the one that gives it its best F1 on these queries.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from peers import Flat

from nscl_nl.index import Library

Ranking = dict[str, bool]  # photo names, best first, with whether each is called a match
LISTED, JUDGED = 300, 100
MEANS = {
    "compositional": ("negation", "count", "spatial"),
    "everyday": ("stuff", "without", "keywords", "kind", "colour"),
}
PEER_THRESHOLDS = np.arange(0.04, 0.15, 0.005)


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


def table(truths: list[dict[str, Any]], rankings: list[Ranking], photos: int) -> dict[tuple[str, str], float]:
    values = defaultdict(list)
    for truth, ranking in zip(truths, rankings, strict=True):
        for measure, value in measures(truth, ranking, photos).items():
            values[truth["family"], measure].append(100 * float(value))
    means = {key: mean(each) for key, each in values.items()}
    for name, families in MEANS.items():
        if all((family, "mAP") in means for family in families):
            means |= {(name, m): mean(means[family, m] for family in families) for m in ("mAP", "F1")}
    return means


def peer_table(truths: list[dict[str, Any]], photos: list[Path]) -> dict[tuple[str, str], float]:
    flat = Flat()
    cosines, order = (flat.texts([truth["query"] for truth in truths]) @ flat.photos(photos).T).sort(descending=True)
    listed = [
        {photos[k].name: cosine for k, cosine in zip(ranked[:LISTED], values, strict=False)}
        for ranked, values in zip(order.tolist(), cosines.tolist(), strict=True)
    ]
    tables = (
        table(truths, [{name: cosine >= least for name, cosine in each.items()} for each in listed], len(photos))
        for least in PEER_THRESHOLDS
    )
    return max(tables, key=lambda each: mean(value for (_, measure), value in each.items() if measure == "F1"))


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
        tables.append(peer_table(truths, photos))
    if matches := [
        sum(h.match for h in hits) for t, hits in zip(truths, found, strict=True) if t["family"] == "caption"
    ]:
        print(f"The median caption matches {median(matches):.0f} photos")
    print(f"{'':26}nscl-nl    flat")
    for key in tables[0]:
        print(f"{' '.join(key):25}", *(f"{each[key]:7.2f}" for each in tables))


if __name__ == "__main__":
    main()
