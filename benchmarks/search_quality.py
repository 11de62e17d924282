"""Search quality by family of query, beside flat SigLIP 2.

    python benchmarks/search_quality.py SPLIT LIBRARY [--no-peer]

SPLIT holds `photos/` and `search.jsonl`, a line per query with its `family` and its `relevant`, `unjudged` and `hard`
photos. Unjudged photos are dropped. mAP and F1 look at the top 100. "order" is how often a relevant photo outranks a
hard negative. The peer cannot say "no match", so its top ten count as matches.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from peers import Flat

from nscl_nl.index import Library

Ranking = dict[str, bool]  # photo names, best first, with whether each is called a match
LISTED, JUDGED = 300, 100


def measures(truth: dict[str, Any], ranking: Ranking) -> dict[str, float]:
    names = [name for name in ranking if name not in truth["unjudged"]][:JUDGED]
    right, called = np.isin(names, truth["relevant"]), np.array([ranking[name] for name in names])
    if truth["family"] == "absent":
        return {"no match": not called.any()}
    if truth["family"] == "caption":
        return {"R@1": right[0]}
    wanted = min(len(truth["relevant"]), JUDGED)
    precision = right.cumsum() / np.arange(1, len(right) + 1)
    found = {"mAP": precision[right].sum() / wanted, "F1": 2 * (right & called).sum() / (called.sum() + wanted)}
    if truth.get("hard"):
        places = {name: place for place, name in enumerate(ranking)}
        good, bad = (np.array([places.get(name, len(ranking)) for name in truth[key]]) for key in ("relevant", "hard"))
        found["order"] = (np.sign(bad - good[:, None]).mean() + 1) / 2
    return found


def table(truths: list[dict[str, Any]], rankings: list[Ranking]) -> dict[tuple[str, str], float]:
    values = defaultdict(list)
    for truth, ranking in zip(truths, rankings, strict=True):
        for measure, value in measures(truth, ranking).items():
            values[truth["family"], measure].append(100 * float(value))
    means = {key: mean(each) for key, each in values.items()}
    return means | {
        ("compositional", m): mean(means[f, m] for f in ("negation", "count", "spatial")) for m in ("mAP", "F1")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    truths = [json.loads(line) for line in (options.split / "search.jsonl").read_text().splitlines()]
    library, photos = Library(options.library), sorted((options.split / "photos").iterdir())
    library.index(options.split / "photos")
    found = (library.search(truth["query"], top=LISTED, near=True).hits for truth in truths)
    tables = [table(truths, [{hit.path.name: hit.match for hit in hits} for hits in found])]
    if not options.no_peer:
        flat = Flat()
        order = (flat.texts([truth["query"] for truth in truths]) @ flat.photos(photos).T).argsort(descending=True)
        tables.append(table(truths, [{photos[k].name: n < 10 for n, k in enumerate(row[:LISTED])} for row in order]))
    print(f"{'':26}nscl-nl    flat")
    for key in tables[0]:
        print(f"{' '.join(key):25}", *(f"{each[key]:7.1f}" for each in tables))


if __name__ == "__main__":
    main()
