"""SugarCrepe: how often a photo's true caption outscores a hard false one, beside flat SigLIP 2.

python benchmarks/sugarcrepe.py SPLIT LIBRARY [--no-peer]
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from peers import Flat

from nscl_nl.index import Library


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
        flat, names = Flat(), sorted({pair["photo"] for pair in pairs})
        photos = flat.photos([split / "photos" / name for name in names])[
            [names.index(pair["photo"]) for pair in pairs]
        ]
        true, false = ((flat.texts([pair[side] for pair in pairs]) * photos).sum(1) for side in ("caption", "negative"))
        tables.append(by_kind(pairs, (true > false).tolist()))
    print(f"{'':13}nscl-nl    flat")
    for kind in tables[0]:
        print(f"{kind:12}", *(f"{each[kind]:7.1f}" for each in tables))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Library(sys.argv[2]), "--no-peer" not in sys.argv)
