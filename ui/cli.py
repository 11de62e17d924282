"""The `nscl` command: who runs it, and how it ends. A running server answers before anything slow is imported."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from nscl_nl.ui.handoff import handed_off


def _run_here(arguments: Sequence[str]) -> int:
    import logging

    from nscl_nl.ui.arguments import parse_arguments
    from nscl_nl.ui.commands import run

    options = parse_arguments(arguments)
    log = logging.getLogger("nscl_nl")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    return run(options)


def main(arguments: Sequence[str] | None = None) -> int:
    # Importing the libraries makes very many objects, and collecting them again and again slows a cold start.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="surrogateescape" if stream.encoding == "utf-8" else "backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        status = handed_off(arguments)
        return _run_here(arguments) if status is None else status
    except BrokenPipeError:  # `nscl search ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        print("nscl: stopped; finished work is saved", file=sys.stderr)
        return 130
