"""What each command does, given its parsed options."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from nscl_nl.index import Library, UserError
from nscl_nl.ui.terminal import print_lines


def open_library(options: Namespace) -> Library:
    return options.served or Library(options.library, detector=options.detector, concepts=options.concepts)


def given_path(options: Namespace, typed: str | Path) -> Path:
    """A path as it was meant where the command was typed, which a server's own working folder is not."""
    return Path(options.working_folder, os.path.expanduser(typed))


def run(options: Namespace) -> int:
    """The exit status."""
    try:
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except (UserError, OSError) as error:
        print_lines(f"nscl: {error}", file=sys.stderr)
        return 1
    return 0
