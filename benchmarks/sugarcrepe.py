"""SugarCrepe: how often a photo's true caption outscores a hard false one, beside flat SigLIP 2.

python benchmarks/sugarcrepe.py SPLIT LIBRARY [--no-peer]
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

import numpy as np

from nscl_nl.index import Library
from nscl_nl.perception.text import text_encoder


def by_kind(pairs: list[dict[str, str]], wins: list[bool]) -> dict[str, float]:
    kinds = defaultdict(list)
    for pair, win in zip(pairs, wins, strict=True):
        kinds[pair["kind"]].append(100 * win)
    means = {kind: mean(kinds[kind]) for kind in sorted(kinds)}
    return means | {"mean": mean(means.values()), "swaps": mean(means[kind] for kind in means if "swap" in kind)}


def main(split: Path, library: Library, with_peer: bool) -> None:
    pairs = json.loads((split / "sugarcrepe.json").read_text())
    library.index(split / "photos")
    scores = (
        [library.score(pair[side], split / "photos" / pair["photo"]) for side in ("caption", "negative")]
        for pair in pairs
    )
    tables = [by_kind(pairs, [true > false for true, false in scores])]
    if with_peer:
        photos = np.stack([library.evidence(split / "photos" / pair["photo"]).vector for pair in pairs])
        texts = (text_encoder().encode([pair[side].lower() for pair in pairs]) for side in ("caption", "negative"))
        true, false = ((each * photos).sum(1) for each in texts)
        tables.append(by_kind(pairs, (true > false).tolist()))
    print(f"{'':13}nscl-nl    flat")
    for kind in tables[0]:
        print(f"{kind:12}", *(f"{each[kind]:7.1f}" for each in tables))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Library(sys.argv[2]), "--no-peer" not in sys.argv)
