"""Builds the training and benchmark folders from public sets that you have downloaded. It downloads nothing.

    python -m benchmarks.public_sets DATA --coco coco --vqa vqa ...

A set that is not given only leaves out the files that need it. docs/data.md lists each set's files.
"""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from nscl_nl.errors import UserError

from .build import NEEDS, Sources, build, left_out

HELP = {
    "coco": "the folder with COCO's val2017/ and annotations/",
    "stuff": "COCO-Stuff's stuff_val2017.json",
    "vcoco": "a clone of s-gupta/v-coco",
    "sugarcrepe": "a clone of RAIVNLab/sugar-crepe",
    "vqa": "the folder with VQA 1.0's val2014 multiple-choice questions and annotations",
    "vqs": "a clone of Cold-Winter/vqs",
    "factual": "a clone of zhuang-li/FactualSceneGraph",
    "glove": "glove.840B.300d.txt",
    "imagenet": "the folder with ImageNet's ILSVRC/, LOC_val_solution.csv and LOC_synset_mapping.txt",
    "flickr8k": "the folder with Flicker8k_Dataset/ and Flickr8k.token.txt",
    "icdar": "the folder with ICDAR 2015's ch4_test_images/ and Challenge4_Test_Task4_GT/",
    "sroie": "the folder with the photos and text files of SROIE's first task",
    "lfw": "LFW's folder, with a folder for each person",
}


def write(sources: Sources, out: Path, seed: int) -> None:
    """`out` appears only once it is whole."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} is in the way, and is left as it is; name a new or empty folder")
    if len(left_out(sources)) == len(NEEDS):
        raise UserError("Nothing can be built from the sets given; start with --coco, or see --help")
    for name, path in asdict(sources).items():
        if path and not path.exists():
            raise UserError(f"There is no {path}; --{name} takes {HELP[name]}")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        build(sources, Path(scratch, out.name), seed)
        Path(scratch, out.name).replace(out)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.public_sets", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, metavar="DATA", help="a new or empty folder")
    parser.add_argument("--seed", type=int, default=0, help="of the photos and queries that are drawn (default 0)")
    for name, text in HELP.items():
        parser.add_argument(f"--{name}", type=Path, metavar="PATH", help=text)
    options = parser.parse_args(arguments)
    sources = Sources(**{name: getattr(options, name) for name in HELP})
    try:
        write(sources, options.out, options.seed)
    except (UserError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    print(f"Wrote {options.out}")
    for what, names in left_out(sources).items():
        print(f"Left out, for want of {' and '.join(f'--{name}' for name in names)}: {what}")
    if sources.coco:
        print("The shipped weights were trained on about a third of dev/. Retrain on train/ before you report on it.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
