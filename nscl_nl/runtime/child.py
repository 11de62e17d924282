"""Runs a module in a process of its own, which ends when its parent does, however the parent ends."""

import os
import runpy
import subprocess
import sys
import threading
from pathlib import Path


def run_module(module: str, *arguments: str, temporary_folder: Path) -> subprocess.CompletedProcess[str]:
    # The child's input is a pipe to which nothing is written. The system closes it when this process dies.
    listening, held_open = os.pipe()
    try:
        return subprocess.run(
            [sys.executable, "-P", "-m", __name__, module, *arguments],
            stdin=listening,
            env=os.environ | {"TMPDIR": str(temporary_folder)},
            capture_output=True,
            errors="replace",
            check=False,
        )
    finally:
        os.close(listening)
        os.close(held_open)


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
