"""What each command does, given its parsed options."""

from argparse import Namespace

from nscl_nl.index import Library


def open_library(options: Namespace) -> Library:
    return Library(options.library, detector=options.detector, concepts=options.concepts)
